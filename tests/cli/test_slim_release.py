"""`slim` for the builder of a release: recompressing alone, a list of targets, and conda packages."""

import hashlib
import json
import random
import struct
import zipfile

import forge
import pytest
from archives import Link, fields, tar_of, with_record, zip_of
from bulky import bulky
from command import run, run_json
from fake_toolkit import Bench
from hosts import call, targets_of
from verdicts import write

CODE = b"".join(b"instruction %d;" % (n * n % 977) for n in range(5000))


def images_of(path):
    return run_json("inspect", "--images", path)[0]["files"][0]["image_list"]


def extracted(path, folder):
    run("extract", path, "--output", folder)
    return sorted(each.read_bytes() for each in folder.rglob("*") if each.is_file())


@pytest.mark.parametrize(
    "toolkit, targets, kept_as_it_was",
    [("11.8", "sm_35 sm_72 sm_80 sm_90", ["sm_35", "sm_72"]), ("12.4", "sm_50 sm_90", [])],
)
def test_all_gpus_keep_every_image_and_verdict(tmp_path, toolkit, targets, kept_as_it_was):
    path = write(
        tmp_path,
        forge.host_object(
            forge.module(targets, toolkit=toolkit, code=CODE),
            bulky("sm_90 compute_90", "other", toolkit=toolkit),
        ),
        "a.o",
    )
    done = run("slim", path, "--gpu=all", "--compress", "--output", tmp_path / "b.o")
    assert done.returncode == 0 and "needs driver R550" in done.stdout
    assert extracted(path, tmp_path / "a") == extracted(tmp_path / "b.o", tmp_path / "b")
    first = images_of(tmp_path / "b.o")[: len(targets.split())]
    assert [image["target"] for image in first if image["compression"] != "zstd"] == kept_as_it_was
    before, after = (
        [each["verdict"] for each in run_json("check", file, "--gpu=all")[0]["results"]]
        for file in (path, tmp_path / "b.o")
    )
    assert before == after


def test_the_driver_that_the_result_needs_may_be_that_of_its_toolkit(tmp_path):
    path = write(tmp_path, forge.module("sm_90", toolkit="13.0", code=CODE))
    assert (
        run_json("slim", path, "--gpu=all", "--compress", "--dry-run")[0]["files"][0]["needs_cuda"] == "13.0"
    )
    assert "Add --compress" in run("slim", path, "--gpu=all", "--dry-run").stdout


@pytest.mark.parametrize(
    "has, listed, kept",
    [
        ("sm_75 sm_80 sm_90 compute_90", "8.0;9.0+PTX", "sm_80 sm_90 compute_90"),
        ("sm_75 sm_80 sm_90 compute_90", "sm_80,compute_90", "sm_80 compute_90"),
        ("sm_75 sm_80 sm_90 compute_90", "-gencode arch=compute_75,code=sm_75", "sm_75"),
        ("sm_75 sm_80 sm_90a compute_80", "86-real;90", "sm_80 sm_90a compute_80"),
        ("sm_80 sm_90", "compute_90", "sm_90"),
    ],
)
def test_a_list_of_targets_keeps_those_and_what_stands_in_for_them(tmp_path, has, listed, kept):
    path = write(tmp_path, forge.host_object(bulky(has)))
    assert run("slim", path, f"--targets={listed}", "--in-place").returncode == 0
    assert targets_of(path) == [kept]


@pytest.mark.parametrize(
    "options", [["--targets=9.0", "--gpu=8.0"], ["--targets=nine"], ["--gpu=9.0", "--layers=zstd"]]
)
def test_wrong_calls(tmp_path, options):
    assert run("slim", write(tmp_path, bulky("sm_80 sm_90")), "--dry-run", *options).returncode == 2


@pytest.mark.parametrize("options", [["--gpu=9.0"], ["--gpu=9.0", "--compress"], ["--gpu=all", "--compress"]])
@pytest.mark.parametrize("as_wheel", [False, True])
def test_a_dry_run_gives_the_size(tmp_path, options, as_wheel):
    chance = random.Random(1)
    code = chance.randbytes(60_000) * 4
    data = forge.host_object(
        forge.module("sm_80 sm_90", code=code), data=bytes(chance.choices(b"ab", k=300_000))
    )
    path = write(tmp_path, zip_of(with_record({"a.so": data})) if as_wheel else data)
    estimate = run_json("slim", path, *options, "--dry-run")[0]["files"][0]
    run("slim", path, *options, "--in-place")
    assert estimate["status"] == "rewritten"
    assert estimate["bytes_after"] == pytest.approx(path.stat().st_size, rel=0.03)


def conda_package(folder, library):
    site = "lib/python3.12/site-packages"
    files = {
        f"{site}/solver-1.dist-info/RECORD": ",".join(["../../a.so.1", *fields(library)]).encode(),
        "lib/a.so.1": library,
        **{f"share/{arch}/a.cubin": forge.cubin(f"sm_{arch}") for arch in (80, 90)},
    }
    paths = [
        {
            "_path": name,
            "path_type": "softlink" if name == "lib/a.so" else "hardlink",
            "sha256": hashlib.sha256(data).hexdigest(),
            "size_in_bytes": len(data),
        }
        for name, data in {**files, "lib/a.so": library}.items()
    ]
    info = {
        "info/index.json": json.dumps(
            {"name": "solver", "version": "1", "build": "0", "build_number": 0}
        ).encode(),
        "info/paths.json": json.dumps({"paths": paths, "paths_version": 1}).encode(),
        "info/files": "".join(each["_path"] + "\n" for each in paths).encode(),
    }
    members = {
        "metadata.json": b'{"conda_pkg_format_version": 2}',
        "pkg-solver-1-0.tar.zst": tar_of({**files, "lib/a.so": Link("a.so.1")}, "zst"),
        "info-solver-1-0.tar.zst": tar_of(info, "zst"),
    }
    return write(folder, zip_of(members, zipfile.ZIP_STORED), "solver-1-0.conda")


def right_files_of(package, folder):
    """Unpacks it, holds each of its lists against the files, and gives their names."""
    with zipfile.ZipFile(package) as archive:
        assert {member.compress_type for member in archive.infolist()} == {zipfile.ZIP_STORED}
        for name in archive.namelist()[1:]:
            call("tar", "--zstd", "-x", "-C", folder, input=archive.read(name))
    paths = json.loads((folder / "info/paths.json").read_text())["paths"]
    for each in paths:
        data = (folder / each["_path"]).read_bytes()
        assert list(each.values())[2:] == [hashlib.sha256(data).hexdigest(), len(data)]
    assert (folder / paths[0]["_path"]).read_text().split(",")[1:] == fields(
        (folder / "lib/a.so").read_bytes()
    )
    assert (folder / "info/files").read_text().split() == [each["_path"] for each in paths]
    return [each["_path"] for each in paths]


def test_a_conda_package_keeps_its_lists_right(tmp_path):
    (tmp_path / "channel").mkdir()
    package = conda_package(tmp_path / "channel", forge.host_object(bulky("sm_80 sm_90")))
    asked = ["slim", tmp_path / "channel", "--gpu=9.0", "--deep"]
    (estimate,) = run_json(*asked, "--dry-run")[0]["files"]
    (tmp_path / "channel/repodata.json").write_text("{}")
    assert "conda index" in run(*asked, "--in-place").stdout
    assert (estimate["package"], estimate["bytes_after"]) == (
        "solver",
        pytest.approx(package.stat().st_size, rel=0.01),
    )
    assert right_files_of(package, tmp_path)[1:] == ["lib/a.so.1", "share/90/a.cubin", "lib/a.so"]
    assert targets_of(tmp_path / "lib/a.so.1") == ["sm_90"] and not (tmp_path / "share/80").exists()
    assert run_json(*asked, "--in-place")[0]["files"][0]["status"] == "unchanged"


def test_a_conda_package_is_repaired(tmp_path):
    bench = Bench(tmp_path)
    bench.env["CUDA_HOME"] = str(bench.install("cuda/bin").parents[1])
    package = conda_package(tmp_path, forge.host_object(bulky("compute_80", toolkit="12.8")))
    run("repair", package, "--gpu=9.0", "--driver=12.4", "--in-place", env=bench.env)
    assert len(right_files_of(package, tmp_path)) == 5
    assert targets_of(tmp_path / "lib/a.so.1") == ["compute_80 sm_90"]


def test_a_damaged_conda_package_stays_as_it_is(tmp_path):
    package = conda_package(tmp_path, forge.host_object(bulky("sm_80 sm_90")))
    damaged = bytearray(package.read_bytes())
    damaged[10_000] ^= 1
    package.write_bytes(damaged)
    assert run("slim", package, "--gpu=9.0", "--in-place").returncode == 2 and package.read_bytes() == damaged


def test_an_archive_that_is_not_opened_is_never_passed_in_silence(tmp_path):
    inner = tar_of({"a.so": forge.host_object(bulky("sm_80 sm_90"))}, "gz")
    (tmp_path / "dist").mkdir()
    named = run("slim", write(tmp_path / "dist", inner, "a.tar.gz"), "--gpu=9.0", "--dry-run")
    assert named.returncode == 2 and "unpack" in named.stderr
    for holder in (tmp_path / "dist", write(tmp_path, zip_of({"a.tar.gz": inner}), "b.zip")):
        assert (
            "a.tar.gz: left unchanged: it is an archive"
            in run("slim", holder, "--gpu=9.0", "--dry-run").stdout
        )


def test_the_table_names_files_as_briefly_as_tells_them_apart(tmp_path):
    for name in ("x/lib/a.so", "y/lib/a.so", "y/lib/b.so"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(forge.host_object(bulky("sm_80 sm_90")))
    rows = run("slim", tmp_path, "--gpu=9.0", "--dry-run").stdout.splitlines()[3:]
    assert [row.split()[-1] for row in rows] == ["x/lib/a.so", "y/lib/a.so", "b.so"]


def test_a_loose_cubin_may_end_in_its_resources(tmp_path):
    """CUPTI has such cubins."""
    cubin = bytearray(forge.cubin("sm_80", code=CODE))
    header = struct.unpack_from("<Q", cubin, 40)[0] + 3 * 64
    offset, size = struct.unpack_from("<QQ", cubin, header + 24)
    struct.pack_into("<QQQ", cubin, header + 8, 0, 0, len(cubin))
    cubin += cubin[offset : offset + size]
    path = write(tmp_path, forge.host_object(bulky("sm_80 sm_90"), data=bytes(cubin)))
    (file,) = run_json("slim", path, "--gpu=9.0", "--deep", "--in-place")[0]["files"]
    assert (file["status"], file["reason"]) == ("rewritten", None) and CODE not in path.read_bytes()
