"""Following sensors: samples in, findings and changes of health out."""

from collections import deque
from dataclasses import replace

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, Shock
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.formats.stamps import is_epoch
from unshaken.live import events
from unshaken.live.events import Event
from unshaken.live.intake.signals import Samples
from unshaken.live.intake.timeline import Timeline
from unshaken.live.limits import MAX_LISTED
from unshaken.live.tally import Tally
from unshaken.workflows.watching import BackgroundWatch, News, SensorState, Watch

_NOTHING = Recording("the stream", ())


class Sensors:
    """Times are seconds from the first sample, as in `check`. Read `watch` only after the end."""

    def __init__(self, watch: Watch, timeline: Timeline, tally: Tally) -> None:
        self.watch, self._timeline, self._tally = watch, timeline, tally
        self._background = BackgroundWatch(watch)
        self.faults: deque[Fault] = deque(maxlen=MAX_LISTED)
        self.shocks: deque[Shock] = deque(maxlen=MAX_LISTED)
        self.states: dict[str, SensorState] = {}

    def clock_at(self, seconds: float) -> str | None:
        return replace(_NOTHING, started_at=self._timeline.started_at).clock_at(seconds)

    def chunk(self, tables: list[Samples]) -> Recording:
        origin_s, channels = self._timeline.origin_s, []
        for table in tables:
            seconds = table.times_s - origin_s
            if origin_s:
                seconds = seconds.round(6 if is_epoch(origin_s) else 9)
            time, columns = TimeBase.stamped(seconds, name=table.clock), table.values.T.copy()
            channels += [
                Channel(signal.name, values, signal.unit, time, signal.role)
                for signal, values in zip(table.signals, columns, strict=True)
            ]
        return _NOTHING.with_channels(channels)

    def update(self, chunk: Recording, settled_s: float | None, *, ended: bool) -> list[Event]:
        now_s = None if settled_s is None else settled_s - self._timeline.origin_s
        news = self._background.update(chunk if len(chunk) else None, now_s=now_s)
        news += self._background.finish() if ended else []
        return [event for each in news for event in self._told(each)]

    def _told(self, news: News) -> list[Event]:
        self.faults += news.faults("closed")
        self.shocks += news.shocks
        for sentence in news.assumptions:
            self._tally.note(sentence)
        for entry in news.not_evaluated:
            if entry.channel is None:
                self._tally.note(f"Not evaluated: {entry.reason}")
        found = list(events.of_news(news, self.clock_at))
        for state in news.sensors:
            known, self.states[state.channel] = self.states.get(state.channel), state
            if known is None or known.condition != state.condition:
                found.append(events.of_sensor(state))
        return found
