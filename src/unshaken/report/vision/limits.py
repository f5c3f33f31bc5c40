"""Limits and reliability curves, as every page of the camera job shows them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.wording import amount, number
from unshaken.report.charts import Band, Chart, Colour, Series
from unshaken.vision.reliability.curve import Criterion, Curve

Interval = tuple[float | None, float | None] | None
_COLOURS: tuple[Colour, ...] = ("blue", "orange", "green", "purple", "teal", "pink")


def percent(share: float) -> str:
    return f"{number(100 * share, 3 if share > 0.99 else 2)}%"


def figure(value: float | None, unit: str | None = None) -> str:
    return "-" if value is None or math.isnan(value) else amount(value, unit)


def span(interval: Interval, unit: str | None = None) -> str:
    """`7.1 to 9.8 px`; an end that lies beyond the tested range is said to."""
    low, high = interval or (None, None)
    if low is None:
        return "-"
    if high is None:
        return f"{amount(low, unit)} to beyond the tested range"
    return f"{number(low)} to {amount(high, unit)}"


def with_interval(value: float, interval: Interval, unit: str | None, criterion: Criterion) -> str:
    if not interval or interval[0] is None:
        return amount(value, unit)
    return (
        f"{amount(value, unit)} ({percent(criterion.confidence)} interval {span(interval, unit)})"
    )


def up_to_tested(most: float, interval: Interval, unit: str | None, criterion: Criterion) -> str:
    """For a limit beyond the tested range, whose interval may still begin inside it."""
    said = f"{amount(most, unit)}, the most that was tested"
    if interval and interval[0] is not None:
        said += f" ({percent(criterion.confidence)} interval from {amount(interval[0], unit)})"
    return said


def colour_of(position: int) -> Colour:
    return _COLOURS[position % len(_COLOURS)]


def reliability_chart(
    curves: Mapping[str, Curve],
    x_label: str,
    criterion: Criterion,
    *,
    title: str = "Reliability",
) -> Chart:
    """Each curve in its band, and the target that sets the limit."""
    series, bands = [], []
    for position, (name, curve) in enumerate(curves.items()):
        series.append(Series(name, curve.x, curve.reliability, colour=colour_of(position)))
        if (curve.low != curve.high).any():
            label = f"{percent(criterion.confidence)} band"
            bands.append(Band(label, curve.x, curve.low, curve.high, colour_of(position)))
    target = level_line(
        "target", next(iter(curves.values())).x[[0, -1]].tolist(), criterion.reliability
    )
    return Chart(title, x_label, "reliability", [*series, target], bands, y_range=(0, 1.02))


def level_line(label: str, ends: Sequence[float], height: float) -> Series:
    return Series(label, ends, [height, height], "dashed", "red")


def paths_chart(
    title: str,
    x_label: str,
    y_label: str,
    paths: Sequence[tuple[str, FloatArray, FloatArray]],
    fails_at: float,
) -> Chart:
    """Each sample set's name, places and values, and the line at which a set fails."""
    series = [Series(name, np.sort(x), y[np.argsort(x)], "thin") for name, x, y in paths]
    places = np.concatenate([[0], *(x for _, x, _ in paths)])
    fails = level_line("fails", [places.min(), places.max()], fails_at)
    return Chart(title, x_label, y_label, [*series, fails])
