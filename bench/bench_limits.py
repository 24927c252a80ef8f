"""Time and memory at ten times the usual size, from disk and in an archive; and the cost of each refusal."""

from __future__ import annotations

import gzip
import json
import runpy
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measure import KERNFIT, ROOT, Command, Cost, cost_of, report

RUNS = 3
LINEAR = 15  # for ten times the size, which leaves room for sorting and for caches
CAP_MIB, CAP_SECONDS = 512, 1

sys.path.insert(0, str(ROOT / "tests" / "support"))
TRAPS = runpy.run_module("traps")


def check(path: Path, *options: str | Path) -> Command:
    return [KERNFIT, "check", path, "--gpu", "7.5,8.0", *options]


def report_growth(name: str, small: Cost, large: Cost) -> None:
    slower, larger = large.seconds / small.seconds, large.resident_mib / small.resident_mib
    figures = f"{large.seconds:.3f} s ({slower:.1f}x), {large.resident_mib:.0f} MiB ({larger:.1f}x)"
    report(name, figures, f"{LINEAR}x", max(slower, larger) <= LINEAR)


def measure_growth(path: Path, name: str, make: Callable[[int], bytes], usual_size: int) -> None:
    on_disk, packed = [], []
    for size in (usual_size, 10 * usual_size):
        data = make(size)
        path.write_bytes(data)
        on_disk.append(cost_of(check(path), RUNS, (0, 1)))
        path.write_bytes(gzip.compress(TRAPS["tar_of"]({"member": data}), 1))
        packed.append(cost_of(check(path), RUNS, (0, 1)))
    report_growth(name, *on_disk)
    report_growth("  in a .tar.gz", *packed)


def measure_gaps(path: Path) -> None:
    path.write_bytes(TRAPS["many_modules"](1000))
    expected = path.with_name("gaps.json")
    costs = []
    for count in (1000, 10_000):
        kernels = [f"other{number}" for number in range(count)]
        expected.write_text(json.dumps([{"files": "*", "kernels": kernels, "reason": "unused"}]))
        costs.append(cost_of(check(path, "--expect", expected), RUNS, (1,)))
    report_growth("expected gaps", *costs)


def measure_many_files(folder: Path) -> None:
    """The names differ only in digits, so any of them might stand for another in a baseline."""
    everywhere, compared = [], []
    for count in (1000, 10_000):
        files, baseline = folder / str(count), folder / f"{count}.json"
        files.mkdir()
        for number in range(count):
            (files / f"kernel{number}.o").write_bytes(TRAPS["SMALL"])
        with baseline.open("wb") as out:
            subprocess.run([KERNFIT, "inspect", files, "--json"], stdout=out, check=True)
        everywhere.append(cost_of([KERNFIT, "check", files, "--gpu", "all"], RUNS, (1,)))
        compared.append(cost_of([KERNFIT, "check", files, "--baseline", baseline], RUNS))
    report_growth("files, with --gpu all", *everywhere)
    report_growth("files, with --baseline", *compared)


def measure_refusal(path: Path, name: str, make: Callable[[], bytes], said: str) -> None:
    path.write_bytes(make())
    started = time.perf_counter()
    done = subprocess.run(
        check(path), capture_output=True, text=True, preexec_fn=TRAPS["capped"](CAP_MIB, 60)
    )
    seconds = time.perf_counter() - started
    refused = done.returncode == 2 and said in done.stderr
    figures = f"{seconds:.3f} s" if refused else f"not refused: status {done.returncode}"
    report(f"past: {name}", figures, f"{CAP_SECONDS} s in {CAP_MIB} MiB", refused and seconds <= CAP_SECONDS)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        for name, (make, usual_size) in TRAPS["GROWING"].items():
            measure_growth(path, name, make, usual_size)
        measure_gaps(path)
        measure_many_files(Path(folder))
        for name, (make, said) in TRAPS["PAST_A_LIMIT"].items():
            measure_refusal(path, name, make, said)


if __name__ == "__main__":
    main()
