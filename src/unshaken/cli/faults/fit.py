"""`unshaken faults fit`: learn a machine from healthy logs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.batch import logs_in
from unshaken.cli.faults.options import PAPER
from unshaken.cli.options import check_outputs, method_option, out_option, seed_option
from unshaken.cli.reading import Reader, files_argument, reading_options
from unshaken.cli.settings import settings_option

if TYPE_CHECKING:
    from unshaken.workflows.settings import Settings


@click.command("fit")
@files_argument
@out_option("The model file.", required=True)
@click.option(
    "--false-alarms-per-hour",
    type=click.FloatRange(0, min_open=True),
    default=0.5,
    show_default=True,
    metavar="N",
    help="For all sensors together. More of them buy smaller faults.",
)
@method_option(PAPER)
@click.option("--tune", is_flag=True, help="With --method paper: search for the SVMs' settings.")
@seed_option
@settings_option
@reading_options
@terminal.json_option
def command(
    files: tuple[Path, ...],
    out: Path,
    settings: "Settings",
    read: Reader,
    as_json: bool,
    **how: Any,
) -> None:
    """Learn each sensor's range, pace and virtual sensor from healthy logs. No labels needed."""
    from unshaken import faults

    paths = logs_in(files)
    check_outputs([out], paths)
    with terminal.progress() as progress:
        progress("Reading the logs", 0.0)
        logs = [settings.prepare(read(path)) for path in paths]
        model = faults.fit(logs, progress=progress, **how)
    model.save(out)
    summary = model.summary()
    terminal.emit({"model": out, **summary}, lambda: _show(summary), as_json=as_json, written=[out])


def _show(summary: dict[str, Any]) -> None:
    from unshaken.core.wording import counted, duration
    from unshaken.report.sentences import listing

    terminal.line(f"Learned {counted(len(summary['sensors']), 'sensor')}", "bold")
    if summary["method"] == "default":
        _show_default(summary)
    else:
        names = listing([sensor["name"] for sensor in summary["sensors"]])
        terminal.line(
            f"The paper's SVMs judge {names} in windows of {duration(summary['window_s'])}."
        )


def _show_default(summary: dict[str, Any]) -> None:
    from unshaken.core.wording import amount, counted, duration, number

    rows = [
        (
            sensor["name"],
            f"{number(sensor['range'][0])} to {amount(sensor['range'][1], sensor['unit'])}",
            number(sensor["resolution"], 2),
            f"{number(sensor['update_hz'], 2)} Hz",
            ", ".join(sensor["vouched_by"][:3]) or "nothing",
        )
        for sensor in summary["sensors"]
    ]
    terminal.table(("sensor", "range", "step", "updates", "vouched for by"), rows)
    if alone := [sensor["name"] for sensor in summary["sensors"] if not sensor["vouched_by"]]:
        terminal.line(f"Nothing vouches for {', '.join(alone)}: a slow error there stays unseen.")
    for name, logs in summary["dead"].items():
        terminal.line(f"{name} is dead in {', '.join(logs)}; it was learned from the other logs.")
    if summary["not_sensors"]:
        terminal.line(
            "Not judged, since constant or no analogue sensor (some still vouch for others): "
            f"{', '.join(summary['not_sensors'])}.",
            "dim",
        )
    held_out = summary["held_out"]
    terminal.line(
        f"Set for {number(summary['false_alarms_per_hour'])} false alarms an hour; "
        f"{duration(held_out['hours'] * 3600)} of held-out data gave "
        f"{counted(held_out['alarms'], 'alarm')}, real defects included."
    )
