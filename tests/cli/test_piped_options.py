"""--baseline, --expect and --fleet from pipes, and in UTF-16."""

import json
import os

import pytest
from command import run
from forge import module
from verdicts import write


@pytest.fixture
def case(tmp_path):
    """A file that fails on an H100, and by option, a text with which the check passes."""
    path = write(tmp_path, module("sm_80"))
    return path, {
        "--baseline": run("inspect", path, "--json").stdout,
        "--expect": json.dumps([{"files": "*", "reason": "known"}]),
    }


@pytest.mark.parametrize("option", ["--baseline", "--expect"])
def test_standard_input_and_other_pipes(case, option):
    path, texts = case
    check = ["check", path, "--gpu", "8.0,9.0"]
    assert run(*check).returncode == 1
    assert run(*check, option, "-", input=texts[option]).returncode == 0
    reading, writing = os.pipe()
    with open(writing, "w") as pipe:
        pipe.write(texts[option])
    with open(reading):
        assert run(*check, option, f"/dev/fd/{reading}", pass_fds=[reading]).returncode == 0
    for other in ("-", "--expect=-" if option == "--baseline" else "--baseline=-"):
        assert (
            "standard input cannot be both" in run(*check, option, "-", other, input=texts["--expect"]).stderr
        )
    assert "not text in UTF-8" in run(*check, option, "/dev/zero").stderr


@pytest.mark.parametrize("option", ["--baseline", "--expect", "--fleet"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_is_named(tmp_path, option, encoding):
    (tmp_path / "text").write_text('{"schema": 1}', encoding=encoding)
    done = run("check", "--targets", "sm_80", option, tmp_path / "text")
    assert done.returncode == 2 and "in UTF-16" in done.stderr and "iconv" in done.stderr
