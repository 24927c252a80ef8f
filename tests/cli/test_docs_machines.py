"""The examples of docs/machines.md, on a machine with a fake H200."""

import platform
import re
import socket

import pytest
from command import run, run_json
from fake_driver import FakeMachine, h200
from manual import PAGES, examples, shell_in


@pytest.fixture
def shell(tmp_path):
    """The page's machine is an x86-64 one that is called gpu01."""
    plain = shell_in(tmp_path, FakeMachine(tmp_path, [h200()]).env)

    def renamed(line):
        done = plain(line)
        done.stdout = re.sub(rf'(^|"host":"){re.escape(socket.gethostname())}\b', r"\1gpu01", done.stdout)
        done.stdout = done.stdout.replace(f'"{platform.machine()}"', '"x86_64"')
        return done

    return renamed


@pytest.mark.parametrize("example", examples("machines.md"))
def test_transcripts(shell, example):
    example.check(shell, 0)


def spellings(heading):
    """The examples in the first table under a heading."""
    table = PAGES["machines.md"].split(f"\n## {heading}\n")[1].split("|---|---|\n")[1].split("\n\n")[0]
    return re.findall("`(.*?)`", table)


@pytest.mark.parametrize("name", spellings("Name a GPU"))
def test_each_name_is_one_gpu(name):
    assert len(run_json("check", "--targets", "sm_80", "--gpu", name)[0]["results"]) == 1


@pytest.mark.parametrize("name", ["RTX 6090", "RTX 6000", "ampere", "8"])
def test_names_that_are_errors(name):
    assert f"`{name}`" in PAGES["machines.md"]
    assert run("check", "--targets", "sm_80", "--gpu", name).returncode == 2


@pytest.mark.parametrize("name", spellings("Name a driver"))
def test_each_driver(name):
    (result,) = run_json("check", "--targets", "sm_87", "--gpu", "8.7", "--driver", name)[0]["results"]
    assert result["driver"] == ("12.6" if re.search(r"Jet|36\.4|540", name) else "12.2")
