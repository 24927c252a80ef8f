"""`check` and `inspect --kernels` beside cuobjdump and a bare loop, on a warm cache."""

from __future__ import annotations

import subprocess
from pathlib import Path

from measure import BUILD, KERNFIT, ROOT, Command, cost_of, medians_in_turn, report
from real_files import cuobjdump, libtorch_cuda, toolkit_library


def compare(name: str, ours: Command, peer: Command, runs: int, ratio: float, mib: int) -> None:
    theirs = cost_of(peer, 3)
    mine = cost_of(ours, runs)
    achieved = theirs.seconds / mine.seconds
    figures = (
        f"{mine.seconds * 1000:.1f} ms, {mine.resident_mib:.0f} MiB; "
        f"peer {theirs.seconds:.2f} s, {theirs.resident_mib:.0f} MiB; {achieved:.1f}x"
    )
    report(name, figures, f"{ratio}x, {mib} MiB", achieved >= ratio and mine.resident_mib <= mib)


def compare_with_bare_loop(name: str, path: Path) -> None:
    loop = BUILD / "bare_loop"
    subprocess.run(["cc", "-O2", "-o", loop, ROOT / "bench" / "bare_loop.c"], check=True)
    images = int(subprocess.check_output([loop, path]))
    mine, theirs = medians_in_turn([[KERNFIT, "check", path, "--gpu", "9.0"], [loop, path]], 101)
    figures = (
        f"{mine * 1000:.1f} ms; loop {theirs * 1000:.1f} ms, {images} images; {mine / theirs:.2f}x its time"
    )
    report(f"  {name}, beside the loop", figures, "1.5x", mine / theirs <= 1.5)


def main() -> None:
    libraries: list[tuple[str, Path, int, bool]] = [
        ("cuBLASLt", toolkit_library("libcublasLt.so.13"), 50, True),
        ("cuSPARSE", toolkit_library("libcusparse.so.12"), 100, True),
        ("cuDNN engines", toolkit_library("libcudnn_engines_precompiled.so.9"), 200, False),
        ("libtorch_cuda", libtorch_cuda(), 500, True),
        ("cuFFT", toolkit_library("libcufft.so.12"), 2, False),
    ]
    for name, path, ratio, _ in libraries:
        listing: Command = [cuobjdump(), "-lelf", "-lptx", path]
        compare(f"check {name}", [KERNFIT, "check", path, "--gpu", "9.0"], listing, 21, ratio, 64)
        compare_with_bare_loop(name, path)
    compare_with_bare_loop("NCCL", toolkit_library("libnccl.so.2"))
    for name, path, _, has_goal_for_kernels in libraries:
        if has_goal_for_kernels:
            resources: Command = [cuobjdump(), "-res-usage", path]
            compare(
                f"inspect --kernels {name}", [KERNFIT, "inspect", path, "--kernels"], resources, 5, 3, 256
            )


if __name__ == "__main__":
    main()
