"""Planting faults in healthy data, for the segmenter to learn from."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray
from unshaken.core.findings import FaultKind
from unshaken.dsp.noise import log_uniform
from unshaken.faults.default.cues import cues
from unshaken.faults.default.feed import Samples
from unshaken.faults.default.panel import Lesson, Panel
from unshaken.faults.default.segmenter import HEALTHY, IGNORED, KINDS, Examples
from unshaken.faults.default.ticks import summarise
from unshaken.faults.default.virtual import describe
from unshaken.faults.injection import SensorScale, distort
from unshaken.faults.traits import Traits

Generator = np.random.Generator

# In the order of KINDS. The subtle kinds need more examples.
_KIND_ODDS = np.array([4, 1.5, 2.5, 4.5, 3, 3, 2.2, 1.2])
_PAUSE_TICKS = (25, 300)
_SIZES = (0.035, 0.5)
# An error that never reaches this share of the range is no fault.
_LEAST_ERROR = 0.012
# How often a fault also misleads the neighbours' virtual sensors, and how often it is hidden from
# them, as it is once it has been found. Otherwise they see the truth.
_MISLEADS, _HIDDEN = 0.2, 0.1
# A short fault counts as if it lasted this many ticks.
_LEAST_WEIGHT_TICKS = 6


def make_examples(
    panel: Panel,
    lesson: Lesson,
    rng: Generator,
    *,
    truth: Iterable[Traits] | None = None,
    doubted: BoolArray | None = None,
) -> Examples:
    """One copy of `lesson` with faults in every sensor, sized by the ranges in `truth`.

    Ticks in `doubted` may hold real faults, and teach nothing.
    """
    lane, stretch = panel.lane, lesson.stretch
    shape = len(lane.sensors), len(stretch)
    labels, weights = np.full(shape, HEALTHY, np.int8), np.ones(shape, np.float16)
    hidden = np.zeros((len(lane.channels), len(stretch)), bool)
    faulty, seen = list(stretch.samples), list(stretch.samples)
    for sensor, traits in enumerate(truth or lane.sensors):
        samples = stretch.samples[sensor]
        faulty[sensor] = samples._replace(values=samples.values.copy())
        seen[sensor] = samples._replace(values=samples.values.copy())
        for kind, start, stop, readings in _faults(samples, traits, rng):
            rows = samples.of_ticks(start, stop)
            faulty[sensor].values[rows] = readings
            labels[sensor, start:stop] = KINDS.index(kind)
            weights[sensor, start:stop] = max(_LEAST_WEIGHT_TICKS / (stop - start), 1)
            if (fate := rng.random()) < _MISLEADS:
                seen[sensor].values[rows] = readings
            elif fate < _MISLEADS + _HIDDEN:
                hidden[sensor, max(start - 1, 0) : stop + 1] = True
    others = summarise(replace(stretch, samples=tuple(seen)), lane)
    own = panel.own(summarise(replace(stretch, samples=tuple(faulty)), lane))
    expected = panel.expect(describe(others), others.present & ~hidden, lesson.folds)
    ignored = ~own.present if doubted is None else ~own.present | doubted
    labels[ignored], weights[ignored] = IGNORED, 0
    table = cues(own, expected, panel.habits)
    # Where one sensor's ticks end and the next one's begin, the segmenter sees a dropout.
    table[..., 0], weights[:, 0] = 0, 0
    flat = table.mT.astype(np.float16, order="C").reshape(labels.size, -1)
    return Examples(flat, labels.ravel(), weights.ravel())


def joined(parts: Iterable[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _faults(
    samples: Samples, traits: Traits, rng: Generator
) -> Iterable[tuple[FaultKind, int, int, FloatArray]]:
    scale = SensorScale(traits.low, traits.high, traits.resolution)
    least, count = max(_LEAST_ERROR * traits.span, 2.5 * traits.resolution), len(samples.bounds) - 1
    start = int(rng.integers(_PAUSE_TICKS[1])) if count > _PAUSE_TICKS[1] else 0
    while start < count:
        kind = KINDS[rng.choice(len(KINDS), p=_KIND_ODDS / _KIND_ODDS.sum())]
        is_brief = kind == "spike" and rng.random() < 0.35
        length = round(log_uniform(0.7, 5, rng) if is_brief else _length(kind, rng))
        stop = min(start + length, count)
        true = samples.values[samples.of_ticks(start, stop)]
        if len(true) > (0 if is_brief else 2):
            size = max(log_uniform(*_SIZES, rng), 2 * traits.resolution / traits.span)
            if is_brief:
                readings = _glitch(true, length, scale, rng)
            elif kind == "unknown":
                readings = _oddity(true, size * scale.span, scale, rng)
            else:
                readings = _distorted(true, kind, scale, size, rng)
            if np.abs(readings - true).max() >= least:
                yield kind, start, stop, readings
                start = stop + int(log_uniform(*_PAUSE_TICKS, rng))
        start += _PAUSE_TICKS[0]


def _length(kind: FaultKind, rng: Generator) -> float:
    if rng.random() < 0.05:
        return log_uniform(100, 600, rng)
    shortest, longest = {"drift": (22, 130), "hard_over": (4, 60)}.get(kind, (13, 90))
    return log_uniform(shortest, longest, rng)


def _distorted(
    true: FloatArray, kind: FaultKind, scale: SensorScale, size: float, rng: Generator
) -> FloatArray:
    if kind == "gain" and rng.random() < 0.6:
        factor = 1 + rng.choice([-1, 1]) * log_uniform(0.08, 0.5, rng)
        return scale.misread(true, lambda values, _: factor * values)
    # A drift's size is its last error, which is twice its mean.
    return distort(true, kind, scale, rng, size=1.4 * size if kind == "drift" else size)


def _glitch(true: FloatArray, ticks: int, scale: SensorScale, rng: Generator) -> FloatArray:
    """One wild sample, or a few in a row that leave the signal as abruptly as they rejoin it."""
    height = rng.choice([-1, 1]) * log_uniform(0.025, 4, rng) * scale.span
    error = height * rng.uniform(rng.uniform(0.3, 1), 1, len(true))
    if len(true) > ticks:
        first = rng.integers(len(true) // ticks)
        width = 1 if ticks == 1 or rng.random() < 0.5 else 2
        struck = np.zeros(len(true), bool)
        struck[first : first + width] = struck[-1 - first] = True
        error *= struck if ticks > 1 else np.arange(len(true)) == first
    return scale.misread(true, lambda values, _: values + error)


def _oddity(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    """Faults of no named kind: hum, wander, mirroring, delay, a probe out of place, a stuck bit."""
    phase = np.linspace(0, 2 * np.pi, len(true))
    variant = rng.integers(7)
    if variant == 0:
        odd = true + error * np.sin(phase * rng.uniform(2, max(len(true) / 8, 3)))
    elif variant == 1:
        odd = true + error * np.cumsum(rng.normal(0, 2, len(true))) / np.sqrt(len(true))
    elif variant == 2:
        odd = scale.low + scale.high - true
    elif variant == 3:
        odd = true[np.maximum(np.arange(len(true)) - len(true) // 4, 0)]
    elif variant < 6:
        wavering = np.interp(phase, np.linspace(0, 2 * np.pi, 6), rng.uniform(0.3, 1, 6))
        odd = true + rng.choice([-1, 1]) * log_uniform(1, 8, rng) * error * wavering
    else:
        odd = true + error * (np.sin(phase * rng.uniform(2, 5)) > 0) * rng.choice([-1, 1])
    return scale.misread(true, lambda *_: odd)
