"""The steps that a wall clock takes while time itself runs on."""

from datetime import timedelta

import numpy as np

from unshaken.core.arrays import IntArray
from unshaken.formats.tables.moments import DAY, HOUR, LOCAL_EPOCH, SECOND, Moments

_SUMMER_TIME_MONTHS = (3, 4, 9, 10, 11)
_SUNDAY = 6


def run_on(ticks: IntArray, moments: Moments) -> tuple[IntArray, str | None]:
    """Undo the steps that only the wall clock took, and say which: midnight, noon, summer time."""
    steps = np.diff(ticks)
    if not len(steps) or (moments.dated and moments.offset_s is not None):
        return ticks, None
    if moments.dated:
        shifts, what = _summer_time(ticks, steps), "a change to or from summer time"
    elif moments.elapsed and ticks.max() < HOUR:
        shifts, what = _wraps(steps, HOUR), "the full hour"
    elif ticks.min() >= HOUR and 12 * HOUR <= ticks.max() < 13 * HOUR:
        shifts, what = _wraps(steps, 12 * HOUR), "12:59 on a 12-hour clock"
    else:
        shifts, what = _wraps(steps, DAY), "midnight"
    if not shifts.any():
        return ticks, None
    return ticks + np.concatenate([[0], np.cumsum(shifts)]), what


def _wraps(steps: IntArray, period: int) -> IntArray:
    wraps = (steps < -period // 2).astype(np.int64)
    # One stray stamp goes there and back again; that is a fault to find, not a new day.
    strays = np.flatnonzero(steps > period // 2)
    for neighbour in (strays - 1, strays + 1):
        wraps[neighbour[(neighbour >= 0) & (neighbour < len(steps))]] = 0
    return wraps * period


def _summer_time(ticks: IntArray, steps: IntArray) -> IntArray:
    """Steps of one hour more or less than usual, early on a Sunday in spring or autumn."""
    shifts = np.zeros(len(steps), np.int64)
    early = steps[:10_000]
    usual = int(np.median(early[early > 0])) if (early > 0).any() else DAY
    if usual > HOUR:
        return shifts
    leeway = min(usual // 2 + SECOND, HOUR // 4) + (usual if usual < HOUR // 4 else 0)
    for index in np.flatnonzero((steps > HOUR // 2 + usual) | (steps < usual - HOUR // 2)):
        excess = int(steps[index]) - usual
        try:
            due = LOCAL_EPOCH + timedelta(microseconds=int(ticks[index]) + usual + leeway)
        except OverflowError:
            continue
        on_the_hour = (due.minute * 60 + due.second) * SECOND <= usual + 2 * leeway
        in_season = due.weekday() == _SUNDAY and due.month in _SUMMER_TIME_MONTHS
        if in_season and 1 <= due.hour <= 4 and on_the_hour and abs(abs(excess) - HOUR) <= leeway:
            shifts[index] = -HOUR * np.sign(excess)
    return shifts
