"""Times whole commands beside a peer, and prints each goal as met or missed."""

from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Union

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("KERNFIT_BUILD", ROOT / "build")).resolve()
KERNFIT = BUILD / "kernfit"

Command = Sequence[Union[str, Path]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    resident_mib: float


def run_once(command: Command, statuses: Sequence[int]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - started
    if done.returncode not in statuses:
        raise SystemExit(f"{command} exited {done.returncode}: {done.stderr.decode(errors='replace')}")
    return seconds


def seconds_of(command: Command, runs: int, statuses: Sequence[int] = (0,)) -> float:
    """The median wall time."""
    return statistics.median(run_once(command, statuses) for _ in range(runs))


def medians_in_turn(commands: Sequence[Command], runs: int, pause: float = 0) -> list[float]:
    """Taking turns spreads any drift of the machine's speed over all the commands."""

    def run_after_pause(command: Command) -> float:
        time.sleep(pause)
        return run_once(command, (0,))

    rounds = [[run_after_pause(command) for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:])]


def cost_of(command: Command, runs: int, statuses: Sequence[int] = (0,)) -> Cost:
    """A first run under GNU time warms the cache and gives the peak memory; `runs` more are timed."""
    warm = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    return Cost(seconds_of(command, runs, statuses), int(warm.stderr.split()[-1]) / 1024)


@dataclass(frozen=True)
class Usage:
    seconds: float
    processor_seconds: float
    resident_mib: float
    temporary_mib: float


def watch(command: Command, statuses: Sequence[int] = (0,)) -> Usage:
    """One run. The files in its TMPDIR have no names, so they are found through the process."""
    with tempfile.TemporaryDirectory() as folder:
        started, most = time.perf_counter(), 0
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env={**os.environ, "TMPDIR": folder})
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(OSError):
                files = [
                    each
                    for each in Path(f"/proc/{process.pid}/fd").iterdir()
                    if each.readlink().is_relative_to(folder)
                ]
                most = max(most, sum(each.stat().st_blocks * 512 for each in files))
            time.sleep(0.02)
        seconds, used = time.perf_counter() - started, ended[2]
    if os.waitstatus_to_exitcode(ended[1]) not in statuses:
        raise SystemExit(f"{command} failed")
    return Usage(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, most / (1 << 20))


def report(name: str, figures: str, goal: str, met: bool) -> None:
    print(f"{name:<34} {figures:<58} goal {goal}: {'met' if met else 'MISSED'}")
