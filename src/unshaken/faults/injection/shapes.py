"""What each kind of fault does to a stretch of readings. Every call draws another variant."""

from collections.abc import Callable

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray
from unshaken.core.errors import require_choice
from unshaken.core.findings import FaultKind
from unshaken.faults.injection.scale import SensorScale
from unshaken.faults.results import DEFAULT_LIMIT, FAILED_SPIKE_SHARE, WEAR_KINDS

Generator = np.random.Generator
Shape = Callable[[FloatArray, float, SensorScale, Generator], FloatArray]

DEFAULT_SIZE = DEFAULT_LIMIT


def distort(
    values: FloatArray,
    kind: FaultKind,
    scale: SensorScale,
    rng: Generator,
    *,
    size: float = DEFAULT_SIZE,
) -> FloatArray:
    """A copy of `values` that is faulty from end to end.

    `size` is the error as a share of the range: a drift's at its end, the deviation of erratic
    noise, the least height of a spike, an offset, and the largest error of a wrong gain or of
    clipping. Hard-over, stuck and dropout faults have no size.
    """
    require_choice("the kind of fault", kind, INJECTABLE_KINDS)
    return scale.misread(values, lambda true, _: _SHAPES[kind](true, size * scale.span, scale, rng))


def wear(
    values: FloatArray,
    kind: FaultKind,
    worn: FloatArray,
    scale: SensorScale,
    rng: Generator,
    *,
    size: float = DEFAULT_SIZE,
) -> FloatArray:
    """A copy of `values` from a sensor that is `worn` from 0 (sound) to 1 (failed) at each sample.

    At failure a drift, or the deviation of erratic noise, is `size` times the range, or one
    update in five is a spike.
    """
    require_choice("the kind of wear", kind, WEAR_KINDS)
    error = size * scale.span

    def errors(share: FloatArray) -> FloatArray:
        if kind == "drift":
            return _sign(rng) * error * share
        if kind == "erratic":
            return error * share * _noise(len(share), rng)
        struck = rng.random(len(share)) < FAILED_SPIKE_SHARE * share
        return struck * _spike_heights(len(share), error, rng)

    return scale.misread(values, lambda true, updates: true + errors(worn[updates]))


def _sign(rng: Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


def _progress(count: int) -> FloatArray:
    return np.arange(1, count + 1) / count


def _noise(count: int, rng: Generator) -> FloatArray:
    """Unit deviation: Gaussian, uniform, heavy-tailed or slightly smooth."""
    variant = rng.random()
    if variant < 0.55:
        return rng.standard_normal(count)
    if variant < 0.7:
        return rng.uniform(-np.sqrt(3), np.sqrt(3), count)
    if variant < 0.85:
        return rng.laplace(0, np.sqrt(0.5), count)
    white, carried = rng.standard_normal(count + 1), rng.uniform(0.2, 0.7)
    return (white[1:] + carried * white[:-1]) / np.hypot(1, carried)


def _bouts(count: int, rng: Generator) -> BoolArray:
    """When the fault acts: mostly throughout, sometimes with short let-ups like a loose contact."""
    acting = np.ones(count, bool)
    if count >= 20 and rng.random() < 0.2:
        for start in rng.integers(count // 5, count - count // 5, rng.integers(1, 4)):
            acting[start : start + rng.integers(1, min(count // 8, 6) + 1)] = False
    return acting


def _spike_heights(count: int, error: float, rng: Generator) -> FloatArray:
    upward = rng.choice([1.0, 0.5, 0.0], p=[0.45, 0.35, 0.2])
    signs = np.where(rng.random(count) < upward, 1.0, -1.0)
    return signs * error * rng.uniform(1, rng.uniform(1.2, 4), count)


def _drift(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    growth, variant = _progress(len(true)), rng.random()
    if variant < 0.3:
        growth = growth ** np.exp(rng.uniform(-0.5, 0.8))
    elif variant < 0.4:
        bend = rng.uniform(1, 3)
        growth = np.expm1(-bend * growth) / np.expm1(-bend)
    elif variant < 0.55:
        growth = np.cumsum(rng.gamma(min(20 / len(true), 1), size=len(true)) + 1e-9)
        growth /= growth[-1]
    return true + _sign(rng) * error * growth


def _hard_over(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    beyond = scale.span * rng.uniform(0.02, rng.choice([0.3, 1.0]))
    rail = scale.high + beyond if rng.random() < 0.65 else scale.low - beyond
    return np.where(_bouts(len(true), rng), rail, true)


def _erratic(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    swell = 0.5 + 0.8 * _progress(len(true)) if rng.random() < 0.25 else 1.0
    return true + error * swell * _noise(len(true), rng) * _bouts(len(true), rng)


def _spike(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    struck = rng.random(len(true)) < rng.uniform(0.04, 0.22)
    struck[[0, -1]] = True
    struck[1:-1] &= ~struck[:-2]
    return true + struck * _spike_heights(len(true), error, rng)


def _stuck(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    elsewhere = scale.low + scale.span * rng.uniform(0.1, 0.9)
    return np.full(len(true), true[0] if rng.random() < 0.75 else elsewhere)


def _offset(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    return true + _sign(rng) * error * _bouts(len(true), rng)


def _gain(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    # Capped, so that a sensor which reads next to nothing is not given an absurd gain.
    change = error / max(np.abs(true).max(), 1.25 * error)
    return true * (1 + _sign(rng) * change)


def _clipping(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    middle = np.median(true)
    if true.max() - middle >= middle - true.min():
        return np.minimum(true, max(true.max() - error, middle))
    return np.maximum(true, min(true.min() + error, middle))


def _dropout(true: FloatArray, error: float, scale: SensorScale, rng: Generator) -> FloatArray:
    return np.where(_bouts(len(true), rng), np.nan, true)


_SHAPES: dict[FaultKind, Shape] = {
    "drift": _drift,
    "hard_over": _hard_over,
    "erratic": _erratic,
    "spike": _spike,
    "stuck": _stuck,
    "offset": _offset,
    "gain": _gain,
    "clipping": _clipping,
    "dropout": _dropout,
}
INJECTABLE_KINDS: tuple[FaultKind, ...] = tuple(_SHAPES)
