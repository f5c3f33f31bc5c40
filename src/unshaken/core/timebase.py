"""When a channel's samples were taken."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from unshaken.core.arrays import FloatArray, IntArray, as_signal
from unshaken.core.errors import InputError, require_positive

# Up to this many stamps in a row are strays if they lie this many steps ahead of their neighbours.
_MOST_STRAYS, _STRAY_STEPS = 8, 20


@dataclass(frozen=True, eq=False)
class TimeBase:
    """Sample times, in seconds from the recording's first sample.

    Build one with `uniform` or `stamped`. Channels of one table share one object, so `is`
    tells whether two channels were sampled together. Stamps stay in the file's order: they may
    jitter, repeat, jump or run backwards, and finding that is the fault detector's job.
    """

    count: int
    start_s: float
    step_s: float | None
    stamps: FloatArray | None
    name: str

    @classmethod
    def uniform(
        cls, count: int, *, rate_hz: float, start_s: float = 0.0, name: str = "time"
    ) -> "TimeBase":
        """Evenly spaced samples, stored without an array."""
        require_positive("the sample rate", rate_hz)
        return cls(count, float(start_s), 1 / rate_hz, None, name)

    @classmethod
    def stamped(cls, seconds: ArrayLike, *, name: str = "time") -> "TimeBase":
        """One finite time per sample. `name` is the time column's, as findings will show it."""
        stamps = as_signal(seconds, f"the time {name!r}")
        if not np.isfinite(stamps).all():
            raise InputError(f"the time {name!r} has missing values; drop those rows")
        return cls(len(stamps), float(stamps[0]) if len(stamps) else 0.0, None, stamps, name)

    @property
    def is_uniform(self) -> bool:
        return self.stamps is None

    @property
    def seconds(self) -> FloatArray:
        """Every sample's time. A uniform time base builds this anew; prefer `at`."""
        return self.at(np.arange(self.count)) if self.stamps is None else self.stamps

    @cached_property
    def rate_hz(self) -> float | None:
        """One over the median forward step, or None if time never advances."""
        if self.step_s is not None:
            return float(f"{1 / self.step_s:.15g}")
        steps = np.diff(self.seconds)
        steps = steps[steps > 0]
        # Nine digits hide the rounding of decimal stamps: 100 Hz, not 100.0000000002.
        return float(f"{1 / np.median(steps):.9g}") if len(steps) else None

    @cached_property
    def rising(self) -> FloatArray:
        """The stamps with each backward step held level, so that they can be searched.

        A stray stamp that leaps ahead is passed over, or it would hold all the others.
        """
        seconds = self.seconds
        if (seconds[1:] >= seconds[:-1]).all():
            return seconds
        passed_over = seconds.copy()
        leaps_back = np.diff(seconds) < -_STRAY_STEPS / (self.rate_hz or 1)
        for back in np.flatnonzero(leaps_back) + 1:
            first = max(back - _MOST_STRAYS - 1, 0)
            ahead = seconds[first:back] > seconds[back]
            if not ahead[0]:
                passed_over[first:back][ahead] = -np.inf
        return np.maximum.accumulate(passed_over)

    @property
    def end_s(self) -> float:
        """The latest sample's time."""
        if not self.count:
            return self.start_s
        return float(self.at(self.count - 1) if self.is_uniform else self.rising[-1])

    def at(self, index: ArrayLike) -> FloatArray:
        """The times of the samples at `index` (not negative)."""
        if self.step_s is not None:
            return self.start_s + np.asarray(index) * self.step_s
        return self.seconds[np.asarray(index)]

    def index(self, seconds: ArrayLike) -> IntArray:
        """The first sample at or after each time, from 0 to `count`."""
        if self.step_s is None:
            return np.asarray(np.searchsorted(self.rising, np.asarray(seconds)))
        steps = (np.asarray(seconds) - self.start_s) / self.step_s
        return np.clip(np.ceil(steps - 1e-6), 0, self.count).astype(np.int64)

    def between(self, start_s: float, end_s: float) -> slice:
        """The samples from `start_s` to `end_s`, both included."""
        past_end = end_s + (1e-9 if self.step_s is None else 1e-3 * self.step_s)
        past_end = max(past_end, math.nextafter(end_s, math.inf))  # Unix times lose a nanosecond
        first, stop = self.index([start_s - 1e-9, past_end])
        return slice(int(first), int(max(first, stop)))

    def sliced(self, samples: slice) -> "TimeBase":
        """The time base of a contiguous part."""
        if self.stamps is not None:
            return TimeBase.stamped(self.stamps[samples], name=self.name)
        first, stop, _ = samples.indices(self.count)
        return replace(self, count=max(stop - first, 0), start_s=float(self.at(first)))
