"""Kernels that keep their name for a target, and lose their body."""

import subprocess

import pytest
from command import DATA, run, run_json
from programs import needs_nvcc

pytestmark = needs_nvcc

CUTLASS = r"""
#include <cstdio>
__global__ void gemm(float *x) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    x[0] *= 2;
#else
    printf("ERROR : Arch conditional MMA instruction used without targeting the right capability.\n");
#endif
}
"""


def fatbin(source, output, *flags):
    subprocess.run(["nvcc", "-fatbin", *flags, source, "-o", output], check=True)
    return output


@pytest.fixture(scope="module")
def stubs(tmp_path_factory):
    """The kernels have their bodies only for sm_90."""
    old = "-gencode=arch=compute_75,code=[sm_75,sm_86,sm_120,compute_75]"
    output = tmp_path_factory.mktemp("stubs") / "stubs.fatbin"
    return fatbin(DATA / "stubs.cu", output, old, "-gencode=arch=compute_90,code=sm_90")


@pytest.fixture(scope="module")
def cutlass(tmp_path_factory):
    source = tmp_path_factory.mktemp("cutlass") / "gemm.cu"
    source.write_text(CUTLASS)
    return fatbin(source, source.with_suffix(".fatbin"), "-arch=sm_90")


def kernels_of(path):
    return run_json("inspect", path, "--kernels")[0]["files"][0]["kernels"]


def test_inspect_marks_each_stub_and_no_kernel(stubs):
    kernels = kernels_of(stubs)
    assert len(kernels) == 16 * 5
    for kernel in kernels:
        body = "works" if kernel["target"] == "sm_90" else kernel["name"].split("_")[0]
        assert (kernel["stub"] or "works") == body, kernel
    assert "stub: traps" in run("inspect", stubs, "--kernel", "traps_at_once").stdout


def test_inspect_knows_the_message_of_cutlass(cutlass):
    marks = {kernel["target"]: kernel["stub"] for kernel in kernels_of(cutlass)}
    assert marks == {"sm_90": "needs-a", "compute_90": "needs-a"}
