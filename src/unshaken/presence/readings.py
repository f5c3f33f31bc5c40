"""The columns of a table of readings, as arrays."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.errors import InputError
from unshaken.presence.site import Site, places_by_spelling, spelling

Measure = Literal["rssi_dbm", "fluctuation"]
MEASURES: tuple[Measure, ...] = ("rssi_dbm", "fluctuation")


def measure_of(readings: pl.DataFrame) -> Measure:
    """Which kind of value a table holds. It must have the other columns of a log too."""
    found = [measure for measure in MEASURES if measure in readings.columns]
    if not found or not {"time_s", "tx", "rx"} <= set(readings.columns):
        raise InputError(
            f"readings need time_s, tx, rx, and rssi_dbm or fluctuation; these have "
            f"{', '.join(readings.columns) or 'no columns'}"
        )
    if readings["time_s"].dtype.is_temporal():
        raise InputError("time_s must be in seconds, such as pl.col('time_s').dt.epoch('us') / 1e6")
    return found[0]


def numbers_in(cells: pl.Series) -> FloatArray:
    """NaN where a cell is no number."""
    return cells.cast(pl.Float64, strict=False).to_numpy()


def numbered(names: pl.Series, number_of: Callable[[str], int]) -> IntArray:
    """Ask `number_of` once for each name's spelling, in the order in which they first occur."""
    distinct = names.unique(maintain_order=True)
    numbers = [number_of(spelling(name)) for name in distinct.cast(pl.String).fill_null("")]
    if len(numbers) < 2:
        return np.repeat(np.array(numbers, np.int64), len(names))
    return names.replace_strict(distinct, numbers, return_dtype=pl.Int64).to_numpy()


class NodeNumbers:
    """Gives each name in a column its place among a site's nodes, or -1 if the site lacks it."""

    def __init__(self, site: Site) -> None:
        self._exact, self._spelt = pl.Enum(site.node_names), places_by_spelling(site.nodes)

    def __call__(self, names: pl.Series) -> IntArray:
        # Most logs spell names as the site does, and those need no look-up in Python.
        exact = names.cast(pl.String).cast(self._exact, strict=False).to_physical()
        numbers = exact.cast(pl.Int64).fill_null(-1).to_numpy(writable=True)
        if exact.has_nulls():
            others = names.filter(exact.is_null())
            numbers[numbers < 0] = numbered(others, lambda name: self._spelt.get(name, -1))
        return numbers
