"""From a log to what shock analysis works on: even, gravity-free stretches of the vertical."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.findings import Fault, NotEvaluated
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.core.units import conversion
from unshaken.core.wording import counted
from unshaken.shocks import unsearched
from unshaken.shocks.accelerometers import Accelerometer, Axis, find_accelerometers
from unshaken.shocks.levelling import MIN_STRETCH_SAMPLES, Leveller, Mount
from unshaken.shocks.sampling import MIN_RATE_HZ, MOST_LOST

# What taking gravity out of a constant leaves behind, far under any sensor's resolution.
STILLEST = 1e-10


@dataclass(frozen=True, eq=False)
class Stretch:
    """Evenly sampled, finite, gravity-free values. `start_s` is the time of the first."""

    start_s: float
    rate_hz: float
    values: FloatArray

    @property
    def duration_s(self) -> float:
        return len(self.values) / self.rate_hz

    @property
    def end_s(self) -> float:
        """The last sample's time."""
        return self.start_s + (len(self.values) - 1) / self.rate_hz


@dataclass(frozen=True, eq=False)
class Vertical:
    """One accelerometer's vertical (up is positive), or the one channel that the user named.

    `channel` is the axis nearest the vertical and `axes` are all that went into it. `stretches`
    are in order of time, share `rate_hz` and are never empty. `signal` holds the same values as
    one channel, for plotting.
    """

    channel: str
    axes: tuple[str, ...]
    unit: str | None
    rate_hz: float
    stretches: tuple[Stretch, ...]
    signal: Channel

    @property
    def to_g(self) -> float | None:
        """The factor that turns the values into g, or None if their unit is unknown."""
        return conversion(self.unit, "g")

    @property
    def never_moves(self) -> bool:
        return all(np.ptp(stretch.values) < STILLEST for stretch in self.stretches)


@dataclass(frozen=True)
class Verticals:
    """The usable verticals of a recording, what was left out and what was assumed."""

    source: str
    found: tuple[Vertical, ...]
    not_evaluated: tuple[NotEvaluated, ...]
    assumptions: tuple[str, ...]

    def only(self) -> Vertical:
        """The one vertical, for jobs that need exactly one; else an error that names the fix."""
        if len(self.found) == 1:
            return self.found[0]
        if self.found:
            names = ", ".join(vertical.channel for vertical in self.found)
            raise InputError(f"{self.source}: several accelerometers ({names}); pick with --axis")
        last = self.not_evaluated[-1]
        raise InputError(": ".join(filter(None, (self.source, last.channel, last.reason))))


def find_verticals(
    recording: Recording, axis: Axis = None, *, faults: Sequence[Fault] = ()
) -> Verticals:
    """Find each accelerometer's vertical, and cut it into stretches at the gaps.

    `axis` names channels (wildcards and a bare `z` work). One channel is used as it is, less its
    slow mean; the axes of one sensor are combined along gravity. Lone glitches and up to three
    missing samples are bridged, as are the spikes among `faults`; other faults become gaps.
    Uneven samples are interpolated to an even rate. Memory grows by one copy of one axis.
    """
    recording.require_time()
    sensors, skipped = find_accelerometers(recording, axis)
    parts = [_vertical(recording.source, sensor, faults) for sensor in sensors]
    return Verticals(
        recording.source,
        tuple(vertical for part in parts for vertical in part.found),
        (*skipped, *(item for part in parts for item in part.not_evaluated)),
        tuple(sentence for part in parts for sentence in part.assumptions),
    )


def unusable(mount: Mount, axes: Sequence[Channel]) -> NotEvaluated | None:
    """Why an accelerometer that is sampled so cannot be searched for shocks, if it cannot."""
    if reason := unsearched.misread_time(mount.pace.rate_hz):
        return NotEvaluated(mount.name, reason)
    if round(mount.fresh_hz) >= MIN_RATE_HZ:
        return None
    # Left uneven, since interpolation would average the vibration away.
    as_they_are = replace(mount, pace=replace(mount.pace, gap_s=math.inf, is_even=True))
    readings = [stretch.values for stretch in _stretches(Leveller(as_they_are), axes, ())[0]]
    return NotEvaluated(mount.name, unsearched.too_slow(mount.fresh_hz, readings, mount.unit))


def _vertical(source: str, sensor: Accelerometer, faults: Sequence[Fault]) -> Verticals:
    mount = Mount.of(sensor)
    axes, leveller = mount.dense(sensor.axes), Leveller(mount)
    if why := unusable(mount, axes):
        return Verticals(source, (), (why,), ())
    name, time, rate_hz = mount.name, axes[0].require_time(), mount.pace.rate_hz
    masked = mount.masked(faults, (time.start_s, time.end_s))
    stretches, values = _stretches(leveller, axes, faults)
    if not stretches:
        reason = f"too short to search for shocks: no {MIN_STRETCH_SAMPLES} usable samples in a row"
        return Verticals(source, (), (*masked, NotEvaluated(name, reason)), ())
    signal = Channel(name, values, mount.unit, _times(stretches))
    vertical = Vertical(name, mount.names, mount.unit, rate_hz, tuple(stretches), signal)
    searched_s = [(stretch.start_s, stretch.end_s) for stretch in stretches]
    left_out = (
        *masked,
        *unsearched.gaps(name, time, rate_hz, searched_s, masked),
        *unsearched.repeated_time(name, time, mount.pace),
        *unsearched.side_impacts(leveller.side_peaks, signal),
    )
    assumptions = [
        f"Bridged {counted(count, 'stray sample')} in {axis}."
        for axis, count in leveller.glitches.items()
        if count
    ]
    if leveller.has_filled:
        assumptions.append(f"A faulty horizontal axis is left out of the vertical of {name}.")
    return Verticals(source, (vertical,), left_out, (*mount.assumptions, *assumptions))


def _stretches(
    leveller: Leveller, axes: Sequence[Channel], faults: Sequence[Fault]
) -> tuple[list[Stretch], FloatArray]:
    """The stretches are views of one array, in which a NaN parts them so that plots break there."""
    count, rate_hz = len(axes[0]), leveller.mount.pace.rate_hz
    values = np.empty(round(count * (1 + MOST_LOST + 2 / MIN_STRETCH_SAMPLES)) + 2)
    stretches, first, stop = [], 0, 0
    for part in leveller.advance(axes, slice(0, count), faults, ended=True):
        values[stop : stop + len(part.values)] = part.values
        stop += len(part.values)
        if part.is_last:
            stretches.append(Stretch(part.start_s, rate_hz, values[first:stop]))
            values[stop] = np.nan
            first = stop = stop + 1
    return stretches, values[: max(stop - 1, 0)]


def _times(stretches: list[Stretch]) -> TimeBase:
    first = stretches[0]
    if len(stretches) == 1:
        return TimeBase.uniform(len(first.values), rate_hz=first.rate_hz, start_s=first.start_s)
    edges = np.cumsum([0, *(len(stretch.values) + 1 for stretch in stretches)])
    stamps = np.arange(edges[-1], dtype=np.float64)
    for stretch, start, stop in zip(stretches, edges, edges[1:], strict=False):
        stamps[start:stop] += stretch.start_s * first.rate_hz - start
    stamps /= first.rate_hz
    return TimeBase.stamped(stamps[:-1])
