"""A fitted table in words, for the terminal and as a page."""

from collections.abc import Iterable

from unshaken.core.files import PathLike
from unshaken.core.wording import counted, number
from unshaken.report.charts import Chart
from unshaken.report.page import write_page
from unshaken.report.tables import Table
from unshaken.report.vision.limits import (
    paths_chart,
    percent,
    reliability_chart,
    up_to_tested,
    with_interval,
)
from unshaken.vision.reliability.fitting import Fit

_MOST_PATHS = 20


def write_fit_page(result: Fit, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Write the fit as one self-contained page."""
    curves = {"level": result.by_level, "Fréchet distance": result.by_discrepancy}
    paths = [_paths(result, "level", "level")]
    if result.degradation.has_discrepancy:
        paths.append(_paths(result, "discrepancy", "Fréchet distance"))
    write_page(
        path,
        "vision_fit.html",
        inputs=inputs,
        result=result,
        headline=headline(result),
        sentences=sentences(result),
        charts=[
            *paths,
            *(
                reliability_chart(
                    {"reliability": c}, x, result.criterion, title=f"Reliability by {x}"
                )
                for x, c in curves.items()
                if c
            ),
        ],
        increments=increments(result),
    )


def headline(result: Fit) -> str:
    limit, criterion = result.limit, result.criterion
    reliable = f"{percent(criterion.reliability)} reliable"
    if limit.level is not None:
        level = with_interval(limit.level, limit.level_interval, None, criterion)
        return f"{reliable} up to the level {level}"
    if limit.status == "extrapolated":
        return "The paper's line puts the limit beyond what was measured"
    level = up_to_tested(limit.tested_to, limit.level_interval, None, criterion)
    return f"{reliable} up to the level {level}"


def sentences(result: Fit) -> list[str]:
    limit, said = result.limit, []
    if limit.discrepancy is not None:
        distance = with_interval(
            limit.discrepancy, limit.discrepancy_interval, None, result.criterion
        )
        said.append(
            f"In Fréchet distance the limit is {distance}, where {result.sets_failed_at_limit} of "
            f"{counted(result.sets, 'set')} had already failed."
        )
    if result.sets_never_failed:
        said.append(f"{counted(result.sets_never_failed, 'set')} never failed.")
    for name in ("mean", "deviation"):
        if (coefficients := getattr(result, f"{name}_coefficients")) is not None:
            terms = (
                f"{c:+.4g}{power}"
                for c, power in zip(coefficients, ("", " k", " k²"), strict=False)
            )
            said.append(f"At the distance k, the {name} is {' '.join(terms)}.")
    return [*said, *result.notes]


def increments(result: Fit) -> Table:
    """The paper's steps, with their tests of normality; no rows for the default method."""
    header = ("distance", "mean", "deviation", "Shapiro-Wilk p", "Kolmogorov-Smirnov p")
    rows = [
        [
            number(step.discrepancy),
            *(f"{value:.4f}" for value in (step.mean, step.deviation)),
            *("-" if p is None else f"{p:.3f}" for p in (step.shapiro_p, step.kolmogorov_p)),
        ]
        for step in result.increments
    ]
    return Table("Degradation at equal increments", header, rows, text_columns=0)


def _paths(result: Fit, against: str, label: str) -> Chart:
    degradation = result.degradation
    paths = [(p.name, getattr(p, against), p.value) for p in degradation.paths[:_MOST_PATHS]]
    value = "performance" if result.criterion.absolute else "degradation"
    return paths_chart(f"Each set by {label}", label, value, paths, degradation.fails_at)
