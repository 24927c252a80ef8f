"""Environments of real wheels. uv links their files from its cache, so each takes little room."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from command import run, run_json
from forged_environments import NEUTRAL


@dataclass
class Case:
    """`probe` is Python that fails while the fault is there. `cure` says whether the command is to be run."""

    packages: str
    kind: str
    probe: str
    then: str = ""  # a shell command that breaks it, in which $SITE is site-packages
    gpu: str = "A100"
    driver: Optional[str] = None
    cure: bool = True


class RealEnvironment:
    def __init__(self, folder, cache, packages):
        self.prefix = folder
        path = os.pathsep.join([str(folder / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env = {
            **os.environ,
            **NEUTRAL,
            "VIRTUAL_ENV": str(folder),
            "PATH": path,
            "UV_CACHE_DIR": str(cache),
        }
        self.env |= {"HOME": os.environ["HOME"], "UV_HTTP_TIMEOUT": "600"}
        self.shell(f"uv venv -q --python {Path(sys.executable).resolve()} {folder}")
        (self.site,) = folder.glob("lib/python3*/site-packages")
        self.shell(f"SITE={self.site}; export SITE; uv pip install -q {packages}")

    def shell(self, command):
        """Runs a command, and keeps the variables that it leaves."""
        done = subprocess.run(
            ["sh", "-ec", f"{command} >&2 && env -0"], env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        self.env = dict(each.split("=", 1) for each in done.stdout.split("\0") if each)

    def fault(self, probe):
        """What the probe prints as it fails; None when it succeeds."""
        done = subprocess.run(
            [self.prefix / "bin/python", "-c", probe], env=self.env, capture_output=True, text=True
        )
        return (done.stderr or "no message") if done.returncode else None

    def doctor(self, gpu, driver=None):
        return run_json("doctor", "--gpu", gpu, *(["--driver", driver] if driver else []), env=self.env)


def check_broken(environment, case):
    environment.shell(case.then or "true")
    fault = environment.fault(case.probe)
    assert fault, "the environment is not broken"
    report, status = environment.doctor(case.gpu, case.driver)
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    print(fault.strip().splitlines()[-1], report["text"], sep="\n")
    assert (status, [finding["kind"] for finding in errors]) == (1, [case.kind])
    if case.cure:
        environment.shell(errors[0]["command"])
        assert environment.fault(case.probe) is None
        report, status = environment.doctor(case.gpu, case.driver)
        assert status == 0, report["text"]


def check_healthy(prefix, env):
    for gpu in ("A100", "RTX 4090", "H100"):
        done = run("doctor", prefix, "--gpu", gpu, env=env)
        print(done.stdout)
        assert done.returncode == 0 and 3 <= len(done.stdout.splitlines()) <= 12
