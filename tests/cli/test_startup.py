"""The start-up check, inside a process, against the fake driver."""

import shutil
import subprocess

import pytest
from command import BUILD, ROOT
from fake_driver import EIGHT_MIXED, FASTEST_FIRST, FakeMachine, gpu, h200, needs_no_real_driver
from forge import module, shared_library, without_section_headers
from programs import ANSWERS, built_programs, needs_nvcc
from recorded import ERRORS

from runtime import (
    EXAMPLES,
    check_inside,
    lines_of,
    needs_examples,
    needs_plain_build,
    startup_check,
    startup_rows,
    usable_device,
)

A100 = gpu("NVIDIA A100", "8.0")
T4 = gpu("Tesla T4", "7.5")
CUDART_MARK = b"/cudart.shm."


@pytest.fixture
def library(tmp_path):
    def build(*targets, name="libsolver.so", **options):
        modules = [module(words, f"kernel{number}") for number, words in enumerate(targets)]
        return shared_library(tmp_path / name, *modules, **options)

    return build


@pytest.fixture
def hopper(tmp_path):
    return FakeMachine(tmp_path, [h200()])


@pytest.mark.parametrize(
    ("targets", "device", "verdict", "why"),
    [
        (["sm_80 sm_90"], 0, "native", ""),
        (["sm_80 compute_80"], 0, "jit", ""),
        (["sm_80"], -1, "fails", "libsolver.so cannot run on NVIDIA H200 (9.0). It holds machine code"),
        (["sm_90", "sm_80"], -1, "partial", "libsolver.so runs only in part on NVIDIA H200 (9.0)."),
        ([], -1, "none", "libsolver.so holds no CUDA kernel."),
    ],
)
def test_library_opened_with_dlopen(library, hopper, targets, device, verdict, why):
    file = library(*targets)
    full = startup_check(file, env=hopper.env)
    assert usable_device(file, env=hopper.env) == (device, full.why)
    assert (full.device, full.gpus[0].verdict) == (device, verdict)
    assert full.why.startswith(why) and bool(full.why) == bool(why)
    assert "cuDevicePrimaryCtxRetain" not in hopper.calls()


def test_file_with_no_sections_that_is_deleted_once_loaded(library, hopper):
    file = library("sm_90")
    file.write_bytes(without_section_headers(file.read_bytes()))
    assert usable_device(file, env=hopper.env, words="delete") == (0, "")
    assert not file.exists()


def test_null_stands_for_every_loaded_binary(library, hopper):
    fits, unfit = library("sm_90", name="libfits.so"), library("sm_80", name="libunfit.so")
    assert usable_device(fits, unfit, env=hopper.env)[0] == 0
    assert usable_device(fits, env=hopper.env, words="at=all")[0] == 0
    (answer,) = startup_check(fits, unfit, env=hopper.env, words="at=all").gpus
    assert (answer.usable, answer.binary, answer.cuda_error) == (False, str(unfit), 209)
    assert usable_device(env=hopper.env, words="at=all") == (-1, "No loaded binary holds a CUDA kernel.")


def test_address_in_no_binary(hopper):
    device, why = usable_device(env=hopper.env, words="at=heap")
    assert device == -1 and "lies in no loaded binary" in why


@pytest.mark.parametrize(("size", "why"), [(0, ""), (1, ""), (10, "libsolver")])
def test_reason_is_cut_to_fit(library, hopper, size, why):
    assert usable_device(library("sm_80"), env=hopper.env, words=f"why_size={size}") == (-1, why)


@needs_no_real_driver
def test_no_driver(library):
    device, why = usable_device(library("sm_90"))
    assert device == -1 and "driver" in why


def test_hidden_gpus(library, hopper):
    device, why = usable_device(library("sm_90"), env={**hopper.env, "CUDA_VISIBLE_DEVICES": ""})
    assert device == -1 and "CUDA_VISIBLE_DEVICES" in why


def test_driver_too_old_for_a_static_runtime(tmp_path):
    strings = b"\0".join([b"cuCtxGetDevice_v2", CUDART_MARK, b""])
    file = shared_library(tmp_path / "lib.so", module("sm_90", toolkit="13.0"), data=strings)
    old = FakeMachine(tmp_path, [h200()], driver="570.86.10", cuda="12.8")
    (answer,) = startup_check(file, env=old.env).gpus
    assert (answer.verdict, answer.cuda_error) == ("fails", 35) and "CUDA 13 runtime" in answer.why


@pytest.mark.parametrize(
    ("targets", "words", "usable"),
    [
        (["compute_80"], "refuse_jit", False),
        (["sm_90 compute_80"], "refuse_jit", True),
        (["sm_90", "sm_80"], "accept_partial", True),
        (["compute_80", "sm_80"], "accept_partial refuse_jit", False),
        (["sm_80"], "accept_partial", False),
        (["sm_90", "sm_80"], "kernel=kernel0", True),
        (["sm_90", "sm_80"], "kernel=kernel1", False),
        (["sm_90"], "kernel=absent", False),
    ],
)
def test_policy(library, hopper, targets, words, usable):
    answer = startup_check(library(*targets), env=hopper.env, words=words)
    assert (answer.device, answer.on_any, answer.why == "") == (0 if usable else -1, usable, usable)


@pytest.mark.parametrize(
    ("targets", "device", "on_every", "asks_driver"),
    [
        ("compute_60", 0, True, False),
        ("sm_35", -1, False, False),
        ("sm_75", FASTEST_FIRST.index(0), False, True),
        ("sm_80", FASTEST_FIRST.index(5), False, True),
    ],
)
def test_unlike_gpus_need_cuinit_only_for_an_ordinal(
    library, tmp_path, targets, device, on_every, asks_driver
):
    machine = FakeMachine(tmp_path, EIGHT_MIXED)
    answer = startup_check(library(targets), env=machine.env, words="earlier_probe")
    assert (answer.device, answer.on_any, answer.on_every) == (device, device >= 0, on_every)
    assert ("cuInit" in machine.calls()) == asks_driver


def test_ordinal_counts_visible_gpus(library, tmp_path):
    env = {**FakeMachine(tmp_path, [T4, A100, h200(speed=900)]).env, "CUDA_VISIBLE_DEVICES": "2,0"}
    assert usable_device(library("sm_90"), env=env) == (1, "")
    assert usable_device(library("sm_80"), env=env)[0] == -1


def test_never_init_says_what_it_cannot_know(library, tmp_path):
    machine = FakeMachine(tmp_path, [T4, A100])
    answer = startup_check(library("sm_75"), env=machine.env, words="earlier_probe never_init")
    assert (answer.device, answer.on_any, answer.on_every) == (-1, True, False)
    assert "Only cuInit can tell the ordinal" in answer.why and "cuInit" not in machine.calls()


def test_gpu_that_forbids_contexts_is_passed_over(library, tmp_path):
    machine = FakeMachine(tmp_path, [h200(**{"20": 2}), h200()])
    assert usable_device(library("sm_90"), env=machine.env) == (1, "")


@pytest.mark.parametrize(
    ("faults", "why"),
    [
        ({}, ""),
        ({"cuModuleLoadDataEx": 200}, "a trial load failed with CUDA error 200"),
        ({"cuFuncLoad": 500}, "a trial load failed with CUDA error 500"),
        ({"cuDevicePrimaryCtxRetain": 2}, "the driver gives no context"),
    ],
)
def test_confirming_by_a_trial_load(library, tmp_path, faults, why):
    machine = FakeMachine(tmp_path, [h200()], faults=faults)
    answer = startup_check(library("sm_80 sm_90"), env=machine.env, words="confirm")
    assert answer.device == (-1 if faults else 0) and why in answer.why
    assert faults or machine.calls().count("0:sm_90") == machine.calls().count("cuModuleUnload") == 1


def test_confirm_excludes_never_init(library, hopper):
    ((word, _, message),) = startup_rows("full confirm never_init", library("sm_90"), env=hopper.env)
    assert word == "error" and "excludes" in message


def test_compiled_targets_leave_out_the_empty_link(library):
    file = library("sm_80 sm_90a", "sm_80 compute_90", linked=[module("sm_52", [])])
    assert startup_rows("targets", file) == [["3", "sm_80", "sm_90a", "compute_90"]]
    assert startup_rows("targets capacity=1", file) == [["3", "sm_80"]]


@pytest.mark.parametrize("words", ["simple", "full", "full confirm", "full at=all", "targets"])
def test_threads_get_the_same_answer(library, tmp_path, words):
    file, env = library("sm_75", "sm_75 sm_80"), FakeMachine(tmp_path, [T4, A100]).env
    alone = startup_rows(words, file, env=env)
    assert startup_rows(f"{words} threads=8", file, env=env) == alone * 8


@needs_plain_build
@pytest.mark.parametrize("flags", ["-pie", "-no-pie", "-pie -Wl,--gc-sections,-z,noseparate-code"])
def test_stripped_executable(tmp_path, flags):
    (tmp_path / "fatbin").write_bytes(module("sm_80"))
    source = r"""#include <kernfit/startup.h>
        #include <stdio.h>
        __asm__(".section .nv_fatbin,\"aR\"; .balign 8; 0: .incbin \"fatbin\";"
                ".section .nvFatBinSegment,\"awR\"; .balign 8; .long 0x466243b1, 1; .quad 0b, 0; .text");
        int main(void) { return printf("%d\n", kf_usable_device((void *)main, NULL, 0)) < 0; }"""
    link = [f"-I{ROOT / 'include'}", f"-L{BUILD}", "-lkernfit", f"-Wl,-rpath,{BUILD}", *flags.split()]
    subprocess.run(
        ["cc", "-s", "-xc", "-", *link, "-o", "app"], input=source, text=True, cwd=tmp_path, check=True
    )
    assert lines_of(tmp_path / "app", env=FakeMachine(tmp_path, [A100]).env) == ["0"]
    assert lines_of(tmp_path / "app", env=FakeMachine(tmp_path, [T4]).env) == ["-1"]


@needs_nvcc
@needs_plain_build
@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["program"])
def test_inside_the_recorded_programs(answer, hopper, tmp_path):
    program = shutil.copy(built_programs() / answer["program"], tmp_path)
    subprocess.run(["strip", program], check=True)
    inside, _ = check_inside(program, hopper.env)
    assert (inside.verdict, inside.cuda_error) == (answer["verdict"], ERRORS[answer["second_kernel"]] or 0)
    assert inside.simple_device == (-1 if inside.cuda_error else 0)


@needs_examples
@needs_plain_build
@needs_no_real_driver
def test_example_falls_back_on_the_cpu(tmp_path):
    (no_driver,) = lines_of(EXAMPLES / "print_squares")
    assert no_driver.startswith("1 4 9 16 on the CPU. ") and "driver" in no_driver
    (unfit,) = lines_of(EXAMPLES / "print_squares", env=FakeMachine(tmp_path, [T4]).env)
    assert unfit.startswith("1 4 9 16 on the CPU. libsquares.so cannot run on Tesla T4 (7.5).")
