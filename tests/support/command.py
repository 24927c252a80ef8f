"""Runs the built command."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
BUILD = Path(os.environ.get("KERNFIT_BUILD", ROOT / "build")).resolve()
KERNFIT = Path(os.environ.get("KERNFIT_COMMAND", BUILD / "kernfit"))
FAKE_DRIVER = Path(os.environ.get("KERNFIT_FAKE_DRIVER", BUILD / "fake_driver"))
COMPILER = os.environ.get("KERNFIT_COMPILER", "cc")  # for the processor that the command runs on


def run(*arguments, env=None, **options):
    """The finished process. `env` adds to the environment, from which CUDA's variables are removed."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith("CUDA_")}
    done = subprocess.run(
        [KERNFIT, *map(os.fspath, arguments)],
        env={**clean, **(env or {})},
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )
    assert done.returncode in (0, 1, 2), done.stderr
    assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
    return done


def run_json(*arguments, **options):
    """The JSON report and the exit status."""
    done = run(*arguments, "--json", **options)
    assert done.stdout, done.stderr
    return json.loads(done.stdout), done.returncode
