"""The sensors of one model: their faults, early and certain, and how each of them is now."""

from collections.abc import Iterator, Sequence

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, Forecast, NotEvaluated
from unshaken.core.threads import one_thread_per_product
from unshaken.faults.apprentice import Apprentice
from unshaken.faults.default.glances import Glances
from unshaken.faults.following import Follower
from unshaken.workflows.watching.news import Condition, SensorState

TOO_LITTLE = "too little of it has been seen"
_NEW_STATE = "the machine is in a state that has yet to be learned"
_NOISE = ("spike", "erratic")


class ModelWatch:
    """The follower of a given model, or that of an `apprentice`, with a glance at each lane.

    `has_news` says that the last `advance` may have changed some sensor's state.
    """

    def __init__(self, follower: Follower, apprentice: Apprentice | None = None) -> None:
        self.follower, self._apprentice = follower, apprentice
        self.glances = [Glances(lane) for lane in follower.lanes]
        self.has_news = self._is_in_new_state = False
        self.forecasts: list[Forecast] = []
        self._final: list[Fault] = []
        self._looked_at: set[str] = set()

    @property
    def early(self) -> list[Fault]:
        return [self.follower.sized(fault) for glances in self.glances for fault in glances.book]

    def advance(
        self, channels: Sequence[Channel], *, ended: bool
    ) -> tuple[list[Fault], list[NotEvaluated]]:
        """Take more samples; return the faults, and the unfamiliar spells, that have closed."""
        follower, apprentice = self.follower, self._apprentice
        lanes = follower.lanes
        (apprentice or follower).take(channels)
        if apprentice:
            apprentice.learn_if_due(ended=ended)
        self.has_news = follower.lanes is not lanes
        if self.has_news:
            self.glances = [Glances(lane) for lane in follower.lanes]
        closed, spells = follower.advance(ended=ended)
        if apprentice:
            apprentice.note(closed)
            self.has_news |= self._is_in_new_state != apprentice.is_in_new_state
            self._is_in_new_state = apprentice.is_in_new_state
        if ended:
            self._final = [fault for fault in closed if fault.misreads]
        self._glance(ended)
        return list(map(follower.sized, closed)), spells

    def settled_s(self, name: str) -> float | None:
        """Up to when the faults of a channel are certain, or None if it is not judged."""
        lane = next((lane for lane in self.follower.lanes if name in lane.book.faults), None)
        return lane.settled_s(name) if lane else None

    def states(self) -> Iterator[SensorState]:
        follower, apprentice = self.follower, self._apprentice
        for entry in follower.unjudged():
            name = entry.channel or ""
            if apprentice and apprentice.is_learning(name):
                yield SensorState(name, "learning", None, TOO_LITTLE)
            else:
                yield SensorState(name, "not_evaluated", None, entry.reason)
        limits, wearing = follower.limits, {made.channel: made for made in self.forecasts}
        for glances in self.glances:
            for sensor, name in enumerate(glances.book.faults):
                if follower.is_judged(name):
                    yield self._state(glances, sensor, name, limits[name], wearing.get(name))

    def _glance(self, ended: bool) -> None:
        for glances in self.glances:
            if ended or (glances.is_due and not self._is_in_new_state):
                before = glances.latest
                with one_thread_per_product():
                    (glances.finish if ended else glances.update)(self.follower.limits)
                if ended or glances.latest is not before:
                    self._looked_at.update(filter(self.follower.is_judged, glances.book.faults))
                self.has_news = True
            elif self._is_in_new_state:
                glances.pass_over()
        if self.has_news:
            self.forecasts = [made for glances in self.glances for made in glances.forecasts]

    def _state(
        self, glances: Glances, sensor: int, name: str, limit: float, wearing: Forecast | None
    ) -> SensorState:
        if self.follower.continuity.is_blank(name):
            return SensorState(name, "silent", None, "its readings are missing")
        # The end of the stream closes a fault, but does not mend the sensor.
        lasting = [f for f in self._final if f.channel == name and glances.is_recent(f)]
        certain, early = glances.watch.book.faults[name] or lasting, glances.current(name)
        # A fault stays open until the next block, but a glance can tell that noise has ceased.
        certain = [f for f in certain if early or f.kind not in _NOISE or glances.is_recent(f)]
        causes: tuple[tuple[Condition, Sequence[Fault | Forecast]], ...] = (
            ("faulty", certain),
            ("wearing", [wearing] if wearing else []),
            ("suspect", early),
        )
        for condition, found in causes:
            if found:
                health = glances.health(sensor, limit, [*certain, *early], wearing)
                return SensorState(name, condition, health and round(health, 2), found[-1].evidence)
        if self._is_in_new_state:
            return SensorState(name, "learning", None, _NEW_STATE)
        if name not in self._looked_at:
            return SensorState(name, "learning", None, TOO_LITTLE)
        if unfamiliar := glances.unfamiliar(name):
            return SensorState(name, "not_evaluated", None, unfamiliar.reason)
        return SensorState(name, "sound", 1.0)
