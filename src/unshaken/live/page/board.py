"""What the page shows. The watch writes it, and the server's thread reads it."""

import threading
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.live.events import CONDITION_TONES, Event, Standing
from unshaken.live.page.traces import Traces
from unshaken.live.tally import TROUBLES, describe

if TYPE_CHECKING:
    from unshaken.live.walk import Walk
    from unshaken.presence import PresenceModel, Site

_FINDINGS_SHOWN, _NOTES_SHOWN, _MOST_TRACES = 100, 20, 48


class Board:
    """It keeps no signals until a page is `served`."""

    def __init__(self, site: "Site | None", model: "PresenceModel | None") -> None:
        self.site, self._model = site, model
        self.walk: Walk | None = None
        self.source, self.is_served = "", False
        self._lock = threading.Lock()
        self._findings: dict[object, Event] = {}
        self._notes: deque[Event] = deque(maxlen=_NOTES_SHOWN)
        self._standing = Standing()
        self._traces: dict[tuple[str, ...], Traces] = {}
        self._homes: dict[str, tuple[Traces, int]] = {}

    def add_signals(self, chunk: Recording) -> None:
        tables: dict[TimeBase, list[Channel]] = {}
        for channel in chunk if self.is_served else ():
            tables.setdefault(channel.require_time(), []).append(channel)
        with self._lock:
            for time, channels in tables.items():
                names = tuple(channel.name for channel in channels)
                if names not in self._traces:
                    self._traces = {n: t for n, t in self._traces.items() if names[0] not in n}
                    traces = self._traces[names] = Traces(channels)
                    self._homes |= {name: (traces, column) for column, name in enumerate(names)}
                self._traces[names].add(time.seconds, np.array([c.values for c in channels]))

    def show(self, events: Sequence[Event], standing: Standing) -> None:
        """A fault's or a forecast's news replaces what was last said of it."""
        with self._lock:
            self._standing = standing
            for event in (event for event in events if event.text):
                if event.type in ("note", "error"):
                    self._notes.append(event)
                    continue
                own = {"fault": "id", "forecast": "channel"}.get(event.type)
                key = (event.type, event.details[own]) if own else object()
                self._findings.pop(key, None)
                if event.details.get("stage") != "withdrawn":
                    self._findings[key] = event
                if len(self._findings) > _FINDINGS_SHOWN:
                    del self._findings[next(iter(self._findings))]

    def plan(self) -> dict[str, Any] | None:
        if self.site is None:
            return None
        model = self._model
        links = list(zip(model.link_names, model.links, strict=True)) if model else []
        return {"areas": self.site.areas, "nodes": list(self.site.nodes.items()), "links": links}

    def state(self, drawn: Sequence[str]) -> dict[str, Any]:
        """All that changes, with the traces of the `drawn` channels."""
        with self._lock:
            standing, homes = self._standing, self._homes
            findings, notes = list(self._findings.values())[::-1], list(self._notes)[::-1]
            names = [name for name in drawn[:_MOST_TRACES] if name in homes]
            traces = [(name, homes[name][0].drawing(homes[name][1])) for name in names]
        counts = standing.counts
        return vars(standing) | {
            "source": self.source,
            "tones": CONDITION_TONES,
            "troubles": [describe(what, n) for what, n in counts.items() if what in TROUBLES],
            "findings": findings,
            "notes": notes,
            "traces": traces,
            "walk": self.walk and self.walk.progress(),
        }
