"""Specs and the command's reports, against the fake driver."""

import json
import platform
import socket

import pytest
from command import run, run_json
from fake_driver import EIGHT_MIXED, FASTEST_FIRST, FakeMachine, gpu, h200, read_table, uuid_of


def test_specs_of_the_recorded_h200(tmp_path):
    machine = FakeMachine(tmp_path, [h200()])
    report, status = run_json("devices", env=machine.env)
    assert (report["state"], status) == ("ok", 0)
    library = str(machine.libraries / "libcuda.so.1")
    assert report["driver"] == {"version": "580.178.04", "cuda": "13.0", "library": library}
    yes = "ecc_enabled concurrent_kernels can_map_host_memory unified_addressing managed_memory"
    yes += " compute_preemption cooperative_launch cooperative_multi_device_launch"
    assert report["gpus"][0] == {
        "name": "NVIDIA H200",
        "capability": "9.0",
        "generation": "Hopper",
        "ordinal": 0,
        "nvml_index": 0,
        "uuid": uuid_of(0),
        "pci_address": "0000:10:06.0",
        "total_memory_bytes": 150109880320,
        "installed_memory_bytes": 143771 << 20,
        "free_memory_bytes": 100 << 30,
        "multiprocessors": 132,
        "cores_per_multiprocessor": 128,
        "cores": 16896,
        "clock_khz": 1980000,
        "memory_clock_khz": 3201000,
        "memory_bus_bits": 6016,
        "peak_bandwidth_bytes_per_second": 4814304000000,
        "l2_cache_bytes": 60 << 20,
        "constant_memory_bytes": 64 << 10,
        "shared_memory_per_block_bytes": 48 << 10,
        "shared_memory_per_block_optin_bytes": 227 << 10,
        "shared_memory_per_multiprocessor_bytes": 228 << 10,
        "registers_per_block": 65536,
        "registers_per_multiprocessor": 65536,
        "warp_size": 32,
        "max_threads_per_block": 1024,
        "max_threads_per_multiprocessor": 2048,
        "max_blocks_per_multiprocessor": 32,
        "max_block": [1024, 1024, 64],
        "max_grid": [2147483647, 65535, 65535],
        "max_texture_1d": 131072,
        "max_texture_2d": [131072, 65536],
        "max_texture_3d": [16384, 16384, 16384],
        "max_texture_1d_layered": [32768, 2048],
        "max_texture_2d_layered": [32768, 32768, 2048],
        "max_pitch_bytes": 2147483647,
        "texture_alignment_bytes": 512,
        "surface_alignment_bytes": 512,
        "copy_engines": 3,
        "compute_mode": "default",
        **dict.fromkeys(["mig_enabled", "integrated", "kernel_time_limit", "tcc_driver"], False),
        **dict.fromkeys(yes.split(), True),
    }
    assert not [call for call in machine.calls() if "Ctx" in call]


def test_text_gives_units(tmp_path):
    env = FakeMachine(tmp_path, [h200()]).env
    lines = {" ".join(line.split()) for line in run("devices", "--attributes", env=env).stdout.splitlines()}
    assert lines >= {
        "GPU 0: NVIDIA H200 (9.0, Hopper)",
        "L2 cache 60.0 MiB",
        "Clock 1980 MHz",
        "Peak bandwidth 4814.3 GB/s",
        "Largest block 1024 x 1024 x 64",
        "ECC yes",
        "Attribute 131 -1",
    }
    brief = run("devices", "--quick", env=env).stdout.splitlines()
    assert brief[0].endswith(", driver 580.178.04 (CUDA 13.0): ok")
    assert brief[1:] == ["GPU 0: NVIDIA H200 (9.0, Hopper), 139.8 GiB, 100.0 GiB free"]


def test_attributes_by_number_include_ones_that_have_no_name_yet(tmp_path):
    machine = FakeMachine(tmp_path, [h200(**{"300": 7})])
    recorded = {key: int(value) for key, value in read_table("h200.tsv")[3:] if "error" not in value}
    attributes = run_json("devices", "--attributes", env=machine.env)[0]["gpus"][0]["attributes"]
    assert attributes == {**recorded, "33": 0x10, "300": 7}


def test_what_an_old_driver_lacks_is_absent(tmp_path):
    lacking = {str(number): "error 1" for number in (36, *range(97, 148))}
    machine = FakeMachine(
        tmp_path, [gpu("Tesla K80", "3.7", **lacking)], driver="440.33", cuda="10.2", old=True
    )
    specs = run_json("devices", env=machine.env)[0]["gpus"][0]
    assert (specs["cores_per_multiprocessor"], specs["free_memory_bytes"]) == (192, 100 << 30)
    assert not specs.keys() & {
        "max_blocks_per_multiprocessor",
        "mig_enabled",
        "peak_bandwidth_bytes_per_second",
    }
    assert "opt-in" not in run("devices", env=machine.env).stdout
    assert run("devices", "--nvml-only", env=machine.env).stdout.endswith("(3.7, Kepler), 100.0 GiB free\n")


def test_a_gpu_newer_than_the_tables_has_no_guessed_cores(tmp_path):
    specs = run_json("devices", env=FakeMachine(tmp_path, [gpu("NVIDIA Future", "19.0")]).env)[0]["gpus"][0]
    assert specs["capability"] == "19.0" and not specs.keys() & {"cores", "generation"}


@pytest.mark.parametrize("old", [False, True])
def test_a_context_is_made_when_asked_and_is_released(tmp_path, old):
    machine = FakeMachine(tmp_path, [h200()], old=old)
    specs = run_json("devices", "--context", env=machine.env)[0]["gpus"][0]
    assert specs["free_memory_bytes"] == (100 << 30) - (512 << 20)
    steps = [call.replace("_v2", "") for call in machine.calls() if "Ctx" in call]
    assert steps == [
        "cuDevicePrimaryCtxRetain",
        "cuCtxPushCurrent",
        "cuCtxPopCurrent",
        "cuDevicePrimaryCtxRelease",
    ]


def test_quick_json_is_one_short_line_and_needs_no_cuinit(tmp_path):
    machine = FakeMachine(tmp_path, [h200()])
    (line,) = run("devices", "--quick", "--json", env=machine.env).stdout.splitlines()
    assert json.loads(line) == {
        "schema": 1,
        "host": socket.gethostname(),
        "processor": platform.machine(),
        "state": "ok",
        "driver": {"version": "580.178.04", "cuda": "13.0"},
        "gpus": [{"name": "NVIDIA H200", "capability": "9.0"}],
    }
    assert "cuInit" not in machine.calls()


def test_eight_mixed_gpus(tmp_path):
    machine = FakeMachine(tmp_path, EIGHT_MIXED)
    gpus = run_json("devices", env=machine.env)[0]["gpus"]
    assert [specs["nvml_index"] for specs in gpus] == FASTEST_FIRST
    assert [specs["capability"] for specs in gpus] == [
        "9.0",
        "12.0",
        "8.9",
        "8.0",
        "8.0",
        "7.5",
        "7.0",
        "6.1",
    ]
    assert [specs["cores_per_multiprocessor"] for specs in gpus] == [128, 128, 128, 64, 64, 64, 64, 128]
    assert [specs["peers"] for specs in gpus] == [[], [], [], [4], [3], [], [], []]
    assert "Peer access GPU 4" in " ".join(run("devices", env=machine.env).stdout.split())


@pytest.mark.parametrize(
    "function, fault, words",
    [("cuInit", "crash", "Aborted"), ("load", "crash", "Aborted"), ("cuDeviceGetName", "exit", "status 7")],
)
def test_survives_a_crash(tmp_path, function, fault, words):
    report, status = run_json("devices", env=FakeMachine(tmp_path, [h200()], faults={function: fault}).env)
    assert (report["state"], report["gpus"], status) == ("driver-crashed", [], 1)
    assert words in report["cause"]


@pytest.mark.parametrize("function", ["cuInit", "nvmlInit_v2"])
def test_survives_a_hang(tmp_path, function):
    machine = FakeMachine(tmp_path, [h200()], faults={function: "hang"})
    report, status = run_json("devices", env={**machine.env, "KERNFIT_DRIVER_TIMEOUT": "0.2"})
    assert (report["state"], status) == ("driver-hung", 1)
    assert "0.2 s" in report["cause"] and "KERNFIT_DRIVER_TIMEOUT" in report["fix"]


def test_a_crash_of_nvml_alone_does_not_hide_a_working_gpu(tmp_path):
    machine = FakeMachine(tmp_path, [h200()], faults={"nvmlInit_v2": "crash"})
    assert run_json("devices", "--quick", env=machine.env)[0]["gpus"][0]["name"] == "NVIDIA H200"
    assert run_json("devices", "--nvml-only", env=machine.env)[0]["state"] == "driver-crashed"


def test_what_a_driver_prints_or_names_cannot_spoil_the_report(tmp_path):
    machine = FakeMachine(tmp_path, [h200(name="GPU\x1b[2J")], faults={"cuInit": "print"})
    assert run_json("devices", env=machine.env)[0]["state"] == "ok"
    assert "GPU\\x1b[2J" in run("devices", env=machine.env).stdout
    assert '"\\x1b[2J"' in run("devices", env={**machine.env, "CUDA_VISIBLE_DEVICES": "\x1b[2J"}).stdout


@pytest.mark.parametrize("faults", [{}, {"nvmlInit_v2": 999}])
def test_too_many_gpus_are_refused(tmp_path, faults):
    gpus = [{"name": "x", "75": 9, "76": 0}] * 129
    done = run("devices", "--quick", env=FakeMachine(tmp_path, gpus, faults=faults).env)
    assert done.returncode == 2 and "more than 128 GPUs" in done.stderr


@pytest.mark.parametrize(
    "arguments, env, words",
    [
        (["file.so"], {}, "file.so"),
        (["--quick", "--context"], {}, "full probe"),
        (["--fast"], {}, "--fast"),
        ([], {"KERNFIT_DRIVER_TIMEOUT": "soon"}, "soon"),
        ([], {"KERNFIT_DRIVER_TIMEOUT": "nan"}, "nan"),
    ],
)
def test_wrong_calls(arguments, env, words):
    done = run("devices", *arguments, env=env)
    assert (done.returncode, done.stdout) == (2, "") and words in done.stderr
