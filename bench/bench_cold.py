"""`check` on an environment that is not in the system's cache, beside the first release."""

from __future__ import annotations

import os
import resource
import statistics
import subprocess
from pathlib import Path

from measure import KERNFIT, ROOT, report, run_once
from real_files import CORPUS, pytorch_venv

FIRST_RELEASE = "d03755e"
RUNS = 5
MIB = 1 << 20


def first_release() -> Path:
    folder = CORPUS / FIRST_RELEASE
    if not (folder / "build" / "kernfit").exists():
        folder.mkdir(parents=True, exist_ok=True)
        sources = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=sources, cwd=folder, check=True)
        subprocess.run(["make", "all", "BUILD=build"], cwd=folder, stdout=subprocess.DEVNULL, check=True)
    return folder / "build" / "kernfit"


def evict(files: list[Path]) -> None:
    """This needs no privilege. Folders and inodes stay cached."""
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def bytes_read_by_children() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock * 512


def main() -> None:
    venv = pytorch_venv()
    files = [path for path in venv.rglob("*") if path.is_file() and not path.is_symlink()]
    size = sum(path.stat().st_size for path in files)
    commands = [KERNFIT, first_release()]
    seconds: list[list[float]] = [[], []]
    read = [0, 0]
    os.sync()
    for _ in range(RUNS):
        for index, command in enumerate(commands):
            evict(files)
            before = bytes_read_by_children()
            seconds[index].append(run_once([command, "check", venv, "--gpu", "9.0"], (0,)))
            read[index] = max(read[index], bytes_read_by_children() - before)
    mine, theirs = map(statistics.median, seconds)
    figures = f"{read[0] // MIB} of {size // MIB} MiB, {read[0] / size:.1%}; peer {read[1] / size:.1%}"
    report("cold venv, bytes read", figures, "a sixth", 0 < read[0] <= size / 6)
    figures = f"{mine:.2f} s; peer {theirs:.2f} s; {theirs / mine:.1f}x as fast"
    report("cold venv, time", figures, "1.5x", theirs / mine >= 1.5)


if __name__ == "__main__":
    main()
