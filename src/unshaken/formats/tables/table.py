"""A table as text, spreadsheets, Parquet and data frames all hand it over."""

import math
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property

import polars as pl

from unshaken.formats.tables.labels import split_labels

# Time is judged on a table's first rows, so that judging costs a long table nothing.
PROBED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Column:
    """`label` is the header as written; `name` is that without its unit. `position` is from 1."""

    position: int
    label: str
    name: str
    unit: str | None
    cells: pl.Series

    @cached_property
    def present(self) -> pl.Series:
        """Which cells have a value. Among floats, NaN stands for a missing one as null does."""
        if self.cells.dtype.is_float():
            return self.cells.is_finite().fill_null(False)
        return self.cells.is_not_null()

    @property
    def is_text(self) -> bool:
        """Text that repeats may be held as categories, in a tenth of the memory."""
        return self.cells.dtype in (pl.String, pl.Categorical)

    @property
    def is_empty(self) -> bool:
        first = self.cells[0] if len(self.cells) and self.cells.dtype.is_numeric() else None
        return (first is None or not math.isfinite(first)) and not self.present.any()

    @property
    def length(self) -> int:
        """The number of rows down to the last one with a value."""
        return 0 if self.is_empty else int(self.present.arg_true()[-1]) + 1


def labelled(labels: list[str], series: list[pl.Series]) -> list[Column]:
    """Columns with the names and units that their labels state."""
    return [
        Column(position, label, name or f"column {position}", unit, cells)
        for position, (label, (name, unit), cells) in enumerate(
            zip(labels, split_labels(labels), series, strict=True), 1
        )
    ]


@dataclass(frozen=True)
class Table:
    """Columns of equal length, and what the text around them states.

    `own_rates_hz` overrides `rate_hz` for the columns at those positions.
    """

    columns: list[Column]
    rate_hz: float | None = None
    started_at: datetime | time | None = None
    has_header: bool = True
    time_column: Column | None = None
    own_rates_hz: dict[int, float] = field(default_factory=dict)
