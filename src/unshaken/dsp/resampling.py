"""A signal at another rate."""

import math
from fractions import Fraction

from unshaken.core.arrays import FloatArray

# Clocks of one nominal rate differ by less, and resampling would gain nothing.
SAME_RATE = 1e-3


def resampling_ratio(rate_hz: float, new_rate_hz: float) -> Fraction:
    """New samples for each old one, to within `SAME_RATE`."""
    if math.isclose(rate_hz, new_rate_hz, rel_tol=SAME_RATE):
        return Fraction(1)
    lower, higher = sorted((rate_hz, new_rate_hz))
    ratio = Fraction(higher / lower).limit_denominator(round(1 / SAME_RATE))
    return ratio if new_rate_hz > rate_hz else 1 / ratio


def resampled(values: FloatArray, rate_hz: float, new_rate_hz: float) -> FloatArray:
    """Through a polyphase filter, by `resampling_ratio`."""
    if (ratio := resampling_ratio(rate_hz, new_rate_hz)) == 1:
        return values
    from scipy.signal import resample_poly

    return resample_poly(values, ratio.numerator, ratio.denominator)
