"""Forms that the specifications allow, and that only some tools write."""

import gzip
import json
import struct
import subprocess

import pytest
from archives import ar_of, tar_of
from forge import compress, host_object, module
from verdicts import survey, write, write_all

OLD = host_object(module("sm_70"))
TAR = tar_of({"a.so": OLD})
FOUND = ({"a.so": "fails"}, {}, 1)
SKIPPABLE = struct.pack("<II", 0x184D2A50, 4) + b"size"


def zstd_with_window(data, log):
    """One frame of one raw block, by RFC 8878."""
    return (
        struct.pack("<IBB", 0xFD2FB528, 0, log - 10 << 3) + (len(data) << 3 | 1).to_bytes(3, "little") + data
    )


ZSTD = {
    "pzstd": SKIPPABLE + compress(TAR[:700], "zstd") + SKIPPABLE + compress(TAR[700:], "zstd"),
    "a table at the end": compress(TAR, "zstd") + SKIPPABLE,
    "long window": zstd_with_window(TAR, 28),
}


@pytest.mark.parametrize("kind", ZSTD)
def test_zstd(tmp_path, kind):
    assert survey(write(tmp_path, ZSTD[kind])) == FOUND
    assert "cut short" in survey(write(tmp_path, ZSTD[kind][:-1]))[1][""]


@pytest.mark.parametrize(
    "command",
    [
        *(f"tar -c {option} a.so" for option in ("--format=v7", "--format=oldgnu", "--label=name")),
        *(f"cpio -o -H {form}" for form in ("bin", "odc", "newc", "crc")),
    ],
)
def test_tar_and_cpio(tmp_path, command):
    write_all(tmp_path, {"a.so": OLD})
    made = subprocess.run(command.split(), input=b"a.so\n", cwd=tmp_path, capture_output=True, check=True)
    assert survey(write(tmp_path, made.stdout)) == FOUND


def test_an_rpm_with_hard_links(tmp_path):
    write_all(tmp_path, {"a.so": OLD})
    (tmp_path / "b.so").hardlink_to(tmp_path / "a.so")
    payload = subprocess.check_output(["cpio", "-o", "-H", "newc"], input=b"./b.so\n./a.so\n", cwd=tmp_path)
    lead, header = b"\xed\xab\xee\xdb\3".ljust(96, b"\0"), b"\x8e\xad\xe8\1".ljust(16, b"\0")
    assert survey(write(tmp_path, lead + header * 2 + gzip.compress(payload), "x.rpm")) == FOUND


def image_of(layer, other=b""):
    manifest = json.dumps([{"Layers": ["blobs/sha256/1"]}]).encode()
    return tar_of({"blobs/sha256/1": layer, "blobs/sha256/2": other, "manifest.json": manifest})


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_layer_may_lack_its_last_padding_but_no_data(tmp_path, pack):
    whole = tar_of({"a.so": OLD, "z.txt": b"last"})
    end = whole.rindex(b"last") + 4
    assert survey(write(tmp_path, image_of(pack(whole[:end])))) == FOUND
    assert survey(write(tmp_path, image_of(pack(whole[: end - 1]))))[2] == 2


UNREADABLE = b"\0encrypted" + TAR[::-1]


def test_a_layer_that_cannot_be_read_never_passes(tmp_path):
    assert "layer blobs/sha256/1 is encrypted, or" in survey(write(tmp_path, image_of(UNREADABLE)))[1][""]
    assert survey(write(tmp_path, image_of(TAR, other=UNREADABLE))) == FOUND
    assert survey(write(tmp_path, image_of(tar_of({})))) == ({}, {}, 0)


def test_a_payload_that_cannot_be_read_never_passes(tmp_path):
    write(tmp_path, ar_of({"debian-binary": b"2.0\n", "data.tar.lzma": UNREADABLE}), "x.deb")
    assert survey(tmp_path) == ({}, {"x.deb": "it is in no format that kernfit reads"}, 2)
