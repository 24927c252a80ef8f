"""doctor on a real GPU, held against what then happens on it."""

import importlib.util
import subprocess
import sys

import pytest
from command import run, run_json
from real_gpu import nvcc, own_arch

SOURCE = """
__global__ void kernel() {}
extern "C" int launch() { kernel<<<1, 1>>>(); return cudaGetLastError() | cudaDeviceSynchronize(); }
"""
USES = {
    "torch": "import torch; assert torch.ones(4, device='cuda').sum() == 4",
    "jax": "import jax; assert jax.numpy.ones(4).sum().device.platform == 'gpu'",
    "cupy": "import cupy; assert cupy.ones(4).sum() == 4",
}


def succeeds(script, env=None):
    return subprocess.run([sys.executable, "-c", script], env=env, capture_output=True).returncode == 0


@pytest.mark.parametrize("name", USES)
def test_a_framework_that_is_installed_here(name):
    if not importlib.util.find_spec(name):
        pytest.skip(f"{name} is not installed")
    done = run("doctor", "--python", sys.executable, "--package", name)
    assert (done.returncode == 0) == succeeds(USES[name]), done.stdout


@pytest.mark.parametrize("fits", [True, False])
def test_an_extension_for_this_gpu_or_another(tmp_path, fits):
    arch = own_arch() if fits else "90" if own_arch() == "75" else "75"
    (tmp_path / "ops.cu").write_text(SOURCE)
    library = tmp_path / "ops.so"
    nvcc(
        "-shared",
        "-Xcompiler",
        "-fPIC",
        f"-gencode=arch=compute_{arch},code=sm_{arch}",
        tmp_path / "ops.cu",
        "-o",
        library,
    )
    (tmp_path / "ops-1.dist-info").mkdir()
    (tmp_path / "ops-1.dist-info/RECORD").write_text("ops.so,,\n")
    assert succeeds(f"import ctypes; assert ctypes.CDLL({str(library)!r}).launch() == {0 if fits else 209}")
    report, _ = run_json("doctor", tmp_path)
    assert [finding["kind"] for finding in report["findings"]] == ([] if fits else ["no-code"])
