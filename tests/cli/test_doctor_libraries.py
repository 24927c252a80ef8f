"""Libraries that will not link, and packages that do not go together."""

import subprocess

import pytest
from command import run, run_json
from forged_environments import NEUTRAL, WIDE, Environment, library, only_finding, statuses

SPARSE = "nvidia/cusparse/lib/libcusparse.so.12"
SYMBOL = "__nvJitLinkComplete_12_4"


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "env")


def nvjitlink(*symbols):
    return library("libnvJitLink.so.12", defines=symbols, version="libnvJitLink.so.12")


def install_cusparse(env, beside, version):
    env.install("nvidia-nvjitlink-cu12", version, {"nvidia/nvjitlink/lib/libnvJitLink.so.12": beside})
    needs = {"libnvJitLink.so.12": nvjitlink(SYMBOL)}
    sparse = library(
        "libcusparse.so.12", WIDE, needs=needs, uses=[SYMBOL], rpath="$ORIGIN/../../nvjitlink/lib"
    )
    env.install("nvidia-cusparse-cu12", "12.3", {SPARSE: sparse}, ["nvidia-nvjitlink-cu12"])


def install_torch_without_nccl(env):
    env.install_torch(needs={"libnccl.so.1": library("libnccl.so.1")}, requires=["nvidia-nccl-cu12==1.5"])


def test_a_missing_wheel_is_shown_once_with_the_packages_own_pin(env):
    install_torch_without_nccl(env)
    env.install_extension("torchvision", "0.21.0")
    report = env.doctor()
    assert only_finding(report, "missing-library")["command"] == "pip install nvidia-nccl-cu12==1.5"
    assert statuses(report) == {"torch": "broken", "torchvision": "broken"}
    env.install_wheel_of("nvidia-nccl-cu12", "1.5", "libnccl.so.1", "nccl")
    assert env.doctor()["findings"] == []


@pytest.mark.parametrize("damage", [None, b"", "half"])
def test_a_library_that_is_gone_or_damaged(env, damage):
    env.install_torch()
    path = env.site / "nvidia/cuda_runtime/lib/libcudart.so.12"
    path.unlink() if damage is None else path.write_bytes(damage and path.read_bytes()[:5000])
    command = only_finding(env.doctor(), "missing-library")["command"]
    assert command == "pip install --force-reinstall --no-deps nvidia-cuda-runtime-cu12==12.0.1"


def test_a_plug_in_that_nothing_loads_and_the_drivers_libraries_are_no_error(env):
    drivers = {name: library(name) for name in ("libcuda.so.1", "libnvcuvid.so.1", "libnvidia-encode.so.1")}
    env.install_torch(needs=drivers, files={"torch/lib/mpi.so": library("mpi.so", needs=["libmpi.so.99"])})
    assert env.doctor()["findings"] == []
    done = env.run(
        "check",
        env.site / "torch/lib/libtorch_cuda.so",
        "--deps",
        "--gpu",
        "A100",
        env={"LD_LIBRARY_PATH": str(env.site / "nvidia/cuda_runtime/lib")},
    )
    assert done.returncode == 0 and "Missing" not in done.stdout


def test_a_wheel_that_lacks_a_symbol(env):
    install_cusparse(env, nvjitlink("other"), "12.1.105")
    finding = only_finding(env.doctor(), "missing-symbol")
    assert not env.loads(SPARSE) and SYMBOL in finding["message"]
    assert finding["command"] == "pip install 'nvidia-nvjitlink-cu12>=12.4'"


def test_a_library_that_lacks_a_version(env):
    needs = {"libbase.so": library("libbase.so", defines=["f"], version="BASE_2")}
    files = {"solver/libsolver.so": library("libsolver.so", WIDE, needs=needs, uses=["f"], rpath="$ORIGIN")}
    files["solver/libbase.so"] = library("libbase.so", defines=["f"], version="BASE_1")
    env.install("solver", "1", files)
    assert "version BASE_2" in only_finding(env.doctor(), "missing-symbol")["message"]
    assert not env.loads("solver/libsolver.so")


@pytest.mark.parametrize("variable", ["LD_LIBRARY_PATH", "LD_PRELOAD"])
def test_a_shadowed_library_and_its_cure(env, tmp_path, variable):
    install_cusparse(env, nvjitlink(SYMBOL), "12.4.127")
    (tmp_path / "libnvJitLink.so.12").write_bytes(nvjitlink("other"))
    value = {"LD_LIBRARY_PATH": f"/kept:{tmp_path}", "LD_PRELOAD": f"{tmp_path}/libnvJitLink.so.12"}[variable]
    broken = {variable: value, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    finding = only_finding(env.doctor(env=broken), "shadowed-library")
    assert not env.loads(SPARSE, broken) and variable in finding["message"]
    script = f'{finding["command"]}; printf %s "${variable}"'
    left = subprocess.run(["/bin/sh", "-c", script], env=broken, capture_output=True, text=True).stdout
    assert left == ("/kept" if variable == "LD_LIBRARY_PATH" else "")
    assert env.loads(SPARSE, {variable: left}) and env.doctor(env={variable: left})["findings"] == []


def test_the_parts_that_cudnn_opens_by_name(env):
    front = library("libcudnn.so.8", defines=["cudnnCreate"])
    own = library("libspeech.so", WIDE, needs={"libcudnn.so.8": front}, rpath="$ORIGIN")
    env.install("speech", "1", {"speech/libspeech.so": own, "speech/libcudnn.so.8": front})
    finding = only_finding(env.doctor(), "missing-library")
    assert "libcudnn_ops_infer.so.8" in finding["message"]
    assert finding["command"].startswith("pip install 'nvidia-cudnn-cu12==8.*' && export LD_LIBRARY_PATH=")


def test_a_library_that_is_here_but_out_of_reach(env):
    env.install_wheel_of("nvidia-cublas-cu12", "12.4", "libcublas.so.12", "cublas")
    env.install(
        "solver", "1", {"solver/libsolver.so": library("libsolver.so", WIDE, needs=["libcublas.so.12"])}
    )
    folder = env.site / "nvidia/cublas/lib"
    assert only_finding(env.doctor(), "missing-library")["command"].startswith(
        f"export LD_LIBRARY_PATH={folder}$"
    )
    assert env.doctor(env={"LD_LIBRARY_PATH": str(folder)})["findings"] == []


def test_a_library_that_only_the_system_has(env, tmp_path):
    install_torch_without_nccl(env)
    (tmp_path / "libnccl.so.1").write_bytes(library("libnccl.so.1"))
    finding = only_finding(env.doctor(env={"LD_LIBRARY_PATH": str(tmp_path)}), "missing-library", "warning")
    assert f"from the system's CUDA in {tmp_path}" in finding["message"]


def test_libraries_that_a_framework_opens_by_name_come_from_its_extra(env):
    files = {"tensorflow/libtensorflow_cc.so.2": library("libtensorflow_cc.so.2", WIDE)}
    env.install("tensorflow", "2.19.0", files, ['nvidia-cublas-cu12==12.5; extra == "and-cuda"'])
    finding = only_finding(env.doctor(), "missing-library")
    assert (
        "libcudart.so.12" in finding["message"]
        and finding["command"] == "pip install 'tensorflow[and-cuda]==2.19.0'"
    )


def test_check_deps_does_not_pass_what_will_not_link(env, tmp_path):
    install_torch_without_nccl(env)
    mixed = Environment(tmp_path / "mixed")
    install_cusparse(mixed, nvjitlink("other"), "12.1.105")
    for broken, package, word in [(env, "torch", "libnccl.so.1"), (mixed, "nvidia-cusparse-cu12", SYMBOL)]:
        for what in (["--package", package, "--python", broken.prefix], [broken.prefix]):
            done = run(
                "check", *what, "--deps", "--gpu", "A100", env={**NEUTRAL, "PYTHONPATH": str(broken.site)}
            )
            assert done.returncode == 2 and word in done.stdout
    env.install_wheel_of("nvidia-nccl-cu12", "1.5", "libnccl.so.1", "nccl")
    assert run("check", env.prefix, "--deps", "--gpu", "A100").returncode == 0


def install_jax(env, plugin=None):
    env.install("jax", "0.10.2", requires=["jaxlib==0.10.2", 'jaxlib==0.10.1; extra == "ci"'])
    env.install("jaxlib", "0.10.2", {"jaxlib/_jax.so": library("_jax.so")})
    if plugin:
        opened = {"cudart": 13, "cublas": 13, "cufft": 12, "cupti": 13, "cusolver": 12, "cusparse": 12}
        for stem, number in opened.items():
            env.install_wheel_of(f"nvidia-{stem}", "13.0.1", f"lib{stem}.so.{number}", "cu13")
        files = {"jax_cuda13_plugin/_prng.so": library("_prng.so", "sm_90")}
        requires = [f'nvidia-{stem}; extra == "with-cuda"' for stem in opened]
        env.install("jax-cuda13-plugin", plugin, files, requires)


def test_package_follows_plug_ins_in_check_too(env):
    install_jax(env, "0.10.2")
    report, _ = run_json(
        "check",
        "--package",
        "jax",
        "--python",
        env.prefix,
        "--gpu",
        "A100",
        env={"PYTHONPATH": str(env.site)},
    )
    assert report["verdict"] == "fails" and env.doctor("--package", "jax", gpu="H100")["findings"] == []


def test_a_plug_in_of_another_release(env):
    install_jax(env, "0.9.0")
    command = only_finding(env.doctor("--driver", "580", gpu="H100"), "version-conflict")["command"]
    assert command == "pip install 'jax[cuda13]==0.10.2'"


def test_cpu_only_is_an_error_when_alone_or_named(env):
    install_jax(env)
    assert only_finding(env.doctor(), "cpu-only")["command"] == "pip install 'jax[cuda12]==0.10.2'"
    env.install_torch()
    only_finding(env.doctor(), "cpu-only", "warning")
    only_finding(env.doctor("--package", "jax"), "cpu-only")


def install_onnxruntime(env, name):
    files = {"onnxruntime/capi/state.so": library("state.so") + name.encode()}
    if name.endswith("gpu"):
        files["onnxruntime/capi/libonnxruntime_providers_cuda.so"] = library(
            "libonnxruntime_providers_cuda.so", WIDE
        )
    env.install(name, "1.23.0", files)


@pytest.mark.parametrize(
    ("first", "second", "severity"),
    [("onnxruntime-gpu", "onnxruntime", "error"), ("onnxruntime", "onnxruntime-gpu", "warning")],
)
def test_two_distributions_that_own_one_file(env, first, second, severity):
    install_onnxruntime(env, first)
    install_onnxruntime(env, second)
    finding = only_finding(env.doctor(), "overwritten-files", severity)
    assert finding["message"].startswith(f"{second} 1.23.0 has overwritten files of {first} ")
    assert (
        finding["command"]
        == "pip uninstall -y onnxruntime && pip install --force-reinstall --no-deps onnxruntime-gpu==1.23.0"
    )


@pytest.mark.parametrize("fault", [{"requires": ["torch==2.5.1"]}, {"cuda": 11}])
def test_a_companion_for_another_torch(env, fault):
    env.install_torch("2.6.0+cu126")
    env.install_extension("torchvision", "0.20.1", **fault)
    assert only_finding(env.doctor(), "version-conflict")["command"] == (
        "pip install --force-reinstall --no-deps torchvision==0.21.0 --index-url https://download.pytorch.org/whl/cu126"
    )


def test_an_extension_for_another_torch_that_does_not_say_so(env):
    env.install_torch()
    env.install_extension("flash", "2.0", uses=["c10_earlier"])
    finding = only_finding(env.doctor(), "missing-symbol")
    assert "c10_earlier, which torch 2.6.0 lacks" in finding["message"]
    assert finding["command"].startswith("TORCH_CUDA_ARCH_LIST=8.0 pip install")


@pytest.mark.parametrize(("installed", "severity"), [("9.1.0", "error"), ("9.12.0", "warning")])
def test_an_unmet_requirement_is_an_error_only_where_it_is_refused(env, installed, severity):
    env.install_torch(requires=["nvidia-cudnn-cu12==9.5.1", 'nvidia-nccl-cu12; platform_system == "Windows"'])
    env.install("nvidia-cudnn-cu12", installed)
    assert (
        only_finding(env.doctor(), "version-conflict", severity)["command"]
        == "pip install nvidia-cudnn-cu12==9.5.1"
    )


def test_files_for_another_processor(env):
    env.install_torch("2.9.1", requires=["triton"])
    env.install("triton", "3.5.1", {"triton/_C/libtriton.so": library("libtriton.so")})
    finding = only_finding(env.doctor(gpu="GH200"), "wrong-processor")
    assert "x86_64" in finding["message"] and "download.pytorch.org" in finding["command"]


def test_a_symbol_without_a_version_is_traced_by_its_name(env):
    env.install_torch(
        needs={"libnccl.so.1": library("libnccl.so.1")},
        uses=["ncclResume"],
        requires=["nvidia-nccl-cu12==1.5"],
    )
    env.install_wheel_of("nvidia-nccl-cu12", "1.2", "libnccl.so.1", "nccl")
    assert only_finding(env.doctor(), "missing-symbol")["command"] == "pip install nvidia-nccl-cu12==1.5"
    env.install_wheel_of(
        "nvidia-nccl-cu11", "1.0", "libnccl.so.1", "nccl", defines=[f"older{n}" for n in range(300)]
    )
    assert only_finding(env.doctor(), "overwritten-files")["command"].startswith(
        "pip uninstall -y nvidia-nccl-cu11 "
    )


@pytest.mark.parametrize(
    ("source", "severity"),
    [(b"\nimport numpy as np\n", "error"), (b"def f():\n    import numpy\n", "warning")],
)
def test_an_absent_requirement_is_an_error_when_it_is_imported_first(env, source, severity):
    env.install_torch(files={"torch/__init__.py": source}, requires=["numpy"])
    assert only_finding(env.doctor(), "version-conflict", severity)["command"] == "pip install numpy"


def test_a_library_that_only_torch_loads_is_a_warning(env):
    env.install_torch()
    env.install(
        "solver", "1", {"solver/libsolver.so": library("libsolver.so", WIDE, needs=["libcudart.so.12"])}
    )
    finding = only_finding(env.doctor(), "missing-library", "warning")
    assert (
        "only if torch is imported first" in finding["message"]
        and "nvidia/cuda_runtime/lib" in finding["command"]
    )


def test_cupy_opens_nvrtc_by_name_and_its_pathfinder_looks_further(env, tmp_path):
    files = {"cupy/cuda/cub.so": library("cub.so", WIDE)}
    env.install("cupy-cuda12x", "14.0.0", files, ["cuda-pathfinder"])
    env.install("cuda-pathfinder", "1.3")
    assert "libnvrtc.so.12" in only_finding(env.doctor(), "missing-library")["message"]
    (tmp_path / "lib64").mkdir()
    (tmp_path / "lib64/libnvrtc.so.12").write_bytes(library("libnvrtc.so.12"))
    assert env.doctor(env={"CUDA_HOME": str(tmp_path)})["ok"]
    env.install_wheel_of("nvidia-cuda-nvrtc-cu12", "12.8", "libnvrtc.so.12", "cuda_nvrtc")
    assert env.doctor()["ok"]


@pytest.mark.parametrize(("defined", "severity"), [([], "error"), (["ncclResume"], "warning")])
def test_a_library_that_is_gone_where_the_system_has_another(env, tmp_path, defined, severity):
    env.install_torch(
        needs={"libnccl.so.1": library("libnccl.so.1")},
        uses=["ncclResume"],
        requires=["nvidia-nccl-cu12==1.5"],
    )
    env.install_wheel_of("nvidia-nccl-cu12", "1.5", "libnccl.so.1", "nccl")
    (env.site / "nvidia/nccl/lib/libnccl.so.1").unlink()
    (tmp_path / "libnccl.so.1").write_bytes(library("libnccl.so.1", defines=defined))
    finding = only_finding(env.doctor(env={"LD_LIBRARY_PATH": str(tmp_path)}), "missing-library", severity)
    assert finding["command"] == "pip install --force-reinstall --no-deps nvidia-nccl-cu12==1.5"


def test_each_cpu_only_build_has_its_own_cure(env):
    for name in ("faiss-cpu", "onnxruntime"):
        env.install(name, "1.23.2", {f"{name}/libown.so": library("libown.so")})
    assert [each["package"] for each in env.doctor()["findings"]] == ["faiss-cpu", "onnxruntime"]


@pytest.mark.parametrize("is_gone", [True, False])
def test_the_systems_copy_serves_for_one_that_is_gone_but_not_for_an_empty_one(env, is_gone):
    files = {"ops/libops.so": library("libops.so", WIDE, needs=["libresolv.so.2"], rpath="$ORIGIN")}
    env.install("ops", "1", files | {"ops/libresolv.so.2": library("libresolv.so.2")})
    own = env.site / "ops/libresolv.so.2"
    own.unlink() if is_gone else own.write_bytes(b"")
    assert env.loads("ops/libops.so") == is_gone
    only_finding(env.doctor(), "missing-library", "warning" if is_gone else "error")
