"""Ways of telling a sensor's bias in each drive, none of which needs a healthy reference."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.workflows.trends.history import History, mean, percentile
from unshaken.workflows.trends.sketch import ROWS

Reference = Literal["model", "neighbours", "gain", "rest", "centre"]

_MOST_NEIGHBOURS = 4
# A further neighbour must explain this share of what is left, and all together this of the whole.
_LEAST_GAIN, _LEAST_EXPLAINED = 0.08, 0.5
# A neighbour must be there in this share of the sensor's drives.
_LEAST_PRESENCE = 0.8
_RIDGE = 1e-5
_MOST_FITTED_ROWS = 16_000
_FEWEST_ROWS = ROWS // 4
# A sensor rests at its lowest value if this share of its readings lie this near, as a share of
# what the drive covers.
_REST_PERCENTILE, _LEAST_RESTING, _NEAR = 3, 0.05, 0.005
_FIRST_DRIVES = 5


@dataclass(frozen=True, eq=False)
class Witness:
    """One sensor's `bias` in each drive, in limits. Only a model knows where its zero is.

    `level` is the reading at which it looks, as a share of full scale. `leans_on` gives what a
    rise of 1 in each other sensor takes off the bias, where that is known. `duty` is how hard
    each drive worked the sensor, judging by those others.
    """

    sensor: int
    reference: Reference
    bias: FloatArray
    level: float
    leans_on: Mapping[int, float] = field(default_factory=dict)
    duty: FloatArray | None = None


def witnesses(history: History, sensor: int, without: Collection[int] = ()) -> list[Witness]:
    """All that can be said of a sensor without the help of those in `without`."""
    found = [by_model(history, sensor, without)]
    if _drives_repeat(history, sensor):
        found += [*_by_neighbours(history, sensor, without), _by_own_level(history, sensor)]
    return [witness for witness in found if witness]


def by_model(history: History, sensor: int, without: Collection[int]) -> Witness | None:
    """What the model found in each drive, unless one of `without` feeds its virtual sensor."""
    vouchers, bias = history.vouchers(sensor), history.model_bias[sensor]
    is_misled = any(other in vouchers for other in without)
    if np.isnan(bias).all() or is_misled or not _knows_the_season(history, sensor, vouchers):
        return None
    level = _level(history, sensor, history.medians[sensor])
    return Witness(sensor, "model", bias, level, duty=history.means[sensor] - bias)


def _level(history: History, sensor: int, readings: FloatArray) -> float:
    return float(np.nan_to_num(mean(readings) / (history.full_scales[sensor] or 1)))


def _drives_repeat(history: History, sensor: int) -> bool:
    """Where half of the other quantities never come back, as in a river, nor need this one."""
    others = [i for i, one in enumerate(history.sensors) if i != sensor and not one.is_temperature]
    return not others or history.wanders[others].mean() < 0.5


def _by_neighbours(history: History, sensor: int, without: Collection[int]) -> list[Witness]:
    """A virtual sensor learned from the movements within drives, each about its own mean.

    A bias that is steady for a drive is no such movement, so all drives can teach it, of every
    season and route, and however far a drift has come.
    """
    chosen = _neighbours(history, sensor, without)
    if not chosen or not _knows_the_season(history, sensor, chosen):
        return []
    inputs = history.levels[chosen] - mean(history.means[chosen])[:, None, None]
    products = [a * b for a, b in combinations_with_replacement(inputs, 2)]
    table = np.stack([*inputs, *products, history.levels[sensor]])
    complete = np.isfinite(table[:-1].sum(axis=0) + table[-1])
    complete &= complete.sum(axis=1, keepdims=True) >= _FEWEST_ROWS
    if not complete.any():
        return []
    table[:, ~complete] = np.nan
    means = mean(table)
    drives, moments = (a[:: complete.sum() // _MOST_FITTED_ROWS + 1] for a in np.nonzero(complete))
    weights = _robust_fit(table[:, drives, moments] - means[:, drives])
    expected = np.tensordot(weights, table[:-1], 1)
    errors, duty = table[-1] - expected, mean(expected)
    # Where drives differ by more than each covers, what is learned within them does not carry.
    if np.nanvar(duty) > np.nanvar(expected - duty[:, None]):
        return []
    slopes = dict(zip(chosen, weights.tolist(), strict=False))
    level = _level(history, sensor, history.medians[sensor])
    end = mean(duty) + history.full_scales[sensor] - mean(means[-1])
    return [
        Witness(sensor, "neighbours", percentile(errors, 50), level, slopes, duty),
        Witness(sensor, "gain", _line_at(end, errors, expected), 1, slopes, duty),
    ]


def _line_at(end: FloatArray, errors: FloatArray, expected: FloatArray) -> FloatArray:
    """Each drive's line through its errors, where the expected value is `end`."""
    moves, middle = expected - mean(expected)[:, None], percentile(errors, 50)[:, None]
    errors = np.clip(errors, middle - 1, middle + 1)
    slopes = mean(moves * errors) / (mean(moves**2) + _RIDGE)
    return mean(errors) + slopes * (end - mean(expected))


def _knows_the_season(history: History, sensor: int, helpers: Collection[int]) -> bool:
    """A temperature follows the weather, which only another temperature can allow for."""
    is_helped = any(history.sensors[helper].is_temperature for helper in helpers)
    return is_helped or not history.sensors[sensor].is_temperature


def _neighbours(history: History, sensor: int, without: Collection[int]) -> list[int]:
    """The few sensors that together predict this one best, or none if they do it poorly."""
    present = np.isfinite(history.means)
    usable = (present & present[sensor]).sum(axis=1) >= _LEAST_PRESENCE * present[sensor].sum()
    usable[[sensor, *without]] = False
    if not history.sensors[sensor].is_temperature:  # they would bring the seasons in
        usable &= [not other.is_temperature for other in history.sensors]
    left, chosen = history.covariance, list[int]()
    for _ in range(_MOST_NEIGHBOURS):
        gains = usable * left[sensor] ** 2 / (np.diag(left) + _RIDGE)
        best = int(np.argmax(gains))
        if gains[best] <= _LEAST_GAIN * (left[sensor, sensor] + _RIDGE):
            break
        chosen.append(best)
        usable[best] = False
        left = left - np.outer(left[best], left[best]) / (left[best, best] + _RIDGE)
    unexplained = (1 - _LEAST_EXPLAINED) * history.covariance[sensor, sensor]
    return chosen if left[sensor, sensor] < unexplained else []


def _robust_fit(table: FloatArray) -> FloatArray:
    """The weights that give the last row from the others, with Huber's loss."""
    inputs, target = table[:-1], table[-1]
    trust, ridge = np.ones(len(target)), _RIDGE * len(target) * np.eye(len(inputs))
    for _ in range(3):
        trusted = inputs * trust
        weights = np.linalg.lstsq(trusted @ inputs.T + ridge, trusted @ target)[0]
        errors = np.abs(target - weights @ inputs)
        usual = 2 * np.median(errors) + _RIDGE
        trust = usual / np.maximum(errors, usual)
    return np.asarray(weights, np.float64)


def _by_own_level(history: History, sensor: int) -> Witness | None:
    """A pedal rests at its stop, and a steering angle centres on zero, whatever the route."""
    if history.sensors[sensor].is_temperature:
        return None
    levels = history.levels[sensor]
    enough = np.isfinite(levels).sum(axis=1) >= _FEWEST_ROWS
    if not enough.any():
        return None
    ranks = _REST_PERCENTILE, 50, 100 - _REST_PERCENTILE
    floor, centre, top = (np.where(enough, percentile(levels, p), np.nan) for p in ranks)
    near = _NEAR * (top - floor)
    rests = (np.abs(levels - floor[:, None]) <= near[:, None]).mean(axis=1) >= _LEAST_RESTING
    if rests.sum() > enough.sum() / 2:
        floor[~rests] = np.nan
        return Witness(sensor, "rest", floor, _level(history, sensor, floor))
    first_floor, first_centre = (np.median(a[enough][:_FIRST_DRIVES]) for a in (floor, centre))
    return Witness(sensor, "centre", centre, 0) if abs(first_centre) < -first_floor / 4 else None
