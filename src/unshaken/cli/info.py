"""`unshaken info`: what a log holds and how it was read."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshaken.cli import terminal
from unshaken.cli.batch import each_file, logs_in
from unshaken.cli.reading import Reader, files_argument, reading_options
from unshaken.core.wording import counted, duration, number, unit_text

if TYPE_CHECKING:
    from unshaken.formats.summary import ChannelSummary, Summary

_HEADER = ("channel", "unit", "samples", "missing", "rate (Hz)", "first", "mean")


@click.command("info")
@files_argument
@reading_options
@click.option("--positions", is_flag=True, help="Also show the values of latitude and longitude.")
@terminal.json_option
def command(files: tuple[Path, ...], read: Reader, positions: bool, as_json: bool) -> None:
    """List the channels of logs, and what was assumed in reading them.

    A LOG may be a folder of logs, or - for standard input.
    """
    from unshaken.formats.summary import summarize

    batch = each_file(logs_in(files), lambda log: summarize(read(log), positions=positions))
    batch.report(_show, as_json=as_json)


def _show(summary: "Summary") -> None:
    facts = [counted(len(summary.channels), "channel")]
    if summary.duration_s is None:
        facts.append("no time (analyses need --rate or --time)")
    else:
        facts.append(duration(summary.duration_s))
    if summary.started_at:
        facts.append(f"from {summary.started_at}")
    terminal.line(f"{summary.source}: {', '.join(facts)}", "bold")
    terminal.table(_HEADER, map(_row, summary.channels), right=_HEADER[2:])
    for assumption in summary.assumptions:
        terminal.line(f"  {assumption}", "dim")
    if any(channel.hidden for channel in summary.channels):
        terminal.line("  The values of positions are hidden; --positions shows them.", "dim")


def _row(channel: "ChannelSummary") -> list[str]:
    absent = "hidden" if channel.hidden else "-"
    return [
        channel.name,
        unit_text(channel.unit),
        f"{channel.samples:,}",
        f"{channel.missing:,}" if channel.missing else "",
        "-" if channel.rate_hz is None else number(channel.rate_hz, 4),
        *(absent if value is None else number(value, 6) for value in (channel.first, channel.mean)),
    ]
