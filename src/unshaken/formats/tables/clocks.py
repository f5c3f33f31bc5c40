"""The columns of a table that could be its time, and how good each is."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unshaken.core.arrays import BoolArray
from unshaken.formats.notes import Notes
from unshaken.formats.stamps import is_epoch
from unshaken.formats.tables import compact, vocabulary
from unshaken.formats.tables.moments import DAY, SECOND, Moments, holds_moments, read_moments
from unshaken.formats.tables.table import PROBED_ROWS, Column, Table
from unshaken.formats.tables.time_units import TICKS, usual_step

_UNNAMED_TRIED = 4
_PART_S = {"hour": 3600, "minute": 60, "second": 1}


@dataclass(eq=False)
class Clock:
    """One or more columns read as time. `tick_s` is None as long as the unit is unknown."""

    columns: list[Column]
    cells: pl.Series
    tick_s: float | None
    likeness: int
    moments: Moments | None = None
    unit_remark: str = ""

    @property
    def name(self) -> str:
        return " + ".join(column.name for column in self.columns)

    @cached_property
    def known(self) -> BoolArray | None:
        """Which rows have a time, or None if all have."""
        if not self.cells.dtype.is_float():
            return self.cells.is_not_null().to_numpy() if self.cells.null_count() else None
        known = np.isfinite(self.cells.to_numpy())
        return None if known.all() else known

    @cached_property
    def ticks(self) -> NDArray[Any]:
        cells = self.cells if self.known is None else self.cells.filter(self.known)
        ticks = cells.to_numpy()
        return ticks.astype(np.float64 if ticks.dtype.kind == "f" else np.int64, copy=False)

    @cached_property
    def probe(self) -> NDArray[Any]:
        return self.ticks[:PROBED_ROWS].astype(np.float64)

    @cached_property
    def direction(self) -> int:
        """1 if this runs forwards as time does, -1 if the newest row is first, else 0."""
        steps = np.diff(self.probe)
        forward, backward = int((steps > 0).sum()), int((steps < 0).sum())
        if not forward + backward:
            return 0
        if self.likeness < vocabulary.THE_TIME:
            return int(forward > 100 * backward and forward > 0.2 * len(steps))
        if backward > 10 * forward and (self.moments or self.columns[0].name != "T"):
            return -1
        if len(self.name) <= 2 and self.name != "ts" and not self.tick_s:
            # T or Ts may be a temperature, which may well drift up.
            return int(forward > 20 * backward and forward > 0.5 * len(steps))
        if forward > 2 * backward or self.moments:
            return 1
        return int(self.probe[-1] - self.probe[0] > 10 * np.median(np.abs(steps[steps != 0])))

    @cached_property
    def fineness(self) -> float:
        """The share of the table's rows at which this clock reads later than ever before."""
        advances = np.diff(np.maximum.accumulate(self.probe[:: self.direction or 1])) > 0
        return float(advances.mean()) * len(self.ticks) / len(self.cells) if len(advances) else 0.0

    @property
    def mean_step_s(self) -> float | None:
        span = abs(self.probe[-1] - self.probe[0])
        return span * self.tick_s / (len(self.probe) - 1) if span and self.tick_s else None


def find_clocks(table: Table, columns: list[Column], notes: Notes) -> list[Clock]:
    """Every clock that `columns` make up, from left to right."""
    clocks = [clock for column in columns if (clock := as_clock(column, notes))]
    clocks = _with_dates_joined(clocks)
    day = next(
        (c for c in clocks if c.moments and c.moments.dated and not c.moments.has_clock), None
    )
    if parts := _from_calendar_parts(columns, day):
        clocks = [parts, *(clock for clock in clocks if clock.columns[0] not in parts.columns)]
    if not clocks and (unnamed := _unnamed_clock(table, columns)):
        clocks = [unnamed]
    return sorted(_with_fractions_added(clocks), key=lambda clock: clock.columns[0].position)


def as_clock(column: Column, notes: Notes, *, chosen: bool = False) -> Clock | None:
    """Read one column as time, if its cells or its name suggest it or the user has `chosen` it."""
    cells = column.cells
    likeness = vocabulary.THE_TIME if chosen else vocabulary.time_likeness(column.name, column.unit)
    if likeness:
        cells = compact.expanded(cells)
    if vocabulary.is_time_of_day(column.name):
        cells = compact.with_colons(cells)
    if holds_moments(cells):
        moments = read_moments(cells, f"{column.label} {column.unit or ''}".strip(), notes)
        return Clock([column], moments.ticks, 1 / SECOND, vocabulary.THE_TIME, moments)
    if likeness and cells.dtype.is_numeric():
        unit = "s" if vocabulary.letters(column.name) == "xvalue" else column.unit
        return Clock([column], cells, vocabulary.seconds_per_unit(column.name, unit), likeness)
    return None


def _with_dates_joined(clocks: list[Clock]) -> list[Clock]:
    """Join each column of dates with the nearest column of clocks."""
    joined = list(clocks)
    for day in (c for c in clocks if c.moments and c.moments.dated and not c.moments.has_clock):
        hours = [c for c in joined if c.moments and not c.moments.dated]
        if hours:
            at = day.columns[0].position + 0.1
            nearest = min(hours, key=lambda clock: abs(clock.columns[0].position - at))
            joined = [clock for clock in joined if clock not in (day, nearest)]
            joined.append(_join_date(day, nearest))
    return joined


def _join_date(day: Clock, hours: Clock) -> Clock:
    assert day.moments
    assert hours.moments
    dates = day.cells.fill_null(strategy="forward")
    # A date that never changes cannot be trusted to tell when midnight passed.
    passed = (hours.cells.diff() < -DAY // 2).fill_null(False).cum_sum().cast(pl.Int64)
    ticks = dates + hours.cells + (passed * DAY if dates.drop_nulls().n_unique() == 1 else 0)
    moments = replace(day.moments, ticks=ticks, has_clock=True, offset_s=hours.moments.offset_s)
    return Clock([*day.columns, *hours.columns], ticks, 1 / SECOND, vocabulary.THE_TIME, moments)


def _from_calendar_parts(columns: list[Column], day: Clock | None) -> Clock | None:
    """Columns such as year, month, day and hour. The date may also be that of `day`."""
    numeric = [column for column in columns if column.cells.dtype.is_numeric()]
    found = vocabulary.calendar_parts([column.name for column in numeric])
    if not found:
        return None
    parts = {part: numeric[index].cells.cast(pl.Float64) for part, index in found.items()}
    midnights = _midnights(parts)
    used = [numeric[at] for part, at in found.items() if part in _PART_S or midnights is not None]
    if midnights is None and day and "hour" in parts and day.fineness < 1:
        used, midnights = [*day.columns, *used], day.cells
    if midnights is None and not set(_PART_S) <= set(parts):
        return None
    seconds = sum((parts[p] * size for p, size in _PART_S.items() if p in parts), start=0.0)
    ticks = (parts[next(iter(parts))] * 0 + seconds * SECOND).round().cast(pl.Int64, strict=False)
    ticks += 0 if midnights is None else midnights
    moments = Moments(ticks, dated=midnights is not None)
    return Clock(used, ticks, 1 / SECOND, vocabulary.THE_TIME, moments)


def _midnights(parts: dict[str, pl.Series]) -> pl.Series | None:
    if {"year", "month", "day"} <= set(parts):
        month_and_day, later = parts["month"] * 100 + parts["day"], None
    elif {"year", "day of year"} <= set(parts):
        month_and_day, later = parts["year"] * 0 + 101, (parts["day of year"] - 1) * DAY
    else:
        return None
    year = parts["year"] + (parts["year"] < 100).cast(pl.Int64) * 2000
    figures = (year * 10_000 + month_and_day).cast(pl.Int64, strict=False).cast(pl.String)
    ticks = figures.str.to_date("%Y%m%d", strict=False).dt.epoch("us")
    return ticks if later is None else ticks + later.round().cast(pl.Int64, strict=False)


def _with_fractions_added(clocks: list[Clock]) -> list[Clock]:
    """Add a column that holds only the part of a second to the whole seconds before it."""
    joined = list(clocks)
    for whole, part in pairwise(clocks):
        if whole not in joined or part.moments or not len(whole.ticks) or not len(part.ticks):
            continue
        per_second = round(1 / (whole.tick_s or 1))
        part_s = part.tick_s or 1.0
        is_part = per_second and 0 <= part.ticks.min() <= part.ticks.max() * part_s < 1
        if is_part and not (whole.probe % per_second).any() and whole.fineness < 1:
            seconds = whole.cells.cast(pl.Int64, strict=False) // per_second
            ticks = seconds * SECOND + (part.cells * (part_s * SECOND)).round().cast(
                pl.Int64, strict=False
            )
            both = Clock(
                [*whole.columns, *part.columns],
                ticks,
                1 / SECOND,
                vocabulary.THE_TIME,
                whole.moments,
            )
            if both.fineness > whole.fineness:
                joined = [both if c is whole else c for c in joined if c is not part]
    return joined


def _unnamed_clock(table: Table, columns: list[Column]) -> Clock | None:
    """A column without a name is the time if it is epoch time, or is first and rises evenly."""
    if table.has_header and all(column.label for column in columns):
        return None
    filled = [c for c in columns if c.cells.dtype.is_numeric() and c.present.all()]
    for column in filled[:_UNNAMED_TRIED] if len(filled) > 1 else ():
        clock = Clock([column], column.cells, None, vocabulary.A_TIME)
        if (table.has_header and column.label) or len(clock.probe) < 3:
            continue
        step = usual_step(clock.probe)
        is_even = np.mean(np.abs(np.diff(clock.probe) - step) < step / 2) > 0.9
        in_seconds = column is filled[0] and is_even and 0 < step < 1
        ends = clock.probe[0], float(np.median(clock.probe))
        if in_seconds or any(all(is_epoch(end * tick_s) for end in ends) for tick_s in TICKS):
            clock.likeness = vocabulary.THE_TIME
            if clock.direction == 1:
                return clock
    return None
