"""Readings that are missing while their clock goes on."""

import math
from dataclasses import replace

import numpy as np

from unshaken.core.arrays import FloatArray, runs
from unshaken.core.channel import Channel
from unshaken.core.findings import Fault
from unshaken.core.wording import counted, number
from unshaken.faults.continuity.bouts import JOIN_STEPS, Bout, Bouts
from unshaken.faults.traits import Traits


class BlankWatch:
    """Counts rows and not seconds, so that a gap of the clock is not blamed on the sensor too.

    `run` is the blank that lasts until now. One at the start must exceed `start_up_rows`.
    """

    def __init__(self, traits: Traits, start_up_rows: float, run: Bout | None) -> None:
        self.traits, self._start_up_rows, self._run = traits, start_up_rows, run
        self._blanks = Bouts(JOIN_STEPS * traits.step_s / 4)
        self._code: tuple[float, float] | None = None
        self._last_s = -math.inf
        self.has_read = False

    @property
    def is_blank(self) -> bool:
        """Whether it has had no reading for so long that this is a dropout."""
        least = max(self.traits.blank_rows, 0 if self.has_read else self._start_up_rows)
        return self._run is not None and self._run.total > least

    @property
    def open(self) -> list[Fault]:
        blanks = Bouts(self._blanks.join_s, [replace(bout) for bout in self._blanks.found])
        if self._run and self.is_blank:
            blanks.add(*_columns(self._run))
        return self._faults(blanks.found)

    @property
    def is_troubled(self) -> bool:
        return bool(self._run or self._blanks.found)

    def update(self, channel: Channel, last_s: float) -> None:
        missing, time = self.traits.is_missing(channel.values), channel.require_time()
        self._last_s = last_s
        if not self._run and not missing.any():
            self.has_read = True
            return
        if self._code is None and len(at := np.flatnonzero(missing & np.isfinite(channel.values))):
            self._code = float(time.at(at[0])), float(channel.values[at[0]])
        spans = runs(missing)
        blanks = np.column_stack([time.at(spans[:, 0]), time.at(spans[:, 1] - 1), np.diff(spans)])
        if self._run and missing[0]:
            blanks[0] = self._run.start_s, blanks[0, 1], blanks[0, 2] + self._run.total
        elif self._run:
            blanks = np.vstack([_columns(self._run).T, blanks])
        leading = not self.has_read and bool(self._run or missing[0])
        self.has_read |= not missing.all()
        start_s, end_s, rows = blanks[-1]
        self._run = Bout(start_s, end_s, 1, rows, rows) if missing[-1] else None
        blanks = blanks[: len(blanks) - missing[-1]]
        counts = blanks[:, 2] > self.traits.blank_rows
        if leading:
            counts[:1] &= blanks[:1, 2] > self._start_up_rows
        self._blanks.add(*blanks[counts].T)

    def close(self, *, ended: bool) -> list[Fault]:
        if not ended:
            return self._faults(
                self._blanks.close(self._run.start_s if self._run else self._last_s)
            )
        if self._run and self._run.total > self.traits.blank_rows:
            self._blanks.add(*_columns(self._run))
        return self._faults(self._blanks.close(math.inf))

    def _faults(self, bouts: list[Bout]) -> list[Fault]:
        found = []
        for bout in bouts:
            said = f"No reading in {counted(round(bout.total), 'row')}"
            if bout.count > 1:
                said += f", in {bout.count:,} stretches"
            if self._code and self._code[0] <= bout.end_s:
                said += f" ({number(self._code[1], 10)} counts as none)"
            start_s, end_s = sorted((float(bout.start_s), float(bout.end_s)))
            found.append(Fault(self.traits.name, "dropout", start_s, end_s, 1.0, f"{said}."))
        return found


def _columns(run: Bout) -> FloatArray:
    return np.array([[run.start_s], [run.end_s], [run.total]])
