"""`unshaken faults inject`: a faulty copy of a healthy log, and the truth about it."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from unshaken.cli import terminal
from unshaken.cli.faults.options import planting, planting_options
from unshaken.cli.options import PATH, check_outputs, out_option
from unshaken.cli.reading import Reader, reading_options


@click.command("inject")
@click.argument("file", metavar="LOG", type=PATH)
@out_option("The copy: CSV, Parquet or WAV.", required=True)
@click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="The table of true faults.  [default: beside the copy, as NAME.labels.csv]",
)
@planting_options
@reading_options
@terminal.json_option
def command(
    file: Path, out: Path, labels: Path | None, seed: int, read: Reader, as_json: bool, **given: Any
) -> None:
    """Write a copy of a healthy log with faults planted in it, and a table of them."""
    from unshaken import formats
    from unshaken.core.errors import InputError
    from unshaken.core.files import atomic_write
    from unshaken.core.wording import counted
    from unshaken.faults.evaluation.labels import label_table
    from unshaken.faults.injection import inject
    from unshaken.report.sentences import kind_name

    labels = labels or out.with_name(f"{Path(out.name.removesuffix('.gz')).stem}.labels.csv")
    check_outputs([out, labels], [file])
    log = read(file)
    broken = inject(log, seed=seed, **planting([log], given))
    if not broken.faults:
        raise InputError(f"{file}: too short or too still for a fault; try a shorter --pause")
    table = label_table(broken.faults, out.name, first_sample_s=log.start_s)
    # The labels replace older ones only once the copy that they describe is written.
    with atomic_write(labels) as scratch:
        table.write_csv(scratch)
        formats.write(broken.recording, out)

    def show() -> None:
        kinds = Counter(kind_name(fault.kind) for fault in broken.faults)
        sensors = counted(len({fault.channel for fault in broken.faults}), "sensor")
        terminal.line(f"Planted {counted(len(broken.faults), 'fault')} in {sensors}", "bold")
        terminal.line("  " + ", ".join(f"{count} × {kind}" for kind, count in kinds.most_common()))

    planted = [
        row | {"channel": fault.channel}
        for row, fault in zip(table.drop("source").to_dicts(), broken.faults, strict=True)
    ]
    document = {"source": log.source, "out": out, "labels": labels, "faults": planted}
    terminal.emit(document, show, as_json=as_json, written=[out, labels])
