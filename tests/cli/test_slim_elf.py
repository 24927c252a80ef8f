"""`slim` on what real linkers write. Each result is run, and goes through the tools that packagers use."""

import os
import random
import re

import pytest
from bulky import bulky
from command import run, run_json
from forge import without_section_headers
from hosts import ARM, PACKED, build, call, containers, shown, targets_in, targets_of

MODULES = [bulky("sm_75 sm_80 sm_90 compute_90", name, 60_000) for name in ("one", "two", "three")]
KEPT = [[entries[2]] for entries in containers(b"".join(MODULES))]
LINKERS = ["bfd", "gold", "lld", "mold"]


def slimmed(path, *options, gpu="9.0"):
    output = path.with_name("slim-" + path.name)
    report, status = run_json("slim", path, "--gpu", gpu, "--output", output, *options)
    assert (status, report["errors"], report["files"][0]["reason"]) == (0, [], None)
    assert report["files"][0]["bytes_after"] == output.stat().st_size
    return output


def assert_well_formed(path):
    done = call("readelf", "-aW", path)
    assert done.stderr == b""
    loads = re.findall(rb"LOAD +(\w+) (\w+) \w+ \w+ (\w+) .{3} (\w+)", done.stdout)
    end = 0
    for offset, address, size, alignment in ([int(number, 16) for number in load] for load in loads):
        assert address >= end and (address - offset) % alignment == 0
        end = address + size


@pytest.mark.parametrize("kind", ["library", "pie", "fixed", "static", "object"])
@pytest.mark.parametrize("linker", LINKERS)
def test_it_shrinks_runs_and_survives_strip_and_patchelf(tmp_path, linker, kind):
    original = build(tmp_path / "host", MODULES, kind, linker if kind != "object" else "bfd")
    result = slimmed(original)
    assert original.stat().st_size - result.stat().st_size > 500_000
    assert shown(result, kind) == KEPT
    assert_well_formed(result)
    for strip in ["strip"] if kind == "static" else ["strip", "llvm-strip"]:
        assert call(strip, "--strip-unneeded", result, "-o", tmp_path / "stripped").stderr == b""
        assert shown(tmp_path / "stripped", kind) == KEPT
        assert (tmp_path / "stripped").stat().st_size <= result.stat().st_size
    assert "slimmed for 9.0" in run("check", tmp_path / "stripped", "--gpu", "8.0").stdout
    if kind not in ("static", "object"):
        call("patchelf", "--set-rpath", "/long" * 200, result)
        call("patchelf", "--add-needed", "libm.so.6", result)
        assert shown(result, kind) == KEPT


@pytest.mark.parametrize("kind", ["library", "pie"])
@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_packed_relocations(tmp_path, linker, kind):
    original = build(tmp_path / "host", MODULES, kind, linker, flags=[PACKED[linker]])
    assert b"RELR" in call("readelf", "-d", original).stdout
    result = slimmed(original)
    assert original.stat().st_size - result.stat().st_size > 500_000 and targets_of(result) == ["sm_90"] * 3
    if linker == "bfd":  # The others leave out the symbol version without which glibc refuses such a file.
        assert shown(result, kind) == KEPT


@pytest.mark.parametrize("kind", ["library", "pie", "fixed", "object"])
def test_aarch64(tmp_path, kind):
    original = build(tmp_path / "host", MODULES, kind, prefix=ARM, direct=[2])
    result = slimmed(original)
    assert shown(result, kind, ARM) == KEPT
    assert kind == "object" or original.stat().st_size - result.stat().st_size > 250_000
    call(ARM + "strip", "--strip-unneeded", result)
    assert shown(result, kind, ARM) == KEPT


@pytest.mark.parametrize("kind", ["library", "fixed"])
def test_a_file_that_patchelf_has_changed(tmp_path, kind):
    original = build(tmp_path / "host", MODULES, kind)
    call("patchelf", "--set-rpath", "/long" * 200, original)
    result = slimmed(original)
    assert original.stat().st_size - result.stat().st_size > 500_000 and shown(result, kind) == KEPT


def test_segments_aligned_to_2_mib(tmp_path):
    original = build(tmp_path / "host", MODULES, flags=["-Wl,-z,max-page-size=0x200000,-z,noseparate-code"])
    result = slimmed(original)
    assert original.stat().st_size - result.stat().st_size > 450_000
    call("strip", result)
    assert shown(result) == KEPT


@pytest.mark.parametrize("direct", [[0], [3], [5], [0, 5]])
def test_a_container_that_code_refers_to_stays_where_it_is(tmp_path, direct):
    modules = [bulky("sm_80 sm_90", f"k{n}", 2_000 if n in direct else 60_000) for n in range(6)]
    original = build(tmp_path / "host", modules, direct=direct)
    result = slimmed(original)
    call("strip", result)
    assert shown(result) == [entries[1:] for entries in shown(original)]
    assert original.stat().st_size - result.stat().st_size > 220_000
    assert targets_of(result) == ["sm_90"] * 6
    assert call("readelf", "-SW", result).stdout.count(b" .nv_fatbin ") == len(direct)


def test_gdb_stops_in_it_and_finds_the_containers(tmp_path):
    result = slimmed(build(tmp_path / "host", MODULES, "pie"))
    commands = ["-ex", "info line show", "-ex", "x/wx &m0_2", "-ex", "info files"]
    done = call("gdb", "-nx", "-batch", *commands, result)
    assert done.stderr == b"" and b"0xba55ed50" in done.stdout and b".host.c" in done.stdout


def test_the_build_id_stays_in_a_note_segment(tmp_path):
    original = build(tmp_path / "host", MODULES, flags=["-Wl,--build-id=0x0123456789abcdef"])
    (tmp_path / "bare").write_bytes(without_section_headers(slimmed(original).read_bytes()))
    assert b"0123456789abcdef" in call("readelf", "-n", tmp_path / "bare").stdout


def test_slimming_in_steps(tmp_path):
    result = slimmed(slimmed(build(tmp_path / "host", MODULES), gpu="7.5,8.0,9.0"), gpu="8.0,9.0")
    result = slimmed(result)
    assert shown(result) == KEPT and result.stat().st_size < 230_000
    for gpu in ("7.5", "8.0"):
        assert "slimmed for 9.0," in run("check", result, "--gpu", gpu).stdout


@pytest.mark.parametrize(
    "change, reason",
    [(lambda data: data + b"payload", "appended"), (without_section_headers, "no section headers")],
)
def test_what_cannot_be_rewritten_is_copied_with_the_reason(tmp_path, change, reason):
    original = build(tmp_path / "host", MODULES)
    original.write_bytes(change(original.read_bytes()))
    done = run("slim", original, "--gpu", "9.0", "--output", tmp_path / "out")
    assert done.returncode == 0 and reason in done.stdout
    assert (tmp_path / "out").read_bytes() == original.read_bytes()


def test_link_inputs_go_unless_a_relink_needs_them(tmp_path):
    inputs = [bulky("sm_75 sm_80 compute_80", name) for name in ("one", "two")]
    original = build(tmp_path / "host", [], linked=[bulky("sm_75 sm_80")], inputs=inputs)
    assert targets_in(shown(slimmed(original, gpu="8.6"))) == ["sm_80", "", ""]
    assert targets_in(shown(slimmed(original, gpu="9.0")))[1:] == ["compute_80"] * 2
    with_ptx = slimmed(original, "--keep-ptx", gpu="8.6")
    assert targets_in(shown(with_ptx)) == ["sm_80", "compute_80", "compute_80"]
    assert run_json("check", with_ptx, "--gpu", "7.5")[0]["results"][0]["verdict"] == "fails"
    assert run_json("check", with_ptx, "--gpu", "12.0")[0]["results"][0]["verdict"] == "jit"


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_link_inputs_go_when_the_link_itself_has_nothing_to_drop(tmp_path, linker):
    inputs = [bulky("sm_90 compute_90", name, 60_000) for name in ("one", "two")]
    original = build(tmp_path / "host", [], linker=linker, linked=[bulky("sm_90")], inputs=inputs)
    result = slimmed(original, gpu="9.0")
    assert targets_in(shown(result)) == ["sm_90", "", ""]
    assert result.stat().st_size < original.stat().st_size - 200_000
    assert "slimmed for 9.0" in str(run_json("check", result, "--gpu", "12.0")[0]["results"][0]["advice"])


TARGETS = [f"sm_{arch}" for arch in (70, 75, 80, 86, 89, 90, "90a", 100, "100a", "100f", 120, "120a")]
TARGETS += [f"compute_{arch}" for arch in (70, 80, 90, "90a", 120)]
GPUS = ["7.0", "7.5", "8.0", "8.6", "8.7", "8.9", "9.0", "10.0", "10.3", "12.0", "12.1"]


def loads(path, gpus, driver):
    """For each GPU, its verdict and what each module loads."""
    report, _ = run_json("check", path, "--gpu", ",".join(gpus), "--modules", *driver)
    return {each["gpu"]: (each["verdict"], each["loads"]) for each in report["results"]}


@pytest.mark.parametrize("seed", range(int(os.environ.get("KERNFIT_SEEDS", 25))))
def test_random_modules_linkers_and_gpus(tmp_path, seed):
    chance = random.Random(seed)

    def some_modules(least, most):
        return [
            bulky(
                " ".join(chance.choices(TARGETS, k=chance.randint(1, 7))),
                chance.choice([f"k{number}"] * 6 + [None]),
                chance.choice([50, 3_000, 30_000]),
                "12.9",
                compression=chance.choice([None, "lz4", "zstd"]),
            )
            for number in range(chance.randint(least, most))
        ]

    kind, linker = chance.choice(["library", "pie", "fixed"]), chance.choice(LINKERS)
    modules, gpus = some_modules(1, 6), chance.sample(GPUS, chance.randint(1, 3))
    link = {"linked": [bulky("sm_80 sm_90")], "inputs": some_modules(1, 2)} if chance.random() < 0.3 else {}
    name = chance.choice(["host", "libcublas.so.13"])
    original = build(tmp_path / name, modules, kind, linker, **link)
    (tmp_path / "out").mkdir()
    result = tmp_path / "out" / name
    options = ["--gpu", ",".join(gpus), *chance.choice([[], ["--keep-ptx"]])]
    (file,) = run_json("slim", original, "--output", result, *options)[0]["files"]
    assert "did not pass" not in (file["reason"] or "")

    def loaded(path, driver):
        found = shown(path, kind)[: len(modules)]
        offset = len(link.get("inputs", [])) if inputs_come_first(path) else 0
        return {
            gpu: (verdict, [None if n is None else entries[n] for entries, n in zip(found, images[offset:])])
            for gpu, (verdict, images) in loads(path, gpus, driver).items()
        }

    for driver in ([], ["--driver", "575"], ["--driver", "580"]):
        assert loaded(result, driver) == loaded(original, driver)
    before, after = loads(original, GPUS, []), loads(result, GPUS, [])
    passes = ("native", "jit")
    assert [gpu for gpu in GPUS if after[gpu][0] in passes and before[gpu][0] not in passes] == []
    once = result.read_bytes()
    run("slim", result, "--in-place", *options)
    assert result.read_bytes() == once


def inputs_come_first(path):
    names = call("readelf", "-SW", path).stdout
    return 0 <= names.find(b"__nv_relfatbin") < names.find(b".nv_fatbin")
