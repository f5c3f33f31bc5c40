"""Following a stream: sensor faults first, then the shocks that a sound accelerometer felt."""

import math
from collections.abc import Iterable, Sequence

from unshaken import faults, shocks
from unshaken.core.channel import Channel
from unshaken.core.errors import InputError, require_positive
from unshaken.core.files import PathLike
from unshaken.core.findings import Fault, Forecast, NotEvaluated
from unshaken.core.recording import Recording
from unshaken.faults.apprentice import Apprentice
from unshaken.faults.following import Follower, rehearse
from unshaken.shocks.following import ShockFollower, ShockNews
from unshaken.workflows.check import load_models
from unshaken.workflows.settings import Settings, as_settings
from unshaken.workflows.watching.changes import Changes
from unshaken.workflows.watching.model_watch import TOO_LITTLE, ModelWatch
from unshaken.workflows.watching.news import Alert, News, SensorState
from unshaken.workflows.watching.preparing import Preparer
from unshaken.workflows.watching.routing import Router
from unshaken.workflows.watching.silence import LEAST_SILENCE_S, Silences

WARM_UP_S = 60.0


class Watch:
    """`check` for a stream. Feed it chunks in order of time with `update`, then call `finish`.

    With a `model`, the closed faults and the last forecasts are those of `check`, however the
    stream is cut. Without one it learns from the first `warm_up_s`, and again as it sees more.
    Memory is bounded, and a chunk is copied. Call it from one thread at a time.

    >>> watch = Watch("car.model")
    >>> for chunk in chunks:
    ...     print(watch.update(chunk).alerts)
    >>> watch.finish()
    """

    def __init__(
        self,
        model: "faults.Model | PathLike | None" = None,
        *,
        settings: Settings | PathLike | None = None,
        shock_model: "shocks.Model | PathLike | None" = None,
        axis: str | Sequence[str] | None = None,
        warm_up_s: float = WARM_UP_S,
    ) -> None:
        require_positive("the warm-up", warm_up_s)
        rules = as_settings(settings)
        model, shock_model = load_models(model, shock_model)
        self._preparer, self._changes = Preparer(rules), Changes(rules)
        apprentice = Apprentice(self._preparer.limits, warm_up_s)
        self._models, self._router = [ModelWatch(apprentice.follower, apprentice)], None
        if model is not None:
            follower = Follower(model, self._preparer.limits)
            self._models.insert(0, ModelWatch(follower))
            self._router = Router(follower.model, warm_up_s)
            rehearse(follower.model)
        self._shocks = ShockFollower(shock_model, axis, warm_up_s)
        self._silences, self._warm_up_s = Silences(), warm_up_s
        self._troubles: object = None
        self._has_ended = False

    @property
    def look_ahead_s(self) -> dict[str, float]:
        """The longest that each kind of news waits, in the stream's time, as far as is known."""
        glances = [own for model in self._models for own in model.glances]
        found = {"dropouts": LEAST_SILENCE_S}
        if glances:
            found["early faults"] = max(own.look_ahead_s for own in glances)
            found["faults"] = max(own.watch.look_ahead_s for own in glances)
            found["forecasts"] = max(own.forecast_every_s for own in glances)
        if (wait_s := self._shocks.look_ahead_s) is not None:
            fastest_s = min((own.watch.look_ahead_s for own in glances), default=0)
            found["shocks"] = wait_s + fastest_s
        return found

    @property
    def sensors(self) -> tuple[SensorState, ...]:
        """How each channel is now."""
        return tuple(self._changes.states.values())

    @property
    def alerts(self) -> tuple[Alert, ...]:
        """The faults that are early or open now."""
        return tuple(self._changes.tracker.alerts)

    @property
    def forecasts(self) -> tuple[Forecast, ...]:
        """The forecasts that hold now."""
        return tuple(self._changes.forecasts.values())

    def update(self, chunk: Recording | None = None, *, now_s: float | None = None) -> News:
        """Take more samples, of any of the channels, and return what is new.

        Nothing older than `now_s` is still on its way, so silence up to then is an early dropout.
        """
        return self._advance(chunk, now_s, ended=False)

    def finish(self) -> News:
        """Judge what is left, and close all that is open."""
        return News() if self._has_ended else self._advance(None, None, ended=True)

    def _advance(self, chunk: Recording | None, now_s: float | None, *, ended: bool) -> News:
        if self._has_ended:
            raise InputError("the watch has finished; start another")
        channels = self._preparer.take(chunk) if chunk is not None else []
        self._has_ended = ended
        self._silences.take(channels, now_s)
        closed, spells = self._judge(channels, ended)
        certain = [] if ended else [f for model in self._models for f in model.follower.open]
        sensors = {n: t for model in self._models for n, t in model.follower.sensors.items()}
        silent = self._silences.dropouts(sensors)
        early = [] if ended else [*silent, *(f for model in self._models for f in model.early)]
        ride = ShockNews()
        self._shocks.take(channels, closed, ride)
        now_s = math.inf if ended else self._silences.now_s
        self._shocks.advance(now_s, self._settled_s, certain, early, ride)

        changes = self._changes
        changes.source = self._preparer.source
        changes.add_faults(closed, certain, early)
        changes.add_shocks(ride.shocks)
        changes.add_notes((*ride.not_evaluated, *spells), ride.assumptions)
        troubles = [(f.channel, f.start_s) for f in (*certain, *silent)], len(self._preparer.names)
        if closed or troubles != self._troubles or any(model.has_news for model in self._models):
            self._troubles = troubles
            self._review(silent, ended)
        return changes.news()

    def _judge(
        self, channels: list[Channel], ended: bool
    ) -> tuple[list[Fault], list[NotEvaluated]]:
        shares = self._router.route(channels, ended=ended) if self._router else (channels,)
        closed, spells = list[Fault](), list[NotEvaluated]()
        for model, share in zip(self._models, shares, strict=True):
            if share or ended:
                found, unfamiliar = model.advance(share, ended=ended)
                closed, spells = closed + found, spells + unfamiliar
            else:
                model.has_news = False
        return closed, spells

    def _settled_s(self, name: str) -> float:
        """A channel that nobody judges yet may still turn out to have been faulty."""
        known = (at_s for model in self._models if (at_s := model.settled_s(name)) is not None)
        return next(known, self._silences.now_s - self._warm_up_s)

    def _review(self, silent: Iterable[Fault], ended: bool) -> None:
        """Bring each channel's state and forecast up to date."""
        preparer, models = self._preparer, self._models
        routed = {name: model for model in models for name in model.follower.units}
        states = {name: SensorState(name, "learning", None, TOO_LITTLE) for name in preparer.names}
        lasting = [NotEvaluated(name, why) for name, why in preparer.left_out.items()]
        for model in models:
            for state in model.states():
                name = state.channel
                is_absent = name not in preparer.names
                if routed.get(name) is model or is_absent:
                    states[name] = state
                    is_final = ended or not (is_absent or state.condition == "learning")
                    if is_final and not model.follower.is_judged(name):
                        lasting.append(NotEvaluated(name, state.reason))
        for name in (name for fault in silent for name in fault.affected):
            states[name] = SensorState(name, "silent", None, "its readings have stopped")
        for name, why in preparer.left_out.items():
            states[name] = SensorState(name, "not_evaluated", None, why)
        self._changes.add_states(states.values())
        self._changes.add_forecasts([f for model in models for f in model.forecasts], exact=ended)
        said = [*preparer.assumptions, *(s for m in models for s in m.follower.conversions())]
        said += self._router.strangers.values() if self._router else ()
        self._changes.add_notes(lasting, said)
