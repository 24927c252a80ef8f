"""File system images, payloads, archives that are joined, and what is recognised but cannot be read."""

import gzip
import io
import lzma
import random
import tarfile
import zipfile

import pytest
from archives import Link, ar_of, docker_of, tar_of, zip64_of, zip_of
from command import run
from forge import host_object, module, ptx, shared_library
from packed import (
    PROGRAM,
    SCRIPT,
    WINDOWS_PROGRAM,
    makeself_of,
    pyinstaller_archive,
    pyinstaller_of,
    sif_of,
    squashfs_of,
)
from verdicts import piped, survey, write, write_all

NEW, OLD = host_object(module("sm_90")), host_object(module("sm_70"))
FIRST, SECOND = {"lib/new.so": NEW, "notes.txt": b"text"}, {"old.so": OLD}
MEMBERS = FIRST | SECOND
FOUND = ({"lib/new.so": "native", "old.so": "fails"}, {}, 1)
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 9\n"


def appended_zip(members):
    """Its offsets count from the start of the program, as after zip -A."""
    out = io.BytesIO(PROGRAM)
    with zipfile.ZipFile(out, "a") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def cpio_of(members):
    def entry(name, data, mode=0o100644):
        numbers = [0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
        head = ("070701" + "".join(f"{number:08x}" for number in numbers) + name + "\0").encode()
        return head + bytes(-len(head) % 4) + data + bytes(-len(data) % 4)

    return b"".join(entry(*member) for member in members.items()) + entry("TRAILER!!!", b"", 0)


PACKED = {
    **{
        f"squashfs {method}": lambda method=method: squashfs_of(MEMBERS, "-comp", method)
        for method in ("gzip", "lz4", "xz", "zstd")
    },
    "enroot": lambda: squashfs_of(MEMBERS, "-comp", "lzo", "-noD"),
    "sif": lambda: sif_of(squashfs_of(MEMBERS)),
    "oci-sif": lambda: sif_of(b'{"layers": []}', squashfs_of(FIRST), tar_of(SECOND, "gz"), kind=0x400B),
    "AppImage": lambda: PROGRAM + squashfs_of(MEMBERS),
    "program and zip": lambda: PROGRAM + zip_of(MEMBERS),
    "program and zip64": lambda: PROGRAM + zip64_of(MEMBERS),
    "program and adjusted zip": lambda: appended_zip(MEMBERS),
    "program, data and zip": lambda: WINDOWS_PROGRAM + b"\1\0settings\0" + zip_of(MEMBERS) + b"signature",
    "launcher": lambda: WINDOWS_PROGRAM + b"#!python.exe\r\n" + zip_of(MEMBERS),
    "script and tar": lambda: SCRIPT + tar_of(MEMBERS),
    "short script and xz": lambda: b"#!/bin/sh\nexit\n" + tar_of(MEMBERS, "xz"),
    "makeself": lambda: makeself_of(MEMBERS),
    "makeself bzip2": lambda: makeself_of(MEMBERS, "--bzip2"),
    "PyInstaller": lambda: pyinstaller_of(MEMBERS),
    "signed PyInstaller": lambda: (
        WINDOWS_PROGRAM + pyinstaller_archive(MEMBERS, False) + bytes(9) + b"signed"
    ),
    "conda installer": lambda: SCRIPT + pyinstaller_of(FIRST) + tar_of(SECOND),
    "two tars": lambda: tar_of(FIRST) + tar_of(SECOND),
    "two gzipped tars": lambda: tar_of(FIRST, "gz") + tar_of(SECOND, "gz"),
    "gzip, padding and xz": lambda: tar_of(FIRST, "gz") + bytes(200_000) + tar_of(SECOND, "xz"),
    "bzip2 and zip": lambda: tar_of(FIRST, "bz2") + zip_of(SECOND),
    "two zips": lambda: zip_of(FIRST) + zip_of(SECOND),
    "zip64 and tar": lambda: zip64_of(FIRST) + tar_of(SECOND),
    "initramfs": lambda: cpio_of(FIRST) + bytes(100) + gzip.compress(cpio_of(SECOND)),
    "many tars": lambda: tar_of(FIRST) + tar_of({"x": b"x"}) * 40 + tar_of(SECOND) + b"\1\0trailing",
    "old lzma": lambda: lzma.compress(tar_of(MEMBERS), lzma.FORMAT_ALONE),
}


@pytest.mark.parametrize("kind", PACKED)
def test_each_kind_from_disk_from_a_pipe_and_in_a_folder(tmp_path, kind):
    path = write(tmp_path, PACKED[kind](), "app")
    assert survey(path) == piped(path) == survey(path, "--include", "*.so") == FOUND
    assert survey(tmp_path)[0] == {f"app/{name}": verdict for name, verdict in FOUND[0].items()}


@pytest.mark.parametrize("kind", ["squashfs gzip", "enroot", "sif", "AppImage", "makeself"])
def test_one_that_is_cut_short_is_an_error(tmp_path, kind):
    write(tmp_path, PACKED[kind]()[:-60], "app")
    assert run("check", tmp_path, "--gpu", "9.0").returncode == 2


@pytest.mark.parametrize("method", ["lzo", "zstd"])
def test_every_byte_of_a_squashfs_image_is_read_right(tmp_path, method):
    """Whole blocks, holes and a fragment, with matches at every distance that LZO has a form for."""
    chance = random.Random(0)
    words = [chance.randbytes(chance.choice([1, 2, 3, 5, 40, 700])) for _ in range(900)]
    code = b"".join(chance.choices(words, k=4000)) + bytes(400_000) + b"end"
    members = {"a.fatbin": module("sm_90", code=code)} | {f"many/{n}": b"%d" % n for n in range(600)}
    image = write(tmp_path, squashfs_of(members, "-comp", method, "-always-use-fragments"), "image")
    assert run("extract", image, "--output", tmp_path / "out").returncode == 0
    (cubin,) = (tmp_path / "out").iterdir()
    assert code in cubin.read_bytes()
    assert "in 600 files" in run("check", image, "--gpu", "9.0", "--include", "many").stdout


@pytest.mark.parametrize("pack", [squashfs_of, pyinstaller_of])
def test_a_link_gives_a_member_another_name(tmp_path, pack):
    path = write(tmp_path, pack({"lib/real": OLD, "lib/wanted.so": Link("real")}))
    assert survey(path, "--include", "*.so") == ({"lib/wanted.so": "fails"}, {}, 1)


def test_hard_links_in_a_squashfs_image_count_once(tmp_path):
    path = write(tmp_path, squashfs_of({"a.so": OLD, "b.so": Link("a.so", hard=True)}))
    assert survey(path) == ({"a.so": "fails"}, {}, 1)


def test_a_machine_without_libsquashfs(tmp_path):
    shared_library(tmp_path / "libsquashfs.so.1")
    image = write(tmp_path, squashfs_of(MEMBERS), "image")
    done = run("check", image, "--gpu", "9.0", env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert done.returncode == 2 and "install squashfs-tools-ng" in done.stderr


def test_what_follows_a_layer_is_not_in_the_image(tmp_path):
    layer = tar_of(FIRST)
    image = docker_of(FIRST).replace(layer, layer[:-3072] + tar_of(SECOND)[:3072])
    assert OLD in image and survey(write(tmp_path, image)) == ({"lib/new.so": "native"}, {}, 0)


UNREADABLE = {
    "data.bin": (lambda: b"7z\xbc\xaf\x27\x1c\0\4" + bytes(99), "a 7z archive"),
    "setup.exe": (lambda: WINDOWS_PROGRAM + b"\0\0\0\0\xef\xbe\xad\xdeNullsoftInst\1\0", "an NSIS installer"),
    "sfx": (lambda: PROGRAM + b"Rar!\x1a\x07\0", "a RAR archive"),
    "small": (lambda: PROGRAM[:60] + bytes(4) + b"UPX!", "packed with UPX"),
    "secret.sif": (lambda: sif_of(b"LUKS\xba\xbe\0\2"), "encrypted"),
    "text.run": (lambda: makeself_of(MEMBERS, "--base64"), "makeself"),
    "disc.iso": (lambda: bytes(32769) + b"CD001", "disc image"),
    "libk.a": (lambda: LFS_POINTER, "Git LFS"),
    "server": (lambda: b"\xef\xbb\xbf" + LFS_POINTER, "Git LFS"),
    "k.deb": (bytes, "it is empty"),
    "k.tar.gz": (lambda: b"\0\1" * 99, "no format"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_is_named_except_in_test_data(tmp_path, name):
    make, said = UNREADABLE[name]
    write_all(tmp_path, {"ok.so": NEW, name: make(), f"testdata/{name}": make()})
    verdicts, errors, status = survey(tmp_path)
    assert (verdicts, list(errors), status) == ({"ok.so": "native"}, [name], 2) and said in errors[name]


def test_a_named_script_with_an_unknown_payload_is_an_error(tmp_path):
    done = run("check", write(tmp_path, SCRIPT + b"\x9c\1\0secret"), "--gpu", "9.0")
    assert done.returncode == 2 and "payload" in done.stderr


def test_what_holds_no_code_raises_no_alarm(tmp_path):
    huge = tarfile.TarInfo("16gig.txt")
    huge.size = 16 << 30
    bomb = gzip.compress(huge.tobuf(tarfile.GNU_FORMAT))
    members = {
        "ok.so": NEW,
        "c10.lib": ar_of({"c10.dll": b"\0\0\xff\xff\0\0\x64\x86" + bytes(12) + b"name\0c10.dll\0"}),
        "model.safetensors": LFS_POINTER,
        "README.deb": b"text",
        "script": SCRIPT,
        "signed": PROGRAM + b"\0\1~Module signature appended~\n",
        "go/testdata/big.tar": huge.tobuf(tarfile.GNU_FORMAT),
        "test/data/big.tar.gz": bomb,
    }
    write_all(tmp_path / "folder", members)
    for path in (tmp_path / "folder", write(tmp_path, zip_of(members), "a.whl")):
        assert survey(path) == ({"ok.so": "native"}, {}, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("comment", ["", "// é\r\n" * 2000], ids=["plain", "long comment"])
def test_a_byte_order_mark_changes_nothing(tmp_path, encoding, comment):
    write(tmp_path, ("\ufeff" + comment + ptx("compute_100").decode()).encode(encoding), "k.ptx")
    assert survey(tmp_path) == ({"k.ptx": "fails"}, {}, 1)


def test_too_many_parts_are_refused(tmp_path):
    for part in (zip_of({"x": b"x"}), tar_of({"x": b"x"})[:2048]):
        done = run("check", write(tmp_path, part * 4100), "--gpu", "9.0")
        assert done.returncode == 2 and "limit of 4096 parts" in done.stderr
