"""Real programs and libraries that print the containers that their wrappers and their code point to."""

import shutil
import struct
import subprocess
from collections import namedtuple

import pytest
from command import run_json

Entry = namedtuple("Entry", "kind arch flags payload")

SOURCE = r"""
#include <stdio.h>
extern const char *const wrappers[][3], *const wrappers_end[][3];
static __thread int calls = 7;
static char zeros[9000];
static void dump(const char *fatbin) { fwrite(fatbin, 1, 16 + *(const long *)(fatbin + 8), stdout); }
int show(void) {
    for (const char *const(*each)[3] = wrappers; each < wrappers_end; each++)
        dump((*each)[1]);
    DIRECT
    fflush(stdout);
    return ++calls + zeros[8999]++ - 8;
}
"""
MAIN = "int show(void); int main(void) { return show(); }"
OPENER = """#include <dlfcn.h>
#include <stdio.h>
int main(int count, char **words) {
    void *library = dlopen(words[1], RTLD_NOW);
    return library ? ((int (*)(void))dlsym(library, "show"))() : fputs(dlerror(), stderr) + 9;
}"""
KINDS = {
    "library": ["-shared", "-fPIC"],
    "pie": ["-pie", "-fPIE"],
    "fixed": ["-no-pie", "-fno-pie"],
    "static": ["-static", "-fno-pie"],
    "object": ["-r", "-fPIC", "-nostdlib"],
}
PACKED = {"bfd": "-Wl,-z,pack-relative-relocs", "lld": "-Wl,--pack-dyn-relocs=relr"}
PACKED["mold"] = PACKED["lld"]
ARM = "aarch64-linux-gnu-"


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def call(name, *arguments, **options):
    done = subprocess.run([tool(name), *arguments], capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def build(
    path, modules, kind="library", linker="bfd", *, flags=(), direct=(), linked=(), inputs=(), prefix=""
):
    """The modules whose indexes are in `direct` have no wrapper, and the code refers to them."""
    tool(f"ld.{linker}")
    groups = [(".nv_fatbin", 1, modules), (".nv_fatbin", 2, linked), ("__nv_relfatbin", 1, inputs)]
    code, table = [], []
    for group, (section, version, fatbins) in enumerate(groups):
        for number, fatbin in enumerate(fatbins):
            name = f"m{group}_{number}"
            path.with_name(f".{name}").write_bytes(fatbin)
            code += [f'.section {section},"a"', ".balign 8", f"{name}:", f'.incbin "{path.parent}/.{name}"']
            if group == 0 and number in direct:
                code += [f".globl {name}", f".hidden {name}"]
            else:
                table += [f".long 0x466243b1, {version}", f".quad {name}, 0"]
    code += ['.section .nvFatBinSegment,"aw"', ".balign 8", "wrappers:", *table, "wrappers_end:"]
    code += [".globl wrappers, wrappers_end", ".hidden wrappers, wrappers_end", '.section .note.GNU-stack,""']
    hidden = '__attribute__((visibility("hidden")))'
    uses = "".join(f"extern const char m0_{n}[] {hidden}; dump(m0_{n});" for n in direct)
    sources = [path.with_name(".host.c"), path.with_name(".host.s")]
    sources[0].write_text(SOURCE.replace("DIRECT", uses) + ("" if kind in ("library", "object") else MAIN))
    sources[1].write_text("\n".join(code) + "\n")
    call(prefix + "gcc", "-g", *KINDS[kind], f"-fuse-ld={linker}", *flags, *sources, "-o", path)
    for part in [*sources, *path.parent.glob(".m[012]_*")]:
        part.unlink()
    return path


def containers(data):
    """The entries of each container."""
    found, at = [], 0
    while at < len(data):
        assert data[at : at + 4] == b"\x50\xed\x55\xba"
        end, at = at + 16 + struct.unpack_from("<Q", data, at + 8)[0], at + 16
        found.append([])
        while at < end:
            kind, header, size, arch, flags = struct.unpack_from("<HxxIQ12xI8xQ", data, at)
            found[-1].append(Entry(kind, arch, flags, data[at + header : at + header + size]))
            at += header + size
    return found


def shown(path, kind="library", prefix=""):
    """What the running file finds behind its pointers."""
    command = [path]
    if kind in ("library", "object"):
        program = path.with_name(f".{prefix}{kind}-runner")
        if kind == "object" or not program.exists():
            source, more = (OPENER, ["-ldl"]) if kind == "library" else (MAIN, [path])
            call(prefix + "gcc", "-xc", "-", "-xnone", *more, "-o", program, input=source.encode())
        command = [program, path]
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"] if prefix else ["env"]
    return containers(call(*emulator, *command).stdout)


def targets_in(found):
    """Such as ["sm_90 compute_90", ""]."""
    names = {1: "compute", 2: "sm", 8: "lto"}
    return [" ".join(f"{names.get(entry.kind)}_{entry.arch}" for entry in each) for each in found]


def targets_of(path):
    """The same, as `inspect` finds them in one file."""
    (file,) = run_json("inspect", "--images", path)[0]["files"]
    images = file["image_list"]
    return [" ".join(i["target"] for i in images if i["module"] == m) for m in range(file["modules"])]
