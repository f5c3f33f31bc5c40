"""Cells of JSON or text as numbers and times."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray
from unshaken.formats.notes import Notes
from unshaken.formats.options import Options
from unshaken.formats.tables.moments import SECOND, read_moments
from unshaken.formats.tables.numbers import is_missing, is_number, parse_numbers
from unshaken.formats.text.rows import MOMENT, kind_of

_SWITCHES = {"true": 1.0, "on": 1.0, "false": 0.0, "off": 0.0}
_NOT_NUMBERS = (TypeError, ValueError, OverflowError)
_CELLS_LOOKED_AT = 5


def plain_numbers(cells: Sequence[Any], mark: str | None) -> FloatArray | None:
    """Cells or rows of them as floats, if they are all written as Python writes them."""
    if mark != ",":
        with suppress(*_NOT_NUMBERS):
            return np.array(cells, np.float64)
    return None


def numbers(cells: Sequence[Any], mark: str | None, options: Options) -> FloatArray:
    """NaN for a cell that holds no number. `mark` is the decimal mark, if it is known."""
    values = plain_numbers(cells, mark)
    if values is not None and values.ndim == 1:
        return values
    values = np.array([_number(cell) for cell in cells])
    in_doubt = range(len(cells)) if mark == "," else np.flatnonzero(np.isnan(values)).tolist()
    spelt = [p for p in in_doubt if isinstance(cells[p], str) and is_number(cells[p])]
    if spelt:
        texts = pl.Series([cells[place] for place in spelt])
        parsed = parse_numbers(texts, "a reading", mark, Notes("the stream", options))
        values[spelt] = parsed.values.cast(pl.Float64).to_numpy()
    return values


def is_text(cells: Sequence[Any], values: FloatArray) -> bool:
    """Whether these are words, rather than readings or the lack of them."""
    if np.isfinite(values).any():
        return False
    return any(isinstance(cell, str) and not is_missing(cell) for cell in cells)


def are_moments(cells: Sequence[Any]) -> bool:
    return any(isinstance(c, str) and kind_of(c) == MOMENT for c in cells[:_CELLS_LOOKED_AT])


def moments(cells: Sequence[Any], name: str, options: Options) -> FloatArray:
    """Seconds since 1970 (in UTC if they have no zone), or since midnight."""
    texts = pl.Series([cell if isinstance(cell, str) else None for cell in cells], dtype=pl.String)
    return (read_moments(texts, name, Notes("the stream", options)).ticks / SECOND).to_numpy()


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except _NOT_NUMBERS:
        return _SWITCHES.get(cell.lower(), math.nan) if isinstance(cell, str) else math.nan
