"""Machines with AMD GPUs, alone and beside NVIDIA's. The kernel's side is made up."""

import shutil
import subprocess

import fake_amd as amd
import pytest
from command import BUILD, run, run_json
from diagnoses import NO_DRIVER, expect, obey_file_modes
from fake_amd import NODES, add_amd_gpus
from fake_driver import FakeMachine, h200, needs_no_real_driver
from fleets import A100, groups_of, record
from forge import bundle, hip_object
from forged_environments import Environment, only_finding, statuses
from verdicts import advice_of, check_targets

pytestmark = needs_no_real_driver


def amd_machine(tmp_path, *gpus):
    return add_amd_gpus(FakeMachine(tmp_path, **NO_DRIVER), *gpus)


def devices(machine, *options, **variables):
    return run_json("devices", *options, env={**machine.env, **variables})[0]


def targets_of(machine, **variables):
    return [gpu["capability"] for gpu in devices(machine, "--quick", **variables)["gpus"]]


def test_what_the_kernel_says_of_each_gpu(tmp_path):
    machine = amd_machine(tmp_path, amd.MI210, amd.MI308X_PARTITION, amd.MI350X, amd.W7500, amd.RX_6700)
    machine.write("sys/bus/pci/devices/0000:43:00.0/revision", "0x00\n")
    machine.write(
        "usr/share/libdrm/amdgpu.ids", "1.0.0\n7489,\tC0,\tAnother\n7489,\t00,\tAMD Radeon Pro W7500\n"
    )
    report, status = run_json("devices", env=machine.env)
    assert (report["state"], report["driver"], "cause" in report, status) == ("ok", None, False, 0)
    assert [(g["ordinal"], g["name"], g["capability"], g["multiprocessors"]) for g in report["gpus"]] == [
        (0, "AMD Instinct MI210", "gfx90a:sramecc+:xnack-", 104),
        (1, "AMD Instinct MI308X", "gfx942:sramecc+:xnack-", 20),
        (2, "AMD Instinct MI350X", "gfx950:sramecc+:xnack-", 256),
        (3, "AMD Radeon Pro W7500", "gfx1102", 28),
        (4, "AMD GPU 1002:73df", "gfx1031", 40),
    ]
    first = report["gpus"][0]
    assert (first["total_memory_bytes"], first["pci_address"]) == (
        16 << 30,
        "0000:40:00.0",
    )
    assert first["uuid"] == f"GPU-{amd.MI210['unique_id']:016x}"
    text = run("devices", env=machine.env).stdout
    assert "Compute units" in text and "NVIDIA" not in text and "CUDA" not in text


def test_nodes_are_in_the_order_of_their_numbers(tmp_path):
    assert targets_of(amd_machine(tmp_path, *[amd.W7500] * 10, amd.RX_6700)) == ["gfx1102"] * 10 + ["gfx1031"]


def test_an_old_kernel_gives_only_the_name_of_the_chip(tmp_path):
    machine = amd_machine(tmp_path, amd.MI25_UNDER_AN_OLD_KERNEL)
    expect(machine, "driver-error", "which processor", "5.15")
    machine.write(f"{NODES}/1/name", "vega10\n")
    assert targets_of(machine) == ["gfx900:xnack-"]


SECOND, THIRD = (f"GPU-{gpu['unique_id']:016x}" for gpu in (amd.MI350X, amd.MI308X_PARTITION))


@pytest.mark.parametrize(
    "variables, order",
    [
        ({"ROCR": "2,0"}, "20"),
        ({"ROCR": " 0x1 , 1, 2"}, "1"),
        ({"ROCR": f"{THIRD[:8].upper()},0,7,1"}, "20"),
        ({"HIP": "1,1,2"}, "12"),
        ({"HIP": f"{SECOND},0, 2"}, "10"),
        ({"HIP": '"2,1"'}, "21"),
        ({"ROCR": "2,1", "HIP": "1"}, "1"),
        ({"CUDA": "2"}, "2"),
        ({"CUDA": "2", "HIP": "0"}, "0"),
    ],
)
def test_visible_devices(tmp_path, variables, order):
    machine = amd_machine(tmp_path, amd.MI210, amd.MI350X, amd.MI308X_PARTITION)
    gpus = devices(machine, **{f"{name}_VISIBLE_DEVICES": value for name, value in variables.items()})["gpus"]
    assert [(gpu["ordinal"], gpu["pci_address"][6]) for gpu in gpus] == list(enumerate(order))


@pytest.mark.parametrize(
    "name, value", [("ROCR", ""), ("ROCR", "GPU-"), ("HIP", ""), ("HIP", "-1"), ("CUDA", "1")]
)
def test_hidden(tmp_path, name, value):
    env = {f"{name}_VISIBLE_DEVICES": value}
    expect(amd_machine(tmp_path, amd.MI210), "hidden", f'{name}_VISIBLE_DEVICES="{value}"', "Unset", env=env)


@pytest.mark.parametrize(
    "gpus, noretry, xnack, sign",
    [
        ([amd.MI210], -1, "1", "+"),
        ([amd.MI210], -1, "true", "-"),
        ([amd.MI210], 0, "", "+"),
        ([amd.MI210], 0, "0", "-"),
        ([amd.MI210], 1, "1", "+"),
        ([amd.MI100], -1, "1", "-"),
        ([amd.MI100], 0, "1", "+"),
        ([amd.MI210, amd.RYZEN_GRAPHICS], -1, "1", "-"),
    ],
)
def test_xnack_is_as_the_kernel_would_set_it(tmp_path, gpus, noretry, xnack, sign):
    machine = amd_machine(tmp_path, *gpus)
    machine.write("sys/module/amdgpu/parameters/noretry", f"{noretry}\n")
    assert targets_of(machine, HSA_XNACK=xnack)[0].endswith(f":sramecc+:xnack{sign}")


def test_the_override(tmp_path):
    machine = amd_machine(tmp_path, amd.RX_6700)
    override = "HSA_OVERRIDE_GFX_VERSION"
    assert run("check", "--targets", "gfx1030", env=machine.env).returncode == 1
    done = run("check", "--targets", "gfx1030", env={**machine.env, override: "10.3.0"})
    assert done.returncode == 0 and "gfx1031 pass for gfx1030" in done.stdout and "unofficial" in done.stdout
    assert "cause" not in devices(machine, **{override: "10.3.1"})
    expect(machine, "driver-error", "whose code it cannot run", f"Unset {override}", env={override: "11.0.0"})
    for wrong in ("gfx1030", "10.3", ""):
        expect(machine, "driver-error", "is not a version", "10.3.0", env={override: wrong})


def test_an_override_for_each_gpu(tmp_path):
    machine = amd_machine(tmp_path, amd.RYZEN_GRAPHICS, amd.W7500)
    report = devices(machine, HSA_OVERRIDE_GFX_VERSION="11.0.0")
    assert [(gpu["ordinal"], gpu["capability"]) for gpu in report["gpus"]] == [(1, "gfx1100")]
    assert "gfx1036 pass for gfx1100, whose code it cannot run" in report["cause"]
    both = targets_of(machine, HSA_OVERRIDE_GFX_VERSION="11.0.0", HSA_OVERRIDE_GFX_VERSION_1="10.3.0")
    assert both == ["gfx1030", "gfx1100"]


@pytest.mark.parametrize("node", ["kfd", "dri/renderD128"])
def test_the_render_group(tmp_path, node):
    machine = amd_machine(tmp_path, amd.MI210)
    (machine.root / "dev" / node).chmod(0o400)
    expect(machine, "no-permission", f"/dev/{node}", "usermod -aG render", preexec_fn=obey_file_modes)
    machine.write(".dockerenv")
    expect(machine, "no-permission", f"/dev/{node}", "--group-add", preexec_fn=obey_file_modes)


@pytest.mark.parametrize("node, words", [("kfd", "/dev/kfd"), ("dri/renderD128", "/dev/dri")])
def test_a_missing_node(tmp_path, node, words):
    machine = amd_machine(tmp_path, amd.MI210)
    (machine.root / "dev" / node).unlink()
    expect(machine, "no-device", words, "dmesg")
    machine.write(".dockerenv")
    for _ in ("the topology shows the GPU", "the cgroup withholds it"):
        expect(machine, "no-device", "container was started without", "--device /dev/kfd --device /dev/dri")
        machine.write(f"{NODES}/1/properties")


def test_the_gpus_of_other_jobs_are_not_counted(tmp_path):
    machine = amd_machine(tmp_path, amd.MI210, amd.W7500, amd.RX_6700)
    machine.write(f"{NODES}/1/properties")
    (machine.root / "dev/dri/renderD129").unlink()
    assert targets_of(machine, ROCR_VISIBLE_DEVICES="0") == ["gfx1031"]


@pytest.mark.parametrize(
    "holder, state, fix",
    [
        (None, "no-driver", "modprobe amdgpu"),
        ("vfio-pci", "no-driver", "Unbind"),
        ("amdgpu", "no-device", "kfd"),
    ],
)
def test_a_card_that_the_kernel_does_not_list(tmp_path, holder, state, fix):
    machine = FakeMachine(tmp_path, **NO_DRIVER)
    machine.add_pci_device(driver=holder, vendor="0x1002", kind="0x120000")
    assert "NVIDIA" not in str(expect(machine, state, "AMD GPU", fix))


@pytest.mark.parametrize(
    "targets, gpus, status", [("sm_90", ["9.0"], 0), ("gfx1036", ["gfx1036"], 0), ("gfx1100", ["gfx1036"], 1)]
)
def test_with_both_vendors_a_binary_is_judged_on_its_own(tmp_path, targets, gpus, status):
    machine = add_amd_gpus(FakeMachine(tmp_path, [h200()]), amd.RYZEN_GRAPHICS)
    assert targets_of(machine) == ["9.0", "gfx1036"]
    line = run("devices", "--quick", "--json", env=machine.env).stdout
    for options in ([], ["--fleet", "-"]):
        report, found = run_json("check", "--targets", targets, *options, env=machine.env, input=line)
        assert ([result["gpu"] for result in report["results"]], found) == (gpus, status)
        flags = run("flags", *options, env=machine.env, input=line).stdout
        assert flags == run("flags", "--gpu", "9.0", "--driver", "580").stdout


def test_in_a_fleet_a_machine_with_only_the_other_vendor_fails():
    graphics = ("AMD Radeon Graphics", "gfx1036")
    text = record("both", A100, graphics) + record("amd", graphics) + record("nvidia", A100)
    report, status = run_json("check", "--targets", "sm_80", "--fleet", "-", input=text)
    assert groups_of(report) == [
        ("8.0", "12.2", "native", ["both", "nvidia"]),
        ("gfx1036", None, "fails", ["amd"]),
    ]
    assert (report["fleet"]["slurm_exclude"], status) == ("amd", 1)


@pytest.mark.parametrize("gpu, state, count", [(amd.RYZEN_GRAPHICS, "driver-error", 0), (amd.MI210, "ok", 1)])
def test_only_an_amd_card_makes_up_for_a_broken_nvidia_driver(tmp_path, gpu, state, count):
    report = devices(add_amd_gpus(FakeMachine(tmp_path, [h200()], faults={"cuInit": 802}), gpu))
    assert (report["state"], len(report["gpus"])) == (state, count) and "fabricmanager" in report["fix"]


@pytest.mark.parametrize("gpu, is_told", [(amd.RYZEN_GRAPHICS, False), (amd.MI210, True)])
def test_beside_a_working_nvidia_gpu_only_a_card_has_its_faults_told(tmp_path, gpu, is_told):
    machine = add_amd_gpus(FakeMachine(tmp_path, [h200()]), gpu)
    shutil.rmtree(machine.root / "dev/dri")
    report = devices(machine)
    assert (report["state"], len(report["gpus"]), "cause" in report) == ("ok", 1, is_told)


@pytest.mark.parametrize(
    "targets, gpu, version",
    [
        ("gfx900;gfx906;gfx1030", "rx 6600", "10.3.0"),
        ("gfx1030;gfx1100;gfx1102", "gfx1151", "11.0.0"),
        ("gfx1100;gfx1101;gfx1102", "gfx1103", "11.0.2"),
        ("gfx1100;gfx1150;gfx1151", "gfx1152", "11.5.0"),
        ("gfx900;gfx906", "gfx90c", "9.0.0"),
        ("gfx1201", "gfx1200", "12.0.1"),
        ("gfx1030", "gfx1100", None),
        ("gfx1030", "gfx1010", None),
        ("gfx1150", "gfx1100", None),
        ("gfx908;gfx906", "gfx90a", None),
        ("sm_80", "gfx1031", None),
    ],
)
def test_the_override_is_offered_for_a_near_processor(targets, gpu, version):
    advice = advice_of(check_targets(targets, gpu=gpu))
    assert (
        f"HSA_OVERRIDE_GFX_VERSION={version}," in advice and "unofficial" in advice
        if version
        else "HSA_" not in advice
    )


@pytest.mark.parametrize(
    "targets, gpu, fix",
    [
        ("gfx90a:xnack+", "gfx90a:sramecc+:xnack-", "Fix: turn xnack on with HSA_XNACK=1."),
        ("gfx90a:xnack-", "gfx90a:sramecc+:xnack+", "Fix: turn xnack off with HSA_XNACK=0."),
        ("gfx908:xnack+", "gfx908:sramecc+:xnack-", "HSA_XNACK=1, after booting with amdgpu.noretry=0."),
        ("gfx906:sramecc-;gfx900", "gfx906:sramecc+:xnack-", "Fix: turn sramecc off"),
        ("gfx90a:sramecc+:xnack+", "gfx90a:sramecc-:xnack-", "HSA_XNACK=1, and turn sramecc on"),
        ("gfx1010:xnack+", "gfx1010:xnack-", "Fix: install"),
    ],
)
def test_where_only_a_feature_differs_the_fix_is_to_switch_it(targets, gpu, fix):
    advice = advice_of(check_targets(targets, gpu=gpu))
    assert fix in advice and "OVERRIDE" not in advice


def test_a_c_program_sees_amd_gpus_only_if_it_asks(tmp_path):
    def probe(machine, kind):
        command = [BUILD / "tests/machine/probe_in_process", kind]
        words = subprocess.run(command, env=machine.env, capture_output=True, text=True).stdout.split()
        return words[1], [word.partition("=")[0] for word in words[4:]]

    alone, both = amd_machine(tmp_path, amd.MI210), add_amd_gpus(FakeMachine(tmp_path, [h200()]), amd.MI210)
    assert [probe(alone, "full"), probe(alone, "amd")] == [("no-driver", []), ("ok", ["0"])]
    assert [probe(both, "full"), probe(both, "amd")] == [("ok", ["0"]), ("ok", ["0", "0"])]


def rocm_package(env, targets, name="solver"):
    env.install(name, "1", {f"{name}/lib{name}.so": hip_object(bundle(targets))})


def test_doctor_on_an_amd_machine(tmp_path):
    machine, env = amd_machine(tmp_path, amd.RX_6700), Environment(tmp_path / "env")
    rocm_package(env, "gfx1030")
    assert (
        "HSA_OVERRIDE_GFX_VERSION=10.3.0"
        in only_finding(env.doctor(gpu=None, env=machine.env), "no-code")["fix"]
    )
    report = env.doctor(gpu=None, env={**machine.env, "HSA_OVERRIDE_GFX_VERSION": "10.3.0"})
    assert statuses(report) == {"solver": "ok"} and only_finding(report, "machine", "warning")
    report = env.doctor(gpu=None, env={**machine.env, "HIP_VISIBLE_DEVICES": "3"})
    assert only_finding(report, "machine")["command"] == "unset HIP_VISIBLE_DEVICES"


def test_doctor_switches_a_feature(tmp_path):
    machine, env = amd_machine(tmp_path, amd.MI210), Environment(tmp_path / "env")
    rocm_package(env, "gfx90a:xnack+")
    assert only_finding(env.doctor(gpu=None, env=machine.env), "no-code")["fix"].startswith("Turn xnack on")


def test_doctor_on_a_machine_with_both_vendors(tmp_path):
    machine = add_amd_gpus(FakeMachine(tmp_path, [h200()]), amd.RYZEN_GRAPHICS)
    cuda, rocm = Environment(tmp_path / "cuda"), Environment(tmp_path / "rocm")
    cuda.install_torch()
    rocm_package(rocm, "gfx1036")
    for env, name in ((cuda, "torch"), (rocm, "solver")):
        report = env.doctor(gpu=None, env=machine.env)
        assert (statuses(report), report["findings"]) == ({name: "ok"}, [])
    rocm_package(cuda, "gfx1036")
    assert statuses(cuda.doctor(gpu=None, env=machine.env)) == {"torch": "ok", "solver": "unknown"}
