"""The wheels and the source archive, as `make wheels` leaves them in dist."""

import gzip
import hashlib
import os
import re
import subprocess
import sys
import tarfile
import zipfile

import pytest
from command import ROOT
from forged_environments import Environment
from installing import CONSUMER, DEMO, output_of
from wheel_command import TARGETS, wheel_for

X86_64 = "manylinux_2_28_x86_64"
RELEASES = [
    line.split()
    for line in (ROOT / "packaging/libraries/sources.txt").read_text().splitlines()
    if line[0] != "#"
]


def unpack(platform, folder):
    with zipfile.ZipFile(wheel_for(platform)) as wheel:
        wheel.extractall(folder)
    program = folder / "kernfit/bin" / ("kernfit.exe" if platform == "win_amd64" else "kernfit")
    program.chmod(0o755)
    return program


@pytest.mark.parametrize("platform", [X86_64, "manylinux_2_28_aarch64"])
def test_it_needs_only_glibc_2_28(platform, tmp_path):
    shown = " ".join(output_of(sys.executable, "-m", "auditwheel", "show", wheel_for(platform)).split())
    assert int(re.search(r'consistent with the following platform tag: "manylinux_2_(\d+)', shown)[1]) <= 28
    for file in (unpack(platform, tmp_path), tmp_path / "kernfit/libexec/kernfit/libsquashfs.so.1"):
        needed = re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "-d", file))
        assert needed and all(re.match(r"lib(c|m|dl|pthread)\.so|ld-linux", each) for each in needed)


@pytest.mark.parametrize("platform", TARGETS)
def test_each_library_has_its_licence(platform, tmp_path):
    unpack(platform, tmp_path)
    (folder,) = tmp_path.glob("*.dist-info/licenses/third-party")
    expected = {name for name, *_ in RELEASES} - {"cmocka"}
    if platform == "win_amd64":
        expected |= {"mingw-w64"}
    assert {file.parent.name for file in folder.glob("*/*") if file.stat().st_size > 500} == expected
    assert "unlimited permission to link" in (folder / "libiberty/cp-demangle.txt").read_text()


def test_a_changed_source_is_refused(tmp_path):
    name, file, digest = RELEASES[0]
    (tmp_path / file).write_text("another release")
    assert hashlib.sha256(b"another release").hexdigest() != digest
    done = subprocess.run([ROOT / "scripts/fetch-sources.sh", tmp_path, name], capture_output=True, text=True)
    assert done.returncode and "FAILED" in done.stdout and not (tmp_path / name).exists()


def test_the_source_archive_can_build_the_wheels():
    with tarfile.open(max(ROOT.glob("dist/kernfit-*[0-9].tar.gz"), key=os.path.getmtime)) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert names >= set(
        output_of("git", "ls-files", "packaging", "scripts", "cmake", "data", "src", "cli", cwd=ROOT).split()
    )


@pytest.mark.parametrize("tool", ["pip", "pipx", "uvx"])
def test_it_installs_with_no_compiler(tool, tmp_path):
    wheel = wheel_for(X86_64)
    env = {
        "PATH": str(tmp_path),
        "HOME": str(tmp_path),
        "PIPX_HOME": str(tmp_path),
        "UV_PYTHON": sys.executable,
    }
    if tool == "pip":
        output_of(sys.executable, "-m", "venv", "--without-pip", tmp_path)
        output_of(sys.executable, "-m", "pip", "--python", tmp_path, "install", "--no-index", wheel, env=env)
        assert "native jit fails" in output_of(tmp_path / "bin/python", CONSUMER / "check.py", DEMO)
    command = {
        "pip": [tmp_path / "bin/kernfit"],
        "pipx": [sys.executable, "-m", "pipx", "run", "--spec", wheel, "kernfit"],
        "uvx": [sys.executable, "-m", "uv", "tool", "run", "--offline", "--from", wheel, "kernfit"],
    }[tool]
    (tmp_path / "demo.gz").write_bytes(gzip.compress(DEMO.read_bytes()))
    assert ": jit" in output_of(*command, "check", tmp_path / "demo.gz", "--gpu", "RTX 5090", env=env)


def test_it_runs_in_a_root_with_glibc_2_28(tmp_path):
    """KERNFIT_OLD_GLIBC is conda-forge's sysroot, which `make test-wheels` fetches."""
    root = tmp_path / "root"
    subprocess.run(["cp", "-a", os.environ["KERNFIT_OLD_GLIBC"], root], check=True)
    assert (root / "lib64/libc-2.28.so").exists()
    unpack(X86_64, root / "wheel")
    Environment(root / "env").install_torch(targets="sm_80")
    (root / "demo.gz").write_bytes(gzip.compress(DEMO.read_bytes()))
    (root / "tmp").mkdir(exist_ok=True)

    def inside(*arguments):
        command = ["unshare", "--map-root-user", f"--root={root}", "/wheel/kernfit/bin/kernfit", *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    assert ": jit" in inside("check", "/demo.gz", "--gpu", "RTX 5090")
    assert "torch 2.6.0  ok" in inside("doctor", "/env", "--gpu", "A100")
    assert "torch 2.6.0  broken" in inside("doctor", "/env", "--gpu", "RTX 5090")
