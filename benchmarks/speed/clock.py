"""Wall time of a call, and wall time and peak memory of a process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

MOST_RUNS = 5
ENOUGH_S = 1.5

# A child's peak memory starts at its parent's, so a bare interpreter stands between.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
sys.exit(os.waitstatus_to_exitcode(status))
"""

Measured = TypeVar("Measured", float, "Run")


class Run(NamedTuple):
    seconds: float
    peak_mb: float


def call_seconds(call: Callable[[], object], *, warm_up: bool = False) -> float:
    """`warm_up` leaves out a first call, which imports and compiles."""

    def measure() -> float:
        start = time.perf_counter()
        call()
        return time.perf_counter() - start

    if warm_up:
        call()
    return _best(measure)


def process_run(
    words: Sequence[object], folder: Path, environment: Mapping[str, str], *, once: bool = False
) -> Run:
    """`once` is for a command whose second run would find the work of its first."""

    def measure() -> Run:
        done = subprocess.run(
            [sys.executable, "-S", "-c", _LAUNCHER, *map(str, words)],
            cwd=folder,
            env={**os.environ, **environment},
            check=True,
            capture_output=True,
            text=True,
        )
        return Run(*map(float, done.stdout.split()))

    return measure() if once else _best(measure)


def _best(measure: Callable[[], Measured]) -> Measured:
    start, runs = time.perf_counter(), [measure()]
    while len(runs) < MOST_RUNS and time.perf_counter() - start < ENOUGH_S:
        runs.append(measure())
    return min(runs)
