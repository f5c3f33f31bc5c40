"""How much each link fluctuates in each step, as a multiple of its quiet level.

Each direction and radio channel has its own level and its own quiet variance, so a change of
channel is no motion.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.kernels import kernel
from unshaken.presence.intake import Block
from unshaken.presence.readings import Measure

# RSSI comes in whole dB. A level between two of them flips with this variance, nobody moving.
NOISE_FLOOR_DB2 = 0.25
# A ready fluctuation has a unit of its own, so its floor is this share of its first quiet level.
READY_FLOOR = 0.25
# What a ready fluctuation is taken to rest on.
READY_FREEDOM = 5.0
_SMALLEST = 1e-9
# In calm steps: how long a level and an uncalibrated quiet variance remember.
_LEVEL_MEMORY, _QUIET_MEMORY = 60, 600
# The steps that a stream without any calibration listens before it counts.
_WARM_UP = 10
# A step is calm within this many deviations of quiet. Any other raises an uncalibrated quiet level
# a little, so that one that began too low recovers.
_CALM_DEVIATIONS, _CREEP = 3.0, 0.3
_LEVEL, _PREVIOUS, _QUIET, _FLOOR, _LEVEL_STEPS, _QUIET_STEPS = range(6)


@dataclass(frozen=True, eq=False)
class Baselines:
    """An empty site's levels and quiet variances, by channel, link and direction. NaN: unknown."""

    channels: tuple[str, ...]
    levels_dbm: FloatArray
    quiet: FloatArray

    @classmethod
    def unknown(cls, link_count: int) -> "Baselines":
        return cls((), *np.empty((2, 0, link_count, 2)))


class Metered(NamedTuple):
    """By step and link. `freedom` is zero, and `traces` are NaN, where nothing was heard.

    A trace is the mean of the link's latest readings, and repeats exactly if they are stuck.
    `shifts_db` has a third axis, for how far each channel's level is from the empty site's.
    """

    fluctuations: FloatArray
    freedom: FloatArray
    traces: FloatArray
    shifts_db: FloatArray


class Meter:
    """Follows slow changes of level, and learns the quiet levels that `baselines` lacks."""

    def __init__(self, baselines: Baselines, *, with_shifts: bool) -> None:
        quiet = baselines.quiet
        self._links = quiet.shape[1]
        self._shift_channels = len(baselines.channels) if with_shifts else 0
        # Until it knows better, a new channel is taken to be as noisy as the link's worst.
        self._fresh = np.zeros((self._links, 2, _QUIET_STEPS + 1))
        self._fresh[..., [_LEVEL, _PREVIOUS]] = np.nan
        worst = np.nan_to_num(quiet).max(axis=(0, 2), initial=0)[:, None]
        self._fresh[..., _QUIET], self._fresh[..., _QUIET_STEPS] = worst, _WARM_UP * (worst > 0)
        self._state = np.repeat(self._fresh[None], len(quiet), axis=0)
        known = np.isfinite(quiet)
        self._state[known, _QUIET], self._state[known, _QUIET_STEPS] = quiet[known], math.inf
        self._state[..., _LEVEL] = baselines.levels_dbm
        # The furniture may have moved since, so a calibrated level soon gives way.
        self._state[..., _LEVEL_STEPS] = _WARM_UP * np.isfinite(baselines.levels_dbm)

    def measure(self, block: Block, measure: Measure) -> Metered:
        channels = int(block.streams.max(initial=0)) // (2 * self._links) + 1
        if (more := channels - len(self._state)) > 0:
            self._state = np.concatenate([self._state, np.repeat(self._fresh[None], more, axis=0)])
        shape = len(block.steps), self._links
        found = Metered(
            np.zeros(shape),
            np.zeros(shape),
            np.full(shape, np.nan),
            np.full((*shape, self._shift_channels), np.nan),
        )
        starts = np.searchsorted(block.rows, np.arange(len(block.steps) + 1))
        state = self._state.reshape(-1, _QUIET_STEPS + 1)
        _measure(starts, block.streams, block.values, measure == "fluctuation", state, *found)
        return found


@kernel
def _measure(
    starts: IntArray,
    streams: IntArray,
    values: FloatArray,
    are_ready: bool,
    state: FloatArray,
    fluctuations: FloatArray,
    freedom: FloatArray,
    traces: FloatArray,
    shifts: FloatArray,
) -> None:
    links = fluctuations.shape[1]
    channels = len(state) // (2 * links)
    count, mean, squares = np.zeros(len(state)), np.zeros(len(state)), np.zeros(len(state))
    degrees = np.zeros(len(state))
    for step in range(len(starts) - 1):
        for reading in range(starts[step], starts[step + 1]):
            stream = streams[reading]
            off = values[reading] - mean[stream]
            count[stream] += 1
            mean[stream] += off / count[stream]
            squares[stream] += off * (values[reading] - mean[stream])
        for link in range(links):
            total = counted = heard = 0.0
            for channel in range(channels):
                shift = weight = 0.0
                for direction in range(2):
                    stream = (channel * links + link) * 2 + direction
                    if count[stream]:
                        heard += 1
                        if are_ready:
                            degrees[stream] = READY_FREEDOM
                            squares[stream] = READY_FREEDOM * mean[stream]
                        else:
                            degrees[stream] = count[stream] - 1
                            if not math.isnan(state[stream, _LEVEL]):
                                off = mean[stream] - state[stream, _LEVEL]
                                shift, weight = shift + count[stream] * off, weight + count[stream]
                                # A mean near the last step's is a door left open, and no motion.
                                moved = abs(mean[stream] - state[stream, _PREVIOUS])
                                squares[stream] += (
                                    count[stream] * (moved if moved < abs(off) else off) ** 2
                                )
                                degrees[stream] += 1
                        if state[stream, _QUIET_STEPS] >= _WARM_UP:
                            total += squares[stream] / state[stream, _QUIET]
                            counted += degrees[stream]
                if weight and channel < shifts.shape[2]:
                    shifts[step, link, channel] = shift / weight
            if not heard:
                continue
            is_calm = True
            if counted:
                fluctuations[step, link], freedom[step, link] = total / counted, counted
                is_calm = total / counted < 1 + _CALM_DEVIATIONS * math.sqrt(2 / counted)
            latest = known = 0.0
            for channel in range(channels):
                for direction in range(2):
                    stream = (channel * links + link) * 2 + direction
                    if count[stream]:
                        state[stream, _PREVIOUS] = mean[stream]
                        _follow_level(state, stream, mean[stream], is_calm)
                        if degrees[stream] and state[stream, _QUIET_STEPS] < math.inf:
                            variance = squares[stream] / degrees[stream]
                            _follow_quiet(state, stream, variance, is_calm, are_ready)
                        count[stream] = mean[stream] = squares[stream] = 0
                    if not math.isnan(state[stream, _PREVIOUS]):
                        latest, known = latest + state[stream, _PREVIOUS], known + 1
            traces[step, link] = latest / known


@kernel
def _follow_level(state: FloatArray, stream: int, mean: float, is_calm: bool) -> None:
    if math.isnan(state[stream, _LEVEL]):
        state[stream, _LEVEL], state[stream, _LEVEL_STEPS] = mean, 1
    elif is_calm:
        steps = state[stream, _LEVEL_STEPS] = min(state[stream, _LEVEL_STEPS] + 1, _LEVEL_MEMORY)
        state[stream, _LEVEL] += (mean - state[stream, _LEVEL]) / steps


@kernel
def _follow_quiet(
    state: FloatArray, stream: int, variance: float, is_calm: bool, is_ready: bool
) -> None:
    steps = state[stream, _QUIET_STEPS] = min(state[stream, _QUIET_STEPS] + 1, _QUIET_MEMORY)
    quiet = state[stream, _QUIET]
    quiet += (variance - quiet if is_calm or steps <= _WARM_UP else _CREEP * quiet) / steps
    if steps >= _WARM_UP:
        if not state[stream, _FLOOR]:
            state[stream, _FLOOR] = READY_FLOOR * quiet + _SMALLEST if is_ready else NOISE_FLOOR_DB2
        quiet = max(quiet, state[stream, _FLOOR])
    state[stream, _QUIET] = quiet
