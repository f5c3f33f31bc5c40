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
        self._link_alerts: dict[tuple[str, float], Alert] = {}
        # Negative, so that they never meet the ids of sensors' faults.
        self._ids = count(-1, -1)
        self.areas = {name: AreaState(name) for name in model.site.area_names}

    @property
    def faulty_links(self) -> tuple[str, ...]:
        return tuple(link for link, _ in self._link_alerts)

    def update(
        self, readings: pl.DataFrame | None, now_s: float | None, *, ended: bool
    ) -> list[Event]:
        found = list(self._changes(self._occupancy.update(readings, now_s=now_s)))
        if ended:
            found += self._changes(self._occupancy.finish())
        dropped = Counter(self._occupancy.dropped)
        for why, readings_lost in (dropped - self._counted).items():
            trouble = _TROUBLES.get(why, "unused")
            self._tally.add(trouble, readings_lost, why if trouble == "unused" else "")
        self._counted = dropped
        return [*found, *(events.of_alert(alert, _no_clock) for alert in self._alerts(ended))]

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

    def _alerts(self, ended: bool) -> Iterator[Alert]:
        """Links that were left out, and those that are back."""
        still = {(f.channel, f.start_s): f for f in self._occupancy.links.open_faults}
        for key, fault in still.items():
            known = self._link_alerts.get(key)
            self._link_alerts[key] = Alert(known.id if known else next(self._ids), "opened", fault)
            if not known:
                yield self._link_alerts[key]
        over = [key for key in self._link_alerts if ended or key not in still]
        final = {(f.channel, f.start_s): f for f in self._occupancy.links.faults} if over else {}
        for key in over:
            alert = self._link_alerts.pop(key)
            yield Alert(alert.id, "closed", final.get(key, alert.fault))
