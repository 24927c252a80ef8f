"""Writes concatenated entries, Tile IR, LTO IR and ROCm's kpack files byte by byte."""

import struct

from forge import amd_code_object, compress, container, elf, entry, pad

LTO_IR = struct.pack("<4s8xH10xHH", b"\xed\x43\x4e\x7f", 24, 1, 900) + b"scrambled"


def concatenated(targets, kernels=("kernel",), toolkit="13.0", compression="zstd", name=b""):
    """One entry with an image for each of "sm_80 sm_90". Each image's header may be followed by a `name`."""
    headers, raw = b"", b""
    for target in targets.split():
        one = entry(target, kernels, toolkit)
        header = bytearray(one[:64])
        struct.pack_into("<I", header, 4, len(raw))
        struct.pack_into("<II", header, 32, 64 if name else 0, len(name))
        headers += header + (pad(name + b"\0") if name else b"")
        raw += one[64:]
    headers = struct.pack("<II", len(targets.split()), 8 + len(headers)) + headers
    stored = compress(raw, compression)
    flags = 0x11 | {"lz4": 0x2000, "zstd": 0x8000}[compression]
    sizes = [64 + len(headers), len(pad(stored)), len(stored)]
    return struct.pack("<HHIQI20xQ8xQ", 0x100, 0x101, *sizes, flags, len(raw)) + headers + pad(stored)


def tile_entry(arch):
    made = bytearray(entry(f"sm_{arch}", kind=0x80, payload=b"\x7fTileIR\0\x0d\x05\0\0"))
    made[24:28] = bytes([0, 0, 5, 13])
    return bytes(made)


def tile_object(module, *tile_entries):
    """As nvcc --enable-tile writes one: the tile code has a module of its own."""
    return elf([(".nv_fatbin", module + container(*tile_entries)), (".nvFatBinSegmentAlt", bytes(24))])


def msgpack(value):
    if isinstance(value, int):
        return struct.pack(">BI", 0xCE, value)
    if isinstance(value, str):
        return bytes([0xD9, len(value)]) + value.encode()
    items = [each for pair in value.items() for each in pair] if isinstance(value, dict) else value
    head = struct.pack(">BH", 0xDE if isinstance(value, dict) else 0xDC, len(value))
    return head + b"".join(map(msgpack, items))


def kpack(modules, compressed=True):
    """`modules` is {"lib/libx.so#0": "gfx90a gfx942"}."""
    code, toc, count = amd_code_object(), {}, 0
    for key, targets in modules.items():
        toc[key] = {name: {"type": "hsaco", "ordinal": count + n} for n, name in enumerate(targets.split())}
        count += len(toc[key])
    if compressed:
        frame = compress(code, "zstd")
        body = struct.pack("<I", count) + (struct.pack("<I", len(frame)) + frame) * count
        more = {"compression_scheme": "zstd-per-kernel", "zstd_offset": 64, "zstd_size": len(body)}
    else:
        body = code * count
        blobs = [{"offset": 64 + n * len(code), "size": len(code)} for n in range(count)]
        more = {"compression_scheme": "none", "blobs": blobs}
    head = struct.pack("<4sIQ48x", b"KPAK", 1, 64 + len(body))
    return head + body + msgpack({"format_version": 1, "toc": toc, **more})


def kpack_reference(name, *paths):
    return msgpack({"kpack_search_paths": list(paths), "kernel_name": name})


def split_library(name, *paths):
    """A binary whose code has been moved out, with a scrap of its bundle left."""
    return elf([(".hip_fatbin", b"__CLANG_OFF"), (".rocm_kpack_ref", kpack_reference(name, *paths))], kind=3)
