"""The examples of docs/release.md and docs/command.md, on a machine with a fake H200."""

import re
import shutil

import pytest
from archives import with_record, zip_of
from command import ROOT
from fake_driver import FakeMachine, h200
from forge import host_object, module, ptx
from manual import PAGES, Example, blocks, examples, shell_in
from verdicts import write_all

LIBRARY = host_object(
    module("sm_75 sm_80 sm_90 compute_90", "solve", "12.0"),
    module("sm_75 sm_80 sm_90 compute_90", "scale", "12.0"),
)
WITH_GAP = host_object(
    module("sm_75 sm_80 sm_90 compute_90", "solve"), module("sm_80 compute_80", "gemm_tf32")
)
FAILING = ("--gpu 7.0", "--try")


@pytest.fixture
def shell(tmp_path):
    wheel = zip_of(with_record({"solver/libsolver.so": LIBRARY}))
    files = {"libsolver.so": LIBRARY, "dist/solver-2.whl": wheel, "released/solver-1.whl": wheel}
    files["typo.ptx"] = ptx("compute_90").replace(b"ret;", b"typo;")
    write_all(tmp_path, {**files, "gaps.json": blocks("json", "release.md")[0].encode()})
    shutil.copytree(ROOT / "examples" / "demo", tmp_path / "examples" / "demo")
    return shell_in(tmp_path, FakeMachine(tmp_path, [h200()]).env)


@pytest.mark.parametrize("example", examples("release.md") + examples("command.md"))
def test_example(shell, tmp_path, example):
    if "--baseline" in example.line:
        shell("kernfit inspect released/*.whl --json > baseline.json")
    if "--expect" in example.line:
        write_all(tmp_path, {"libsolver.so": WITH_GAP})
        assert shell(example.line.split(" --expect")[0]).returncode == 1
    example.check(shell, any(words in example.line for words in FAILING))


@pytest.mark.parametrize("pattern", [r"- run: (kernfit .*)", r'test-command = "(.*)"'])
def test_the_recipes_for_ci_pass_a_good_wheel_and_stop_one_without_code(shell, tmp_path, pattern):
    line = re.search(pattern, PAGES["release.md"])[1].format(wheel="dist/solver-2.whl")
    Example(line, None).check(shell, 0)
    write_all(tmp_path, {"dist/solver-2.whl": zip_of(with_record({"solver/__init__.py": b""}))})
    assert shell(line).returncode == 1
