"""`doctor` on an environment with PyTorch, beside importing it, and on many distributions."""

from __future__ import annotations

import tempfile
from pathlib import Path

from measure import KERNFIT, cost_of, report
from real_files import pytorch_venv


def seconds_for_distributions(count: int) -> float:
    """Each requires the next and three others, so all lie on cycles."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            metadata = Path(folder, f"p{number}-1.dist-info")
            metadata.mkdir()
            others = (number + 1, number * 7, number * 13 + 5, number // 2)
            (metadata / "METADATA").write_text(
                "".join(f"Requires-Dist: p{each % count}\n" for each in others)
            )
            (metadata / "RECORD").write_text(f"p{number}.py,,\n")
        return cost_of([KERNFIT, "doctor", folder, "--gpu", "9.0"], 5).seconds


def main() -> None:
    small, large = seconds_for_distributions(500), seconds_for_distributions(5000)
    figures = f"{large:.2f} s, {large / small:.1f}x the time for 500"
    report("doctor, 5,000 distributions", figures, "0.5 s, 15x", large <= 0.5 and large <= 15 * small)
    venv = pytorch_venv()
    # The first run writes Python's compiled files, unless a variable forbids that; -E ignores it.
    theirs = cost_of([venv / "bin" / "python", "-E", "-c", "import torch"], 5)
    ours = cost_of([KERNFIT, "doctor", venv, "--gpu", "9.0"], 11)
    ratio = theirs.seconds / ours.seconds
    figures = f"{ours.seconds:.2f} s, {ours.resident_mib:.0f} MiB; peer {theirs.seconds:.2f} s; {ratio:.1f}x"
    met = ours.seconds <= 1 and ratio >= 3 and ours.resident_mib <= 128
    report("doctor, PyTorch's environment", figures, "1 s, 3x, 128 MiB", met)


if __name__ == "__main__":
    main()
