"""doctor --fleet: an environment of 500 distributions on 10,000 machines, beside check on the same."""

from __future__ import annotations

import json
import subprocess
import tempfile
from pathlib import Path

from bench_fleet import SMALL, write_fleet
from measure import KERNFIT, Command, cost_of, report
from real_files import pytorch_venv

DISTRIBUTIONS = 500


def environment_in(folder: Path) -> Path:
    """PyTorch's own, with small distributions that each pin NumPy and require two others."""
    (real,) = pytorch_venv().glob("lib/python3*/site-packages")
    site = folder / "site-packages"
    subprocess.run(["cp", "-al", real, site], check=True)
    for number in range(DISTRIBUTIONS - len(list(site.glob("*.dist-info")))):
        metadata = site / f"p{number}-1.dist-info"
        metadata.mkdir()
        wanted = ("numpy<9", f"p{number // 2}>=1", f"p{number // 3}")
        (metadata / "METADATA").write_text("".join(f"Requires-Dist: {each}\n" for each in wanted))
        (metadata / "RECORD").write_text(f"p{number}.py,,\n")
    return site


def main() -> None:
    with tempfile.TemporaryDirectory(dir=pytorch_venv().parent) as folder:
        fleet = Path(folder, "fleet.jsonl")
        write_fleet(fleet, SMALL)
        site = environment_in(Path(folder))
        command: Command = [KERNFIT, "doctor", site, "--fleet", fleet, "--json"]
        outcome = json.loads(subprocess.run(command, capture_output=True).stdout)["fleet"]
        if outcome["machines"] != SMALL or not outcome["running_after_fix"]:
            raise SystemExit("the report lacks machines, or a change that would serve them")
        ours = cost_of(command, 5, (1,)).seconds
        files = cost_of([KERNFIT, "check", site, "--fleet", fleet], 5, (1,)).seconds
    figures = f"{ours:.2f} s; check on the same files {files:.2f} s"
    report(f"doctor --fleet, installed, {SMALL:,} machines", figures, "1.5x check", ours <= 1.5 * files)


if __name__ == "__main__":
    main()
