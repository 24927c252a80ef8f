"""The start-up check judges the code that it was asked about, and no one else's."""

import subprocess

import forge
import pytest
from c_examples import build_example, program_of
from command import BUILD, ROOT, run
from fake_driver import FakeMachine, gpu, h200
from tune import NVCC

from runtime import lines_of, needs_plain_build

LINKED = [f"-I{ROOT}/include", BUILD / "libkernfit.a", "-lzstd", "-llz4"]
T4 = gpu("Tesla T4", "7.5")


def answers(program, tmp_path):
    return [lines_of(program, env=FakeMachine(tmp_path, [each]).env)[0] for each in (h200(), T4)]


@needs_plain_build
@pytest.mark.parametrize("flags", ["-fno-pie -no-pie", "-fno-pie -no-pie -fno-plt -Wl,-z,now", "-fpie -pie"])
@pytest.mark.parametrize("hashes", ["gnu", "sysv"])
def test_an_exported_address_stands_for_the_library_that_defines_it(tmp_path, flags, hashes):
    (tmp_path / "lib.c").write_text("""#include <kernfit/startup.h>
        char object[8] = "x";
        int by_function(void) { return kf_usable_device(by_function, 0, 0); }
        int by_object(void) { return kf_usable_device(object + 1, 0, 0); }""")
    (tmp_path / "app.c").write_text("""#include <stdio.h>
        extern char object[];
        int by_function(void), by_object(void), (*volatile call)(void);
        int main(void) { call = by_function; printf("%d %d %c\\n", call(), by_object(), *object); }""")
    options = ["-fPIC", f"-Wl,--hash-style={hashes}", tmp_path / "lib.c", *LINKED, "-lc", "-lgcc"]
    library = forge.shared_library(tmp_path / "libsolver.so", forge.module("sm_90"), flags=options)
    command = [
        "cc",
        *flags.split(),
        tmp_path / "app.c",
        library,
        f"-Wl,-rpath,{tmp_path}",
        "-o",
        tmp_path / "app",
    ]
    subprocess.run(command, check=True)
    assert answers(tmp_path / "app", tmp_path) == ["0 0 x", "-1 -1 x"]


@needs_plain_build
@pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
def test_a_static_library_asks_about_its_own_modules(tmp_path):
    """The library's first file fits both GPUs and its second only one. The application's fits neither."""
    start = "#include <kernfit/startup.h>\nKF_MODULE_OF(solver);\n"
    asks = "int device() { return kf_usable_device_for(KF_MODULES(solver), 0, 0); }"
    main = 'int device(); int main() { printf("%d %d\\n", device(), kf_usable_device(0, 0, 0)); }'
    sources = {
        "one": (f"{start}__global__ void one() {{}}\n{asks}", ["-arch=sm_75"]),
        "two": (f"{start}__global__ void two() {{}}", ["-arch=sm_90"]),
        "app": (
            f"#include <kernfit/startup.h>\n#include <stdio.h>\n__global__ void k() {{}}\n{main}",
            ["-arch=sm_100"],
        ),
    }
    for name, (source, flags) in sources.items():
        (tmp_path / f"{name}.cu").write_text(source)
        subprocess.run(
            [NVCC, "-Werror=all-warnings", *flags, LINKED[0], "-c", f"{name}.cu"], cwd=tmp_path, check=True
        )
    for linker in ("bfd", "lld"):
        options = f"-Xcompiler=-fuse-ld={linker}", "-Xlinker=--gc-sections"
        subprocess.run([NVCC, *options, "app.o", "one.o", "two.o", *LINKED], cwd=tmp_path, check=True)
        assert answers(tmp_path / "a.out", tmp_path) == ["0 -1", "-1 -1"]


def test_one_call_prints_what_devices_prints(tmp_path):
    statements = """kf_error error;
        if (kf_print_device(0, &error) || kf_print_device(1, &error)) puts(error.message);
    """
    build_example(program_of(statements), tmp_path / "specs")
    env = FakeMachine(tmp_path, [h200()]).env
    *printed, complaint = lines_of(tmp_path / "specs", env=env)
    assert len(printed) > 20 and complaint == "there is no GPU 1; the last is 0"
    assert run("devices", env=env).stdout.splitlines()[-len(printed) :] == printed
