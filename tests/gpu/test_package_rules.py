"""Programs that try to pass by the rules for code that is meant for other GPUs, held against what they do."""

import itertools
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from command import run
from real_gpu import nvcc, own_arch

KERNEL = """__global__ void KERNEL() {}
extern "C" int launch(void) __asm__(LAUNCH);
int launch(void) { KERNEL<<<1, 1>>>(); return cudaGetLastError() ?: cudaDeviceSynchronize(); }
"""
MAIN = """#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
static int launch_file(const char *path) {
    cudaLibrary_t library;
    cudaKernel_t kernel;
    return cudaLibraryLoadFromFile(&library, path, 0, 0, 0, 0, 0, 0)
        ?: cudaLibraryGetKernel(&kernel, library, "k")
        ?: cudaLaunchKernel((void *)kernel, 1, 1, 0, 0, 0) ?: cudaDeviceSynchronize();
}
int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        const bool is_library = strstr(words[i], ".so");
        void *launch = dlsym(dlopen(is_library ? words[i] : 0, RTLD_NOW), is_library ? "launch0" : words[i]);
        printf("%d\\n", strstr(words[i], ".cubin") ? launch_file(words[i]) : ((int (*)(void))launch)());
    }
}
"""
NO_IMAGE = 209
GENERAL = "75 80 90 120"
CHOICES = ["75", "75", "90", "90"]


@pytest.fixture(autouse=True)
def needs_hopper():
    if own_arch() != "90":
        pytest.skip("these programs are built around a GPU of compute capability 9.0")


def compile_module(output, number, targets, *options):
    source = output.with_suffix(".cu")
    source.write_text(KERNEL)
    codes = [f"-gencode=arch=compute_{arch},code=sm_{arch}" for arch in targets.split()]
    nvcc(source, f"-DKERNEL=k{number}", f'-DLAUNCH="launch{number}"', *codes, *options, "-o", output)
    source.unlink()
    return output


def link(folder, *objects):
    (folder / "main.cu").write_text(MAIN)
    nvcc(folder / "main.cu", *objects, "-Xlinker=--export-dynamic", "-o", folder / "main")
    return folder / "main"


def errors_of(program, *words):
    return [int(line) for line in subprocess.check_output([program, *words], text=True).split()]


def statuses(path):
    return [run("check", path, *options).returncode for options in ([], ["--strict"])]


def program_of(folder, builds):
    with ThreadPoolExecutor(8) as pool:
        names = (folder / f"{number}.o" for number in itertools.count())
        objects = list(pool.map(lambda *each: compile_module(*each, "-c"), names, itertools.count(), builds))
    program = link(folder, *objects)
    return program, errors_of(program, *(f"launch{number}" for number in range(len(builds))))


@pytest.mark.parametrize(
    "builds",
    [
        [GENERAL, "80", "80"],
        [GENERAL, GENERAL, "80", "90"],
        ["80", "80", "90", "90"],
        ["80 90", "80 90", "75", "75"],
        [GENERAL, *CHOICES, "75 80"],
        ["80", *[GENERAL] * 16, *CHOICES],
    ],
    ids=["whole on 8.0", "lone slips", "none general", "leftovers", "stale", "static"],
)
def test_a_mis_built_program_does_not_pass_as_one_that_chooses(tmp_path, builds):
    program, errors = program_of(tmp_path, builds)
    assert errors == [0 if "90" in targets else NO_IMAGE for targets in builds]
    assert statuses(program) == [1, 1]


def test_a_program_that_has_a_choice_and_does_not_make_it_does_not_pass(tmp_path):
    program, errors = program_of(tmp_path, [GENERAL, *CHOICES])
    assert errors == [0, NO_IMAGE, NO_IMAGE, 0, 0] and statuses(program) == [1, 1]


@pytest.mark.parametrize("archs, expected", [("80 90", [0, 1]), ("80 86", [1, 1]), ("100 120", [1, 1])])
def test_loose_files_pass_only_if_one_loads(tmp_path, archs, expected):
    (tmp_path / "k.cu").write_text('extern "C" __global__ void k() {}')
    (tmp_path / "kernels").mkdir()
    files = {arch: tmp_path / "kernels" / f"{arch}.cubin" for arch in archs.split()}
    for arch, path in files.items():
        nvcc(tmp_path / "k.cu", "-cubin", f"-arch=sm_{arch}", "-o", path)
    assert errors_of(link(tmp_path), *files.values()) == [0 if arch == "90" else NO_IMAGE for arch in files]
    assert statuses(tmp_path / "kernels") == expected


@pytest.mark.parametrize(
    "core, extra, expected",
    [
        (GENERAL, "100a", [1, 1]),
        ("80", "100a", [1, 1]),
        (GENERAL, "100", [1, 1]),
        (GENERAL, "80 100a", [1, 1]),
    ],
)
def test_a_library_that_never_asks_for_its_gpu_is_not_set_aside(tmp_path, core, extra, expected):
    (tmp_path / "package").mkdir()
    libraries = [
        compile_module(tmp_path / "package" / name, 0, targets, "-shared", "-Xcompiler=-fPIC")
        for name, targets in (("core.so", core), ("extra.so", extra))
    ]
    assert errors_of(link(tmp_path), *libraries) == [0 if core == GENERAL else NO_IMAGE, NO_IMAGE]
    assert statuses(tmp_path / "package") == expected
