"""`unshaken presence locate`: where people are throughout a log."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, check_outputs, out_option, report_option
from unshaken.cli.presence import options, showing
from unshaken.core.wording import counted, duration

if TYPE_CHECKING:
    from unshaken.presence.steps import AreaUse
    from unshaken.workflows.occupancy import Located

_DECIMALS = 4


@click.command("locate")
@click.argument("model", type=PATH)
@click.argument("log", type=PATH)
@out_option("Write each area's probability as CSV.")
@click.option("--switches", type=PATH, metavar="FILE", help="Write each change of state as CSV.")
@report_option
@click.option(
    "--learnt", type=PATH, metavar="FILE", help="Write a copy of MODEL with the rates learned."
)
@click.option("--fixed-rates", is_flag=True, help="Do not learn the rates from this log.")
@click.option(
    "--lateness",
    type=float,
    default=5.0,
    show_default=True,
    metavar="S",
    help="How far out of order a reading may be.",
)
@options.switching_options
@options.method_options
@terminal.json_option
def command(
    model: Path,
    log: Path,
    out: Path | None,
    switches: Path | None,
    report: Path | None,
    learnt: Path | None,
    fixed_rates: bool,
    lateness: float,
    switching: dict[str, Any],
    method: str,
    mesh_loss: float | None,
    as_json: bool,
) -> None:
    """Say where people are in each step of a log, from the readings before it."""
    from unshaken import presence
    from unshaken.presence.files import require_csv, write_tables
    from unshaken.workflows.occupancy import locate

    check_outputs([out, switches, report, learnt], [model, log])
    for table in filter(None, (out, switches)):
        require_csv(table)
    known, rule = presence.load(model), presence.Switching(**switching)
    inference = options.inference(known, method, mesh_loss)
    with terminal.progress() as progress:
        progress(f"Reading {log.name}", 0)
        located = locate(
            known,
            presence.read_log(log),
            method=inference,
            switching=rule,
            adapts=not fixed_rates,
            lateness_s=lateness,
            progress=progress,
        )
    showing.warn_of_dropped(located)
    steps = located.steps
    if out:
        rounded = replace(steps, probability=steps.probability.round(_DECIMALS))
        write_tables({out: rounded.to_polars()})
    if switches:
        write_tables({switches: steps.switches()})
    if learnt:
        located.model.save(learnt)
    if report:
        from unshaken.report.occupancy import write_occupancy_page

        write_occupancy_page(located, report, title=log.name)
    use = steps.use()
    summary = {"source": log, "method": method, "steps": len(steps), "step_s": known.step_s}
    summary |= {"areas": use, "used": located.used, "dropped": located.dropped}
    summary |= {"unknown_nodes": located.unknown_nodes, "link_faults": located.link_faults}
    files = {"out": out, "switches": switches, "report": report, "learnt": learnt}
    terminal.emit(
        summary | files, lambda: _show(log, located, use), as_json=as_json, written=files.values()
    )


def _show(log: Path, located: "Located", use: "list[AreaUse]") -> None:
    from unshaken.report.occupancy import FAULT_HEADER, fault_rows

    span, used = duration(len(located.steps) * located.model.step_s), sum(a.on > 0 for a in use)
    terminal.line(f"{log}: presence in {used} of {counted(len(use), 'area')} over {span}", "bold")
    rows = [(a.area, f"{a.on:.1%}", str(a.switch_ons), f"{a.unavailable:.1%}") for a in use]
    showing.table(("area", "on", "switch-ons", "unavailable"), list(rows), text_columns=1)
    showing.table(FAULT_HEADER, fault_rows(located), text_columns=3)
