"""A stand-in for ptxas and nvlink, which logs its calls and writes forged cubins."""

import sys
from pathlib import Path

import forge
from command import run_json
from verdicts import write

STAND_IN = """#!{python} -S
import os, re, sys
sys.path.insert(0, {support!r})
import forge
if "--version" in sys.argv:
    sys.exit(print("Cuda compilation tools, release {version}, V{version}.1"))
with open({log!r}, "a") as log:
    options = [word for word in sys.argv[1:] if "/" not in word]
    print(os.path.basename(sys.argv[0]), "{version}", *options, file=log)
inputs = [word for word in sys.argv[1:-1] if "/" in word]
text = "".join(open(path, encoding="latin-1").read() for path in inputs)
if "broken" in text:
    sys.exit(f"ptxas {{inputs[0]}}, line 4; error   : Unknown symbol 'broken'")
kernels = re.findall(r"(?:\\.entry |\\.text\\.)(\\w+)", text)
with open(sys.argv[-1], "wb") as out:
    out.write(forge.cubin(sys.argv[2][6:], kernels, "{version}", code=bytes(range(256)) * 40))
"""


class Bench:
    """A folder with no compilers around it but those that a test installs."""

    def __init__(self, folder):
        self.folder, self.log = folder, folder / "log"
        self.env = {"KERNFIT_CACHE": str(folder / "cache"), "PATH": "", "VIRTUAL_ENV": "", "CONDA_PREFIX": ""}

    def install(self, place, version="12.8", names=("ptxas", "nvlink")):
        text = STAND_IN.format(
            python=sys.executable,
            support=str(Path(forge.__file__).parent),
            version=version,
            log=str(self.log),
        )
        for name in names:
            write(self.folder, text.encode(), f"{place}/{name}").chmod(0o755)
        return self.folder / place / "ptxas"

    def calls(self):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return lines

    def repair(self, path, *options, status=0, **env):
        report, got = run_json("repair", path, "--in-place", *options, env={**self.env, **env})
        assert (got, report["errors"]) == (status, []), report
        return report["files"][0]
