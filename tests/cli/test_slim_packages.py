"""`slim` on wheels and environments, and its promise to lose nothing."""

import csv
import io
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
import zipfile

import forge
import pytest
from archives import fields
from bulky import bulky
from command import KERNFIT, run, run_json
from hosts import build, call, shown, targets_in, targets_of
from verdicts import write_all

MODULES = [bulky("sm_75 sm_80 sm_90", name, 50_000) for name in ("one", "two")]
INFO = "solver-1.0.dist-info"
METADATA = {
    f"{INFO}/METADATA": b"Metadata-Version: 2.1\nName: solver\nVersion: 1.0\n",
    f"{INFO}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n",
    "solver/__init__.py": b"",
}
CODE_FILES = {f"solver/kernels/{arch}/a.cubin": forge.cubin(f"sm_{arch}") for arch in (80, 90)}
SITE = "lib/python3.12/site-packages"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "libsolver.so", MODULES).read_bytes()


def with_record(files):
    text = io.StringIO()
    csv.writer(text).writerows(
        [*([name, *fields(data)] for name, data in files.items()), [f"{INFO}/RECORD", "", ""]]
    )
    return {**files, f"{INFO}/RECORD": text.getvalue().encode()}


def listed_and_right(read):
    rows = list(csv.reader(read(f"{INFO}/RECORD").decode().splitlines()))[:-1]
    assert [row[0] for row in rows if row[1:] != fields(read(row[0]))] == []
    return [row[0] for row in rows]


class Pipe(io.BytesIO):
    """Makes zipfile put the sizes after each member's data."""

    def seek(self, *_):
        raise OSError


def wheel_of(folder, files, stream=io.BytesIO, method=zipfile.ZIP_DEFLATED):
    out = stream()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("solver/", b"")
        for name, data in with_record({**METADATA, **files}).items():
            member = zipfile.ZipInfo(name, (2020, 2, 3, 4, 5, 6))
            member.external_attr, member.compress_type = 0o100755 << 16, method
            archive.writestr(member, data)
    path = folder / "solver-1.0-py3-none-any.whl"
    path.write_bytes(out.getvalue())
    return path


@pytest.mark.parametrize("options", [{}, {"stream": Pipe}, {"method": zipfile.ZIP_STORED}])
def test_a_wheel_is_right_and_reproducible(tmp_path, library, options):
    large = forge.host_object(*MODULES, data=b"constants" * 1_100_000)
    wheel = wheel_of(
        tmp_path, {"solver/libsolver.so": library, 'solver/a "b",ü.o': large, **CODE_FILES}, **options
    )
    report, status = run_json("slim", wheel, "--gpu", "9.0", "--output", f"{tmp_path}/out/")
    result = tmp_path / "out" / wheel.name
    (entry,) = report["files"]
    assert (status, entry["package"], entry["bytes_after"]) == (0, "solver", result.stat().st_size)
    assert wheel.stat().st_size - entry["bytes_after"] > 380_000
    with zipfile.ZipFile(result) as new, zipfile.ZipFile(wheel) as old:
        assert new.testzip() is None and len(listed_and_right(new.read)) == 7
        before, after = (
            [(m.filename, m.date_time, m.external_attr, m.compress_type) for m in z.infolist()]
            for z in (old, new)
        )
        assert before == after
    call("unzip", "-tq", result)
    one_core = {"preexec_fn": lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])}
    for _ in range(2):
        run("slim", wheel, "--gpu", "9.0", "--in-place", **one_core)
        assert wheel.read_bytes() == result.read_bytes()


def test_a_wheel_installs_and_deep_removes_code_files_of_other_gpus(tmp_path, library):
    wheel = wheel_of(tmp_path, {"solver/libsolver.so": library, **CODE_FILES})
    estimate = run_json("slim", wheel, "--gpu=9.0", "--deep", "--dry-run")[0]["files"][0]["bytes_after"]
    assert run("slim", wheel, "--gpu", "9.0", "--deep", "--in-place").returncode == 0
    assert estimate == pytest.approx(wheel.stat().st_size, rel=0.05)
    with zipfile.ZipFile(wheel) as archive:
        assert [name for name in listed_and_right(archive.read) if "cubin" in name] == [
            "solver/kernels/90/a.cubin"
        ]
    call(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path / "site", wheel)
    assert targets_in(shown(tmp_path / "site/solver/libsolver.so")) == ["sm_90"] * 2
    assert os.listdir(tmp_path / "site/solver/kernels") == ["90"]


def test_a_wheel_with_more_members_than_a_plain_zip_file_holds(tmp_path, library):
    files = {f"solver/{n}": b"" for n in range(66_000)} | {"solver/libsolver.so": library}
    wheel = wheel_of(tmp_path, files, method=zipfile.ZIP_STORED)
    assert run_json("slim", wheel, "--gpu=9.0", "--in-place")[0]["files"][0]["status"] == "rewritten"
    with zipfile.ZipFile(wheel) as archive:
        assert len(archive.namelist()) == 66_006 and len(archive.read("solver/libsolver.so")) < 150_000


def test_a_signed_or_damaged_wheel_stays_as_it_is(tmp_path, library):
    wheel = wheel_of(tmp_path, {"solver/libsolver.so": library, f"{INFO}/RECORD.jws": b"{}"})
    signed = wheel.read_bytes()
    assert "signed" in run("slim", wheel, "--gpu=9.0", "--in-place").stdout and wheel.read_bytes() == signed
    damaged = bytearray(wheel_of(tmp_path, {"solver/libsolver.so": library}).read_bytes())
    damaged[100_000] ^= 1
    wheel.write_bytes(damaged)
    done = run("slim", wheel, "--gpu=9.0", "--in-place")
    assert done.returncode == 2 and "checksum" in done.stderr and wheel.read_bytes() == damaged


@pytest.fixture
def venv(tmp_path, library):
    """As uv makes one: its files are hard links into a cache."""
    files = {**METADATA, **CODE_FILES, "../../../bin/tool": library + bytes(8)}
    files |= {f"solver/lib{n}.so": library + bytes(8 * n) for n in range(4)} | {"solver/twin.so": library}
    root = tmp_path / "venv"
    (root / SITE).mkdir(parents=True)
    write_all(root / SITE, with_record(files))
    solver = root / SITE / "solver"
    (solver / "twin.so").unlink()
    os.link(solver / "lib0.so", solver / "twin.so")
    os.link(solver / "lib1.so", tmp_path / "cached")
    (solver / "lib2.so").chmod(0o751)
    (solver / "libalias.so").symlink_to("lib2.so")
    (root / "lib64").symlink_to("lib")
    (root / "empty").mkdir(0o700)
    os.utime(solver / "__init__.py", (1000, 2000))
    return root


def snapshot(root):
    return {
        str(path.relative_to(root)): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in root.rglob("*")
    }


def assert_slimmed(root):
    solver = root / SITE / "solver"
    listed_and_right(lambda name: (root / SITE / name).read_bytes())
    assert [targets_of(path) for path in (solver / "lib3.so", root / "bin/tool")] == [["sm_90"] * 2] * 2
    assert (solver / "__init__.py").stat().st_mtime == 2000 and not list(root.rglob("*kernfit*"))


@pytest.mark.parametrize("deep", [[], ["--deep"]])
def test_a_copy_and_the_environment_itself_come_out_the_same(tmp_path, venv, library, deep):
    before = snapshot(venv)
    assert run("slim", venv, "--gpu=9.0", "--output", tmp_path / "copy", *deep).returncode == 0
    assert snapshot(venv) == before
    assert run("slim", venv, "--gpu=9.0", "--in-place", *deep).returncode == 0
    after = snapshot(venv)
    assert snapshot(tmp_path / "copy") == after
    assert {name: mode for name, (mode, _) in after.items()}.items() <= {
        n: m for n, (m, _) in before.items()
    }.items()
    assert before.keys() - after.keys() == ({f"{SITE}/solver/kernels/80/a.cubin"} if deep else set())
    for root in (venv, tmp_path / "copy"):
        assert_slimmed(root)
        assert (root / SITE / "solver/twin.so").samefile(root / SITE / "solver/lib0.so")
    assert (tmp_path / "cached").read_bytes() == library + bytes(8)
    again, _ = run_json("slim", venv, "--gpu=9.0", "--in-place", *deep)
    assert {file["status"] for file in again["files"]} == {"unchanged"} and snapshot(venv) == after


def test_one_library_of_an_environment_named_through_a_link(venv):
    alias = venv / "lib64/python3.12/site-packages/solver/libalias.so"
    assert (
        run_json("slim", alias, alias.with_name("lib2.so"), "--gpu=9.0", "--in-place")[0]["files"][0][
            "package"
        ]
        == "solver"
    )
    assert alias.is_symlink() and targets_of(alias) == ["sm_90"] * 2
    listed_and_right(lambda name: (venv / SITE / name).read_bytes())


def test_code_files_stay_when_none_of_them_loads(venv):
    run("slim", venv, "--gpu=7.5", "--deep", "--in-place")
    assert len(list(venv.rglob("*.cubin"))) == 2


def test_the_saving_is_given_by_package_and_file(venv):
    lines = run("slim", venv, "--gpu=9.0", "--dry-run").stdout.splitlines()
    assert lines[0].startswith("Would slim 5 files for Hopper (9.0), from 1.5 MiB to")
    assert lines[2].split() == ["before", "after", "saved", "package"] and lines[3].endswith("%  solver")
    assert sum(line.endswith(".so") for line in lines) == 4 and "With --deep" in lines[-1]


def assert_each_file_is_old_or_new(root, old, new):
    for name, state in snapshot(root).items():
        assert state in (old.get(name), new.get(name)) or name.endswith(("RECORD", ".kernfit-part")), name
    assert old.keys() & new.keys() <= snapshot(root).keys()


def test_a_full_disk_loses_nothing(tmp_path, venv):
    run("slim", venv, "--gpu=9.0", "--output", tmp_path / "new")
    old = snapshot(venv)
    done = run(
        "slim",
        venv,
        "--gpu=9.0",
        "--in-place",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * 2),
    )
    assert done.returncode == 2 and "cannot write" in done.stderr and snapshot(venv) == old
    assert run("slim", venv, "--gpu=9.0", "--in-place").returncode == 0
    assert snapshot(venv) == snapshot(tmp_path / "new")


KILLER = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
int kill(int process, int number), getpid(void), sleep(unsigned seconds);
static atomic_int calls;
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number == SYS_renameat2 && ++calls == atoi(getenv("KILL_AT"))) {
        kill(getpid(), atoi(getenv("KILL_WITH")));
        sleep(60);
    }
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_before_any_rename_loses_nothing_and_a_second_run_finishes(tmp_path, venv, number):
    call("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "killer.so", input=KILLER.encode())
    words = ["--gpu=9.0", "--deep"]
    run("slim", venv, *words, "--output", tmp_path / "new")
    old, new = snapshot(venv), snapshot(tmp_path / "new")
    env = {
        **os.environ,
        "LD_PRELOAD": str(tmp_path / "killer.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    for count in range(1, 40):
        root = tmp_path / "killed"
        shutil.rmtree(root, ignore_errors=True)
        call("cp", "-a", venv, root)
        env |= {"KILL_AT": str(count), "KILL_WITH": str(int(number))}
        done = subprocess.run(
            [KERNFIT, "slim", root, "--in-place", *words], env=env, capture_output=True, timeout=50
        )
        if done.returncode == 0:
            break
        assert done.returncode == -number and (number == signal.SIGKILL or not list(root.rglob("*kernfit*")))
        assert_each_file_is_old_or_new(root, old, new)
        assert run("slim", root, "--in-place", *words).returncode == 0 and snapshot(root) == new
    assert 8 < count < 39


def test_a_running_program_is_not_disturbed(tmp_path):
    program = build(tmp_path / "program", MODULES, "pie")
    with subprocess.Popen([program], stdout=subprocess.PIPE) as running:
        first = running.stdout.read(1)
        assert run("slim", program, "--gpu=9.0", "--in-place").returncode == 0
        assert first + running.stdout.read() == b"".join(MODULES)


def test_a_terminal_gets_a_progress_bar(tmp_path, venv):
    slow = "#include <unistd.h>\nint fsync(int descriptor) { return usleep(150000); }"
    call("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "slow.so", input=slow.encode())
    env = {**os.environ, "LD_PRELOAD": str(tmp_path / "slow.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    ours, theirs = pty.openpty()
    subprocess.run(
        [KERNFIT, "slim", venv, "--gpu=9.0", "--in-place"], env=env, stdout=subprocess.DEVNULL, stderr=theirs
    )
    os.close(theirs)
    assert b"\rSlimming  [####" in os.read(ours, 9999)
