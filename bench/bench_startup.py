"""The start-up check apart from the probe, in a small library and in libtorch_cuda; and its size."""

from __future__ import annotations

import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import BUILD, ROOT, report
from real_files import only_file, pytorch_venv

RUNS = 11
PROGRAM = BUILD / "tests" / "runtime" / "startup_in_process"
CALLER = "#include <kernfit/startup.h>\nint main(void) { return kf_usable_device(0, 0, 0); }\n"


def first_check(library: Path, env: dict[str, str]) -> tuple[float, float, str]:
    """The seconds of the probe and of the check, and the verdict, in a new process."""
    line = subprocess.check_output([PROGRAM, "time", "--", library], env={**os.environ, **env}, text=True)
    probe, check, verdict = line.split()
    return float(probe), float(check), verdict


def made_up_gpu(folder: Path) -> dict[str, str]:
    sys.path.insert(0, str(ROOT / "tests" / "support"))
    fake_driver = importlib.import_module("fake_driver")
    return dict(fake_driver.FakeMachine(folder, [fake_driver.h200()]).env)


def time_check(name: str, library: Path, goal: float, folder: Path) -> None:
    env = made_up_gpu(folder) if first_check(library, {})[2] == "no-gpu" else {}
    probes, checks, verdicts = zip(*(first_check(library, env) for _ in range(RUNS)))
    seconds = statistics.median(checks)
    probe = "fake driver" if env else f"probe {statistics.median(probes) * 1e3:.1f} ms"
    report(name, f"{seconds * 1e3:.2f} ms ({verdicts[0]}; {probe})", f"{goal * 1e3:g} ms", seconds < goal)


def find_libtorch_cuda() -> Path | None:
    if "KERNFIT_LIBTORCH_CUDA" in os.environ:
        return Path(os.environ["KERNFIT_LIBTORCH_CUDA"])
    torch = importlib.util.find_spec("torch")
    library = Path(torch.origin).parent / "lib" / "libtorch_cuda.so" if torch and torch.origin else None
    if library and library.exists():
        return library
    return only_file(pytorch_venv(), "lib/*/site-packages/torch/lib/libtorch_cuda.so")


def stripped_size(source: str, folder: Path) -> int:
    libraries = [
        str(BUILD / "libkernfit.a"),
        "-Wl,--gc-sections",
        "-l:libzstd.so.1",
        "-l:liblz4.so.1",
        "-ldl",
    ]
    command = ["cc", "-O2", "-s", f"-I{ROOT / 'include'}", "-xc", "-", "-xnone", *libraries]
    subprocess.run([*command, "-o", folder / "program"], input=source, text=True, check=True)
    return (folder / "program").stat().st_size


def main(folder: Path) -> None:
    added = (stripped_size(CALLER, folder) - stripped_size("int main(void) {}\n", folder)) / 1024
    report(
        "kf_usable_device, size", f"{added:.0f} KiB added, with shared zstd and LZ4", "200 KiB", added < 200
    )
    if shutil.which("nvcc"):
        small = folder / "libsmall.so"
        source = ROOT / "examples" / "load" / "which.cu"
        subprocess.run(
            ["nvcc", "-shared", "-Xcompiler=-fPIC", "-arch=all-major", source, "-o", small], check=True
        )
        time_check("start-up check, small library", small, 0.001, folder)
    else:
        print("start-up check, small library: skipped, since nvcc is not installed")
    torch = find_libtorch_cuda()
    if torch:
        time_check("start-up check, libtorch_cuda", torch, 0.020, folder)
    else:
        print("start-up check, libtorch_cuda: skipped; install PyTorch or set KERNFIT_LIBTORCH_CUDA")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
