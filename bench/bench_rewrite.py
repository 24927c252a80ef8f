"""`slim` beside cp and nvprune, and `repair` beside the runs of ptxas that it has to make."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import KERNFIT, Command, Cost, cost_of, report, run_once
from real_files import conda_prefix, cuobjdump, only_file, program, pytorch_venv

RUNS = 3
MAX_MIB = 256
MIB = 1 << 20


def empty(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def cost_of_writing(command: Command, folder: Path, runs: int = RUNS) -> Cost:
    """Each timed run starts with an empty folder, and with nothing left to write back to the disk."""
    empty(folder)
    resident_mib = cost_of(command, 1).resident_mib
    times = []
    for _ in range(runs):
        empty(folder)
        os.sync()
        times.append(run_once(command, (0,)))
    return Cost(statistics.median(times), resident_mib)


def mib_on_disk(folder: Path) -> float:
    return sum(path.stat().st_blocks for path in folder.iterdir()) * 512 / MIB


def compare_with_cp(out: Path) -> None:
    """The time of --compress is that of zstd, so only its memory has a goal."""
    slim: Command = [KERNFIT, "slim", "--gpu", "9.0"]
    listed = subprocess.run([*slim, pytorch_venv(), "--dry-run", "--json"], capture_output=True, check=True)
    paths = [Path(file["path"]) for file in json.loads(listed.stdout)["files"]]
    # The results share a folder, and Triton carries second copies of some libraries.
    files = list({path.name: path for path in reversed(paths) if ".so" in path.name}.values())
    peer = cost_of_writing([program("cp"), "--reflink=never", *files, out], out)
    before = mib_on_disk(out)
    for options in ([], ["--deep", "--compress"]):
        mine = cost_of_writing([*slim, *files, *options, "--output", out], out, 1 if options else RUNS)
        ratio = mine.seconds / peer.seconds
        report(
            " ".join(["slim PyTorch", *options]),
            f"{before:.0f} to {mib_on_disk(out):.0f} MiB; {mine.seconds:.1f} s, {mine.resident_mib:.0f} MiB; "
            f"{ratio:.2f}x the time of cp",
            f"{MAX_MIB} MiB" if options else f"3x, {MAX_MIB} MiB",
            (bool(options) or ratio <= 3) and mine.resident_mib <= MAX_MIB,
        )


def compare_environment_with_cp(out: Path) -> None:
    """Here each changed file is also hashed for its package's RECORD."""
    venv, copy = pytorch_venv(), out / "venv"
    peer = cost_of_writing([program("cp"), "-a", "--reflink=never", venv, copy], out)
    mine = cost_of_writing([KERNFIT, "slim", venv, "--gpu", "9.0", "--output", copy], out)
    ratio = mine.seconds / peer.seconds
    figures = f"{mine.seconds:.1f} s, {mine.resident_mib:.0f} MiB; {ratio:.2f}x the time of cp"
    report("slim PyTorch's venv", figures, f"3x, {MAX_MIB} MiB", ratio <= 3 and mine.resident_mib <= MAX_MIB)


def compare_with_nvprune(library: Path, out: Path) -> None:
    result = out / library.name
    mine = cost_of_writing([KERNFIT, "slim", library, "--gpu", "9.0", "--output", result], out)
    my_size = result.stat().st_size
    nvprune = conda_prefix("nvprune") / "bin" / "nvprune"
    peer = cost_of_writing([nvprune, "-arch", "sm_90", library, "-o", result], out)
    peer_size = result.stat().st_size
    report(
        f"slim {library.name}",
        f"{my_size} bytes, {mine.seconds:.2f} s; nvprune {peer_size}, {peer.seconds:.2f} s",
        "no larger, no slower",
        my_size <= peer_size and mine.seconds <= peer.seconds,
    )


def compare_with_ptxas(library: Path, out: Path) -> None:
    """Slimming for a GPU of the future leaves only PTX. ptxas gets all cores, and the largest file first."""
    only_ptx, ptxas = empty(out) / library.name, program("ptxas")
    run_once([KERNFIT, "slim", library, "--gpu", "13.0", "--output", only_ptx], (0,))
    subprocess.run([cuobjdump(), "-xptx", "all", only_ptx], cwd=out, stdout=subprocess.DEVNULL, check=True)
    sources = sorted(out.glob("*.ptx"), key=lambda path: -path.stat().st_size)
    commands: list[Command] = [[ptxas, "-arch=sm_120", path, "-o", f"{path}.cubin"] for path in sources]
    started = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda command: run_once(command, (0,)), commands))
    peer = time.perf_counter() - started
    repair: Command = [KERNFIT, "repair", only_ptx, "--gpu", "12.0", "--in-place", "--ptxas", ptxas]
    mine = run_once(["env", f"KERNFIT_CACHE={out}/cache", *repair], (0,))
    report(
        f"repair {library.name}",
        f"{sum(path.stat().st_size for path in sources) / MIB:.0f} MiB of PTX in {mine:.1f} s; "
        f"ptxas alone {peer:.1f} s; {mine / peer:.2f}x its time",
        "1.2x",
        mine <= 1.2 * peer,
    )


def main() -> None:
    library = only_file(conda_prefix("curand"), "**/libcurand_static.a")
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "out"
        compare_with_cp(out)
        compare_environment_with_cp(out)
        compare_with_nvprune(library, out)
        compare_with_ptxas(library, out)


if __name__ == "__main__":
    main()
