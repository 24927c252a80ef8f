"""`slim` and `repair` write only where they were pointed, and keep what others wrote."""

import base64
import csv
import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import forge
import pytest
from bulky import bulky
from command import KERNFIT, run, run_json
from fake_toolkit import Bench
from hosts import call, targets_of
from verdicts import write, write_all

WIDE = bulky("sm_80 sm_86 sm_90 compute_80", size=2000)
SITE = "lib/python3.12/site-packages"
IN_PLACE = ["--gpu=9.0", "--in-place"]


def fields(path):
    data = path.read_bytes()
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return [f"sha256={digest}", str(len(data))]


def install(site, package, names):
    rows = "".join(",".join([name, *fields(site / name)]) + "\r\n" for name in names)
    return write(site, rows.encode(), f"{package}-1.dist-info/RECORD")


def wrong_lines(folder):
    return [
        (record, row[0])
        for record in folder.rglob("RECORD")
        for row in csv.reader(record.read_text().splitlines())
        if not (record.parents[1] / row[0]).exists() or row[1:] != fields(record.parents[1] / row[0])
    ]


def snapshot(folder):
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in folders + files):
            about = path.lstat()
            held = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            found[path] = (about.st_mode, about.st_ino, held)
    return found


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def test_results_go_under_their_own_names_and_replace_nothing(tmp_path):
    write_all(tmp_path, {"app/a": WIDE, "app/README": b"theirs", "home/README": b"mine", "home/a": b"mine"})
    link(tmp_path / "trap/a", "../app/a")
    link(tmp_path / "trap/app", "../app")
    link(tmp_path / "elsewhere", "home/README")
    os.mkfifo(tmp_path / "pipe")
    before = snapshot(tmp_path)
    for source, output in [
        ("app/a", "home/"),
        ("app/a", "trap"),
        ("app", "trap"),
        ("app", "trap/app/new"),
        ("app/a", "elsewhere"),
        ("app/a", "pipe"),
    ]:
        assert run("slim", source, "--gpu=9.0", "--output", output, cwd=tmp_path).returncode == 2
        assert snapshot(tmp_path) == before
    statuses = [
        run("slim", source, "--gpu=9.0", "--output", output, cwd=tmp_path).returncode
        for source, output in [("app", "home"), ("app/a", "new/")] * 2
    ]
    assert statuses == [0, 0, 2, 0] and before.items() <= snapshot(tmp_path).items()
    assert targets_of(tmp_path / "home/app/a") == targets_of(tmp_path / "new/a") == ["sm_90"]


@pytest.mark.parametrize("named", ["", f"{SITE}/solver/liba.so", f"{SITE}/solver/libalias.so"])
def test_an_installers_link_becomes_a_file_and_the_cache_stays(tmp_path, named):
    cached, site = write(tmp_path, WIDE, "cache/liba.so"), tmp_path / "venv" / SITE
    write(tmp_path, b"", "venv/pyvenv.cfg")
    own = link(site / "solver/liba.so", cached)
    alias = link(site / "solver/libalias.so", "liba.so")
    install(site, "solver", ["solver/liba.so", "solver/libalias.so"])
    assert run("slim", tmp_path / "venv", "--gpu=9.0", "--output", tmp_path / "copy").returncode == 0
    assert run("slim", tmp_path / "venv" / named, *IN_PLACE).returncode == 0
    assert cached.read_bytes() == WIDE and alias.is_symlink() and wrong_lines(tmp_path) == []
    assert targets_of(own) == targets_of(tmp_path / "copy" / SITE / "solver/libalias.so") == ["sm_90"]


@pytest.mark.parametrize("cache, sign", [("pkgs", "urls.txt"), ("uv", "CACHEDIR.TAG")])
@pytest.mark.parametrize("named", ["", "linked.so"])
def test_an_installers_cache_inside_the_environment_stays(tmp_path, cache, sign, named):
    env, copy, cached = tmp_path / "env", tmp_path / "copy", f"{cache}/archive-v0/a.so"
    write_all(env, {"conda-meta/history": b"", f"{cache}/{sign}": b"", cached: WIDE})
    os.link(env / cached, env / "hard.so")
    link(env / "linked.so", env / cached)
    install(env, "solver", ["hard.so", "linked.so"])
    assert "cache" in run_json("slim", env, "--gpu=9.0", "--output", copy)[0]["notes"][0]
    assert run("slim", env / named, *IN_PLACE).returncode == 0 and wrong_lines(tmp_path) == []
    for folder in (env, copy):
        assert (folder / cached).read_bytes() == WIDE and targets_of(folder / "linked.so") == ["sm_90"]


def test_other_links_that_lead_elsewhere_are_reported(tmp_path):
    write_all(tmp_path, {"cache/liba.so": WIDE, "venv/pyvenv.cfg": b""})
    link(tmp_path / "venv/liba.so", "../cache/liba.so")
    link(tmp_path / "venv/linked", "../cache")
    before = snapshot(tmp_path)
    report, status = run_json("slim", "venv", *IN_PLACE, cwd=tmp_path)
    assert status == 0 and "link to" in report["files"][0]["reason"] and "venv/linked" in report["notes"][0]
    assert "link to" in run("slim", "venv/liba.so", *IN_PLACE, cwd=tmp_path).stdout
    for path in ("venv/linked", "venv/linked/liba.so"):
        assert "out of its environment" in run("slim", path, *IN_PLACE, cwd=tmp_path).stderr
    assert snapshot(tmp_path) == before
    assert run("slim", "venv", "--gpu=9.0", "--output", "deep/er/copy", cwd=tmp_path).returncode == 0
    assert (tmp_path / "deep/er/copy/liba.so").samefile(tmp_path / "cache/liba.so")


@pytest.mark.parametrize("named", ["", "root", "root/lib", "root/lib/liba.so"])
def test_the_absolute_links_of_a_root_are_its_own(tmp_path, named):
    ours = write(tmp_path, WIDE, "host/liba.so.1")
    root = write(tmp_path, b"", "images/root/etc/os-release").parents[1]
    theirs = write(root, WIDE, str(ours)[1:])
    link(theirs.with_name("liba.so"), ours)
    link(root / "lib", ours.parent)
    write(root, f"/lib\n/lib/{ours.name}\n".encode(), "var/lib/dpkg/info/libsolver1:amd64.list")
    report, status = run_json("slim", tmp_path / "images" / named, *IN_PLACE)
    assert status == 0 and ours.read_bytes() == WIDE and targets_of(theirs) == ["sm_90"]
    assert ["dpkg's package libsolver1," in file["warning"] for file in report["files"]] == [True]


def test_a_link_that_is_copied_out_of_a_root_still_leads_into_it(tmp_path):
    write_all(tmp_path / "root", {"etc/os-release": b"", "opt/app/a": WIDE})
    link(tmp_path / "root/opt/app/release", "/etc/os-release")
    assert run("slim", "root/opt/app", "--gpu=9.0", "--output=copy", cwd=tmp_path).returncode == 0
    assert (tmp_path / "copy/release").samefile(tmp_path / "root/etc/os-release")


def test_a_copied_venv_uses_the_copy(tmp_path):
    (tmp_path / "real").mkdir()
    venv, copy = link(tmp_path / "spelled", "real") / "venv", tmp_path / "copy"
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    (site,) = venv.glob("lib/*/site-packages")
    script = f"#!{venv}/bin/python\nimport sys\nprint(sys.prefix, sys.path[-1], '{venv}-other')"
    write(venv, script.encode(), "bin/tool").chmod(0o755)
    write_all(site, {"a.so": WIDE, "extra.pth": f"{venv}/include\n".encode()})
    link(venv / "bin/alias", venv / "bin/tool")
    install(site, "solver", ["../../../bin/tool", "a.so", "extra.pth"])
    assert run("slim", venv.resolve(), "--gpu=9.0", "--output", copy).returncode == 0
    words = call("sh", "-c", f". {copy}/bin/activate; echo $VIRTUAL_ENV; env alias").stdout.decode().split()
    assert words == [str(copy), str(copy), f"{copy}/include", f"{venv}-other"] and wrong_lines(copy) == []
    done = run("slim", venv, "--gpu=9.0", "--output", tmp_path / "with space")
    assert done.returncode == 2 and "scripts" in done.stderr and not (tmp_path / "with space").exists()


def test_deep_removes_only_what_another_file_replaces(tmp_path):
    gone = ["80/k/gemm_sm80.cubin", "80/k/sm_80/a.cubin"]
    kept = ["80/k/gemm_sm90.cubin", "80/k/sm_90/a.cubin", "80/k/sort_sm80.cubin", "80/other/gemm_sm80.cubin"]
    write_all(tmp_path, {name: forge.cubin("sm_90" if "90" in name else "sm_80") for name in gone + kept})
    assert "Removed 2 loose code files" in run("slim", tmp_path, *IN_PLACE, "--deep").stdout
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.cubin")) == kept


AT_RENAME = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
long syscall(long number, long a, long b, long c, long d, long e, long f) {
    static int renames;
    if (number == SYS_renameat2 && ++renames == atoi(getenv("AT")) && !unsetenv("LD_PRELOAD"))
        system(getenv("DO"));
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}
"""


@pytest.fixture(scope="module")
def at_rename(tmp_path_factory):
    """Variables that make the command run a line of shell just before one of its renames."""
    library = tmp_path_factory.mktemp("hook") / "hook.so"
    call("cc", "-w", "-shared", "-fPIC", "-xc", "-", "-o", library, input=AT_RENAME.encode())
    env = {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    return lambda count, line: {**env, "AT": str(count), "DO": line}


@pytest.mark.parametrize(
    "line, words",
    [
        ("echo newer >b; mv b a", "a --in-place"),
        ("echo newer >a", "a --in-place"),
        ("echo newer >a", "twin --output a"),
        ("echo newer >out", "a --output out"),
    ],
)
def test_a_file_that_arrives_at_the_last_moment_survives(tmp_path, at_rename, line, words):
    write_all(tmp_path, {"a": WIDE, "twin": WIDE})
    done = run("slim", *words.split(), "--gpu=9.0", cwd=tmp_path, env=at_rename(1, line))
    assert done.returncode == 2 and "meanwhile" in done.stderr and not list(tmp_path.glob(".*"))
    assert (tmp_path / line.split()[-1].lstrip(">")).read_bytes() == b"newer\n"


def test_a_line_that_is_added_to_a_record_meanwhile_stays(tmp_path, at_rename):
    write(tmp_path, WIDE, "a.so")
    record = install(tmp_path, "solver", ["a.so"])
    assert run("slim", tmp_path, *IN_PLACE, env=at_rename(2, f"echo b,, >>{record}")).returncode == 0
    assert record.read_text().split() == [",".join(["a.so", *fields(tmp_path / "a.so")]), "b,,"]


def test_a_record_is_mended_although_the_file_kept_its_size(tmp_path):
    dll = write(tmp_path, forge.windows_file({".nv_fatbin": WIDE}, dll=True), "a.dll")
    record = install(tmp_path, "solver", ["a.dll"])
    os.utime(dll, (1000, 1000))
    os.utime(write(record.parent, b"pip", "INSTALLER"), (2000, 2000))
    stale = record.read_bytes()
    run("slim", dll, *IN_PLACE)
    record.write_bytes(stale)
    assert "mended" in run("slim", dll, *IN_PLACE).stdout and wrong_lines(tmp_path) == []


def test_a_copy_that_was_killed_is_not_there_and_leaves_nothing_after_a_rerun(tmp_path, at_rename):
    write(tmp_path, WIDE, "app/inner/a")
    command = [KERNFIT, "slim", "app", "--gpu=9.0", "--output", "copy"]
    env = {**os.environ, **at_rename(1, "kill -9 $PPID")}
    assert subprocess.run(command, cwd=tmp_path, env=env).returncode == -9
    assert not (tmp_path / "copy").exists() and run(*command[1:], cwd=tmp_path).returncode == 0
    assert sorted(os.listdir(tmp_path)) == ["app", "copy"] and os.listdir(tmp_path / "copy") == ["inner"]


def test_the_lists_of_conda_and_pip_follow_and_are_mended(tmp_path):
    cubins = {f"lib/k{arch}.cubin": forge.cubin(f"sm_{arch}") for arch in (80, 90)}
    write_all(tmp_path, {"lib/liba.so.1": WIDE, **cubins})
    link(tmp_path / "lib/liba.so", "liba.so.1")

    def record_of(names):
        hashes = [hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() for name in names]
        paths = [{"_path": name, "sha256_in_prefix": each} for name, each in zip(names, hashes)]
        return {"name": "a", "files": names, "paths_data": {"paths": paths}}

    names = ["lib/liba.so", "lib/liba.so.1", "lib/k90.cubin"]
    record = install(tmp_path, "a", names)
    names.append("a-1.dist-info/RECORD")
    stale = json.dumps(record_of(names))
    meta = write(tmp_path, json.dumps(record_of([*names, "lib/k80.cubin"])).encode(), "conda-meta/a-1-0.json")
    stale_record = record.read_bytes()
    assert run_json("slim", tmp_path / "lib", *IN_PLACE, "--deep")[0]["notes"] == []
    assert json.loads(meta.read_text()) == record_of(names) != json.loads(stale)
    meta.write_text(stale)
    record.write_bytes(stale_record)
    assert "mended" in run("slim", tmp_path / "lib/liba.so.1", *IN_PLACE).stdout
    assert json.loads(meta.read_text()) == record_of(names) and wrong_lines(tmp_path) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="it takes root to be two users")
@pytest.mark.parametrize(
    "owner, group, mode, is_done",
    [
        (61001, 62000, 0o664, True),
        (61001, 62000, 0o644, False),
        (1, 62000, 0o660, False),  # a user of every system, and no member
        (61002, 62001, 0o640, False),
        (61002, 62001, 0o644, True),
    ],
)
def test_another_user_keeps_the_group_or_is_refused(owner, group, mode, is_done):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        path = write(Path(folder), WIDE, "a")
        os.chown(path, owner, group)
        path.chmod(mode)
        user = {"user": 61002, "group": 61002, "extra_groups": [62000], "cwd": folder}
        done = run("slim", path, *IN_PLACE, executable=shutil.copy(KERNFIT, folder), **user)
        assert (done.returncode, path.read_bytes() != WIDE) == (0 if is_done else 2, is_done), done.stderr
        assert path.stat().st_mode & 0o777 == mode and (path.stat().st_gid == group or group != 62000)


def make_random_tree(choose, top):
    """Two environments, a cache and a home. Gives the paths that a call may name."""
    cached = [write(top, WIDE, f"cache/lib{n}.so") for n in range(3)]
    write_all(top, {"home/README": b"mine", "home/lib0.so": b"mine", "home/one/a": b"mine"})
    link(top / "home/two", "../two")
    link(top / "home/lib1.so", f"../one/{SITE}/p0/lib1.so")
    paths = []
    for venv in (top / "one", top / "two"):
        write(venv, b"", "pyvenv.cfg")
        link(venv / "lib64", "lib")
        link(venv / "shared", top / "cache")
        paths += [venv, venv, venv / "shared", link(venv / "libloose.so", cached[0])]
        for package in ("p0", "p1"):
            site = venv / SITE
            write_all(site / package, {f"k{n}.cubin": forge.cubin(f"sm_{n}") for n in (80, 90)})
            files = [write(site, WIDE, f"{package}/lib0.so")]
            for n in range(1, 5):
                path, other = site / package / f"lib{n}.so", choose.choice(files + cached)
                kind = choose.choice(["own", "own", "hard", "absolute", "relative"])
                if kind == "own":
                    path.write_bytes(WIDE)
                elif kind == "hard":
                    os.link(other.resolve(), path)
                else:
                    link(path, other if kind == "absolute" else os.path.relpath(other, path.parent))
                files.append(path)
            install(site, package, sorted(f"{package}/{name}" for name in os.listdir(site / package)))
            paths += [site / package, *files, Path(str(files[0]).replace("/lib/python", "/lib64/python"))]
    return paths


def make_random_call(choose, top, paths, serial):
    """The words of a call, and the paths at or below which it may write."""
    named = choose.sample(paths, choose.choice([1, 1, 2]))
    words = choose.choice([["slim"], ["slim", "--deep"], ["repair"]])
    words += [*named, "--gpu", choose.choice(["9.0", "9.0,8.6", "8.0,12.0", "12.0"])]
    if choose.random() < 0.6:
        places = [Path(str(path).replace("/lib64/", "/lib/")) for path in named]
        packages = [path.parent if path.parent.name in ("p0", "p1") else path for path in places]
        lists = [path.with_name(f"{path.name}-1.dist-info") for path in packages]
        # A named link stands for its target in the same package.
        linked = [path.parent for path in places if path.is_symlink() and path not in packages]
        return [*words, "--in-place"], [*places, *lists, *linked]
    output = choose.choice([f"new{serial}", f"new{serial}/in/", "home", "home/two", "gone/../one", "one/.."])
    made = [top / output / path.name for path in named if "gone" not in output] + [top / f"new{serial}"]
    return [*words, "--output", output], [Path(os.path.realpath(p)) for p in made if not os.path.lexists(p)]


@pytest.mark.parametrize("seed", range(int(os.environ.get("KERNFIT_WRITING_SEEDS", "6"))))
def test_random_calls_change_only_their_outputs_and_leave_every_record_right(tmp_path, seed):
    choose, top, bench = random.Random(seed), tmp_path / "top", Bench(tmp_path)
    bench.env["CUDA_HOME"] = str(bench.install("cuda/bin").parents[1])
    paths = make_random_tree(choose, top)
    first = snapshot(top)
    for turn in range(4):
        calls = [make_random_call(choose, top, paths, f"{turn}{n}") for n in range(choose.choice([1, 2, 4]))]
        before = snapshot(top)
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda each: run(*each[0], cwd=top, env=bench.env), calls))
        after = snapshot(top)
        allowed = [path for _, places in calls for path in places]
        changed = [path for path in before.keys() | after.keys() if before.get(path) != after.get(path)]
        assert [p for p in changed if not any(map(p.is_relative_to, allowed))] == [], calls
        assert not list(top.rglob("*kernfit*")), calls
        for done, (words, places) in zip(results, calls):
            # Such a copy says that it lacks a file, which another run replaced or removed under it.
            if "--output" in words and done.returncode == 2 and len(calls) > 1:
                for place in places:
                    shutil.rmtree(place, ignore_errors=True)
        assert wrong_lines(top) == [], calls
    assert snapshot(top) != first
