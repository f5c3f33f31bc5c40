"""From a table to channels."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Role
from unshaken.core.timebase import TimeBase
from unshaken.core.wording import counted, number
from unshaken.formats.draft import Draft
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.long import LongTable, Rows, as_long
from unshaken.formats.tables.table import PROBED_ROWS, Column, Table
from unshaken.formats.tables.timing import COARSE, Timed, time_columns
from unshaken.formats.wording import listed

_FREQUENCY = re.compile(r"(?i)f|k?hz|freq(uen(cy|z|ce))?\b.*|wavelength|wavenumber")


def add_table(table: Table, draft: Draft) -> None:
    """Add a table's numeric columns to the draft, each with the time that belongs to it."""
    if len(table.columns[0].cells) < 2:
        rows = "only one row" if len(table.columns[0].cells) else "no rows"
        raise draft.error(f"{rows} of data; a signal needs at least two")
    for timed in time_columns(table, draft):
        if timed.ticks is None:
            _refuse_spectrum(table, draft)
            if table.started_at:
                draft.timeline.set_wall_clock(table.started_at)
        columns = _timed_rows(timed, draft)
        if long := as_long(columns, timed.ticks, draft):
            _add_long(long, timed, table, draft)
            columns = [c for c in columns if c not in long.keys and c not in long.values]
        elif timed.ticks is not None:
            _doubt_coarse(timed.name, timed.ticks, draft)
        if timed.ticks is None and len(set(table.own_rates_hz.values())) > 1:
            for column in columns:
                _add_at_own_rate(column, timed, table, draft)
        else:
            _add_wide(columns, timed, table, draft)


def is_frequency_axis(column: Column) -> bool:
    in_hertz = (column.unit or "").lower() in ("hz", "khz")
    is_named = _FREQUENCY.fullmatch(column.name) and (
        in_hertz or not column.unit or column.name[1:]
    )
    is_axis = (is_named or in_hertz) and column.cells.dtype.is_numeric()
    return bool(is_axis and (column.cells.diff() > 0).all())


def _refuse_spectrum(table: Table, draft: Draft) -> None:
    first = table.columns[0]
    if is_frequency_axis(first):
        raise draft.error(
            f"this is a spectrum, not a time signal: its rows go by {first.label!r}; "
            "export the time history instead"
        )


def _timed_rows(timed: Timed, draft: Draft) -> list[Column]:
    """The columns without the rows that have no time, oldest row first."""
    columns = timed.columns
    if timed.known is not None:
        lost = np.zeros(len(timed.known), bool)
        for column in columns:
            if column.cells.dtype.is_numeric():
                lost |= column.present.to_numpy()
        if count := int((lost & ~timed.known).sum()):
            draft.warn(f"left out {counted(count, 'row')} without a readable {timed.name!r}")
        known = pl.Series(timed.known)
        columns = [replace(column, cells=column.cells.filter(known)) for column in columns]
    if timed.newest_first:
        columns = [replace(column, cells=column.cells.reverse()) for column in columns]
    return columns


def _doubt_coarse(name: str, ticks: NDArray[Any], draft: Draft) -> None:
    advancing = float(np.mean(np.diff(ticks[:PROBED_ROWS]) != 0)) if len(ticks) > 1 else 0.0
    if 0 < advancing < COARSE and draft.options.rate_hz is None:
        draft.warn(
            f"about {number(1 / advancing, 2)} rows share each stamp of {name!r}, so the true "
            "rate is higher than the stamps give; if you know it, give it with --rate"
        )


def _base(
    name: str, timed: Timed, rows: Rows | slice, count: int, table: Table, draft: Draft
) -> TimeBase | None:
    if timed.ticks is not None:
        return draft.timeline.stamped(name, timed.ticks[rows], timed.tick_s)
    if table.rate_hz is None:
        return None
    draft.assume(f"The rate is {table.rate_hz:g} Hz, as the file states.")
    return draft.timeline.uniform("time", count, table.rate_hz)


def _add_wide(columns: list[Column], timed: Timed, table: Table, draft: Draft) -> None:
    signals, dead = [], []
    for column in map(_ids_as_numbers, columns):
        if not (column.cells.dtype.is_numeric() or column.cells.dtype in (pl.Boolean, pl.Null)):
            draft.skip(column.name, "text")
        elif column.is_empty:
            if column.label:
                draft.skip(column.name, "empty")
                dead += [column.name] if _may_be_sensor(column, draft) else []
        elif draft.wants(column.name):
            signals.append(column)
    if dead:
        draft.warn(f"no value at all in {listed(dead)}; a sensor may be dead or unplugged")
    if not signals:
        return
    is_one_of_many = sum(column.name == timed.name for column in table.columns) > 1
    name = f"{timed.name} of {signals[0].name}" if is_one_of_many else timed.name
    base = _base(name, timed, slice(None), len(signals[0].cells), table, draft)
    for column in signals:
        role: Role | None = "status" if column.cells.dtype == pl.Boolean else None
        draft.add(column.name, _floats(column), column.unit, base, role)


def _ids_as_numbers(column: Column) -> Column:
    """Ids were kept as text in case they named signals."""
    if not column.is_text:
        return column
    numbers = column.cells.cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    return replace(column, cells=numbers) if numbers.count() == column.cells.count() else column


def _floats(column: Column) -> FloatArray:
    cells = column.cells
    return (cells if cells.dtype == pl.Float64 else cells.cast(pl.Float64)).to_numpy()


def _may_be_sensor(column: Column, draft: Draft) -> bool:
    """Columns for comments, events and spare times are often empty."""
    is_note = vocabulary.is_remark(column.name) or vocabulary.time_likeness(
        column.name, column.unit
    )
    return not is_note and draft.options.wants(draft.prefix + column.name)


def _add_at_own_rate(column: Column, timed: Timed, table: Table, draft: Draft) -> None:
    """A slower signal ends further up in the table."""
    own = replace(column, cells=column.cells.head(column.length))
    rate_hz = table.own_rates_hz.get(column.position, table.rate_hz)
    _add_wide([own], timed, replace(table, rate_hz=rate_hz), draft)


def _add_long(long: LongTable, timed: Timed, table: Table, draft: Draft) -> None:
    values = {column: _floats(column) for column in long.values}
    for signal in long.signals:
        label = f"{timed.name} of {signal.name}" if len(long.signals) > 1 else timed.name
        base = _base(label, timed, signal.rows, len(signal.rows), table, draft)
        for column in long.values:
            parts = (signal.name, column.name if len(values) > 1 or not signal.name else "")
            if draft.wants(name := ".".join(filter(None, parts))):
                draft.add(name, values[column][signal.rows], signal.unit or column.unit, base)
