"""`slim` from image to image, beside the time that igzip takes only to decode the largest layer."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from measure import KERNFIT, report, seconds_of
from real_files import program, pytorch_image

MIB = 1 << 20
MAX_MIB = 512
MAX_RATIO = 3.5


def temporary_bytes(process: int, folder: Path) -> int:
    """The files in TMPDIR have no names, so they are found through the process."""
    total = 0
    for descriptor in Path(f"/proc/{process}/fd").iterdir():
        if descriptor.readlink().is_relative_to(folder):
            total += descriptor.stat().st_blocks * 512
    return total


def compare(image: Path, options: list[str], limit: float, most_share: float) -> None:
    """The time of --compress is that of zstd, so it has no goal."""
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as answer:
        folder = Path(name)
        (folder / "tmp").mkdir()
        command = [
            str(KERNFIT),
            "slim",
            str(image),
            "--gpu=h100",
            "--json",
            f"--output={folder}/slim",
            *options,
        ]
        started, most_temporary = time.perf_counter(), 0
        process = subprocess.Popen(command, stdout=answer, env={**os.environ, "TMPDIR": f"{folder}/tmp"})
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(OSError):
                most_temporary = max(most_temporary, temporary_bytes(process.pid, folder / "tmp"))
            time.sleep(0.05)
        seconds, usage = time.perf_counter() - started, ended[2]
        if ended[1]:
            raise SystemExit(f"{command} failed")
        answer.seek(0)
        found = json.load(answer)
    before, after = found["files"][0]["bytes_before"], found["files"][0]["bytes_after"]
    unpacked, resident = found["image"]["unpacked_before"], usage.ru_maxrss / 1024
    report(
        " ".join(["slim an image", *options]),
        f"{before / MIB:.0f} to {after / MIB:.0f} MiB, {after / before:.1%}; {seconds:.1f} s, "
        f"{seconds / limit:.2f}x igzip, {usage.ru_utime + usage.ru_stime:.1f} s of processor; "
        f"{resident:.0f} MiB; {most_temporary / MIB:.0f} MiB temporary, for {unpacked / MIB:.0f} unpacked",
        f"{most_share:.0%}, {'' if options else f'{MAX_RATIO}x, '}{MAX_MIB} MiB, the layers' room",
        after <= most_share * before
        and (bool(options) or seconds <= MAX_RATIO * limit)
        and resident <= MAX_MIB
        and most_temporary <= unpacked,
    )


def main() -> None:
    """Another OCI layout may be named."""
    image = Path(sys.argv[1]) if sys.argv[1:] else pytorch_image()
    largest = max(image.glob("blobs/*/*"), key=lambda path: path.stat().st_size)
    limit = seconds_of(["sh", "-c", '"$0" -dc <"$1"', program("igzip"), largest], 1)
    print(f"igzip -dc takes {limit:.1f} s, and slim has {len(os.sched_getaffinity(0))} cores")
    compare(image, [], limit, 0.64)
    compare(image, ["--deep", "--compress", "--layers=zstd"], limit, 0.46)


if __name__ == "__main__":
    main()
