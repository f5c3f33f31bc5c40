"""Finding a stream's accelerometers, and their shocks once the sensors' own faults are known."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.findings import Fault, NotEvaluated, Shock
from unshaken.core.recording import Recording
from unshaken.core.tape import Tape
from unshaken.core.threads import one_thread_per_product
from unshaken.core.timebase import TimeBase
from unshaken.shocks import gravity
from unshaken.shocks.accelerometers import Axis, find_accelerometers
from unshaken.shocks.cleaning import FAULT_MARGIN_S
from unshaken.shocks.detector.stream import look_ahead_s
from unshaken.shocks.levelling import Leveller, Mount
from unshaken.shocks.listening import Listener
from unshaken.shocks.model import Model, ShockModel
from unshaken.shocks.unsearched import DEAD
from unshaken.shocks.vertical import unusable

# Faults settle a block at a time. Its samples are searched in steps, at this multiple of real time.
_STEP_S, _CATCH_UP = 6.0, 2.0
# Accelerometers take their steps in turn: the golden ratio spreads any number of them.
_STAGGER = 0.618
# The coarsest clock gives a second of samples one stamp.
_STAMP_REACH_S = 2.0
# Samples wait no longer than this, whatever their clock or their faults do.
_LONGEST_WAIT_S = 600.0


@dataclass
class ShockNews:
    shocks: list[Shock] = field(default_factory=list)
    not_evaluated: list[NotEvaluated] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)


class _Search:
    """One accelerometer. Its upright axis has been levelled up to the row `_done`."""

    def __init__(self, mount: Mount, listener: Listener) -> None:
        self.mount, self.listener, self.credit_s = mount, listener, 0.0
        self.faults: list[Fault] = []
        self._leveller, self._tape, self._done = Leveller(mount), Tape(), 0
        reach = max(axis.cleaner.reach for axis in mount.axes)
        self._reach = reach + math.ceil(_STAMP_REACH_S * mount.pace.rate_hz)

    @property
    def wait_s(self) -> float:
        """How long a sample waits for the steps before the detector."""
        return self._reach / self.mount.pace.rate_hz + _STEP_S + gravity.LOOK_AHEAD_S

    def take(self, channels: Sequence[Channel]) -> None:
        own = self.mount.dense([c for c in channels if c.name in self.mount.names])
        self._tape.append(own)
        rows = sum(len(c) for c in own if c.name == self.mount.name)
        self.credit_s += _CATCH_UP * rows / self.mount.pace.rate_hz
        most = round(2 * _LONGEST_WAIT_S * self.mount.pace.rate_hz)
        for table in self._tape.tables:  # the other axes may go on after the upright one has died
            if self.mount.name not in table.columns:
                table.drop(max(len(table) - most - sum(map(len, own)), 0))

    @property
    def is_due(self) -> bool:
        return self.credit_s >= _STEP_S

    def advance(self, settled_s: float, unsettled: Sequence[Fault], *, ended: bool) -> list[Shock]:
        table, rate_hz = self._tape.table_of[self.mount.name], self.mount.pace.rate_hz
        first, stop = self._done - table.dropped, len(table)
        if not ended:
            settled = int(table.time.index(settled_s - FAULT_MARGIN_S)) - self._reach
            stop = min(settled, first + round(self.credit_s * rate_hz))
            stop = max(stop, len(table) - round(_LONGEST_WAIT_S * rate_hz))
            self.credit_s %= _STEP_S
            if stop <= first:
                return []
        held = {channel.name: channel for channel in self._tape.channels()}
        none = Channel("", np.empty(0), time=TimeBase.stamped([]))
        axes = [held.get(name, none) for name in self.mount.names]
        faults = [*self.faults, *unsettled]
        parts = list(self._leveller.advance(axes, slice(first, stop), faults, ended=ended))
        self._done = table.dropped + stop
        self._forget(float(table.time.at(max(stop - self._reach, 0))), stop - self._reach)
        with one_thread_per_product():
            return self.listener.update(parts, ended=ended)

    def _forget(self, before_s: float, rows: int) -> None:
        for table in self._tape.tables:
            if self.mount.name in table.columns:
                table.drop(max(rows, 0))
            else:
                table.drop(max(int(table.time.index(before_s)) - self._reach, 0))
        self.faults = [fault for fault in self.faults if fault.end_s >= before_s - _STAMP_REACH_S]


class ShockFollower:
    """Each channel is looked at for `warm_up_s` to tell whether it is an accelerometer's."""

    def __init__(self, model: Model | None, axis: Axis, warm_up_s: float) -> None:
        if model is not None and not isinstance(model, ShockModel):
            raise InputError("only a shock model of the default method can follow a stream")
        self._model, self._axis, self._warm_up_s = model, axis, warm_up_s
        self._searches: list[_Search] = []
        self._newcomers, self._sorted = Tape(), set[str]()
        self._early_faults: list[Fault] = []

    @property
    def look_ahead_s(self) -> float | None:
        """The longest that a shock waits once the faults around it have settled."""
        duration_s = self._model.calibration.duration_s if self._model else None
        waits_s = (
            s.wait_s + look_ahead_s(s.mount.pace.rate_hz, duration_s) for s in self._searches
        )
        return max(waits_s, default=None)

    def take(self, channels: Sequence[Channel], closed: Sequence[Fault], news: ShockNews) -> None:
        """More samples, and the faults that have closed since the last ones."""
        for search in self._searches:
            search.take(channels)
            self._note(search, closed, news)
        self._newcomers.append(c for c in channels if c.name not in self._sorted)
        if self._newcomers.tables:
            self._early_faults += closed
            spans_s = (table.latest_s - table.time.start_s for table in self._newcomers.tables)
            if max(spans_s) >= self._warm_up_s:
                self._sort_newcomers(news)

    def advance(
        self,
        settled_s: Callable[[str], float],
        unsettled: Sequence[Fault],
        news: ShockNews,
        *,
        ended: bool,
    ) -> None:
        """Search each channel up to its `settled_s`, but not past a fault that may yet change."""
        if ended and self._newcomers.tables:
            self._sort_newcomers(news)
        for search in (search for search in self._searches if ended or search.is_due):
            own = [fault for fault in unsettled if fault.channel in search.mount.names]
            until_s = min([*map(settled_s, search.mount.names), *(f.start_s for f in own)])
            news.shocks += search.advance(until_s, own, ended=ended)
            if search.listener.never_moves:
                news.not_evaluated.append(NotEvaluated(search.mount.name, DEAD))

    def _sort_newcomers(self, news: ShockNews) -> None:
        recording = Recording("the stream", tuple(self._newcomers.channels()))
        try:
            sensors, skipped = find_accelerometers(recording, self._axis)
        except InputError as error:  # the channel that was named may yet come
            sensors, skipped = [], [NotEvaluated(None, f"Not searched for shocks in {error}.")]
        for sensor in sensors:
            mount = Mount.of(sensor)
            if why := unusable(mount, mount.dense(sensor.axes)):
                skipped.append(why)
                continue
            listener = Listener(mount, self._model, self._warm_up_s)
            search = _Search(mount, listener)
            search.take(sensor.axes)
            search.credit_s += len(self._searches) * _STAGGER % 1 * _STEP_S
            self._note(search, self._early_faults, news)
            self._searches.append(search)
            news.assumptions += filter(None, (*mount.assumptions, listener.caveat))
        news.not_evaluated += (e for e in skipped if e.channel or not self._searches)
        # An accelerometer may have been dead or idle so far, so it is looked at again.
        doubtful = {entry.channel for entry in skipped}
        doubtful |= {c.name for s in sensors if s.axes[0].name in doubtful for c in s.axes}
        self._sorted |= set(recording.names) - doubtful
        self._newcomers, self._early_faults = Tape(), []

    def _note(self, search: _Search, closed: Sequence[Fault], news: ShockNews) -> None:
        if own := [fault for fault in closed if fault.channel in search.mount.names]:
            search.faults += own
            news.not_evaluated += search.mount.masked(own, (-math.inf, math.inf))
