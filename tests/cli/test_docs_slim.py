"""The examples of docs/slim.md, with a stand-in for ptxas."""

import re

import pytest
from archives import conda_of, docker_of, with_record, zip_of
from bulky import bulky
from fake_toolkit import Bench
from forge import host_object
from manual import PAGES, Example, examples, shell_in
from verdicts import write_all

PAGE = "slim.md"
WIDE = host_object(bulky("sm_75 sm_80 sm_90 sm_100 sm_120 compute_120", "solve", 400_000, "12.8"))
TOO_NEW = host_object(bulky("sm_80 compute_80", "solve", 400_000, "12.8"))


@pytest.fixture
def shell(tmp_path):
    files = {".venv/lib/libsolver.so": WIDE, "libsolver.so": TOO_NEW}
    write_all(tmp_path, {**files, "dist/solver-2.whl": zip_of(with_record({"solver/libsolver.so": WIDE}))})
    write_all(tmp_path, {"solver-2-0.conda": conda_of(files), "app.tar": docker_of(files)})
    bench = Bench(tmp_path)
    home = bench.install("cuda/bin").parents[1]
    return shell_in(tmp_path, {**bench.env, "CUDA_HOME": str(home), "PATH": "/bin", "PREFIX": ".venv"})


@pytest.mark.parametrize("example", examples(PAGE))
def test_example(shell, example):
    example.check(shell, example.line.startswith("kernfit check"))


def test_the_step_of_the_dockerfile(shell, tmp_path):
    line = re.search(r"&& (kernfit slim .*)", PAGES[PAGE])[1]
    Example(re.sub(r"/\S+", ".venv", line), None).check(shell, 0)
    assert (tmp_path / ".venv/lib/libsolver.so").stat().st_size < len(WIDE) / 3
