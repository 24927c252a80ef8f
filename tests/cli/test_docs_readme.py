"""The examples of the README. tests/environments runs those of doctor and run on real wheels."""

import re

import pytest
from archives import with_record, zip_of
from fleets import record
from forged_environments import NEUTRAL, WIDE, Environment, library
from manual import PAGES, Example, examples, shell_in
from verdicts import write_all

PAGE = "README.md"


@pytest.fixture
def shell(tmp_path):
    environment = Environment(tmp_path / ".venv", "uv")
    environment.install_torch("2.16.0", f"{WIDE} sm_121a", cuda=13)
    environment.install_extension("torchvision", "0.29.2", cuda=13)
    solver = library("libsolver.so", "sm_80 sm_90", toolkit="12.2")
    files = {"app": solver, "dist/solver-2.whl": zip_of(with_record({"solver/libsolver.so": solver}))}
    files |= {
        "nodes.jsonl": record("gpu01", ("NVIDIA H200", "9.0")).encode(),
        "report.txt": b"CUDA error 209",
    }
    write_all(tmp_path, files)
    return shell_in(tmp_path, {**NEUTRAL, "VIRTUAL_ENV": str(environment.prefix)})


@pytest.mark.parametrize("example", [each for each in examples(PAGE) if "kernfit run" not in each.id])
def test_transcripts(example, shell):
    example.check(shell, int("doctor" in example.line))


def test_the_commands_in_the_table(shell):
    lines = re.findall(r"`(kernfit [a-z]+ [^`]+)`", PAGES[PAGE])
    assert len(lines) == 5
    for line in lines:
        Example(line, None).check(shell, 0)


@pytest.mark.parametrize("example", examples("install.md"))
def test_the_install_guide_shows_this_version(example, shell):
    example.check(shell, 0)
    assert f"## {example.shown.split()[-1]}\n" in PAGES["CHANGELOG.md"]
