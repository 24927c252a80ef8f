"""Holds the verdict on an environment's frozen requirements against that on its installed files."""

import itertools
import subprocess
import sys

from command import run_json

GPUS = ("GTX 1080", "V100", "A100", "H100", "RTX 5090")
DRIVERS = ("535", "570", "580")
RUNS = {"ok": True, "limited": True, "broken": False, "cpu-only": False}


def verdicts(subject, *options, env):
    """Whether each package runs, and under "" whether all do. What is unknown is left out."""
    report, status = run_json("doctor", subject, *options, env=env)
    known = {each["name"]: RUNS[each["status"]] for each in report["packages"] if each["status"] in RUNS}
    return known | ({"": status == 0} if status < 2 else {})


def compare_frozen(prefix, folder, env=None):
    """The numbers of verdicts that agree and that only the files give, and a list of the opposite ones."""
    frozen = folder / "frozen.txt"
    frozen.write_bytes(
        subprocess.check_output([sys.executable, "-m", "uv", "pip", "freeze", "-q", "-p", prefix])
    )
    python = next(prefix.glob("lib/python3*")).name.removeprefix("python")
    agreeing, unknown, opposite = 0, 0, []
    for gpu, driver in itertools.product(GPUS, DRIVERS):
        machine = ("--gpu", gpu, "--driver", driver)
        foretold = verdicts(frozen, *machine, "--python-version", python, env=env)
        for name, runs in verdicts(prefix, *machine, env=env).items():
            agreeing += foretold.get(name) == runs
            unknown += name not in foretold
            opposite += [(name, gpu, driver, f"installed: {runs}")] * (foretold.get(name) == (not runs))
    return agreeing, unknown, opposite
