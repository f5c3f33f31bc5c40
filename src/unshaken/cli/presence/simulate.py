"""`unshaken presence simulate`: a site, a walk and a log to try the rest on."""

import shlex
from pathlib import Path
from typing import Any

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, check_outputs, out_option, seed_option
from unshaken.cli.presence import options
from unshaken.core.errors import InputError
from unshaken.core.wording import counted


@click.command("simulate")
@click.argument("site", type=PATH, required=False)
@out_option("Where the files go.", metavar="DIR", required=True)
@click.option("--replace", is_flag=True, help="Replace files of the same names there.")
@options.scenario_options
@seed_option
@terminal.json_option
def command(
    site: Path | None, out: Path, replace: bool, scenario: dict[str, Any], seed: int, as_json: bool
) -> None:
    """Make up a calibration walk and a stretch of use, with their labels.

    Without SITE, it writes a floor of eight offices to start from.
    """
    from unshaken import presence
    from unshaken.presence.files import write_tables

    files = {name: out / f"{name}.csv" for name in ("walk", "walk_labels", "log", "truth")}
    files["site"] = site or out / "site.toml"
    written = [path for path in files.values() if path != site]
    check_outputs(written, [site])
    # A real walk and an edited plan go by these very names.
    for path in (path for path in written if path.exists() and not replace):
        raise InputError(f"{path} exists; write to another folder, or add --replace")
    plan = presence.read_site(site) if site else presence.office_floor()
    with terminal.progress() as progress:
        progress("Simulating", 0)
        made = presence.simulate(plan, presence.Scenario(**scenario), seed=seed)
        write_tables({files[name]: table for name, table in made.tables().items()})
    if not site:
        plan.save(files["site"])
    readings, model = len(made.walk) + len(made.log), out / "site.model"

    def show() -> None:
        areas = counted(len(plan.areas), "area")
        terminal.line(f"Simulated {counted(readings, 'reading')} in {areas}. Now try", "bold")
        walk = files["walk"], "--labels", files["walk_labels"]
        learn = "learn", files["site"], *walk, "--out", model
        locate = "locate", model, files["log"], "--report", out / "replay.html"
        for words in learn, locate:
            terminal.line(f"  unshaken presence {shlex.join(map(str, words))}")

    terminal.emit(files | {"readings": readings}, show, as_json=as_json)
