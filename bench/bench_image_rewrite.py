"""`slim` from image to image, beside the time that igzip takes only to decode the largest layer."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import KERNFIT, Command, report, seconds_of, watch
from real_files import program, pytorch_image

MIB = 1 << 20
MAX_MIB = 512
MAX_RATIO = 3.5


def mib_to_pull(layout: Path) -> float:
    return sum(path.stat().st_size for path in layout.glob("blobs/*/*")) / MIB


def compare(image: Path, options: list[str], limit: float, layer_mib: float, most_share: float) -> None:
    """The time of --compress is that of zstd, so it has no goal."""
    with tempfile.TemporaryDirectory() as folder:
        used = watch([KERNFIT, "slim", image, "--gpu=h100", f"--output={folder}/slim", *options])
        before, after = mib_to_pull(image), mib_to_pull(Path(folder, "slim"))
    report(
        " ".join(["slim an image", *options]),
        f"{before:.0f} to {after:.0f} MiB, {after / before:.1%}; {used.seconds:.1f} s, "
        f"{used.seconds / limit:.2f}x igzip; {used.resident_mib:.0f} MiB, {used.temporary_mib:.0f} temporary",
        f"{most_share:.0%}, {'' if options else f'{MAX_RATIO}x, '}{MAX_MIB} MiB, {layer_mib:.0f} temporary",
        after <= most_share * before
        and (bool(options) or used.seconds <= MAX_RATIO * limit)
        and used.resident_mib <= MAX_MIB
        and used.temporary_mib <= layer_mib,
    )


def main() -> None:
    """Another OCI layout may be named. Decoding the layer for its size also warms the cache."""
    image = Path(sys.argv[1]) if sys.argv[1:] else pytorch_image()
    largest = max(image.glob("blobs/*/*"), key=lambda path: path.stat().st_size)
    operands: Command = [program("igzip"), largest]
    layer_mib = int(subprocess.check_output(["sh", "-c", '"$0" -dc <"$1" | wc -c', *operands])) / MIB
    limit = seconds_of(["sh", "-c", '"$0" -dc <"$1"', *operands], 1)
    print(f"igzip -dc takes {limit:.1f} s, and slim has {len(os.sched_getaffinity(0))} cores")
    compare(image, [], limit, layer_mib, 0.64)
    compare(image, ["--deep", "--compress", "--layers=zstd"], limit, layer_mib, 0.46)


if __name__ == "__main__":
    main()
