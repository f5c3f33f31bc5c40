"""`unshaken shocks profile`: a ride's vibration, and its shocks apart."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.batch import logs_in
from unshaken.cli.options import check_outputs, out_option
from unshaken.cli.reading import Reader, files_argument, reading_options
from unshaken.cli.shocks.options import Pooling, ride_options

if TYPE_CHECKING:
    from unshaken.shocks.profiling.results import RideProfile


@click.command("profile")
@files_argument
@out_option("Write the breakpoint table for a shaker controller (.csv or .txt).")
@click.option(
    "--breakpoints",
    "most_breakpoints",
    type=click.IntRange(min=2),
    metavar="N",
    default=30,
    show_default=True,
    help="The most rows that the table may have.",
)
@ride_options("The table's band, in hertz.  [default: 0.5 to half the rate]")
@reading_options
@terminal.json_option
def command(
    files: tuple[Path, ...],
    out: Path | None,
    report: Path | None,
    pooling: Pooling,
    read: Reader,
    as_json: bool,
    **settings: Any,
) -> None:
    """Describe a ride: its vibration, and its shocks apart.

    Gives the PSD, levels, shock response and fatigue damage, and compares them with ASTM D4169
    and MIL-STD-810. Several trips or triggered snippets are pooled into one ride.
    """
    from unshaken import report as pages
    from unshaken import shocks
    from unshaken.core.plain import plain
    from unshaken.shocks.profiling.results import table_form

    logs = logs_in(files)
    check_outputs([out, report], [*logs, pooling.model])
    if out:
        table_form(out)
    with terminal.progress() as progress:
        progress("finding shocks", 0.0)
        pooled = pooling.ride_of(map(read, logs))
        ride = shocks.profile(pooled, progress=progress, **settings)
    if out:
        ride.write_breakpoints(out)
    if report:
        pages.write_profile_page(ride, report)
    document = plain(ride) | {"out": out, "report": report} if as_json else None
    terminal.emit(
        document, lambda: _show(ride, out, report), as_json=as_json, written=[out, report]
    )


def _show(ride: "RideProfile", out: Path | None, report: Path | None) -> None:
    from unshaken.report.shaker import sentences
    from unshaken.shocks.standards import SECOND_HAND

    terminal.line(f"{sentences.name_of(ride.sources)}: {sentences.profile_headline(ride)}", "bold")
    names, values = zip(*sentences.profile_figures(ride), strict=True)
    terminal.table(names, [values])
    terminal.line(sentences.level_sentence(ride))
    terminal.line()
    for sentence in sentences.standards_verdicts(ride):
        terminal.line(sentence)
    table = sentences.standards(ride)
    terminal.table(table.header, table.rows, right=table.header[table.text_columns :])
    for sentence in (SECOND_HAND, *ride.assumptions):
        terminal.line(sentence, "dim")
    terminal.line()
    if out:
        terminal.line(f"{out}: {sentences.table_sentence(ride)}")
    if not report:
        terminal.line("Add --report FILE.html for the spectra and distributions.", "dim")
