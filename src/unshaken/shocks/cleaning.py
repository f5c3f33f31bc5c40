"""Keeping a sensor's own errors out of the ride: glitches, spikes and faulty stretches."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unshaken.core.arrays import FloatArray, runs
from unshaken.core.channel import Channel
from unshaken.core.findings import Fault
from unshaken.core.kernels import kernel

# Through these the vibration cannot be trusted. A clipped shock is still a shock.
MASKED_KINDS = ("stuck", "hard_over", "erratic", "dropout", "gain", "unknown")
# These leave the vibration intact, but may begin or end with a jump.
JUMPING_KINDS = ("offset", "drift")
# A fault's ends are estimates.
FAULT_MARGIN_S = 0.25
# A glitch jumps this many times as far as any step near it. Whatever has mass rings instead.
GLITCH_RATIO = 3.0
GLITCH_REACH = 12
WIDEST_SPIKE = 3
# Where spikes are known to be, one stands this many small steps out: four deviations of noise.
_SPIKE_STEPS = 7
# Missing samples are bridged up to this number or time, whichever is more.
BRIDGED_SAMPLES, BRIDGED_S = 3, 0.005
# No accelerometer reads this in any unit, and its square must stay finite in single precision.
ABSURD = 1e15
_SPIKE_CONTEXT = 24
# No sample further away than this, or than a bridge is long, has a say in another's cleaning.
_REACH = 256


@dataclass(frozen=True)
class Cleaner:
    """For one axis: the jump that a glitch must exceed, and the most samples to bridge."""

    smallest_glitch: float
    longest_bridge: int

    @classmethod
    def of(cls, channel: Channel) -> "Cleaner":
        longest = max(BRIDGED_SAMPLES, round(BRIDGED_S * (channel.rate_hz or 0)))
        return cls(_smallest_glitch(channel.values), longest)

    @property
    def reach(self) -> int:
        return _REACH + self.longest_bridge

    def cleaned(
        self, channel: Channel, rows: slice, faults: Iterable[Fault]
    ) -> tuple[FloatArray, int]:
        """A copy of `rows`, NaN where `faults` mask them, and the glitches after its first row."""
        time, first = channel.require_time(), max(rows.start - self.reach, 0)
        values = channel.values[first : rows.stop + self.reach].copy()

        def within(start_s: float, end_s: float) -> slice:
            span = time.between(start_s, end_s)
            return slice(max(span.start - first, 0), min(max(span.stop - first, 0), len(values)))

        core = slice(rows.start - first, rows.stop - first)
        counted = core.start + bool(rows.start)
        glitches = _drop_glitches(values, self.smallest_glitch, counted, core.stop)
        own = [fault for fault in faults if fault.channel == channel.name]
        for span in (within(f.start_s, f.end_s) for f in own if f.kind == "spike"):
            if span.start < span.stop:
                _drop_spikes(values, span)
        _bridge(values, self.longest_bridge)
        for start_s, end_s in (span for fault in own for span in masked_spans(fault)):
            values[within(start_s, end_s)] = np.nan
        return values[core], glitches


def masked_spans(fault: Fault) -> list[tuple[float, float]]:
    if fault.kind in MASKED_KINDS:
        spans = [(fault.start_s, fault.end_s)]
    elif fault.kind in JUMPING_KINDS:
        spans = [(fault.start_s, fault.start_s), (fault.end_s, fault.end_s)]
    else:
        spans = []
    return [(start - FAULT_MARGIN_S, end + FAULT_MARGIN_S) for start, end in spans]


def _smallest_glitch(values: FloatArray) -> float:
    """Twice the usual step, so that a last bit flickering at rest is no glitch."""
    stride = len(values) // 20_000 | 1
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.abs(values[1::stride] - values[:-1:stride])
    moving = steps[(steps > 0) & (steps < ABSURD)]
    return 2 * float(np.median(moving)) if len(moving) > GLITCH_REACH else 0.0


@kernel
def _drop_glitches(values: FloatArray, smallest: float, first: int, stop: int) -> int:
    """Set each lone glitch and each absurd value to NaN, and count those `first` to `stop`."""
    count, dropped = len(values), 0
    for i in range(count):
        if abs(values[i]) > ABSURD:
            values[i] = np.nan
            dropped += first <= i < stop
            continue
        before = values[i - 1] if i > 0 else values[min(1, count - 1)]
        after = values[i + 1] if i + 1 < count else before
        rise, fall = values[i] - before, values[i] - after
        jump = min(abs(rise), abs(fall))
        if not (jump > smallest and rise * fall > 0 and jump > GLITCH_RATIO * abs(after - before)):
            continue
        # Two steps may be as large, since the next glitch makes them, but not right beside it.
        rivals = 0
        for j in range(max(i - GLITCH_REACH, 0), min(i + GLITCH_REACH, count - 1)):
            if j != i - 1 and j != i and GLITCH_RATIO * abs(values[j + 1] - values[j]) > jump:
                rivals += 3 if i - 3 <= j <= i + 2 else 1
                if rivals > 2:
                    break
        if rivals <= 2:
            values[i] = np.nan
            dropped += first <= i < stop
    return dropped


def _drop_spikes(values: FloatArray, span: slice) -> None:
    """Within a stretch known to hold spikes, drop them and keep what is smooth or rings."""
    # The fault's first and last samples are spikes by definition.
    values[span][:1] = values[span][-1:] = np.nan
    if span.stop - span.start <= WIDEST_SPIKE:
        values[span] = np.nan
    start = max(span.start - _SPIKE_CONTEXT, 0)
    around, own = _without_spikes(values[start : span.stop + _SPIKE_CONTEXT]), values[span]
    np.copyto(own, around[span.start - start : span.stop - start], where=~np.isnan(own))


def _without_spikes(values: FloatArray) -> FloatArray:
    """Lines across the spikes, and NaN where they came too close to be told from the signal."""
    kept = np.flatnonzero(~np.isnan(values))
    for _ in range(2):  # dropping a cluster's tallest spikes lays the others bare
        if len(kept) < 2:
            return values
        left = values[kept]
        # Even among many spikes, the smallest third of the steps is the vibration's.
        usual_step = _running_rank(np.abs(np.diff(left, append=left[-1])), _SPIKE_CONTEXT, 1 / 3)
        sound = np.abs(left - _running_rank(left, WIDEST_SPIKE, 1 / 2)) <= _SPIKE_STEPS * usual_step
        kept, usual_step = kept[sound], usual_step[sound]
    steps = np.abs(np.diff(values[kept], append=values[kept[-1]]))
    nearby = np.maximum(_running_rank(steps, WIDEST_SPIKE + 1, 1 / 2), 3 * usual_step)
    bridged = np.interp(np.arange(len(values)), kept, values[kept])
    for jump in kept[steps > _SPIKE_STEPS * nearby]:
        bridged[max(jump - GLITCH_REACH, 0) : jump + 2 * GLITCH_REACH] = np.nan
    return bridged


def _running_rank(values: FloatArray, reach: int, share: float) -> FloatArray:
    windows = sliding_window_view(np.pad(values, reach, mode="reflect"), 2 * reach + 1)
    rank = round(2 * reach * share)
    return np.partition(windows, rank, axis=1)[:, rank]


def _bridge(values: FloatArray, longest: int) -> None:
    """Draw straight lines across runs of up to `longest` missing samples."""
    if not (missing := np.isnan(values)).any():
        return
    holes = runs(missing)
    lengths = holes[:, 1] - holes[:, 0]
    short = (lengths <= longest) & (lengths < len(values))
    (starts, stops), lengths = holes[short].T, lengths[short]
    left = values[np.where(starts > 0, starts - 1, stops)]
    right = values[np.where(stops < len(values), stops, starts - 1)]
    hole = np.repeat(np.arange(len(starts)), lengths)
    offset = np.arange(len(hole)) - (np.cumsum(lengths) - lengths)[hole]
    share = (offset + 1) / (lengths[hole] + 1)
    values[starts[hole] + offset] = left[hole] + share * (right - left)[hole]
