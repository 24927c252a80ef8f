"""Runs the cross-built library, which scripts/build-port.sh makes, under an emulator."""

import os
import shutil
import subprocess

import forge
from command import BUILD
from wine import WINEDEBUG, wine_command


class Port:
    def __init__(self):
        self.build = BUILD / self.name
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("CUDA_")}

    def ask(self, *questions, env=None, **options):
        """The fields of each answer of tests/ports/answers.c."""
        done = subprocess.run(
            self.answers,
            input="".join(f"{question}\n" for question in questions),
            env={**self.env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            **options,
        )
        assert done.returncode == 0, done.stderr
        return [line.split("\t") for line in done.stdout.splitlines()]

    def install_driver(self, machine):
        """Puts this port's fake libraries where it looks for a driver, and gives the environment."""
        for part, path in self.driver_files(machine).items():
            shutil.copy(self.build / "fake_driver" / f"fake_{part}{self.suffix}", path)
        return machine.env


class Arm(Port):
    name, suffix = "linux-aarch64", ".so"

    def __init__(self):
        super().__init__()
        self.answers = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", self.build / "answers"]

    def driver_files(self, machine):
        return {"cuda": machine.libraries / "libcuda.so.1", "nvml": machine.libraries / "libnvidia-ml.so.1"}

    def library(self, path, *registered, **options):
        return forge.shared_library(path, *registered, compiler="aarch64-linux-gnu-gcc", **options)


class Windows(Port):
    name, suffix = "windows-x86_64", ".dll"

    def __init__(self, prefix):
        """Keep `prefix` out of the checkout: it holds a link to /, which packaging tools would follow."""
        super().__init__()
        self.answers = [*wine_command(), self.build / "answers.exe"]
        self.drive = prefix / "drive_c"
        self.env |= {"WINEPREFIX": str(prefix), "WINEDEBUG": WINEDEBUG, "LC_ALL": "C.UTF-8"}
        self.env |= {"WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
        self.old_nvml = self.drive / "Program Files/NVIDIA Corporation/NVSMI/nvml.dll"

    def driver_files(self, machine=None):
        system = self.drive / "windows" / "system32"
        return {"cuda": system / "nvcuda.dll", "nvml": system / "nvml.dll"}

    def remove_driver(self):
        for path in (*self.driver_files().values(), self.old_nvml):
            path.unlink(missing_ok=True)

    def library(self, path, *registered, flags=("-Wl,--disable-long-section-names",), **options):
        compiler = "x86_64-w64-mingw32-gcc"
        return forge.shared_library(path, *registered, compiler=compiler, flags=flags, **options)
