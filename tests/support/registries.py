"""Fetches a package by the name of its file, which pins the registry, the version and the platform."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import real_files

DOWNLOADS = real_files.CORPUS / "wheels"
DEBIAN_SUITE = "trixie"


def from_pypi(name, folder):
    project, version, python, _, platforms = name.removesuffix(".whl").split("-")
    python_version = python.removeprefix("cp") if python.startswith("cp") else "312"
    subprocess.run(
        [
            *(sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--no-cache-dir", "-d", folder),
            *("--only-binary=:all:", "--ignore-requires-python", f"--python-version={python_version}"),
            *(f"--platform={platforms.split('.')[0]}", f"{project}=={version}"),
        ],
        check=True,
    )


def from_conda_forge(name, folder):
    build = "=".join(name.removesuffix(".conda").rsplit("-", 2))
    subprocess.run(
        [
            *(real_files.program("micromamba"), "create", "-qy", "-p", folder / "prefix"),
            *("-c", "conda-forge", "--no-deps", "--download-only", build),
        ],
        env={**os.environ, "CONDA_OVERRIDE_CUDA": "13.0", "CONDA_PKGS_DIRS": str(folder)},
        check=True,
    )


def from_debian(name, folder):
    """From this machine's Debian mirror, with lists of its own, so that apt's state stays as it is."""
    mirrors = subprocess.run(
        [real_files.program("apt-get"), "indextargets", "--format", "$(REPO_URI)", "Label: Debian"],
        capture_output=True,
        text=True,
        check=True,
    ).stdout.split()
    assert mirrors, "apt has no lists from Debian. Run apt-get update on a Debian machine."
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    sources = folder / "sources.list"
    sources.write_text(f"deb [signed-by={keyring}] {mirrors[0]} {DEBIAN_SUITE} main contrib\n")
    (folder / "lists").mkdir()
    settings = {
        "Dir::Etc::SourceList": sources,
        "Dir::Etc::SourceParts": "/dev/null",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::Status": "/dev/null",
        "Dir::Cache": folder,
    }
    apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
    package, version, _ = name.split("_")
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "download", f"{package}={version}"], cwd=folder, check=True)


REGISTRIES = {".whl": from_pypi, ".conda": from_conda_forge, ".deb": from_debian}


def fetch(name):
    """The path of the package. It appears only when it is whole, so a broken download is never reused."""
    path = DOWNLOADS / name
    if not path.exists():
        DOWNLOADS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DOWNLOADS) as folder:
            REGISTRIES[path.suffix](name, Path(folder))
            real_files.only_file(Path(folder), f"**/{name}").rename(path)
    return path
