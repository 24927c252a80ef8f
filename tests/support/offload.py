"""LLVM offload binaries, written byte by byte or by clang."""

import os
import shutil
import struct
from pathlib import Path

import pytest
from command import DATA
from forge import pad, shared_library
from tune import EVERY_NVCC
from verdicts import write

from runtime import built_once, finished, lines_of

OPENMP, CUDA = 1, 2


def offload_binary(image, arch, *, triple="nvptx64-nvidia-cuda", kind=OPENMP, version=1):
    """With `arch` None it names no architecture."""
    labels = {"triple": triple, **({} if arch is None else {"arch": arch})}
    texts_at = 72 + len(labels) * (16 if version == 1 else 24)
    records, texts = b"", b""
    for key, value in labels.items():
        at = texts_at + len(texts)
        records += struct.pack("<QQ", at, at + len(key) + 1)
        records += b"" if version == 1 else struct.pack("<Q", len(value))
        texts += f"{key}\0{value}\0".encode()
    image_at = texts_at + len(pad(texts))
    header = struct.pack("<IQQQ", version, image_at + len(pad(image)), 32, 40 if version == 1 else 1)
    entry = struct.pack("<HHIQQQQ", 1, kind, 0, 72, len(labels), image_at, len(image))
    return b"\x10\xff\x10\xad" + header + entry + records + pad(texts) + pad(image)


# The major version of CUDA, and clang's options.
PROGRAMS = {
    "sm80": (12, "--offload-arch=sm_80"),
    "sm90": (12, "--offload-arch=sm_90"),
    "sm70-sm80-sm90": (12, "--offload-arch=sm_70,sm_80,sm_90"),
    "sm90-cuda13": (13, "--offload-arch=sm_90"),
    "bitcode80": (12, "--offload-arch=sm_80 -fopenmp-target-jit"),
    "bitcode70-bitcode80": (12, "--offload-arch=sm_70,sm_80 -fopenmp-target-jit"),
}


def openmp_program(name):
    """where.c, built with clang 19; or skips."""
    major, options = PROGRAMS[name]
    arguments = ["-O2", "-fopenmp", *options.split(), DATA / "runtime" / "where.c"]

    def build(path):
        fitting = [nvcc for nvcc in EVERY_NVCC if f"release {major}" in str(lines_of(nvcc, "--version"))]
        clang = shutil.which("clang-19")
        libraries = Path(clang).resolve().parents[1] / "lib" if clang else None
        if not fitting or not clang or not (libraries / "libomptarget.devicertl.a").exists():
            pytest.skip(f"this needs clang-19, libomp-19-dev and CUDA {major} (see KERNFIT_TOOLKITS)")
        toolkit = Path(fitting[0]).resolve().parents[1]
        cuda = toolkit if (toolkit / "include" / "cuda.h").exists() else next((toolkit / "targets").iterdir())
        env = {"PATH": f"{toolkit / 'bin'}:{os.environ['PATH']}", "LIBRARY_PATH": str(libraries)}
        done = finished(
            clang, *arguments, f"--cuda-path={cuda}", f"-Wl,-rpath,{libraries}", "-o", path, env=env
        )
        assert done.returncode == 0, done.stderr

    return built_once(name, [major, *arguments], build)


def forged_program(folder, section, llvm="19.1"):
    """A library with this in .llvm.offloading, linked with LLVM's runtime."""
    runtime = shared_library(folder / f"libomptarget.so.{llvm}")
    source = f'.section .llvm.offloading,"a"\n.incbin "{write(folder, section)}"\n'
    source += '.section .note.GNU-stack,""\n'
    return shared_library(folder / "app", needs=[runtime, write(folder, source.encode(), "section.s")])
