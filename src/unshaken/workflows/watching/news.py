"""What a watch has to tell after each chunk."""

from dataclasses import dataclass
from typing import Literal

from unshaken.core.findings import Fault, Forecast, NotEvaluated, Shock
from unshaken.workflows.check import Accepted

Stage = Literal["early", "withdrawn", "opened", "closed"]
Condition = Literal["learning", "not_evaluated", "sound", "suspect", "wearing", "faulty", "silent"]


@dataclass(frozen=True)
class Alert:
    """One step in the life of a fault, all of whose steps share an `id`.

    An `early` fault is later `withdrawn`, or else `opened` and `closed`. One that was not seen
    early begins at `opened`. Its kind and times may move until it is closed. An open one is
    withdrawn only if it turns out to be part of another, or one that the settings accept.
    """

    id: int
    stage: Stage
    fault: Fault


@dataclass(frozen=True)
class SensorState:
    """How a channel is now. `reason` says why it is not sound.

    `health` runs from 1 (sound) to 0 (at its limit), and is None where nothing can be said.
    """

    channel: str
    condition: Condition
    health: float | None = None
    reason: str = ""


@dataclass(frozen=True)
class News:
    """What has changed since the last news. It is false if nothing has.

    `forecasts` are new or have moved, and replace their channel's last one; `lifted` no longer
    hold. What the settings accept is in `accepted` and nowhere else.
    """

    alerts: tuple[Alert, ...] = ()
    shocks: tuple[Shock, ...] = ()
    forecasts: tuple[Forecast, ...] = ()
    lifted: tuple[Forecast, ...] = ()
    accepted: tuple[Accepted, ...] = ()
    sensors: tuple[SensorState, ...] = ()
    not_evaluated: tuple[NotEvaluated, ...] = ()
    assumptions: tuple[str, ...] = ()

    def faults(self, stage: Stage = "closed") -> list[Fault]:
        """The faults that have just reached `stage`."""
        return [alert.fault for alert in self.alerts if alert.stage == stage]

    def __bool__(self) -> bool:
        return any(vars(self).values())
