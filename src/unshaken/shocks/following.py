"""Finding a stream's accelerometers, and their shocks once the sensors' own faults are known."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.findings import Fault, NotEvaluated, Shock
from unshaken.core.recording import Recording
from unshaken.core.tape import Tape
from unshaken.shocks.accelerometers import Axis, find_accelerometers
from unshaken.shocks.detector.stream import look_ahead_s
from unshaken.shocks.levelling import Mount
from unshaken.shocks.listening import Listener
from unshaken.shocks.model import Model, ShockModel
from unshaken.shocks.search import Search
from unshaken.shocks.unsearched import DEAD
from unshaken.shocks.vertical import unusable

# Shocks wait longer than this for the faults anyway, so a shorter warm-up would gain nothing.
_LEAST_WARM_UP_S = 60.0


@dataclass
class ShockNews:
    shocks: list[Shock] = field(default_factory=list)
    not_evaluated: list[NotEvaluated] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)


class ShockFollower:
    """Each channel is looked at for `warm_up_s` to tell whether it is an accelerometer's."""

    def __init__(self, model: Model | None, axis: Axis, warm_up_s: float) -> None:
        if model is not None and not isinstance(model, ShockModel):
            raise InputError("only a shock model of the default method can follow a stream")
        self._model, self._axis, self._warm_up_s = model, axis, max(warm_up_s, _LEAST_WARM_UP_S)
        self._searches: list[Search] = []
        self._newcomers, self._came_s, self._sorted = Tape(), dict[str, float](), set[str]()
        self._early_faults: list[Fault] = []

    @property
    def look_ahead_s(self) -> float | None:
        """The longest that a shock waits once the faults around it have settled."""
        duration_s = self._model.calibration.duration_s if self._model else None
        waits_s = (
            s.wait_s + look_ahead_s(s.mount.pace.rate_hz, duration_s) for s in self._searches
        )
        return max(waits_s, default=None)

    def take(self, channels: Sequence[Channel], closed: Sequence[Fault], news: ShockNews) -> None:
        """More samples, and the faults that have closed since the last ones."""
        for search in self._searches:
            search.take(channels)
            news.not_evaluated += search.note(closed) if closed else ()
        if unsorted := [channel for channel in channels if channel.name not in self._sorted]:
            self._newcomers.append(unsorted)
            for channel in unsorted:
                self._came_s.setdefault(channel.name, channel.require_time().start_s)
        self._early_faults += (fault for fault in closed if fault.channel in self._came_s)

    def advance(
        self,
        now_s: float,
        settled_s: Callable[[str], float],
        unsettled: Sequence[Fault],
        early: Sequence[Fault],
        news: ShockNews,
    ) -> None:
        """Search each channel up to its `settled_s`, but not past a fault that is `unsettled`.

        Where the stream has stopped, as it has once `now_s` is infinite, `early` faults must do.
        """
        if any(abs(now_s - at_s) >= self._warm_up_s for at_s in self._came_s.values()):
            self._sort_newcomers(now_s, news)
        for search in self._searches:
            if search.is_abandoned(now_s):
                news.shocks += search.advance(math.inf, [*unsettled, *early], ended=True)
            elif search.is_due:
                own = [fault for fault in unsettled if fault.channel in search.mount.names]
                until_s = min([*map(settled_s, search.mount.names), *(f.start_s for f in own)])
                news.shocks += search.advance(until_s, own, ended=False)
            if search.listener.never_moves:
                news.not_evaluated.append(NotEvaluated(search.mount.name, DEAD))

    def _sort_newcomers(self, now_s: float, news: ShockNews) -> None:
        held, self._newcomers = self._newcomers.channels(), Tape()
        self._came_s = {
            name: at_s
            for name, at_s in self._came_s.items()
            if abs(now_s - at_s) < self._warm_up_s / 2
        }
        self._newcomers.append(channel for channel in held if channel.name in self._came_s)
        recording = Recording("the stream", tuple(c for c in held if c.name not in self._came_s))
        try:
            sensors, skipped = find_accelerometers(recording, self._axis)
        except InputError as error:  # the channel that was named may yet come
            sensors, skipped = [], [NotEvaluated(None, f"Not searched for shocks in {error}.")]
        for sensor in sensors:
            mount = Mount.of(sensor)
            if why := unusable(mount, mount.dense(sensor.axes)):
                skipped.append(why)
                continue
            listener = Listener(mount, self._model, self._warm_up_s)
            search = Search(mount, listener, len(self._searches))
            search.take(sensor.axes)
            self._searches.append(search)
            news.not_evaluated += search.note(self._early_faults)
            news.assumptions += filter(None, (*mount.assumptions, listener.caveat))
        news.not_evaluated += (e for e in skipped if e.channel or not self._searches)
        # An accelerometer may have been dead or idle so far, so it is looked at again.
        doubtful = {entry.channel for entry in skipped}
        doubtful |= {c.name for s in sensors if s.axes[0].name in doubtful for c in s.axes}
        self._sorted |= set(recording.names) - doubtful
        self._early_faults = [f for f in self._early_faults if f.channel in self._came_s]
