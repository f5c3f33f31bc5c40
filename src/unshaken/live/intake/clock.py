"""One sender's stamps on the timeline, whatever their unit and however they jump."""

import copy
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.wording import duration
from unshaken.formats.stamps import is_epoch
from unshaken.formats.tables.time_units import TICKS, guess_unit, usual_step
from unshaken.live.intake.rows import Rows, Stamping
from unshaken.live.intake.timeline import Timeline
from unshaken.live.tally import Tally

# A step is a leap from this many seconds and this many usual steps on.
_LEAP_S, _LEAP_STEPS = 10.0, 3
# This many messages (or rows, if time leaps ahead) show that a leap was no stray.
_WITNESSES = 3
# A clock has stalled if this many messages over this long bring no later stamp.
_STALLED_MESSAGES, _STALLED_S = 4, 1.5 * _LEAP_S
_LONGEST_GAP_S, _DAY_S = 365 * 86400, 86400
_LARGEST_STAMP = 1e20
# The unit is told from the first few stamps if they took a second, or else from many.
_FEW_STAMPS, _MANY_STAMPS, _PACE_SHOWN_S, _MOST_HELD = 4, 200, 1.0, 1 << 20
_STEPS_KEPT, _BATCHES_KEPT = 64, 16
# Batches that are timed by their arrival are counted on until they lag this much, and a sender's
# crystal may run this much slower than ours.
_ARRIVAL_SLACK_S, _SLEW = 2.0, 1e-3


class Clock:
    """Rows are held back while their unit, or the truth of a leap, is not yet known."""

    def __init__(self, stamping: Stamping, timeline: Timeline, tally: Tally) -> None:
        self.stamping, self._timeline, self._tally = stamping, timeline, tally
        self._is_own = stamping.name is not None
        self._tick_s = stamping.tick_s
        self._held: list[Rows] = []
        self._offset_s = self._last_s = self._last_arrival_s = math.nan
        self._steps_s = np.empty(0)
        self._batches_s = [0.0]
        self._stalls, self._stalled_since_s = 0, math.nan

    @property
    def batch_s(self) -> float:
        """The longest stretch that one of the latest messages held."""
        return max(self._batches_s)

    def only(self, columns: Sequence[int]) -> "Clock":
        """A copy for some of the columns."""
        part = copy.copy(self)
        part._held = [rows.only(columns) for rows in self._held]
        return part

    def place(self, parts: list[Rows], *, width: int, ended: bool) -> list[Rows]:
        """The rows with times on the timeline. `width` is how many values a row counts as."""
        if not parts and not (ended and self._held):
            return []
        rows, self._held = Rows.joined([*self._held, *parts]), []
        if len(parts) > 1:
            rows = rows[np.argsort(rows.arrived_s, kind="stable")]
        if not (stamped := np.abs(rows.stamps) < _LARGEST_STAMP).all():
            self._tally.add("mistimed", width * (len(rows) - np.count_nonzero(stamped)))
            rows = rows[stamped]
        if not len(rows):
            return []
        if self._tick_s is None and not self._settle_unit(rows, ended=ended):
            self._held = [rows]
            return []
        if self._is_own and self._has_stalled:
            self._go_by_arrival()
        if not self._is_own and self.stamping.name:
            rows = rows.at(rows.arrived_s)
        seconds = self._seconds(rows)
        if math.isnan(self._offset_s):
            self._begin(seconds, float(rows.arrived_s[-1]))
        leap_s = max(_LEAP_S, _LEAP_STEPS * self._step_s) if self._is_own else math.inf
        cuts = (np.flatnonzero(np.abs(seconds[1:] - seconds[:-1]) > leap_s) + 1).tolist()
        placed = []
        for first, stop in pairwise([0, *cuts, len(rows)]):
            run, leap = rows[first:stop], seconds[first] + self._offset_s - self._last_s
            goes_on = ended if stop == len(rows) else seconds[stop] > seconds[stop - 1]
            if abs(leap) <= leap_s or self._is_real(run, leap, leap_s, goes_on=goes_on):
                placed.append(self._accepted(run, seconds[first:stop]))
            elif stop == len(rows) and not ended:
                self._held = [run]
            else:
                self._tally.add("late" if leap < 0 else "mistimed", width * len(run))
        return placed

    @property
    def _step_s(self) -> float:
        steps_s = self._steps_s
        return float(np.sort(steps_s)[len(steps_s) // 2]) if len(steps_s) else 0.0

    @property
    def _has_stalled(self) -> bool:
        """As with a clock that was never set, or a count since each waking from deep sleep."""
        stalled_s = self._last_arrival_s - self._stalled_since_s
        return self._stalls >= _STALLED_MESSAGES and stalled_s > _STALLED_S

    def _go_by_arrival(self) -> None:
        self._tick_s, self._is_own, self._offset_s = 1.0, False, math.nan
        self._timeline.clockless.add(self.stamping.sender)
        self._tally.note(
            f"The field {self.stamping.name!r} does not run on as time does, so arrival stands in. "
            "If it is a reading, give --time arrival."
        )

    def _seconds(self, rows: Rows) -> FloatArray:
        tick_s = self._tick_s or 1.0
        # 3 / 1000 is the nearest float to 0.003, which 3 * 0.001 need not be.
        seconds = rows.stamps / round(1 / tick_s) if tick_s < 1 else rows.stamps * tick_s
        return seconds + rows.after_s

    def _settle_unit(self, rows: Rows, *, ended: bool) -> bool:
        name, arrived_s = self.stamping.name or "", rows.arrived_s
        for tick_s in TICKS:
            if abs(rows.stamps[0] * tick_s - arrived_s[0]) < _DAY_S:
                self._tick_s = tick_s
                return True
        stamps, waited_s = rows.stamps[rows.after_s == 0], float(arrived_s[-1] - arrived_s[0])
        shows_pace = len(stamps) >= _FEW_STAMPS and waited_s >= _PACE_SHOWN_S
        if not (
            shows_pace or ended or len(stamps) >= _MANY_STAMPS or rows.values.size > _MOST_HELD
        ):
            return False
        steps = np.diff(stamps)
        if shows_pace and 2 * (steps < 0).sum() >= (steps > 0).sum():
            self._go_by_arrival()
            return True
        is_whole = shows_pace and bool((stamps == stamps.round()).all())
        paces = [waited_s / len(steps), None] if is_whole else [None]
        guesses = (guess_unit(stamps, name=name, known_step_s=s) for s in paces)
        guess = next(filter(None, guesses), None)
        self._tick_s = guess.tick_s if guess else 1.0
        unit = guess.reason.partition(",")[0] if guess else "seconds"
        self._tally.note(f"The time {name!r} is taken to be in {unit}; see --time-unit.")
        return True

    def _begin(self, seconds: FloatArray, arrived_s: float) -> None:
        first_s, last_s = float(seconds[0]), float(seconds.max())
        sender = self.stamping.sender if self._is_own else None
        self._offset_s = self._timeline.join(sender, first_s, last_s, arrived_s)
        if self._offset_s and self._is_own:
            self._tally.note("The senders' clocks disagree, so they are lined up by arrival.")
        step_s = usual_step(seconds)
        self._steps_s = np.array([step_s] * bool(step_s))
        rate_hz = self.stamping.rate_hz
        self._last_s = first_s + self._offset_s - (1 / rate_hz if rate_hz else 0)

    def _is_real(self, run: Rows, leap: float, leap_s: float, *, goes_on: bool) -> bool:
        """Whether a leap is a gap or a jump of the clock, which then runs on from the last row."""
        arrived_s, first_s = float(run.arrived_s[0]), self._last_s + leap
        if leap > 0 and first_s <= self._timeline.latest_possible_s(arrived_s) + leap_s:
            return True
        may_be_gap = 0 < leap < _LONGEST_GAP_S and not self._timeline.keeps_real_time
        if may_be_gap and (goes_on or len(run) >= _WITNESSES):
            return True
        if len(np.unique(run.arrived_s)) < _WITNESSES:
            return False
        own = self._seconds(run[run.arrived_s == arrived_s])
        waited_s = arrived_s - self._last_arrival_s - (own[-1] - own[0])
        earliest_s = self._last_s + self._step_s
        self._offset_s = self._timeline.rejoin(
            self.stamping.sender, own[0], earliest_s, max(earliest_s, self._last_s + waited_s)
        )
        way = "ahead" if leap > 0 else "back"
        cause = f"{self.stamping.name!r} went {way} by {duration(abs(leap))}; time runs on"
        self._tally.add("clock_jumps", cause=cause)
        return True

    def _accepted(self, rows: Rows, seconds: FloatArray) -> Rows:
        times_s = seconds + self._offset_s
        if self.stamping.rate_hz:
            self._join_batches(times_s, rows.after_s, 1 / self.stamping.rate_hz)
        if self._offset_s or is_epoch(times_s[0]):
            # A float holds seconds since 1970 to a quarter of a microsecond; the rest is rounding.
            times_s = times_s.round(6)
        tail_s = times_s[-_STEPS_KEPT:]
        steps_s = tail_s - np.concatenate([[self._last_s], tail_s[:-1]])
        self._steps_s = np.concatenate([self._steps_s, steps_s[steps_s > 0]])[-_STEPS_KEPT:]
        latest_s = float(times_s.max())
        if not self._stalls:
            self._stalled_since_s = float(rows.arrived_s[0])
        self._stalls = 0 if latest_s > self._last_s else self._stalls + 1
        self._last_s = max(self._last_s, latest_s)
        self._last_arrival_s = float(rows.arrived_s[-1])
        self._timeline.reach(self._last_s, self._last_arrival_s)
        placed = rows.at(times_s)
        self._batches_s = [*self._batches_s[-_BATCHES_KEPT:], placed.last_batch_s]
        return placed

    def _join_batches(self, times_s: FloatArray, after_s: FloatArray, step_s: float) -> None:
        """Let each batch follow on from the last, unless its start is off by more than jitter."""
        last_s = self._last_s
        for first, stop in pairwise([*np.flatnonzero(after_s == 0).tolist(), len(times_s)]):
            batch = times_s[first:stop]
            length_s, error_s = len(batch) * step_s, batch[0] - last_s - step_s
            shares = np.arange(1, len(batch) + 1) / len(batch)
            if self._is_own and abs(error_s) < length_s / 2:
                batch -= error_s * (1 - shares)
            elif not self._is_own and error_s < _ARRIVAL_SLACK_S + 2 * length_s:
                lags = error_s > _ARRIVAL_SLACK_S / 2
                batch += lags * _SLEW * length_s * shares - error_s
            last_s = max(last_s, batch[-1])
