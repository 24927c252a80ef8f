"""What `slim` keeps, in each kind of binary, and what it says afterwards."""

import hashlib
import os
import struct

import forge
import pytest
from bulky import bulky
from command import run, run_json
from fake_driver import FakeMachine, h200
from fleets import record
from hosts import ARM, build, call, containers, shown, targets_in, targets_of
from verdicts import write

WIDE = "sm_75 sm_80 sm_86 sm_90 sm_120 compute_80 compute_120"


def slim(folder, data, *options, name="input", status=0):
    """The result's path, and its entry in the report."""
    report, got = run_json("slim", write(folder, data, name), "--output", folder / "out" / name, *options)
    assert (got, report["errors"]) == (status, []), report
    assert (folder / name).read_bytes() == data
    return folder / "out" / name, report["files"][0]


def result_of(path, gpu, *options):
    return run_json("check", path, "--gpu", gpu, *options)[0]["results"][0]


@pytest.mark.parametrize(
    "targets, options, kept",
    [
        (WIDE, "--gpu 9.0", "sm_90"),
        (WIDE, "--gpu 8.9", "sm_86"),
        (WIDE, "--gpu 7.5,12.1", "sm_75 sm_120"),
        (WIDE, "--gpu 10.0", "compute_80"),
        (WIDE, "--gpu 9.0 --keep-ptx", "sm_90 compute_120"),
        ("sm_90 sm_90a compute_90a", "--gpu h100 --keep-ptx", "sm_90a"),
        ("sm_80 sm_90 compute_80", "--gpu 8.7", "sm_80 compute_80"),
        ("sm_80 sm_90 compute_80", "--gpu 8.7 --driver 12.6", "compute_80"),
        ("sm_80 sm_90 compute_80", "--gpu 8.7 --driver 13.0", "sm_80"),
        ("sm_80 sm_90 lto_80 lto_100", "--gpu 9.0", "sm_90 lto_80"),
    ],
)
def test_it_keeps_what_a_named_gpu_would_load(tmp_path, targets, options, kept):
    assert targets_of(slim(tmp_path, forge.module(targets), *options.split())[0]) == [kept]


def test_the_gpus_come_from_this_machine_or_a_fleet(tmp_path):
    source = write(tmp_path, bulky(WIDE), "input")
    for variables, kept in [({}, "sm_90"), ({"CUDA_FORCE_PTX_JIT": "1"}, "sm_90 compute_80")]:
        env = {**FakeMachine(tmp_path, [h200()]).env, **variables}
        assert run("slim", source, "--output", tmp_path / "a", env=env).returncode == 0
        assert targets_of(tmp_path / "a") == [kept]
    lines = record("one", ("Tesla T4", "7.5")) + record("two", ("NVIDIA H200", "9.0"))
    run("slim", source, "--output", tmp_path / "b", "--fleet", write(tmp_path, lines.encode(), "fleet"))
    assert targets_of(tmp_path / "b") == ["sm_75 sm_90"]
    done = run("slim", source, "--dry-run", env=FakeMachine(tmp_path, []).env)
    assert done.returncode == 2 and "--gpu" in done.stderr


def test_it_keeps_what_it_does_not_understand(tmp_path):
    unknown, index = (forge.entry("sm_80", kind=kind) for kind in (0x10, 0x20))
    known = [forge.entry(target) for target in ("sm_80", "sm_90")]
    data = forge.container(unknown, *known) + forge.container(index, *known)
    result, _ = slim(tmp_path, data, "--gpu", "9.0")
    assert [[entry.kind for entry in each] for each in containers(result.read_bytes())] == [
        [16, 2],
        [32, 2, 2],
    ]


def test_a_file_that_no_named_gpu_runs_is_left_alone(tmp_path):
    result, entry = slim(tmp_path, bulky("sm_80 sm_90"), "--gpu", "7.5", status=1)
    assert result.read_bytes() == bulky("sm_80 sm_90") and "would lose all its code" in entry["reason"]


def test_one_gpu_that_cannot_run_it_is_reported_and_the_others_are_served(tmp_path):
    done = run("slim", write(tmp_path, bulky("sm_80 sm_90"), "a"), "--gpu", "7.5,9.0", "--in-place")
    assert done.returncode == 1 and "cannot run the result" in done.stdout and "7.5" in done.stdout
    assert targets_of(tmp_path / "a") == ["sm_90"]


def test_a_missing_module_stays_whole_and_one_for_other_gpus_is_emptied(tmp_path):
    modules = [bulky(WIDE), bulky("sm_100a sm_120a", "special"), bulky("sm_75 sm_80", "old")]
    library = build(tmp_path / "built", modules).read_bytes()
    result, _ = slim(tmp_path, library, "--gpu", "9.0", status=1)
    assert targets_of(result) == ["sm_90", "", "sm_75 sm_80"]
    assert result_of(result, "9.0")["missing_kernels"] == ["old"]


def test_other_gpus_are_told_to_reinstall(tmp_path):
    modules = [bulky("sm_80 sm_90"), bulky("sm_86", "narrow"), bulky("sm_75", None)]
    library = build(tmp_path / "built", modules).read_bytes()
    result, _ = slim(tmp_path, library, "--gpu", "8.0", name="libcublas.so.13")
    assert result_of(result, "8.0")["verdict"] == "native"
    assert "slimmed" not in run("check", result, "--gpu", "8.0").stdout.split("\n")[0]
    # 8.6 loads all that is left, but the library would choose the module that is gone.
    for gpu, verdict in [("8.6", "partial"), ("9.0", "fails")]:
        answer = result_of(result, gpu)
        assert answer["verdict"] == verdict
        assert "slimmed for 8.0" in str(answer["advice"]) and "reinstall" in str(answer["advice"])
    assert result_of(result, "8.0", "--strict")["verdict"] != "native"


def test_losing_only_a_module_without_kernels_is_no_loss(tmp_path):
    library = build(tmp_path / "built", [bulky("sm_80 sm_90"), bulky("sm_86 sm_80", None)]).read_bytes()
    assert result_of(slim(tmp_path, library, "--gpu", "8.0")[0], "8.6")["verdict"] == "native"


@pytest.mark.parametrize(
    "driver, expected", [([], "zstd"), (["--driver=550"], "zstd"), (["--driver=535"], "lz4")]
)
def test_compress(tmp_path, driver, expected):
    code = b"".join(b"instruction %d;" % (n * n % 977) for n in range(5000))
    data = forge.module("sm_80 sm_90", toolkit="12.0", code=code, compression="lz4")
    result, _ = slim(tmp_path, data, "--gpu", "9.0", "--compress", *driver)
    (image,) = run_json("inspect", "--images", result)[0]["files"][0]["image_list"]
    assert image["compression"] == expected
    run("extract", result, "--output", tmp_path / "images")
    (cubin,) = [path for path in (tmp_path / "images").rglob("*") if path.is_file()]
    assert cubin.read_bytes() == forge.cubin("sm_90", toolkit="12.0", code=code)
    assert (
        run_json("slim", result, "--in-place", "--gpu=9.0", "--compress", *driver)[0]["files"][0]["status"]
        == "unchanged"
    )


@pytest.mark.parametrize(
    "toolkit, options, stays", [("12.8", ["--deep"], False), ("12.8", [], True), ("12.4", ["--deep"], True)]
)
def test_a_data_section_is_compressed_only_with_deep_and_for_a_toolkit_that_reads_zstd(
    tmp_path, toolkit, options, stays
):
    hidden = forge.module("sm_90", "hidden", toolkit, code=b"instruction;" * 9000)
    data = forge.host_object(bulky("sm_80 sm_90", toolkit=toolkit), unregistered=[hidden])
    result, _ = slim(tmp_path, data, "--gpu", "9.0", "--compress", *options)
    assert (hidden in result.read_bytes()) == stays
    assert targets_of(result) == ["sm_90"] * 2


def test_data_sections_are_touched_only_with_deep(tmp_path):
    hidden = [bulky("sm_80 sm_90", "a", 200_000), bulky("sm_120", "b", 200_000), forge.module("lto_120")]
    loose = [forge.cubin(target, code=os.urandom(100_000)) for target in ("sm_80", "sm_90")]
    packed = forge.pad(forge.compress(forge.cubin("sm_75", code=os.urandom(100_000)), "zstd"))
    data = b"before--" + b"".join(loose) + packed + b"after"
    library = forge.shared_library(
        tmp_path / "built", bulky(WIDE), unregistered=hidden, data=data
    ).read_bytes()
    result, entry = slim(tmp_path, library, "--gpu", "9.0")
    assert targets_of(result) == ["sm_80 sm_90", "sm_120", "lto_120", "sm_90"]
    assert entry["deep_bytes"] > 400_000 and data in result.read_bytes()
    shallow = result.stat()
    result, entry = slim(tmp_path, library, "--gpu", "9.0", "--deep")
    assert targets_of(result) == ["sm_90", "", "lto_120", "sm_90"]
    assert (
        b"before--" + bytes(len(loose[0])) + loose[1] + bytes(len(packed)) + b"after" in result.read_bytes()
    )
    assert entry["hole_bytes"] > 560_000 and (shallow.st_blocks - result.stat().st_blocks) * 512 > 500_000


def test_hip_bundles(tmp_path):
    bundle = forge.bundle("gfx90a:xnack+ gfx90a:xnack- gfx942 gfx1100", filler=os.urandom(30_000))
    for data, count in ((bundle, 1), (forge.hip_object(bundle, bundle), 2)):
        result, entry = slim(tmp_path, data, "--gpu", "gfx90a")
        assert (
            targets_of(result) == ["gfx90a:xnack+ gfx90a:xnack-"] * count
            and entry["bytes_after"] < len(data) * 0.6
        )


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_compressed_bundle_gets_its_sizes_and_hash(tmp_path, version):
    codes = {target: forge.amd_code_object() + os.urandom(30_000) for target in ("gfx90a", "gfx1100")}
    result, _ = slim(tmp_path, forge.bundle_of(codes.items(), version), "--gpu", "gfx1100")
    data, start = result.read_bytes(), {1: 20, 2: 24, 3: 32}[version]
    plain = call("zstd", "-dc", input=data[start:]).stdout
    sizes = struct.unpack_from({1: "<I", 2: "<II", 3: "<QQ"}[version], data, 8)
    assert (
        sizes == (len(data), len(plain))[-len(sizes) :]
        and data[start - 8 : start] == hashlib.md5(plain).digest()[:8]
    )
    assert codes["gfx1100"] in plain and codes["gfx90a"] not in plain
    assert "slimmed for gfx1100" in str(result_of(result, "gfx90a")["advice"])


def test_a_dll_is_zeroed_in_place_unless_it_is_signed(tmp_path):
    dll = forge.windows_file({".nv_fatbin": bulky(WIDE) * 2, ".data": b"other"}, dll=True)
    result, entry = slim(tmp_path, dll, "--gpu", "9.0")
    assert (
        targets_of(result) == ["sm_90"] * 2
        and entry["bytes_after"] == len(dll)
        and entry["hole_bytes"] > 200_000
    )
    signed = dll[: 88 + 144] + struct.pack("<II", len(dll), 8) + dll[88 + 152 :] + b"signed.."
    result, entry = slim(tmp_path, signed, "--gpu", "9.0")
    assert result.read_bytes() == signed and "signed" in entry["reason"]


@pytest.mark.parametrize("prefix", ["", ARM])
def test_a_static_library_still_links(tmp_path, prefix):
    build(
        tmp_path / "an-object-with-a-long-name.o", [bulky(WIDE), bulky(WIDE, "two")], "object", prefix=prefix
    )
    write(tmp_path, forge.host_object(bulky(WIDE, "first")), "a.o")
    write(tmp_path, b"odd", "notes.txt")
    call(
        prefix + "ar",
        "rcs",
        "built.a",
        "notes.txt",
        *["a.o"] * (not prefix),
        "an-object-with-a-long-name.o",
        cwd=tmp_path,
    )
    result, entry = slim(tmp_path, (tmp_path / "built.a").read_bytes(), "--gpu", "9.0", name="libx.a")
    assert targets_in(shown(result, "object", prefix)) == ["sm_90"] * 2
    assert entry["bytes_after"] < entry["bytes_before"] / 4
    assert (
        run_json("slim", tmp_path / "libx.a", "--gpu=9.0", "--dry-run")[0]["files"][0]["bytes_after"]
        == entry["bytes_after"]
    )


def test_a_static_library_that_chooses_at_run_time_keeps_its_verdict(tmp_path):
    objects = {"wide.o": WIDE, "old.o": "sm_80", "new.o": "sm_100"}
    for name, targets in objects.items():
        write(tmp_path, forge.host_object(bulky(targets, name[:-2])), name)
    call("ar", "rcs", "built.a", *objects, cwd=tmp_path)
    result, entry = slim(
        tmp_path, (tmp_path / "built.a").read_bytes(), "--gpu", "9.0", name="libcublas_static.a"
    )
    assert run("check", result, "--gpu", "9.0").returncode == 0 and entry["bytes_after"] < 25_000
    assert "slimmed for 9.0" in run("check", result, "--gpu", "10.0").stdout
    assert run_json("slim", result, "--gpu=9.0", "--in-place")[0]["files"][0]["status"] == "unchanged"


def test_a_dry_run_writes_nothing_and_gives_the_size(tmp_path):
    library = build(tmp_path / "libx.so", [bulky(WIDE)])
    before = library.read_bytes()
    (predicted,) = run_json("slim", library, "--gpu", "9.0", "--dry-run")[0]["files"]
    assert (
        os.listdir(tmp_path) == ["libx.so"] and library.read_bytes() == before and predicted["output"] is None
    )
    run("slim", library, "--gpu", "9.0", "--in-place")
    assert predicted["bytes_after"] == library.stat().st_size < predicted["bytes_before"] == len(before)


@pytest.mark.parametrize(
    "words, message",
    [
        ("a --gpu 9.0", "needs --output PATH, --in-place or --dry-run"),
        ("--gpu 9.0 --dry-run", "needs a file"),
        ("a --gpu 9.0 --in-place --output b", "give one"),
        ("a --gpu 9.0 --output a", "use --in-place"),
        ("a --gpu 9.0 --output .", "use --in-place"),
        (". --gpu 9.0 --output inner", "overlaps"),
        ("a --gpu 9.0 --output missing/../a", "No such file"),
        ("sub --gpu 9.0 --output missing/../sub/", "No such file"),
        ("a --gpu 9.0 --output text/b", "cannot write"),
        ("a --gpu 9.0 --output sub", "sub/a exists"),
        ("sub --gpu 9.0 --output text", "text exists"),
        ("a sub/a --gpu 9.0 --output new", "would both become"),
        ("absent --gpu 9.0 --output b", "No such file"),
        ("text --gpu 9.0 --output b", "no binary"),
        ("cut --gpu 9.0 --output b", "cut short"),
        ("a --gpu nonsense --dry-run", "nonsense"),
        ("a --gpu 9.0 --fleet text --dry-run", "cannot go with it"),
    ],
)
def test_wrong_calls_and_bad_files(tmp_path, words, message):
    for name, data in {
        "a": bulky(WIDE),
        "sub/a": bulky(WIDE),
        "text": b"words",
        "cut": bulky(WIDE)[:999],
    }.items():
        write(tmp_path, data, name)
    done = run("slim", *words.split(), cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["a", "cut", "sub", "text"] and (
        tmp_path / "a"
    ).read_bytes() == bulky(WIDE)
