"""doctor on a real GPU, held against what then happens on it. Faults are made in a copy of this Python's
environment, and a test skips where its framework is not installed."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
from command import run, run_json
from diagnoses import TOOLKIT_STUB
from real_environments import Case, RealEnvironment, check_broken
from real_gpu import nvcc, own_arch

SOURCE = """
__global__ void kernel() {}
extern "C" int launch() { kernel<<<1, 1>>>(); return cudaGetLastError() | cudaDeviceSynchronize(); }
"""
USES = {
    "torch": "import torch; x = torch.ones(1, 8, 8, 8, device='cuda'); assert torch.conv2d(x, x) == 512",
    "jax": "import jax; assert jax.numpy.ones(4).sum().device.platform == 'gpu'",
    "cupy": "import cupy; assert cupy.ones(4).sum() == 4",
    "triton": "import torch; torch.compile(lambda x: x + 1)(torch.ones(4, device='cuda'))",
}
# CUDA 11.7's ptxas, from the wheel nvidia-cuda-nvcc-cu11==11.7.99, cannot target 8.9 or later.
OLD_PTXAS = os.environ.get("KERNFIT_OLD_PTXAS")
BROKEN = {
    "hidden GPUs": Case("torch", "machine", USES["torch"], "export CUDA_VISIBLE_DEVICES="),
    "a forced JIT": Case("torch", "machine", USES["torch"], "export CUDA_FORCE_PTX_JIT=1"),
    "the stub for a driver": Case(
        "torch",
        "machine",
        USES["torch"],
        f"mkdir $VIRTUAL_ENV/stubs; cp {TOOLKIT_STUB} $VIRTUAL_ENV/stubs/libcuda.so.1; "
        "export LD_LIBRARY_PATH=$VIRTUAL_ENV/stubs:$LD_LIBRARY_PATH",
        cure=False,
    ),
    "JAX without its plug-in": Case(
        "jax", "cpu-only", USES["jax"], "rm -r $SITE/jax_cuda* $SITE/jax_plugins", cure=False
    ),
    "an old ptxas for Triton": Case(
        "triton", "compiler-too-old", USES["triton"], f"export TRITON_PTXAS_PATH={OLD_PTXAS}"
    ),
}


def require(name):
    if not importlib.util.find_spec(name):
        pytest.skip(f"{name} is not installed")


@pytest.fixture
def copy(tmp_path):
    """This Python's environment, made of symbolic links. Those of torch and nvidia lead to single files."""
    prefix = tmp_path / "env"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", prefix], check=True)
    environment = RealEnvironment(prefix)
    site = sysconfig.get_path("purelib")
    environment.shell(
        f"ln -s {site}/* $SITE; for each in torch nvidia; do rm -f $SITE/$each; "
        f"[ ! -d {site}/$each ] || cp -rs {site}/$each $SITE; done"
    )
    environment.env |= {
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "TRITON_CACHE_DIR": str(tmp_path / "triton"),
        "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "inductor"),
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
    }
    yield environment
    shutil.rmtree(prefix)


def test_this_environment_is_healthy():
    require("torch")
    done = run("doctor", "--python", sys.executable)
    print(done.stdout)
    packages = run_json("doctor", "--python", sys.executable)[0]["packages"]
    assert done.returncode == 0 and len(done.stdout.splitlines()) <= len(packages) + 8


@pytest.mark.parametrize("name", USES)
def test_a_healthy_framework(copy, name):
    require(name)
    report, status = copy.doctor("--package", name)
    assert (copy.fault(USES[name]), status) == (None, 0), report["text"]


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_framework(copy, name):
    case = BROKEN[name]
    require(case.packages)
    if "PTXAS" in case.then and not (OLD_PTXAS and int(own_arch()) >= 89):
        pytest.skip("KERNFIT_OLD_PTXAS names no ptxas from before this GPU")
    check_broken(copy, case, "--package", case.packages)


def test_a_running_process():
    require("torch")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", f"{USES['torch']}; print(flush=True); input()"], **pipes
    ) as child:
        assert child.stdout.readline()
        report, status = run_json("doctor", "--pid", str(child.pid))
        child.communicate(b"\n")
    assert status == 0 and "torch" in [package["name"] for package in report["packages"]], report["text"]


@pytest.mark.parametrize("command", [["nvidia-smi"], [sys.executable, "-m", "torch.utils.collect_env"]])
def test_explain_finds_this_gpu_in_a_report(command):
    require("torch")
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    report, _ = run_json("explain", input=text)
    print(report["text"])
    assert report["gpu"].replace(".", "") == own_arch() and report["driver"]
    assert report["verdict"] == (None if command == ["nvidia-smi"] else "native")


@pytest.mark.parametrize("fits", [True, False])
def test_an_extension_for_this_gpu_or_another(tmp_path, fits):
    arch = own_arch() if fits else "90" if own_arch() == "75" else "75"
    source, library = tmp_path / "ops.cu", tmp_path / "ops.so"
    source.write_text(SOURCE)
    nvcc(
        "-shared",
        "-Xcompiler",
        "-fPIC",
        f"-gencode=arch=compute_{arch},code=sm_{arch}",
        source,
        "-o",
        library,
    )
    (tmp_path / "ops-1.dist-info").mkdir()
    (tmp_path / "ops-1.dist-info/RECORD").write_text("ops.so,,\n")
    script = f"import ctypes; assert ctypes.CDLL({str(library)!r}).launch() == {0 if fits else 209}"
    subprocess.run([sys.executable, "-c", script], check=True)
    report, _ = run_json("doctor", tmp_path)
    assert [finding["kind"] for finding in report["findings"]] == ([] if fits else ["no-code"])
