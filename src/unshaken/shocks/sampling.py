"""From time stamps as loggers write them to evenly sampled pieces."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray, IntArray, runs
from unshaken.core.channel import Channel
from unshaken.core.tape import Backlog
from unshaken.core.timebase import TimeBase

# Wheels hop at 10 to 15 Hz, so slower sampling hits or misses a pothole by chance.
MIN_RATE_HZ = 20.0
# No accelerometer is faster; such a rate comes from misread time stamps.
MAX_RATE_HZ = 2e6
# Stamps this close to an even grid are the logger's jitter; the sensor itself sampled evenly.
JITTER_S = 0.02
# A step is a gap once it is several times the usual one.
GAP_STEPS = 3.5
# Where up to this share of samples is lost, the usual rate leaves the others as they are.
MOST_LOST = 0.05
# This many rows around a stamp show whether it is a stray.
_STAMP_CONTEXT = 12
# A stream remembers how its clock has drifted for this many seconds, once each.
_DRIFT_MEMORY = 300


@dataclass(frozen=True)
class Pace:
    """How a logger samples. `rate_hz` holds between gaps, and is 0 if time stands still.

    A step of over `gap_s` is a gap. Unless it `is_even`, samples are interpolated, except in the
    pieces that begin at `even_starts_s`. Those that share a stamp are usually `repeat_s` apart.
    """

    rate_hz: float
    gap_s: float
    is_even: bool = True
    repeat_s: float = 0.0
    even_starts_s: frozenset[float] = frozenset()

    @classmethod
    def of(cls, time: TimeBase) -> "Pace":
        if time.rate_hz is None or time.count < 2:
            return cls(0.0, math.inf)
        if time.stamps is None:
            return cls(time.rate_hz, max(GAP_STEPS / time.rate_hz, JITTER_S))
        stamps, repeat_s = _spread_repeats(time.rising)
        some = np.arange(0, time.count - 1, time.count // 100_000 | 1)
        # Loggers that stamp whole packets have mostly tiny steps, and a long one now and then.
        usual, long = np.percentile(stamps[some + 1] - stamps[some], (50, 95))
        gap_s = float(max(GAP_STEPS * usual, 2 * long, JITTER_S))
        spans = runs(_joined(time, stamps, gap_s))
        covered_s = float((stamps[spans[:, 1]] - stamps[spans[:, 0]]).sum())
        if not covered_s > 0:
            return cls(0.0, math.inf)
        rate_hz = float(f"{np.diff(spans).sum() / covered_s:.9g}")
        even = spans[[_is_even(stamps[first : last + 1], rate_hz) for first, last in spans]]
        is_mostly_even = 2 * np.diff(even).sum() > np.diff(spans).sum()
        if not is_mostly_even and abs(time.rate_hz / rate_hz - 1) < MOST_LOST:
            return cls(float(f"{time.rate_hz:.4g}"), gap_s, False, repeat_s)
        starts_s = frozenset(stamps[even[:, 0]].tolist())
        return cls(rate_hz, gap_s, len(even) == len(spans), repeat_s, starts_s)


class Drift:
    """How far the stamps have left the even grid. A file's never do, by its own `Pace`."""

    def __init__(self) -> None:
        self._grid_s, self._late_s = Backlog(), Backlog()

    def note(self, grid_s: FloatArray, late_s: FloatArray) -> None:
        for backlog, new in ((self._grid_s, grid_s), (self._late_s, late_s)):
            backlog.drop(max(len(backlog) - _DRIFT_MEMORY, 0))
            backlog.append(new)

    def at(self, grid_s: float) -> float:
        grid = self._grid_s.values
        return float(np.interp(grid_s, grid, self._late_s.values)) if len(grid) else 0.0


class Piece(NamedTuple):
    """Even samples of each axis from `start_s` on. Unless it `begins`, it continues the last."""

    axes: list[FloatArray]
    start_s: float
    begins: bool
    drift: Drift


class Sampler:
    """Cuts consecutive rows at their gaps. Stamps that run back in time are left out."""

    def __init__(self, pace: Pace) -> None:
        self._pace, self._drift = pace, Drift()
        self._start_s, self._count, self._is_open = 0.0, 0, False

    def pieces(self, time: TimeBase, rows: slice, axes: Sequence[FloatArray]) -> Iterator[Piece]:
        """`axes` hold the `rows` of `time`, of which the first was the last call's last."""
        stamps, joined = self._stamps(time, rows)
        was_open, rate_hz = self._is_open, self._pace.rate_hz
        self._is_open = bool(joined[-1]) if len(joined) else was_open
        for first, last in runs(joined).tolist():
            if begins := bool(first) or not was_open:
                self._start_s, self._count, self._drift = float(stamps[first]), 0, Drift()
            start_s = self._start_s + self._count / rate_hz
            if self._pace.is_even or self._start_s in self._pace.even_starts_s:
                own = slice(first + (not begins), last + 1)
                even = [values[own] for values in axes]
                self._note_drift(stamps[own], start_s)
            else:
                stop = int((stamps[last] - self._start_s) * rate_hz + 1e-6) + 1
                grid = self._start_s + np.arange(self._count, stop) / rate_hz
                own = slice(first, last + 1)
                even = [np.interp(grid, stamps[own], values[own]) for values in axes]
            self._count += len(even[0])
            yield Piece(even, start_s, begins, self._drift)

    def _stamps(self, time: TimeBase, rows: slice) -> tuple[FloatArray, BoolArray]:
        """The time of each row, and whether it is joined to the next."""
        if time.stamps is None:
            stamps = time.at(np.arange(rows.start, rows.stop))
            return stamps, np.ones(len(stamps) - 1, np.bool_)
        first = int(time.rising.searchsorted(time.rising[rows.start], "left"))
        stop = int(time.rising.searchsorted(time.rising[rows.stop - 1], "right"))
        first = max(first - _STAMP_CONTEXT, 0)
        around = time.sliced(slice(first, stop + _STAMP_CONTEXT))
        stamps, _ = _spread_repeats(around.rising, self._pace.repeat_s)
        start, end = rows.start - first, rows.stop - first
        return stamps[start:end], _joined(around, stamps, self._pace.gap_s)[start : end - 1]

    def _note_drift(self, stamps: FloatArray, start_s: float) -> None:
        rate_hz = self._pace.rate_hz
        each_second = np.arange(0, len(stamps), math.ceil(rate_hz))
        grid_s = start_s + each_second / rate_hz
        late_s = stamps[each_second] - grid_s
        self._drift.note(grid_s, late_s * (np.abs(late_s) > _jitter_s(rate_hz)))


def behind_the_clock(time: TimeBase, gap_s: float) -> IntArray:
    """A `[first, stop)` row for each run of samples after the clock was set back by a gap."""
    if time.stamps is None or time.rising is time.stamps:
        return np.empty((0, 2), np.int64)
    behind = runs(time.stamps < time.rising)
    return behind[time.rising[behind[:, 0]] - time.stamps[behind[:, 0]] > gap_s]


def _joined(time: TimeBase, stamps: FloatArray, gap_s: float) -> BoolArray:
    joined = np.diff(stamps) <= gap_s
    for first, stop in behind_the_clock(time, gap_s):
        joined[first - 1 : stop + 1] = False
    return joined


def _jitter_s(rate_hz: float) -> float:
    return max(JITTER_S, 0.5 / rate_hz)


def _is_even(stamps: FloatArray, rate_hz: float) -> bool:
    stride = len(stamps) // 100_000 + 1
    off_grid = stamps[::stride] - stamps[0] - np.arange(0, len(stamps), stride) / rate_hz
    return bool(np.abs(off_grid).max() <= _jitter_s(rate_hz))


def _spread_repeats(stamps: FloatArray, usual_s: float = 0) -> tuple[FloatArray, float]:
    """Spread the samples to which a coarse clock gave one stamp over the time to the next.

    Before a gap they are `usual_s` apart, which is found if it is not given, and returned too.
    """
    advances = np.r_[True, stamps[1:] > stamps[:-1]]
    if advances.all():
        return stamps, usual_s
    firsts = np.flatnonzero(advances)
    counts = np.diff(firsts, append=len(stamps))
    steps = np.diff(stamps[firsts]) / counts[:-1]
    usual_s = usual_s or (float(np.median(steps)) if len(steps) else 0.0)
    steps = np.append(np.where(steps > GAP_STEPS * usual_s, usual_s, steps), usual_s)
    nth = np.arange(len(stamps)) - np.repeat(firsts, counts)
    return stamps + nth * np.repeat(steps, counts), usual_s


def is_sparse(values: FloatArray) -> bool:
    """Whether a channel fills only some rows of a faster table."""
    present = np.isfinite(values)
    return bool(np.count_nonzero(present[:-1] & ~present[1:]) > 0.1 * np.count_nonzero(present))


def without_empty_rows(channel: Channel) -> Channel:
    rows = np.flatnonzero(np.isfinite(channel.values))
    time = TimeBase.stamped(channel.require_time().at(rows))
    return replace(channel, values=channel.values[rows], time=time)


def samples_held(values: FloatArray) -> int:
    """For how many samples a slower sensor's readings are repeated; 1 if they are not."""
    middle = values[max(len(values) // 2 - 50_000, 0) :][:100_000]
    lengths = np.diff(np.flatnonzero(middle[1:] != middle[:-1]))
    return int(np.percentile(lengths, 20)) if len(lengths) >= 20 else 1
