"""Early verdicts on a lane's newest ticks, at a cost that keeps in step with the stream."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from unshaken.core.findings import Fault, Forecast, NotEvaluated
from unshaken.faults.default.book import Book
from unshaken.faults.default.judging import Judgement
from unshaken.faults.default.outlook import health
from unshaken.faults.default.watch import BLOCK_TICKS, LaneWatch

# A glance judges this many ticks again, and sees this many before them.
_NEWEST_TICKS, _BEFORE_TICKS = 40, 88
_FEWEST_TICKS = 8
# A glance gives way to other work until it is this many ticks late.
_LONGEST_DELAY = 150
# Glances come at most once a second, and more seldom where they would take over 0.4% of the time.
_SHORTEST_PAUSE_S, _SHARE_OF_TIME = 1.0, 0.004
_SENSOR_COST_S, _SAMPLE_COST_S = 2.5e-4, 8e-9
# Where a block lasts this long, wear could run its course in it, so it is reviewed on the way.
_LONG_BLOCK_S, _REVIEW_TICKS = 200.0, 64


class Glances:
    """`book` holds the early faults, which a later glance or their block may overturn.

    `latest` is the last glance and `forecasts` are those that hold now.
    """

    def __init__(self, watch: LaneWatch) -> None:
        self.watch, lane = watch, watch.feed.lane
        self.book = Book(lane)
        self.latest: Judgement | None = None
        self.forecasts: list[Forecast] = []
        ticks_s = (_NEWEST_TICKS + _BEFORE_TICKS) * lane.tick_s
        samples = sum(ticks_s / traits.update_s for traits in lane.channels)
        cost_s = _SENSOR_COST_S * len(lane.sensors) + _SAMPLE_COST_S * samples
        self._pause = max(round(max(_SHORTEST_PAUSE_S, cost_s / _SHARE_OF_TIME) / lane.tick_s), 1)
        self._looked = self._reviewed = 0
        self._judged_s, self._is_stale = -math.inf, False

    @property
    def look_ahead_s(self) -> float:
        return self._pause * self.watch.feed.lane.tick_s

    @property
    def forecast_every_s(self) -> float:
        return (_REVIEW_TICKS if self._is_slow else BLOCK_TICKS) * self.watch.feed.lane.tick_s

    @property
    def is_due(self) -> bool:
        is_new = self._is_stale or self._judged_s != self.watch.judged_s
        return is_new or not 0 <= self.watch.feed.tick_count - self._looked < self._pause

    def update(self, limits: Mapping[str, float]) -> None:
        """A block, its forecasts and a glance each get an update of their own, if there is time."""
        watch, count = self.watch, self.watch.feed.tick_count
        if count < self._looked:  # its clock was reset
            self.book.keep(lambda _: False)
            self._looked = self._reviewed = 0
        is_hurried, is_busy = count > self._looked + self._pause + _LONGEST_DELAY, False
        if self._judged_s != watch.judged_s:
            self._yield_to_block()
            is_busy = self._is_stale = True
        self._is_stale |= self._is_slow and count >= self._reviewed + _REVIEW_TICKS
        if self._is_stale and (is_hurried or not is_busy):
            self.forecasts = watch.forecasts(limits, self._review() if self._is_slow else ())
            is_busy, self._is_stale, self._reviewed = True, False, count
        if count >= self._looked + self._pause and (is_hurried or not is_busy):
            self._glance()

    def pass_over(self) -> None:
        """Leave the newest ticks to their block, and take back what they had shown."""
        self._yield_to_block()
        self._looked = self.watch.feed.tick_count
        self.book.keep(lambda fault: not self.is_recent(fault))

    def finish(self, limits: Mapping[str, float]) -> None:
        self.book.keep(lambda _: False)
        self.forecasts = self.watch.forecasts(limits)

    def unfamiliar(self, name: str) -> NotEvaluated | None:
        """The spell outside the learned range that the sensor is in now, if it is."""
        if self.latest is None:
            return None
        now_s, spells = self.latest.traces.seconds[-1], self.latest.unfamiliar
        return next((s for s in spells if s.channel == name and s.end_s == now_s), None)

    def current(self, name: str) -> list[Fault]:
        """The sensor's early faults that may still be going on."""
        return list(filter(self.is_recent, self.book.faults[name]))

    def is_recent(self, fault: Fault) -> bool:
        now_s = max(self.watch.feed.latest_s, self.watch.judged_s)
        ticks = max(_REVIEW_TICKS, 2 * self._pause)
        return now_s - fault.end_s <= ticks * self.watch.feed.lane.tick_s

    def health(
        self, sensor: int, limit: float, faults: list[Fault], wearing: Forecast | None
    ) -> float | None:
        """The sensor's health now, if `faults` are still going on."""
        if self.latest is None:
            return None
        sums, seconds = self.latest.entries.sums[sensor], self.latest.entries.seconds
        lasting = [replace(fault, start_s=seconds[0], end_s=seconds[-1]) for fault in faults]
        traits = self.watch.feed.lane.sensors[sensor]
        worst = np.fmin.reduce(health(traits, sums, seconds, limit, lasting, wearing).values)
        return None if np.isnan(worst) else float(worst)

    @property
    def _is_slow(self) -> bool:
        return BLOCK_TICKS * self.watch.feed.lane.tick_s > _LONG_BLOCK_S

    def _yield_to_block(self) -> None:
        judged_s = self._judged_s = self.watch.judged_s
        after_s = judged_s + self.watch.feed.lane.tick_s
        self.book.keep(lambda fault: fault.end_s > after_s)
        for own in filter(None, self.book.faults.values()):
            own[0] = replace(own[0], start_s=max(own[0].start_s, judged_s))

    def _glance(self) -> None:
        watch, count = self.watch, self.watch.feed.tick_count
        first = max(min(self._looked, count - _NEWEST_TICKS), watch.next_tick, count - BLOCK_TICKS)
        first = watch.feed.next_tick(first)
        if first < count and (self.latest or count - first >= _FEWEST_TICKS):
            self._looked = count
            self._record(watch.judge(first, count, _BEFORE_TICKS))

    def _review(self) -> list[Judgement]:
        pending = self.watch.pending()
        for judgement in pending:
            self._record(judgement)
        return pending

    def _record(self, judgement: Judgement) -> None:
        began_s = judgement.traces.seconds[0]
        self.book.keep(lambda fault: fault.start_s < began_s)
        self.book.record(judgement._replace(unfamiliar=[]))
        self.latest = judgement
