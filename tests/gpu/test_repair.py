"""Repaired files on the driver itself, with the JIT turned off."""

import shutil
import sys

import pytest
from command import run, run_json
from newer_programs import EXPECTED, RECIPES, TOOLKIT, newer_program
from programs import built_programs, needs_nvcc

from runtime import finished, lines_of

NO_JIT = {"CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}
needs_newer_toolkit = pytest.mark.skipif(not TOOLKIT.exists(), reason="KERNFIT_NEWER_TOOLKIT is not set")


def repair(source, output, *options):
    report, status = run_json(
        "repair", source, "--output", output, *options, env={"KERNFIT_CACHE": str(output.parent / "cache")}
    )
    assert (status, report["files"][0]["status"]) == (0, "rewritten"), report


def printed(path, env):
    call = [sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1]).run_features()"]
    return finished(*(call if path.suffix == ".so" else []), path, env=env).stdout.splitlines()


@needs_newer_toolkit
@pytest.mark.parametrize("name", RECIPES)
def test_error_222_is_cured(tmp_path, name):
    original, result = newer_program(name), tmp_path / name
    assert printed(original, {}) == ["error 222"]
    assert "kernfit repair" in run("check", original).stdout
    repair(original, result, "--ptxas", TOOLKIT / "bin" / "ptxas")
    assert printed(result, NO_JIT) == EXPECTED
    lines_of("strip", result)
    assert printed(result, NO_JIT) == EXPECTED
    if shutil.which("patchelf"):
        lines_of("patchelf", "--set-rpath", "/long" * 200, result)
        assert printed(result, NO_JIT) == EXPECTED
    assert run_json("slim", result, "--in-place")[0]["files"][0]["status"] == "rewritten"
    assert printed(result, NO_JIT) == EXPECTED


@needs_nvcc
@pytest.mark.parametrize(
    "name", ["default-flags", "ptx80-only", "rdc-sm80-with-ptx", "rdc-ptx80-only", "wide-and-ptx80"]
)
def test_a_program_that_needed_the_jit_runs_without_it(tmp_path, name):
    original = built_programs() / name
    repair(original, tmp_path / name)
    assert lines_of(tmp_path / name, env=NO_JIT) == lines_of(original) != lines_of(original, env=NO_JIT)
