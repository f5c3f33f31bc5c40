"""Loose vectors in a tree of groups, as TDMS and MATLAB hold them, and the time of each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unshaken.core.channel import Role
from unshaken.core.names import words
from unshaken.formats.draft import Draft
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.clocks import as_clock
from unshaken.formats.tables.labels import split_label
from unshaken.formats.tables.signals import add_table, is_frequency_axis
from unshaken.formats.tables.table import Column, Table

_PROBE = 1000


@dataclass(frozen=True, eq=False)
class Vector:
    """The channel's name is `group + leaf`. `rate_hz` and `start_s` are what the file states."""

    group: str
    leaf: str
    unit: str | None
    values: NDArray[Any]
    rate_hz: float | None = None
    start_s: float = 0.0

    @property
    def name(self) -> str:
        return self.group + self.leaf


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How near two places in the tree are: the length of their common beginning."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def without_unit(label: str, unit: str | None) -> tuple[str, str | None]:
    """Split `Force (kN)`, unless the file states another unit for it."""
    name, in_label = split_label(label, bare=False)
    return (name, in_label) if in_label and unit in (None, "", in_label) else (label, unit or None)


def may_be_time(group: str, leaf: str, unit: str | None, draft: Draft) -> bool:
    if chosen := draft.options.time:
        return chosen.casefold() in (leaf.casefold(), (group + leaf).casefold())
    in_time_units = not unit or vocabulary.seconds_per_unit("", unit)
    return _is_the_time(leaf, unit) or bool(in_time_units and vocabulary.mentions_time(leaf))


def _is_the_time(leaf: str, unit: str | None) -> bool:
    return vocabulary.time_likeness(leaf, unit) == vocabulary.THE_TIME


def add_vectors(vectors: list[Vector], draft: Draft) -> None:
    """Time each vector by the nearest time vector of its length, or else by its stated rate."""
    axes: dict[int, list[Vector]] = defaultdict(list)
    for vector in vectors:
        if _is_time(vector, draft) or _is_frequency(vector):
            axes[len(vector.values)].append(vector)
    if draft.options.time and not axes:
        raise draft.error(f"--time {draft.options.time!r} is not a vector of times in this file")
    tables: dict[Vector, list[Vector]] = defaultdict(list)
    for vector in vectors:
        rivals = axes.get(len(vector.values), [])
        if vector in rivals:
            continue
        axis = max(rivals, key=partial(_nearness, vector), default=None)
        if axis and (axis.group == vector.group or vector.rate_hz in (None, 1)):
            tables[axis].append(vector)
        else:
            _add_by_rate(vector, draft)
    for axis, members in tables.items():
        _add_by_axis(axis, members, draft)
    for axis in chain.from_iterable(axes.values()):
        if axis not in tables:
            draft.skip(axis.name, "further times or frequencies")


def _nearness(vector: Vector, axis: Vector) -> tuple[int, int, bool]:
    """First by place in the tree, then by name: `t_gyro` times `gyro`."""
    own, other = set(words(vector.leaf)), set(words(axis.leaf))
    fit = 2 * len(own & other) - len(other)
    return shared_start(axis.group, vector.group), fit, axis.leaf != "T"


def _column(vector: Vector, name: str, position: int) -> Column:
    values = vector.values
    if values.dtype.kind == "M":
        cells = pl.Series(values.astype("datetime64[us]")).dt.replace_time_zone("UTC")
    elif values.dtype.kind in "OU":
        cells = pl.Series(values.astype(str).tolist(), dtype=pl.String)
    else:
        is_whole_time = position == 1 and values.dtype.kind in "iu"
        cells = pl.Series(values.astype(np.int64 if is_whole_time else np.float64, copy=False))
    return Column(position, name, name, vector.unit, cells)


def _is_time(vector: Vector, draft: Draft) -> bool:
    is_dated = vector.values.dtype.kind == "M"
    if not (is_dated or may_be_time(vector.group, vector.leaf, vector.unit, draft)):
        return False
    clock = as_clock(_column(vector, vector.leaf, 1), draft, chosen=True)
    if not (clock and clock.direction):
        return False
    # A name like `drive_end_time` more often means a time signal, which does not only rise.
    is_plain = is_dated or draft.options.time or _is_the_time(vector.leaf, vector.unit)
    return bool(is_plain or (len(clock.probe) > 2 and (np.diff(clock.probe) > 0).all()))


def _is_frequency(vector: Vector) -> bool:
    start = replace(vector, values=vector.values[:_PROBE])
    return len(start.values) > 1 and is_frequency_axis(_column(start, vector.leaf, 1))


def _add_by_rate(vector: Vector, draft: Draft) -> None:
    if vector.values.dtype.kind not in "iufb":
        draft.skip(vector.name, "text")
    elif draft.wants(vector.name):
        base = None
        if vector.rate_hz:
            name = f"time of {vector.group[:-1]}" if vector.group else "time"
            base = draft.timeline.uniform(name, len(vector.values), vector.rate_hz, vector.start_s)
        role: Role | None = "status" if vector.values.dtype.kind == "b" else None
        draft.add(vector.name, vector.values, vector.unit, base, role)


def _add_by_axis(axis: Vector, members: list[Vector], draft: Draft) -> None:
    numeric = [vector for vector in members if vector.values.dtype.kind in "iufb"]
    is_spectrum = not _is_time(axis, draft)
    for vector in members:
        if is_spectrum or vector.values.dtype.kind not in "iufb":
            draft.skip(vector.name, "spectra" if is_spectrum else "text")
    if numeric and not is_spectrum:
        columns = [_column(vector, vector.name, n) for n, vector in enumerate(numeric, 2)]
        time = _column(axis, axis.name, 1)
        add_table(Table([time, *columns], numeric[0].rate_hz, time_column=time), draft)
