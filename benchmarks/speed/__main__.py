"""Time every feature and write docs/benchmarks.md. Run it from the repository's root:

    pip install -r benchmarks/requirements.txt
    python -m benchmarks.speed --data DATA [--only JOB ...]

Each job is a module here with a `measure(bench)`. The page's other sections stay as they are.
"""

import argparse
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.speed.bench import section
from benchmarks.speed.clock import ENOUGH_S, MOST_RUNS
from unshaken.core.files import write_text

JOBS = ("check", "formats", "faults", "shocks", "vision", "diagnose", "presence", "live", "fleet")
_METHOD = f"""\
# Benchmarks

`python -m benchmarks.speed --data DATA` writes this page, and `--only JOB` one section of it.
[Contributing](../CONTRIBUTING.md#benchmarks) says how to get the data and the peers. Each job's own
page says how accurate it is.

Times are on the wall clock of a quiet machine, with all cores. Each is the best of up to
{MOST_RUNS} runs within {ENOUGH_S} s; longer work runs once. *Python* is the call alone, after a
first one has imported and compiled. *Command* is the whole process, with start-up, reading and
writing, and *peak* its largest resident memory. *Growth* is the time on the tenfold input over that
on the usual one. A *peer* does the work of the Python call in the same run; its time as a multiple
of ours is in brackets, so above 1 we are faster.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS, metavar="JOB")
    parser.add_argument("--out", type=Path, default=Path("docs/benchmarks.md"))
    chosen = parser.parse_args()
    page = chosen.out.read_text(encoding="utf-8") if chosen.out.exists() else ""
    kept = re.split(r"\n(?=## )", page)[1:]
    sections = {text.split()[1].lower(): text for text in kept}
    for job in chosen.only:
        start = time.perf_counter()
        # In a process of its own, so that no job inherits another's threads and memory.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            sections[job] = pool.submit(section, job, chosen.data.resolve()).result()
        write_text(chosen.out, "\n".join([_METHOD, *filter(None, map(sections.get, JOBS))]))
        print(f"{job}: done in {time.perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
