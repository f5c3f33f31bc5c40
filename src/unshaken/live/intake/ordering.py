"""Holding rows back a moment to put them in order, and counting the late, repeated and missing."""

import copy
import math
from collections.abc import Sequence

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.live.intake.rows import Rows
from unshaken.live.tally import Tally

_TIMES_KEPT, _STEPS_JUDGED, _FEWEST_STEPS = 4096, 256, 8
# A step has lost rows if it is this many times longer than nine in ten steps are at most.
_GAP = 1.5


class Ordering:
    """A row is released once it, or a later one, has waited `lateness_s`."""

    def __init__(self, lateness_s: float, tally: Tally) -> None:
        self._lateness_s, self._tally = lateness_s, tally
        self._waiting: list[Rows] = []
        self._last: list[Rows] = []
        self._released_s = np.empty(0)

    def only(self, columns: Sequence[int]) -> "Ordering":
        """A copy for some of the columns."""
        part = copy.copy(self)
        part._waiting = [rows.only(columns) for rows in self._waiting]
        part._last = [rows.only(columns) for rows in self._last]
        return part

    def release(self, arrived: list[Rows], wall_s: float) -> Rows | None:
        if not arrived and not self._waiting:
            return None
        rows, self._waiting = Rows.joined([*self._waiting, *arrived]), []
        last_s = self._released_s[-1] if self._last else -math.inf
        if rows.stamps[0] <= last_s or (rows.stamps[1:] <= rows.stamps[:-1]).any():
            rows = self._in_order(rows, last_s)
        due = np.flatnonzero(rows.arrived_s <= wall_s - self._lateness_s)
        count = int(due[-1]) + 1 if len(due) else 0
        if count < len(rows):
            self._waiting = [rows[count:]]
        if not count:
            return None
        self._count_missing(rows.stamps[:count], rows.values.shape[1])
        self._last = [rows[np.array([count - 1])]]
        return rows[:count]

    def _in_order(self, rows: Rows, last_s: float) -> Rows:
        width, is_late = rows.values.shape[1], rows.stamps < last_s
        again = np.count_nonzero(np.isin(rows.stamps[is_late], self._released_s))
        self._tally.add("late", width * (np.count_nonzero(is_late) - again), "see --lateness")
        rows = Rows.joined([*self._last, rows[~is_late]])
        is_behind = rows.stamps < np.maximum.accumulate(rows.stamps)
        order = np.argsort(rows.stamps, kind="stable")
        rows, is_behind = rows[order], is_behind[order]
        # Rows that share a stamp but differ come from a coarse clock, which is a finding.
        same = (rows.values[1:] == rows.values[:-1]) | np.isnan(rows.values[1:])
        is_new = np.concatenate([[not self._last], (np.diff(rows.stamps) > 0) | ~same.all(axis=1)])
        self._tally.add("repeated", width * (again + np.count_nonzero(~is_new[1:])))
        self._tally.add("reordered", width * np.count_nonzero(is_behind & is_new))
        return rows[is_new]

    def _count_missing(self, times_s: FloatArray, width: int) -> None:
        recent_s = np.concatenate([self._released_s[-_STEPS_JUDGED:], times_s])
        self._released_s = np.concatenate([self._released_s, times_s])[-_TIMES_KEPT:]
        steps_s = recent_s[1:] - recent_s[:-1]
        ranked = np.sort(steps_s[-_STEPS_JUDGED:])
        if len(ranked) >= _FEWEST_STEPS and (usual_s := ranked[len(ranked) // 2]) > 0:
            new_s = steps_s[-len(times_s) :]
            gaps_s = new_s[new_s > _GAP * ranked[len(ranked) * 9 // 10 - 1]]
            if len(gaps_s):
                self._tally.add("missing", width * ((gaps_s / usual_s).round() - 1).sum())
