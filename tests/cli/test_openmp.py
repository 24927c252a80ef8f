"""OpenMP offload programs: forged ones, and clang's where it is installed."""

import subprocess

import pytest
from command import run, run_json
from forge import cubin, elf, module, ptx, without_section_headers
from offload import CUDA, forged_program, offload_binary, openmp_program
from verdicts import advice_of, check, write

from runtime import recorded

SILENT = "silently runs on the CPU"
BITCODE = b"BC\xc0\xde" + bytes(12)


def images(*targets, toolkit="12.4", **options):
    made = [ptx(name) if name.startswith("compute") else cubin(name, toolkit=toolkit) for name in targets]
    return b"".join(offload_binary(image, name, **options) for image, name in zip(made, targets))


@pytest.mark.parametrize(
    ("targets", "gpu", "image"),
    [
        ("sm_80 sm_90", "9.0", 1),
        ("sm_80 sm_86", "8.9", 0),
        ("sm_86", "8.0", None),
        ("sm_80", "9.0", None),
        ("sm_80 compute_80", "9.0", None),
        ("sm_120a sm_121", "12.1", None),
    ],
)
@pytest.mark.parametrize("version", [1, 2])
def test_llvms_rule(tmp_path, targets, gpu, image, version):
    file = write(tmp_path, elf([(".llvm.offloading", images(*targets.split(), version=version))]))
    result = check(file, "--modules", gpu=gpu)
    assert (result["verdict"], result["loads"]) == ("fails" if image is None else "native", [image])
    assert result["cuda_error"] is None and (SILENT in advice_of(result)) == (image is None)


@pytest.mark.parametrize(
    ("llvm", "verdict", "reason"),
    [("20.1", "fails", "openmp-too-old"), ("21.1", "unknown", "openmp-unknown"), ("22.1", "native", None)],
)
@pytest.mark.parametrize(("target", "toolkit"), [("sm_90", "13.0"), ("sm_120", "12.8")])
def test_newer_cubins_need_a_newer_runtime(tmp_path, target, toolkit, llvm, verdict, reason):
    result = check(forged_program(tmp_path, images(target, toolkit=toolkit), llvm), gpu=target)
    assert (result["verdict"], result["reason"]) == (verdict, reason)
    assert (SILENT in advice_of(result)) == (verdict == "fails")


def test_bitcode_depends_on_the_runtimes_build(tmp_path):
    result = check(forged_program(tmp_path, offload_binary(BITCODE, "sm_80")), gpu="9.0")
    assert (result["verdict"], result["reason"]) == ("unknown", "openmp-unknown")


def test_fatbin_and_host_image_in_offload_binaries(tmp_path):
    host = offload_binary(elf([]), None, triple="x86_64-pc-linux-gnu")
    file = write(tmp_path, host + offload_binary(module("sm_80 compute_80"), "sm_80", kind=CUDA))
    assert check(file, gpu="9.0")["verdict"] == "jit"


def test_every_cut_of_an_offload_binary_is_an_error(tmp_path):
    whole = images("sm_90")
    files = [write(tmp_path, whole[:size], f"cut{size}") for size in range(8, len(whole), 7)]
    report, status = run_json("check", *files, "--gpu", "9.0")
    assert (status, report["results"], len(report["errors"])) == (2, [], len(files))


def test_clangs_program_is_read_even_when_stripped(tmp_path):
    built = openmp_program("sm70-sm80-sm90")
    subprocess.run(["strip", built, "-o", tmp_path / "stripped"], check=True)
    for path in (built, tmp_path / "stripped", write(tmp_path, without_section_headers(built.read_bytes()))):
        (file,) = run_json("inspect", "--kernels", path)[0]["files"]
        assert file["targets"] == {"sm_70": 1, "sm_80": 1, "sm_90": 1}
        assert [kernel["name"].startswith("__omp_offloading_") for kernel in file["kernels"]] == [True] * 3
        assert check(path, gpu="8.6")["verdict"] == "native"
        done = run("check", path, "--gpu", "12.0")
        assert done.returncode == 1 and SILENT in done.stdout and "--offload-arch=sm_120" in done.stdout


@pytest.mark.parametrize("row", recorded("openmp.tsv"), ids=lambda row: row["program"])
def test_where_clangs_programs_ran(row):
    verdict = check(openmp_program(row["program"]), gpu="9.0", driver="13.0")["verdict"]
    assert verdict == {"GPU 90": "native", "CPU": "fails", "error": "unknown"}[row["ran"]]
