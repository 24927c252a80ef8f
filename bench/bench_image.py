"""`doctor` and `check` on an image, beside the time that igzip takes only to decode the largest layer."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from measure import KERNFIT, report, seconds_of, watch
from real_files import program, pytorch_image

MAX_RATIO = 1.3
MAX_MIB = 512
RUNS = 3


def main() -> None:
    """Another OCI layout may be named."""
    image = Path(sys.argv[1]) if sys.argv[1:] else pytorch_image()
    largest = max(image.glob("blobs/*/*"), key=lambda path: path.stat().st_size)
    limit = seconds_of(["sh", "-c", '"$0" -dc <"$1"', program("igzip"), largest], RUNS)
    print(f"igzip -dc takes {limit:.1f} s, and kernfit has {len(os.sched_getaffinity(0))} cores")
    for command in "doctor", "check":
        runs = [watch([KERNFIT, command, image, "--gpu=h100"], (0, 1)) for _ in range(RUNS)]
        median = sorted(runs, key=lambda each: each.seconds)[RUNS // 2]
        report(
            f"{command} on an image",
            f"{median.seconds:.1f} s, {median.seconds / limit:.2f}x igzip, "
            f"{median.processor_seconds:.1f} s of processor; "
            f"{median.resident_mib:.0f} MiB; {median.temporary_mib:.0f} MiB temporary",
            f"{MAX_RATIO}x, {MAX_MIB} MiB",
            median.seconds <= MAX_RATIO * limit and median.resident_mib <= MAX_MIB,
        )


if __name__ == "__main__":
    main()
