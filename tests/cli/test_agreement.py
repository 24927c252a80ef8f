"""check, doctor and slim take one ruling on each file."""

import functools
import random

import forge
import pytest
from command import run, run_json
from forged_environments import NEUTRAL, WIDE, Environment, library, statuses
from verdicts import write_all

built = functools.cache(library)
TORCH_VERSION = {"torch/version.py": b"cuda = '12.4'\n"}


def exits(path, *machine, env=None):
    """Of check, slim, check --allow optional, and doctor."""
    commands = [["check"], ["slim", "--dry-run"], ["check", "--allow", "optional"], ["doctor"]]
    done = [run(*each, path, *machine, env={**NEUTRAL, **(env or {})}) for each in commands]
    return [each.returncode for each in done]


PASSES, OPTIONAL, FAILS = [0, 0, 0, 0], [1, 1, 0, 0], [1, 1, 1, 1]


@pytest.mark.parametrize(
    "cuda118, cuda124, variables, expected",
    [
        ("sm_61 sm_80", "sm_80", {}, FAILS),
        ("sm_80", "sm_61 sm_80", {}, PASSES),
        ("sm_61 sm_80", "sm_80", {"BNB_CUDA_VERSION": "118"}, PASSES),
    ],
)
def test_the_build_that_bitsandbytes_opens_counts(tmp_path, cuda118, cuda124, variables, expected):
    environment = Environment(tmp_path)
    environment.install_torch(targets="sm_61 sm_80", files=TORCH_VERSION)
    builds = {"libbitsandbytes_cuda118.so": cuda118, "libbitsandbytes_cuda124.so": cuda124}
    files = {f"bitsandbytes/{name}": built(name, targets) for name, targets in builds.items()}
    environment.install("bitsandbytes", "0.45.0", files, ["torch"])
    assert exits(tmp_path, "--gpu", "6.1", env=variables) == expected


@pytest.mark.parametrize(
    "first, second, expected",
    [("cuda_v12/libggml.so", "cuda_v13/libggml.so", OPTIONAL), ("libpart1.so", "libpart2.so", FAILS)],
)
def test_only_a_build_for_another_version_replaces_one_that_fails(tmp_path, first, second, expected):
    write_all(tmp_path, {first: built("a.so", "sm_70 sm_80"), second: built("b.so", "sm_80 sm_120")})
    assert exits(tmp_path, "--gpu", "12.0") == expected


@pytest.mark.parametrize("folder", ["bin", "system"])
@pytest.mark.parametrize("targets", ["sm_86", "sm_120a"])
def test_cublas_does_not_make_its_user_optional(tmp_path, folder, targets):
    cublas = {"libcublas.so.12": built("libcublas.so.12", WIDE)}
    own = library("libggml-cuda.so", targets, needs=cublas, uses=["cudaGetDeviceProperties"], rpath="$ORIGIN")
    write_all(tmp_path, {"bin/libggml-cuda.so": own, f"{folder}/libcublas.so.12": cublas["libcublas.so.12"]})
    assert exits(tmp_path / "bin", "--gpu", "t4", env={"LD_LIBRARY_PATH": str(tmp_path / "system")}) == FAILS


@pytest.mark.parametrize("targets", ["sm_70", "sm_90"])
def test_a_required_package_counts(tmp_path, targets):
    environment = Environment(tmp_path)
    environment.install("solver", "1.0", {"solver/libs.so": built("libs.so", targets)})
    environment.install("app", "1.0", {"app/liba.so": built("liba.so", WIDE)}, ["solver"])
    assert exits(tmp_path, "--gpu", "8.0") == FAILS


def test_a_wheel_of_nvidia_that_nothing_loads_is_optional(tmp_path):
    environment = Environment(tmp_path)
    environment.install_torch()
    environment.install_wheel_of("nvidia-curand-cu12", "10.3", "libcurand.so.10", "curand", targets="sm_70")
    assert exits(tmp_path, "--gpu", "8.0") == OPTIONAL
    assert statuses(environment.doctor()) == {"torch": "ok"}


def test_code_that_slim_removed_is_not_optional(tmp_path):
    environment = Environment(tmp_path)
    files = {
        "solver/libk.so": built("libk.so", "sm_80 sm_90"),
        "solver/libold.so": built("libold.so", "sm_80"),
    }
    environment.install("solver", "1.0", files)
    run("slim", environment.site / "solver/libk.so", "--gpu", "9.0", "--in-place")
    report, status = run_json("check", tmp_path, "--gpu", "8.0", "--allow", "optional")
    assert ([each["verdict"] for each in report["results"]], status) == (["fails", "native"], 1)
    assert environment.doctor()["exit"] == 1


@pytest.mark.parametrize("driver, expected", [("535.104.05", PASSES), ("550.54.15", FAILS)])
def test_cuda_compat_serves_the_drivers_that_it_lists(tmp_path, driver, expected):
    write_all(tmp_path, {"libapp.so": built("libapp.so", "sm_75 sm_90", toolkit="13.0")})
    (tmp_path / "compat").mkdir()
    forge.compat_driver(tmp_path / "compat")
    machine = ["--gpu", "t4", "--driver", driver]
    assert exits(tmp_path, *machine) == expected
    assert ("is the one loaded" in run("doctor", tmp_path, *machine).stdout) == (expected == PASSES)


def test_slim_keeps_a_loose_file_that_fits_and_is_refused(tmp_path):
    files = {"k_80.ptx": forge.ptx("compute_80", toolkit="12.9"), "k_75.ptx": forge.ptx("compute_75")}
    write_all(tmp_path, files)
    done = run("slim", tmp_path, "--gpu", "8.0", "--driver", "550", "--deep", "--in-place")
    assert done.returncode == 1 and (tmp_path / "k_80.ptx").exists()


TARGETS = [WIDE] * 5 + ["sm_70 sm_80", "sm_90 sm_120", "sm_100a", "sm_75 compute_75"]
LAYOUTS = [["libcore.so"], ["libcore.so", "libextra.so"], ["cuda_v12/libcore.so", "cuda_v13/libcore.so"]]


def generate(folder, chance):
    environment = Environment(folder)
    names = []
    for name in ["alpha", "beta", "gamma"][: chance.randint(1, 3)]:
        files = {
            f"{name}/{path}": built(path.split("/")[-1], chance.choice(TARGETS))
            for path in chance.choice(LAYOUTS)
        }
        if chance.random() < 0.3:
            files |= {f"{name}/k_{arch}.cubin": forge.cubin(f"sm_{arch}") for arch in (80, 90)}
        environment.install(name, "1.0", files, [each for each in names if chance.random() < 0.5])
        names.append(name)


def test_the_commands_agree_on_generated_environments(tmp_path):
    outcomes = []
    for seed in range(40):
        chance = random.Random(seed)
        generate(tmp_path / str(seed), chance)
        gpu, driver = chance.choice(["7.5", "8.0", "9.0", "12.0"]), chance.choice(["535", "580"])
        outcomes.append(exits(tmp_path / str(seed), "--gpu", gpu, "--driver", driver))
        assert outcomes[-1] in (PASSES, OPTIONAL, FAILS), seed
    assert all(each in outcomes for each in (PASSES, OPTIONAL, FAILS))
