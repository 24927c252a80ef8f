"""Real wheels after `slim --gpu all --compress`."""

import hashlib
import shutil

import pytest
from command import run, run_json
from registries import fetch

WHEELS = [
    "bitsandbytes-0.45.5-py3-none-manylinux_2_24_x86_64.whl",
    "ctranslate2-4.8.5-cp312-cp312-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
    "faiss_gpu_cu12-1.14.1-cp312-cp312-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
    "nvidia_nvjpeg_cu12-12.4.0.76-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl",
    "torchaudio-2.6.0-cp312-cp312-manylinux1_x86_64.whl",
    "torchvision-0.21.0-cp312-cp312-manylinux1_x86_64.whl",
    "xformers-0.0.29.post3-cp312-cp312-manylinux_2_28_x86_64.whl",
]


def images_in(wheel, folder):
    assert run("extract", wheel, "--output", folder).returncode == 0
    files = [path for path in folder.rglob("*") if path.is_file()]
    found = {path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest() for path in files}
    shutil.rmtree(folder)
    return found


def verdicts_of(wheel):
    results = run_json("check", wheel.name, "--gpu=all", cwd=wheel.parent)[0]["results"]
    return [(each["path"], each["gpu"], each["verdict"]) for each in results]


@pytest.mark.parametrize("name", WHEELS)
def test_every_image_and_verdict_stays(tmp_path, name):
    original, result = fetch(name), tmp_path / name
    asked = ["slim", original, "--gpu=all", "--compress"]
    (estimate,) = run_json(*asked, "--dry-run")[0]["files"]
    (file,) = run_json(*asked, "--output", result)[0]["files"]
    images = images_in(original, tmp_path / "images")
    print(
        name,
        len(images),
        "images;",
        file["bytes_before"],
        "to",
        file["bytes_after"],
        "bytes; dry run",
        estimate["bytes_after"],
    )
    assert file["status"] == "rewritten" and file["bytes_after"] < file["bytes_before"]
    assert estimate["bytes_after"] == pytest.approx(result.stat().st_size, rel=0.05)
    assert images and images_in(result, tmp_path / "images") == images
    assert verdicts_of(result) == verdicts_of(original)
