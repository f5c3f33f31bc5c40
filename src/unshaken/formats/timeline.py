"""The time bases of one file, and how they come to share a clock."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unshaken.core.channel import Channel
from unshaken.core.timebase import TimeBase
from unshaken.formats.notes import Notes
from unshaken.formats.stamps import UNIX_EPOCH, implausibility, is_epoch, time_base
from unshaken.formats.wording import listed, unused


class Timeline:
    """Makes time bases that count from zero. `origins_s` has their starts on the file's clock."""

    def __init__(self, notes: Notes) -> None:
        self.origins_s: dict[TimeBase, float] = {}
        self._notes = notes
        self._uniform: dict[tuple[str, int, float, float], TimeBase] = {}
        self._stamped: dict[tuple[float | None, ...], TimeBase] = {}
        self._wall: tuple[datetime | time, float] | None = None

    def stamped(self, name: str, ticks: NDArray[Any], tick_s: float = 1.0) -> TimeBase:
        """A time base from finite stamps; equal ones are one object.

        Whole ticks keep the digits that a float would lose.
        """
        if ticks.dtype.kind in "ub":
            ticks = ticks.astype(np.int64)
        base = time_base(self._notes.prefix + name, ticks, tick_s)
        origin_s = float(ticks[0]) * tick_s if len(ticks) else 0.0
        checksum = None if base.stamps is None else float(base.stamps.sum())
        known = self._stamped.setdefault((base.count, origin_s, base.step_s, checksum), base)
        if known is not base and (base.is_uniform or np.array_equal(known.seconds, base.seconds)):
            return known
        self.origins_s[base] = origin_s
        return base

    def uniform(self, name: str, count: int, rate_hz: float, start_s: float = 0.0) -> TimeBase:
        """A time base from a rate that the file states; equal ones are one object."""
        base = TimeBase.uniform(count, rate_hz=rate_hz, name=self._notes.prefix + name)
        base = self._uniform.setdefault((base.name, count, rate_hz, start_s), base)
        self.origins_s[base] = start_s
        return base

    def set_wall_clock(self, moment: datetime | time, at_s: float = 0.0) -> None:
        """Say what the wall clock read when the file's own clock read `at_s`."""
        self._wall = self._wall or (moment, at_s)

    def wall_clock_at(self, file_s: float) -> datetime | time | None:
        if self._wall is None and not is_epoch(file_s):
            return None
        moment, at_s = self._wall or (UNIX_EPOCH, 0.0)
        with suppress(OverflowError):
            elapsed = timedelta(seconds=file_s - at_s)
            if isinstance(moment, datetime):
                return moment + elapsed
            return (datetime.combine(UNIX_EPOCH, moment) + elapsed).timetz()
        return None

    def align(self, channels: list[Channel]) -> tuple[dict[TimeBase | None, TimeBase], float]:
        """Each time base counted from the earliest sample, and that sample's time in the file."""
        bases = list(dict.fromkeys(c.time for c in channels if c.time is not None))
        origin_s = self._common_origin(bases)
        names: Counter[str] = Counter()
        aligned: dict[TimeBase | None, TimeBase] = {
            base: _shifted(base, self.origins_s[base] - origin_s, unused(base.name, names))
            for base in bases
        }
        # A state that is published once and never changes has no time to doubt.
        measured = (c.time for c in channels if c.time and c.role in (None, "sensor"))
        self._doubt([aligned[base] for base in dict.fromkeys(measured)])
        return aligned, origin_s

    def _common_origin(self, bases: list[TimeBase]) -> float:
        """The earliest time. Clocks that count from zero beside calendar time start with it."""
        dated = [base for base in bases if is_epoch(self.origins_s[base])]
        undated = [base for base in bases if dated and not is_epoch(self.origins_s[base])]
        origin_s = min((self.origins_s[base] for base in dated or bases), default=0.0)
        if undated:
            shift_s = origin_s - min(self.origins_s[base] for base in undated)
            self.origins_s |= {base: self.origins_s[base] + shift_s for base in undated}
            names = listed(base.name for base in undated)
            self._notes.assume(
                f"{names} do not count from 1970 as the other times do, and start with them."
            )
            self._wall = self._wall if self._wall and is_epoch(self._wall[1]) else None
        return origin_s

    def _doubt(self, bases: list[TimeBase]) -> None:
        doubts = {base.name: why for base in bases if (why := implausibility(base))}
        if doubts:
            self._notes.warn(
                f"the time {listed(doubts)} is implausible: {next(iter(doubts.values()))}; "
                "see --time, --time-unit and --rate"
            )


def _shifted(base: TimeBase, by_s: float, name: str) -> TimeBase:
    if base.stamps is None or not by_s:
        return replace(base, start_s=by_s, name=name)
    return TimeBase.stamped(base.stamps + by_s, name=name)
