"""Past a limit the refusal is clear, and below one the work stays linear, under caps on memory and time."""

import re

import pytest
from command import ROOT, run, run_json
from forge import module, shared_library
from traps import GROWING, PAST_A_LIMIT, capped, doubling_name
from verdicts import write

from runtime import SANITIZED

# A sanitizer reserves terabytes of addresses.
CAPS = capped(mebibytes=None if SANITIZED else 512, seconds=20 if SANITIZED else 5)


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit(tmp_path, limit):
    make, said = PAST_A_LIMIT[limit]
    done = run("check", write(tmp_path, make()), "--gpu", "7.5,8.0", preexec_fn=CAPS)
    assert done.returncode == 2 and said in done.stderr


@pytest.mark.parametrize("shape", GROWING)
def test_large_files_are_answered(tmp_path, shape):
    make, usual_size = GROWING[shape]
    size = usual_size * 10 if shape.startswith(("symbols", "unclosed", "sections with")) else usual_size
    done = run("check", write(tmp_path, make(size)), "--gpu", "8.0", preexec_fn=CAPS)
    assert done.returncode in (0, 1) and done.stderr == ""


def test_a_name_too_long_to_spell_out_stays_mangled(tmp_path):
    names = [doubling_name(1), doubling_name(60), "_Z1100" + "n" * 1100 + "v", "_Z1fIJiEEvDpT_"]
    report, status = run_json(
        "inspect", write(tmp_path, module("sm_80", names)), "--kernels", preexec_fn=CAPS
    )
    shown = [kernel["demangled"] for kernel in report["files"][0]["kernels"]]
    assert (shown, status) == (["f(a<a<int, int>, a<int, int> >)", *names[1:3], "void f<int>(int)"], 0)


def test_a_search_path_past_the_limit(tmp_path):
    needed = shared_library(tmp_path / "libneeded.so")
    folders = ":".join(f"$ORIGIN/{number}" for number in range(1025))
    user = shared_library(tmp_path / "user.so", needs=[needed], flags=[f"-Wl,-rpath,{folders}"])
    done = run("check", user, "--deps", "--gpu", "8.0", preexec_fn=CAPS)
    assert done.returncode == 2 and "limit of 1024 folders" in done.stderr


def test_the_manual_states_every_limit():
    manual = (ROOT / "docs" / "inputs.md").read_text().split("\n## Limits\n")[1]
    stated = re.findall(r"\d+", manual.replace(",", ""))
    limits = re.findall(r"#define (KF_MAX_\w+) \D*(\d+)", (ROOT / "src" / "base" / "limits.h").read_text())
    assert limits and [name for name, number in limits if number not in stated] == []
