"""The course of a bias over the drives: level, then perhaps a ramp, between steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray

FEWEST_DRIVES = 6
# In limits: the smallest change that matters, and the finest that drives are taken to agree.
LEAST_CHANGE, _LEAST_SCATTER = 0.15, 0.005
# In standard errors. Every onset of every sensor is a chance to be wrong, so this is high.
LEAST_CERTAINTY = 6.0
_OUTLIER_SCATTERS, _STEP_SCATTERS = 4, 5
_FEWEST_RISING, _FEWEST_BESIDE_STEP, _STEPS_TRIED = 4, 2, 3
_DRAWS, _INTERVAL = 4000, (10, 50, 90)
_FROM_THE_START = 0.3

# Draws so many factors by which a drift may really be larger than it was measured.
Doubt = Callable[[np.random.Generator, int], FloatArray]


class Effect(NamedTuple):
    size: float
    error: float

    @property
    def certainty(self) -> float:
        return abs(self.size) / self.error


class Ramps(NamedTuple):
    """Each way that a ramp may have run: one row of `shapes` each, rising from 0 to 1."""

    shapes: FloatArray
    per_drive: FloatArray
    prior: FloatArray
    sizes: FloatArray
    misfits: FloatArray


@dataclass(frozen=True, eq=False)
class Course:
    """`fitted` is the bias without its scatter, and NaN in drives that were left out.

    `steps` are the first drives at a new level. `onset` is the last drive before a drift that is
    still going on, which has `grown` so far since.
    """

    fitted: FloatArray
    scatter: float
    steps: tuple[int, ...]
    onset: int | None
    grown: float

    @property
    def shape(self) -> FloatArray:
        """`fitted`, scaled to span 1."""
        return self.fitted / (np.nanmax(self.fitted) - np.nanmin(self.fitted) or 1)

    @property
    def changes(self) -> bool:
        return bool(self.steps) or self.onset is not None


def course_of(bias: FloatArray, clocks: FloatArray) -> Course | None:
    """None with too few drives. Each row of `clocks` is a measure of age, in usual drives."""
    if np.isfinite(bias).sum() < FEWEST_DRIVES:
        return None
    kept = np.flatnonzero(_are_usual(bias))
    values, ages = bias[kept], clocks[:, kept]
    scatter = _scatter(values)
    edges = [0, *_steps(values, ages, scatter), len(values)]
    fitted, onset, grown = np.full(len(bias), np.nan), None, 0.0
    for first, stop in pairwise(edges):
        part = values[first:stop]
        shape = _best_shape(part, ages[:, first:stop])
        rise = effect(part, shape)
        rises = abs(rise.size) >= LEAST_CHANGE and rise.certainty >= LEAST_CERTAINTY
        grown = rise.size if rises else 0.0
        onset = int(kept[first + np.argmax(shape > 0) - 1]) if rises else None
        fitted[kept[first:stop]] = part.mean() + grown * (shape - shape.mean())
    return Course(fitted, scatter, tuple(kept[edges[1:-1]].tolist()), onset, grown)


def effect(bias: FloatArray, shape: FloatArray, besides: Sequence[FloatArray] = ()) -> Effect:
    """How much of `shape` is in `bias`, beyond what the series `besides` explain."""
    table = np.column_stack([shape, np.ones(len(bias)), *besides, bias])
    table = table[np.isfinite(table).all(axis=1)]
    design, values = table[:, :-1], table[:, -1]
    freedom = len(values) - design.shape[1] - 1  # the shape was itself fitted
    if freedom < 1 or not np.ptp(design[:, 0]):
        return Effect(0.0, np.inf)
    solver = np.linalg.pinv(design)
    variance = _variance(values - design @ (solver @ values), freedom)
    return Effect(float(solver[0] @ values), float(np.sqrt(variance * solver[0] @ solver[0])))


def drives_left(
    bias: FloatArray, clocks: FloatArray, course: Course, doubt: Doubt | None = None
) -> FloatArray:
    """The usual drives from the last one until a drift reaches ±1: earliest, likeliest, latest."""
    kept = np.flatnonzero(np.isfinite(course.fitted))
    kept = kept[kept >= max(course.steps, default=0)]
    values, ramps = bias[kept], _ramps(bias[kept], clocks[:, kept])
    freedom = max(len(values) - 3, 2)
    best = np.argmin(ramps.misfits)
    misfit = values - values.mean() - ramps.sizes[best] * _centred(ramps.shapes)[best]
    variance = _variance(misfit, freedom)
    odds = ramps.prior * np.exp((ramps.misfits[best] - ramps.misfits) / variance / 2)
    random = np.random.default_rng(0)
    drawn = random.choice(len(odds), _DRAWS, p=odds / odds.sum())
    errors = np.sqrt(variance / (_centred(ramps.shapes) ** 2).sum(axis=1))
    sign = np.sign(course.grown)
    grown = sign * ramps.sizes[drawn] + errors[drawn] * random.standard_t(freedom, _DRAWS)
    grown = np.maximum(grown * (doubt(random, _DRAWS) if doubt else 1), LEAST_CHANGE / 10)
    left = (1 - sign * course.fitted[kept[0]] - grown) / (grown * ramps.per_drive[drawn])
    return np.percentile(left, _INTERVAL) - (clocks[0, -1] - clocks[0, kept[-1]])


def _variance(misfit: FloatArray, freedom: int) -> float:
    """Of one drive, widened where neighbouring drives err alike and so count for less."""
    squares = misfit @ misfit + freedom * _LEAST_SCATTER**2
    alike = np.clip(misfit[1:] @ misfit[:-1] / squares + 1 / len(misfit), 0, 0.95)
    return float(squares / freedom * (1 + alike) / (1 - alike))


def _scatter(values: FloatArray) -> float:
    """From drive to drive, which neither a ramp nor a step or two changes."""
    moves = np.diff(values)
    # Four in five moves of a Gaussian series are under 1.81 of its deviations.
    return max(float(np.percentile(np.abs(moves - np.median(moves)), 80)) / 1.81, _LEAST_SCATTER)


def _are_usual(bias: FloatArray) -> BoolArray:
    """Whether each drive has a value that does not stand alone, far from those beside it."""
    usual = np.isfinite(bias)
    values = bias[usual]
    padded = np.r_[3 * values[1] - 2 * values[2], values, 3 * values[-2] - 2 * values[-3]]
    middle = np.median(np.lib.stride_tricks.sliding_window_view(padded, 3), axis=1)
    usual[usual] = np.abs(values - middle) <= _OUTLIER_SCATTERS * _scatter(values)
    return usual


def _centred(shapes: FloatArray) -> FloatArray:
    return shapes - shapes.mean(axis=-1, keepdims=True)


def _ramps(values: FloatArray, ages: FloatArray) -> Ramps:
    onsets = max(len(values) - _FEWEST_RISING, 1)
    since = np.maximum(ages[:, None, :] - ages[:, :onsets, None], 0).reshape(-1, len(values))
    prior = np.tile(np.r_[_FROM_THE_START * onsets + 1, np.ones(onsets - 1)], len(ages))
    runs = since[:, -1] > 0
    shapes = since[runs] / since[runs, -1:]
    centred, values = _centred(shapes), _centred(values)
    sizes = centred @ values / (centred**2).sum(axis=1)
    misfits = values @ values - sizes * (centred @ values)
    return Ramps(shapes, 1 / since[runs, -1], prior[runs], sizes, misfits)


def _best_shape(values: FloatArray, ages: FloatArray) -> FloatArray:
    if len(values) <= _FEWEST_RISING:
        return np.zeros(len(values))
    ramps = _ramps(values, ages)
    return ramps.shapes[np.argmin(ramps.misfits)]


def _smooth(values: FloatArray, ages: FloatArray) -> FloatArray:
    shape = _centred(_best_shape(values, ages))
    return values.mean() + shape * (shape @ values / (shape @ shape or 1))


def _steps(values: FloatArray, ages: FloatArray, scatter: float) -> list[int]:
    """Where the series is best cut, for as long as two parts fit it clearly better than one."""
    count = len(values)
    cuts = np.arange(_FEWEST_BESIDE_STEP, count - _FEWEST_BESIDE_STEP + 1)
    if not len(cuts):
        return []
    leaps = np.abs(values[cuts] + values[cuts + 1] - values[cuts - 1] - values[cuts - 2])
    plain_gains = np.cumsum(_centred(values))[cuts - 1] ** 2 * count / (cuts * (count - cuts))
    whole = np.sum((values - _smooth(values, ages)) ** 2)
    plain = int(cuts[np.argmax(plain_gains)])
    gains = {}
    for cut in {plain, *cuts[np.argsort(leaps)[-_STEPS_TRIED:]].tolist()}:
        before, after = _smooth(values[:cut], ages[:, :cut]), _smooth(values[cut:], ages[:, cut:])
        if abs(after[0] - before[-1]) >= max(LEAST_CHANGE, _STEP_SCATTERS * scatter):
            gains[cut] = whole - np.sum((values - np.r_[before, after]) ** 2)
    if gains and max(gains.values()) >= (_STEP_SCATTERS * scatter) ** 2:
        cut = max(gains, key=gains.__getitem__)
        later = _steps(values[cut:], ages[:, cut:], scatter)
        return [*_steps(values[:cut], ages[:, :cut], scatter), cut, *(cut + s for s in later)]
    # A step too small to stand out between two drives must not pass for a ramp.
    leap = effect(values, (np.arange(count) >= plain).astype(float))
    is_clear = abs(leap.size) >= LEAST_CHANGE and leap.certainty >= LEAST_CERTAINTY
    return [plain] if is_clear and np.var(values) * count - plain_gains.max() < whole else []
