"""Checking every log of a folder, then each vehicle as a whole."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from unshaken.core.errors import InputError, UnshakenError, require_positive, warn
from unshaken.core.files import PathLike, refuse_to_replace
from unshaken.core.findings import Forecast
from unshaken.core.progress import Progress, no_progress
from unshaken.core.wording import counted
from unshaken.fleet.ordering import in_order
from unshaken.fleet.recipe import Recipe
from unshaken.fleet.records import Records
from unshaken.fleet.results import FleetResult
from unshaken.fleet.vehicles import Garage, find_vehicles
from unshaken.fleet.work import Plan, Work
from unshaken.formats.options import as_patterns
from unshaken.report.check.findings_files import write_findings
from unshaken.report.check.folder import FILES
from unshaken.report.check.summary import read_clock
from unshaken.report.fleet.pages import write_fleet_pages
from unshaken.report.fleet.table import TABLE, write_table
from unshaken.workflows.check import load_models
from unshaken.workflows.settings import Settings, as_settings
from unshaken.workflows.trends.following import Drive, follow
from unshaken.workflows.trends.results import Trend, Vehicle

_MOST_WARNINGS = 50


def check_fleet(
    paths: PathLike | Iterable[PathLike],
    model: PathLike | None = None,
    *,
    out: PathLike | None = None,
    settings: Settings | PathLike | None = None,
    shock_model: PathLike | None = None,
    axis: str | Sequence[str] | None = None,
    positions: bool = False,
    reading: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> FleetResult:
    """Check many logs, and follow each vehicle's sensors across its drives.

    A subfolder is a vehicle, and a model or `unshaken.toml` in it wins over the arguments, which
    are those of `check`. `reading` holds keywords of `read`. The work goes to `jobs` processes,
    by default one a core, or to the Dask cluster at `scheduler`. With `out`, the pages and tables
    are written there, and a second run does only what has changed.

    >>> fleet = check_fleet("logs", out="fleet-report")
    >>> [(vehicle.name, trend.channel) for vehicle in fleet.vehicles for trend in vehicle.drifting]
    """
    if jobs is not None:
        require_positive("--jobs", jobs)
        if scheduler:
            raise InputError("--jobs and --scheduler contradict each other")
    given = _recipe(model, shock_model, settings, axis, positions, reading or {})
    sources, garages = find_vehicles(_paths(paths))
    folder = None if out is None else Path(out)
    for name in (*FILES, TABLE) if folder else ():
        refuse_to_replace(Path(out or "", name), sources)

    work = Work(Records(folder), wants_pages=folder is not None)
    todo, judged_by = _plan(garages, given, work, progress)
    reused = len(work.entries)
    work.check(todo, jobs, scheduler, progress)
    _repeat_warnings([text for source in sources for text in work.warnings.get(source, ())])

    vehicles = []
    for done, (garage, recipe, own_settings) in enumerate(judged_by):
        progress(f"Following {garage.name}", done / len(judged_by))
        if any(source in work.entries for source in garage.sources):
            vehicles.append(_vehicle(garage, recipe, own_settings, work))
    result = FleetResult(
        tuple(work.entries[source] for source in sources if source in work.entries),
        tuple({"source": s, "error": work.errors[s]} for s in sources if s in work.errors),
        tuple(vehicles),
        reused,
        None,
        work.records.failure,
        work.records,
    )
    if folder is None or result.unwritten or not result.entries:
        return result
    progress("Writing the report", 1)
    owners = {source: garage.name for garage in garages for source in garage.sources}
    try:
        write_findings(folder, result.documents, errors=result.errors, vehicles=result.vehicles)
        owned = (owners[entry.source] for entry in result.entries)
        write_table(folder, zip(owned, result.recordings(), strict=True), result.vehicles)
        report = write_fleet_pages(folder, result.vehicles, result.entries, owners, result.errors)
    except UnshakenError as error:  # a full disk must not cost the verdict
        return replace(result, unwritten=str(error))
    return replace(result, report=report)


def _paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def _recipe(
    model: PathLike | None,
    shock_model: PathLike | None,
    settings: Settings | PathLike | None,
    axis: str | Sequence[str] | None,
    positions: bool,
    reading: Mapping[str, Any],
) -> Recipe:
    if not all(isinstance(path or "", str | os.PathLike) for path in (model, shock_model)):
        raise InputError("workers load models from their files; save the model and give its path")
    settings = as_settings(settings)
    fault_file, shock_file = (Path(path) if path else None for path in (model, shock_model))
    load_models(fault_file, shock_file)  # so that a damaged one is named once, and at once
    reading = {**reading, "dbc": _paths(reading.get("dbc") or ())}
    return Recipe(fault_file, shock_file, settings, as_patterns(axis) or None, positions, reading)


def _plan(
    garages: Sequence[Garage], given: Recipe, work: Work, progress: Progress
) -> tuple[dict[str, Plan], list[tuple[Garage, Recipe, Path | None]]]:
    """The logs that need checking, and each vehicle's recipe and own settings file."""
    todo: dict[str, Plan] = {}
    judged_by = []
    for done, garage in enumerate(garages):
        progress(f"Looking for changes in {garage.name}", done / len(garages))
        try:
            recipe, own_settings = garage.recipe(given)
            plan = Plan.of(recipe)
            stale = [source for source in garage.sources if not work.reuse(source, plan)]
            if stale and (recipe.model, recipe.shock_model) != (given.model, given.shock_model):
                load_models(recipe.model, recipe.shock_model)
        except UnshakenError as error:  # a vehicle's own bad file costs only that vehicle
            work.errors |= dict.fromkeys(garage.sources, str(error))
        else:
            todo |= dict.fromkeys(stale, plan)
            judged_by.append((garage, recipe, own_settings))
    return todo, judged_by


def _repeat_warnings(messages: Sequence[str]) -> None:
    for message in messages[:_MOST_WARNINGS]:
        warn(message)
    if more := messages[_MOST_WARNINGS:]:
        warn(f"and {counted(len(more), 'more warning')}; each log's report and JSON has its own")


def _vehicle(garage: Garage, recipe: Recipe, own_settings: Path | None, work: Work) -> Vehicle:
    checked = (source for source in garage.sources if source in work.entries)
    clocks = {source: read_clock(work.entries[source].started_at) for source in checked}
    ordered = in_order(clocks, garage.folder, recipe.reading.get("date_order"))
    sources, starts = tuple(ordered.starts), list(ordered.starts.values())
    drives = (Drive(s, start, work.records[s].sketch) for s, start in ordered.starts.items())
    trends = (_unless_known(t, recipe.settings, sources[-1]) for t in follow(drives, len(sources)))
    model, shock_model, settings = (
        str(path) if path else None for path in (recipe.model, recipe.shock_model, own_settings)
    )
    first_on, last_on = (str(s.date()) if s else None for s in (starts[0], starts[-1]))
    return Vehicle(
        garage.name,
        model,
        shock_model,
        settings,
        ordered.by,
        first_on,
        last_on,
        ordered.notes,
        tuple(sorted(trends, key=lambda trend: trend.urgency)),
        sources,
    )


def _unless_known(trend: Trend, settings: Settings, last_source: str) -> Trend:
    """The settings accept a drift as they would its forecast in the vehicle's last log."""
    forecast = Forecast(trend.channel, "drift", 0, 0, 0, onset_s=0, wear=0)
    if trend.drift and (known := settings.accepts(forecast, last_source)):
        evidence = f"{trend.evidence} Accepted in the settings. {known.reason}".strip()
        return replace(trend, status="accepted", evidence=evidence)
    return trend
