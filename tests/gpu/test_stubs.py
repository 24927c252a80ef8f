"""Each kernel of stubs.cu does on the GPU what kernfit says of it."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from command import DATA, run_json
from launch import launch
from real_gpu import nvcc, own_arch
from verdicts import check

ASSERTION, LAUNCH_FAILURE = 710, 719


def what_it_did(done):
    if done.launch_error:
        return "traps" if done.launch_error in (ASSERTION, LAUNCH_FAILURE) else done
    return "works" if done.mark else "prints" if done.printed else "empty"


@pytest.mark.parametrize("code", ["sm", "ptx"])
def test_a_stub_does_no_work_and_any_other_kernel_does(tmp_path, code):
    """The bodies for 7.5 are compiled for this GPU. The real ones lie beside them, and never load."""
    file = tmp_path / "stubs.fatbin"
    target = f"sm_{own_arch()}" if code == "sm" else "compute_75"
    other = "100" if own_arch() == "90" else "90"
    flags = [f"-gencode=arch=compute_75,code={target}", f"-gencode=arch=compute_{other},code=sm_{other}"]
    nvcc("-fatbin", *flags, DATA / "stubs.cu", "-o", file)
    marks = {
        kernel["name"]: kernel["stub"] or "works"
        for kernel in run_json("inspect", file, "--kernels")[0]["files"][0]["kernels"]
        if kernel["target"] == target and not kernel["name"].endswith(("_everywhere", "_for_ever"))
    }
    with ThreadPoolExecutor(8) as pool:
        done = {name: what_it_did(row) for name, row in zip(marks, pool.map(partial(launch, file), marks))}
    assert len(done) == 12 and marks == done
    for name, effect in done.items():
        assert (check(file, "--kernel", name, gpu=own_arch())["verdict"] == "fails") == (effect != "works")
