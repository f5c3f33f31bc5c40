"""`unshaken presence learn`: calibrate a site."""

from pathlib import Path

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, check_outputs, out_option
from unshaken.cli.presence.showing import advice_of, show_advice
from unshaken.core.wording import counted


@click.command("learn")
@click.argument("site", type=PATH)
@click.argument("log", type=PATH, required=False)
@click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="The walk: a table of start_s, end_s and area, which may be `empty`.",
)
@out_option("The model file.", required=True)
@click.option("--priors", type=PATH, metavar="FILE", help="Starting rates from `presence priors`.")
@click.option(
    "--step", type=float, default=1.0, metavar="S", show_default=True, help="A step's length."
)
@terminal.json_option
def command(
    site: Path,
    log: Path | None,
    labels: Path | None,
    out: Path,
    priors: Path | None,
    step: float,
    as_json: bool,
) -> None:
    """Learn what each link sees, from a labelled walk or from the floor plan alone.

    SITE is TOML with the nodes and areas. LOG has time_s, tx, rx, rssi_dbm or fluctuation, and
    perhaps channel.
    """
    from unshaken import presence
    from unshaken.presence.rates import DEFAULT_PRIORS

    check_outputs([out], [site, log, labels, priors])
    plan = presence.read_site(site)
    marked = presence.read_labels(labels) if labels else None
    rates = presence.read_priors(priors) if priors else DEFAULT_PRIORS
    with terminal.progress() as progress:
        walk = presence.read_log(log) if log else None
        model = presence.learn(plan, walk, marked, priors=rates, step_s=step, progress=progress)
    model.save(out)
    source = "walk" if labels else "floor plan"

    def show() -> None:
        links, areas = counted(len(model.links), "link"), counted(len(plan.areas), "area")
        terminal.line(f"Learned {links} and {areas} from the {source}", "bold")
        if not labels:
            terminal.line("A labelled walk (LOG --labels FILE) confines presence better.", "dim")
        show_advice(model)

    summary = {
        "model": out,
        "learnt_from": source,
        "areas": len(plan.areas),
        "links": len(model.links),
        "channels": [name for name in model.baselines.channels if name],
    }
    terminal.emit(summary | advice_of(model), show, as_json=as_json, written=[out])
