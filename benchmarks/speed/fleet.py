"""`check FOLDER` on one core and on two, and its memory as the logs grow in number."""

import json
import shutil
import sys
from datetime import date, timedelta
from pathlib import Path

import polars as pl

import unshaken
from benchmarks.speed.bench import UNSHAKEN, Bench
from unshaken import faults, formats

PEERS = ()
FEW, MANY, VEHICLES = 100, 1000, 10
SECONDS, RATE_HZ, DISTINCT_DRIVES = 30, 10, 20

# The command, held to some cores, which then tells its own CPU time and the peaks of memory.
_COUNTING = """
import json, os, resource, sys, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[2])])
from unshaken.cli.main import main
main(sys.argv[3:], standalone_mode=False)
both = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
peaks = [resource.getrusage(who).ru_maxrss for who in both]
json.dump([time.process_time(), *(kb * 1024 / 1e6 for kb in peaks)], open(sys.argv[1], "w"))
"""


def drive(seconds: float, seed: int) -> unshaken.Recording:
    """The four wheel speeds of a simulated drive."""
    car = faults.simulate_drive(seconds, seed=seed)
    step = round(car.channels[0].rate_hz / RATE_HZ)
    columns = {f"{c.name} [{c.unit}]": c.values[::step] for c in car if "wheel speed" in c.name}
    return unshaken.from_frame(pl.DataFrame(columns), rate_hz=RATE_HZ)


def write_fleet(folder: Path, count: int, drives: list[Path]) -> Path:
    for number in range(count):
        day, vehicle = divmod(number, VEHICLES)
        log = folder / f"van {vehicle}" / f"{date(2024, 1, 1) + timedelta(day)}.csv"
        log.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(drives[(day + vehicle) % len(drives)], log)
    return folder


def measure(bench: Bench) -> None:
    report = bench.scratch / "counted.json"
    long = drive(SECONDS * (DISTINCT_DRIVES + 1), seed=0)
    drives = [bench.scratch / f"{number}.csv" for number in range(DISTINCT_DRIVES)]
    for number, path in enumerate(drives):
        formats.write(long.crop(number * SECONDS, (number + 1) * SECONDS), path)
    few, many = (write_fleet(bench.scratch / str(n), n, drives) for n in (FEW, MANY))
    bench.run([*UNSHAKEN, "check", drives[0]], once=True)  # compiles

    def row(what: str, logs: Path, cores: int) -> list[object]:
        out = bench.scratch / f"{logs.name}-{cores}"
        words = ["check", logs, "--jobs", cores, "--out", out]
        seconds = bench.run(
            [sys.executable, "-c", _COUNTING, report, cores, *words], once=True
        ).seconds
        cpu_s, own_mb, worker_mb = json.loads(report.read_text())
        return [what, cores, seconds, cpu_s, round(own_mb), round(worker_mb) or ""]

    rows = [
        row(f"{FEW} logs", few, 2),
        row(f"{MANY:,} logs", many, 1),
        row(f"{MANY:,} logs", many, 2),
        row(f"{MANY:,} logs, unchanged", many, 2),
    ]
    bench.say(f"""`check FOLDER` with no model, pages and tables included, on {VEHICLES} vehicles.
        Each log is {SECONDS} s of four simulated wheel speeds at {RATE_HZ} Hz: small logs are the
        hardest case for sharing work. Each worker has one thread. No other tool does this job.""")
    bench.table(
        ("input", "cores", "time (s)", "parent's CPU (s)", "parent (MB)", "a worker (MB)"), rows
    )
    bench.say(f"Two cores are {rows[1][2] / rows[2][2]:.2f} times as fast as one.")
