"""Readings in the order of arrival become whole steps in the order of time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from unshaken.core.arrays import BoolArray, FloatArray, IntArray
from unshaken.core.errors import InputError
from unshaken.presence.readings import Measure, NodeNumbers, numbered, numbers_in
from unshaken.presence.site import Site

# A step is finished once the readings have moved on by this much.
LATENESS_S = 0.5
# A silence is followed for this many steps. After that, steps resume with the next reading.
LONGEST_SILENCE = 120
# Bluetooth has 79 channels, and no radio of a lamp has more.
MAX_CHANNELS = 80
MAX_WAITING = 4_000_000
# Radios write 0, 127 or -128 for a packet that never came.
_WEAKEST_DBM, _STRONGEST_DBM = -127.0, 0.0
_LARGEST = 1e13
# Floats round seconds since 1970 by less than this, which must not move a stamp into another step.
_ROUNDING_S = 9e-7
# The clock is the earliest of this many readings in a row, so stray stamps cannot advance it.
_WITNESSES = 3
# Sorting readings out takes several times their memory.
_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Block:
    """The readings of some `steps`. `rows` says in which of them each fell, and never falls.

    A stream is one direction of one link on one channel: (channel * links + link) * 2 + direction.
    """

    steps: IntArray
    rows: IntArray
    streams: IntArray
    values: FloatArray


class Intake:
    """Holds readings back until their step is over. How they are cut into batches never matters.

    `links` has two node numbers a row, the lower first, in rising order. `channels` grows as new
    ones appear, and `dropped` counts the readings that were not used, by reason.
    """

    def __init__(
        self,
        site: Site,
        links: IntArray,
        channels: Sequence[str],
        *,
        step_s: float,
        lateness_s: float = LATENESS_S,
    ) -> None:
        if not 0 <= lateness_s <= LONGEST_SILENCE * step_s:
            longest = LONGEST_SILENCE * step_s
            raise InputError(f"the lateness is {lateness_s:g} s; it must be 0 to {longest:g} s")
        self._node_numbers, self._node_count = NodeNumbers(site), len(site.nodes)
        self._step_s, self._lateness_s = step_s, lateness_s
        self._keys = links[:, 0] * self._node_count + links[:, 1]
        self.channels = list(channels)
        self.dropped: Counter[str] = Counter()
        self.taken = 0
        self._clock_s, self._recent_s = -np.inf, np.full(_WITNESSES - 1, -np.inf)
        self._waiting = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        self._next_step, self._last_heard = -(2**62), -(2**62)

    def add(self, readings: pl.DataFrame, measure: Measure) -> None:
        """Take readings, in the order in which they arrived."""
        parts = [self._usable(part, measure) for part in readings.iter_slices(_ROWS_AT_ONCE)]
        steps, streams, values = map(np.concatenate, zip(self._waiting, *parts, strict=True))
        is_sorted = (steps[:-1] <= steps[1:]).all()
        order = slice(None) if is_sorted else np.argsort(steps, kind="stable")
        self._waiting = steps[order], streams[order], values[order]

    def advance(self, now_s: float) -> None:
        """Move the clock on without readings."""
        if abs(now_s) < _LARGEST:
            self._clock_s = max(self._clock_s, now_s)

    def blocks(self, most_steps: int, *, ended: bool = False) -> Iterator[Block]:
        """Hand over the finished steps, or all that are left once the readings have `ended`."""
        steps, streams, values = self._waiting
        until = int(self._step_of(np.array(self._clock_s - self._lateness_s)))
        if ended and len(steps):
            now = (
                int(self._step_of(np.array(self._clock_s))) if self._clock_s > -np.inf else steps[0]
            )
            until = int(steps[steps <= now + LONGEST_SILENCE].max(initial=until - 1)) + 1
        ready = int(np.searchsorted(steps, until))
        kept = ready if ended else ready + MAX_WAITING
        if len(steps) > kept:
            self.dropped["too far ahead"] += len(steps) - kept
        self._waiting = (
            steps[ready:kept].copy(),
            streams[ready:kept].copy(),
            values[ready:kept].copy(),
        )
        self.taken += ready
        due = self._due(steps[:ready], until)
        for first in range(0, len(due), most_steps):
            part = due[first : first + most_steps]
            inside = slice(*np.searchsorted(steps, [part[0], part[-1] + 1]))
            rows = np.searchsorted(part, steps[inside])
            yield Block(part, rows, streams[inside], values[inside])

    def _usable(
        self, readings: pl.DataFrame, measure: Measure
    ) -> tuple[IntArray, IntArray, FloatArray]:
        """The steps, streams and values of the readings that are not dropped."""
        time_s, values = numbers_in(readings["time_s"]), numbers_in(readings[measure])
        streams, usable = self._streams(readings)
        if measure == "rssi_dbm":
            has_value = (values > _WEAKEST_DBM) & (values < _STRONGEST_DBM)
        else:
            has_value = (values >= 0) & (values < _LARGEST)
        self._drop(usable, ~has_value, "no value")
        self._drop(usable, ~(np.abs(time_s) < _LARGEST), "no time")
        if not usable.any():
            return streams[:0], streams[:0], values[:0]
        time_s, streams, values = time_s[usable], streams[usable], values[usable]
        steps, in_time = self._step_of(time_s), np.ones(len(time_s), bool)
        self._drop(
            in_time, steps < self._step_of(self._tick(time_s) - self._lateness_s), "too late"
        )
        return steps[in_time], streams[in_time], values[in_time]

    def _due(self, steps: IntArray, until: int) -> IntArray:
        """The steps before `until` that have readings or follow them closely, each once."""
        heard = np.r_[self._last_heard, steps[np.diff(steps, prepend=self._last_heard) != 0]]
        firsts = np.maximum(heard, self._next_step)
        stops = np.minimum(np.r_[heard[1:], until], heard + LONGEST_SILENCE + 1)
        if self.taken == len(steps):
            stops[0] = firsts[0]
        lengths = np.maximum(stops - firsts, 0)
        self._last_heard, self._next_step = int(heard[-1]), max(until, self._next_step)
        return np.repeat(firsts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())

    def _step_of(self, time_s: FloatArray) -> IntArray:
        nudged_s = np.maximum(time_s, -_LARGEST) + _ROUNDING_S
        return np.floor(nudged_s / self._step_s).astype(np.int64)

    def _tick(self, time_s: FloatArray) -> FloatArray:
        """The clock as each reading arrives."""
        stamps = np.r_[self._recent_s, time_s]
        agreed = np.minimum.reduce([stamps[k : k + len(time_s)] for k in range(_WITNESSES)])
        clock_s = np.maximum.accumulate(np.maximum(agreed, self._clock_s))
        self._clock_s, self._recent_s = float(clock_s[-1]), stamps[len(time_s) :].copy()
        return clock_s

    def _streams(self, readings: pl.DataFrame) -> tuple[IntArray, BoolArray]:
        tx, rx = self._node_numbers(readings["tx"]), self._node_numbers(readings["rx"])
        keys = np.minimum(tx, rx) * self._node_count + np.maximum(tx, rx)
        links = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        usable = np.ones(len(keys), bool)
        self._drop(usable, (tx < 0) | (rx < 0), "unknown node")
        self._drop(usable, self._keys[links] != keys, "link not in the model")
        channels = np.zeros(len(keys), np.int64)
        if "channel" in readings.columns:
            # A stranger's readings must not use up the channels.
            channels[usable] = numbered(readings["channel"].filter(usable), self._channel)
        else:
            channels[:] = self._channel("")
        self._drop(usable, channels < 0, "too many channels")
        return (channels * len(self._keys) + links) * 2 + (tx > rx), usable

    def _channel(self, name: str) -> int:
        if name not in self.channels:
            if len(self.channels) == MAX_CHANNELS:
                return -1
            self.channels.append(name)
        return self.channels.index(name)

    def _drop(self, usable: BoolArray, unfit: BoolArray, reason: str) -> None:
        if count := int(np.count_nonzero(usable & unfit)):
            self.dropped[reason] += count
            usable &= ~unfit
