"""`unshaken vision rig`: a study with a real shaker, screen and camera."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli import terminal
from unshaken.cli.options import PATH, check_outputs, out_option
from unshaken.cli.reading import Reader, reading_options
from unshaken.cli.serving import announce, serving_options
from unshaken.cli.vision.options import (
    camera_option,
    criterion_options,
    numbers_option,
    study_options,
)
from unshaken.cli.vision.showing import show_study

if TYPE_CHECKING:
    from unshaken.rig import Display, Rig
    from unshaken.rig.captured import Step
    from unshaken.vision import Criterion, Dataset

# A live camera is given this many rounds of the scenes, and some seconds, to see a new one.
_ROUNDS, _SPARE_S = 2, 10


@click.command("rig")
@study_options
@out_option("The test's folder. It resumes if that exists.", metavar="DIR", required=True)
@numbers_option("--amplitude", "MM", "The amplitudes to set, peak to peak.")
@numbers_option("--frequency", "HZ", "The frequencies. Fix one of the two; the other is swept.")
@click.option("--source", metavar="N|URL", help="A camera's number or a stream's address.")
@click.option(
    "--video",
    multiple=True,
    type=PATH,
    metavar="FILE",
    help="A recording for each level, at rest first, then rising. Repeatable.",
)
@click.option(
    "--measured",
    multiple=True,
    metavar="MM|LOG",
    help="Each level's true amplitude or accelerometer log, rising. Otherwise it asks.",
)
@camera_option("The camera, to state blur in pixels.")
@click.option("--hold", default=0.5, show_default=True, metavar="S", help="The time per scene.")
@click.option(
    "--fps", type=click.FloatRange(0.01, 120), metavar="HZ", help="Play the images as a video."
)
@criterion_options
@serving_options(default_port=8471)
@reading_options
@terminal.json_option
def command(
    dataset: "Dataset",
    detectors: list[Any],
    settings: dict[str, Any],
    out: Path,
    amplitude: list[float] | None,
    frequency: list[float] | None,
    source: str | None,
    video: tuple[Path, ...],
    measured: tuple[str, ...],
    camera: Path | None,
    hold: float,
    fps: float | None,
    criterion: "Criterion",
    port: int,
    lan: bool,
    read: Reader,
    as_json: bool,
) -> None:
    """Film labelled scenes on a screen from a shaker, and find the detector's limit.

    With --source it captures live, and waits for you between levels. With --video it reads
    recordings. With neither it only shows the scenes, for you to record.
    """
    from unshaken.report.vision.study_page import study_files, write_study
    from unshaken.rig import Display, Plan, Rig
    from unshaken.vision import Camera
    from unshaken.web import LocalServer

    check_outputs(study_files(out, len(detectors)), [camera, *video, *map(Path, measured)])
    rig = Rig(out, dataset, Plan(amplitude or [], frequency or []))
    _check_usage(rig.steps, source, video, measured)
    lens = Camera.load(camera) if camera else None
    display = Display(dataset, hold_s=1 / fps if fps else hold, sequence=bool(fps))
    round_s = len(dataset.scenes) * display.hold_s
    for step, told in zip(rig.steps[1:], measured, strict=False):
        rig.set_true_amplitude(step, _amplitude(told, step, read))

    with ExitStack() as serving:
        drives = {}
        if not (video or all(map(rig.is_captured, rig.steps))):
            drives = rig.write_drives(_ROUNDS * round_s + _SPARE_S)
            announce(serving.enter_context(LocalServer(display.app(), port=port, lan=lan)))
            if source is None:
                _only_show(drives, round_s + 1, as_json)
                return
        for position, step in enumerate(rig.steps):
            if video and not rig.is_captured(step):
                _capture(rig, step, video[position], display, float("inf"))
            elif source and not rig.is_captured(step):
                action = f"play {drives[step]}" if step in drives else "stop the shaker"
                _ask(f"{step.label}: {action}, then press Enter", default="")
                _capture(rig, step, source, display, _ROUNDS * round_s + _SPARE_S)
            if rig.true_amplitude(step) is None:
                _ask_amplitude(rig, step, read)

    with terminal.progress() as progress:
        result = rig.study(
            detectors, camera=lens, criterion=criterion, progress=progress, **settings
        )
    report = write_study(result, out)
    terminal.emit(result, lambda: show_study(result, report), as_json=as_json)


def _only_show(drives: "dict[Step, Path]", record_s: float, as_json: bool) -> None:
    paths = list(drives.values())
    terminal.note(f"Record {record_s:.0f} s at rest and at each level of {paths[0].parent}.")
    _ask("Press Enter when done", default="")
    terminal.emit(
        {"drives": paths, "record_s": record_s},
        lambda: terminal.line("Run this again with --video for each recording."),
        as_json=as_json,
    )


def _check_usage(
    steps: Sequence["Step"], source: str | None, video: Sequence[Path], measured: Sequence[str]
) -> None:
    from unshaken.rig.camera_feed import is_live

    if source and (video or not is_live(source)):
        raise click.UsageError("give a live --source, or files with --video")
    if video and len(video) != len(steps):
        raise click.UsageError(f"give {len(steps)} videos: one at rest, then one for each level")
    if measured and len(measured) != len(steps) - 1:
        raise click.UsageError(f"give --measured {len(steps) - 1} times, once for each level")


def _capture(
    rig: "Rig", step: "Step", source: str | Path, display: "Display", patience_s: float
) -> None:
    from unshaken.rig import frames_of

    scenes = len(rig.dataset.scenes)
    with terminal.progress() as progress, closing(frames_of(source)) as frames:

        def on_missing(missing: list[int]) -> None:
            display.wanted = missing
            progress(step.label, 1 - len(missing) / scenes)

        rig.capture(step, frames, patience_s=patience_s, on_missing=on_missing)
    terminal.note(f"{step.label}: {scenes - len(rig.missing(step))} of {scenes} scenes captured.")
    if step.at_rest and (found := rig.alignment):
        terminal.note(
            f"Aligned: {found.resolution:.2f} times the scene's pixels, tilt {found.tilt:.0%}, "
            f"roll {found.roll_deg:.1f}°, bending {found.bending_px:.1f} px."
        )


def _ask(question: str, **options: Any) -> str:
    from unshaken.core.errors import InputError

    try:
        return click.prompt(question, show_default=False, err=True, **options)
    except click.Abort as stop:
        if isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise InputError("no answer came; all so far is kept, so run this again to go on") from None


def _ask_amplitude(rig: "Rig", step: "Step", read: Reader) -> None:
    """A slip of the hand is asked about again; the shaker may still be running."""
    from unshaken.core.errors import InputError

    while rig.true_amplitude(step) is None:
        told = _ask(f"{step.label}: the true amplitude in mm peak to peak, or an accelerometer log")
        try:
            rig.set_true_amplitude(step, _amplitude(told, step, read))
        except InputError as error:
            terminal.error(str(error))


def _amplitude(told: str, step: "Step", read: Reader) -> float:
    from unshaken.rig import measured_amplitude

    try:
        return float(told.strip().casefold().removesuffix("mm").replace(",", "."))
    except ValueError:
        amplitude_mm = measured_amplitude(read(Path(told.strip("'\" "))), step.frequency_hz)
    terminal.note(f"{step.label}: the log shows {amplitude_mm:.3g} mm.")
    return amplitude_mm
