"""`kernfit run` on programs that glibc 2.28 loads. KERNFIT_OLD_GLIBC is conda-forge's sysroot of it."""

import os
import subprocess
from pathlib import Path

import pytest
from command import ROOT
from forge import module
from forged_environments import library
from watching import build_program, kernels, report_on, the_finding, watched_machine


@pytest.fixture
def act(tmp_path):
    root = Path(os.environ["KERNFIT_OLD_GLIBC"])
    old = [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", f"-L{root}/lib64"]
    machine = watched_machine(tmp_path)
    fake = ROOT / "tests/fake_driver"
    sources = [*fake.glob("cuda_*.c"), fake / "fake.c", fake / "runtime_calls.c"]
    flags = ["-D_GNU_SOURCE", "-shared", "-fPIC", "-pthread", "-Wl,-Bsymbolic,-soname,libcuda.so.1"]
    subprocess.run(["cc", *old, *flags, *sources, "-o", machine.libraries / "libcuda.so.1"], check=True)
    program = build_program(tmp_path / "program", *old, f"-Wl,-I{root}/lib64/ld-linux-x86-64.so.2")
    path = f"LD_LIBRARY_PATH={root}/lib64:{machine.libraries}"

    def report(*steps, variables=()):
        found = report_on("env", path, *variables, program, *steps, env=machine.env)
        assert f"{root}/lib64/libc.so.6" in found["libraries"] or not found["watched"]
        return found

    return report


def test_both_halves(act, tmp_path):
    code = kernels(tmp_path / "libcode.so", module("sm_80", "works"), module("sm_70", "old"))
    report = act(f"open:{code}", "start", "kernel:0:works", "threads:9", "kernel:1:old", "check")
    assert (the_finding(report, "no-code")["kernel"], report["launches"]) == ("old", 36)
    (tmp_path / "libapp.so").write_bytes(library("libapp.so", needs=["libcublas.so.9"]))
    the_finding(act(f"open:{tmp_path}/libapp.so", "check"), "missing-library")


def test_a_library_with_much_thread_storage_starts_unwatched(act, tmp_path):
    source = b'__thread char big[30000] __attribute__((tls_model("initial-exec"))); char *f() { return big; }'
    subprocess.run(
        ["cc", "-xc", "-", "-shared", "-fPIC", "-o", tmp_path / "libbig.so"], input=source, check=True
    )
    report = act("start", "check", variables=[f"LD_PRELOAD={tmp_path}/libbig.so"])
    assert (report["exit_status"], report["watched"], report["stderr"]) == (0, False, "")
