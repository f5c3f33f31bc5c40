"""The random signals and draws that the simulators share."""

import numpy as np

from unshaken.core.arrays import FloatArray


def wander(count: int, samples_per_change: float, rng: np.random.Generator) -> FloatArray:
    """A smooth random signal with a deviation near one."""
    position = np.arange(count) / samples_per_change
    knot = position.astype(np.int64)
    heights, part = rng.standard_normal(knot[-1] + 2), position - knot
    return heights[knot] + np.diff(heights)[knot] * part * part * (3 - 2 * part)


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    """A draw that is evenly spread on a logarithmic scale."""
    return float(low * (high / low) ** rng.random())
