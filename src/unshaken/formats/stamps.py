"""What a column of time stamps says about itself."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unshaken.core.timebase import TimeBase
from unshaken.core.wording import duration, number

UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Seconds since 1970 in the years 1995 to 2100. No logger has been running for that long.
_EPOCH_RANGE_S = (7.9e8, 4.1e9)
# Stamps this close to a straight line, in steps, differ from it only by their rounding.
_EVEN_WITHIN = 1e-4
_BLOCK = 1 << 16
_FASTEST_HZ = 1e8
_SLOWEST_STEP_S = 32 * 86400
_LONGEST_S = 10 * 365 * 86400


def is_epoch(seconds: float) -> bool:
    """Whether a time reads like seconds since 1970."""
    return _EPOCH_RANGE_S[0] < seconds < _EPOCH_RANGE_S[1]


def time_base(name: str, ticks: NDArray[Any], tick_s: float) -> TimeBase:
    """Seconds from the first stamp: uniform if the stamps really are even, else as they are."""
    if ticks.dtype.kind == "f":
        ticks = ticks.astype(np.float64, copy=False)
    if len(ticks) > 1 and (step := _even_step(ticks)):
        return TimeBase.uniform(len(ticks), rate_hz=_rate(ticks, step, tick_s), name=name)
    seconds = (ticks - ticks[:1]).astype(np.float64, copy=False)
    if tick_s == 1 and len(ticks) and is_epoch(ticks[0]):
        # A float holds epoch seconds to a quarter of a microsecond; the rest is rounding.
        seconds = seconds.round(6)
    elif tick_s != 1:
        # 3 / 1000 is the nearest float to 0.003, which 3 * 0.001 need not be.
        seconds = seconds / round(1 / tick_s, 3) if 1e-12 < tick_s <= 1e-3 else seconds * tick_s
    return TimeBase.stamped(seconds, name=name)


def _even_step(ticks: NDArray[Any]) -> float | None:
    step = (float(ticks[-1] - ticks[0])) / (len(ticks) - 1)
    if not 0 < step < np.inf:
        return None
    rounding = np.spacing(abs(float(ticks[-1]))) if ticks.dtype.kind == "f" else 0.0
    allowed = max(_EVEN_WITHIN * step, min(2 * rounding, step / 100))
    ramp = np.arange(min(_BLOCK, len(ticks))) * step
    # In blocks, so that jittered stamps are known at once and no long array is built.
    for start in range(0, len(ticks), _BLOCK):
        block = ticks[start : start + _BLOCK]
        if np.abs(block - ticks[0] - start * step - ramp[: len(block)]).max() > allowed:
            return None
    return step


def _rate(ticks: NDArray[Any], step: float, tick_s: float) -> float:
    """The rate with the fewest digits that still reaches the last stamp: 100, not 99.9999999."""
    rate = 1 / (step * tick_s)
    slack = _EVEN_WITHIN / len(ticks)
    for digits in range(1, 12):
        for short in (float(f"{rate:.{digits}g}"), 1 / float(f"{1 / rate:.{digits}g}")):
            if abs(short / rate - 1) <= slack:
                return short
    return rate


def implausibility(base: TimeBase) -> str | None:
    """Why no logger would have sampled like this, if none would."""
    if base.count < 2:
        return None
    span_s = base.end_s - base.start_s
    step_s = span_s / (base.count - 1)
    if span_s <= 0:
        return "it never advances"
    if step_s < 1 / _FASTEST_HZ:
        return f"it gives {number(1 / step_s)} samples a second"
    if span_s > _LONGEST_S and base.stamps is not None and np.diff(base.stamps).max() > span_s / 2:
        return f"it leaps by {duration(span_s)}, as a clock does that was not yet set"
    if step_s > _SLOWEST_STEP_S:
        return f"it gives one sample every {duration(step_s)}"
    return None
