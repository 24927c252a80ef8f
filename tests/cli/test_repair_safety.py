"""`repair` runs only what the person chose, and embeds only what that wrote."""

import hashlib
import os
import shutil
import struct

import forge
import pytest
from bulky import bulky
from command import run
from fake_toolkit import Bench
from hosts import build
from verdicts import write

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
# The toolkit that the tests install is older, so it cannot step in.
FUTURE = "13.2"
INPUT = forge.host_object(bulky("compute_80", "kernel", 3000, FUTURE))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def repair(bench, *options, path="input/a.o", cwd=None, **env):
    target = write(bench.folder, INPUT, path)
    words = ["repair", target, "--gpu=9.0", *(options or ["--in-place"])]
    return run(*words, env={**bench.env, **{name: str(value) for name, value in env.items()}}, cwd=cwd)


def script(bench, place):
    """A ptxas whose version only a run can tell."""
    real = bench.install("real", FUTURE)
    path = write(bench.folder, f'#!/bin/sh\necho run >>{bench.log}\nexec {real} "$@"\n'.encode(), place)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("sign", ["pyvenv.cfg", "conda-meta/history"])
@pytest.mark.parametrize("place", ["bin", "lib/python3.12/site-packages/nvidia/cu13/bin"])
def test_a_ptxas_around_the_input_is_only_named(bench, sign, place):
    write(bench.folder, b"", f"env/{sign}")
    ptxas = script(bench, f"env/{place}/ptxas")
    path = "env/lib/python3.12/site-packages/solver/a.o"
    done = repair(bench, path=path)
    assert done.returncode == 2 and f"{ptxas} is not run" in done.stdout and bench.calls() == []
    assert repair(bench, "--in-place", "--ptxas", ptxas, path=path).returncode == 0
    assert repair(bench, path=path, VIRTUAL_ENV=bench.folder / "env").returncode == 0


def test_a_dry_run_starts_no_program_however_it_is_found(bench):
    ptxas = script(bench, "input/bin/ptxas")
    home = bench.folder / "input"
    for done in (
        repair(bench, "--dry-run", "--ptxas", ptxas),
        repair(bench, "--dry-run", PATH=ptxas.parent),
        repair(bench, "--dry-run", CONDA_PREFIX=home),
        repair(bench, "--dry-run", CUDA_HOME=home),
    ):
        assert done.returncode == 0 and "does not know whether the version" in done.stdout
    assert bench.calls() == []


@pytest.mark.parametrize("entry", [".", "../input", ":"])
def test_a_relative_entry_of_path_is_not_searched(bench, entry):
    script(bench, "input/ptxas")
    assert repair(bench, cwd=bench.folder / "input", PATH=entry).returncode == 2 and bench.calls() == []


def give_away(path, user=NOBODY, group=-1, mode=None):
    os.chown(path, user, group, follow_symlinks=False)
    if mode:
        path.chmod(mode)


def let_nobody_write(path):
    entries = [(1, 7, -1), (2, 7, NOBODY), (4, 5, -1), (16, 7, -1), (32, 5, -1)]
    try:
        os.setxattr(
            path, "system.posix_acl_access", b"\2\0\0\0" + b"".join(struct.pack("<HHi", *e) for e in entries)
        )
    except OSError:
        pytest.skip("this file system has no access lists")


OPENINGS = {
    "anyone writes": lambda path: path.chmod(0o757),
    "another owner": pytest.param(give_away, marks=as_root),
    "a group writes": pytest.param(lambda path: give_away(path, -1, NOBODY, 0o775), marks=as_root),
    "an access list": let_nobody_write,
}


@pytest.mark.parametrize("opening", OPENINGS.values(), ids=OPENINGS)
@pytest.mark.parametrize("place", ["top", "top/bin", "between", "store", "store/ptxas"])
def test_a_ptxas_that_others_could_change_is_not_run(bench, place, opening):
    script(bench, "store/ptxas")
    for link, target in [
        ("between/ptxas", "../store/ptxas"),
        ("top/bin/ptxas", bench.folder / "between/ptxas"),
    ]:
        (bench.folder / link).parent.mkdir(parents=True)
        (bench.folder / link).symlink_to(target)
    opening(bench.folder / place)
    done = repair(bench, PATH=bench.folder / "top/bin")
    assert done.returncode == 2 and bench.calls() == []
    assert f"another user can change {bench.folder / place}." in done.stdout


def test_a_path_may_pass_through_a_sticky_folder_but_not_end_there(bench):
    shared = script(bench, "shared/mine/ptxas").parents[1]
    shutil.copy(shared / "mine/ptxas", shared)
    shared.chmod(0o1777)
    assert repair(bench, PATH=shared).returncode == 2 and bench.calls() == []
    assert repair(bench, PATH=f"{shared}:{shared}/mine").returncode == 0


@as_root
def test_a_link_of_another_user_is_not_followed_and_a_group_of_one_is_no_danger(bench):
    home = bench.install("cuda/bin", FUTURE).parents[1]
    home.chmod(0o775)
    (bench.folder / "link").symlink_to(home)
    give_away(bench.folder / "link")
    assert repair(bench, CUDA_HOME=bench.folder / "link").returncode == 2 and bench.calls() == []
    assert repair(bench, CUDA_HOME=home).returncode == 0


@as_root
@pytest.mark.parametrize("is_named", [False, True])
def test_the_nvlink_of_another_user_is_not_run(bench, is_named):
    ptxas = bench.install("cuda/bin", FUTURE)
    give_away(ptxas.with_name("nvlink"))
    linked, inputs = [bulky("sm_80", toolkit=FUTURE)], [bulky("compute_80", toolkit=FUTURE)]
    path = build(bench.folder / "host", [], linked=linked, inputs=inputs)
    options = ["--gpu=9.0", *["--ptxas", ptxas] * is_named]
    assert "nvlink" in bench.repair(path, *options, status=2, PATH=str(ptxas.parent))["reason"]
    assert bench.calls() == []


def repaired(bench, **env):
    """The result, and how often ptxas ran for it."""
    done = repair(bench, CUDA_HOME=bench.install("cuda/bin", FUTURE).parents[1], **env)
    assert done.returncode == 0, done.stdout + done.stderr
    return (bench.folder / "input/a.o").read_bytes(), len(bench.calls())


def entry_for_another_kernel(bench):
    other = Bench(bench.folder / "other")
    path = write(other.folder, forge.host_object(bulky("compute_80", "other", 3000, FUTURE)), "a.o")
    other.repair(path, "--gpu=9.0", "--ptxas", other.install("bin", FUTURE))
    return next((other.folder / "cache").iterdir()).read_bytes()


def test_an_entry_of_the_cache_with_any_damage_is_compiled_again(bench):
    good, _ = repaired(bench)
    (entry,) = (bench.folder / "cache").iterdir()
    whole = entry.read_bytes()
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (0, len(whole) // 2, len(whole) - 1)
    ]
    for damaged in (*flipped, b"", whole[:-32], whole + b"\0", entry_for_another_kernel(bench)):
        entry.write_bytes(damaged)
        assert repaired(bench) == (good, 1) and entry.read_bytes() == whole
    assert repaired(bench) == (good, 0)


@pytest.mark.parametrize("opening", [OPENINGS["anyone writes"], OPENINGS["another owner"]])
@pytest.mark.parametrize("place", ["above", "above/cache", "above/cache/*"])
def test_a_cache_that_others_could_change_is_not_believed(bench, place, opening):
    """Anyone can work out a checksum."""
    env = {"KERNFIT_CACHE": bench.folder / "above/cache", "TMPDIR": bench.folder / "temporary"}
    env["TMPDIR"].mkdir()
    good, _ = repaired(bench, **env)
    (entry,) = env["KERNFIT_CACHE"].iterdir()
    forged = entry_for_another_kernel(bench)[:-32]
    entry.write_bytes(forged + hashlib.sha256(entry.stem.encode() + b"\0" + forged).digest())
    assert repaired(bench, **env)[0] != good
    opening(next(bench.folder.glob(place)))
    assert repaired(bench, **env) == (good, 1) and os.listdir(env["TMPDIR"]) == []


def test_a_new_cache_is_private_whatever_the_umask(bench):
    old = os.umask(0)
    try:
        ptxas = bench.install("bin", FUTURE)
        assert (
            repair(bench, "--in-place", "--ptxas", ptxas, KERNFIT_CACHE=bench.folder / "a/b").returncode == 0
        )
    finally:
        os.umask(old)
    modes = [path.stat().st_mode & 0o777 for path in (bench.folder / "a", *(bench.folder / "a").rglob("*"))]
    assert modes == [0o700, 0o700, 0o600]
