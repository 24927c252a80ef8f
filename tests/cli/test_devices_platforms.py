"""WSL2, MIG, Blackwell, Jetson and the toolkit's stub, on made-up machines."""

import re
import shutil

import pytest
from command import run, run_json
from diagnoses import NO_DRIVER, TOOLKIT_STUB, expect
from fake_driver import FakeMachine, gpu, h200, needs_no_real_driver
from verdicts import advice_of, check_targets

DESKTOP_DRIVER = r"\bR[3-6]\d\d\b|update the driver|nvidia_uvm|modprobe|install (NVIDIA's|the) driver"


def refusal(machine, **variables):
    report, status = run_json("devices", env={**machine.env, **variables})
    assert status == 1
    return f"{report['cause']} {report['fix']}"


@pytest.mark.parametrize("error", [100, 803, 999])
def test_a_linux_driver_on_wsl(tmp_path, error):
    machine = FakeMachine(tmp_path, [h200()], kernel_module=False, faults={"cuInit": error})
    machine.write("dev/dxg")
    state = {100: "no-device", 803: "driver-mismatch", 999: "driver-error"}[error]
    expect(machine, state, f"{machine.libraries}/libcuda.so.1 is from Linux driver", "/usr/lib/wsl/lib")


def test_other_errors_on_wsl(tmp_path):
    machine = FakeMachine(
        tmp_path, [h200()], kernel_module=False, library_version="1.1", faults={"cuInit": 500}
    )
    machine.write("dev/dxg")
    assert "in Windows" in refusal(machine) and "nvidia_uvm" not in refusal(machine)
    machine.write(".dockerenv")
    assert "container toolkit to 1.14.4" in refusal(machine)


@pytest.mark.parametrize("error", [3, 100, 101, 802, 999])
def test_mig_on_any_gpu_with_any_error(tmp_path, error):
    faults = {"cuInit": error, "nvmlDeviceGetMigDeviceHandleByIndex": 6}
    words = refusal(FakeMachine(tmp_path, [h200(), h200(mig_uuid="MIG-")], faults=faults))
    assert "nvidia-smi -i 1 -mig 0" in words and "fork" not in words
    assert ("fabricmanager" in words) == (error == 802)


def test_mig_with_an_instance_that_the_job_was_not_given(tmp_path):
    machine = FakeMachine(tmp_path, [h200(mig_uuid="MIG-01")], faults={"cuInit": 100})
    assert "its MIG UUID" in refusal(machine, CUDA_VISIBLE_DEVICES="MIG-02")


@pytest.mark.parametrize("holder", ["nvidia", None])
@pytest.mark.parametrize("gpus", [[], [gpu("NVIDIA GeForce RTX 3090", "8.6")]])
def test_blackwell_needs_the_open_module(tmp_path, holder, gpus):
    machine = FakeMachine(tmp_path, gpus)
    machine.add_pci_device(driver=holder, device="0x2b85")
    assert "open kernel module" not in run("devices", env=machine.env).stdout
    machine.write("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.178.04")
    done = run("devices", env=machine.env)
    assert "Install the open kernel module" in done.stdout and done.returncode == (not gpus)
    machine.write("sys/bus/pci/devices/0000:01:00.0/device", "0x2684\n")
    assert "open kernel module" not in run("devices", env=machine.env).stdout


@pytest.mark.skipif(not TOOLKIT_STUB.exists(), reason="the CUDA toolkit is not installed")
def test_a_stub_that_is_found_first_as_libcuda_so(tmp_path):
    machine = FakeMachine(tmp_path, [h200()])
    (machine.libraries / "libcuda.so").symlink_to("libcuda.so.1")
    shutil.copy(TOOLKIT_STUB, tmp_path)
    for folders, is_first in (
        (f"{machine.libraries}:{tmp_path}", False),
        (f"{tmp_path}:{machine.libraries}", True),
    ):
        report, status = run_json("devices", env={**machine.env, "LD_LIBRARY_PATH": folders})
        assert (status, f"{tmp_path}/libcuda.so is" in report.get("cause", "")) == (0, is_first)


def jetson(tmp_path, **settings):
    settings = {"cuda": "12.6", "library_version": "1.1", "nvml": False, "kernel_module": False, **settings}
    machine = FakeMachine(tmp_path, [gpu("Orin", "8.7")], **settings)
    machine.write("etc/nv_tegra_release", "# R36 (release), REVISION: 4.3, GCID: 1, BOARD: generic\n")
    return machine


@needs_no_real_driver
def test_a_jetson_is_known_by_its_release(tmp_path):
    line = run("devices", "--quick", "--json", env=jetson(tmp_path).env).stdout
    assert '"driver":{"version":"L4T 36.4.3","cuda":"12.6"}' in line
    assert (
        run("check", "--targets", "compute_87", "--toolkit", "12.6", "--fleet", "-", input=line).returncode
        == 0
    )


@needs_no_real_driver
@pytest.mark.parametrize(
    "settings", [NO_DRIVER, *({"faults": {"cuInit": error}} for error in (100, 803, 999))]
)
def test_a_broken_jetson_is_sent_to_its_jetpack(tmp_path, settings):
    machine = jetson(tmp_path, **settings)
    assert "nvidia-l4t-cuda" in refusal(machine) and not re.search(DESKTOP_DRIVER, refusal(machine))
    machine.write(".dockerenv")
    assert "--runtime nvidia" in refusal(machine)


@pytest.mark.parametrize(
    "targets, toolkit, name, driver, words",
    [
        ("compute_87", "12.6", "orin", "JetPack 6.0", "move to JetPack 6.1 (CUDA 12.6) or newer"),
        ("sm_87", "12.2", "orin", "R35.4.1", "move to JetPack 6.0 (CUDA 12.2)"),
        ("sm_87", "12.8", "orin", "540.4.0", "To be safe, use a build made with the CUDA of this Jetson's"),
        ("sm_80", "12.6", "orin", "540.4.0", "JetPack 7.2"),
        ("sm_72", "12.2", "xavier", "JetPack 5.1", "Fix: install a build that has machine code for sm_72"),
        ("sm_87", "10.2", "orin", "JetPack 4.6", "at least JetPack 5.0"),
    ],
)
def test_advice_for_a_jetson_names_no_desktop_driver(targets, toolkit, name, driver, words):
    advice = advice_of(check_targets(targets, "--toolkit", toolkit, gpu=name, driver=driver))
    assert words in advice and not re.search(DESKTOP_DRIVER, advice)


def test_nor_does_explain():
    words = run("explain", "35", "--gpu", "orin", "--driver", "JetPack 4.6").stdout
    assert "JetPack 5.0" in words and not re.search(DESKTOP_DRIVER, words)
