"""Taking gravity out of an accelerometer's axes, and finding the vertical from it."""

from collections.abc import Sequence

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.tape import Backlog

# Hills, tilt and drift are slower than this window; it leaves 0.3 Hz and above within 1%.
OFFSET_WINDOW_S = 10.0
# Longer than a bend or a stop, which would otherwise tilt the vertical.
DIRECTION_WINDOW_S = 40.0
_BLOCK_S = 0.1
# Pulses are told from the resting value among this many blocks, so a snippet gets shorter ones.
_GROUP = 50
# A sample waits for half the longer window, for its own group and for the next.
LOOK_AHEAD_S = DIRECTION_WINDOW_S / 2 + 2 * _GROUP * _BLOCK_S


def remove_gravity(axes: Sequence[FloatArray], rate_hz: float, *, point_up: bool) -> FloatArray:
    """`Gravity` for a whole stretch."""
    gravity = Gravity(len(axes), rate_hz, point_up=point_up)
    return np.concatenate((gravity.update(axes), gravity.finish()))


class Gravity:
    """Gives the acceleration around the axes' slow means, however the stretch is cut into chunks.

    With `point_up`, that is the acceleration against gravity, however the sensor is turned.
    """

    def __init__(self, axis_count: int, rate_hz: float, *, point_up: bool) -> None:
        self._rate_hz, self._point_up = rate_hz, point_up
        self._block = max(round(_BLOCK_S * rate_hz), 1)
        window_s = DIRECTION_WINDOW_S if point_up else OFFSET_WINDOW_S
        self._reach = round(window_s * rate_hz / self._block / 2) + 2
        self._axes = [Backlog() for _ in range(axis_count)]
        self._means = [Backlog() for _ in range(axis_count)]
        # In blocks: how many were returned, and which is the first of the means.
        self._done = self._base = 0

    @property
    def count(self) -> int:
        return self._done * self._block + len(self._axes[0])

    def update(self, axes: Sequence[FloatArray]) -> FloatArray:
        for backlog, values in zip(self._axes, axes, strict=True):
            backlog.append(values)
        blocks = self.count // self._block
        # If the stretch ends in the next group, that one will overlap the last whole one.
        ready = (blocks // _GROUP - 1) * _GROUP - self._reach
        if ready <= self._done:
            return np.empty(0)
        values = self._without_gravity(ready * self._block, blocks * self._block)
        spent = max(ready - self._reach, 0) // _GROUP * _GROUP - self._base
        for axis, means in zip(self._axes, self._means, strict=True):
            axis.drop(len(values))
            means.drop(spent)
        self._done, self._base = ready, self._base + spent
        return values

    def finish(self) -> FloatArray:
        count = self.count
        self._block = max(min(self._block, count // _GROUP), 1)
        return self._without_gravity(count, count)

    def _without_gravity(self, stop: int, known: int) -> FloatArray:
        """The waiting samples before `stop`, judging by all before `known`."""
        block, first = self._block, self._done * self._block
        starts = np.arange(self._base * block, known, block) - first
        sizes = np.diff(starts, append=known - first).astype(np.float64)
        centres, blocks_per_s = starts + (sizes - 1) / 2, self._rate_hz / block
        sums = []
        for axis, means in zip(self._axes, self._means, strict=True):
            if len(new := starts[len(means) :]):
                totals = np.add.reduceat(axis.values[: known - first], new)
                means.append(totals / sizes[len(means) :])
            sums.append(_without_pulses(means.values) * sizes)
        up = np.ones((1, len(starts)))
        if self._point_up:
            up = np.array([_smooth(t, sizes, DIRECTION_WINDOW_S * blocks_per_s) for t in sums])
            up /= np.maximum(np.linalg.norm(up, axis=0), np.finfo(np.float64).tiny)
        at, vertical = np.arange(stop - first, dtype=np.float64), np.zeros(stop - first)
        for axis, total, share in zip(self._axes, sums, up, strict=True):
            offset = _smooth(total, sizes, OFFSET_WINDOW_S * blocks_per_s)
            moving = axis.values[: len(at)] - np.interp(at, centres, offset)
            vertical += moving * np.interp(at, centres, share) if self._point_up else moving
        return vertical


def _without_pulses(means: FloatArray) -> FloatArray:
    """Cut the blocks' means to their quartiles wherever a pulse drags their mean outside these.

    A drop changes the velocity for good. Counted as offset, that would lower its peak, tilt the
    vertical and leave a trough on either side. Vibration never moves the mean so far.
    """
    size = min(_GROUP, len(means))
    groups = np.minimum(np.arange(0, len(means), size), len(means) - size)[:, None] + np.arange(
        size
    )
    ordered = np.sort(means[groups], axis=1)
    low, high, mean = ordered[:, size // 4], ordered[:, -1 - size // 4], ordered.mean(axis=1)
    dragged = (mean < low) | (mean > high)
    resting = means.copy()
    resting[groups[dragged]] = means[groups[dragged]].clip(low[dragged, None], high[dragged, None])
    return resting


def _smooth(sums: FloatArray, sizes: FloatArray, width: float) -> FloatArray:
    """Hann-weighted means of blocks, over what there is near the ends."""
    half = max(round(width / 2), 1)
    reach = min(half, len(sums))
    window = np.cos(np.pi / 2 * np.arange(-reach, reach + 1) / (half + 1)) ** 2
    total, weight = (np.convolve(part, window)[reach:-reach] for part in (sums, sizes))
    return total / weight
