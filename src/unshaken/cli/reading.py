"""The options that say how to read a log, shared by every command that takes one."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click

from unshaken.cli.options import PATH, Command, declared, grouped, note_input

if TYPE_CHECKING:
    from unshaken.core.recording import Recording

Reader: TypeAlias = "functools.partial[Recording]"

files_argument = click.argument("files", metavar="LOG...", nargs=-1, required=True, type=PATH)


def _units(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> Any:
    """`NAME=UNIT` by name, and a bare `UNIT` under the empty name."""
    pairs = (text.rpartition("=") for text in given)
    return {name.strip(): unit.strip() for name, _, unit in pairs}


def _databases(context: click.Context, _option: click.Parameter, paths: tuple[Path, ...]) -> Any:
    for path in paths:
        note_input(context, path)
    return paths


OPTIONS = {
    "time": declared("--time", "COLUMN", "The time column, by name or number."),
    "time_unit": declared(
        "--time-unit", "UNIT", "The unit of its times: s, ms, us, ns, min, h or d."
    ),
    "rate_hz": declared("--rate", "HZ", "The sample rate, in place of a time column.", type=float),
    "units": declared(
        "--unit",
        "[NAME=]UNIT",
        "The unit of the channels that match NAME, or of all that lack one. Repeatable.",
        multiple=True,
        callback=_units,
    ),
    "channels": declared(
        "--channels", "PATTERN,...", "Read only these channels, such as 'acc*'.", multiple=True
    ),
    "start_s": declared("--from", "S", "Start this many seconds into the log.", type=float),
    "end_s": declared("--to", "S", "Stop this many seconds into the log.", type=float),
    "dbc": declared(
        "--dbc",
        "FILE",
        "The database that decodes a CAN log. Repeatable.",
        multiple=True,
        type=PATH,
        callback=_databases,
    ),
    "date_order": declared("--date-order", "dmy|mdy|ymd", "How to read a date like 01/02/24."),
    "decimal": declared("--decimal", "point|comma", "The decimal mark."),
    "sheet": declared("--sheet", "NAME", "The sheet of a workbook, by name or number."),
    "table": declared("--table", "N", "Which of several tables in a file to read.", type=int),
}


# The command receives `reading`, the keywords of `unshaken.read` as plain data.
reading_keywords = grouped("reading", OPTIONS)


def reading_options(command: Command) -> Command:
    """Add the reading options to a command, which receives them as one `read: Reader`."""

    @functools.wraps(command)
    def with_reader(reading: dict[str, Any], **given: Any) -> None:
        from unshaken.formats import read

        command(read=functools.partial(read, **reading), **given)

    return reading_keywords(with_reader)
