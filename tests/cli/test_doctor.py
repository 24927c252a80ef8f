"""What doctor examines, and how it reports."""

import json
import os
import shlex
import subprocess

import forge
import pytest
from command import run, run_json
from fake_driver import FakeMachine, gpu, h200
from forged_environments import NEUTRAL, WIDE, Environment, library, only_finding, statuses


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "env")


def test_a_healthy_environment_gets_a_line_for_each_chosen_package(env):
    env.install_torch()
    env.install_extension("torchvision", "0.21.0", requires=["torch==2.6.0"])
    env.install("requests", "2.0")
    done = env.run("doctor", "--gpu", "A100", "--driver", "550")
    assert done.returncode == 0 and done.stdout.splitlines() == [
        f"{env.prefix} on A100 (8.0), driver 550 (CUDA 12.4): no problem",
        "",
        "torch 2.6.0         ok",
        "torchvision 0.21.0  ok",
    ]


def test_nothing_is_run_or_changed(env, tmp_path):
    env.install_torch()
    (env.site / "hook.pth").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})\n")
    before = sorted(tmp_path.rglob("*"))
    assert env.doctor()["ok"] and sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("place", ["{0}/.venv", "{0}", "{0}/.venv/bin/python", "--python={0}/.venv", ""])
def test_each_way_to_name_an_environment(tmp_path, place):
    Environment(tmp_path / ".venv").install_torch()
    report, _ = run_json(
        "doctor", *place.format(tmp_path).split(), "--gpu", "A100", env=NEUTRAL, cwd=tmp_path
    )
    assert statuses(report) == {"torch": "ok"}


def test_a_folder_of_packages_and_one_that_a_pth_file_names(env, tmp_path):
    env.install_torch()
    assert statuses(run_json("doctor", env.site, "--gpu", "A100")[0]) == {"torch": "ok"}
    other = Environment(tmp_path / "other")
    (other.site / "more.pth").write_text(f"# a comment\n{env.site}\n")
    assert statuses(other.doctor()) == {"torch": "ok"}


def test_package_narrows_the_report(env):
    env.install_torch()
    env.install("solver", "1", {"solver/libsolver.so": library("libsolver.so", "sm_70")})
    assert statuses(env.doctor()) == {"torch": "ok", "solver": "broken"}
    assert statuses(env.doctor("--package", "torch")) == {"torch": "ok"}
    done = env.run("doctor", "--package", "absent", "--gpu", "A100")
    assert done.returncode == 2 and "absent is not installed" in done.stderr


def test_an_expected_gap_is_no_error(env, tmp_path):
    env.install("solver", "1", {"solver/libsolver.so": library("libsolver.so", "sm_70")})
    (tmp_path / "gaps.json").write_text(json.dumps({"gaps": [{"files": "libsolver.so", "reason": "unused"}]}))
    assert (env.doctor()["exit"], env.doctor("--expect", tmp_path / "gaps.json")["exit"]) == (1, 0)


def test_this_machine_is_the_default(env, tmp_path):
    env.install_torch(targets="sm_80 sm_90")
    assert env.doctor(gpu=None, env=FakeMachine(tmp_path, [h200()]).env)["ok"]
    mixed = FakeMachine(tmp_path, [h200(), gpu("Tesla T4", "7.5")]).env
    assert "7.5" in only_finding(env.doctor(gpu=None, env=mixed), "no-code")["message"]


def test_a_fault_of_the_machine_leaves_the_code_unchecked(env, tmp_path):
    env.install_torch()
    report = env.doctor(gpu=None, env={**FakeMachine(tmp_path, [h200()]).env, "CUDA_VISIBLE_DEVICES": ""})
    assert only_finding(report, "machine")["command"] == "unset CUDA_VISIBLE_DEVICES"
    assert statuses(report) == {"torch": "unknown"}


def test_a_driver_that_predates_the_gpu_is_shown_once(env):
    env.install_torch()
    env.install("solver", "1", {"solver/libsolver.so": library("libsolver.so", WIDE)})
    report = env.doctor("--driver", "550", gpu="RTX 5090")
    assert only_finding(report, "driver-too-old")["package"] is None
    assert set(statuses(report).values()) == {"broken"}


def program(path, *flags):
    subprocess.run(
        ["cc", "-xc", "-", "-xnone", "-o", path, "-Wl,--no-as-needed", *flags],
        input=b"int main() {}",
        check=True,
    )
    return path


def test_a_program_and_its_back_end(tmp_path):
    app = program(tmp_path / "llama-cli")
    for place in (tmp_path, app):
        report, status = run_json("doctor", place, "--gpu", "A100")
        assert (
            "-DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=80"
            in only_finding({**report, "exit": status}, "cpu-only")["fix"]
        )
    (tmp_path / "libggml-cuda.so").write_bytes(library("libggml-cuda.so", "sm_90"))
    for place in (tmp_path, app):
        assert [run("doctor", place, "--gpu", each).returncode for each in ("H100", "A100")] == [0, 1]


def test_a_program_that_lacks_a_library(tmp_path):
    (tmp_path / "libcublas.so.12").write_bytes(library("libcublas.so.12"))
    app = program(tmp_path / "app", tmp_path / "libcublas.so.12")
    (tmp_path / "libcublas.so.12").unlink()
    report, status = run_json("doctor", app, "--gpu", "A100")
    assert "CUDA 12" in only_finding({**report, "exit": status}, "missing-library")["fix"]


def test_pid_takes_the_variables_and_libraries_of_a_process(env, tmp_path):
    env.install_torch()
    (tmp_path / "libcudart.so.12").write_bytes(library("libcudart.so.12", defines=["older"]))
    script = "import ctypes; ctypes.CDLL('libcudart.so.12'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [env.prefix / "bin/python", "-c", script], env={"LD_LIBRARY_PATH": tmp_path}, **pipes
    ) as child:
        child.stdout.readline()
        report, status = run_json("doctor", "--pid", str(child.pid), "--gpu", "A100", env=NEUTRAL)
        child.communicate(b"\n")
    assert str(tmp_path) in only_finding({**report, "exit": status}, "shadowed-library", "warning")["message"]
    assert env.doctor()["findings"] == []


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("doctor torch", "kernfit doctor --package torch"),
        ("check torch --gpu 8.0", "kernfit doctor --package torch"),
        ("", "kernfit doctor"),
        ("doctor a b", "one environment"),
        ("doctor --pid x", "number of a process"),
        ("doctor --pid 99999999", "not running"),
        ("doctor --gpu all", "particular GPUs"),
    ],
)
def test_a_wrong_call_points_to_the_right_one(tmp_path, line, complaint):
    done = run(*line.split(), cwd=tmp_path)
    assert done.returncode == 2 and complaint in done.stderr


DAMAGE = {
    "empty": lambda path: path.write_bytes(b""),
    "binary": lambda path: path.write_bytes(bytes(range(256)) * 9),
    "gone": lambda path: path.unlink(),
    "folder": lambda path: (path.unlink(), path.mkdir()),
    "fifo": lambda path: (path.unlink(), os.mkfifo(path)),
    "long": lambda path: path.write_bytes(b'Requires-Dist: "a.so' + b"[(" * 100_000),
}


@pytest.mark.parametrize("file", ["METADATA", "RECORD", "INSTALLER"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_metadata_does_not_hide_a_fault(env, file, damage):
    DAMAGE[damage](env.install_torch(targets="sm_90") / file)
    report = env.doctor()
    assert report["exit"] == 1 and "no-code" in [finding["kind"] for finding in report["findings"]]


def test_a_file_that_cannot_be_judged_is_unknown(env):
    odd = forge.host_object(forge.container(forge.entry("sm_80", kind=77)))
    env.install("solver", "1", {"solver/libsolver.so": odd})
    report = env.doctor()
    assert (report["exit"], statuses(report)) == (2, {"solver": "unknown"})


def test_text_from_files_stays_text(tmp_path):
    env = Environment(tmp_path / "it's $(here)")
    env.install_torch(
        "2.6.0;touch x\x1b[2J", requires=["a>=1`id`", "--index-url=x", "b @ https://example.org/b.whl"]
    )
    report, _ = run_json("doctor", env.prefix, "--gpu", "A100", env=NEUTRAL)
    assert "\x1b" not in report["text"]
    words = shlex.split(report["findings"][0]["command"])
    assert words == [f"{env.prefix}/bin/python", "-m", "pip", "install", "a>=1`id`", "b"]


def test_optional_code_limits_a_package(env):
    files = {"ops/libops.so": library("libops.so", WIDE), "ops/hopper.so": library("hopper.so", "sm_90")}
    env.install("ops", "1", files)
    report = env.doctor()
    assert "hopper.so" in only_finding(report, "optional-code", "warning")["message"]
    assert statuses(report) == {"ops": "limited"} and env.doctor(gpu="H100")["findings"] == []
    only_finding(env.doctor(gpu="RTX 5090"), "no-code")


def test_a_lesser_library_of_a_framework_may_be_optional_but_not_its_main_one(env):
    # PyTorch 2.11 supports 7.5, but the MAGMA in its linalg library starts at 8.0.
    linalg = {"torch/lib/libtorch_cuda_linalg.so": library("libtorch_cuda_linalg.so", "sm_80 sm_90")}
    large = [f"operator{n}" for n in range(500)]
    env.install_torch(files=linalg, defines=large)
    report = env.doctor(gpu="T4")
    assert "linalg" in only_finding(report, "optional-code", "warning")["message"]
    assert statuses(report) == {"torch": "limited"}
    env.install_torch(
        targets="sm_80 sm_90",
        defines=large,
        files={"torch/lib/libtorch_cuda_linalg.so": library("libtorch_cuda_linalg.so", "sm_75")},
    )
    assert "libtorch_cuda.so" in only_finding(env.doctor(gpu="T4"), "no-code")["message"]


def test_a_folder_with_builds_for_several_versions_of_cuda(tmp_path):
    for folder, targets in [("cuda_v12", "sm_61 sm_80"), ("cuda_v13", "sm_80")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "libggml-cuda.so").write_bytes(library("libggml-cuda.so", targets))
    found = [
        run_json("doctor", tmp_path, "--gpu", each)[0]["packages"][0]["status"]
        for each in ("8.0", "6.1", "9.0")
    ]
    assert found == ["ok", "limited", "broken"]
