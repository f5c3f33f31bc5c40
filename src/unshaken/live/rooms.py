"""Following a site: radio readings in, changes of occupancy out."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import count

import polars as pl

from unshaken.live import events
from unshaken.live.events import AreaState, Event
from unshaken.live.tally import Tally
from unshaken.presence.labels import clock_text
from unshaken.presence.model import PresenceModel
from unshaken.presence.steps import Steps
from unshaken.presence.switching import Switching
from unshaken.workflows.occupancy import Occupancy
from unshaken.workflows.watching import Alert

_TROUBLES = {"no value": "missing", "too late": "late", "too far ahead": "mistimed"}


def _no_clock(seconds: float) -> None:
    return None


class Rooms:
    """Times are the radio readings' own, as in `presence locate`."""

    def __init__(
        self, model: PresenceModel, tally: Tally, *, switching: Switching | None, lateness_s: float
    ) -> None:
        self._occupancy = Occupancy(model, switching=switching, lateness_s=lateness_s)
        self._tally = tally
        self._counted: Counter[str] = Counter()
        self._open_ids: dict[tuple[str, float], int] = {}
        # Negative, so that they never meet the ids of sensors' faults.
        self._ids = count(-1, -1)
        self.areas = {name: AreaState(name) for name in model.site.area_names}

    @property
    def faulty_links(self) -> tuple[str, ...]:
        return tuple(link for link, _ in self._open_ids)

    def update(
        self, readings: pl.DataFrame | None, now_s: float | None, *, ended: bool
    ) -> list[Event]:
        parts = [self._occupancy.update(readings, now_s=now_s)]
        steps = Steps.joined(
            tuple(self.areas), [*parts, self._occupancy.finish()] if ended else parts
        )
        dropped = Counter(self._occupancy.dropped)
        for why, readings_lost in (dropped - self._counted).items():
            trouble = _TROUBLES.get(why, "unused")
            self._tally.add(trouble, readings_lost, why if trouble == "unused" else "")
        self._counted = dropped
        alerts = self._alerts(steps, ended=ended) if len(steps) or ended else ()
        return [*self._changes(steps), *(events.of_alert(alert, _no_clock) for alert in alerts)]

    def _changes(self, steps: Steps) -> Iterator[Event]:
        rows = zip(
            steps.time_s.tolist(), steps.probability.tolist(), steps.on.tolist(), strict=True
        )
        for time_s, chances, lit in rows:
            for area, chance, is_on in zip(steps.areas, chances, lit, strict=True):
                state = AreaState(area)
                if not math.isnan(chance):
                    state = AreaState(area, "on" if is_on else "off", round(chance, 2))
                if state.state != self.areas[area].state:
                    yield events.of_area(state, time_s, clock_text(time_s))
                self.areas[area] = state

    def _alerts(self, steps: Steps, *, ended: bool) -> Iterator[Alert]:
        """Links that were left out in these steps, and those that are back."""
        links, since_s = self._occupancy.links, steps.time_s.min(initial=math.inf)
        still = {(fault.channel, fault.start_s) for fault in links.open_faults}
        for fault in links.faults:
            key = fault.channel, fault.start_s
            if key not in self._open_ids and fault.end_s >= since_s:
                self._open_ids[key] = next(self._ids)
                yield Alert(self._open_ids[key], "opened", fault)
            if key in self._open_ids and (ended or key not in still):
                yield Alert(self._open_ids.pop(key), "closed", fault)
