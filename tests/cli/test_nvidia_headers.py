"""What kernfit writes down of NVIDIA's interfaces, compiled against the real headers.

They are sought in the toolkit and in CPATH. The toolkit may lack nvml.h, which is in cuda-nvml-dev."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

import pytest
from command import ROOT

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))

# Two functions are called alike when each argument has the same size, and so has what it points to.
ALIKE = """
#include <cstddef>
#include <type_traits>
template <class T, class = void> constexpr size_t size_of = 0;
template <class T> constexpr size_t size_of<T, std::enable_if_t<!std::is_void_v<T> && sizeof(T)>> = sizeof(T);
template <class A, class B> constexpr bool alike =
    sizeof(A) == sizeof(B) && !std::is_pointer_v<A> && !std::is_pointer_v<B>;
template <class A, class B> constexpr bool alike<A *, B *> =
    size_of<A> == size_of<B>;
template <> constexpr bool alike<unsigned char *, struct CUuuid_st *> = true;
template <class R, class... A, class S, class... B> constexpr bool called_alike(R (*)(A...), S (*)(B...)) {
    return alike<R, S> && (alike<A, B> && ...);
}
"""


def source(path):
    return (ROOT / path).read_text()


def assert_all(header, claims, declarations=""):
    compiler = ["c++", "-std=c++17", "-fsyntax-only", "-w", f"-I{TOOLKIT}/include", "-xc++", "-"]
    include = f"#include <{header}>\n"
    if subprocess.run(compiler, input=include, text=True, capture_output=True).returncode:
        pytest.skip(f"{header} is not installed")
    checks = "".join(f'static_assert({claim}, "{claim}");\n' for claim in claims)
    done = subprocess.run(
        compiler, input=include + ALIKE + declarations + checks, text=True, capture_output=True
    )
    assert claims and done.returncode == 0, done.stderr


def signatures(names_in, pointers_in):
    """Functions are bound by position, so the lists must pair up."""
    names = re.findall(r'"(\w+)\\0"', re.search(r"function_names\[\] =[^;]+", source(names_in))[0])
    lists = re.findall(r"^ +int \(\*\w+\)(\([^;{]*\));", source(pointers_in), re.M)
    return [
        f"called_alike((int (*){' '.join(parameters.split())})nullptr, {name})"
        for name, parameters in zip(names, lists, strict=True)
    ]


def numbers(path, prefix, **theirs):
    ours = dict(re.findall(r"(\w+) = (\d+)\b", source(path)))
    return [f"{prefix}{name} == {ours[own]}" for own, name in theirs.items()]


def test_driver_functions():
    claims = signatures("src/machine/libcuda.c", "src/machine/libcuda.h")
    assert_all("cuda.h", claims + signatures("src/runtime/session.c", "src/runtime/session.h"))


def test_driver_numbers():
    errors = ["NOT_INITIALIZED", "STUB_LIBRARY", "NO_DEVICE", "INVALID_DEVICE", "SYSTEM_NOT_READY"]
    capability = {part: f"COMPUTE_CAPABILITY_{part}" for part in ("MAJOR", "MINOR")}
    claims = [
        *numbers(
            "src/machine/libcuda.h",
            "CUDA_ERROR_",
            **{f"KF_CUDA_{name}": name for name in errors},
            KF_CUDA_DRIVER_MISMATCH="SYSTEM_DRIVER_MISMATCH",
            KF_CUDA_COMPAT_UNSUPPORTED="COMPAT_NOT_SUPPORTED_ON_DEVICE",
        ),
        *numbers(
            "src/machine/ask_driver.c",
            "CU_DEVICE_ATTRIBUTE_",
            **capability,
            **{f"PCI_{part}": f"PCI_{part}_ID" for part in ("BUS", "DEVICE", "DOMAIN")},
            COMPUTE_MODE="COMPUTE_MODE",
        ),
        *numbers(
            "src/runtime/session.c",
            "CU_",
            **{f"ATTRIBUTE_{part}": f"DEVICE_ATTRIBUTE_{name}" for part, name in capability.items()},
            JIT_ERROR_LOG="JIT_ERROR_LOG_BUFFER",
            JIT_ERROR_LOG_SIZE="JIT_ERROR_LOG_BUFFER_SIZE_BYTES",
        ),
        *numbers(
            "src/runtime/trial.c",
            "CU",
            CUDA_NO_IMAGE="DA_ERROR_NO_BINARY_FOR_GPU",
            LINK_INPUT_FATBIN="_JIT_INPUT_FATBINARY",
        ),
        *compute_modes("CU", "PROHIBITED", "EXCLUSIVE_PROCESS"),
    ]
    assert_all("cuda.h", claims)


def compute_modes(library, *modes):
    theirs = {f"KF_COMPUTE_{mode}": mode for mode in modes}
    return numbers("include/kernfit/machine.h", f"{library}_COMPUTEMODE_", **theirs)


def test_nvml():
    structs = re.findall(
        r"typedef struct (?:pci_info|memory_v\d) {.*?} \w+;", source("src/machine/nvml.c"), re.S
    )
    fields = {
        ("pci_info", "nvmlPciInfo_t"): "domain bus device",
        ("memory_v1", "nvmlMemory_t"): "total free",
        ("memory_v2", "nvmlMemory_v2_t"): "version total reserved free",
    }
    claims = [
        *signatures("src/machine/nvml.c", "src/machine/nvml.c"),
        *(
            f"offsetof({ours}, {field}) == offsetof({theirs}, {field})"
            for (ours, theirs), names in fields.items()
            for field in names.split()
        ),
        "nvmlMemory_v2 == (sizeof(memory_v2) | 2U << 24)",
        *numbers(
            "src/machine/nvml.h",
            "NVML_ERROR_",
            KF_NVML_NO_PERMISSION="NO_PERMISSION",
            KF_NVML_DRIVER_NOT_LOADED="DRIVER_NOT_LOADED",
            KF_NVML_VERSION_MISMATCH="LIB_RM_VERSION_MISMATCH",
        ),
        *compute_modes("NVML", "EXCLUSIVE_THREAD", "PROHIBITED", "EXCLUSIVE_PROCESS"),
    ]
    assert_all("nvml.h", claims, "\n".join(structs))


def test_error_texts_are_the_runtimes():
    libraries = sorted(TOOLKIT.glob("lib64/libcudart.so*"))
    if not libraries:
        pytest.skip("libcudart is not installed")
    text_of = ctypes.CDLL(libraries[0]).cudaGetErrorString
    text_of.restype = ctypes.c_char_p
    table = re.search(r"cuda_error_text\(int.*?\n}", source("src/advice/reasons.c"), re.S)[0]
    rows = re.findall(r'(?:case (\d+)|default):(?=[^"]*"([^"]+)")', table)
    assert rows and [text for _, text in rows] == [
        text_of(int(number or 209)).decode().rstrip(".") for number, _ in rows
    ]
