"""Writes small device-code files byte by byte, so that tests need no CUDA toolkit."""

import ctypes
import re
import struct
import subprocess

PTX_OF_TOOLKIT = {"10.1": "6.4", "11.0": "7.0", "11.4": "7.4", "11.8": "7.8", "12.0": "8.0", "12.4": "8.4"}
PTX_OF_TOOLKIT |= {"12.8": "8.7", "12.9": "8.8", "13.0": "9.0", "13.1": "9.1", "13.2": "9.2", "14.0": "9.9"}
FATBIN_SIGNATURE = struct.pack("<IHH", 0xBA55ED50, 1, 16)


def pad(data, alignment=8):
    return data + bytes(-len(data) % alignment)


def compress(data, method):
    out = ctypes.create_string_buffer(len(data) + len(data) // 64 + 512)
    if method == "lz4":
        size = ctypes.CDLL("liblz4.so.1").LZ4_compress_default(data, out, len(data), len(out))
    else:
        sizes = [ctypes.c_size_t(len(out)), ctypes.c_size_t(len(data))]
        size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(out, sizes[0], data, sizes[1], 1)
    return out.raw[:size]


def elf(sections, *, machine=62, kind=1, abi=(0, 0), version=1, flags=0):
    """An ELF file with no segments. A section is (name, bytes), and optionally {type, flags, link, info}."""
    sections = [(name, data, rest[0] if rest else {}) for name, data, *rest in sections]
    names = b"\0" + b"".join(name.encode("latin-1") + b"\0" for name, _, _ in sections) + b".shstrtab\0"
    sections.append((".shstrtab", names, {"type": 3, "flags": 0}))
    body, table, name_at = bytearray(64), bytearray(64), 1
    for name, data, more in sections:
        fields = [more.get("type", 1), more.get("flags", 2), 0, len(body), len(data)]
        table += struct.pack("<IIQQQQIIQQ", name_at, *fields, more.get("link", 0), more.get("info", 0), 8, 0)
        body += pad(data)
        name_at += len(name) + 1
    count = len(sections) + 1
    body[:16] = b"\x7fELF\2\1\1" + bytes(abi) + bytes(7)
    body[16:64] = struct.pack(
        "<HHIQQQIHHHHHH", kind, machine, version, 0, 0, len(body), flags, 64, 0, 0, 64, count, count - 1
    )
    return bytes(body + table)


def split_target(target):
    kind, arch, suffix = re.fullmatch(r"(sm|compute|lto)_(\d+)([af]?)", target).groups()
    return kind, int(arch), suffix


def is_new_abi(arch, toolkit):
    return arch >= 100 or float(toolkit) >= 13


def cubin(target, kernels=("kernel",), toolkit="12.4", *, code=b"code", relocatable=False):
    _, arch, suffix = split_target(target)
    strings, symbols, resources, texts = b"\0", bytes(24), b"", []
    for number, name in enumerate(kernels, 1):
        symbols += struct.pack("<IBBHQQ", len(strings), 0x12, 0x10, 3 + number, 0, len(code))
        resources += struct.pack("<BBHII", 4, 0x2F, 8, number, 30 + number)
        strings += name.encode("latin-1") + b"\0"
        texts.append((f".text.{name}", code, {"flags": 6}))
    sections = [(".strtab", strings, {"type": 3}), (".symtab", symbols, {"type": 2, "link": 1})]
    sections += [(".nv.info", resources, {"type": 0x70000000}), *texts]
    header = {"machine": 190, "kind": 1 if relocatable else 2}
    if not is_new_abi(arch, toolkit):
        flags = arch | arch << 16 | (0x800 if suffix == "a" else 0)
        return elf(sections, **header, abi=(0x33, 7), version=int(toolkit.replace(".", "")), flags=flags)
    release = f"\0release {toolkit}, V{toolkit}.1\0".encode()
    note = pad(struct.pack("<6I", 2, 0, 0, 1, 0, len(release)) + release + f"-arch {target} \0".encode(), 4)
    sections.append(
        (".note.nv.tkinfo", struct.pack("<3I", 12, len(note), 2000) + b"NVIDIA Corp\0" + note, {"type": 7})
    )
    sections.append((".nv.compat", bytes([2, 9, suffix == "a", 0]), {"type": 0x70000086}))
    return elf(sections, **header, abi=(0x41, 8), flags=arch << 8)


def ptx(target, kernels=("kernel",), toolkit="12.4"):
    head = (
        f".version {PTX_OF_TOOLKIT[toolkit]}\n.target {target.replace('compute', 'sm')}\n.address_size 64\n"
    )
    return (head + "".join(f".visible .entry {name}()\n{{\n\tret;\n}}\n" for name in kernels)).encode(
        "latin-1"
    )


def entry(
    target, kernels=("kernel",), toolkit="12.4", *, compression=None, kind=None, payload=None, **cubin_options
):
    """One entry of a fatbin."""
    form, arch, suffix = split_target(target)
    flags = 0x11 | {"": 0, "a": 0x100000, "f": 0x200000}[suffix]
    if form == "sm":
        version, made = (
            (1, 8 if is_new_abi(arch, toolkit) else 7),
            cubin(target, kernels, toolkit, **cubin_options),
        )
    elif form == "compute":
        version, made = (
            tuple(map(int, PTX_OF_TOOLKIT[toolkit].split("."))),
            ptx(target, kernels, toolkit) + b"\0",
        )
    else:
        version, made, flags = (1, 65), b"scrambled", flags | 0x10000
    raw = made if payload is None else payload
    stored = compress(raw, compression) if compression else raw
    flags |= {None: 0, "lz4": 0x2000, "zstd": 0x8000}[compression]
    sizes = (len(stored), len(raw)) if compression else (0, 0)
    fields = [kind or {"sm": 2, "compute": 1, "lto": 8}[form], 0x101, 64, len(pad(stored)), sizes[0], 0]
    return struct.pack(
        "<HHIQIIHHIIIQQQ", *fields, version[1], version[0], arch, 0, 0, flags, 0, sizes[1]
    ) + pad(stored)


def container(*entries):
    return FATBIN_SIGNATURE + struct.pack("<Q", sum(map(len, entries))) + b"".join(entries)


def module(targets, kernels=("kernel",), toolkit="12.4", **options):
    """A fatbin with the same kernels for each of "sm_80 compute_90"."""
    kernels = kernels.split() if isinstance(kernels, str) else kernels
    return container(*(entry(target, kernels, toolkit, **options) for target in targets.split()))


def host_object(*registered, unregistered=(), data=b"", asks=False):
    """With `asks`, it names the function that tells which GPU there is."""
    return elf(
        [
            (".rodata", pad(data) + b"other data".ljust(16).join(unregistered)),
            (".nv_fatbin", b"".join(registered)),
            *([(".strtab", b"\0cudaGetDeviceProperties\0")] if asks else []),
        ]
    )


def shared_library(
    path, *registered, linked=(), inputs=(), unregistered=(), needs=(), data=b"", flags=(), compiler="cc"
):
    """A real shared library, laid out by the linker as nvcc's are. `needs` are paths of other libraries."""
    lines = []
    for_elf = (".rodata", "a", '.section .note.GNU-stack,""')
    constants, read_only, last = (".rdata", "dr", "") if "mingw" in compiler else for_elf
    groups = [(".nv_fatbin", linked, 2), (".nv_fatbin", registered, 1), ("__nv_relfatbin", inputs, 1)]
    for group, (section, modules, version) in enumerate([*groups, (constants, [*unregistered, data], 0)]):
        for number, fatbin in enumerate(modules):
            part = path.with_name(f".part-{group}-{number}")
            part.write_bytes(fatbin)
            lines += [
                f'.section {section},"{read_only}"',
                ".balign 8",
                f"m{group}_{number}:",
                f'.incbin "{part}"',
            ]
            if version:
                lines += ['.section .nvFatBinSegment,"aw"', ".balign 8", f".long 0x466243b1, {version}"]
                lines.append(f".quad m{group}_{number}, 0")
    source = "\n".join([*lines, last, ""])
    command = [
        *compiler.split(),
        "-shared",
        "-nostdlib",
        "-x",
        "assembler",
        "-",
        "-x",
        "none",
        "-Wl,--no-as-needed",
        *needs,
    ]
    subprocess.run(
        [*command, *flags, f"-Wl,-soname,{path.name}", "-o", path], input=source.encode(), check=True
    )
    for part in path.parent.glob(".part-*"):
        part.unlink()
    return path


def without_section_headers(data):
    return data[:40] + bytes(8) + data[48:60] + bytes(4) + data[64:]


def amd_code_object(kernels=("kernel",), processor=0x3F, features=0):
    def text(value):
        return bytes([0xA0 + len(value)]) + value.encode()

    entries = [b"\x82" + text(".name") + text(name) + text(".vgpr_count") + b"\x18" for name in kernels]
    metadata = b"\x81" + text("amdhsa.kernels") + bytes([0x90 + len(entries)]) + b"".join(entries)
    note = struct.pack("<3I", 7, len(metadata), 32) + b"AMDGPU\0\0" + pad(metadata, 4)
    return elf([(".note", note, {"type": 7})], machine=224, kind=3, abi=(64, 3), flags=processor | features)


def bundle(targets, kernels=("kernel",), *, version=None, filler=b"", **options):
    """A HIP bundle for "gfx90a gfx1100"; with a `version`, compressed."""
    return bundle_of(
        [(target, amd_code_object(kernels) + filler) for target in targets.split()], version, **options
    )


def bundle_of(codes, version=None, triple="hipv4-amdgcn-amd-amdhsa-"):
    """The same from pairs of a target and its code."""
    entries = [
        ("host-x86_64-unknown-linux-gnu-", b""),
        *((f"{triple}-{target}", code) for target, code in codes),
    ]
    head, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(entries)), b""
    for name, code in entries:
        head += struct.pack("<3Q", 4096 + len(body), len(code), len(name)) + name.encode()
        body += code
    plain = pad(head, 4096) + body
    if not version:
        return plain
    packed = compress(plain, "zstd")
    sizes = {
        1: ("<I", len(plain)),
        2: ("<II", 24 + len(packed), len(plain)),
        3: ("<QQ", 32 + len(packed), len(plain)),
    }
    return b"CCOB" + struct.pack("<HH", version, 1) + struct.pack(*sizes[version]) + bytes(8) + packed


def hip_object(*bundles, **options):
    return elf([(".hip_fatbin", b"".join(pad(each, 4096) for each in bundles))], **options)


def windows_file(sections, *, dll):
    """A DLL, whose section names are cut to eight bytes, or an object, which keeps them in a table."""
    start = b"MZ".ljust(60, b"\0") + struct.pack("<I", 64) + b"PE\0\0" if dll else b""
    optional = struct.pack("<H", 0x20B).ljust(240, b"\0") if dll else b""
    at, table, body, names = len(start) + 20 + len(optional) + 40 * len(sections), b"", b"", bytes(4)
    for name, data in sections.items():
        short = name if dll or len(name) <= 8 else f"/{len(names)}"
        names += name.encode() + b"\0"
        place = [len(data) * dll, at + len(body), len(data), at + len(body)]
        table += struct.pack("<8s4I12xI", short.encode(), *place, 0x40000040)
        body += pad(data)
    header = struct.pack(
        "<HHIIIHH", 0x8664, len(sections), 0, 0 if dll else at + len(body), 0, len(optional), 0
    )
    return start + header + optional + table + body + (b"" if dll else names)


def compat_driver(folder, cuda="13.2", branches=(535, 570, 580)):
    """The libcuda of a cuda-compat package, with only its note."""
    text = f'{{"format":1,"CUDA version":"{cuda}","driver":{list(branches)}}}\0'.encode()
    note = folder / "note"
    note.write_bytes(struct.pack("<3I", 19, len(text), 0) + b"NVIDIA Corporation\0\0" + pad(text, 4))
    path = shared_library(folder / "libcuda.so.1", flags=["-Wl,-z,max-page-size=16,-s"])
    subprocess.run(["objcopy", f"--add-section=.note.cuda.fwd_compatibility={note}", path], check=True)
    note.unlink()
    return path
