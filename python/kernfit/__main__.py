"""python -m kernfit: the command, for where the scripts folder is not on PATH."""

import os
import subprocess
import sys

from ._command import PROGRAM

variables = {"KERNFIT_PYTHON": sys.executable, **os.environ}
if os.name == "nt":  # where exec neither waits nor quotes
    sys.exit(subprocess.call([PROGRAM, *sys.argv[1:]], env=variables))
os.execve(PROGRAM, ["kernfit", *sys.argv[1:]], variables)
