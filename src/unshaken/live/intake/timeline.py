"""The one time axis on which all senders' clocks are laid."""

import math
from datetime import UTC, datetime

from unshaken.formats.stamps import is_epoch

# Two clocks are one if they agree this well. Calendar clocks seldom agree by chance.
_AGREE_S, _CALENDARS_AGREE_S = 2.0, 60.0
# Only after this long does it show whether a stream keeps to real time.
_SETTLED_S, _REAL_TIME_SLACK = 5.0, 1.2


class Timeline:
    """It reads as the first sender's clock did. `origin_s` is its first sample.

    The `clockless` senders have stamps that turned out not to be times.
    """

    def __init__(self) -> None:
        self.origin_s = math.nan
        self.clockless: set[str] = set()
        self._latest_s = self._lead_s = -math.inf
        self._first_arrival_s = self._latest_arrival_s = math.nan
        self._calendar_offset_s: float | None = None
        self._offsets_s: dict[tuple[str | None, bool], float] = {}

    @property
    def started_at(self) -> datetime | None:
        """The date and time of the first sample, if any sender's clock tells it."""
        if self._calendar_offset_s is None:
            return None
        seconds = self.origin_s - self._calendar_offset_s
        return datetime.fromtimestamp(seconds, UTC) if is_epoch(seconds) else None

    @property
    def duration_s(self) -> float:
        return max(0.0, self._latest_s - self.origin_s)

    @property
    def keeps_real_time(self) -> bool:
        return self._watched_s > _SETTLED_S and not self._runs_fast

    @property
    def _watched_s(self) -> float:
        return self._latest_arrival_s - self._first_arrival_s

    @property
    def _runs_fast(self) -> bool:
        return self.duration_s >= _REAL_TIME_SLACK * self._watched_s + _SETTLED_S

    def now_s(self, wall_s: float) -> float:
        """The latest sample's time, plus the time since it arrived. NaN before the first."""
        return self._latest_s + wall_s - self._latest_arrival_s

    def latest_possible_s(self, wall_s: float) -> float:
        """What a clock would read that had run on through every silence."""
        return wall_s + self._lead_s

    def reach(self, time_s: float, arrived_s: float) -> None:
        self._lead_s = max(self._lead_s, time_s - arrived_s)
        if time_s > self._latest_s:
            self._latest_s, self._latest_arrival_s = time_s, arrived_s

    def join(self, sender: str | None, first_s: float, last_s: float, arrived_s: float) -> float:
        """What to add to a new clock, whose stamps have run from `first_s` to `last_s` so far.

        Arrival is the clock of no `sender`.
        """
        key = sender, is_epoch(first_s)
        if math.isnan(self.origin_s):
            self.origin_s, self._first_arrival_s, self._offsets_s[key] = first_s, arrived_s, 0.0
        elif key not in self._offsets_s:
            now_s, slack_s = self.now_s(arrived_s), _CALENDARS_AGREE_S if key[1] else _AGREE_S
            # Where a log is poured in, arrival says little about which of its times is now.
            since_s = self.origin_s if self._runs_fast else now_s
            agreeing = (
                offset_s
                for offset_s in self._offsets_s.values()
                if first_s - slack_s <= now_s - offset_s and since_s - offset_s <= last_s + slack_s
            )
            self._offsets_s[key] = next(agreeing, now_s - last_s)
        return self._offset_s(key)

    def rejoin(self, sender: str, first_s: float, earliest_s: float, latest_s: float) -> float:
        """What to add to a clock that has jumped to `first_s`, to put that between the two times.

        A sender's other readings have jumped too, and stay in step if their offset fits.
        """
        key = sender, is_epoch(first_s)
        known_s = self._offsets_s.get(key, math.nan)
        if not earliest_s - _AGREE_S <= first_s + known_s <= latest_s + _AGREE_S:
            self._offsets_s[key] = latest_s - first_s
        return self._offset_s(key)

    def _offset_s(self, key: tuple[str | None, bool]) -> float:
        """The first calendar clock dates the timeline."""
        if key[1] and self._calendar_offset_s is None:
            self._calendar_offset_s = self._offsets_s[key]
        return self._offsets_s[key]
