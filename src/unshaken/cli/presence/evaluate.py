"""`unshaken presence evaluate`: how well the lights follow people."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, check_outputs, report_option, seed_option
from unshaken.cli.presence import options, showing
from unshaken.core.wording import duration

if TYPE_CHECKING:
    from unshaken.presence.inference.mesh import Traffic


@click.command("evaluate")
@click.argument("source", metavar="[SITE | MODEL LOG]", type=PATH, required=False)
@click.argument("log", metavar="", type=PATH, required=False)
@click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="Who was really where in LOG: a table of start_s, end_s and area.",
)
@click.option("--no-walk", is_flag=True, help="Try a SITE without its calibration walk.")
@report_option
@options.scenario_options
@options.switching_options
@options.method_options
@seed_option
@terminal.json_option
def command(
    source: Path | None,
    log: Path | None,
    labels: Path | None,
    no_walk: bool,
    report: Path | None,
    scenario: dict[str, Any],
    switching: dict[str, Any],
    method: str,
    mesh_loss: float | None,
    seed: int,
    as_json: bool,
) -> None:
    """Score the lights: missed time, false time, false switch-ons and delay.

    A SITE is simulated, learned and scored; without one, a floor of eight offices is. A MODEL is
    scored on a LOG with --labels.
    """
    from unshaken import presence
    from unshaken.report import occupancy as page
    from unshaken.workflows.occupancy import locate

    if bool(log) != bool(labels):
        raise click.UsageError("give a SITE alone, or a MODEL and a LOG with --labels")
    if log and (scenario or no_walk):
        raise click.UsageError("the options of a simulation do not apply to a LOG")
    check_outputs([report], [source, log, labels])
    rule, made_up = presence.Switching(**switching), presence.Scenario(**scenario)
    with terminal.progress() as progress:
        if source and log and labels:
            model, truth = presence.load(source), presence.read_labels(labels)
            progress(f"Reading {log.name}", 0)
            readings, title = presence.read_log(log), log.name
        else:
            progress("Simulating", 0)
            site = presence.read_site(source) if source else presence.office_floor()
            made = presence.simulate(site, made_up, seed=seed)
            model = presence.learn(site, made.walk, None if no_walk else made.walk_labels)
            readings, truth = made.log, made.truth
            title = f"{source.name if source else 'Eight offices'}, simulated"
        inference = options.inference(model, method, mesh_loss, seed)
        located = locate(model, readings, method=inference, switching=rule, progress=progress)
    showing.warn_of_dropped(located)
    scores, traffic = presence.score(model, located.steps, truth), None
    if method == "mesh":
        traffic = inference.traffic(step_s=model.step_s, probes_per_s=made_up.probes_per_s)
    if report:
        page.write_occupancy_page(located, report, title=title, truth=truth)

    def show() -> None:
        scored = f"{duration(scores.hours * 3600)} scored with {page.METHOD_NAMES[method]}"
        terminal.line(f"{title}: {scored}", "bold")
        showing.table(page.SCORE_HEADER, page.score_rows(scores), text_columns=1)
        terminal.line(f"  False time includes the hold of {duration(rule.hold_s)}.", "dim")
        showing.show_advice(model)
        if traffic:
            _show_traffic(traffic, made_up.probes_per_s)

    summary = {"simulated": not log, "method": method, **vars(scores), "traffic": traffic}
    terminal.emit(summary | showing.advice_of(model), show, as_json=as_json, written=[report])


def _show_traffic(traffic: "Traffic", probes_per_s: int) -> None:
    rows = {
        "messages": traffic.payload,
        "messages of the busiest node": traffic.busiest_payload,
        "messages in frames of their own": traffic.with_headers,
        f"{probes_per_s} probes a second": traffic.probes,
        "both, in separate frames": traffic.with_headers_and_probes,
        "both, sharing frames": traffic.riding,
    }
    header = "traffic (the paper allows 30 to 50)", "bytes a second per node"
    showing.table(header, [(name, f"{rate:.1f}") for name, rate in rows.items()], text_columns=1)
