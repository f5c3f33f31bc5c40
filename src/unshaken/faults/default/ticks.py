"""Summarising each channel once per tick, in shares of its range."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import BoolArray, FloatArray, IntArray, as_signal, runs
from unshaken.core.kernels import kernel
from unshaken.faults.default.feed import Stretch
from unshaken.faults.default.lanes import Lane

Singles = NDArray[np.float32]

# Readings further out, in ranges, are drawn in, but not so that they would look frozen.
_FARTHEST = 30.0
SPIKE_HEIGHT = 0.1
# Levels run from -0.5 to 0.5 over the range.
NEAR_EDGE, PAST_EDGE = 0.48, 0.52
# A roughness below this is as good as none.
_SMOOTHEST = 2e-4
# The segmenter sees no further back than this.
LONGEST_STILL = 120


@dataclass(frozen=True)
class Ticks:
    """Arrays of channels by ticks.

    `level` is the mean, from -0.5 to 0.5 over the range, carried through ticks with no `count` of
    samples, and `step` its change. `rough` is the mean distance of a sample from the middle of
    its neighbours. `peak` is the furthest that one sticks out from both, and `around` the largest
    change close to it; `spikes` counts those that stick out by `SPIKE_HEIGHT`. `jump` is the
    largest change, and `still` the share of repeated samples. `resumed` is 1 after a dropout.
    `still_for` counts the ticks with readings since the value last changed.
    """

    count: Singles
    level: Singles
    step: Singles
    rough: Singles
    peak: Singles
    around: Singles
    jump: Singles
    still: Singles
    spikes: Singles
    resumed: Singles
    still_for: Singles

    @cached_property
    def log_rough(self) -> Singles:
        return np.log(self.rough + _SMOOTHEST)

    @cached_property
    def present(self) -> BoolArray:
        return self.count > 0

    def rows(self, chosen: Any) -> "Ticks":
        return Ticks(*[getattr(self, name)[chosen] for name in _FIELDS])


_FIELDS = [field.name for field in fields(Ticks)]


def widened(chosen: BoolArray, ticks: int) -> BoolArray:
    """The ticks within so many of the `chosen` ones."""
    wide = np.zeros_like(chosen)
    for start, stop in runs(chosen).tolist():
        wide[max(start - ticks, 0) : stop + ticks] = True
    return wide


def summarise(stretch: Stretch, lane: Lane) -> Ticks:
    """The first tick after a dropout counts as empty: what changed meanwhile is no jump."""
    table = np.zeros((len(lane.channels), len(_FIELDS), len(stretch)), np.float32)
    for traits, samples, out in zip(lane.channels, stretch.samples, table, strict=True):
        patience_s = max(traits.patience_s, 3 * traits.update_s)
        shares = (samples.values - (traits.low + traits.high) / 2) / traits.span
        _summarise(shares, as_signal(samples.seconds), samples.bounds, patience_s, out)
    ticks = Ticks(*table.transpose(1, 0, 2))
    for row in range(len(lane.sensors), len(lane.channels)):
        # A switch that reports only when it changes holds its state in between.
        if lane.channels[row].patience_s > 10 * lane.tick_s:
            ticks.count[row] = np.maximum.accumulate(ticks.count[row])
    return ticks


@kernel
def _summarise(
    shares: FloatArray, seconds: FloatArray, bounds: IntArray, patience_s: float, out: Singles
) -> None:
    # change[i + 2] leads to sample i; the padding spares the loop its checks.
    change = np.zeros(len(shares) + 6)
    for i in range(len(shares)):
        if abs(shares[i]) > _FARTHEST:
            shares[i] = np.copysign(_FARTHEST + np.log(abs(shares[i]) / _FARTHEST), shares[i])
        if i and seconds[i] - seconds[i - 1] <= patience_s:
            change[i + 2] = shares[i] - shares[i - 1]
    level, still_for = shares[0] if len(shares) else 0.0, 0
    for tick in range(len(bounds) - 1):
        first, stop = bounds[tick], bounds[tick + 1]
        total = rough = peak = jump = still = spikes = 0.0
        at, whole = first, True
        for i in range(first, stop):
            into, out_of = change[i + 2], change[i + 3]
            total += shares[i]
            rough += abs(into - out_of)
            sticks_out = max(min(into, -out_of), 0.0) + min(max(into, -out_of), 0.0)
            spikes += abs(sticks_out) > SPIKE_HEIGHT
            if abs(sticks_out) > abs(peak):
                peak, at = sticks_out, i
            if abs(into) > abs(jump):
                jump = into
            still += abs(into) < 1e-9 and i > 0
            whole &= i == 0 or seconds[i] - seconds[i - 1] <= patience_s
        count = stop - first
        if count:
            step, level = total / count - level, total / count
            out[9, tick] = not whole
            if whole:
                before = max(abs(change[at]), abs(change[at + 1]))
                after = max(abs(change[at + 4]), abs(change[at + 5]))
                out[0, tick], out[2, tick], out[3, tick] = count, step, rough / (2 * count)
                out[4, tick], out[5, tick] = peak, max(before, after)
                out[6, tick], out[7, tick], out[8, tick] = jump, still / count, spikes
                still_for = min(still_for + 1, LONGEST_STILL) if still == count else 0
                out[10, tick] = still_for
        out[1, tick] = level
