"""Programs built against this release must go on working."""

import shutil
import subprocess
import sys

import pytest
from command import ROOT
from installing import CONSUMER, output_of


def complaints_about(headers):
    command = [sys.executable, ROOT / "scripts" / "abi.py", "--headers", headers]
    done = subprocess.run(command, capture_output=True, text=True)
    assert bool(done.returncode) == bool(done.stderr)
    return done.stderr


def test_the_exported_symbols_are_those_recorded(prefix):
    (library,) = prefix.glob("**/libkernfit.so.0")
    exported = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    lines = (ROOT / "packaging" / "abi.txt").read_text().splitlines()
    assert sorted(exported) == sorted(line.split()[1][:-1] for line in lines if line.startswith("function "))


def test_the_static_library_defines_only_its_own_names(prefix):
    (library,) = prefix.glob("**/libkernfit.a")
    names = output_of("nm", "--extern-only", "--defined-only", "--just-symbols", library).split()
    assert names and [name for name in names if not name.startswith("kf_")] == []


def test_a_shared_library_that_links_the_static_one_exports_none_of_it(prefix, tmp_path):
    (library,) = prefix.glob("**/libkernfit.a")
    source = [f"-I{prefix}/include", CONSUMER / "check.c"]
    output_of("cc", "-shared", "-fPIC", *source, library, "-o", tmp_path / "user.so")
    assert output_of("nm", "--dynamic", "--defined-only", "--just-symbols", tmp_path / "user.so") == "main\n"


def test_the_headers_are_those_recorded(prefix):
    assert complaints_about(prefix / "include") == ""


@pytest.mark.parametrize(
    ("header", "old", "new", "complaint"),
    [
        ("verdict.h", "KF_VERDICT_JIT = 2", "KF_VERDICT_JIT = 9", "KF_VERDICT_JIT was 2"),
        ("verdict.h", "kf_advice_kind kind;", "void *first; kf_advice_kind kind;", "kf_advice.kind was 0"),
        ("status.h", "} kf_error;", "int more; } kf_error;", "struct kf_error was 1024"),
        ("status.h", "kf_version(void)", "kf_version(int)", "function kf_version was"),
        ("load.h", "} kf_load_options;", "bool more; } kf_load_options;", "lies in the padding"),
        ("startup.h", "} kf_startup_options;", "int more; } kf_startup_options;", "more is new"),
        ("verdict.h", "} kf_result;", "int more; } kf_result;", "kf_result.more is new: run"),
    ],
)
def test_a_change_is_noticed(prefix, tmp_path, header, old, new, complaint):
    file = shutil.copytree(prefix / "include", tmp_path / "include") / "kernfit" / header
    file.write_text(file.read_text().replace(old, new))
    assert complaint in complaints_about(tmp_path / "include")
