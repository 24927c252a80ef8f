"""The CMake function kernfit_check, in a project that is really built."""

import subprocess

import pytest
from command import KERNFIT, ROOT
from fleets import A100, T4, record
from forge import host_object, module


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Builds a library for sm_80 and compute_80 under a gate. Gives whether that passed, and the output."""
    folder = tmp_path_factory.mktemp("a project")
    (folder / "kernels.o").write_bytes(host_object(module("sm_80 compute_80")))
    (folder / "host.c").write_text("int answer;\n")

    def attempt(gate, **files):
        for name, text in files.items():
            (folder / name).write_text(text)
        (folder / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.21)
            project(solver C)
            add_executable(kernfit::command IMPORTED)
            set_target_properties(kernfit::command PROPERTIES IMPORTED_LOCATION "{KERNFIT}")
            include("{ROOT}/cmake/KernfitCheck.cmake")
            add_library(solver SHARED host.c kernels.o)
            add_library(plain SHARED host.c)
            {gate}
        """)
        done = subprocess.run(
            "cmake -B build && cmake --build build", shell=True, cwd=folder, capture_output=True, text=True
        )
        return done.returncode == 0, " ".join((done.stdout + done.stderr).split())

    return attempt


@pytest.mark.parametrize(
    "gate, passes, words",
    [
        ('solver GPUS 8.0 "GeForce RTX 4090" h100 DRIVER 550', True, "(8.9), driver 550 (CUDA 12.4): native"),
        ("TARGET solver GPUS 8.0 STRICT", True, ": native"),
        ("solver GPUS 8.0 t4", False, "arch=compute_75,code=sm_75"),
        ("solver GPUS 8.0) \n kernfit_check(solver GPUS t4", False, "(7.5): fails"),
        ("solver GPUS h100 DRIVER 535", False, "driver 535 (CUDA 12.2): fails"),
        ("solver GPUS h100 DENY jit", False, ": jit"),
        ("plain GPUS 8.0", False, "No device code"),
        ("solver", False, "needs GPUS, FLEET or BASELINE"),
        ("solver GPU 8.0", False, "does not take 'GPU;8.0'"),
        ("solver GPUS 8.0 DRIVER", False, "DRIVER needs a value"),
        ("absent GPUS 8.0", False, "'absent' is not a target"),
    ],
)
def test_gate(build, gate, passes, words):
    passed, output = build(f"kernfit_check({gate})")
    assert passed == passes and words in output


def test_the_gate_runs_again_when_nothing_is_linked(build):
    gate = "kernfit_check(solver FLEET fleet)"
    assert [build(gate, fleet=record("n", card))[0] for card in (A100, T4, T4)] == [True, False, False]


def test_a_gate_without_the_command_stops_at_configure_time(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(solver NONE)
        include("{ROOT}/cmake/KernfitCheck.cmake")
        add_custom_target(solver)
        kernfit_check(solver GPUS 8.0)
    """)
    done = subprocess.run(["cmake", "-B", "build"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode != 0 and "KERNFIT_BUILD_COMMAND=ON" in done.stderr
