"""Without --gpu, `slim` and `repair` serve each GPU of the machine, whatever a variable hides."""

import forge
import pytest
from bulky import bulky
from command import run
from fake_amd import MI210, RX_6700, W7500, add_amd_gpus
from fake_driver import FakeMachine, gpu, h200, uuid_of
from fake_toolkit import Bench
from hosts import targets_of
from verdicts import write

A100 = gpu("NVIDIA A100", "8.0")


def slim(machine, data, **variables):
    path = write(machine.root, data, "input")
    return run("slim", path, "--in-place", env={**machine.env, **variables}), path


@pytest.mark.parametrize("nvml", [True, False])
@pytest.mark.parametrize("shown", ["0", "1", "", "-1", uuid_of(1)])
def test_slim_keeps_the_code_of_a_hidden_gpu(tmp_path, shown, nvml):
    machine = FakeMachine(tmp_path, [h200(), A100], nvml=nvml)
    done, path = slim(machine, bulky("sm_75 sm_80 sm_90"), CUDA_VISIBLE_DEVICES=shown)
    assert done.returncode == 0 and targets_of(path) == ["sm_80 sm_90"]


def test_repair_serves_a_hidden_gpu(tmp_path):
    bench = Bench(tmp_path)
    path = write(tmp_path, forge.module("compute_80", toolkit="12.8"), "a")
    env = FakeMachine(tmp_path, [h200(), A100]).env
    bench.repair(path, "--ptxas", bench.install("bin"), CUDA_VISIBLE_DEVICES="0", **env)
    assert sorted(targets_of(path)[0].split()) == ["compute_80", "sm_80", "sm_90"]


@pytest.mark.parametrize("variable", ["HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"])
def test_amds_variables(tmp_path, variable):
    machine = add_amd_gpus(FakeMachine(tmp_path, kernel_module=False), MI210, W7500)
    done, _ = slim(machine, bulky("sm_80"), **{variable: "0"})
    assert "gfx90a" in done.stdout and "gfx1102" in done.stdout


@pytest.mark.parametrize("model, status, kept", [("0x2335", 0, "sm_90"), ("0x20b0", 2, "sm_80 sm_90")])
def test_a_gpu_that_a_container_lacks_is_seen_on_the_bus(tmp_path, model, status, kept):
    machine = FakeMachine(tmp_path, [h200()])
    address = run("devices", "--json", env=machine.env).stdout.split('"pci_address":')[1].split('"')[1]
    machine.add_pci_device(address, "nvidia", device="0x2335")
    machine.add_pci_device("0000:81:00.0", "nvidia", device=model)
    machine.add_pci_device("0000:82:00.0", "vfio-pci", device="0x1eb8")
    done, path = slim(machine, bulky("sm_80 sm_90"), NVIDIA_VISIBLE_DEVICES="0")
    assert (done.returncode, targets_of(path)) == (status, [kept])
    assert ("NVIDIA_VISIBLE_DEVICES" in done.stderr) == bool(status)


def test_a_gpu_that_an_override_makes_unusable_is_not_forgotten(tmp_path):
    machine = add_amd_gpus(FakeMachine(tmp_path, kernel_module=False), RX_6700, W7500)
    machine.write("sys/bus/pci/devices/0000:41:00.0/device", "0x7489\n")
    done, _ = slim(machine, bulky("sm_80"), HSA_OVERRIDE_GFX_VERSION="10.3.0")
    assert done.returncode == 2 and "HSA_OVERRIDE_GFX_VERSION is set" in done.stderr
