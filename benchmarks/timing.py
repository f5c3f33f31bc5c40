"""What the benchmarks share: a clock, a Markdown table and a word on the machine."""

import os
import platform
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path


def best_seconds(run: Callable[[], object], *, repeats: int = 3, cpu: bool = False) -> float:
    """The shortest of several runs, after one that warms caches and compiles."""
    clock = time.process_time if cpu else time.perf_counter
    run()
    seconds = []
    for _ in range(repeats):
        start = clock()
        run()
        seconds.append(clock() - start)
    return min(seconds)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Floats get three significant digits."""
    return "\n".join(_lines(header, rows))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row of a Markdown table as soon as it is measured."""
    for line in _lines(header, rows):
        print(line, flush=True)
    print()


def machine() -> str:
    details = Path("/proc/cpuinfo")
    named = details.exists() and re.search(r"model name\s*: (.+)", details.read_text())
    processor = named[1] if named else platform.machine()
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{os.cpu_count()} cores of an {processor}, {system}"


def _lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield f"| {' | '.join(header)} |\n|{'---|' * len(header)}"
    for row in rows:
        cells = (f"{float(f'{c:.3g}'):,g}" if isinstance(c, float) else str(c) for c in row)
        yield f"| {' | '.join(cells)} |"
