"""Gathering what has changed into news, without what was told before or is already known."""

from collections.abc import Iterable, Sequence
from typing import Any

from unshaken.core.findings import Fault, Forecast, NotEvaluated, Shock
from unshaken.workflows.check import Accepted
from unshaken.workflows.settings import Settings
from unshaken.workflows.watching.alerts import AlertTracker
from unshaken.workflows.watching.news import News, SensorState

# A forecast is news again once it has moved by this share of its interval, a health by this much.
_MOVED, _HEALTH_STEP = 0.25, 0.05
# Reasons that begin alike differ only in their figures.
_GIST_LETTERS = 24


class Changes:
    """`states`, `forecasts` and `tracker.alerts` are how things stand. `source` is the log's."""

    def __init__(self, rules: Settings) -> None:
        self._rules, self.source = rules, ""
        self.tracker = AlertTracker(lambda fault: rules.accepts(fault, self.source) is not None)
        self.states: dict[str, SensorState] = {}
        self.forecasts: dict[str, Forecast] = {}
        self._told: dict[str, Forecast] = {}
        self._said: set[object] = set()
        self._new: dict[str, tuple[Any, ...]] = {}

    def news(self) -> News:
        """All that was added since the last call."""
        new, self._new = self._new, {}
        return News(**new)

    def add_faults(
        self, closed: Sequence[Fault], certain: Sequence[Fault], early: Sequence[Fault]
    ) -> None:
        self._add("alerts", self.tracker.update([*filter(self._is_news, closed)], certain, early))

    def add_shocks(self, shocks: Iterable[Shock]) -> None:
        self._add("shocks", filter(self._is_news, shocks))

    def add_forecasts(self, made: Sequence[Forecast], *, exact: bool) -> None:
        """Unless `exact`, one that has hardly moved is not told again."""
        told = self._told
        moved = [
            f for f in made if f.channel not in told or _has_moved(told[f.channel], f, exact=exact)
        ]
        self._add("forecasts", filter(self._is_news, moved))
        holding = {f.channel: f for f in made if not self._rules.accepts(f, self.source)}
        self._add("lifted", (f for name, f in self.forecasts.items() if name not in holding))
        self._told = {f.channel: f if f in moved else told[f.channel] for f in made}
        self.forecasts = holding

    def add_states(self, states: Iterable[SensorState]) -> None:
        changed = [s for s in states if _differs(s, self.states.get(s.channel))]
        self.states |= {state.channel: state for state in changed}
        self._add("sensors", changed)

    def add_notes(self, not_evaluated: Iterable[NotEvaluated], assumptions: Iterable[str]) -> None:
        """What holds for the whole stream is said once."""
        for entry in not_evaluated:
            gist = entry.channel, entry.reason[:_GIST_LETTERS]
            if entry.start_s is not None or self._is_unsaid(gist):
                self._add("not_evaluated", [entry])
        self._add("assumptions", filter(self._is_unsaid, assumptions))

    def _add(self, kind: str, items: Iterable[Any]) -> None:
        if new := tuple(items):
            self._new[kind] = (*self._new.get(kind, ()), *new)

    def _is_news(self, finding: Fault | Forecast | Shock) -> bool:
        """Whether the settings do not accept it. If they do, that is noted."""
        if known := self._rules.accepts(finding, self.source):
            self._add("accepted", [Accepted(finding, known.reason)])
        return known is None

    def _is_unsaid(self, key: object) -> bool:
        is_new = key not in self._said
        self._said.add(key)
        return is_new


def _has_moved(old: Forecast, new: Forecast, *, exact: bool) -> bool:
    far_s = _MOVED * (new.latest_s - new.earliest_s)
    return (
        old != new
        if exact
        else old.kind != new.kind or abs(new.fails_at_s - old.fails_at_s) > far_s
    )


def _differs(new: SensorState, old: SensorState | None) -> bool:
    if old is None or new.condition != old.condition:
        return True
    if new.health is None or old.health is None:
        return new != old
    return abs(new.health - old.health) >= _HEALTH_STEP
