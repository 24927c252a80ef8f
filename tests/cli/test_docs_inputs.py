"""The examples of docs/inputs.md and docs/rules.md."""

import re

import pytest
from archives import docker_of, with_record, zip_of
from command import run
from forge import cubin, host_object, module, shared_library
from manual import PAGES, examples, shell_in
from offload import forged_program, offload_binary
from verdicts import write_all

MODULE = module("sm_75 sm_80 sm_90 compute_90")
LIBRARY = host_object(MODULE)
ONLY_HOPPER = host_object(module("sm_90"))


@pytest.mark.parametrize("example", examples("inputs.md"))
def test_an_example_of_an_input(tmp_path, example):
    wheel = zip_of(with_record({"solver/libsolver.so": LIBRARY, "solver/hopper.o": ONLY_HOPPER}))
    files = {".venv/lib/libsolver.so": LIBRARY, ".venv/lib/triton/hopper.so": ONLY_HOPPER}
    files |= {"dist/solver-2.whl": wheel, "image.tar": docker_of({"usr/lib/libsolver.so": LIBRARY})}
    write_all(tmp_path, files)
    needed = shared_library(tmp_path / "libsolver.so", MODULE)
    shared_library(tmp_path / "app", needs=[needed], flags=["-Wl,-rpath,$ORIGIN"])
    example.check(lambda line: without_folder(shell_in(tmp_path)(line), tmp_path), 0)


def without_folder(done, folder):
    done.stdout = done.stdout.replace(str(folder), "/opt/solver")
    return done


@pytest.mark.parametrize("example", examples("rules.md"))
def test_the_example_of_openmp(tmp_path, example):
    forged_program(tmp_path, offload_binary(cubin("sm_80", toolkit="12.4"), "sm_80"))
    example.check(shell_in(tmp_path), 1)


def test_each_spelling_of_a_list_is_read():
    rows = re.findall(r"^\| (?:nvcc|CMake|PyTorch) \|(.*)", PAGES["inputs.md"], re.MULTILINE)
    spellings = re.findall(r"`([^`(]+)`[, ]", "".join(rows))
    assert (
        len(spellings) == 7
        and [each for each in spellings if run("check", "--targets", each, "--gpu", "9.0").returncode] == []
    )
