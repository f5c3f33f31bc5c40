"""Dates and clocks written without their usual marks, such as 20240301 and 161259.5."""

import re

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray
from unshaken.formats.tables.moments import SECOND
from unshaken.formats.tables.table import PROBED_ROWS
from unshaken.formats.tables.time_units import usual_step

# Down to the day, hour, minute, second or millisecond.
_DATE_LENGTHS = (8, 10, 12, 14, 17)
_DOTTED_CLOCK = r"^([01]?\d|2[0-4])\.([0-5]\d)\.([0-5]\d)$"


def expanded(cells: pl.Series) -> pl.Series:
    """A time column as dates or clocks, if that is what its figures spell."""
    return _compact_clocks(_compact_dates(cells)) if cells.dtype.is_numeric() else cells


def with_colons(cells: pl.Series) -> pl.Series:
    """Text like 13.05.07 as a clock. Only the column's name tells it from a date."""
    if cells.dtype != pl.String or not cells.head(PROBED_ROWS).str.contains(_DOTTED_CLOCK).all():
        return cells
    return cells.str.replace(_DOTTED_CLOCK, "${1}:${2}:${3}")


def _compact_dates(cells: pl.Series) -> pl.Series:
    """Numbers like 20240301120000 as dates; any others as they are."""
    start = _finite_start(cells)
    figures = str(int(start[0])) if len(start) else ""
    if len(figures) not in _DATE_LENGTHS or not re.match(r"(199|20[0-4])\d[01]\d[0-3]", figures):
        return cells
    whole = cells.cast(pl.Int64, strict=False)
    text = whole.cast(pl.String).str.pad_end(17, "0")
    dates = text.str.to_datetime("%Y%m%d%H%M%S%3f", time_unit="us", strict=False)
    fractions = ((cells - whole) * 1000).round().cast(pl.Int64, strict=False)
    if dates.null_count() > whole.null_count() or (len(figures) != 14 and (fractions != 0).any()):
        return cells
    return (dates.to_physical() + fractions * 1000).cast(dates.dtype)


def _compact_clocks(cells: pl.Series) -> pl.Series:
    """Numbers like 161259.5, as GPS receivers write 16:12:59.5, as clocks; others as they are."""
    if not cells.dtype.is_numeric():
        return cells
    start = _finite_start(cells)
    if len(start) < 3 or not 0 <= start.min() <= start.max() < 240_000:
        return cells
    # Only the leap from 59 to 100 at each full minute tells these from a count of seconds.
    minutes, seconds = np.divmod(start.astype(np.int32), 100)
    leaps = np.diff(start)[np.diff(minutes) == 1] - 40
    if not len(leaps) or seconds.max() >= 60 or (minutes % 100).max() >= 60:
        return cells
    if not leaps.max() < 2 * usual_step(start) < 40:
        return cells
    figures = cells.cast(pl.Float64)
    of_day_s = figures // 10_000 * 3600 + figures // 100 % 100 * 60 + figures % 100
    microseconds = (of_day_s * SECOND).round().cast(pl.Int64, strict=False)
    return (microseconds * 1000).cast(pl.Time, strict=False)


def _finite_start(cells: pl.Series) -> FloatArray:
    start = cells.head(PROBED_ROWS).to_numpy().astype(np.float64, copy=False)
    return start[np.isfinite(start)]
