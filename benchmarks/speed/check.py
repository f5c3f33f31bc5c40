"""`check`, report included, beside a process that only reads the same CSV."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import unshaken
from benchmarks.speed.bench import UNSHAKEN, Bench, duration, sizes
from unshaken import faults, formats

PEERS = ("polars",)
CHANNELS, RATE_HZ = 16, 100
_ONLY_READ = (sys.executable, "-c", "import polars, sys; polars.read_csv(sys.argv[1])")


def drive(seconds: float, seed: int = 1) -> unshaken.Recording:
    """A simulated drive of 16 channels at 100 Hz."""
    car, trailer = (faults.simulate_drive(seconds, seed=seed + k) for k in (0, 1))
    extra = trailer.channels[: CHANNELS - len(car)]
    more = [replace(c, name=f"trailer {c.name}", time=car.channels[0].time) for c in extra]
    return car.with_channels([*car, *more])


def check_and_report(log: Path, out: Path) -> None:
    unshaken.report.write_check(unshaken.check(log), out)


def measure(bench: Bench) -> None:
    out, rows, small_mb = bench.scratch / "out", [], None
    for size in sizes(60, 3600, duration):
        log = bench.scratch / f"drive-{size.amount}.csv"
        formats.write(drive(size.amount), log)
        command = ["check", log, "--out", out]
        ours = bench.time(
            "check", size, python=partial(check_and_report, log, out), command=command
        ).command
        read_s = bench.run([*_ONLY_READ, log]).seconds
        values_mb = size.amount * RATE_HZ * CHANNELS * 8 / 1e6
        memory = "" if small_mb is None else (ours.peak_mb - small_mb) / values_mb
        rows.append((size.label, read_s, ours.seconds / read_s, memory))
        if small_mb is None:
            small_mb, empty = ours.peak_mb, str(bench.scratch / "empty cache")
            first = bench.run([*UNSHAKEN, *command], once=True, NUMBA_CACHE_DIR=empty)
    bench.say(f"""The logs are simulated drives of {CHANNELS} channels at {RATE_HZ} Hz, as CSV, and
        there is no model. No other tool does this job, so the yardstick is a process that only
        runs `polars.read_csv`. Memory is the peak above the small log's, over the size of the
        values as float64.""")
    bench.table(("log", "only reading (s)", "`check` / only reading", "memory / values"), rows)
    help_s = bench.run([*UNSHAKEN, "--help"]).seconds
    numpy_s = bench.run([sys.executable, "-c", "import numpy"]).seconds
    bench.say(f"""The first run ever, which compiles, takes {first.seconds:.1f} s on the small log.
        `--help` takes {help_s:.3f} s, and importing NumPy {numpy_s:.3f} s.""")
