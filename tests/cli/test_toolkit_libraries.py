"""NVIDIA's own libraries, where the CUDA 13.0 toolkit that these figures describe is installed."""

import shutil
import subprocess
from pathlib import Path

import pytest
from command import run_json

FOLDER = Path(shutil.which("nvcc") or "/absent/bin/nvcc").resolve().parents[1] / "lib64"

IS_13_0 = shutil.which("nvcc") and "release 13.0" in subprocess.check_output(["nvcc", "--version"], text=True)
# Each holds one small kernel as text, and no other device code.
WITH_PTX_AS_TEXT = ("libcudnn_graph", "libnvperf_")

pytestmark = pytest.mark.skipif(
    not IS_13_0 or not any(FOLDER.glob("libcublas*")), reason="CUDA 13.0's libraries are not installed"
)


@pytest.mark.parametrize(
    "name, modules, images",
    [
        ("libcublasLt.so.13", 3165, 6120),
        ("libcusparse.so.12", 168, 1513),
        ("libcudnn_engines_precompiled.so.9", 1501, 4161),
        ("libnccl.so.2", 143, 976),
        ("libcufft.so.12", 23984, 23984),
    ],
)
def test_counts(name, modules, images):
    if not (FOLDER / name).exists():
        pytest.skip(f"{name} is not beside the toolkit's libraries")
    (file,) = run_json("inspect", FOLDER / name)[0]["files"]
    assert (file["modules"], file["images"]) == (modules, images)


def test_each_library_is_native_from_turing_on_and_fails_on_pascal():
    report, _ = run_json("check", FOLDER, "--include", "*.so*", "--gpu", "6.1,7.5,8.0,8.9,9.0,10.0,12.0")
    found = {
        (result["gpu"] == "6.1", result["verdict"])
        for result in report["results"]
        if "fftw" not in result["path"] and not any(name in result["path"] for name in WITH_PTX_AS_TEXT)
    }
    assert (found, report["errors"]) == ({(True, "fails"), (False, "native")}, [])


def test_helpers_that_are_kept_as_text_do_not_make_the_toolkit_jit():
    report, status = run_json("check", FOLDER, "--include", "*.so*", "--gpu", "9.0", "--deny", "jit")
    assert (report["verdict"], status) == ("native", 0)
