"""Made-up machines: a fake libcuda and NVML, and a folder that stands for /sys, /proc and /dev.

machine = FakeMachine(tmp_path, [gpu("NVIDIA A10", "8.6")], driver="535.104.05", cuda="12.2")
run("check", library, env=machine.env)
assert "cuInit" not in machine.calls()
"""

import ctypes.util
import shutil
import tempfile
from pathlib import Path

import pytest
from command import DATA, FAKE_DRIVER

JIT_COMPILER = "libnvidia-ptxjitcompiler.so.1"

needs_no_real_driver = pytest.mark.skipif(
    ctypes.util.find_library("nvidia-ml") is not None,
    reason="the loader would find this machine's own driver in place of a library that the test leaves out",
)


def read_table(name):
    return [line.split("\t") for line in (DATA / "machines" / name).read_text().splitlines()]


def h200(**settings):
    """A recorded GPU. Keys are those of tests/fake_driver; a number is a CUdevice_attribute."""
    memory = {"reserved_memory": 644939776, "free_memory": 100 << 30}
    return {**dict(read_table("h200.tsv")), **memory, **settings}


def gpu(name, capability, **settings):
    """The H200's record under another name and capability. CUDA puts a higher `speed` first."""
    major, minor = capability.split(".")
    return h200(**{"name": name, "75": major, "76": minor, "speed": int(major + minor), **settings})


def uuid_of(position):
    return f"GPU-{position + 1:02x}c0ffee-1234-5678-9abc-def012345678"


def spell_list(recorded, uuid):
    """A value of CUDA_VISIBLE_DEVICES from its form in h200-visible-devices.tsv, such as [{uuid:.8},0]."""
    digits = uuid[len("GPU-") :]
    return recorded[1:-1].format(uuid=uuid, digits=digits, upper=digits.upper(), bare=digits.replace("-", ""))


EIGHT_MIXED = [
    gpu("Tesla T4", "7.5"),
    gpu("NVIDIA A100-SXM4-80GB", "8.0"),
    h200(speed=900),
    gpu("NVIDIA GeForce GTX 1080", "6.1"),
    gpu("NVIDIA A100-SXM4-80GB", "8.0"),
    gpu("NVIDIA L4", "8.9"),
    gpu("NVIDIA GeForce RTX 5090", "12.0"),
    gpu("Tesla V100-PCIE-16GB", "7.0"),
]
FASTEST_FIRST = [2, 6, 5, 1, 4, 0, 7, 3]  # positions in EIGHT_MIXED, by CUDA ordinal


class FakeMachine:
    """A healthy machine, with its GPUs in PCI order, unless told otherwise.

    faults: by function name, an error number, "crash", "exit" or "hang", as in {"cuInit": 803}.
    libcuda, nvml, jit_compiler: whether that library is installed.
    kernel_module: whether /proc and /dev show the driver.
    library_version: libcuda's own version, when it is not the kernel module's.
    folder: where the libraries are, under the made-up root.
    old: the libraries lack the functions that came after CUDA 10.
    """

    def __init__(
        self,
        parent,
        gpus=(),
        *,
        driver="580.178.04",
        cuda="13.0",
        faults=None,
        libcuda=True,
        nvml=True,
        jit_compiler=True,
        kernel_module=True,
        library_version=None,
        folder="usr/lib",
        old=False,
    ):
        self.root = Path(tempfile.mkdtemp(dir=parent))
        self.libraries = self.root / folder
        self.libraries.mkdir(parents=True)
        age = "_old" if old else ""
        if libcuda:
            self._install(f"fake_cuda{age}.so", "libcuda.so", library_version or driver)
        if nvml:
            self._install(f"fake_nvml{age}.so", "libnvidia-ml.so", driver)
        if libcuda and jit_compiler:
            shutil.copy(FAKE_DRIVER / "fake_nvml.so", self.libraries / JIT_COMPILER)
        if kernel_module:
            self._load_kernel_module(driver, len(gpus))
        major, minor = map(int, cuda.split("."))
        lines = [("driver", driver), ("cuda", 1000 * major + 10 * minor), *(faults or {}).items()]
        for position, settings in enumerate(gpus):
            lines += [("gpu", position), ("uuid", uuid_of(position)), *settings.items()]
            lines.append(("33", 0x10 + position))
        self.env = {
            "LD_LIBRARY_PATH": str(self.libraries),
            "KERNFIT_SYSTEM_ROOT": str(self.root),
            "FAKE_MACHINE": str(self.write("machine.tsv", "".join(f"{k}\t{v}\n" for k, v in lines))),
            "FAKE_LOG": str(self.write("calls.txt")),
        }

    def _install(self, built, name, version):
        shutil.copy(FAKE_DRIVER / built, self.libraries / f"{name}.{version}")
        (self.libraries / f"{name}.1").symlink_to(f"{name}.{version}")

    def _load_kernel_module(self, version, gpu_count):
        banner = f"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  {version}  Release Build\n"
        self.write("proc/driver/nvidia/version", banner)
        for node in ("ctl", "-uvm", *range(gpu_count)):
            self.write(f"dev/nvidia{node}")

    def write(self, path, text=""):
        """Makes a file under the made-up root."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def add_pci_device(
        self, address="0000:01:00.0", driver=None, vendor="0x10de", kind="0x030000", device="0x2204"
    ):
        self.write(f"sys/bus/pci/devices/{address}/device", device + "\n")
        self.write(f"sys/bus/pci/devices/{address}/vendor", vendor + "\n")
        folder = self.write(f"sys/bus/pci/devices/{address}/class", kind + "\n").parent
        if driver:
            (folder / "driver").symlink_to(f"../../../bus/pci/drivers/{driver}")

    def calls(self):
        """The driver functions called so far, in order."""
        return Path(self.env["FAKE_LOG"]).read_text().split()
