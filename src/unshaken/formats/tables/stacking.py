"""Joining the parts of a long table without holding it twice."""

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray

# Room that is never written to costs no memory.
_SPARE_ROOM = 1.25


class Stack:
    """Collects columns part by part. Floats are copied to where a channel will keep them.

    Their missing values become NaN, so that NumPy and polars can share them.
    """

    def __init__(self) -> None:
        self.rows = 0
        self._floats: dict[int, FloatArray] = {}
        self._others: dict[int, list[pl.Series]] = {}

    def append(self, columns: list[pl.Series], *, share_done: float) -> None:
        """`share_done` is about how much of the table has come, this part included."""
        start, self.rows = self.rows, self.rows + len(columns[0])
        for index, cells in enumerate(columns):
            if not cells.dtype.is_float():
                self._others.setdefault(index, []).append(cells)
                continue
            values = self._floats.setdefault(index, np.empty(0))
            if len(values) < self.rows:
                room = self.rows if share_done >= 1 else self.rows / share_done * _SPARE_ROOM
                self._floats[index] = np.empty(int(room))
                self._floats[index][:start] = values[:start]
            self._floats[index][start : self.rows] = cells.to_numpy()

    def columns(self) -> list[pl.Series]:
        joined = {index: pl.Series(values[: self.rows]) for index, values in self._floats.items()}
        joined |= {index: pl.concat(parts) for index, parts in self._others.items()}
        return [joined[index] for index in sorted(joined)]
