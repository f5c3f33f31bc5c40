"""A route in words and tables, for the terminal and as a page."""

from collections.abc import Iterable

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.files import PathLike
from unshaken.core.timebase import TimeBase
from unshaken.core.wording import amount, counted, duration, number
from unshaken.report.charts import Chart, Colour, Mark, Series
from unshaken.report.page import write_page
from unshaken.report.sentences import Tone, unjudged
from unshaken.report.tables import Table
from unshaken.report.vision.limits import level_line, percent, up_to_tested, with_interval
from unshaken.vision.physics.camera import MAX_EXPOSURE_S
from unshaken.vision.routes.results import RouteResult, Verdict

TONES: dict[Verdict, Tone] = {
    "pass": "good",
    "marginal": "warn",
    "fail": "bad",
    "not_evaluated": "unknown",
}


def write_route_page(
    result: RouteResult, path: PathLike, *, inputs: Iterable[PathLike] = ()
) -> None:
    """Write the route as one self-contained page."""
    write_page(
        path,
        "vision_route.html",
        inputs=[*inputs, result.source],
        result=result,
        tone=TONES[result.verdict],
        headline=headline(result),
        sentences=sentences(result),
        figures=_figures(result),
        charts=_charts(result),
        moments=moments(result),
        unjudged=unjudged(result.not_evaluated, lambda _: None),
    )


def headline(result: RouteResult) -> str:
    opening = {
        "pass": "Pass",
        "marginal": "Marginal",
        "fail": "Fail",
        "not_evaluated": "No verdict, as not everything was evaluated. By what was",
    }[result.verdict]
    return (
        f"{opening}: at {duration(result.camera.exposure_s)}, {percent(result.share_exceeding)} of "
        f"frames blur past the limit ({percent(result.allowed)} allowed)"
    )


def sentences(result: RouteResult) -> list[str]:
    criterion = result.criterion
    limit = with_interval if result.limit_status == "found" else up_to_tested
    least, most = map(percent, result.share_exceeding_interval)
    said = [
        f"{result.detector} keeps {percent(criterion.threshold)} of its mAP with "
        f"{percent(criterion.reliability)} reliability up to a blur of "
        f"{limit(result.limit_px, result.limit_interval_px, 'px', criterion)}.",
        f"Over {counted(result.frames, 'frame')}, the median blur is "
        f"{number(result.median_blur_px)} px and the worst {number(result.worst_blur_px)} px."
        + f" Across the limit's interval, {least} to {most} exceed it."
        * (least != most),
    ]
    if (longest := result.longest_exposure_s) is not None:
        said.append(
            "By vibration alone, the longest exposure that meets the target is "
            f"{_longest(result)}{_exposure_interval(result)}."
        )
        if (rate_hz := result.camera.frame_rate_hz) and longest > 1 / rate_hz:
            said[-1] += f" At {amount(rate_hz, 'Hz')} a frame allows only {duration(1 / rate_hz)}."
    return said


def moments(result: RouteResult) -> Table:
    header = ("worst at", "mostly from", "shock", "blur (px)", "reliability")
    rows = [
        [
            f"{each.time_s:,.2f} s",
            each.cause,
            f"{amount(each.shock.peak, each.shock.unit)} at {each.shock.peak_s:,.2f} s"
            if each.shock
            else "none found",
            number(each.blur_px),
            percent(each.reliability),
        ]
        for each in result.worst_moments
    ]
    return Table("The worst moments", header, rows, text_columns=3)


def _exposure(seconds: float) -> str:
    if seconds >= MAX_EXPOSURE_S:
        return f"over {duration(seconds)}"
    return amount(1000 * seconds, "ms") if seconds else "none"


def _longest(result: RouteResult) -> str:
    seconds = result.longest_exposure_s
    if seconds is None:
        return "unknown"
    is_lower_bound = result.limit_status != "found" and 0 < seconds < MAX_EXPOSURE_S
    return "at least " * is_lower_bound + _exposure(seconds)


def _exposure_interval(result: RouteResult) -> str:
    low, high = result.longest_exposure_interval_s or (None, None)
    if low is None:
        return ""
    ends = f"from {_exposure(low)}" if high is None else f"{_exposure(low)} to {_exposure(high)}"
    return f" ({percent(result.criterion.confidence)} interval {ends})"


def _figures(result: RouteResult) -> list[tuple[str, str]]:
    return [
        ("frames past the limit", percent(result.share_exceeding)),
        ("longest exposure", _longest(result)),
        ("mean reliability", percent(result.mean_reliability)),
        ("worst blur", amount(result.worst_blur_px, "px")),
        ("shocks", f"{len(result.shocks):,}"),
    ]


def _charts(result: RouteResult) -> list[Chart]:
    frames, time = result.series, TimeBase.stamped(result.series.time_s)
    ends = [time.start_s, time.end_s]
    marks = [Mark(shock.start_s, shock.end_s, "orange") for shock in result.shocks]

    def trace(label: str, values: FloatArray, colour: Colour) -> Series:
        return Series.of_channel(label, Channel(label, values, None, time), colour=colour)

    blur = [
        trace("blur", frames.blur_px, "blue"),
        trace("from travel alone", frames.translation_px, "grey"),
        level_line("limit", ends, result.limit_px),
    ]
    reliability = [
        trace("reliability", frames.reliability, "green"),
        level_line("target", ends, result.criterion.reliability),
    ]
    shifts = [trace("jump between frames", frames.displacement_px, "purple")]
    if np.nanmax(frames.skew_px) > 0:
        shifts.append(trace("rolling-shutter skew", frames.skew_px, "teal"))
    return [
        Chart("Blur of every frame, with shocks shaded", "time (s)", "px", blur, marks=marks),
        Chart(
            "Reliability along the route",
            "time (s)",
            "reliability",
            reliability,
            marks=marks,
            y_range=(0, 1.05),
            height=200,
        ),
        Chart(
            "Displacement, which is not counted as blur",
            "time (s)",
            "px",
            shifts,
            marks=marks,
            height=200,
        ),
    ]
