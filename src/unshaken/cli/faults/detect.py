"""`unshaken faults detect`: which sensors are faulty, and which are wearing out."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshaken.cli import terminal
from unshaken.cli.batch import each_file, logs_in
from unshaken.cli.options import model_option
from unshaken.cli.reading import Reader, files_argument, reading_options
from unshaken.cli.settings import settings_option
from unshaken.cli.verdict import show_faults, show_not_evaluated

if TYPE_CHECKING:
    from unshaken.core.recording import Recording
    from unshaken.faults.detection import Model
    from unshaken.faults.results import FaultResult
    from unshaken.report.sentences import Clock
    from unshaken.workflows.settings import Settings


def judged(log: "Recording", model: "Model | None", settings: "Settings") -> "FaultResult":
    """Detect in a log that the settings have prepared, and drop the findings that they accept."""
    from unshaken import faults
    from unshaken.core.findings import Fault, Findings, Forecast

    result = faults.detect(log, model, limits=settings.limits(log))
    new_faults = (f for f in result.faults if not settings.accepts(f, log.source))
    new_forecasts = (f for f in result.forecasts if not settings.accepts(f, log.source))
    return replace(
        result,
        faults=Findings(Fault, new_faults),
        forecasts=Findings(Forecast, new_forecasts),
        assumptions=(*log.assumptions, *result.assumptions),
    )


@click.command("detect")
@files_argument
@model_option("faults fit")
@settings_option
@reading_options
@terminal.json_option
def command(
    files: tuple[Path, ...], model: Path | None, settings: "Settings", read: Reader, as_json: bool
) -> None:
    """Name each faulty sensor, the kind of fault, and the time left to those that wear.

    Without a model, what is normal is learned from each log itself.
    """
    from unshaken import faults

    loaded = faults.load(model) if model else None

    def job(file: Path) -> "tuple[FaultResult, Clock]":
        log = settings.prepare(read(file))
        result = judged(log, loaded, settings)
        bare = tuple(replace(s, health=None, expected=None, spread=None) for s in result.sensors)
        return replace(result, sensors=bare), log.with_channels(()).clock_at

    each_file(logs_in(files), job).report(
        lambda pair: _show(*pair), as_json=as_json, document=lambda pair: pair[0]
    )


def _show(result: "FaultResult", clock_at: "Clock") -> None:
    from unshaken.core.wording import counted

    found = counted(len(result.faults), "fault") if result.faults else "no fault"
    wearing = f", {len(result.forecasts)} wearing out" if result.forecasts else ""
    sensors = counted(len(result.sensors), "sensor")
    verdict = f"{found} in {sensors}{wearing}" if result.sensors else "no sensor could be judged"
    terminal.line(f"{result.source}: {verdict}", "bold")
    show_faults(result.faults, result.forecasts, clock_at)
    show_not_evaluated(result.not_evaluated, clock_at)
