"""What a job's module times its features with, and the section of the page that results."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module, metadata
from pathlib import Path

from benchmarks.speed.clock import Run, call_seconds, process_run
from benchmarks.timing import machine, markdown_table

UNSHAKEN = (sys.executable, "-m", "unshaken")
_HEADER = ("feature", "input", "Python (s)", "command (s)", "peak (MB)", "growth", "peers")


@dataclass(frozen=True)
class Size:
    """How large an input is: an `amount` for the code and a `label` for the reader."""

    amount: int
    label: str
    tenfold: bool = False


def sizes(small: int, usual: int, label: Callable[[int], str]) -> list[Size]:
    """A small input, the usual one, and ten times that: `sizes(60, 3600, duration)`."""
    amounts = (small, usual, 10 * usual)
    return [Size(amount, label(amount), tenfold=amount > usual) for amount in amounts]


def duration(seconds: int) -> str:
    unit, factor = ("h", 3600) if seconds >= 3600 else ("min", 60) if seconds >= 60 else ("s", 1)
    return f"{seconds / factor:g} {unit}"


@dataclass(frozen=True)
class Timed:
    """One row of the table. What was not run is None."""

    feature: str
    size: Size
    python_s: float | None
    command: Run | None
    peers_s: dict[str, float]

    @property
    def seconds(self) -> float:
        """What peers and growth are compared with: the Python call, if there is one."""
        return self.command.seconds if self.python_s is None and self.command else self.python_s


@dataclass
class Bench:
    """One job's section. Inputs go in `scratch`, where commands also run."""

    data: Path
    scratch: Path
    _rows: list[Timed] = field(default_factory=list)
    _below: list[str] = field(default_factory=list)

    def time(
        self,
        feature: str,
        size: Size | str,
        *,
        python: Callable[[], object] | None = None,
        command: Sequence[object] | None = None,
        peers: Mapping[str, Callable[[], object]] | None = None,
    ) -> Timed:
        """Add a row. `command` is the words after `unshaken`; `peers` do the work of `python`."""
        warm_up = all(row.feature != feature for row in self._rows)
        row = Timed(
            feature,
            Size(0, size) if isinstance(size, str) else size,
            python and call_seconds(python, warm_up=warm_up),
            command and self.run([*UNSHAKEN, *command]),
            {name: call_seconds(peer, warm_up=warm_up) for name, peer in (peers or {}).items()},
        )
        self._rows.append(row)
        print(f"  {feature}, {row.size.label}: {row.seconds:.3g} s", file=sys.stderr)
        return row

    def run(self, words: Sequence[object], *, once: bool = False, **environment: str) -> Run:
        """Time any process, and take its peak memory."""
        try:
            return process_run(words, self.scratch, environment, once=once)
        except subprocess.CalledProcessError as error:
            raise SystemExit(f"{' '.join(map(str, words))} failed:\n{error.stderr}") from error

    def say(self, paragraph: str) -> None:
        """Add a paragraph under the table: what the inputs are, what a peer does and does not."""
        self._below.append(" ".join(paragraph.split()))

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Add a table of figures that are no plain times, such as latencies or rates."""
        self._below.append(markdown_table(header, rows))

    def markdown(self) -> str:
        order = list(dict.fromkeys(row.feature for row in self._rows))
        rows = sorted(self._rows, key=lambda row: order.index(row.feature))
        cells = [_cells(row, before) for row, before in zip(rows, [None, *rows], strict=False)]
        return "\n\n".join([*([markdown_table(_HEADER, cells)] if cells else []), *self._below])


def section(job: str, data: Path) -> str:
    """Run a job's module, and return its part of the page."""
    module = import_module(f"benchmarks.speed.{job}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(data, Path(scratch))
        module.measure(bench)
    peers = ", ".join(f"{name} {metadata.version(name)}" for name in module.PEERS)
    taken = f"Taken on {machine()}{peers and f', with {peers}'}."
    return f"## {job.capitalize()}\n\n{bench.markdown()}\n\n{taken}\n"


def _cells(row: Timed, before: Timed | None) -> list[object]:
    follows = before is not None and before.feature == row.feature
    peers = (
        f"{name} {_short(seconds)} s ({_short(seconds / row.seconds)}×)"
        for name, seconds in row.peers_s.items()
    )
    return [
        "" if follows else row.feature,
        row.size.label,
        row.python_s or "",
        row.command.seconds if row.command else "",
        round(row.command.peak_mb) if row.command else "",
        f"{row.seconds / before.seconds:.1f}" if follows and row.size.tenfold else "",
        "; ".join(peers),
    ]


def _short(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"
