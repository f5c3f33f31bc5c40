"""Holding one accelerometer's samples back until its faults are known, then searching them."""

import math
from collections.abc import Sequence

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, NotEvaluated, Shock
from unshaken.core.tape import Tape
from unshaken.core.threads import one_thread_per_product
from unshaken.core.timebase import TimeBase
from unshaken.shocks import gravity
from unshaken.shocks.cleaning import FAULT_MARGIN_S
from unshaken.shocks.levelling import TURN_REACH_S, Leveller, Mount
from unshaken.shocks.listening import Listener

# Faults settle a block at a time. Its samples are searched in steps, at this multiple of real time.
_STEP_S, _CATCH_UP = 6.0, 2.0
# Accelerometers take their steps in turn: the golden ratio spreads any number of them.
_STAGGER = 0.618
# The coarsest clock gives a second of samples one stamp.
_STAMP_REACH_S = 2.0
# Samples wait no longer than this, whatever their clock or their faults do.
_LONGEST_WAIT_S = 600.0
# A clock that has been silent for this long has ended its stretch.
_LONGEST_SILENCE_S = 120.0


class Search:
    """One accelerometer. Its upright axis has been levelled up to the row `_done`."""

    def __init__(self, mount: Mount, listener: Listener, number: int) -> None:
        self.mount, self.listener = mount, listener
        self._credit_s, self._is_drained = number * _STAGGER % 1 * _STEP_S, True
        self._faults: list[Fault] = []
        self._leveller, self._tape, self._done = Leveller(mount), Tape(), 0
        reach = max(axis.cleaner.reach for axis in mount.axes)
        self._reach = reach + math.ceil(max(_STAMP_REACH_S, TURN_REACH_S) * mount.pace.rate_hz)

    @property
    def wait_s(self) -> float:
        """How long a sample waits for the steps before the detector."""
        return self._reach / self.mount.pace.rate_hz + _STEP_S + gravity.LOOK_AHEAD_S

    def take(self, channels: Sequence[Channel]) -> None:
        own = self.mount.dense([c for c in channels if c.name in self.mount.names])
        self._tape.append(own)
        rows = sum(len(c) for c in own if c.name == self.mount.name)
        self._credit_s += _CATCH_UP * rows / self.mount.pace.rate_hz
        self._is_drained &= not rows
        most = round(2 * _LONGEST_WAIT_S * self.mount.pace.rate_hz)
        for table in self._tape.tables:  # the other axes may go on after the upright one has died
            if self.mount.name not in table.columns:
                table.drop(max(len(table) - most - sum(map(len, own)), 0))

    @property
    def is_due(self) -> bool:
        return self._credit_s >= _STEP_S

    def is_abandoned(self, now_s: float) -> bool:
        """Whether samples are waiting for others that have long failed to come."""
        latest_s = self._tape.table_of[self.mount.name].latest_s
        return not self._is_drained and now_s - latest_s > _LONGEST_SILENCE_S

    def note(self, closed: Sequence[Fault]) -> list[NotEvaluated]:
        """Take the faults that have closed, and say what they keep from being searched."""
        own = [fault for fault in closed if fault.channel in self.mount.names]
        if not self._is_drained:
            self._faults += own
        return self.mount.masked(own, (-math.inf, math.inf))

    def advance(self, settled_s: float, unsettled: Sequence[Fault], *, ended: bool) -> list[Shock]:
        table, rate_hz = self._tape.table_of[self.mount.name], self.mount.pace.rate_hz
        first, stop = self._done - table.dropped, len(table)
        if not ended:
            settled = int(table.time.index(settled_s - FAULT_MARGIN_S)) - self._reach
            stop = min(settled, first + round(self._credit_s * rate_hz))
            stop = max(stop, len(table) - round(_LONGEST_WAIT_S * rate_hz))
            self._credit_s %= _STEP_S
            if stop <= first:
                return []
        held = {channel.name: channel for channel in self._tape.channels()}
        none = Channel("", np.empty(0), time=TimeBase.stamped([]))
        axes = [held.get(name, none) for name in self.mount.names]
        faults = [*self._faults, *unsettled]
        parts = list(self._leveller.advance(axes, slice(first, stop), faults, ended=ended))
        self._done, self._is_drained = table.dropped + stop, ended
        self._forget(float(table.time.at(max(stop - self._reach, 0))), stop - self._reach)
        with one_thread_per_product():
            return self.listener.update(parts, ended=ended)

    def _forget(self, before_s: float, rows: int) -> None:
        for table in self._tape.tables:
            if self.mount.name in table.columns:
                table.drop(max(rows, 0))
            else:
                table.drop(max(int(table.time.index(before_s)) - self._reach, 0))
        self._faults = [fault for fault in self._faults if fault.end_s >= before_s - _STAMP_REACH_S]
