"""`unshaken faults repair`: a copy of a log with its faulty stretches replaced."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshaken.cli import terminal
from unshaken.cli.faults.detect import judged
from unshaken.cli.options import PATH, check_outputs, model_option, out_option
from unshaken.cli.reading import Reader, reading_options
from unshaken.cli.settings import settings_option

if TYPE_CHECKING:
    from unshaken.workflows.settings import Settings


@click.command("repair")
@click.argument("file", metavar="LOG", type=PATH)
@out_option("The copy: CSV or Parquet.", required=True)
@model_option("faults fit")
@settings_option
@reading_options
@terminal.json_option
def command(
    file: Path, out: Path, model: Path | None, settings: "Settings", read: Reader, as_json: bool
) -> None:
    """Write a copy in which virtual sensors stand in for faulty ones, with a flag for each.

    A flag is 0 where the reading is untouched, 1 where it was replaced, and 2 where it was left
    empty for want of a good estimate.
    """
    from unshaken import faults, formats
    from unshaken.core.wording import counted
    from unshaken.faults.repairing import EMPTIED, FLAG_SUFFIX, REPLACED

    check_outputs([out], [file, model])
    loaded, original = faults.load(model) if model else None, read(file)
    log = settings.prepare(original)
    result = judged(log, loaded, settings)
    mended = faults.repair(log, result=result)
    ignored = (channel for channel in original if channel.name not in log)
    formats.write(mended.with_channels((*mended, *ignored)), out)

    flags = {s.channel: mended[s.channel + FLAG_SUFFIX].values for s in result.sensors}
    counts = [
        (name, int((own == REPLACED).sum()), int((own == EMPTIED).sum()))
        for name, own in flags.items()
        if own.any()
    ]

    def show() -> None:
        terminal.line(f"Changed {counted(len(counts), 'sensor')}", "bold")
        if counts:
            rows = [(name, f"{replaced:,}", f"{emptied:,}") for name, replaced, emptied in counts]
            terminal.table(
                ("sensor", "replaced", "left empty"), rows, right=("replaced", "left empty")
            )

    changed = [dict(zip(("channel", "replaced", "emptied"), row, strict=True)) for row in counts]
    document = {"source": log.source, "out": out, "changed": changed, "faults": result.faults}
    terminal.emit(document, show, as_json=as_json, written=[out])
