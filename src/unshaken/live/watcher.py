"""A watch from its start to its end: what comes in, who judges it, and who is told."""

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from unshaken import presence
from unshaken.core.errors import InputError
from unshaken.core.files import PathLike
from unshaken.core.findings import Fault, Findings, Forecast, Shock
from unshaken.formats.ends import first_bytes
from unshaken.live.appending import Journal
from unshaken.live.audience import Audience
from unshaken.live.events import Event, Standing
from unshaken.live.intake.inbox import CYCLE_S, Inbox, Message, wall_s
from unshaken.live.intake.lines import Lines, read_in_background
from unshaken.live.intake.reading import Intake, Reading
from unshaken.live.mqtt.announcer import Announcer
from unshaken.live.mqtt.broker import Broker
from unshaken.live.mqtt.topics import Topics
from unshaken.live.page.board import Board
from unshaken.live.recorder import Recorder
from unshaken.live.rooms import Rooms
from unshaken.live.sensors import Sensors
from unshaken.live.stopping import stopping_on_signals
from unshaken.live.summary import Summary
from unshaken.live.tally import Tally
from unshaken.live.walk import Walk
from unshaken.presence.model import PresenceModel
from unshaken.workflows.watching import WARM_UP_S, Watch

if TYPE_CHECKING:
    from unshaken import faults, shocks
    from unshaken.web import LocalServer
    from unshaken.workflows.settings import Settings


def _is_model(path: Path) -> bool:
    """A model that was cut short still begins as a zip file does."""
    return path.is_file() and first_bytes(path, 4) == b"PK\3\4"


class Watcher:
    """Judges one stream. The detectors' options are those of `check` and `locate`.

    `site` is a presence model, or a floor plan on which to label a walk. Findings are appended
    to `out` and passed to `on_event`; the readings are saved to `record`.

    >>> Watcher("car.model", on_event=print).run(Broker("localhost"))
    """

    def __init__(
        self,
        model: "faults.Model | PathLike | None" = None,
        *,
        settings: "Settings | PathLike | None" = None,
        shock_model: "shocks.Model | PathLike | None" = None,
        axis: str | Sequence[str] | None = None,
        warm_up_s: float = WARM_UP_S,
        site: "PresenceModel | presence.Site | PathLike | None" = None,
        switching: "presence.Switching | None" = None,
        reading: Reading | None = None,
        topics: Topics | None = None,
        out: PathLike | None = None,
        record: PathLike | None = None,
        on_event: Callable[[Event], None] | None = None,
    ) -> None:
        if isinstance(site, str | os.PathLike):
            site = presence.load(site) if _is_model(Path(site)) else presence.read_site(site)
        plan, trained = (site.site, site) if isinstance(site, PresenceModel) else (site, None)
        if plan and not (trained or record):
            raise InputError(
                "a floor plan alone tells no occupancy; add --record walk.csv to label a walk on "
                "it, or give the model that `presence learn` made"
            )
        reading, self._topics = reading or Reading(), topics or Topics()
        self._out, self._record = out, record
        self._tally, self._stop, self._board = Tally(), threading.Event(), Board(plan, trained)
        self._audience = Audience(self._board, self._tally, on_event)
        measure = trained.measure if trained else None
        self._intake = Intake(reading, self._tally, shared=self._topics.shared, measure=measure)
        watch = Watch(
            model, settings=settings, shock_model=shock_model, axis=axis, warm_up_s=warm_up_s
        )
        self._sensors = Sensors(watch, self._intake.timeline, self._tally)
        self._rooms = trained and Rooms(
            trained, self._tally, switching=switching, lateness_s=reading.lateness_s
        )
        self._recorder: Recorder | None = None

    def page(self, *, port: int = 0, lan: bool = False) -> "LocalServer":
        """The page's server: `with watcher.page() as server: watcher.run(...)`."""
        from unshaken.live.page.app import page_server

        return page_server(self._board, port=port, lan=lan)

    def stop(self) -> None:
        """End `run`, from any thread."""
        self._stop.set()

    def run(self, source: Lines | Broker, *, publish_to: Broker | None = None) -> Summary:
        """Watch a broker's topics, or lines such as `sys.stdin` or those of `replay`.

        It ends with the lines, on `stop`, Ctrl-C or SIGTERM, and then closes all open findings.
        Findings are published to the broker that is read, or with lines to `publish_to`.
        """
        inbox = Inbox()
        with stopping_on_signals(self.stop), ExitStack() as stack:
            stack.callback(inbox.close)
            self._open_files(stack)
            if isinstance(source, Broker):
                self._connect(stack, source, inbox, reads=True)
                self._board.source = f"{', '.join(self._topics.read)} on {source}"
            else:
                if publish_to:
                    self._connect(stack, publish_to, inbox, reads=False)
                read_in_background(source, inbox)
                self._board.source = "standard input" if source is sys.stdin else "lines"
            self._audience.say(f"Watching {self._board.source}.")
            self._follow(inbox)
        if inbox.failure:
            raise inbox.failure
        if not (self._tally.counts["values"] or self._stop.is_set()):
            causes = map(self._tally.explained, self._tally.troubles)
            raise InputError("; ".join(["the input ended without any reading", *causes]))
        return self._summary()

    def take(self, messages: list[Message], now_s: float, *, ended: bool = False) -> None:
        """One cycle: judge these messages, of which the last arrived by `now_s`."""
        tables, radio = self._intake.take(messages, now_s, ended=ended)
        if self._recorder and tables:
            self._recorder.add_samples(tables)
        settled_s, chunk = self._intake.settled_s(now_s), self._sensors.chunk(tables)
        self._board.add_signals(chunk)
        self._audience.add(self._sensors.update(chunk, settled_s, ended=ended))
        if radio is not None:
            self._keep_radio(radio)
        if self._rooms:
            self._audience.add(self._rooms.update(radio, settled_s, ended=ended))
        self._audience.tell(self._standing())

    def _follow(self, inbox: Inbox) -> None:
        next_s = wall_s()
        while len(inbox) or not inbox.is_closed:
            messages, dropped = inbox.take(next_s - wall_s())
            next_s = wall_s() + CYCLE_S
            self._tally.add("dropped", dropped)
            # Behind a backlog, the present is when the last of these messages came.
            self.take(messages, messages[-1].arrived_s if messages else wall_s())
            if self._stop.is_set():
                self._tally.add("dropped", inbox.abandon())
        self.take([], wall_s(), ended=True)
        if self._board.walk:
            self._board.walk.finish()
        self._audience.finish(self._standing())

    def _keep_radio(self, radio: pl.DataFrame) -> None:
        if self._recorder:
            self._recorder.add_radio(radio)
        elif not self._rooms:
            self._tally.note("Radio readings are arriving; name their site's model with --site.")
        if self._board.walk:
            self._board.walk.reach(float(radio["time_s"].to_numpy().max()))

    def _open_files(self, stack: ExitStack) -> None:
        site, complain = self._board.site, self._audience.complain
        if self._out:
            journal = Journal(Path(self._out), complain)
            self._audience.journal = stack.enter_context(closing(journal))
        if self._record:
            made = Recorder(Path(self._record), self._tally, complain, of_radio=bool(site))
            self._recorder = stack.enter_context(closing(made))
            self._board.walk = Walk(site, made.labels, complain) if site else None
            self._audience.say(f"Recording to {made.path}.")

    def _connect(self, stack: ExitStack, broker: Broker, inbox: Inbox, *, reads: bool) -> None:
        announcer = Announcer(broker, self._topics, inbox, reads=reads)
        self._audience.announcer = stack.enter_context(closing(announcer))

    def _standing(self) -> Standing:
        sensors, rooms = tuple(self._sensors.states.values()), self._rooms
        areas, links = (tuple(rooms.areas.values()), rooms.faulty_links) if rooms else ((), ())
        return Standing(sensors, areas, links, dict(self._tally.counts))

    def _summary(self) -> Summary:
        sensors, timeline = self._sensors, self._intake.timeline
        out = Path(self._out) if self._out else None
        written = [out] if out and out.exists() and out.stat().st_size else []
        return Summary(
            started_at=timeline.started_at,
            duration_s=timeline.duration_s,
            faults=Findings(Fault, sorted(sensors.faults, key=lambda f: (f.start_s, f.channel))),
            forecasts=Findings(Forecast, sensors.watch.forecasts),
            shocks=Findings(Shock, sensors.shocks),
            sensors=sensors.watch.sensors,
            areas=self._standing().areas,
            counts=dict(self._tally.counts),
            look_ahead_s=sensors.watch.look_ahead_s,
            notes=tuple(self._tally.notes),
            errors=tuple(self._audience.errors),
            written=(*written, *(self._recorder.written if self._recorder else ())),
        )
