"""Where an OpenMP offload program really runs, against its verdict.

It needs clang-19, clang-tools-19 and libomp-19-dev, and a CUDA 12 toolkit in KERNFIT_TOOLKITS.
"""

import pytest
from command import run_json
from offload import PROGRAMS, openmp_program
from real_gpu import own_arch

from runtime import finished, record


@pytest.fixture(scope="module")
def places():
    places = {}
    yield places
    record("openmp.tsv", [("program", "ran"), *places.items()])


@pytest.mark.parametrize("name", PROGRAMS)
def test_verdict_says_where_it_runs(places, name):
    program = openmp_program(name)
    done = finished(program)
    places[name] = done.stdout.strip() or "error"
    (result,) = run_json("check", program, "--try")[0]["results"]
    if result["verdict"] == "unknown":
        assert "bitcode" in name
        return
    on_gpu = result["verdict"] == "native"
    assert (done.returncode, done.stdout) == (0, f"GPU {own_arch()}\n" if on_gpu else "CPU\n"), done.stderr
    assert (finished(program, env={"OMP_TARGET_OFFLOAD": "MANDATORY"}).returncode == 0) == on_gpu
