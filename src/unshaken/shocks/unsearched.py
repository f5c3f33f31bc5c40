"""Telling the user what of an accelerometer's log was not searched for shocks, and why."""

from collections.abc import Mapping, Sequence

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, NotEvaluated
from unshaken.core.timebase import TimeBase
from unshaken.core.units import conversion
from unshaken.core.wording import amount, number
from unshaken.shocks.cleaning import masked_spans
from unshaken.shocks.sampling import MAX_RATE_HZ, MIN_RATE_HZ, Pace, behind_the_clock

MAX_LISTED_GAPS = 50
DEAD = "never moves and may be dead, so not searched for shocks"
# Any slower, and the mean that is removed follows the readings enough to lower their RMS.
_LEVEL_RATE_HZ = 4.0
# No bend, brake or tumble puts this much on a horizontal axis.
_IMPACT_G = 2.0


def misread_time(rate_hz: float) -> str | None:
    if not rate_hz:
        return "not searched for shocks, as time does not advance; give the rate with --rate"
    if rate_hz > MAX_RATE_HZ:
        return (
            f"faster than {MAX_RATE_HZ / 1e6:g} MHz; to find shocks, correct --time-unit or --rate"
        )
    return None


def too_slow(rate_hz: float, readings: Sequence[FloatArray], unit: str | None) -> str:
    """Aliasing hides shocks but keeps the RMS. A logger's filter can only lower it."""
    level = ""
    if readings and rate_hz >= _LEVEL_RATE_HZ:
        rms = np.sqrt(sum(part @ part for part in readings) / sum(map(len, readings)))
        level = f" (the vibration is at least {amount(float(rms), unit)} RMS, shocks included)"
    return (
        f"too slow to show shocks, at {number(rate_hz, 2)} readings a second{level}; "
        f"log at {MIN_RATE_HZ:g} Hz or more, or correct the rate with --rate"
    )


def while_faulty(name: str, time_s: tuple[float, float], fault: Fault) -> list[NotEvaluated]:
    """What `fault` costs the axis `name`, within the log's first and last `time_s`."""
    spans = np.clip(masked_spans(fault), *time_s).tolist() if fault.channel == name else []
    reason = "not searched for shocks while the sensor is faulty"
    return [NotEvaluated(name, reason, *span) for span in spans]


def gaps(
    name: str,
    time: TimeBase,
    rate_hz: float,
    searched_s: Sequence[tuple[float, float]],
    masked: Sequence[NotEvaluated],
) -> list[NotEvaluated]:
    """What lies between the spans `searched_s`, unless `masked` explains it already."""
    step_s = 1 / rate_hz
    explained = np.array([(span.start_s, span.end_s) for span in masked]).reshape(-1, 2)
    between = np.r_[time.start_s, np.ravel(searched_s), time.end_s].reshape(-1, 2).tolist()
    lost = [
        (start, end)
        for start, end in between
        if end - start > max(3 * step_s, 0.025)
        and not (
            (explained[:, 0] <= start + 2 * step_s) & (explained[:, 1] >= end - 2 * step_s)
        ).any()
    ]
    if len(lost) > MAX_LISTED_GAPS:
        lost_s = number(sum(end - start for start, end in lost))
        reason = f"not searched for shocks in {len(lost):,} gaps, {lost_s} s in all"
        return [NotEvaluated(name, reason, lost[0][0], lost[-1][1])]
    return [NotEvaluated(name, "not searched for shocks in a gap", *gap) for gap in lost]


def repeated_time(name: str, time: TimeBase, pace: Pace) -> list[NotEvaluated]:
    """These samples have no time of their own, so the entry gives their length and no span."""
    count = int(np.diff(behind_the_clock(time, pace.gap_s)).sum())
    lost_s = number(count / pace.rate_hz)
    reason = f"not searched for shocks for {lost_s} s while the clock ran behind"
    return [NotEvaluated(name, reason)] if count > 1 else []


def side_impacts(peaks: Mapping[str, float], vertical: Channel) -> list[NotEvaluated]:
    """The other axes that were hit harder than the vertical ever was, as in a drop on the side."""
    least = _IMPACT_G * (conversion("g", vertical.unit) or np.inf)
    reason = "hit harder than the vertical, but not searched for shocks; name it with --axis"
    return [
        NotEvaluated(name, reason)
        for name, peak in peaks.items()
        if peak > least and peak > largest(vertical.values)
    ]


def largest(values: FloatArray) -> float:
    """The largest magnitude, without a copy and whatever is missing."""
    return float(max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)))
