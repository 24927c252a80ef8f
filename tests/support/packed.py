"""Writes file system images, and programs that carry files. Each takes {name: bytes}, and gives bytes."""

import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

from archives import Link
from forge import elf, pad, windows_file

SCRIPT = b"#!/bin/sh\n" + b"# an installer\n" * 400 + b"exit\n"
PROGRAM = elf([(".text", b"code", {"flags": 6})])
WINDOWS_PROGRAM = windows_file({".text": b"code"}, dll=True)


def unpack(members, root):
    for name, data in members.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(data, Link):
            path.write_bytes(data)
        elif data.hard:
            path.hardlink_to(root / data.target)
        else:
            path.symlink_to(data.target)


def made_by(members, command):
    """What a real tool makes of a folder. `command` takes the folder and the output."""
    with tempfile.TemporaryDirectory() as scratch:
        root, output = Path(scratch, "root"), Path(scratch, "output")
        unpack(members, root)
        subprocess.run(command(root, output), check=True, stdout=subprocess.DEVNULL)
        return output.read_bytes()


def squashfs_of(members, *options):
    return made_by(members, lambda root, out: ["mksquashfs", root, out, "-nopad", "-mem", "64M", *options])


def makeself_of(members, *options):
    return made_by(members, lambda root, out: ["makeself", "-q", *options, root, out, "label", "true"])


def sif_of(*parts, kind=0x4004):
    """A definition file comes before the parts, and a free descriptor after them."""
    typed = [(0x4001, b"Bootstrap: docker\n"), *((kind, part) for part in parts)]
    at, table = 128 + 585 * (len(typed) + 1), b""
    for data_type, data in typed:
        table += struct.pack("<I?12xQQ", data_type, True, at, len(data)).ljust(585, b"\0")
        at += len(data)
    head = b"#!/usr/bin/env run-singularity\n\0SIF_MAGIC\0".ljust(88, b"\0")
    head += struct.pack("<QQ24x", len(typed) + 1, 128)
    return head + table + bytes(585) + b"".join(data for _, data in typed)


def pyinstaller_archive(members, compressed=True):
    body, table = b"", b""
    for name, data in members.items():
        kind, raw = (b"n", data.target.encode() + b"\0") if isinstance(data, Link) else (b"b", data)
        stored, padded = zlib.compress(raw) if compressed else raw, pad(name.encode() + b"\0", 16)
        table += struct.pack(">4I?c", 18 + len(padded), len(body), len(stored), len(raw), compressed, kind)
        table += padded
        body += stored
    sizes = [len(body) + len(table) + 88, len(body), len(table)]
    return body + table + struct.pack(">8s4I64s", b"MEI\014\013\012\013\016", *sizes, 311, b"libpython3.so")


def pyinstaller_of(members):
    return elf([("pydata", pyinstaller_archive(members), {"flags": 0})])
