"""Each state of a made-up machine gets its own cause and fix."""

import pytest
from command import run, run_json
from diagnoses import NO_DRIVER, NO_MODULE, TOOLKIT_STUB, expect, obey_file_modes
from fake_driver import FakeMachine, gpu, h200, needs_no_real_driver


@needs_no_real_driver
def test_no_driver_and_no_card(tmp_path):
    machine = FakeMachine(tmp_path, **NO_DRIVER)
    machine.add_pci_device("0000:00:02.0", "i915", vendor="0x8086")
    machine.add_pci_device("0000:00:03.0", "pcieport", kind="0x060400")
    report = expect(machine, "no-driver", "No NVIDIA card is on the PCI bus", "NVIDIA GPU")
    assert (report["driver"], report["gpus"]) == (None, [])
    text = run("devices", env=machine.env).stdout
    assert text.endswith(f": no-driver\n  {report['cause']}\n  Fix: {report['fix']}\n")


@needs_no_real_driver
@pytest.mark.parametrize(
    "holder, cause, fix",
    [
        (None, "card is at 0000:01:00.0", "Install NVIDIA's driver"),
        ("nouveau", "held by nouveau", "blacklist nouveau"),
        ("vfio-pci", "held by vfio-pci", "Unbind"),
        ("nvidia", "its libraries are not", "libcuda package"),
    ],
)
def test_a_card_but_no_driver(tmp_path, holder, cause, fix):
    machine = FakeMachine(tmp_path, **NO_DRIVER)
    machine.add_pci_device(driver=holder)
    expect(machine, "no-driver", cause, fix)


@pytest.mark.parametrize("holder, fix", [(None, "modprobe nvidia"), ("nouveau", "blacklist nouveau")])
def test_libraries_but_no_kernel_module(tmp_path, holder, fix):
    machine = FakeMachine(tmp_path, **NO_MODULE)
    machine.add_pci_device(driver=holder, kind="0x030200")
    expect(machine, "no-device", "0000:01:00.0", fix, env={"CUDA_VISIBLE_DEVICES": ""})


def test_a_card_that_the_kernel_module_does_not_support(tmp_path):
    machine = FakeMachine(tmp_path)
    machine.add_pci_device()
    expect(machine, "no-device", "580.178.04 has not taken", "supports this card")


@pytest.mark.parametrize("mark", [".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io"])
@pytest.mark.parametrize(
    "settings, state",
    [pytest.param(NO_DRIVER, "no-driver", marks=needs_no_real_driver), (NO_MODULE, "no-device")],
)
def test_a_container_without_gpu_access(tmp_path, mark, settings, state):
    machine = FakeMachine(tmp_path, **settings)
    machine.write(mark)
    expect(machine, state, "perhaps without GPU access", "--gpus all")
    machine.add_pci_device(driver="nvidia")
    expect(machine, state, "container was started without GPU access", "--gpus all")


@needs_no_real_driver
def test_a_container_with_nvml_but_no_libcuda(tmp_path):
    machine = FakeMachine(tmp_path, [h200()], libcuda=False)
    machine.write(".dockerenv")
    expect(machine, "no-driver", "its libraries are not", "NVIDIA_DRIVER_CAPABILITIES")


@pytest.mark.parametrize("error, folder", [(34, "opt/lib"), (-1, "usr/local/cuda/lib64/stubs")])
def test_a_stub_is_named(tmp_path, error, folder):
    machine = FakeMachine(tmp_path, [h200()], folder=folder, faults={"cuDriverGetVersion": error})
    expect(machine, "stub-driver", str(machine.libraries / "libcuda.so.1"), "LD_LIBRARY_PATH")


@pytest.mark.skipif(not TOOLKIT_STUB.exists(), reason="the CUDA toolkit is not installed")
@pytest.mark.parametrize("name", ["libcuda.so.1", pytest.param("libcuda.so", marks=needs_no_real_driver)])
def test_the_toolkits_own_stub(tmp_path, name):
    machine = FakeMachine(tmp_path, **NO_DRIVER)
    (machine.libraries / name).symlink_to(TOOLKIT_STUB)
    assert expect(machine, "stub-driver", str(machine.libraries / name), "")["cuda_error"] == 34


def test_a_libcuda_that_does_not_load_is_named(tmp_path):
    machine = FakeMachine(tmp_path, [h200()], libcuda=False)
    expect(machine, "no-driver", str(machine.write("usr/lib/libcuda.so.1")), "reinstall")


def test_a_libcuda_that_is_something_else_is_named(tmp_path):
    machine = FakeMachine(tmp_path, [h200()], libcuda=False)
    (machine.libraries / "libcuda.so.1").symlink_to("libnvidia-ml.so.1")
    expect(machine, "no-driver", "libcuda.so.1 lacks the driver's functions", "reinstall")


@pytest.mark.parametrize("error", [803, 804])
def test_library_and_kernel_module_out_of_step(tmp_path, error):
    faults = {"nvmlInit_v2": 18, "cuInit": error}
    machine = FakeMachine(tmp_path, [h200()], driver="570.86.10", library_version="580.65.06", faults=faults)
    report = expect(machine, "driver-mismatch", "driver 580.65.06. The kernel module is 570.86.10.", "Reboot")
    assert report["cuda_error"] == error


@pytest.mark.parametrize("error, state", [(803, "driver-mismatch"), (804, "compat-unsupported")])
def test_a_forward_compatibility_library_that_refuses(tmp_path, error, state):
    versions = {"driver": "535.104.05", "library_version": "580.65.06"}
    gpus = [gpu("NVIDIA GeForce RTX 3090", "8.6")]
    machine = FakeMachine(
        tmp_path, gpus, folder="usr/local/cuda/compat", faults={"cuInit": error}, **versions
    )
    assert expect(machine, state, "cuda/compat/libcuda.so.1", "cuda-compat")["cuda_error"] == error


@pytest.mark.parametrize("env", [{}, {"CUDA_VISIBLE_DEVICES": ""}])
def test_no_device(tmp_path, env):
    assert expect(FakeMachine(tmp_path), "no-device", "finds no GPU", "GPU", env=env)["cuda_error"] == 100


def test_mig_without_an_instance(tmp_path):
    faults = {"cuInit": 100, "nvmlDeviceGetMigDeviceHandleByIndex": 6}
    expect(FakeMachine(tmp_path, [h200(mig_uuid="MIG-")], faults=faults), "no-device", "no instance", "-cgi")


@pytest.mark.parametrize("faults", [{}, {"nvmlInit_v2": 999}])
@pytest.mark.parametrize("value, cause", [("", "hides every"), ("2", "hides every"), ("0,0", "twice")])
def test_hidden(tmp_path, faults, value, cause):
    machine = FakeMachine(tmp_path, [h200()] * 2, faults=faults)
    report = expect(machine, "hidden", cause, "Unset", env={"CUDA_VISIBLE_DEVICES": value})
    assert f'CUDA_VISIBLE_DEVICES="{value}"' in report["cause"]


@pytest.mark.parametrize("node", ["nvidiactl", "nvidia-uvm", "nvidia0"])
def test_no_permission_names_the_node(tmp_path, node):
    machine = FakeMachine(tmp_path, [h200()], faults={"cuInit": 100})
    (machine.root / "dev" / node).chmod(0o400)
    expect(machine, "no-permission", f"/dev/{node}.", "group", preexec_fn=obey_file_modes)


def test_one_open_gpu_node_is_enough(tmp_path):
    machine = FakeMachine(tmp_path, [h200(denied=1), h200(), h200(denied=1)])
    for node in ("nvidia0", "nvidia2"):
        (machine.root / "dev" / node).chmod(0)
    assert run("devices", "--nvml-only", env=machine.env, preexec_fn=obey_file_modes).returncode == 0


def test_no_permission_that_only_nvml_shows(tmp_path):
    expect(FakeMachine(tmp_path, [h200(denied=1)]), "no-permission", "device nodes", "group")


def test_prohibited_only_when_every_gpu_is(tmp_path):
    machine = FakeMachine(tmp_path, [h200(**{"20": 2}), h200()])
    assert run("devices", env=machine.env).returncode == 0
    expect(machine, "prohibited", "compute mode", "nvidia-smi", env={"CUDA_VISIBLE_DEVICES": "0"})


def test_a_missing_uvm_node(tmp_path):
    machine = FakeMachine(tmp_path, [h200()], faults={"cuInit": 999})
    (machine.root / "dev" / "nvidia-uvm").unlink()
    expect(machine, "driver-error", "unknown error (999)", "nvidia-modprobe")


def test_an_unknown_device_order(tmp_path):
    env = {"CUDA_DEVICE_ORDER": "pci_bus_id"}
    expect(FakeMachine(tmp_path, [h200()]), "driver-error", "(101)", "CUDA_DEVICE_ORDER", env=env)


@pytest.mark.parametrize(
    "function, error, fix",
    [("cuInit", 802, "fabricmanager"), ("cuInit", 3, "fork"), ("cuDeviceGetAttribute", 999, "dmesg")],
)
def test_other_refusals(tmp_path, function, error, fix):
    report, status = run_json("devices", env=FakeMachine(tmp_path, [h200()], faults={function: error}).env)
    assert (report["state"], report["cuda_error"], report["gpus"], status) == ("driver-error", error, [], 1)
    assert fix in report["fix"]


@needs_no_real_driver
def test_a_missing_jit_compiler(tmp_path):
    machine = FakeMachine(tmp_path, [h200()], jit_compiler=False)
    assert run_json("devices", "--quick", env=machine.env)[0]["driver"]["lacks_jit_compiler"]
    report, status = run_json("devices", env=machine.env)
    assert status == 0 and "libnvidia-ptxjitcompiler.so.1" in report["cause"] and report["fix"]


@needs_no_real_driver
def test_wsl(tmp_path):
    settings = {"driver": "560.94", "cuda": "12.6", "library_version": "1.1", "folder": "usr/lib/wsl/lib"}
    machine = FakeMachine(tmp_path, [h200()], kernel_module=False, jit_compiler=False, **settings)
    machine.write("dev/dxg")
    report, status = run_json("devices", "--nvml-only", env={**machine.env, "LD_LIBRARY_PATH": ""})
    assert (report["driver"], status) == ({"version": "560.94", "cuda": "12.6"}, 0)


@needs_no_real_driver
def test_wsl_without_a_driver(tmp_path):
    machine = FakeMachine(tmp_path, **NO_DRIVER)
    machine.write("proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2\n")
    expect(machine, "no-driver", "WSL2", "in Windows")


@needs_no_real_driver
@pytest.mark.parametrize("folder", ["tegra", "nvidia"])
def test_jetson(tmp_path, folder):
    settings = {"cuda": "11.4", "library_version": "1.1", "folder": f"usr/lib/aarch64-linux-gnu/{folder}"}
    machine = FakeMachine(tmp_path, [gpu("Orin", "8.7")], nvml=False, kernel_module=False, **settings)
    machine.write("etc/nv_tegra_release")
    env = {**machine.env, "LD_LIBRARY_PATH": ""}
    report, status = run_json("devices", "--quick", env=env)
    assert (report["gpus"], status) == ([{"name": "Orin", "capability": "8.7"}], 0)
    assert (report["driver"]["version"], report["driver"]["cuda"]) == (None, "11.4")
    assert "is not on the library search path" in run("devices", env=env).stdout
