"""The options that several of the vision commands take."""

import functools
import math
import re
from pathlib import Path
from typing import Any

import click

from unshaken.cli.options import PATH, Command, Option, note_input, seed_option, stacked


def _numbers(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if re.search(r";|\d\s+\d", text):  # something else parts the list, so 0,5 is a half
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    try:
        numbers = [float(part) for part in re.split(r"[\s,;]+", text) if part]
    except ValueError:
        numbers = []
    if not (numbers and all(0 <= number < math.inf for number in numbers)):
        raise click.BadParameter("give numbers from 0 up, with commas between, as in 0.5,1,2")
    return numbers


def numbers_option(flag: str, metavar: str, text: str) -> Option:
    return click.option(flag, metavar=f"{metavar},...", callback=_numbers, help=text)


def _rates(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> Any:
    if not all("=" in text for text in given):
        raise click.BadParameter("give an axis and a channel, as in 'pitch=gyro y'")
    pairs = (text.partition("=") for text in given)
    return {axis.strip().casefold(): channel.strip() for axis, _, channel in pairs}


gyro_option = click.option(
    "--gyro",
    multiple=True,
    callback=_rates,
    metavar="AXIS=CHANNEL",
    help="The pitch, yaw or roll rate. Repeatable.",
)


def camera_option(purpose: str, *, required: bool = False) -> Option:
    text = f"{purpose} It sets at least exposure_ms, distance_m and field_of_view_deg."
    return click.option("--camera", type=PATH, required=required, metavar="FILE.toml", help=text)


def _share(flag: str, default: float, text: str) -> Option:
    return click.option(flag, default=default, show_default=True, metavar="SHARE", help=text)


def criterion_options(command: Command) -> Command:
    """Add what counts as failure, which the command receives as one `criterion`."""

    @functools.wraps(command)
    def with_criterion(**given: Any) -> None:
        from unshaken.vision.reliability.curve import Criterion

        names = ("threshold", "reliability", "confidence", "absolute")
        command(criterion=Criterion(**{n: given.pop(n) for n in names if n in given}), **given)

    return stacked(
        _share("--threshold", 0.6, "A set fails past this share of its performance at rest."),
        _share("--reliability", 0.9, "The chance of not failing that sets the limit."),
        _share("--confidence", 0.9, "The coverage of the limit's interval."),
    )(with_criterion)


def study_options(command: Command) -> Command:
    """Add the labels and detectors. The command receives `dataset`, `detectors` and `settings`."""

    @functools.wraps(command)
    def with_study(
        labels: Path,
        images: Path | None,
        model: tuple[str, ...],
        classes: Path | None,
        **given: Any,
    ) -> None:
        from unshaken import vision
        from unshaken.vision.detectors.loading import DETR
        from unshaken.vision.labels.yolo import read_class_names

        settings = {name: given.pop(name) for name in ("set_size", "precision", "seed")}
        folder, uncached = given.pop("cache"), given.pop("no_cache")
        settings["cache"] = not uncached and (folder or True)
        if given.pop("no_discrepancy"):
            settings["encoder"] = None
        for path in filter(None, [labels, classes, *map(Path, model)]):
            note_input(click.get_current_context(), path)
        dataset = vision.read_labels(labels, images)
        names = read_class_names(classes) if classes else None
        detectors = [
            vision.load_detector(source, classes=names, precision=settings["precision"])
            for source in model or [DETR]
        ]
        command(dataset=dataset, detectors=detectors, settings=settings, **given)

    return stacked(
        click.argument("labels", type=PATH),
        click.option("--images", type=PATH, metavar="DIR", help="The folder of the images."),
        click.option(
            "--model",
            multiple=True,
            metavar="NAME",
            help="A Hugging Face name or folder, an .onnx file, or file.py:function. Repeat to "
            "compare.  [default: facebook/detr-resnet-50]",
        ),
        click.option("--classes", type=PATH, metavar="FILE", help="An ONNX file's class names."),
        click.option(
            "--set-size",
            type=click.IntRange(2),
            default=100,
            show_default=True,
            metavar="N",
            help="The scenes in a sample set, which must keep the threshold together.",
        ),
        click.option(
            "--no-discrepancy", is_flag=True, help="Skip the Fréchet distance (and torch)."
        ),
        click.option(
            "--precision",
            type=click.Choice(["auto", "full"], case_sensitive=False),
            default="auto",
            help="`auto` uses bfloat16 where the processor has it, and `full` uses float32.",
        ),
        click.option(
            "--cache",
            type=PATH,
            metavar="DIR",
            help="Where detections are kept.  [default: ~/.cache/unshaken]",
        ),
        click.option("--no-cache", is_flag=True, help="Neither use nor keep earlier detections."),
        seed_option,
    )(with_study)
