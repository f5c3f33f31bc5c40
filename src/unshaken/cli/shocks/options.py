"""The options that several of the shocks commands take."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from unshaken.cli.options import (
    PATH,
    Command,
    Option,
    axis_option,
    model_option,
    report_option,
    stacked,
)

if TYPE_CHECKING:
    from unshaken.core.recording import Recording
    from unshaken.shocks.profiling.pooling import PooledRide

_NUMBER = r"\s*(\d+\.?\d*|\.\d+)\s*(?:hz)?\s*"
_BAND = re.compile(rf"{_NUMBER}(?:[,:;–-]|to|\s){_NUMBER}", re.IGNORECASE)

UNTRAINED_PAPER = "its classifier, first trained on its synthetic ride for about a minute"

labels_option = click.option(
    "--labels",
    type=PATH,
    metavar="FILE",
    help="Every real shock: a table of start_s, end_s and, with several rides, source.",
)
# `classifier`, `operating_point`, `fall_out` and `exponent`, as `paper.fit` takes them.
paper_options = stacked(
    click.option(
        "--classifier",
        type=click.Choice(["tree", "knn", "bagged", "svm"], case_sensitive=False),
        default="bagged",
        show_default=True,
        help="Which of the paper's classifiers to train.",
    ),
    click.option(
        "--operating-point",
        type=click.Choice(["perfo", "neyman-pearson"], case_sensitive=False),
        default="perfo",
        show_default=True,
        help="How the paper's method sets its threshold.",
    ),
    click.option(
        "--fall-out",
        type=float,
        metavar="SHARE",
        default=0.1,
        show_default=True,
        help="The fall-out at the Neyman-Pearson point.",
    ),
    click.option(
        "--exponent",
        type=float,
        metavar="N",
        default=2.0,
        show_default=True,
        help="The power of a peak in PERFO's pseudo-energy.",
    ),
)


def duration_option(default: str) -> Option:
    text = f"The time that a shock spans from its onset.  [default: {default}]"
    return click.option("--duration", "duration_s", type=float, metavar="S", help=text)


def refuse_without_paper(method: str | None, names: Iterable[str]) -> None:
    """The options in `names` mean something only to the paper's method."""
    source_of = click.get_current_context().get_parameter_source
    for name in names:
        if method != "paper" and source_of(name) is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --method paper")


def _band(_context: click.Context, _option: click.Parameter, text: str | None) -> object:
    if text is None:
        return None
    if not (found := _BAND.fullmatch(text)):
        raise click.BadParameter(f"{text!r} is not two frequencies in hertz, such as 2,200")
    return float(found[1]), float(found[2])


@dataclass(frozen=True)
class Pooling:
    """The options that say how logs become one ride."""

    axis: tuple[str, ...] | None = None
    model: Path | None = None
    standstill_g: float | None = None
    idling: bool = True

    def ride_of(self, recordings: Iterable["Recording"]) -> "PooledRide":
        from unshaken import shocks

        detector = shocks.load(self.model) if self.model else None
        return shocks.pool(
            recordings,
            axis=self.axis,
            model=detector,
            standstill_g=self.standstill_g,
            idling=self.idling,
        )


def _with_pooling(command: Command) -> Command:
    @functools.wraps(command)
    def with_pooling(**given: Any) -> None:
        command(pooling=Pooling(*(given.pop(field.name) for field in fields(Pooling))), **given)

    return with_pooling


def ride_options(band_help: str) -> Option:
    """Add `report`, `band_hz`, `pooling`, `damping` and `exponent`."""
    return stacked(
        report_option,
        click.option("--band", "band_hz", metavar="LOW,HIGH", callback=_band, help=band_help),
        axis_option,
        model_option("shocks fit"),
        click.option(
            "--standstill",
            "standstill_g",
            type=float,
            metavar="G",
            help="Leave out stops whose RMS is below this; 0 keeps all.  [default: from the ride]",
        ),
        click.option(
            "--idling/--no-idling",
            default=True,
            show_default=True,
            help="Whether stops with the engine running count as vibration.",
        ),
        click.option(
            "--damping",
            type=float,
            metavar="RATIO",
            default=0.05,
            show_default=True,
            help="The damping of the response and fatigue spectra; 0.05 is Q = 10.",
        ),
        click.option(
            "--exponent",
            type=float,
            metavar="M",
            default=7.5,
            show_default=True,
            help="Damage grows as the level to this power.",
        ),
        _with_pooling,
    )
