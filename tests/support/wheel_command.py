"""A pytest plug-in that points the tests at the command in a wheel, under qemu or Wine where it needs them.

pytest -p wheel_command --wheel win_amd64 tests/cli
"""

import os
import shlex
import subprocess
import sys
import tempfile
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from wine import WINEDEBUG, wine_command

ROOT = Path(__file__).resolve().parents[2]
TARGETS = {
    "manylinux_2_28_x86_64": "x86_64-linux-gnu.2.28",
    "manylinux_2_28_aarch64": "aarch64-linux-gnu.2.28",
    "win_amd64": "x86_64-windows-gnu",
}
QUIETLY = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "check": True}

# A test's fake driver is on LD_LIBRARY_PATH, and Windows looks for one in System32.
UNDER_WINE = """
system=$WINEPREFIX/drive_c/windows/system32
for pair in libcuda.so.1:nvcuda.dll libnvidia-ml.so.1:nvml.dll; do
    fake=${LD_LIBRARY_PATH%%:*}/${pair%:*} dll=$system/${pair#*:}
    if [ -f "$fake" ]; then /bin/cp "$fake" "$dll"; elif [ -f "$dll" ]; then /bin/rm "$dll"; fi
done
unset LD_LIBRARY_PATH
exec """


def wheel_for(platform):
    return max(ROOT.glob(f"dist/kernfit-*-{platform}.whl"), key=os.path.getmtime)


def wine_variables(folder):
    no_dialogues = "mscoree,mshtml,winemenubuilder.exe,winedbg.exe="
    return {
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": WINEDEBUG,
        "WINEDLLOVERRIDES": no_dialogues,
        "LC_ALL": "C.UTF-8",
    }


def build_fake_driver(platform, folder):
    sources = ROOT / "tests/fake_driver"
    compiler = [sys.executable, "-m", "ziglang", "cc", "-target", TARGETS[platform], "-shared", "-s", "-w"]
    compiler += [
        "-fno-sanitize=all",
        "-D_GNU_SOURCE",
        f"-I{ROOT}/include",
        f"-I{ROOT}/src",
        sources / "fake.c",
    ]
    for part in ("cuda", "nvml"):
        for age, flags in (("", []), ("_old", ["-DFAKE_OLD_DRIVER"])):
            output = folder / f"fake_{part}{age}.so"
            subprocess.run([*compiler, *flags, *sources.glob(f"{part}_*.c"), "-o", output], check=True)
    if platform != "win_amd64":
        watched = [
            *sources.glob("cuda_*.c"),
            sources / "runtime_calls.c",
            "-Wl,-Bsymbolic,-soname,libcuda.so.1",
        ]
        subprocess.run([*compiler, *watched, "-o", folder / "fake_cuda_watched.so"], check=True)


def write_launcher(platform, folder):
    with zipfile.ZipFile(wheel_for(platform)) as wheel:
        wheel.extractall(folder / "wheel")
    program = folder / "wheel/kernfit/bin" / ("kernfit.exe" if platform == "win_amd64" else "kernfit")
    program.chmod(0o755)
    if platform == "win_amd64":
        variables = shlex.join(f"{name}={value}" for name, value in wine_variables(folder).items())
        start = f"export {variables}{UNDER_WINE}{shlex.join(wine_command())}"
    elif platform.endswith("aarch64"):
        start = "exec /usr/bin/qemu-aarch64 -L /usr/aarch64-linux-gnu"
    else:
        return program
    launcher = folder / "kernfit"
    launcher.write_text(f'#!/bin/sh\n{start} {shlex.quote(str(program))} "$@"\n')
    launcher.chmod(0o755)
    return launcher


def pytest_addoption(parser):
    parser.addoption("--wheel", choices=TARGETS, required=True, help="the platform tag of a wheel in dist")


def pytest_configure(config):
    platform = config.getoption("wheel")
    scratch = tempfile.TemporaryDirectory()
    config.add_cleanup(scratch.cleanup)
    folder = Path(scratch.name)
    build_fake_driver(platform, folder)
    os.environ["KERNFIT_FAKE_DRIVER"] = str(folder)
    os.environ["KERNFIT_COMMAND"] = str(write_launcher(platform, folder))
    if platform.endswith("aarch64"):
        os.environ["KERNFIT_COMPILER"] = "aarch64-linux-gnu-gcc"
    if platform == "win_amd64":
        # One server for all tests, since each start takes seconds.
        os.environ.update(wine_variables(folder))
        (folder / "wine").mkdir()
        subprocess.run(["wineserver", "-p"], **QUIETLY)
        config.add_cleanup(lambda: subprocess.run(["wineserver", "-k"], **QUIETLY))
        subprocess.run(["wineboot"], **QUIETLY)


def pytest_collection_modifyitems(config, items):
    """Each block of skipped.txt has a heading with platforms and a reason, and then the tests."""
    for block in (ROOT / "tests/wheels/skipped.txt").read_text().strip().split("\n\n"):
        heading, *patterns = block.splitlines()
        platforms, reason = heading.split(": ", 1)
        if not any(fnmatchcase(config.getoption("wheel"), each) for each in platforms.split()):
            continue
        for item in items:
            name = f"{item.path.name}::{item.name}"
            if any(name == each or fnmatchcase(name, f"{each}*") for each in map(str.strip, patterns)):
                item.add_marker(pytest.mark.skip(reason))
