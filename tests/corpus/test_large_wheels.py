"""Wheels whose libraries take hundreds of MiB, and so pass through a temporary file."""

import shutil
import subprocess
import zipfile

import pytest
from command import run_json
from registries import fetch

WHEELS = [
    "tensorflow-2.22.0-cp312-cp312-manylinux_2_27_x86_64.whl",
    "jax_cuda13_pjrt-0.8.0-py3-none-manylinux_2_27_x86_64.whl",
    "nvidia_cudnn_cu13-9.29.0.40-py3-none-manylinux_2_27_x86_64.whl",
]


def results_of(path, **options):
    """By GPU and by the path below `path`."""
    report, status = run_json("check", path, "--gpu", "7.0,8.0,9.0,12.0", "--modules", **options)
    assert report["errors"] == [] and report["results"]
    results = {(each["gpu"], each.pop("path").removeprefix(f"{path}/")): each for each in report["results"]}
    return results, report["verdict"], status


@pytest.mark.parametrize("name", WHEELS)
def test_a_wheel_a_piped_tar_and_a_folder_give_the_same_results(name, tmp_path):
    wheel, folder = fetch(name), tmp_path / "unpacked"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    unpacked = results_of(folder)
    with subprocess.Popen(
        ["tar", "-c", *(each.name for each in folder.iterdir())], cwd=folder, stdout=subprocess.PIPE
    ) as tar:
        piped = results_of("-", stdin=tar.stdout)
    shutil.rmtree(folder)
    assert results_of(wheel) == unpacked
    assert piped == unpacked
