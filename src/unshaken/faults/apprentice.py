"""Following a stream without a model: learning from its start, and again as it shows more."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault
from unshaken.core.recording import Recording
from unshaken.faults.default.episodes import FROZEN_KINDS
from unshaken.faults.default.learning import learn_from_itself
from unshaken.faults.default.model import FaultModel
from unshaken.faults.default.segmenter import shipped_segmenter
from unshaken.faults.following import Follower
from unshaken.faults.history import History
from unshaken.faults.results import SensorLimits

# Readings are new this share of the range outside it, once they have filled this many ticks.
_BEYOND, _NEW_TICKS = 0.1, 4
# Noise leaves the range for less than this share of the time.
_USUAL_SHARE = 0.005
# With this many channels outside their ranges, this many ticks ago, the machine has changed.
_CROWD, _RECENT_TICKS = 2, 64


class Apprentice:
    """Keeps `follower` supplied with a model of the stream itself, as `detect` makes of a log.

    No block is judged for good by a model that has not seen readings as high and low as its own.
    """

    def __init__(self, limits: Mapping[str, SensorLimits], warm_up_s: float) -> None:
        self.follower = Follower(FaultModel((), shipped_segmenter(), 0, {}, {}), limits)
        self._warm_up_s, self._history = warm_up_s, History(warm_up_s)
        self._learned_s = self._now_s = -math.inf
        self._ticks_s: dict[str, float] = {}
        self._ranges: dict[str, tuple[float, float]] = {}
        # By channel: when a newcomer came, and for how long and when last each was out of range.
        self._came_s: dict[str, float] = {}
        self._beyond: dict[str, tuple[float, float]] = {}

    @property
    def is_in_new_state(self) -> bool:
        """Whether the machine is in a state that has yet to be learned."""
        lately = (
            self._now_s - at_s <= _RECENT_TICKS * self._ticks_s.get(name, math.inf)
            for name, (ticks, at_s) in self._beyond.items()
            if ticks > 1 / 2
        )
        return sum(lately) >= _CROWD

    def is_learning(self, name: str) -> bool:
        """Whether a channel is not judged only because too little of it has been learned from."""
        if name in self._ticks_s:
            return False
        return name in self._came_s or name in self._beyond or self._history.is_scant(name)

    def take(self, channels: Sequence[Channel]) -> None:
        if split := self._history.split_at_reset(channels):
            self.take(split[0])
            self._start_over()
            self.take(split[1])
            return
        self._history.append(channels)
        self.follower.take(channels)
        for channel in channels:
            if channel.name in self._ranges:
                self._compare(channel)
            else:
                self._came_s.setdefault(channel.name, channel.require_time().start_s)
        self._now_s = self._history.latest_s

    def learn_if_due(self, *, ended: bool) -> None:
        has_news = any(ticks >= _NEW_TICKS for ticks, _ in self._beyond.values())
        rested_s = self._now_s - self._learned_s
        if ended or any(lane.is_due for lane in self.follower.lanes):
            is_behind = self._history.is_young and (ended or rested_s >= self._warm_up_s / 2)
            is_due = has_news or is_behind or (ended and bool(self._came_s))
        else:
            is_warm = any(self._now_s - at_s >= self._warm_up_s for at_s in self._came_s.values())
            rest_s = self._warm_up_s / (4 if self.is_in_new_state else 1)
            is_due = rested_s >= rest_s and (
                is_warm or has_news or (bool(self._ranges) and self._history.has_doubled)
            )
        if is_due:
            self._learn()

    def note(self, closed: Sequence[Fault]) -> None:
        """What was found faulty must not be learned as normal."""
        self._history.faults += (fault for fault in closed if fault.misreads)
        self._history.trim(self._ticks_s, self._still_faulty)

    def _start_over(self) -> None:
        """What was learned holds for now, but times before a reset mean nothing after it."""
        self.follower.restart()
        self._history, self._learned_s = History(self._warm_up_s), -math.inf
        self._ranges, self._came_s, self._beyond = {}, {}, {}

    def _still_faulty(self) -> list[Fault]:
        """A sensor that was frozen at the last verdict is taken to be so still."""
        return [
            replace(fault, end_s=math.inf) if fault.kind in FROZEN_KINDS else fault
            for lane in self.follower.lanes
            for fault in lane.book
        ]

    def _compare(self, channel: Channel) -> None:
        (low, high), values, name = self._ranges[channel.name], channel.values, channel.name
        if not (np.fmin.reduce(values) < low or np.fmax.reduce(values) > high):
            return
        if any(lane.book.faults.get(name) for lane in self.follower.lanes):
            return
        time, ticks = channel.require_time(), float(_NEW_TICKS)
        before, then_s = self._beyond.get(name, (0, time.start_s))
        if traits := self.follower.sensors.get(name):
            beyond = ((values < low) | (values > high)) & ~traits.is_missing(values)
            unusual_s = (np.count_nonzero(beyond) - _USUAL_SHARE * len(values)) * traits.step_s
            ticks = unusual_s / self._ticks_s[name]
            if before < _NEW_TICKS:
                excused = _USUAL_SHARE * (time.start_s - then_s) / self._ticks_s[name]
                before = max(before - excused, 0)
        if ticks > 0:
            self._beyond[name] = before + ticks, time.end_s

    def _learn(self) -> None:
        for old in self.follower.lanes:  # the history has them too, and a lesson needs the room
            old.forget_samples()
        logged, sound, recent = self._history.recall(self._still_faulty())
        model = learn_from_itself(Recording("the stream", tuple(sound)))
        self.follower.adopt(model, logged, recent)
        lanes = [lane.panel.lane for lane in model.lanes]
        self._ticks_s = {traits.name: lane.tick_s for lane in lanes for traits in lane.sensors}
        for channel in logged:
            if traits := self.follower.sensors.get(channel.name):
                low, high, slack = traits.low, traits.high, _BEYOND * traits.span
            else:  # it may turn out to be a sensor once it has moved further
                low = float(np.fmin.reduce(channel.values, initial=math.inf))
                high = float(np.fmax.reduce(channel.values, initial=-math.inf))
                slack = max(high - low, 0)
            self._ranges[channel.name] = low - slack, high + slack
        self._came_s = {
            name: at_s
            for name, at_s in self._came_s.items()
            if name not in self._ticks_s and self._now_s - at_s < self._warm_up_s
        }
        for name in self._came_s:
            del self._ranges[name]
        self._learned_s, self._beyond = self._now_s, {}
