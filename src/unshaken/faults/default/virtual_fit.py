"""Fitting a virtual sensor to data that may hold a few faults."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray, IntArray
from unshaken.faults.default.descent import Descent
from unshaken.faults.default.layers import layer
from unshaken.faults.default.neighbours import Choice
from unshaken.faults.default.ticks import Singles
from unshaken.faults.default.virtual import (
    LEVEL,
    TARGETS,
    Design,
    Layers,
    LinearPart,
    VirtualSensor,
    forward,
    standardised,
)

FOLDS = 3
_BATCH = 128
# Errors are taken as Student's t with these degrees of freedom, so that outliers barely pull.
_FREEDOM = 4
_MEDIAN_ABSOLUTE_T = 0.74
_TARGET_WEIGHTS = np.array([[1], [0.7], [0.3]], np.float32)
_FEWEST_ROWS = 60
# An estimate of the level with over this share of a constant guess's error is not used.
_USEFUL_SHARE = 0.9


@dataclass(frozen=True)
class Effort:
    """How many rows and steps a network of `width` is trained on, at most, and how fast."""

    rows: int
    steps: int
    width: int
    rate: float = 0.012


class Lessons(NamedTuple):
    """A lane's described ticks from end to end, and the fold of each."""

    described: Singles
    present: BoolArray
    folds: IntArray


def fit_virtual_sensor(
    lessons: Lessons,
    sensor: int,
    choice: Choice,
    resolution: float,
    effort: Effort,
    rng: np.random.Generator,
) -> VirtualSensor:
    """`resolution` is the sensor's, as a share of its range."""
    rows = np.sort(rng.permutation(np.flatnonzero(lessons.present[sensor]))[: effort.rows])
    if len(rows) < _FEWEST_ROWS:
        choice, rows = Choice([], 0), rows if len(rows) else np.zeros(1, np.int64)
    neighbours = np.array(choice.neighbours, np.int64)
    near = lessons.described[neighbours].take(rows, axis=-1)
    known = lessons.present[neighbours].take(rows, axis=-1)
    targets, folds = lessons.described[sensor, :TARGETS].take(rows, axis=-1), lessons.folds[rows]
    centre, scale = near.mean(axis=-1).ravel(), near.std(axis=-1).ravel() + np.float32(1e-3)
    traits = standardised(near, known, centre, scale)
    unseen = [folds != fold if (folds != fold).any() else folds == fold for fold in range(FOLDS)]
    linear = _fit_linear(traits, known, targets, unseen)
    finest = min(0.4 * resolution, 0.1)
    floor = np.array([max(finest, 1e-3), max(finest, 3e-4), 0.1], np.float32)
    rest = np.array([_commonest(targets[LEVEL]), 0, targets[-1].min()], np.float32)

    steps = min(effort.steps, len(rows) // 4) if len(neighbours) else min(effort.steps, 60)
    count = min(steps * _BATCH, 4 * len(rows), effort.rows) + _BATCH
    # Each member may use only two thirds of what is drawn.
    drawn = np.resize(rng.permutation(len(rows)), max(count * FOLDS // (FOLDS - 1), len(rows)))
    usable = known[:, drawn] & _kept(len(drawn), len(neighbours), rng)
    design = linear.design(standardised(near.take(drawn, -1), usable, centre, scale), usable, None)
    batches = _batches(design, targets[:, drawn], [own[drawn] for own in unseen], count, rng)
    layers = _new_layers(design.inputs.shape[1], effort.width, rng)
    descent = Descent(layers, steps=steps, rate=effort.rate, decay=0.1)
    for index in np.resize(np.arange(len(batches)), steps):
        descent.step(_gradients(layers, *batches[index], rest, floor))

    ones = np.ones(TARGETS, np.float32)
    fitted = VirtualSensor(
        neighbours, choice.vouchers, 1.0, centre, scale, linear, layers, rest, floor, ones
    )
    return _calibrated(fitted, lessons, rows, targets)


def _batches(
    design: Design, targets: Singles, allowed: list[BoolArray], count: int, rng: np.random.Generator
) -> list[tuple[Design, Singles]]:
    """About `count` of the columns that are `allowed` to each member, in random order."""
    shape = count // _BATCH, _BATCH
    columns = [np.resize(rng.permutation(np.flatnonzero(own)), shape) for own in allowed]

    def batched(members: Iterable[Singles]) -> Singles:
        taken = [own.take(at, axis=-1) for own, at in zip(members, columns, strict=True)]
        return np.stack([own.swapaxes(0, 1) for own in taken], axis=1)

    designs = map(Design, *map(batched, design))
    return list(zip(designs, batched([targets] * FOLDS), strict=True))


def _calibrated(
    sensor: VirtualSensor, lessons: Lessons, rows: IntArray, targets: Singles
) -> VirtualSensor:
    """Hold the members against the folds that they never saw."""
    mean, sigma = sensor.expect(lessons.described, lessons.present, lessons.folds, rows)
    errors, level = np.abs(targets - mean), targets[LEVEL]
    stretch = np.maximum(np.median(errors / sigma, axis=1) / _MEDIAN_ABSOLUTE_T, 1)
    share = float(errors[LEVEL].mean() / (np.abs(level - np.median(level)).mean() + 1e-9))
    vouchers = max(sensor.vouchers, min(len(sensor.neighbours), 1)) if share < _USEFUL_SHARE else 0
    return replace(sensor, vouchers=vouchers, error_share=share, stretch=stretch.astype(np.float32))


def _commonest(levels: Singles) -> float:
    values, counts = np.unique(levels, return_counts=True)
    return float(values[counts.argmax()] if counts.max() > len(levels) / 50 else np.median(levels))


def _fit_linear(
    traits: Singles, known: BoolArray, targets: Singles, unseen: list[BoolArray]
) -> LinearPart:
    """Moments in which rows count less the worse they fit, and little if a neighbour is absent."""
    table = np.vstack([traits, targets], dtype=np.float64)
    complete = np.where(known.all(axis=0), 1.0, 1e-3)
    weights, ridge = complete / (1 + (traits**2).max(axis=0, initial=0) / 100), 10 / len(complete)
    for _ in range(2):
        mean, covariance = _moments(table, weights)
        whole = LinearPart(mean[None], covariance[None], ridge)
        errors = np.abs(whole.estimate(traits, known, None)[0, 0, LEVEL] - targets[LEVEL])
        weights = complete / (1 + (errors / (3 * np.percentile(errors, 75) + 1e-4)) ** 2)
    means, covariances = zip(
        *(_moments(table.compress(rows, axis=1), weights[rows]) for rows in unseen), strict=True
    )
    return LinearPart(np.stack(means), np.stack(covariances), ridge)


def _moments(table: FloatArray, weights: FloatArray) -> tuple[FloatArray, FloatArray]:
    shares = weights / weights.sum()
    mean = table @ shares
    centred = table - mean[:, None]
    centred *= np.sqrt(shares)
    return mean, centred @ centred.T


def _kept(count: int, neighbours: int, rng: np.random.Generator) -> BoolArray:
    """Hide neighbours in some rows, the best most often, to learn to do without faulty ones."""
    singly = ~np.eye(neighbours, dtype=bool)
    patterns = np.vstack([np.ones(neighbours, bool), singly, rng.random((4, neighbours)) < 0.6])
    odds = np.r_[12, 2 / (1 + np.arange(neighbours)), np.full(4, 0.45)]
    return patterns.T.repeat(rng.multinomial(count, odds / odds.sum()), axis=1)


def _new_layers(inputs: int, width: int, rng: np.random.Generator) -> Layers:
    first = rng.normal(0, 0.7 / np.sqrt(inputs), (FOLDS, inputs + 1, width))
    second = rng.normal(0, 1 / np.sqrt(width), (FOLDS, width + 1, width))
    last = np.zeros((FOLDS, width + 1, 3 * TARGETS))
    return Layers(*(weights.astype(np.float32) for weights in (first, second, last)))


def _gradients(
    layers: Layers, design: Design, targets: Singles, rest: Singles, floor: Singles
) -> list[Singles]:
    """Of the negative log likelihood, tempered so that the surest rows do not drown the others."""
    result = forward(layers, design, rest, floor)
    scores = (targets - result.mean) / result.sigma
    pull = (_FREEDOM + 1) / (_FREEDOM + scores * scores) * scores
    to_mean = -pull / np.sqrt(result.sigma * design.spread) * (1 - result.resting) * _TARGET_WEIGHTS
    to_sigma = (1 - pull * scores) * (1 - floor[:, None] / result.sigma) * _TARGET_WEIGHTS
    to_resting = to_mean * 3 * result.resting * (rest[:, None] - result.moving)
    slope = np.concatenate([to_mean * design.spread, 2 * to_sigma, to_resting], axis=1)
    gradients = []
    for weights, hidden in zip(layers[:0:-1], result.hidden[::-1], strict=True):
        is_active = hidden > 0
        gradients.append(_to_weights(hidden * is_active, slope))
        slope = layer(slope, weights[:, :-1].mT)
        slope *= is_active
    return [_to_weights(design.inputs, slope), *gradients[::-1]]


def _to_weights(inputs: Singles, slope: Singles) -> Singles:
    return np.concatenate([inputs @ slope.mT, np.einsum("mot->mo", slope)[:, None]], axis=1)
