"""From an accelerometer's axes to its vertical, a part at a time. Files and streams both go so."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray, runs
from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, NotEvaluated
from unshaken.core.timebase import TimeBase
from unshaken.core.wording import number
from unshaken.shocks import unsearched
from unshaken.shocks.accelerometers import Accelerometer
from unshaken.shocks.cleaning import Cleaner
from unshaken.shocks.gravity import Gravity
from unshaken.shocks.sampling import (
    Drift,
    Pace,
    Piece,
    Sampler,
    is_sparse,
    samples_held,
    without_empty_rows,
)

MIN_STRETCH_SAMPLES = 16
# An axis with less of gravity than this can be left out at a cost of 3% in level.
MINOR_AXIS_SHARE = 0.25
# A sensor has been turned, by 25 degrees or more, once its upright axis loses this much of gravity.
_TURNED_SHARE = 0.1
# That is judged on so much to either side, in which a vehicle's bouncing cancels out.
TURN_REACH_S = 2.0
_ROWS_AT_ONCE = 1 << 16


class _Axis(NamedTuple):
    """A horizontal axis has a `resting` value, which stands in for it while it is faulty."""

    name: str
    is_sparse: bool
    cleaner: Cleaner
    resting: float | None


@dataclass(frozen=True)
class Mount:
    """How an accelerometer lies and is sampled: all that a whole file, or a warm-up, must tell.

    The first axis is the most upright, and usually reads `upright`. `fresh_hz` does not count
    readings that are only repeated.
    """

    axes: tuple[_Axis, ...]
    upright: float
    unit: str | None
    feels_gravity: bool
    pace: Pace
    fresh_hz: float
    assumptions: tuple[str, ...]

    @classmethod
    def of(cls, sensor: Accelerometer) -> "Mount":
        axes, upright = [], _resting(sensor.axes[0])
        for logged in reversed(sensor.axes):
            sparse, resting = is_sparse(logged.values), _resting(logged)
            channel = without_empty_rows(logged) if sparse else logged
            is_minor = logged is not sensor.axes[0] and abs(resting) <= MINOR_AXIS_SHARE * abs(
                upright
            )
            axes.append(
                _Axis(logged.name, sparse, Cleaner.of(channel), resting if is_minor else None)
            )
        pace, said = Pace.of(channel.require_time()), [sensor.assumption]
        if not pace.is_even:
            rate = number(pace.rate_hz)
            said.append(f"Uneven samples of {channel.name} are interpolated to {rate} Hz.")
        fresh_hz = pace.rate_hz / samples_held(channel.values)
        return cls(
            tuple(axes[::-1]),
            upright,
            sensor.unit,
            sensor.feels_gravity,
            pace,
            fresh_hz,
            tuple(said),
        )

    @property
    def name(self) -> str:
        return self.axes[0].name

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(axis.name for axis in self.axes)

    def dense(self, channels: Sequence[Channel]) -> list[Channel]:
        """Give each axis that fills only some rows of a faster table its own time base."""
        sparse = {axis.name for axis in self.axes if axis.is_sparse}
        return [without_empty_rows(c) if c.name in sparse else c for c in channels]

    def is_turned(self, upright: Channel, rows: slice) -> BoolArray:
        """Whether the sensor does not lie as usual, so that any axis may carry gravity."""
        reach = round(TURN_REACH_S * self.pace.rate_hz)
        first, most = max(rows.start - reach, 0), abs(self.upright)
        off = np.nan_to_num(upright.values[first : rows.stop + reach] - self.upright)
        sums = np.r_[0, np.cumsum(off.clip(-most, most))]
        at = np.arange(rows.start, rows.stop) - first
        low, high = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(off))
        return np.abs(sums[high] - sums[low]) > _TURNED_SHARE * most * (high - low)

    def masked(self, faults: Sequence[Fault], time_s: tuple[float, float]) -> list[NotEvaluated]:
        """What is not searched because of `faults`, in a log that spans `time_s`."""
        needed = (axis.name for axis in self.axes if axis.resting is None)
        return [
            e for name in needed for f in faults for e in unsearched.while_faulty(name, time_s, f)
        ]


class Part(NamedTuple):
    """More of the stretch that began at `start_s`: even, finite and without gravity."""

    start_s: float
    values: FloatArray
    is_last: bool
    drift: Drift


class Leveller:
    """Cleans the axes, spaces their samples evenly, cuts them at gaps and takes gravity out.

    It counts each axis's `glitches`, and keeps the `side_peaks` of all but the upright one.
    """

    def __init__(self, mount: Mount) -> None:
        self.mount = mount
        self.glitches = dict.fromkeys(mount.names, 0)
        self.side_peaks = dict.fromkeys(mount.names[1:], 0.0)
        self.has_filled = False
        self._sampler = Sampler(mount.pace)
        self._gravity: Gravity | None = None
        self._start_s, self._drift = 0.0, Drift()

    def advance(
        self, axes: Sequence[Channel], rows: slice, faults: Sequence[Fault], *, ended: bool
    ) -> Iterator[Part]:
        """Go on with `rows` of the upright axis. `axes` hold what there is on either side too."""
        time = axes[0].require_time()
        for first in range(rows.start, rows.stop, _ROWS_AT_ONCE):
            window = slice(max(first - 1, 0), min(first + _ROWS_AT_ONCE, rows.stop))
            pairs = zip(self.mount.axes, axes, strict=True)
            cleaned = [self._cleaned(*pair, axes[0], window, faults) for pair in pairs]
            for piece in self._sampler.pieces(time, window, cleaned):
                yield from self._take(piece)
        if ended:
            yield from self._end_stretch()

    def _cleaned(
        self, axis: _Axis, channel: Channel, upright: Channel, rows: slice, faults: Sequence[Fault]
    ) -> FloatArray:
        """The axis at `rows` of the `upright` one, even if they are logged in turns."""
        own, time = channel.require_time(), upright.require_time()
        if own is time or (own.count == time.count and _same(own, time, rows)):
            values, glitches = axis.cleaner.cleaned(channel, rows, faults)
        elif own.count:
            wanted_s = time.rising[rows]
            near = own.between(wanted_s[0], wanted_s[-1])
            near = slice(max(near.start - 1, 0), min(near.stop + 1, own.count))
            values, glitches = axis.cleaner.cleaned(channel, near, faults)
            values = np.interp(wanted_s, own.rising[near], values)
        else:
            values, glitches = np.full(rows.stop - rows.start, np.nan), 0
        self.glitches[axis.name] += glitches
        if axis.resting is not None and (missing := np.isnan(values)).any():
            missing &= ~self.mount.is_turned(upright, rows)
            values[missing] = axis.resting
            self.has_filled |= bool(missing.any())
        if axis.name in self.side_peaks:
            self.side_peaks[axis.name] = max(self.side_peaks[axis.name], unsearched.largest(values))
        return values

    def _take(self, piece: Piece) -> Iterator[Part]:
        if piece.begins:
            yield from self._end_stretch()
        usable, mount = np.isfinite(sum(piece.axes[1:], piece.axes[0])), self.mount
        for first, stop in runs(usable).tolist():
            if first:
                yield from self._end_stretch()
            if self._gravity is None:
                self._start_s, self._drift = piece.start_s + first / mount.pace.rate_hz, piece.drift
                self._gravity = Gravity(
                    len(mount.axes), mount.pace.rate_hz, point_up=mount.feels_gravity
                )
            if len(values := self._gravity.update([axis[first:stop] for axis in piece.axes])):
                yield Part(self._start_s, values, False, self._drift)
        if not usable[-1:].all():
            yield from self._end_stretch()

    def _end_stretch(self) -> Iterator[Part]:
        gravity, self._gravity = self._gravity, None
        if gravity and gravity.count >= MIN_STRETCH_SAMPLES:
            yield Part(self._start_s, gravity.finish(), True, self._drift)


def _resting(channel: Channel) -> float:
    picked = channel.values[:: len(channel) // 20_000 | 1]
    finite = picked[np.isfinite(picked)]
    return float(np.median(finite)) if len(finite) else 0.0


def _same(one: TimeBase, other: TimeBase, rows: slice) -> bool:
    at = np.arange(rows.start, rows.stop)
    return np.array_equal(one.at(at), other.at(at))
