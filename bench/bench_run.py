"""What a watch costs: on importing PyTorch, and with a GPU also on small launches and on a trial."""

from __future__ import annotations

import importlib.util
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import tomllib
from measure import KERNFIT, ROOT, Command, medians_in_turn, report
from real_files import pytorch_venv

WATCH: Command = [KERNFIT, "run", "--"]


def compare(name: str, plain: float, watched: float, unit: str, most: float) -> None:
    figures = f"{watched:.2f} {unit}; alone {plain:.2f} {unit}; {watched / plain:.3f}x"
    report(name, figures, f"{most}x", watched <= most * plain)


def microseconds_for_a_launch() -> list[float]:
    """As the program times its own loop, alone and watched."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "loop")
        subprocess.run(["nvcc", "-arch=native", ROOT / "tests/gpu/watched.cu", "-o", program], check=True)
        commands: list[Command] = [[program, "loop"], [*WATCH, program, "loop"]]
        rounds = [[float(subprocess.check_output(each)) * 1e6 for each in commands] for _ in range(7)]
    return [statistics.median(times) for times in zip(*rounds)]


def main() -> None:
    has_torch = importlib.util.find_spec("torch")
    python = Path(sys.executable) if has_torch else pytorch_venv() / "bin" / "python"
    importing: Command = [python, "-E", "-c", "import torch"]
    plain, watched = medians_in_turn([importing, [*WATCH, *importing]], 7)
    compare("run, import torch", plain, watched, "s", 1.05)
    if not shutil.which("nvidia-smi"):
        print("run, small launches, and doctor --try: not measured, since there is no GPU")
        return
    plain, watched = microseconds_for_a_launch()
    compare("run, a small launch", plain, watched, "us", 1.03)
    rows = tomllib.loads((ROOT / "data/trials.toml").read_text())["trials"]["rows"]
    trial = "\n".join(next(row["code"] for row in rows if "torch" in row["names"]))
    trying: Command = [KERNFIT, "doctor", "--try", "--python", python, "--package", "torch"]
    plain, watched = medians_in_turn([[python, "-c", trial], trying], 3)
    compare("doctor --try, PyTorch", plain, watched, "s", 1.5)


if __name__ == "__main__":
    main()
