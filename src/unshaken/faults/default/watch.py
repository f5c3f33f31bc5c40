"""Following one lane block by block, whether its samples come at once or over days."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, Forecast, NotEvaluated
from unshaken.core.threads import thread_count, thread_map
from unshaken.core.timebase import TimeBase
from unshaken.faults.default.book import Book
from unshaken.faults.default.feed import LAG_S, Feed
from unshaken.faults.default.judging import Judgement, Traces, judge
from unshaken.faults.default.ledger import Ledger
from unshaken.faults.default.model import FaultModel, LaneModel
from unshaken.faults.default.outlook import forecast, health
from unshaken.faults.default.wear import worn
from unshaken.faults.results import SensorReview

BLOCK_TICKS, MARGIN_TICKS = 1024, 128
_SEEN_ALONE = 0.4


class LaneWatch:
    """Blocks lie at fixed ticks, so the findings do not depend on how the samples arrived.

    All before the tick `next_tick`, or the time `judged_s`, is judged. `book` holds the faults
    that may go on. A sensor's findings before its time in `since_s` are somebody else's.
    """

    def __init__(self, model: FaultModel, lane: LaneModel, *, traces: bool = False) -> None:
        self._model, self._lane = model, lane
        self.feed, self.book = Feed(lane.panel.lane), Book(lane.panel.lane)
        self.next_tick, self.judged_s = 0, -math.inf
        self.since_s: dict[str, float] = {}
        self._ledger = Ledger()
        self._traces: list[Traces] | None = [] if traces else None

    @property
    def look_ahead_s(self) -> float:
        lane = self.feed.lane
        return (BLOCK_TICKS + MARGIN_TICKS + 1) * lane.tick_s + (0 if lane.rows_per_tick else LAG_S)

    @property
    def is_due(self) -> bool:
        """Whether `advance` has anything to do."""
        due = self.next_tick + BLOCK_TICKS + MARGIN_TICKS
        return self.feed.complete_ticks >= due or self._is_reset

    @property
    def _is_reset(self) -> bool:
        """A clock that was set far back would never complete another block."""
        return self.feed.set_back_s > BLOCK_TICKS * self.feed.lane.tick_s

    def settled_s(self, name: str) -> float:
        """Up to when a sensor has had its final verdict."""
        return max(self.judged_s, self.since_s.get(name, -math.inf))

    def push(self, chunk: Iterable[Channel]) -> None:
        counted_rows = self.feed.lane.rows_per_tick
        self.feed.push(chunk)
        if self.next_tick and counted_rows and not self.feed.lane.rows_per_tick:
            self.next_tick = max(self.feed.tick_at(self.judged_s) + 1, 0)

    def forget_samples(self) -> None:
        self.feed, self.next_tick = Feed(self.feed.lane), 0

    def advance(self, *, ended: bool) -> tuple[list[Fault], list[NotEvaluated]]:
        """Judge every block whose margin is complete, or all that are left; return what closed."""
        ended = ended or self._is_reset
        faults, spells = list[Fault](), list[NotEvaluated]()
        while firsts := list(islice(self._due(ended), 4 * thread_count())):
            for judgement in thread_map(self._judge_block, firsts):
                self._record(judgement)
                closed = self.book.close(self.judged_s)
                faults, spells = faults + closed[0], spells + closed[1]
            self.next_tick = firsts[-1] + BLOCK_TICKS
        if ended:
            closed = self.book.close(math.inf)
            self.forget_samples()
            return faults + closed[0], spells + closed[1]
        # Blocks are passed over where the sensors are silent and only their context goes on.
        tick = min(self.feed.next_tick(self.next_tick), self.feed.complete_ticks - MARGIN_TICKS)
        self.next_tick = max(tick - tick % BLOCK_TICKS, self.next_tick)
        self.feed.forget_before(self.next_tick - MARGIN_TICKS)
        return faults, spells

    def judge(self, first: int, stop: int, margin: int = MARGIN_TICKS) -> Judgement:
        """The ticks from `first` to `stop`, as far as can be told now."""
        count, start = self.feed.tick_count, max(first - margin, 0)
        stretch = self.feed.cut(start, min(stop + margin, count))
        core = slice(first - start, min(stop, count) - start)
        judgement = judge(self._model, self._lane, stretch, core)
        if not self.since_s:
            return judgement
        faults = [
            replace(fault, start_s=max(fault.start_s, since_s))
            for fault in judgement.faults
            if fault.end_s > (since_s := self.since_s.get(fault.channel, -math.inf))
        ]
        return judgement._replace(faults=faults)

    def pending(self) -> list[Judgement]:
        """The blocks that are not yet due, as they would be judged if the log ended now."""
        return [self._judge_block(first) for first in self._due(ended=True)]

    def forecasts(
        self, limits: Mapping[str, float], pending: Sequence[Judgement] = ()
    ) -> list[Forecast]:
        ledger = Ledger(self._ledger.entries)
        for judgement in pending:
            ledger.add(judgement.entries)
        entries, lane = ledger.entries, self.feed.lane
        if entries is None:
            return []
        found = {}
        for sensor, (traits, norms) in enumerate(zip(lane.sensors, self._lane.norms, strict=True)):
            if ramp := worn(entries.sums[sensor], norms, limits[traits.name] / traits.span):
                found[sensor] = ramp
        made, blamed = [], set[int]()
        for sensor, ramp in sorted(found.items(), key=lambda pair: -pair[1].strength):
            # A worn sensor makes those that it vouches for look worn too.
            is_misled = not blamed.isdisjoint(self._lane.panel.virtual[sensor].neighbours)
            if not is_misled or ramp.seen > _SEEN_ALONE:
                traits, sums = lane.sensors[sensor], entries.sums[sensor]
                made.append(forecast(traits, ramp, sums, entries.seconds, limits[traits.name]))
                blamed.add(sensor)
        return made

    def reviews(
        self, limits: Mapping[str, float], faults: Sequence[Fault], forecasts: Sequence[Forecast]
    ) -> Iterator[SensorReview]:
        entries, wearing = self._ledger.entries, {made.channel: made for made in forecasts}
        traces = Traces(*map(np.hstack, zip(*self._traces, strict=True))) if self._traces else None
        time = TimeBase.stamped(traces.seconds) if traces else None
        for sensor, traits in enumerate(self.feed.lane.sensors):
            name, limit = traits.name, limits[traits.name]
            review = SensorReview(name, self._lane.panel.vouchers(sensor), limit=limit)
            if entries is not None:
                own = [fault for fault in faults if fault.channel == name]
                history = entries.sums[sensor], entries.seconds
                score = health(traits, *history, limit, own, wearing.get(name))
                review = replace(review, health=score)
            if traces and review.vouched_by:
                expected, spread = (Channel(name, t[sensor], traits.unit, time) for t in traces[1:])
                review = replace(review, expected=expected, spread=spread)
            yield review

    def _due(self, ended: bool) -> Iterator[int]:
        first, count, complete = self.next_tick, self.feed.tick_count, self.feed.complete_ticks
        while first < count and (ended or first + BLOCK_TICKS + MARGIN_TICKS <= complete):
            tick = self.feed.next_tick(first)
            if tick < first + BLOCK_TICKS:
                if tick < count:
                    yield first
                first += BLOCK_TICKS
            else:
                first = tick - tick % BLOCK_TICKS

    def _judge_block(self, first: int) -> Judgement:
        return self.judge(first, first + BLOCK_TICKS)

    def _record(self, judgement: Judgement) -> None:
        self.book.record(judgement)
        self._ledger.add(judgement.entries)
        self.judged_s = float(judgement.traces.seconds[-1])
        if self._traces is not None:
            self._traces.append(judgement.traces)
