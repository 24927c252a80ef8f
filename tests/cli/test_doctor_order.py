"""All independent faults are reported at once, the root cause first, and their effects are left out."""

import pytest
from forged_environments import WIDE, Environment, compiler, library, only_finding


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "env")


def kinds(report):
    return [(each["package"], each["kind"]) for each in report["findings"]]


def install_torch_without_nccl(env, requires=(), **options):
    needs = {"libnccl.so.1": library("libnccl.so.1")}
    env.install_torch(needs=needs, requires=["nvidia-nccl-cu12==1.5", *requires], **options)


def test_a_stand_in_from_another_cuda_does_not_hide_the_missing_one(env, tmp_path):
    (tmp_path / "libcurand.so.10").write_bytes(library("libcurand.so.10", WIDE, toolkit="13.0"))
    needs = ["libcurand.so.10", "libcublas.so.11"]
    env.install("app", "1.0", {"app/gpu.so": library("gpu.so", "sm_80", toolkit="11.8", needs=needs)})
    report = env.doctor("--driver", "535", env={"LD_LIBRARY_PATH": str(tmp_path)})
    command = only_finding(report, "missing-library")["command"]
    assert "nvidia-cublas-cu11" in command and "nvidia-curand-cu11" in command


def test_two_damaged_wheels_and_a_missing_one_are_three_faults(env):
    env.install_wheel_of("nvidia-cufft-cu12", "11.0", "libcufft.so.11", "cufft")
    needs = {name: library(name) for name in ("libcufft.so.11", "libnccl.so.1")}
    env.install_torch(needs=needs, requires=["nvidia-nccl-cu12==1.5", "nvidia-cufft-cu12"])
    for path in env.site.glob("nvidia/*/lib/*"):
        path.write_bytes(b"")
    wheels = sorted(each["command"].split()[-1] for each in env.doctor()["findings"])
    assert wheels == ["nvidia-cuda-runtime-cu12==12.0.1", "nvidia-cufft-cu12==11.0", "nvidia-nccl-cu12==1.5"]


def test_the_library_of_a_build_that_is_to_go_gets_no_command(env):
    install_torch_without_nccl(env, targets="sm_50 sm_60")
    report = env.doctor()
    assert kinds(report) == [("torch", "no-code"), ("torch", "missing-library")]
    assert report["findings"][1]["command"] is None and "nvidia-nccl-cu12==1.5" in report["text"]


def test_a_missing_library_hides_no_fault_of_an_extension_or_of_triton(env):
    install_torch_without_nccl(env, ["triton"])
    env.install_extension("kernels", "1.0", targets="sm_75")
    env.install("triton", "3.4.0", {"triton/backends/nvidia/bin/ptxas": compiler("12.4")})
    assert sorted(kinds(env.doctor(gpu="12.0"))) == [
        ("kernels", "no-code"),
        ("torch", "missing-library"),
        ("triton", "compiler-too-old"),
    ]


def test_each_wheel_that_lacks_the_gpu_is_named(env):
    wheels = {"nvidia-cufft-cu12": "libcufft.so.11", "nvidia-nccl-cu12": "libnccl.so.2"}
    for wheel, name in wheels.items():
        env.install_wheel_of(wheel, "1.0", name, wheel.split("-")[1], targets="sm_50 sm_60")
    env.install_torch(needs={name: library(name) for name in wheels.values()}, requires=list(wheels))
    report = env.doctor()
    assert kinds(report) == [("torch", "no-code")] * 2 and all(wheel in report["text"] for wheel in wheels)
