"""Programs and libraries with only PTX, from a toolkit that is newer than the driver.

KERNFIT_NEWER_TOOLKIT names its folder, such as the nvidia/cu13 of NVIDIA's wheels. Run this file to build
them ahead of time; after that, only the toolkit's ptxas and nvlink are needed.
"""

import os
import subprocess
from pathlib import Path

from command import BUILD, DATA

TOOLKIT = Path(os.environ.get("KERNFIT_NEWER_TOOLKIT", "absent")).resolve()
LIBRARY = ["-shared", "-Xcompiler=-fPIC", "-DLIBRARY"]
LINKED = ["-rdc=true", "-DSEPARATE", DATA / "programs" / "tripled.cu"]
RECIPES = {"program": [], "library.so": LIBRARY, "linked": LINKED, "linked.so": [*LINKED, *LIBRARY]}
RECIPES["linked-debug"] = [*LINKED, "-G"]
EXPECTED = ["printf 10, texture 2.5", "device and constant 45, managed 21", "thrust 1 500500"]


def newer_program(name):
    path = BUILD / "newer-programs" / name
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        flags = ["-gencode=arch=compute_80,code=compute_80", f"-L{TOOLKIT}/lib", *RECIPES[name]]
        subprocess.run(
            [TOOLKIT / "bin" / "nvcc", *flags, DATA / "programs" / "features.cu", "-o", path], check=True
        )
    return path


if __name__ == "__main__":
    for each in RECIPES:
        newer_program(each)
