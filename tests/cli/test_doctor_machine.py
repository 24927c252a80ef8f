"""Faults of the machine that nvidia-smi does not show."""

import subprocess

import pytest
from fake_driver import FakeMachine, h200
from forged_environments import Environment, only_finding, statuses

DOCKER = "shm /dev/shm tmpfs rw,nosuid,size=65536k 0 0\n"
CGROUP = """#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int faccessat(int at, const char *path, int mode, int flags) {
    return mode && strstr(path, "nvidia") ? (errno = EPERM, -1) : syscall(SYS_faccessat, at, path, mode);
}"""


@pytest.fixture
def env(tmp_path):
    made = Environment(tmp_path / "env")
    made.install_torch()
    return made


@pytest.mark.parametrize(("error", "cure"), [(999, "nvidia_uvm"), (802, "fabricmanager")])
def test_a_driver_that_does_not_start_while_nvml_works(env, tmp_path, error, cure):
    report = env.doctor(gpu=None, env=FakeMachine(tmp_path, [h200()], faults={"cuInit": error}).env)
    assert cure in only_finding(report, "machine")["fix"] and statuses(report) == {"torch": "ok"}


def test_it_hides_no_fault_of_a_package(env, tmp_path):
    env.install_extension("kernels", "1.0", targets="sm_75")
    report = env.doctor(gpu=None, env=FakeMachine(tmp_path, [h200()], faults={"cuInit": 999}).env)
    assert [each["kind"] for each in report["findings"]] == ["machine", "no-code"]


@pytest.mark.parametrize(("mark", "cure"), [(".dockerenv", "Restart the container"), ("other", "scheduler")])
def test_a_cgroup_that_refuses_the_gpus(env, tmp_path, mark, cure):
    machine = FakeMachine(tmp_path, [h200()], faults={"cuInit": 100})
    machine.write(mark)
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "cgroup.so"],
        input=CGROUP.encode(),
        check=True,
    )
    preload = {"LD_PRELOAD": str(tmp_path / "cgroup.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert cure in env.doctor(gpu=None, env=machine.env | preload)["findings"][0]["fix"]


@pytest.mark.parametrize(
    ("gpus", "mounts", "variables", "warns"),
    [
        (2, DOCKER, {}, True),
        (1, DOCKER, {}, False),
        (2, DOCKER, {"NCCL_SHM_DISABLE": "1"}, False),
        (2, DOCKER + "tmpfs /dev/shm tmpfs rw,size=1048576k 0 0\n", {}, False),
        (2, DOCKER + "tmpfs /dev/shm tmpfs rw,nosuid 0 0\n", {}, False),
    ],
)
def test_shared_memory_for_nccl(env, tmp_path, gpus, mounts, variables, warns):
    machine = FakeMachine(tmp_path, [h200()] * gpus)
    machine.write("proc/mounts", mounts)
    report = env.doctor(gpu=None, env=machine.env | variables)
    assert (
        report["exit"] == 0 and ["--shm-size" in each["fix"] for each in report["findings"]] == [True] * warns
    )
