"""The quick probe beside NVIDIA's quickest tools, or, with no driver, the time to say so."""

from __future__ import annotations

import shutil
import statistics
import subprocess

from measure import BUILD, KERNFIT, Command, medians_in_turn, report

RUNS = 31


def compare(peer: Command, name: str, goal: float) -> None:
    # The pause keeps the driver's cleaning up after one command out of the next one's time.
    ours, theirs = medians_in_turn([[KERNFIT, "devices", "--quick"], peer], RUNS, pause=0.03)
    figures = f"{ours * 1e3:.1f} ms; {name} {theirs * 1e3:.1f} ms; {theirs / ours:.2f}x"
    report("devices --quick", figures, f"{goal:g}x", theirs / ours >= goal)


def first_probe() -> tuple[float, str]:
    """The seconds and state of the first call in a new process."""
    line = subprocess.check_output([BUILD / "tests" / "machine" / "probe_in_process", "quick"], text=True)
    seconds, state = line.split()[:2]
    return float(seconds), state


def main() -> None:
    state = first_probe()[1]
    if state == "no-driver":
        seconds = statistics.median(first_probe()[0] for _ in range(RUNS))
        report("kf_machine_probe, no driver", f"{seconds * 1e3:.3f} ms", "2 ms", seconds <= 0.002)
    else:
        print("kf_machine_probe, no driver: skipped, since this machine has one")
    if state != "ok":
        print(f"devices --quick: skipped, since it needs a GPU and this machine's state is {state}")
        return
    compare(["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"], "nvidia-smi", 1)
    query = shutil.which("__nvcc_device_query") or shutil.which("/usr/local/cuda/bin/__nvcc_device_query")
    if query:
        compare([query], "__nvcc_device_query", 4)
    else:
        print("devices --quick beside __nvcc_device_query: skipped, since the toolkit is not installed")


if __name__ == "__main__":
    main()
