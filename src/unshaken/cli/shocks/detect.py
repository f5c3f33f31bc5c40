"""`unshaken shocks detect`: where the shocks of a ride are."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.batch import each_file, logs_in
from unshaken.cli.options import PATH, axis_option, check_outputs, method_option, model_option
from unshaken.cli.reading import Reader, files_argument, reading_options
from unshaken.cli.shocks.options import UNTRAINED_PAPER, duration_option

if TYPE_CHECKING:
    from unshaken.core.recording import Recording
    from unshaken.shocks.accelerometers import Axis
    from unshaken.shocks.model import Model
    from unshaken.shocks.results import ShockResult, Vibration

_MOST_ROWS = 20


@dataclass(frozen=True)
class _Found:
    """One file's result, without its signals."""

    result: "ShockResult"
    clock_at: Callable[[float], str | None]
    places: list[dict[str, Any]] | None


@click.command("detect")
@files_argument
@model_option("shocks fit")
@method_option(UNTRAINED_PAPER, default=None)
@axis_option
@duration_option("until it has died down")
@click.option(
    "--candidates", is_flag=True, help="Also list the shocks that score under the threshold."
)
@click.option(
    "--positions", type=PATH, metavar="FILE", help="Write where the shocks were, as GeoJSON."
)
@reading_options
@terminal.json_option
def command(
    files: tuple[Path, ...],
    model: Path | None,
    method: str | None,
    axis: "Axis",
    duration_s: float | None,
    candidates: bool,
    positions: Path | None,
    read: Reader,
    as_json: bool,
) -> None:
    """Find the shocks in rides, and the level of the vibration between them."""
    from unshaken import shocks
    from unshaken.shocks.detector.calibration import require_duration

    if model and method:
        raise click.UsageError("give only one of --model and --method")
    require_duration(duration_s)
    logs = logs_in(files)
    check_outputs([positions], [*logs, model])
    loaded = shocks.load(model) if model else None

    def search(path: Path) -> _Found:
        recording = read(path)
        detector = _paper_model(recording, axis) if method == "paper" else loaded
        result = shocks.detect(
            recording, detector, axis=axis, duration_s=duration_s, candidates=candidates
        )
        places = _places(recording, result) if positions else None
        if as_json and not result.vibration:
            terminal.note(f"{path}: Not searched for shocks. {result.not_evaluated[-1].reason}")
        assumed = (*recording.assumptions, *result.assumptions)
        bare = replace(result, vibration=_without_signals(result), assumptions=assumed)
        return _Found(bare, recording.with_channels(()).clock_at, places)

    batch = each_file(logs, search)
    closing = None
    if positions and any(found.places is not None for found in batch.results):
        _write_positions(positions, batch.results)
        closing = f"Wrote {positions}"
    batch.report(_show, as_json=as_json, document=lambda found: found.result, closing=closing)


def _paper_model(recording: "Recording", axis: "Axis") -> "Model | None":
    from unshaken.shocks.vertical import find_verticals

    rates = [vertical.rate_hz for vertical in find_verticals(recording, axis).found]
    return _trained_at(round(min(rates))) if rates else None


@functools.cache
def _trained_at(rate_hz: int) -> "Model":
    from unshaken import shocks

    terminal.note("Training the paper's classifier; `shocks fit --method paper` saves this wait.")
    return shocks.fit([], method="paper", rate_hz=rate_hz)


def _without_signals(result: "ShockResult") -> tuple["Vibration", ...]:
    import numpy as np

    from unshaken.core.channel import Channel

    return tuple(replace(v, vertical=Channel(v.channel, np.empty(0))) for v in result.vibration)


def _places(recording: "Recording", result: "ShockResult") -> list[dict[str, Any]] | None:
    """The GeoJSON features. A log without positions keeps its shocks, off the map."""
    from unshaken.core.errors import InputError, warn
    from unshaken.shocks.positions import to_geojson

    try:
        return list(to_geojson(recording, result.shocks)["features"])
    except InputError as error:
        warn(str(error))
        return None


def _write_positions(path: Path, found: list[_Found]) -> None:
    from unshaken.core.files import write_text
    from unshaken.core.plain import to_json
    from unshaken.shocks.positions import collection

    places = collection(place for file in found for place in file.places or ())
    write_text(path, to_json(places))


def _show(found: _Found) -> None:
    from unshaken.report.sentences import unjudged

    result = found.result
    terminal.line(result.source, "bold")
    if not result.vibration:
        terminal.line("Not searched for shocks.", "bold yellow")
    for vibration in result.vibration:
        _show_sensor(vibration, found)
    for sentence in unjudged(result.not_evaluated, found.clock_at):
        terminal.line(f"  {sentence}", "dim" if result.vibration else None)
    for sentence in result.assumptions:
        terminal.line(f"  {sentence}", "dim")


def _show_sensor(vibration: "Vibration", found: _Found) -> None:
    from unshaken.core.wording import amount, counted, duration, number
    from unshaken.report.sentences import moment

    listed = [shock for shock in found.result.shocks if shock.channel == vibration.channel]
    doubtful = [shock for shock in listed if shock.score < (vibration.threshold or 0)]
    count = counted(len(listed) - len(doubtful), "shock")
    if doubtful:
        limit = number(vibration.threshold or 0, 2)
        count += f" and {counted(len(doubtful), 'candidate')} scoring under {limit}"
    level = f"{amount(vibration.rms, vibration.unit)} RMS"
    if vibration.grms not in (None, vibration.rms):
        level += f" ({amount(vibration.grms or 0, 'g')})"
    terminal.line(f"{vibration.channel}: {count}, in a vibration of {level}")
    largest = sorted(listed, key=lambda shock: -abs(shock.peak))[:_MOST_ROWS]
    rows = [
        (
            moment(shock.peak_s, found.clock_at),
            amount(shock.peak, shock.unit),
            duration(shock.end_s - shock.start_s),
            f"{shock.score:.1f}",
        )
        for shock in sorted(largest, key=lambda shock: shock.start_s)
    ]
    if rows:
        header = ("at", "peak", "lasts", "score")
        terminal.table(header, rows, right=header)
    if len(listed) > len(rows):
        terminal.line(f"  and {len(listed) - len(rows):,} smaller ones; --json lists all", "dim")
