"""What nvcc 13.3 and later write. tests/data/newest has real files, and what two drivers did with them."""

import csv

import pytest
from archives import ar_of, with_record, zip_of
from command import DATA, run, run_json
from forge import container, cubin, elf, entry, host_object, module
from new_formats import LTO_IR, concatenated, tile_entry, tile_object
from newest_cases import assert_agrees
from verdicts import advice_of, check, survey, write, write_all

BOTH = concatenated("sm_80 sm_90")
FAILS, UNKNOWN, NATIVE, JIT = ("fails", 209), ("unknown", None), ("native", None), ("jit", None)


@pytest.mark.parametrize(
    "entries, answers",
    [
        ([BOTH], [FAILS, UNKNOWN, NATIVE, NATIVE]),
        ([concatenated("sm_80 sm_90", compression="lz4")], [FAILS, UNKNOWN, NATIVE, NATIVE]),
        ([entry("compute_75"), BOTH], [JIT, JIT, NATIVE, NATIVE]),
        ([entry("compute_90", toolkit="13.2"), BOTH], [("fails", 222), UNKNOWN, NATIVE, NATIVE]),
        ([concatenated("sm_75 sm_80")], [FAILS] * 4),
        ([concatenated("compute_75 compute_80")], [FAILS, UNKNOWN, JIT, JIT]),
        ([entry("sm_90"), tile_entry(90)], [NATIVE] * 4),
        ([entry("sm_80"), tile_entry(80)], [FAILS, UNKNOWN, UNKNOWN, UNKNOWN]),
        ([], [FAILS] * 4),
    ],
)
def test_under_each_driver(tmp_path, entries, answers):
    path = write(tmp_path, container(*entries))
    results = [check(path, gpu="9.0", driver=driver) for driver in ("13.0", "13.1", "13.2", "13.5")]
    assert [(result["verdict"], result["cuda_error"]) for result in results] == answers


MEASURED = list(csv.DictReader((DATA / "newest/answers.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", MEASURED, ids=lambda row: f"{row['case']} {row['driver']}")
def test_files_of_the_real_toolkit_get_what_the_driver_did(row):
    case = DATA / "newest/cases" / row["case"]
    assert_agrees(case, "90", row["driver"], int(row["load_error"]), int(row["mark"]))


def test_the_fix_for_a_concatenated_entry(tmp_path):
    said = advice_of(check(write(tmp_path, container(BOTH)), gpu="9.0", driver="580"))
    assert "update the driver to R595" in said and "leave out --concat" in said


@pytest.mark.parametrize("compression", ["zstd", "lz4"])
@pytest.mark.parametrize("name", [b"", b"k.cu", b"eight.cu"])
def test_each_concatenated_image_can_be_extracted(tmp_path, compression, name):
    path = write(tmp_path, container(concatenated("sm_80 sm_90a", compression=compression, name=name)))
    assert run("extract", path, "--output", tmp_path / "out").returncode == 0
    found = [file.read_bytes() for file in sorted((tmp_path / "out").iterdir())]
    assert found == [cubin(target, toolkit="13.0") for target in ("sm_80", "sm_90a")]


def test_a_concatenated_entry_that_contradicts_itself(tmp_path):
    done = run("check", write(tmp_path, container(BOTH[:64] + b"\3" + BOTH[65:])), "--gpu", "9.0")
    assert done.returncode == 2 and "concatenated" in done.stderr


def test_slim_keeps_what_an_older_driver_would_load(tmp_path):
    path = write(tmp_path, container(entry("sm_75"), entry("compute_75"), BOTH))
    run("slim", path, "--gpu", "9.0", "--in-place")
    assert [check(path, gpu="9.0", driver=driver)["verdict"] for driver in ("13.0", "13.2")] == [
        "jit",
        "native",
    ]


def test_tile_ir_is_listed(tmp_path):
    (file,) = run_json("inspect", write(tmp_path, container(tile_entry(90))))[0]["files"]
    assert (file["targets"], file["toolkit"]) == ({"tile_90": 1}, "13.5")


def test_a_tile_module_without_kernels_does_not_count(tmp_path):
    path = write(tmp_path, tile_object(module("sm_75 sm_80"), entry("sm_80", []), tile_entry(80)))
    assert check(path, gpu="7.5")["verdict"] == "native"


def test_an_empty_tile_module(tmp_path):
    path = write(tmp_path, tile_object(module("sm_75 compute_75")))
    assert [check(path, gpu=gpu)["reason"] for gpu in ("7.5", "9.0")] == [None, "tile-empty"]
    pruned = write(tmp_path, host_object(module("sm_75"), container()))
    assert check(pruned, gpu="7.5")["verdict"] == "unknown"


LINKER_INPUTS = {
    "device.ltoir.fatbin": LTO_IR,
    "device.fatbin": module("lto_75 lto_100"),
    "device.tilelib": elf([(".rodata", module("lto_90"))], kind=3),
    "libdevice.a": ar_of({"a.o": elf([("__nv_relfatbin", module("sm_80", relocatable=True))])}),
}


@pytest.mark.parametrize("name", LINKER_INPUTS)
def test_a_linker_input_fails_no_package_but_does_not_pass_when_named(tmp_path, name):
    files = {name: LINKER_INPUTS[name]}
    assert survey(write(tmp_path, zip_of(with_record(files)), "a.whl"))[2] == 0
    folder = write_all(tmp_path / "folder", {**files, "lib.so": host_object(module("sm_90"))})
    assert survey(folder)[2] == 0 and survey(folder / name)[2] != 0


def test_a_linker_input_excuses_nothing_else(tmp_path):
    assert survey(write_all(tmp_path, {"a.ltoir": LTO_IR, "a.cubin": cubin("sm_80")}))[2] == 1


def test_a_program_that_registers_only_lto_ir_still_fails(tmp_path):
    assert survey(write_all(tmp_path, {"app": host_object(module("lto_90"))}))[2] == 1
