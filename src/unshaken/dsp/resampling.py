"""A signal at another rate."""

import math
from fractions import Fraction

from unshaken.core.arrays import FloatArray

# Clocks of one nominal rate differ by less, and resampling would gain nothing.
SAME_RATE = 1e-3


def resampled(values: FloatArray, rate_hz: float, new_rate_hz: float) -> FloatArray:
    """Through a polyphase filter, to within `SAME_RATE` of the rate that is wanted."""
    if math.isclose(rate_hz, new_rate_hz, rel_tol=SAME_RATE):
        return values
    from scipy.signal import resample_poly

    lower, higher = sorted((rate_hz, new_rate_hz))
    many, few = Fraction(higher / lower).limit_denominator(round(1 / SAME_RATE)).as_integer_ratio()
    return resample_poly(values, *((many, few) if new_rate_hz > rate_hz else (few, many)))
