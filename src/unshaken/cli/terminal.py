"""One way for every command to print, show progress, emit JSON and fail.

Results go to standard output, all else to standard error. Users' text is never read as markup,
and control characters in it never reach the terminal.
"""

import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import process
from unshaken.core import errors
from unshaken.core.progress import Progress, no_progress

if TYPE_CHECKING:
    from rich.console import Console

FINDINGS, BAD_INPUT, INTERRUPTED = 1, 2, 130
COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "unknown": "default"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]+")

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document and nothing else."
)


def emit(
    document: Any, show: Callable[[], None], *, as_json: bool, written: Iterable[Path | None] = ()
) -> None:
    """Print `document` as JSON, or call `show` for a person and name the files `written`."""
    from unshaken.core.plain import to_json

    if as_json:
        click.echo(to_json(document))
        return
    show()
    if names := [str(path) for path in written if path]:
        line(f"Wrote {', '.join(names)}")


def line(text: str = "", style: str | None = None) -> None:
    """Print one line of a result, in a rich `style` such as `bold red` or `dim`."""
    _console().print(_printable(text), style=style, soft_wrap=True)


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, right: Sequence[str] = ()
) -> None:
    """Print a table. The columns named in `right` hold numbers."""
    from rich.table import Table

    grid = Table(box=None, header_style="dim", padding=(0, 0, 0, 2), pad_edge=True)
    for name in header:
        grid.add_column(
            _printable(name), justify="right" if name in right else "left", overflow="fold"
        )
    for row in rows:
        grid.add_row(*map(_printable, row))
    _console().print(grid)


def note(text: str) -> None:
    """Say something that is not part of the result."""
    print(_printable(text), file=sys.stderr)  # noqa: T201 (a progress bar redirects this stream)


def error(text: str) -> None:
    note(f"error: {text}")


def describe_failure(failure: Exception) -> str:
    """One line for a failure, unless Ctrl-C was its cause."""
    process.raise_if_interrupted()
    return errors.describe_failure(failure)


@contextmanager
def progress() -> Iterator[Progress]:
    """Yield a callback that draws a bar while the block runs, if someone is watching."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn("{task.description}", markup=False), bars.BarColumn()
    with bars.Progress(
        bars.SpinnerColumn(),
        *columns,
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda step, done: bar.update(task, description=_printable(step), completed=done)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Print the library's warnings and notes as plain lines while the block runs."""
    logger, handler = logging.getLogger("unshaken"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    logger.propagate = False
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", errors.UnshakenWarning)
            warnings.showwarning = lambda message, *_: note(f"warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub(" ", text).encode(encoding, "replace").decode(encoding)


def _console() -> "Console":
    from rich.console import Console

    # In a pipe, a table's rows stay on one line each so that they can be searched.
    width = None if sys.stdout.isatty() else 1000
    return Console(markup=False, highlight=False, emoji=False, width=width)
