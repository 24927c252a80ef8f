"""doctor on an environment of real wheels for Windows. `make test-wheels` runs it under Wine."""

import shlex
import subprocess
import sys

import pytest
from command import run_json
from fake_driver import FakeMachine, h200
from forged_environments import NEUTRAL, statuses
from windows_environments import WindowsEnvironment

WHEELS = ["torch==2.5.1", "xgboost==3.2.0", "ctranslate2==4.8.5", "onnxruntime-gpu==1.32.0"]


def install(env, *requirements):
    for_windows = ["--python-platform=windows", "--python-version=3.12", f"--target={env.site}"]
    subprocess.run(
        [sys.executable, "-m", "uv", "pip", "install", "-q", *for_windows, *requirements], check=True
    )


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    made = WindowsEnvironment(tmp_path_factory.mktemp("windows") / "env")
    install(made, *WHEELS)
    return made


def doctor(env, machine, *options):
    report, _ = run_json("doctor", "env", *options, env={**NEUTRAL, **machine.env}, cwd=env.prefix.parent)
    return report, {finding["package"]: finding for finding in report["findings"]}


def test_each_package_is_diagnosed_for_the_gpu_that_the_driver_reports(env, tmp_path):
    report, findings = doctor(env, FakeMachine(tmp_path, [h200()]))
    assert "NVIDIA H200 (9.0)" in report["text"] and statuses(report)["xgboost"] == "ok"
    assert {name: finding["kind"] for name, finding in findings.items()} == {
        "torch": "cpu-only",
        "ctranslate2": "missing-library",
        "onnxruntime-gpu": "no-code",
    }
    assert findings["torch"]["command"].endswith("/whl/cu124")
    assert "nvidia-cublas-cu12" in findings["ctranslate2"]["command"]


def test_the_build_that_it_names_has_code_for_the_gpu(env, tmp_path):
    machine = FakeMachine(tmp_path, [h200()])
    named = shlex.split(doctor(env, machine)[1]["onnxruntime-gpu"]["command"])[-1]
    cured = WindowsEnvironment(tmp_path / "env")
    install(cured, named)
    report, _ = doctor(cured, machine)
    assert report["ok"] and list(statuses(report)) == ["onnxruntime-gpu"], report["text"]
