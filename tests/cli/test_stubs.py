"""Kernels that keep their name for a target, and lose their body."""

import subprocess

import pytest
from archives import ar_of
from command import DATA, run, run_json
from forge import host_object, module
from programs import needs_nvcc
from verdicts import advice_of, check, survey, write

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


@pytest.mark.parametrize("kernel", ["empty_body", "prints_once", "traps_by_assert"])
def test_a_kernel_that_is_a_stub_fails_and_names_its_real_target(stubs, kernel):
    results = [check(stubs, "--kernel", kernel, gpu=gpu) for gpu in ("7.5", "8.0", "9.0", "12.0")]
    assert [result["reason"] for result in results] == ["stub", "stub", None, "stub"]
    assert results[0]["verdict"] == "fails" and "real body is in the code for sm_90" in advice_of(results[0])


def test_kernels_that_work_pass_and_a_mix_is_partial(stubs):
    assert check(stubs, "--kernel", "works", gpu="7.5")["verdict"] == "native"
    result = check(stubs, "--kernel", "prints", gpu="7.5")
    assert result["verdict"] == "partial" and "prints_always; prints_once." in advice_of(result)


def test_stubs_beside_kernels_that_work_do_not_count(stubs):
    assert check(stubs, gpu="7.5")["verdict"] == check(stubs, "--deep", gpu="7.5")["verdict"] == "native"


@pytest.mark.parametrize("options", [[], ["--deep"]])
def test_a_file_of_stubs_fails(cutlass, options):
    result = check(cutlass, *options, gpu="9.0")
    assert result["verdict"] == "fails" and "code=sm_90a" in advice_of(result)


def test_with_deep_the_message_of_cutlass_beside_other_kernels_is_a_warning(tmp_path, stubs, cutlass):
    result = check(write(tmp_path, stubs.read_bytes() + cutlass.read_bytes()), "--deep", gpu="9.0")
    assert result["verdict"] == "native" and "rebuild for sm_90a" in advice_of(result)


def test_a_stub_in_a_static_library(tmp_path, stubs):
    objects = {"stubs.o": host_object(stubs.read_bytes()), "other.o": host_object(module("sm_75"))}
    library = write(tmp_path, ar_of(objects), "lib.a")
    verdicts, _, status = survey(library, "--kernel", "traps_after", gpu="7.5")
    assert (verdicts["stubs.o"], status) == ("fails", 1)
