"""`unshaken vision study`: how much vibration a detector stands, in simulation."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, axis_option, check_outputs, out_option
from unshaken.cli.reading import Reader, reading_options
from unshaken.cli.vision.options import (
    camera_option,
    criterion_options,
    gyro_option,
    numbers_option,
    study_options,
)
from unshaken.cli.vision.showing import show_study

if TYPE_CHECKING:
    from unshaken.shocks.accelerometers import Axis
    from unshaken.vision import Criterion, Dataset, Sweep

Numbers = list[float] | None


@click.command("study")
@study_options
@numbers_option("--blur", "PX", "These levels of vertical blur, peak to peak.")
@camera_option("The camera, for physical levels.")
@numbers_option("--amplitude", "MM", "A sine's size, peak to peak; degrees for a rotation.")
@numbers_option("--frequency", "HZ", "Its frequency. Fix one of the two; the other is swept.")
@click.option(
    "--direction",
    type=click.Choice(
        ["vertical", "sideways", "forward", "pitch", "yaw", "roll"], case_sensitive=False
    ),
    default="vertical",
    show_default=True,
    help="The direction of the sine or the spectrum.",
)
@click.option("--psd", type=PATH, metavar="FILE", help="A random vibration's frequency_hz and psd.")
@click.option("--ride", type=PATH, metavar="LOG", help="Vibration as it was recorded.")
@axis_option
@gyro_option
@numbers_option("--scale", "TIMES", "These multiples of the --psd or --ride amplitude.")
@click.option("--linear-light", is_flag=True, help="Mix pixels as light, not as sRGB values.")
@criterion_options
@click.option(
    "--tolerance",
    default=0.1,
    show_default=True,
    metavar="SHARE",
    help="Use no more images once the limit is known to within this.",
)
@click.option(
    "--most-images", type=click.IntRange(2), metavar="N", help="Use at most this many images."
)
@out_option("Where the study goes.  [default: unshaken-report/study-NAME]", metavar="DIR")
@reading_options
@terminal.json_option
def command(
    dataset: "Dataset",
    detectors: list[Any],
    settings: dict[str, Any],
    criterion: "Criterion",
    tolerance: float,
    most_images: int | None,
    out: Path | None,
    as_json: bool,
    **vibration: Any,
) -> None:
    """Find the vibration up to which a detector keeps its accuracy.

    LABELS is a COCO file or a folder of YOLO files. Unless levels are given, it chooses its own.
    Writes report.html, sets.csv, and study.zip for `vision route`.
    """
    from unshaken import vision
    from unshaken.report.check.folder import safe_name
    from unshaken.report.vision.study_page import study_files, write_study

    folder = out or Path("unshaken-report", f"study-{safe_name(dataset.source)}")
    inputs = [vibration[name] for name in ("camera", "psd", "ride")]
    check_outputs(study_files(folder, len(detectors)), inputs)
    sweep, levels = _sweep(**vibration)
    with terminal.progress() as progress:
        result = vision.study(
            dataset,
            detectors,
            sweep=sweep,
            levels=levels,
            criterion=criterion,
            tolerance=tolerance,
            most_images=most_images,
            progress=progress,
            **settings,
        )
    report = write_study(result, folder)
    terminal.emit(result, lambda: show_study(result, report), as_json=as_json)


def _sweep(
    blur: Numbers,
    camera: Path | None,
    amplitude: Numbers,
    frequency: Numbers,
    direction: str,
    psd: Path | None,
    ride: Path | None,
    axis: "Axis",
    gyro: dict[str, str],
    read: Reader,
    scale: Numbers,
    linear_light: bool,
) -> tuple["Sweep", Numbers]:
    from unshaken.vision import Camera, RandomVibration, Sweep

    motions = sum(map(bool, (amplitude or frequency, psd, ride)))
    if scale and not (psd or ride):
        raise click.UsageError("--scale needs --psd or --ride")
    if (axis or gyro) and not ride:
        raise click.UsageError("--axis and --gyro need --ride")
    if direction != "vertical" and (ride or not motions):
        raise click.UsageError("--direction needs --amplitude, --frequency or --psd")
    if not (camera or motions):
        return Sweep.pixels(linear_light=linear_light), blur
    if blur or not camera or motions != 1:
        raise click.UsageError(
            "give --blur alone, or --camera with one of --frequency, --amplitude, --psd or --ride"
        )
    lens = Camera.load(camera)
    if psd:
        spectrum = RandomVibration.load(psd, direction)
        return Sweep.scale(lens, spectrum, linear_light=linear_light), scale
    if ride:
        from unshaken.workflows.route import ride_of

        measured = ride_of(read(ride), lens, axis=axis, gyro=gyro)
        return Sweep.scale(lens, measured, linear_light=linear_light), scale
    sine: dict[str, Any] = {"axis": direction, "linear_light": linear_light}
    if frequency and len(frequency) == 1:
        return Sweep.amplitude(lens, frequency_hz=frequency[0], **sine), amplitude
    if amplitude and len(amplitude) == 1:
        return Sweep.frequency(lens, amplitude=amplitude[0], **sine), frequency
    raise click.UsageError("fix either --frequency or --amplitude at one value")
