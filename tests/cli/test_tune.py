"""tune.h without a GPU: what each compiler makes of it, and the host's half."""

import re
import shutil
import subprocess

import pytest
from tune import (
    DEFAULT_ROW,
    EVERY_NVCC,
    EXAMPLE,
    INCLUDES,
    NVCC,
    ROWS,
    SOURCES,
    build_pair,
    nvrtc_ptx,
    output_of,
    reports_of,
)

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
LANGUAGES = {"c": ["cc", "-xc", "-std=c11"], "c++": ["c++", "-xc++", "-std=c++14"]}
CLANG = shutil.which("clang++-19") or shutil.which("clang++")

# What CUDA's headers would define, so that clang needs no toolkit.
BARE_CLANG = [
    *("-xcuda", "--cuda-device-only", "-nocudainc", "-nocudalib", "-include", "__clang_cuda_builtin_vars.h"),
    *(f"-D__{word}__=__attribute__(({word}))" for word in ("host", "device", "global", "shared")),
    "-D__launch_bounds__(n)=__attribute__((launch_bounds(n)))",
]

needs_nvcc = pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
each_nvcc = pytest.mark.parametrize("nvcc", EVERY_NVCC or [pytest.param(None, marks=needs_nvcc)])


def error_of(*command, source):
    done = subprocess.run([*command, *INCLUDES], input=source, capture_output=True, text=True)
    assert done.returncode != 0
    return done.stdout + done.stderr


@pytest.fixture(scope="module", params=LANGUAGES)
def compiler(request):
    command = LANGUAGES[request.param]
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return command


@pytest.fixture(scope="module")
def host_row(tmp_path_factory):
    """Looks a target's number up in plain C."""
    program = tmp_path_factory.mktemp("tune") / "row"
    source = """#include "table.h"
        #include <stdio.h>
        #include <stdlib.h>
        int main(int argc, char **argv) {
            const tuning row = tuning_for(atoi(argv[argc - 1]));
            return printf("%d %d", row.threads, row.items) < 0;
        }"""
    output_of(*LANGUAGES["c"], *STRICT, *INCLUDES, "-", "-o", program, source=source)
    return lambda number: tuple(map(int, output_of(program, str(number)).split()))


@pytest.fixture
def check_ptx(host_row):
    """The kernel has the target's row, and the probe leads the host to the same one."""

    def check(ptx, target):
        bounds = dict(re.findall(r"\.entry (\w+)\([^)]*\)\s*\.maxntid (\d+)", ptx))
        assert int(bounds["tuned"]) == ROWS[target][0]
        assert host_row(bounds["probe"]) == ROWS[target]

    return check


def test_the_host_finds_the_row_of_each_target(compiler, tmp_path):
    lines = "".join(f"show(tuning_for(KF_TUNE_TARGET({target})));" for target in ROWS)
    source = f"""#include "table.h"
        #include <stdio.h>
        #define ONLY(DEFAULT, FROM) DEFAULT(-7)
        KF_TUNE_TABLE(single, ONLY, value);
        KF_TUNE_TABLE(unused, ONLY, value);
        static void show(tuning row) {{ printf("%d %d\\n", row.threads, row.items); }}
        int main(void) {{ {lines} show(tuning_for(0)); return single_for(KF_TUNE_TARGET(90)).value + 7; }}"""
    output_of(*compiler, *STRICT, *INCLUDES, "-", "-o", tmp_path / "rows", source=source)
    printed = [tuple(map(int, line.split())) for line in output_of(tmp_path / "rows").splitlines()]
    assert printed == [*ROWS.values(), DEFAULT_ROW]


BAD_TABLES = [
    ("FROM(50, 1, 2)", "has no DEFAULT row"),
    ("DEFAULT(1, 2) FROM(90, 1, 2) FROM(80, 1, 2)", "has rows out of order"),
    ("DEFAULT(1, 2) FROM(90a, 1, 2) FROM(90, 1, 2)", "has rows out of order"),
    ("DEFAULT(1, 2) FROM(80, 1, 2) FROM(80, 1, 2)", "has rows out of order or twice"),
    ("DEFAULT(1, 2) DEFAULT(1, 2)", "has rows out of order or twice"),
    ("FROM(80, 1, 2) DEFAULT(1, 2)", "has rows out of order"),
    ("DEFAULT(1, 2) FROM(80, 1)", "has a row without exactly one value for each field"),
    ("DEFAULT(1)", "has a row without exactly one value for each field"),
    *(
        (f"DEFAULT(1, 2) FROM({bad}, 1, 2)", "has a row whose target is not")
        for bad in ("9", "900", "90b", "80a", "90f")
    ),
]


def table_of(rows):
    return (
        f"#include <kernfit/tune.h>\n#define ROWS(DEFAULT, FROM) {rows}\nKF_TUNE_TABLE(scan, ROWS, a, b);\n"
    )


@pytest.mark.parametrize(("rows", "message"), BAD_TABLES)
def test_a_bad_table_is_a_compile_error_that_says_why(compiler, rows, message):
    assert f"table scan {message}" in error_of(*compiler, "-fsyntax-only", "-", source=table_of(rows))


@each_nvcc
@pytest.mark.parametrize(
    ("source", "message"),
    [
        *((table_of(rows), f"table scan {message}") for rows, message in BAD_TABLES[:2]),
        ('#include "table.h"\nint host() { return KF_TUNED(tuning).threads; }', "from a __host__ function"),
    ],
    ids=["no-default", "out-of-order", "device-row-on-host"],
)
def test_nvcc_refuses(nvcc, source, message, tmp_path):
    (tmp_path / "bad.cu").write_text(source)
    assert message in error_of(nvcc, "-c", tmp_path / "bad.cu", "-o", tmp_path / "bad.o", source="")


@each_nvcc
@pytest.mark.parametrize("target", ["75", "90", "90a", "100", "100f", "103a", "120"])
def test_nvcc_compiles_the_row(nvcc, target, check_ptx, tmp_path):
    if f"compute_{target.rstrip('af')}" not in output_of(nvcc, "--list-gpu-arch").split():
        pytest.skip("this nvcc is older than the target")
    ptx = tmp_path / "module.ptx"
    flags = ["-std=c++14", "-Werror=all-warnings", f"-arch=compute_{target}"]
    output_of(nvcc, *INCLUDES, *flags, "-ptx", SOURCES / "module.cu", "-o", ptx)
    check_ptx(ptx.read_text(), target)


@needs_nvcc
@pytest.mark.parametrize("target", ["75", "90", "90a"])
def test_nvrtc_compiles_the_row(target, check_ptx):
    check_ptx(nvrtc_ptx(target), target)


@pytest.mark.skipif(not CLANG, reason="clang is not installed")
@pytest.mark.parametrize("target", ["35", "61", "80", "90a"])
def test_clang_compiles_the_row(target, check_ptx):
    if not re.search(
        rf"\bsm_{target}\b", subprocess.getoutput(f"{CLANG} --target=nvptx64 --print-supported-cpus")
    ):
        pytest.skip("this clang is older than the target")
    flags = [
        *BARE_CLANG,
        f"--cuda-gpu-arch=sm_{target}",
        "--cuda-path=/nonexistent",
        "-Wall",
        "-Wextra",
        "-Werror",
    ]
    if target == "90a":
        flags.append("--cuda-feature=+ptx80")
    check_ptx(output_of(CLANG, *flags, *INCLUDES, "-S", SOURCES / "module.cu", "-o", "-"), target)


@each_nvcc
def test_without_a_gpu_the_host_gets_an_error_and_the_default_row(nvcc, tmp_path):
    program = build_pair(nvcc, tmp_path, ["-arch=sm_80"], ["-arch=sm_90"])
    reports = reports_of(program, env={"CUDA_VISIBLE_DEVICES": "-1"})
    assert [(status != 0, host) for status, host, _ in reports.values()] == [(True, DEFAULT_ROW)] * 4


@needs_nvcc
def test_the_example_compiles_with_one_probe_and_a_file_that_never_asks_has_none(tmp_path):
    (tmp_path / "quiet.cu").write_text('#include "table.h"\n')
    for source, probes in ((EXAMPLE, 1), (tmp_path / "quiet.cu", 0)):
        output_of(NVCC, *INCLUDES, "-Werror=all-warnings", "-ptx", source, "-o", tmp_path / "out.ptx")
        assert len(re.findall(r"\.entry \w*kf_tune_probe", (tmp_path / "out.ptx").read_text())) == probes


TYPED = """#include <kernfit/tune.h>
#include <stdbool.h>
#define ROWS(DEFAULT, FROM) DEFAULT(64, 0.5, false, 1) FROM(90, 256, 0.25, true, 1ULL << 40)
KF_TUNE_TYPED_TABLE(typed, ROWS, short threads, double scale, bool unrolled, unsigned long long bytes);
"""


def test_fields_of_any_arithmetic_type(compiler, tmp_path):
    main = """int main(void) {
        const typed row = typed_for(KF_TUNE_TARGET(100));
        return !(row.threads == 256 && row.scale == 0.25 && row.unrolled && row.bytes == 1ULL << 40);
    }"""
    output_of(*compiler, *STRICT, *INCLUDES, "-", "-o", tmp_path / "typed", source=TYPED + main)
    assert subprocess.run([tmp_path / "typed"]).returncode == 0
    short_row = TYPED.replace("true, ", "")
    assert "exactly one value" in error_of(*compiler, "-fsyntax-only", "-", source=short_row)


@needs_nvcc
def test_a_float_is_a_constant_in_device_code(tmp_path):
    (tmp_path / "k.cu").write_text(TYPED + "__global__ void k(double *x) { *x = KF_TUNED(typed).scale; }")
    output_of(NVCC, *INCLUDES, "-arch=compute_90", "-ptx", tmp_path / "k.cu", "-o", tmp_path / "k.ptx")
    assert re.search(f"{0x3FD0 << 48}|0d3FD0", (tmp_path / "k.ptx").read_text())
