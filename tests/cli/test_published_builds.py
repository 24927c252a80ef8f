"""What doctor and explain say from the table of published builds."""

import subprocess

import pytest
from command import ROOT, run_json
from forged_environments import Environment, library, only_finding

DATE = (ROOT / "data/catalogue.tsv").read_text().split("kernfit-catalogue\t1\t")[1][:10]
WINDOWS = "\nOS: Microsoft Windows 11 Pro"
CPU_TORCH = "AssertionError: Torch not compiled with CUDA enabled"
TORCHS_LIST = b"""
PYTORCH_RELEASES_CODE_CC: dict = {
    "12.6": {
        "x86_64": {50, 60, 70, 75, 80, 86, 90},
    },
    "13.6": {
        "x86_64": {75, 80, 90, 120},
    },
}
"""


def explain(text, gpu, *options):
    return run_json("explain", text, "--gpu", gpu, *options)[0]


def cure_of_torch(tmp_path, version, gpu, *extensions):
    env = Environment(tmp_path / "env")
    env.install_torch(version, "sm_90", cuda=13, files={"torch/cuda/__init__.py": TORCHS_LIST})
    for name, release in extensions:
        env.install_extension(name, release, cuda=13)
    return next(each for each in env.doctor(gpu=gpu)["findings"] if each["package"] == "torch")


@pytest.mark.parametrize("version", ["2.15.0", "2.16.0", "2.30.0"])
def test_torchs_own_list_does_not_bring_back_a_build_that_has_ended(tmp_path, version):
    command = cure_of_torch(tmp_path, version, "V100")["command"]
    assert "torch==2.14.1+cu126 " in command and "/cu126" in command


def test_torchs_own_list_serves_only_a_release_past_the_table(tmp_path):
    assert "cu136" not in cure_of_torch(tmp_path / "a", "2.16.0", "T4")["command"]
    finding = cure_of_torch(tmp_path / "b", "2.30.0", "T4")
    assert " torch --index-url " in finding["command"] and "/cu136" in finding["command"]
    assert DATE in finding["fix"]


def test_torchaudio_keeps_torch_to_a_build_that_it_has(tmp_path):
    assert "/cu130" in cure_of_torch(tmp_path, "2.16.0", "T4", ("torchaudio", "2.11.0"))["command"]


@pytest.mark.parametrize(
    ("text", "gpu", "verdict"),
    [
        ("PyTorch version: 2.7.1+rocm6.3", "gfx1201", "native"),
        ("PyTorch version: 2.12.0+rocm7.2", "gfx1103", "fails"),
        ("PyTorch version: 2.13.0+rocm7.2", "gfx1103", None),
        ("PyTorch version: 2.14.0+rocm7.2", "gfx1103", "native"),
        ("PyTorch version: 2.7.1+cu128", "GTX 1080", "fails"),
        (f"PyTorch version: 2.7.1+cu128{WINDOWS}", "GTX 1080", "native"),
        ("PyTorch version: 2.1.2+cu118", "K80", "native"),
        ("tensorflow 2.16.1", "GTX 970", "native"),
        ("tensorflow 2.17.1", "GTX 970", "fails"),
        ("onnxruntime-gpu 1.32.0", "H100", "native"),
        (f"onnxruntime-gpu 1.32.0{WINDOWS}", "H100", "fails"),
        (f"onnxruntime-gpu 1.28.0{WINDOWS}", "H100", "native"),
    ],
)
def test_the_verdict_on_a_published_build(text, gpu, verdict):
    assert explain(text, gpu)["verdict"] == verdict


@pytest.mark.parametrize(
    ("text", "gpu", "driver", "release"),
    [
        (f"{CPU_TORCH}\nPython 3.10.12", "RTX 4090", "580", "torch==2.14.1"),
        (f"{CPU_TORCH}\nPython 3.11.9", "RTX 4090", "595", "torch==2.16.0"),
        ("cupy-cuda13x 14.3.0\nPython 3.10.12", "V100", "575", "==14.2.0"),
    ],
)
def test_the_cure_has_a_wheel_for_this_python(text, gpu, driver, release):
    assert release in explain(text, gpu, "--driver", driver)["findings"][0]["command"]


def test_an_answer_about_a_newer_release_says_so():
    date = DATE
    assert date in explain("torch 2.30.0+cu132", "GTX 1080")["findings"][0]["fix"]
    assert date in " ".join(explain("torch 2.30.0+cu132", "A100")["notes"])
    assert date not in str(explain("torch 2.16.0+cu132", "GTX 1080"))


def test_jax_is_not_sent_to_a_plug_in_that_has_ended():
    assert (
        "jax[cuda12]==0.12.1"
        in explain("jax-cuda13-plugin 0.12.2\njax 0.12.2 CUDA 13.0", "V100")["findings"][0]["command"]
    )


@pytest.mark.parametrize(
    ("soname", "wheel"),
    [("libnvToolsExt.so.1", "'nvidia-nvtx-cu12<12.9'"), ("libnvjpeg2k.so.0", "nvidia-nvjpeg2k-cu12")],
)
def test_the_wheel_that_is_named_has_the_library(tmp_path, soname, wheel):
    if soname in subprocess.check_output(["/sbin/ldconfig", "-p"], text=True):
        pytest.skip("this machine has the library")
    env = Environment(tmp_path / "env")
    env.install("ext", "1.0", {"ext/_C.so": library("_C.so", "sm_80", needs=[soname])})
    assert wheel in only_finding(env.doctor(), "missing-library")["command"]
