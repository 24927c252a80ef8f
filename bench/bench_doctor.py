"""`doctor` on an environment with PyTorch, beside importing it."""

from __future__ import annotations

from measure import KERNFIT, cost_of, report
from real_files import pytorch_venv


def main() -> None:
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
