"""What the segmenter sees of a sensor at each tick, in terms that fit any sensor."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unshaken.core.arrays import BoolArray, IntArray, runs
from unshaken.faults.default.ticks import Singles, Ticks

CUE_COUNT = 48
REST_LEVELS = 8
# The rows of `signs`.
SIGN_COUNT = 8
STEP, JUMP, PEAK, ROUGH, LEVEL_SCORE, STEP_SCORE, ROUGH_SCORE, STILL_FOR = range(SIGN_COUNT)
# Usual extremes are percentiles of the largest value in each spell of this many ticks.
_SPELL_TICKS = 64
USUAL_PERCENTILES = (50, 70, 85)
COMMON, TYPICAL, RARE = range(3)
# A change is abrupt at this many times the largest of the sensor's common ones.
ABRUPT = 1.5
_FEWEST_PAUSES = 60
_LEAST_USUAL = np.array([1e-4, 1e-4, 1e-4, 1e-4, 1, 1, 1, 1], np.float32)[:, None, None]
_RESTING_TICKS, _FEWEST_VISITS = 3, 3


class Expectation(NamedTuple):
    """The virtual sensors' `mean` and `sigma`, targets by sensors by ticks, and which hold."""

    mean: Singles
    sigma: Singles
    vouched: BoolArray

    def rows(self, chosen: list[int]) -> "Expectation":
        return Expectation(self.mean[:, chosen], self.sigma[:, chosen], self.vouched[chosen])


class Habits(NamedTuple):
    """What is ordinary for each sensor. The first axis of each array runs over the sensors.

    `usual` holds some percentiles of the extremes of each sign of trouble. `rest_levels` are values
    at which the sensor has stopped many times, and `rest_visits` the logarithm of how many.
    Elsewhere it seldom stops for over `pause` ticks.
    """

    usual: Singles
    rest_levels: Singles
    rest_visits: Singles
    resolution: Singles
    zero: Singles
    stillness: Singles
    pause: Singles

    def rows(self, chosen: list[int] | IntArray) -> "Habits":
        return Habits(*(array[chosen] for array in self))

    def rests_at(self, sensor: int, level: float, times: int = _FEWEST_VISITS) -> bool:
        near = np.abs(self.rest_levels[sensor] - level) < self.resolution[sensor] / 2 + 1e-6
        return bool((self.rest_visits[sensor, near] > np.log(times - 0.5)).any())


def signs(ticks: Ticks, expected: Expectation) -> Singles:
    """The signs of trouble, each as sensors by ticks."""
    observed = np.array([ticks.level, ticks.step, ticks.log_rough])
    level, step, rough = (observed - expected.mean) / expected.sigma
    scores = level * expected.vouched, step, rough * (rough > 0)
    trouble = np.array([ticks.step, ticks.jump, ticks.peak, ticks.rough, *scores, ticks.still_for])
    trouble *= ticks.present.astype(np.float32)
    return trouble


def cues(ticks: Ticks, expected: Expectation, habits: Habits) -> Singles:
    """Sensors by cues by ticks; all zero at a tick with no reading."""
    table = np.empty((len(ticks.level), CUE_COUNT, ticks.level.shape[1]), np.float32)
    rows = iter(table.swapaxes(0, 1))
    for wide in _wide_cues(ticks, expected, habits):
        np.arcsinh(wide, out=next(rows))
    for row, narrow in zip(rows, _narrow_cues(ticks, expected, habits), strict=True):
        row[:] = narrow
    table.swapaxes(1, 2)[~ticks.present] = 0
    return table


def _wide_cues(ticks: Ticks, expected: Expectation, habits: Habits) -> Iterator[ArrayLike]:
    """Those that span many orders of magnitude. One at a time, they stay in the cache."""
    trouble, level, (mean, _, vouched) = signs(ticks, expected), ticks.level, expected
    usual, _, rare = habits.usual.T[..., None]
    resolution, error = habits.resolution[:, None], (level - mean[0]) * vouched
    yield from trouble * (2 / rare)
    yield trouble[JUMP] / usual[JUMP]
    yield from trouble[[LEVEL_SCORE, STEP_SCORE]]
    yield trouble[STILL_FOR] / 2
    yield error * 50
    yield (error - np.concatenate([error[:, :1], error[:, :-1]], axis=1)) * 100
    yield (ticks.step - mean[1]) * 100
    yield ticks.step * 200
    yield ticks.peak * 100
    yield ticks.rough * 200
    yield ticks.peak / (ticks.around + (resolution + 1e-4))
    yield ticks.jump / (ticks.rough + (resolution + 1e-4)) / 2
    yield ticks.step * ((resolution > 1e-3) / (resolution + 1e-4) / 4)
    yield (level - level.clip(-0.5, 0.5)) * 100
    yield (level - habits.rest_levels[:, :1]) * 100 * (habits.rest_visits[:, :1] > 0)
    yield (level - habits.zero[:, None]) * 3
    yield level * 4
    yield mean[0] * 4 * vouched
    yield mean[1] * 100


def _narrow_cues(ticks: Ticks, expected: Expectation, habits: Habits) -> Iterator[ArrayLike]:
    mean, sigma, vouched = expected
    usual, _, rare = habits.usual.T[..., None]
    resolution = habits.resolution[:, None]
    near, visits = resolution / 2 + 1e-6, np.zeros_like(ticks.level)
    # The most visited level comes first, and so is written last.
    for rest in np.flatnonzero(habits.rest_visits.any(axis=0))[::-1]:
        is_there = np.abs(ticks.level - habits.rest_levels[:, rest, None]) < near
        np.copyto(visits, habits.rest_visits[:, rest, None], where=is_there)
    yield np.log(sigma[0] * 30) * vouched
    yield np.log(sigma[1] * 100) / 1.5
    yield (ticks.log_rough - mean[2]) / 2
    yield 2 * ticks.still
    yield np.abs(ticks.level - habits.zero[:, None]) < near
    yield visits / 2
    yield np.log(ticks.count.clip(1, 50)) / 2
    yield vouched
    yield 1
    yield from np.log(rare[[STEP, PEAK, ROUGH]] * 20) / 2
    yield from np.log(rare[LEVEL_SCORE:] / 4) / 1.5
    yield from np.log(rare[[STEP, PEAK]] / usual[[STEP, PEAK]])
    yield np.log(resolution * 1000 + 0.1) / 2
    yield 2 * habits.stillness[:, None]
    yield np.log(usual[STILL_FOR]) / 2


def learn_habits(
    healthy: Sequence[tuple[Ticks, Expectation]], resolution: Singles, zero: Singles
) -> Habits:
    """Percentiles and counts, which a few faults in the data do not move."""
    trouble = np.abs(np.concatenate([signs(*pair) for pair in healthy], axis=-1))
    present, level, still = (
        np.hstack([getattr(ticks, name) for ticks, _ in healthy])
        for name in ("present", "level", "still")
    )
    is_inner = np.hstack([np.arange(t.level.shape[1]) > _RESTING_TICKS for t, _ in healthy])
    usual = np.zeros((len(level), SIGN_COUNT, len(USUAL_PERCENTILES)), np.float32)
    rest_levels, rest_visits = np.zeros((2, len(level), REST_LEVELS), np.float32)
    pause = np.zeros(len(level), np.float32)
    for sensor in np.flatnonzero(present.any(axis=1)):
        own = trouble[:, sensor, present[sensor]]
        spell = int(np.clip(own.shape[1] // 12, 4, _SPELL_TICKS))
        extremes = np.maximum.reduceat(own, np.arange(0, own.shape[1], spell), axis=1)
        usual[sensor] = np.percentile(extremes, USUAL_PERCENTILES, axis=1).T
        # A stop that a stretch begins with may be the one that the stretch before ended with.
        stops = level[sensor, (trouble[STILL_FOR, sensor] == _RESTING_TICKS) & is_inner]
        values, visits = np.unique(stops, return_counts=True)
        best = np.argsort(-visits)[: min(REST_LEVELS, (visits >= _FEWEST_VISITS).sum())]
        rest_levels[sensor, : len(best)] = values[best]
        rest_visits[sensor, : len(best)] = np.log(np.minimum(visits[best], 50))
        flats = runs(own[STILL_FOR] > 0)
        elsewhere = ~np.isin(level[sensor, present[sensor]][flats[:, 0]], values[best])
        lengths = np.diff(flats[elsewhere]).ravel()
        padding = np.zeros(max(_FEWEST_PAUSES - len(lengths), 0))
        pause[sensor] = np.percentile(np.r_[lengths, padding], 95)
    usual = np.maximum(usual, _LEAST_USUAL[..., 0])
    usual[:, :4] = np.maximum(usual[:, :4], resolution[:, None, None])
    stillness = still.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    stillness = stillness.astype(np.float32)
    return Habits(usual, rest_levels, rest_visits, resolution, zero, stillness, pause)
