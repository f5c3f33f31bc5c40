"""The unit of a numeric time column that does not state one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unshaken.formats.stamps import is_epoch
from unshaken.formats.tables import vocabulary

TICKS = {1.0: "seconds", 1e-3: "milliseconds", 1e-6: "microseconds", 1e-9: "nanoseconds"}
DAY_S = 86400.0
# The day on which 1970 began, counted as spreadsheets and as MATLAB do.
_DAY_COUNTS = (25569, 719529)
_WINDOWS_TICK_S = 1e-7
# The start of 1970, counted from the years 1 and 1601.
_WINDOWS_STARTS_S = (62_135_596_800, 11_644_473_600)
_USUAL_PERIODS_S = np.array(
    [0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1, 2, 5, 10, 15, 20, 30, 60, 120, 300, 600, 900, 1800]
)
# Inertial sensors are sampled at 2 Hz to 2 kHz: a range that holds exactly one of the `TICKS`.
_SLOWEST_MOTION_STEP_S = 0.5
# From this step on a vibration logger's thousandfold rate is possible too, and from this length on
# it is as likely: an hour at 5 Hz has as many rows as a few seconds at 5 kHz.
_SURELY_MOTION_STEP_S, _LONGEST_SLOW_LOG_S = 0.1, 3600
# A log that would last less than this may as well be one of a sample every second or two.
_SHORTEST_LOG_S, _SLOW_LOGGER_STEP_S = 1.0, 2.5
# Whole steps between these are as usual in seconds as in milliseconds.
_OPEN_STEPS = (2, 50)


@dataclass(frozen=True)
class Guess:
    """`first_day` is set where the column counts days; it is the count at the start of 1970."""

    tick_s: float
    reason: str
    sure: bool = True
    first_day: int | None = None


def usual_step(ticks: NDArray[Any]) -> float:
    """The median forward step, or 0."""
    steps = np.diff(ticks)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.0


def day_count(first: float) -> int | None:
    return next((day for day in _DAY_COUNTS if is_epoch((first - day) * DAY_S)), None)


def guess_unit(
    ticks: NDArray[Any],
    *,
    name: str,
    known_step_s: float | None,
    beside: Sequence[str] = (),
    rows: int | None = None,
) -> Guess | None:
    """Judge by the size of stamps and steps. None means that nothing settles it.

    `known_step_s` is the mean step by another clock or by a rate stated in the file. `beside`
    are the names of the other columns, and `rows` is the log's length if `ticks` are its start.
    """
    first, step = float(np.median(ticks[:5])), usual_step(ticks)
    for tick_s, unit in TICKS.items():
        if is_epoch(first * tick_s) and _suits_calendar(step * tick_s):
            return Guess(tick_s, f"{unit} since 1970")
    if any(is_epoch(first * _WINDOWS_TICK_S - start_s) for start_s in _WINDOWS_STARTS_S):
        return Guess(_WINDOWS_TICK_S, "ticks of 100 ns, as Windows and .NET count them")
    if (day := day_count(first)) and ("dat" in name.lower() or _is_usual_period(ticks)):
        return Guess(DAY_S, "days, as spreadsheets and MATLAB count them", first_day=day)
    if known_step_s:
        mean_step = float(ticks[-1] - ticks[0]) / (len(ticks) - 1)
        for tick_s, unit in TICKS.items():
            if any(0.5 < each * tick_s / known_step_s < 2 for each in (mean_step, step)):
                return Guess(tick_s, f"{unit}, which agrees with the rest of the file")
        return None
    if step < _OPEN_STEPS[0]:
        return Guess(1.0, "seconds")
    if any(map(vocabulary.is_flight_control, beside)):
        return Guess(1e-6, "microseconds, as flight controllers count")
    if vocabulary.has_motion(beside):
        return _guess_for_motion(step, step * (rows or len(ticks)), beside)
    whole = bool((ticks == np.round(ticks)).all())
    if (step % 60 == 0 and step <= DAY_S) or (not whole and step < _OPEN_STEPS[1]):
        return Guess(1.0, "seconds", sure=False)
    if step < _OPEN_STEPS[1]:
        return None
    slow = next((tick_s for tick_s in TICKS if step * tick_s <= _SLOW_LOGGER_STEP_S), 1e-9)
    return Guess(slow, TICKS[slow], sure=False)


def _guess_for_motion(step: float, span: float, beside: Sequence[str]) -> Guess | None:
    tick_s = next((each for each in TICKS if step * each <= _SLOWEST_MOTION_STEP_S), 1e-9)
    step_s, span_s = step * tick_s, span * tick_s
    may_be_slower = (
        tick_s < 1e-3 and span_s < _SHORTEST_LOG_S and 1000 * step_s < _SLOW_LOGGER_STEP_S
    )
    may_be_faster = (
        step_s >= _SURELY_MOTION_STEP_S
        and tick_s > min(TICKS)
        and not any(map(vocabulary.is_navigation, beside))
    )
    if may_be_slower or (may_be_faster and span_s > _LONGEST_SLOW_LOG_S):
        return None
    return Guess(tick_s, f"{TICKS[tick_s]}, as suits inertial sensors", sure=not may_be_faster)


def _suits_calendar(step_s: float) -> bool:
    """Microseconds since boot pass through the range of epoch seconds, but in odd steps."""
    return step_s < 900 or math.isclose(step_s / 900, round(step_s / 900), rel_tol=0.003)


def _is_usual_period(days: NDArray[Any]) -> bool:
    steps = np.diff(days)
    near = steps[np.abs(steps - usual_step(days)) < 0.2 * usual_step(days)]
    periods = np.append(_USUAL_PERIODS_S, 3600)
    return bool(len(near) and np.isclose(near.mean() * DAY_S, periods, rtol=1e-3).any())
