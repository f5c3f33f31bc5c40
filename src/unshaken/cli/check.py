"""`unshaken check`: a recording in, a verdict and a report out."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import process, terminal
from unshaken.cli.batch import each_file, logs_in
from unshaken.cli.fleet_verdict import show_fleet
from unshaken.cli.options import PATH, axis_option, check_outputs, model_option, out_option
from unshaken.cli.reading import reading_keywords
from unshaken.cli.settings import settings_option
from unshaken.cli.verdict import show_check
from unshaken.core.errors import UnshakenError

if TYPE_CHECKING:
    from unshaken.report.check.summary import Summary
    from unshaken.workflows.gate import Gate

_REPORTS = Path("unshaken-report")
_MOST_OBJECTIONS = 20


@click.command("check")
@click.argument("paths", metavar="LOG...", nargs=-1, required=True, type=PATH)
@out_option(f"Where the report and findings go.  [default: {_REPORTS}/NAME]", metavar="DIR")
@click.option("--no-report", is_flag=True, help="Write no files.")
@model_option("faults fit")
@model_option("shocks fit", name="--shock-model")
@settings_option
@click.option(
    "--fail-on",
    multiple=True,
    metavar="WHAT,...",
    help="Exit with status 1 on a fault, forecast, shock, any of them, or a kind such as stuck.",
)
@axis_option
@click.option("--positions", is_flag=True, help="Also plot latitude and longitude in the report.")
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="How many logs to check at once.  [default: one for each core]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Check the logs on this Dask cluster.")
@reading_keywords
@terminal.json_option
def command(
    paths: tuple[Path, ...],
    out: Path | None,
    no_report: bool,
    fail_on: tuple[str, ...],
    jobs: int | None,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Find which sensors misbehaved and where the shocks were.

    Needs no model, labels or settings. Prints a verdict and writes report.html, findings.json
    and findings.csv. A LOG may be a folder. Each of its subfolders is then a vehicle, whose sensors
    are followed across its drives, and whose own model or unshaken.toml wins over --model or
    --settings.
    """
    from unshaken.report.check.folder import FILES, safe_name
    from unshaken.workflows.gate import Gate

    if out and no_report:
        raise click.UsageError("give only one of --out and --no-report")
    gate, logs = Gate.parse(fail_on), logs_in(paths)
    name = safe_name(str(paths[0].resolve())) + f"-and-{len(paths) - 1}-more" * (len(paths) > 1)
    out = None if no_report else out or _REPORTS / name
    check_outputs([out and out / file for file in FILES], [*logs, options["model"]])
    if len(logs) > 1:
        del logs  # there may be very many
        _check_many(paths, out, gate, as_json, jobs=jobs, scheduler=scheduler, **options)
    elif logs[0] == paths[0]:
        _check_one(logs[0], out, gate, as_json, **options)
    else:
        _check_one(logs[0], out, gate, as_json, **_as_its_vehicle(paths, options))


def _check_one(
    log: Path,
    out: Path | None,
    gate: "Gate",
    as_json: bool,
    *,
    model: Path | None,
    shock_model: Path | None,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    from unshaken.formats import read
    from unshaken.report.check.folder import REPORT, write_check
    from unshaken.report.check.summary import Summary
    from unshaken.workflows.check import check, load_models

    fault_model, ride_model = load_models(model, shock_model)
    unwritten: list[str] = []

    def check_log(log: Path) -> "Summary":
        result = check(read(log, **reading), fault_model, shock_model=ride_model, **options)
        summary = Summary.of(result)
        try:
            if out:
                write_check(result, out, summary=summary)
        except UnshakenError as error:  # a full disk must not cost the verdict
            unwritten.append(str(error))
        return summary

    batch = each_file([log], check_log)
    closing = f"Report: {out / REPORT}" if out and batch.results and not unwritten else None
    batch.report(show_check, as_json=as_json, document=lambda s: s.document, closing=closing)
    _end([(s.source, gate.objections(s.document)) for s in batch.results], unwritten)


def _check_many(
    paths: Sequence[Path], out: Path | None, gate: "Gate", as_json: bool, **options: Any
) -> None:
    from unshaken.fleet import check_fleet

    with terminal.progress() as draw:

        def progress(step: str, done: float) -> None:
            process.raise_if_interrupted()
            draw(step, done)

        fleet = check_fleet(paths, out=out, progress=progress, **options)
    if as_json:
        sys.stdout.writelines(fleet.json_pieces())
    else:
        show_fleet(fleet)
    objections = [
        (vehicle.name, [f"{trend.channel} is drifting" for trend in vehicle.drifting])
        for vehicle in (fleet.vehicles if "forecast" in gate.kinds else ())
    ]
    if gate.kinds:
        objections += [(r["source"], gate.objections(r)) for r in fleet.recordings()]
    errors = [*(error["error"] for error in fleet.errors), *filter(None, [fleet.unwritten])]
    _end(objections, list(dict.fromkeys(errors)))


def _as_its_vehicle(paths: Sequence[Path], options: dict[str, Any]) -> dict[str, Any]:
    """A folder's first log is judged as the later ones will be."""
    from unshaken.fleet.recipe import Recipe
    from unshaken.fleet.vehicles import find_vehicles

    _, (garage,) = find_vehicles(paths)
    recipe, settings = garage.recipe(Recipe(**options))
    for file in (recipe.model, recipe.shock_model, settings):
        if file and file not in options.values():
            terminal.note(f"Judged with {file}, the vehicle's own.")
    return vars(recipe)


def _end(objections: Sequence[tuple[str, Sequence[str]]], errors: Sequence[str]) -> None:
    failing = [f"{who} fails --fail-on: {', '.join(why)}" for who, why in objections if why]
    for sentence in failing[:_MOST_OBJECTIONS]:
        terminal.note(sentence)
    if len(failing) > _MOST_OBJECTIONS:
        terminal.note(f"and {len(failing) - _MOST_OBJECTIONS:,} more fail --fail-on")
    for error in errors:
        terminal.error(error)
    if errors or failing:
        sys.exit(terminal.BAD_INPUT if errors else terminal.FINDINGS)
