"""`unshaken shocks evaluate`: how well a detector finds the known shocks of a ride."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.batch import logs_in
from unshaken.cli.options import (
    PATH,
    axis_option,
    check_outputs,
    method_option,
    model_option,
    report_option,
    seed_option,
)
from unshaken.cli.reading import Reader, reading_options
from unshaken.cli.scores import show_scores
from unshaken.cli.shocks.options import (
    UNTRAINED_PAPER,
    duration_option,
    labels_option,
    paper_options,
    refuse_without_paper,
)

if TYPE_CHECKING:
    from unshaken.shocks.accelerometers import Axis
    from unshaken.shocks.evaluation import Evaluation


@click.command("evaluate")
@click.argument("files", metavar="[LOG]...", nargs=-1, type=PATH)
@labels_option
@model_option("shocks fit")
@method_option(UNTRAINED_PAPER, default=None)
@click.option(
    "--detections",
    type=PATH,
    metavar="FILE",
    help="Score another detector: a table of start_s, end_s, score and source.",
)
@paper_options
@click.option(
    "--cover",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="SHARE",
    default=0.75,
    show_default=True,
    help="How much of a label must be detected for its shock to count as found.",
)
@axis_option
@duration_option("the labels' median")
@seed_option
@report_option
@reading_options
@terminal.json_option
def command(
    files: tuple[Path, ...],
    labels: Path | None,
    model: Path | None,
    method: str | None,
    detections: Path | None,
    classifier: str,
    operating_point: str,
    cover: float,
    axis: "Axis",
    duration_s: float | None,
    report: Path | None,
    read: Reader,
    as_json: bool,
    **scoring: Any,
) -> None:
    """Score a detector on labelled rides, or on a simulated one: ROC, AUC and PERFO."""
    from unshaken import shocks
    from unshaken.report.shock_evaluation import write_shock_evaluation_page
    from unshaken.shocks.labelled import LabelledRide

    _check_usage(files, labels, model, method, detections)
    logs = logs_in(files)
    check_outputs([report], [*logs, labels, model, detections])
    detector: Any = shocks.load(model) if model else None
    recordings = [read(log) for log in logs]
    spans = shocks.read_labels(labels, recordings, duration_s=duration_s) if labels else []
    rides = list(zip(recordings, spans, strict=True))
    if detections:
        tables = shocks.read_labels(detections, recordings, duration_s=duration_s, scored=True)
        detector = dict(zip(recordings, tables, strict=True)).__getitem__
    with terminal.progress() as progress:
        if method == "paper":
            rates = [LabelledRide.of(*ride, axis).vertical.rate_hz for ride in rides]
            detector = shocks.paper.fit(
                classifier=classifier,
                operating_point=operating_point,
                duration_s=duration_s,
                rate_hz=min(rates, default=float("inf")),
                progress=progress,
                **scoring,
            )
        result = shocks.evaluate(
            rides,
            detector,
            cover=cover,
            name=detections.name if detections else None,
            axis=axis,
            duration_s=duration_s,
            progress=progress,
            **scoring,
        )
    if report:
        write_shock_evaluation_page(result, report)
    terminal.emit(result, lambda: _show(result), as_json=as_json, written=[report])


def _check_usage(
    files: tuple[Path, ...],
    labels: Path | None,
    model: Path | None,
    method: str | None,
    detections: Path | None,
) -> None:
    if files and not labels:
        raise click.UsageError("give the rides' real shocks with --labels (start_s, end_s)")
    if (labels or detections) and not files:
        raise click.UsageError("name the rides that the table is about")
    if sum(map(bool, (model, method, detections))) > 1:
        raise click.UsageError("give only one of --model, --method and --detections")
    refuse_without_paper(method, ["classifier", "operating_point"])


def _show(result: "Evaluation") -> None:
    from unshaken.core.wording import duration
    from unshaken.report import shock_evaluation as words
    from unshaken.report.sentences import listing

    terminal.line(f"{listing(result.sources)} ({duration(result.seconds)}), {result.detector}")
    tables = words.operating_points(result), words.errors_by_size(result)
    notes = words.levels(result), *result.assumptions
    show_scores(words.headline(result), words.figures(result), tables, notes)
