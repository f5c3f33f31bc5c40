"""Recordings from arrays and data frames."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from unshaken.core.arrays import as_signal
from unshaken.core.errors import InputError
from unshaken.core.recording import Recording
from unshaken.formats.draft import Draft
from unshaken.formats.options import Options, as_patterns, as_units
from unshaken.formats.tables.frames import add_frame
from unshaken.formats.wording import unused


def from_array(
    values: ArrayLike,
    *,
    rate_hz: float | None = None,
    times_s: ArrayLike | None = None,
    names: str | Sequence[str] | None = None,
    units: str | Sequence[str | None] | None = None,
) -> Recording:
    """A recording from one signal, or from a two-dimensional array of several.

    Time runs along the axis that `times_s` or `names` imply, or else along the longer one. With
    neither `rate_hz` nor `times_s` the recording has no time. The values are copied.

    >>> from_array([[0, 1, 0], [9.8, 9.9, 9.7]], rate_hz=100, names=["x", "z"], units="m/s²")
    <Recording 'array': 2 channels, 0.02 s>
    """
    if rate_hz is not None and times_s is not None:
        raise InputError("give rate_hz or times_s, not both")
    draft = Draft("array")
    labels = [names] if isinstance(names, str) else None if names is None else list(names)
    stamps = None if times_s is None else as_signal(times_s, "times_s")
    rows = _signals(values, labels, stamps)
    labels = labels or [f"channel {number + 1}" for number in range(len(rows))]
    each_unit = [units] * len(rows) if units is None or isinstance(units, str) else list(units)
    if not len(labels) == len(each_unit) == len(rows):
        raise InputError(f"{len(rows)} signals, but {len(labels)} names and {len(each_unit)} units")
    base = None
    if stamps is not None:
        if len(stamps) != rows.shape[1] or not np.isfinite(stamps).all():
            raise InputError(f"times_s must be {rows.shape[1]} finite times, one for each sample")
        base = draft.timeline.stamped("time", stamps)
    elif rate_hz is not None:
        base = draft.timeline.uniform("time", rows.shape[1], rate_hz)
    for name, row, unit in zip(labels, rows, each_unit, strict=True):
        draft.add(str(name), as_signal(row, f"signal {name!r}").copy(), unit, base)
    return draft.finish()


def _signals(values: ArrayLike, names: list[str] | None, stamps: Any) -> Any:
    try:
        masked = np.ma.isMaskedArray(values)
        rows = np.atleast_2d(np.ma.filled(values * 1.0, np.nan) if masked else values)  # type: ignore[operator]
    except ValueError as error:
        raise InputError("values must be signals of equal length") from error
    if rows.ndim > 2:
        raise InputError(f"values has the shape {rows.shape}; it must have one or two dimensions")
    if stamps is not None and rows.shape[0] != rows.shape[1]:
        return rows.T if rows.shape[0] == len(stamps) else rows
    if names is not None:
        return (
            rows if rows.shape[0] == len(names) else rows.T if rows.shape[1] == len(names) else rows
        )
    return rows.T if rows.shape[0] > rows.shape[1] else rows


def from_frame(
    frame: Any,
    *,
    time: str | None = None,
    time_unit: str | None = None,
    rate_hz: float | None = None,
    units: str | Mapping[str, str] | None = None,
    channels: str | Iterable[str] | None = None,
    date_order: str | None = None,
) -> Recording:
    """A recording from a polars or pandas frame, read as a file's table is. See `read`.

    A pandas index counts as a column if it holds dates or durations, or has a name.
    """
    options = Options(
        time=time,
        time_unit=time_unit,
        rate_hz=rate_hz,
        units=as_units(units),
        channels=as_patterns(channels),
        date_order=date_order,
    )
    draft = Draft("frame", options)
    if hasattr(frame, "to_frame"):
        frame = frame.to_frame()
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif hasattr(frame, "iloc"):
        frame = _from_pandas(frame)
    if not isinstance(frame, pl.DataFrame):
        raise InputError(f"frame is a {type(frame).__name__}; pass a polars or pandas frame")
    add_frame(frame, draft)
    return draft.finish()


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column through NumPy, since polars' own conversion needs pyarrow."""
    levels = (frame.index.get_level_values(level) for level in range(frame.index.nlevels))
    parts = [
        (index.name or "time", index.to_series())
        for index in levels
        if index.name is not None or index.dtype.kind in "mM"
    ]
    taken: Counter[str] = Counter()
    columns = []
    for label, column in [*parts, *frame.items()]:
        name = ".".join(map(str, filter(None, label))) if isinstance(label, tuple) else str(label)
        columns.append(_series(column).alias(unused(name, taken)))
    return pl.DataFrame(columns)


def _series(column: Any) -> pl.Series:
    if zone := getattr(column.dtype, "tz", None):
        utc = pl.Series(column.dt.tz_convert(None).to_numpy("datetime64[us]"))
        # As text with its offset, which also works for zones that have no name.
        first = (
            column.dropna().iloc[0].utcoffset() if column.notna().any() else zone.utcoffset(None)
        )
        offset = datetime(2000, 1, 1, tzinfo=timezone(first)).isoformat()[19:]
        return (utc + first).dt.strftime(f"%FT%T%.6f{offset}")
    if column.dtype.kind in "mM":
        return pl.Series(column.to_numpy(f"{column.dtype.kind}8[us]"))
    if column.dtype.kind in "iub" and not column.hasnans:
        return pl.Series(column.to_numpy(bool if column.dtype.kind == "b" else np.int64, copy=True))
    if column.dtype.kind in "iubf":
        return pl.Series(column.to_numpy(np.float64, na_value=np.nan, copy=True))
    cells = zip(column, column.isna(), strict=True)
    return pl.Series([None if missing else str(cell) for cell, missing in cells], dtype=pl.String)
