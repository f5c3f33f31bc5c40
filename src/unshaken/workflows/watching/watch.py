"""Following a stream: sensor faults first, then the shocks that a sound accelerometer felt."""

import os
from collections.abc import Sequence

from unshaken import faults, shocks
from unshaken.core.files import PathLike
from unshaken.core.findings import Fault, Forecast, NotEvaluated
from unshaken.core.recording import Recording
from unshaken.workflows.settings import Settings
from unshaken.workflows.watching.news import Alert, News, SensorState

WARM_UP_S = 120.0
_PATH = (str, os.PathLike)


class Watch:
    """Feed it chunks in order of time with `update`, then call `finish`."""

    def __init__(
        self,
        model: "faults.Model | PathLike | None" = None,
        *,
        settings: Settings | PathLike | None = None,
        shock_model: "shocks.Model | PathLike | None" = None,
        axis: str | Sequence[str] | None = None,
        warm_up_s: float = WARM_UP_S,
    ) -> None:
        self._rules = Settings.load(settings) if isinstance(settings, _PATH) else settings
        self._model = faults.load(model) if isinstance(model, _PATH) else model
        self._monitor: faults.Monitor | None = None
        self._open: dict[tuple[str, float], Alert] = {}
        self._states: dict[str, SensorState] = {}

    @property
    def look_ahead_s(self) -> dict[str, float]:
        return {"faults": self._monitor.look_ahead_s} if self._monitor else {}

    @property
    def sensors(self) -> tuple[SensorState, ...]:
        return tuple(self._states.values())

    @property
    def alerts(self) -> tuple[Alert, ...]:
        return tuple(self._open.values())

    @property
    def forecasts(self) -> tuple[Forecast, ...]:
        return ()

    def update(self, chunk: Recording | None = None, *, now_s: float | None = None) -> News:
        if chunk is None or not len(chunk):
            return News()
        rules = self._rules or Settings()
        chunk = rules.prepare(chunk)
        if self._monitor is None and isinstance(self._model, faults.FaultModel):
            self._monitor = faults.Monitor(self._model, limits=rules.limits(chunk))
        known = {t.name for t in self._model.sensors} if self._monitor else set()  # type: ignore[union-attr]
        new = [
            SensorState(name, "sound", 1.0) if name in known else SensorState(name, "learning")
            for name in chunk.names
            if name not in self._states
        ]
        self._states |= {state.channel: state for state in new}
        found = self._monitor.update(chunk) if self._monitor else []
        return News(tuple(map(self._opened, found)), sensors=tuple(new))

    def finish(self) -> News:
        if self._monitor is None:
            return News(not_evaluated=(NotEvaluated(None, "no model"),))
        result, alerts = self._monitor.finish(), []
        for fault in result.faults:
            if (fault.channel, fault.start_s) not in self._open:
                alerts.append(self._opened(fault))
            alerts.append(Alert(self._open[fault.channel, fault.start_s].id, "closed", fault))
        self._open = {}
        return News(
            tuple(alerts), forecasts=tuple(result.forecasts), not_evaluated=result.not_evaluated
        )

    def _opened(self, fault: Fault) -> Alert:
        alert = Alert(len(self._open) + 1, "opened", fault)
        self._open[fault.channel, fault.start_s] = alert
        return alert
