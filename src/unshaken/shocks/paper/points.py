"""The data points of a ride that the paper's classifiers judge, each with its predictors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.units import conversion
from unshaken.dsp.resampling import resampled, resampling_ratio
from unshaken.shocks.labelled import Timeline
from unshaken.shocks.paper.predictors import predictors
from unshaken.shocks.vertical import Stretch, Vertical

UNIT = "m/s²"
# The paper classifies every sample. This is 45 points per shock, for 1/32 of the work.
POINTS_HZ = 32


@dataclass(frozen=True, eq=False)
class Points:
    """Point `i` stands for the samples from `edges[i]` to `edges[i + 1]` of a `Timeline`.

    `magnitude` is the largest of them. `stretch_edges` cuts the points into their stretches.
    """

    predictors: NDArray[np.float32]
    magnitude: FloatArray
    edges: IntArray
    stretch_edges: IntArray
    points_hz: float

    @classmethod
    def of(cls, vertical: Vertical, rate_hz: float) -> "Points":
        """Take the predictors at `rate_hz`, and in m/s² if the vertical's unit is known."""
        timeline, factor = Timeline(vertical.stretches), conversion(vertical.unit, UNIT) or 1.0
        step = max(int(vertical.rate_hz // POINTS_HZ), 1)
        firsts = [np.arange(0, len(stretch.values), step) for stretch in vertical.stretches]
        rows = [
            _resampled_predictors(stretch, factor, rate_hz, first + step // 2)
            for stretch, first in zip(vertical.stretches, firsts, strict=True)
        ]
        starts = np.concatenate([f + e for f, e in zip(firsts, timeline.edges, strict=False)])
        return cls(
            np.concatenate(rows),
            np.maximum.reduceat(np.abs(timeline.values), starts),
            np.r_[starts, timeline.edges[-1]],
            np.cumsum([0, *map(len, firsts)]),
            vertical.rate_hz / step,
        )


def _resampled_predictors(
    stretch: Stretch, factor: float, rate_hz: float, at: IntArray
) -> NDArray[np.float32]:
    values = factor * resampled(stretch.values, stretch.rate_hz, rate_hz)
    ratio = resampling_ratio(stretch.rate_hz, rate_hz)
    moved = np.minimum(at * ratio.numerator // ratio.denominator, len(values) - 1)
    return predictors(values, rate_hz, moved)
