"""Collecting a lane's samples as they arrive, and cutting stretches of ticks from them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.channel import Channel
from unshaken.core.tape import Sorter, Table, Tape
from unshaken.core.timebase import TimeBase
from unshaken.faults.default.lanes import Lane
from unshaken.faults.traits import Traits

# Ticks begin a little before round times, on which rounding would scatter the samples.
_PHASE = 0.037
# One clock's samples may arrive this much later than another's.
LAG_S = 10.0


class Samples(NamedTuple):
    """Views of a channel's fresh readings. Tick `t` has those from `bounds[t]` to the next."""

    values: FloatArray
    seconds: FloatArray
    bounds: IntArray

    def of_ticks(self, start: int, stop: int) -> slice:
        return slice(int(self.bounds[start]), int(self.bounds[stop]))


@dataclass(frozen=True)
class Stretch:
    """The samples of each of a lane's channels, from the tick `first` on.

    `seconds` is the middle of each tick.
    """

    first: int
    samples: tuple[Samples, ...]
    seconds: FloatArray

    def __len__(self) -> int:
        return len(self.seconds)


class _Thinner:
    """Keeps one row in so many of each channel in `holds`, counted from its clock's first."""

    def __init__(self, holds: Mapping[str, int]) -> None:
        self.holds, self._sorter, self._received = holds, Sorter(), Counter[int]()

    def thinned(self, chunk: Iterable[Channel]) -> Iterator[Channel]:
        for table, time, channels in self._sorter.sort(c for c in chunk if c.name in self.holds):
            for hold in {self.holds[channel.name] for channel in channels}:
                rows = np.arange(-self._received[table] % hold, time.count, hold)
                kept = TimeBase.stamped(time.at(rows), name=time.name)
                own = (c for c in channels if self.holds[c.name] == hold)
                yield from (replace(c, values=c.values[rows], time=kept) for c in own)
            self._received[table] += time.count


class Feed:
    """A lane's samples. What `cut` returns does not depend on how they were split into chunks.

    A lane that counts rows goes by time instead once its channels turn out to have several clocks.
    """

    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        # A slow lane waits hours for its block, too long to keep all of a fast context.
        held = () if lane.rows_per_tick else (t for t in lane.context if t.hold > 1)
        self._thinner = _Thinner({traits.name: traits.hold for traits in held})
        self._whole = {traits.name for traits in lane.channels} - self._thinner.holds.keys()
        self._tape, self._origin_s = Tape(), 0.0

    def push(self, chunk: Iterable[Channel]) -> None:
        is_first, channels = not self._tape.tables, list(chunk)
        whole = (channel for channel in channels if channel.name in self._whole)
        self._tape.append([*whole, *self._thinner.thinned(channels)])
        if is_first:  # a stream's clock may start before zero, but ticks may not
            self._origin_s = min([0.0, *(table.time.start_s for table in self._tape.tables)])
        if self.lane.rows_per_tick and len(self._tape.tables) > 1:
            self.lane = replace(self.lane, rows_per_tick=None)

    @property
    def latest_s(self) -> float:
        return max((table.latest_s for table in self._tape.tables), default=-math.inf)

    @property
    def set_back_s(self) -> float:
        """How far a clock is now behind its own latest stamp, where ticks go by time."""
        tables = [] if self.lane.rows_per_tick else filter(len, self._tape.tables)
        return max((t.latest_s - float(t.time.at(len(t) - 1)) for t in tables), default=0)

    @property
    def tick_count(self) -> int:
        """One more than the last tick that has a sample, which may itself be incomplete."""
        if not self._tape.tables:
            return 0
        if self.lane.rows_per_tick:
            return math.ceil(self._tape.tables[0].received / self.lane.rows_per_tick)
        return self.tick_at(self.latest_s) + 1

    @property
    def complete_ticks(self) -> int:
        """The ticks before this one will get no more samples."""
        if len(self._tape.tables) < 2:
            return self.tick_count - 1
        laggard_s = min(table.latest_s for table in self._tape.tables)
        return self.tick_at(max(laggard_s, self.latest_s - LAG_S))

    def tick_at(self, seconds: float) -> int:
        """Only for a lane that goes by time."""
        return math.floor((seconds - self._origin_s) / self.lane.tick_s + _PHASE)

    def next_tick(self, tick: int) -> int:
        """The first tick from `tick` on that has a sample, or else `tick_count`."""
        if self.lane.rows_per_tick:
            return tick
        found = [max(self.tick_count, tick)]
        for table in {self._tape.table_of.get(traits.name) for traits in self.lane.sensors}:
            if table and (row := self._rows_at(table, np.array([tick]))[0]) < len(table):
                found.append(max(self.tick_at(float(table.time.at(row))), tick))
        return min(found)

    def cut(self, first: int, stop: int) -> Stretch:
        ticks = np.arange(first, stop + 1)
        edges = {table: self._rows_at(table, ticks) for table in self._tape.tables}
        # Channels of one clock and hold share their times, unless readings are missing.
        shared: dict[tuple[Table, int], tuple[slice, FloatArray, IntArray]] = {}
        samples = []
        for traits in self.lane.channels:
            table = self._tape.table_of.get(traits.name)
            if table is None:
                samples.append(Samples(np.empty(0), np.empty(0), np.zeros_like(ticks)))
                continue
            hold = traits.hold if traits.name in self._whole else 1
            if (table, hold) not in shared:
                shared[table, hold] = _fresh_rows(table, hold, edges[table])
            rows, seconds, bounds = shared[table, hold]
            values = table.columns[traits.name].values[rows]
            samples.append(_without_missing(traits, Samples(values, seconds, bounds)))
        seconds = self._origin_s + (ticks[:-1] + 0.5 - _PHASE) * self.lane.tick_s
        if self.lane.rows_per_tick:
            ((table, borders),) = edges.items()
            seconds = table.time.at((borders[:-1] + borders[1:] - 1) // 2)
        return Stretch(first, tuple(samples), seconds)

    def forget_before(self, tick: int) -> None:
        for table in self._tape.tables:
            table.drop(int(self._rows_at(table, np.array([tick]))[0]))

    def _rows_at(self, table: Table, ticks: IntArray) -> IntArray:
        if self.lane.rows_per_tick:
            rows = ticks * self.lane.rows_per_tick - table.dropped
            return np.minimum(np.maximum(rows, 0), len(table))
        return table.time.index(self._origin_s + (ticks - _PHASE) * self.lane.tick_s)


def _fresh_rows(table: Table, hold: int, edges: IntArray) -> tuple[slice, FloatArray, IntArray]:
    """One row in every `hold`, their times, and where each tick begins among them."""
    first = edges[0] + (-edges[0] - table.dropped) % hold
    rows, stamps = slice(first, edges[-1], hold), table.time.stamps
    seconds = table.time.at(np.r_[rows]) if stamps is None else stamps[rows]
    return rows, seconds, (edges - first + hold - 1) // hold


def _without_missing(traits: Traits, samples: Samples) -> Samples:
    missing = traits.is_missing(samples.values)
    if not missing.any():
        return samples
    kept = np.flatnonzero(~missing)
    return Samples(samples.values[kept], samples.seconds[kept], kept.searchsorted(samples.bounds))
