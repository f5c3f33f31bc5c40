"""`unshaken vision route`: whether a studied detector survives a recorded ride."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, axis_option, check_outputs, out_option, report_option
from unshaken.cli.reading import Reader, reading_options
from unshaken.cli.verdict import show_not_evaluated
from unshaken.cli.vision.options import camera_option, criterion_options, gyro_option

if TYPE_CHECKING:
    from unshaken.shocks.accelerometers import Axis
    from unshaken.vision import Criterion, RouteResult

_STYLES = {"pass": "green", "marginal": "yellow", "fail": "red", "not_evaluated": "default"}
_MOMENTS_SHOWN = 5


@click.command("route")
@click.argument("study", type=PATH)
@click.argument("log", type=PATH)
@camera_option("The camera on the ride.", required=True)
@click.option("--model", metavar="NAME", help="Which of the study's detectors.  [default: first]")
@criterion_options
@click.option(
    "--allow",
    default=0.01,
    show_default=True,
    metavar="SHARE",
    help="The share of frames that may blur past the limit.",
)
@axis_option
@gyro_option
@out_option("Write every frame's figures as CSV.")
@report_option
@reading_options
@terminal.json_option
def command(
    study: Path,
    log: Path,
    camera: Path,
    model: str | None,
    criterion: "Criterion",
    allow: float,
    axis: "Axis",
    gyro: dict[str, str],
    out: Path | None,
    report: Path | None,
    read: Reader,
    as_json: bool,
) -> None:
    """Find each frame's blur on a ride, and the longest exposure that a detector survives.

    STUDY is the folder of `vision study` or `vision rig`. LOG holds an accelerometer and,
    better, a gyroscope.
    """
    from unshaken.core.files import write_text
    from unshaken.report.vision.route_page import write_route_page
    from unshaken.vision import Camera, Study
    from unshaken.vision.studies.evidence import study_file
    from unshaken.workflows.route import route

    check_outputs([out, report], [study_file(study), log, camera])
    result = route(
        Study.load(study, criterion),
        Camera.load(camera),
        read(log),
        detector=model,
        allowed=allow,
        axis=axis,
        gyro=gyro,
    )
    if out:
        write_text(out, result.series.to_polars().write_csv(float_precision=4))
    if report:
        write_route_page(result, report)
    terminal.emit(result, lambda: _show(result), as_json=as_json, written=[out, report])


def _show(result: "RouteResult") -> None:
    from unshaken.report.vision.route_page import headline, moments, sentences

    terminal.line(headline(result), f"bold {_STYLES[result.verdict]}")
    for sentence in sentences(result):
        terminal.line(sentence)
    table = moments(result)
    numbers = table.header[table.text_columns :]
    terminal.table(table.header, table.rows[:_MOMENTS_SHOWN], right=numbers)
    show_not_evaluated(result.not_evaluated, lambda _: None)
