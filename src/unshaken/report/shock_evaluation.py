"""An evaluation of a shock detector in words, tables and charts, for the terminal and as a page."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import PurePath

import numpy as np

from unshaken.core.files import PathLike
from unshaken.core.wording import amount, counted, number, unit_text
from unshaken.report.charts import Chart, Colour, Series, Style
from unshaken.report.page import write_page
from unshaken.report.sentences import Tone, listing
from unshaken.report.tables import Table
from unshaken.shocks.evaluation import STRICT_FALL_OUT, Evaluation

_OUTCOMES: dict[str, tuple[str, Colour]] = {
    "neyman_pearson": ("Neyman-Pearson", "orange"),
    "perfo": ("PERFO", "green"),
    "own_threshold": ("own threshold", "purple"),
}
# The paper's four classifiers have areas from 0.81 to 0.86.
_GOOD_AUC, _FAIR_AUC = 0.9, 0.8
# A shock under this many times the RMS is hard to tell from a Gaussian peak.
_NOTICEABLE = 4


def write_shock_evaluation_page(
    result: Evaluation, path: PathLike, *, inputs: Iterable[PathLike] = ()
) -> None:
    """Write the evaluation as one self-contained page."""
    write_page(
        path,
        "shock_evaluation.html",
        inputs=[*inputs, *result.sources],
        result=result,
        rides=listing([PurePath(source).name for source in result.sources]),
        tone=_tone(result.auc),
        headline=headline(result),
        figures=figures(result),
        operating_points=operating_points(result),
        errors=errors_by_size(result),
        levels=levels(result),
        roc=_roc(result),
        perfo=_perfo(result),
        distributions=_distributions(result),
        misdetection=_misdetection(result),
    )


def headline(result: Evaluation) -> str:
    return (
        f"Finds {result.sensitivity:.0%} of {counted(result.shocks, 'shock')} "
        f"at {_percent(result.fall_out)} fall-out"
    )


def figures(result: Evaluation) -> list[tuple[str, str]]:
    found = [
        (f"found at {_percent(fall_out)} fall-out", f"{result.curve.sensitivity_at(fall_out):.2f}")
        for fall_out in dict.fromkeys((result.fall_out, STRICT_FALL_OUT))
    ]
    perfo = "never reached" if result.perfo_fall_out is None else f"{result.perfo_fall_out:.3f}"
    return [("AUC", f"{result.auc:.3f}"), *found, ("PERFO fall-out", perfo)]


def operating_points(result: Evaluation) -> Table:
    header = ("point", "threshold", "detections", "found", "fall-out", "pseudo-energy ratio")
    rows = [
        [
            _OUTCOMES[name][0],
            number(point.threshold, 4) if point.detections else "-",
            f"{point.detections:,}",
            f"{point.sensitivity:.2f}",
            f"{point.fall_out:.3f}",
            f"{point.energy_ratio:.2f}",
        ]
        for name, point in ((name, outcome.point) for name, outcome in result.outcomes.items())
    ]
    return Table("Operating points", header, rows)


def errors_by_size(result: Evaluation) -> Table:
    edges = result.outcomes["perfo"].amplitudes.error_edges
    header = [_peak_label(result), *(f"{number(a, 2)}–{number(b, 2)}" for a, b in pairwise(edges))]
    rows = [
        [_OUTCOMES[name][0], *(f"{e:+.0%}" if e else "0" for e in outcome.amplitudes.error)]
        for name, outcome in result.outcomes.items()
    ]
    return Table("Over-detection (+) and misdetection (−) by size", header, rows)


def levels(result: Evaluation) -> str:
    level = result.levels
    return (
        f"The ride's RMS is {amount(level.rms, result.unit)}. Between shocks its median (σ50) is "
        f"{number(level.median)} and its 95th percentile (σ95) {number(level.percentile_95)}; the "
        f"shocks that matter most exceed {_NOTICEABLE}σ95, "
        f"{amount(_NOTICEABLE * level.percentile_95, result.unit)}."
    )


def _tone(auc: float) -> Tone:
    return "good" if auc >= _GOOD_AUC else "warn" if auc >= _FAIR_AUC else "bad"


def _percent(share: float) -> str:
    return f"{number(100 * share)}%"


def _peak_label(result: Evaluation) -> str:
    return f"peak ({unit_text(result.unit)})" if result.unit else "peak"


def _rising(x: Iterable[float]) -> list[float]:
    """A chart keeps one point per x, so equal ones are moved apart by less than a pixel."""
    values = np.fromiter(x, float)
    return (values + 1e-8 * np.arange(len(values))).tolist()


def _marked(result: Evaluation, measure: str) -> list[Series]:
    return [
        Series(label, [point.fall_out], [getattr(point, measure)], "points", colour)
        for (label, colour), point in ((_OUTCOMES[n], o.point) for n, o in result.outcomes.items())
    ]


def _roc(result: Evaluation) -> Chart:
    fall_out, sensitivity = result.curve.roc
    series = [
        Series("detector", _rising(fall_out), sensitivity, colour="blue"),
        Series("chance", [0, 1], [0, 1], "dashed", "grey"),
        *_marked(result, "sensitivity"),
    ]
    return Chart("ROC curve", "fall-out", "sensitivity", series, y_range=(0, 1))


def _perfo(result: Evaluation) -> Chart:
    fall_out, ratio = np.array(sorted((p.fall_out, p.energy_ratio) for p in result.curve.points)).T
    series = [
        Series("detector", _rising(fall_out), ratio, colour="blue"),
        Series("equal energy", [0, 1], [1, 1], "dashed", "grey"),
        *_marked(result, "energy_ratio"),
    ]
    title = f"PERFO curve, exponent {number(result.exponent)}"
    return Chart(title, "fall-out", "pseudo-energy ratio", series)


def _level_lines(result: Evaluation, low: float, high: float) -> list[Series]:
    """Upright lines at the paper's four reference levels, as far as the peaks reach."""
    top = result.outcomes["perfo"].amplitudes.edges[-1]
    sigmas: list[tuple[str, float, Colour]] = [
        ("σ50", result.levels.median, "teal"),
        ("σ95", result.levels.percentile_95, "pink"),
    ]
    multiples: list[tuple[int, str, Style]] = [
        (1, "", "thin"),
        (_NOTICEABLE, f"{_NOTICEABLE}", "dashed"),
    ]
    return [
        Series(f"{prefix}{name}", [x, x * (1 + 1e-6)], [low, high], style, colour)
        for times, prefix, style in multiples
        for name, sigma, colour in sigmas
        if (x := times * sigma) <= top
    ]


def _stepped(name: str, edges: Sequence[float], heights: Sequence[float]) -> Series:
    label, colour = _OUTCOMES[name]
    return Series(label, edges, [*heights, heights[-1]], "steps", colour)


def _distributions(result: Evaluation) -> list[Chart]:
    counts = [outcome.amplitudes for outcome in result.outcomes.values()]
    edges, real = counts[0].edges.tolist(), counts[0].real.tolist()
    top = max(*real, *(int(each.detected.max()) for each in counts))
    return [
        Chart(
            f"Amplitudes: {_OUTCOMES[name][0]}",
            _peak_label(result),
            "number",
            [
                Series("real shocks", edges, [*real, real[-1]], "steps", "blue"),
                _stepped(name, edges, outcome.amplitudes.detected.tolist()),
                *_level_lines(result, 0, top),
            ],
            y_range=(0, 1.05 * top),
            height=260,
        )
        for name, outcome in result.outcomes.items()
    ]


def _misdetection(result: Evaluation) -> Chart:
    series = [
        _stepped(name, o.amplitudes.error_edges.tolist(), (100 * o.amplitudes.error).tolist())
        for name, o in result.outcomes.items()
    ]
    return Chart(
        "Misdetection and over-detection",
        _peak_label(result),
        "← missed (%) over-detected →",
        [*series, *_level_lines(result, -100, 100)],
        y_range=(-105, 105),
        height=260,
    )
