"""Files made to cost more than their size: for the tests of limits, and for their benchmark."""

import gzip
import json
import lzma
import resource
import struct
import zipfile

from archives import Link, ar_of, docker_of, tar_of, zip_of
from forge import (
    FATBIN_SIGNATURE,
    bundle,
    compress,
    container,
    cubin,
    elf,
    entry,
    host_object,
    module,
    ptx,
    windows_file,
)
from offload import offload_binary

MIB = 1 << 20
SMALL = module("sm_80")
UNKNOWN_ENTRY = struct.pack("<HHI56x", 9, 0, 64)
EMPTY_ZSTD_BLOCK = b"\2\0\0\0"
NEAR_MISSES = [
    FATBIN_SIGNATURE[:3],
    FATBIN_SIGNATURE[:4],
    FATBIN_SIGNATURE + struct.pack("<Q", 64),
    b"__CLANG_OFFLOAD_BUNDLE_x",
    b"CCOB\0\0",
    b"\x10\xff\x10\xad\xff\xff",
    b"\xb1\x43\x62\x46\7\0",
    b"\x7fELF",
    b"/cudart.shm",
]


def capped(mebibytes, seconds):
    """For `preexec_fn`: limits on addresses, unless that is None, and on processor time."""

    def apply():
        if mebibytes:
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB, mebibytes * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))

    return apply


def patched(data, at, form, *values):
    return data[:at] + struct.pack(form, *values) + data[at + struct.calcsize(form) :]


def wrapper(address, version=1):
    return struct.pack("<IIQQ", 0x466243B1, version, address, 0)


def library(sections):
    """Unlike an object, a library in a stream is sifted."""
    return elf(sections, kind=3)


def with_segments(body, segments):
    """A library with no section headers, and `body` at offset 64. A segment is (type, offset, size)."""
    table = b"".join(
        struct.pack("<IIQQQQQQ", kind, 4, at, at, at, size, size, 8) for kind, at, size in segments
    )
    fields = (3, 62, 1, 0, 64 + len(body), 0, 0, 64, 56, len(segments), 0, 0, 0)
    return b"\x7fELF\2\1\1" + bytes(9) + struct.pack("<HHIQQQIHHHHHH", *fields) + body + table


def stripped(body):
    return with_segments(body, [(1, 0, 64 + len(body))])


def near_misses(size):
    unit = b"".join(NEAR_MISSES)
    return library([(".rodata", unit * (size // len(unit))), (".nv_fatbin", SMALL)])


def many_modules(count):
    return library([(".nv_fatbin", module("sm_70") + SMALL * count)])


def many_sections(count):
    return library([(f".data.{number}", SMALL) for number in range(count)])


def many_members(count):
    return {f"folder/{number}.o": SMALL for number in range(count)}


def many_hard_links(count):
    """Files that a later layer deletes, each with a link that remains."""
    files = many_members(count)
    return docker_of(files | {f"link/{name}": Link(name, hard=True) for name in files}, {".wh.folder": b""})


def deep_names(count):
    return zip_of({"a/" * 2000 + str(number): b"" for number in range(count)})


def sections_with_one_long_name(count):
    data = bytearray(elf([("n" * 50 * count, SMALL), *[("", SMALL)] * count]))
    (table,) = struct.unpack_from("<Q", data, 40)
    for index in range(2, count + 2):
        struct.pack_into("<I", data, table + 64 * index, 1)
    return bytes(data)


def cubin_of_symbols(count, names, *, kernels, kind=2):
    symbol = struct.pack("<IBBHQQ", 1, 0x12, 0x10 * kernels, 3 * kernels, 0, 0)
    tables = [(".strtab", names, {"type": 3}), (".symtab", symbol * count, {"type": 2, "link": 1})]
    return elf([*tables, (".text", b"code")], machine=190, kind=kind, abi=(0x33, 7), version=124, flags=80)


def symbols_with_one_long_name(count):
    return cubin_of_symbols(count, b"\0__cuda" + b"n" * 24 * count + b"\0", kernels=False, kind=1)


def symbols_with_no_end(count):
    return cubin_of_symbols(count, b"\0" + b"n" * 24 * count, kernels=False)


def unclosed_declarations(count):
    return ptx("compute_80") + b".extern .func (;\n" * count + b") malloc;\n"


def linked_wrappers_in_a_dll(count):
    sections = {".nvFatBinSegment": wrapper(1 << 40, version=2) * count, ".nv_fatbin": SMALL}
    return windows_file({f".{number}": b"x" for number in range(90)} | sections, dll=True)


def doubling_name(levels, prefix=""):
    """Each level of templates names the level below it twice."""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    references = "".join(
        f"S{digits[level // 36] * (level >= 36)}{digits[level % 36]}_E" for level in range(levels)
    )
    return f"_Z1f{prefix}1aI{'S_I' * levels}iiE{references}"


def behind_a_false_fatbin(size, section=".nv_fatbin"):
    """A module that lacks sm_80 lies `size` bytes into what a header in the host code calls one image."""
    real = container(entry("sm_80"), entry("sm_75", code=bytes(size))) + module("sm_70", "other")
    decoy = FATBIN_SIGNATURE + struct.pack("<QHHIQ48x", len(real) + 64, 9, 0, 64, len(real))
    return library(
        [(".text", decoy, {"flags": 6}), (section, real), (".fini", bytes(size // 4), {"flags": 6})]
    )


def claiming(size):
    return patched(entry("sm_80", compression="zstd"), 56, "<Q", size)


def nested(depth):
    return tar_of({"inner.tar": nested(depth - 1)}) if depth else SMALL


def zstd_of_zeros(size):
    block = struct.pack("<I", (128 << 10) << 3 | 2)[:3] + b"\0"
    return b"\x28\xb5\x2f\xfd\0\x58" + block * (size >> 17) + b"\1\0\0"


def empty_frames_in_zstd():
    """Gigabytes that hold nothing, which only the outer layer's count can show."""
    skippable = b"\x50\x2a\x4d\x18" + struct.pack("<I", 1 << 30)
    gibibyte = compress(skippable, "zstd") + zstd_of_zeros(1 << 30)
    return compress(compress(compress(b"\0", "zstd"), "zstd") + gibibyte * 1000, "zstd")


def entries_of_one_image():
    """An offload binary of version 2, whose entries all name the same long PTX."""
    image, count = container(entry("sm_80")) + bytes(MIB), 20_000
    at = 32 + 40 * count
    head = b"\x10\xff\x10\xad" + struct.pack("<IQQQ", 2, at + len(image), 32, count)
    return head + struct.pack("<HHIQQQQ", 1, 2, 0, 0, 0, at, len(image)) * count + image


def images_at_the_end_of_a_bundle():
    name, count, size = b"hip--gfx90a", 400, 1000 * MIB
    head = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", count)
    head += (struct.pack("<QQQ", size, 1000, len(name)) + name) * count
    stored = compress(head.ljust(16384, b"\0"), "zstd")
    return b"CCOB" + struct.pack("<HHII8x", 2, 1, 24 + len(stored), size + MIB) + stored


def endless_frames():
    """Each bundle's frame runs over the next bundles, into blocks that never end."""
    start = b"CCOB\1\0\1\0" + bytes(12) + b"\x28\xb5\x2f\xfd\0\x58"
    return stripped((start + struct.pack("<I", len(start) << 3)[:3]) * 1100 + start + EMPTY_ZSTD_BLOCK * MIB)


def overlapping_fatbins():
    step = FATBIN_SIGNATURE + struct.pack("<Q", 80 * 1000 + 1)
    return host_object(data=(step + struct.pack("<HHIQ", 9, 0, 64, 16).ljust(64, b"\0")) * 5000)


def offload_run_that_fails_last():
    return stripped(offload_binary(cubin("sm_80"), "sm_80") * 900 + offload_binary(b"\x7fELF", "sm_80"))


# How to make each, and what its refusal says.
PAST_A_LIMIT = {
    "image size": (lambda: container(claiming(513 * MIB)), "limit of 512 MiB"),
    "all images": (lambda: container(claiming(500 * MIB)) * 3, "limit for a file of its size"),
    "modules": (lambda: container() * 1_000_001, "limit of 1000000 modules"),
    "images": (lambda: container(UNKNOWN_ENTRY * 1000) * 2001, "limit of 2000000 images"),
    "images of a module": (lambda: container(*[entry("sm_80")] * 1025), "1024 in one module"),
    "sections": (
        lambda: patched(patched(elf([]), 60, "<H", 0), len(elf([])) - 128 + 32, "<Q", 1 << 40),
        "limit for one table",
    ),
    "segments": (
        lambda: with_segments(wrapper(1 << 40) * 100_000, [(1, 0, 2_400_000), *[(1, 0, 0)] * 60_000]),
        "limit of 256 segments",
    ),
    "kernel names": (
        lambda: cubin_of_symbols(4000, b"\0" + b"n" * 60_000 + b"\0", kernels=True),
        "names are past the limit",
    ),
    "time to demangle": (
        lambda: module("sm_75") + module("sm_80", [doubling_name(60, "Dp")]),
        "limit on the time",
    ),
    "overlapping fatbins": (overlapping_fatbins, "limit on overlapping"),
    "overlapping offload images": (entries_of_one_image, "overlap"),
    "false containers": (lambda: stripped(b"__CLANG_OFFLOAD_BUNDLE__\1" * 1001), "limit of 1000 false"),
    "long false starts": (offload_run_that_fails_last, "limit of 1000 false"),
    "endless frames": (endless_frames, "limit of 1000 false"),
    "bundle size": (lambda: patched(bundle("gfx90a", version=3), 16, "<Q", 1 << 40), "past the limit"),
    "images far into a bundle": (images_at_the_end_of_a_bundle, "limit for a file of its size"),
    "nesting": (lambda: nested(13), "limit of 12 nested"),
    "nested compression": (lambda: gzip.compress(lzma.compress(nested(11), preset=0)), "limit of 12 nested"),
    "unpacked size": (
        lambda: compress(b"text" * 2000, "zstd") + zstd_of_zeros(8 << 30),
        "unpacks to more than the limit",
    ),
    "unpacked size, inner layer": (empty_frames_in_zstd, "unpacks to more than the limit"),
    "stated size in a zip": (
        lambda: patched(zip_of({"a": b""}, zipfile.ZIP_STORED), 31 + 24, "<I", 4000 * MIB),
        "unpacks to more than the limit",
    ),
    "manifests": (
        lambda: tar_of(
            {f"blobs/a/{n}": b"{}".ljust(3 * MIB) for n in range(6)}
            | {"index.json": b'{"manifests": [%s]}' % b",".join(b'{"digest": "a:%d"}' % n for n in range(6))}
        ),
        "limit of 16 MiB",
    ),
    "name in a tar": (lambda: tar_of({"a/" * 3000: SMALL}), "name is past the limit"),
    "name in a zip": (lambda: zip_of({"a/" * 30_000 + "a": SMALL}), "name is past the limit"),
    "layers": (
        lambda: tar_of({"manifest.json": json.dumps([{"Layers": ["a"] * 4097}]).encode()}),
        "limit of 4096 layers",
    ),
}

# How to make each, and its usual size.
GROWING = {
    "near misses": (near_misses, 10 * MIB),
    "modules": (many_modules, 24_000),
    "sections": (many_sections, 6000),
    "members of a zip": (lambda count: zip_of(many_members(count)), 5000),
    "members of a tar": (lambda count: tar_of(many_members(count)), 5000),
    "members of a library": (lambda count: ar_of(many_members(count)), 5000),
    "layers": (lambda count: docker_of(*({f"{number}/a.o": SMALL} for number in range(count))), 400),
    "hard links": (many_hard_links, 5000),
    "deep names": (deep_names, 500),
    "sections with one name": (sections_with_one_long_name, 3000),
    "symbols with one name": (symbols_with_one_long_name, 40_000),
    "symbols with no end": (symbols_with_no_end, 40_000),
    "unclosed PTX": (unclosed_declarations, 40_000),
    "wrappers in a DLL": (linked_wrappers_in_a_dll, 24_000),
}
