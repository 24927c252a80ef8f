"""`kernfit run`."""

# Python 3.9 evaluates these annotations, and lacks X | None.
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Optional

from . import _command
from ._diagnosis import Finding, Printable
from ._errors import Error, UsageError
from ._options import FilePath


@dataclass(frozen=True)
class RunFinding(Finding):
    file: Optional[str] = None
    kernel: Optional[str] = None
    cuda_error: Optional[int] = None


@dataclass(frozen=True, repr=False)
class Run(Printable):
    """True when the program was watched, ended with 0, and showed no error."""

    findings: list[RunFinding]  # type: ignore[assignment]
    exit_status: int
    watched: bool
    launches: int
    graph_launches: int
    libraries: list[str]


def run(
    command: Sequence[FilePath], *, env: Optional[Mapping[str, str]] = None, cwd: Optional[FilePath] = None
) -> Run:
    """Runs a program with this process's streams, and says which kernel or library failed, and why."""
    if isinstance(command, (str, bytes)) or not command:
        raise UsageError("command is a list of a program and its arguments")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "report.json")
        arguments = [_command.PROGRAM, "run", "--json", "--verbose", "--output", path, "--", *command]
        status = subprocess.run(arguments, env=env, cwd=cwd).returncode
        if not os.path.exists(path) or not os.path.getsize(path):
            raise Error(f"kernfit run ended with status {status} and no report; standard error says why")
        with open(path, encoding="utf-8") as file:
            report = json.load(file)
    has_error = any(finding["severity"] == "error" for finding in report["findings"])
    answer: Run = _command.convert(Run, report, ok=report["watched"] and not status and not has_error)
    return answer
