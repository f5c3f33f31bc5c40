"""What fault detection returns."""

from dataclasses import dataclass, field

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, FaultKind, Findings, Forecast, NotEvaluated
from unshaken.core.plain import NOT_IN_JSON

WEAR_KINDS: tuple[FaultKind, ...] = ("drift", "erratic", "spike")
# A sensor has failed at an error of this share of its range, or at this share of spikes.
DEFAULT_LIMIT, FAILED_SPIKE_SHARE = 0.2, 0.2


@dataclass(frozen=True)
class SensorLimits:
    """What the user knows of a sensor, in its own unit.

    `range` replaces the one learned. `limit` is the error at which it has failed, which is
    otherwise 20% of its range.
    """

    range: tuple[float, float] | None = None
    limit: float | None = None


@dataclass(frozen=True)
class SensorReview:
    """A channel that was judged as an analogue sensor.

    `vouched_by` names the sensors that predict it; without any, a slow error cannot be seen.
    `health` runs from 1 (sound) to 0 (at its limit) on a coarse time base. `expected` is what
    the other sensors say it should have read, in its own unit, give or take `spread`. `limit` is
    the error at which it has failed.
    """

    channel: str
    vouched_by: tuple[str, ...] = ()
    health: Channel | None = field(default=None, metadata=NOT_IN_JSON)
    expected: Channel | None = field(default=None, metadata=NOT_IN_JSON)
    spread: Channel | None = field(default=None, metadata=NOT_IN_JSON)
    limit: float | None = None


@dataclass(frozen=True)
class FaultResult:
    """The faults of one recording, in order of time.

    Every channel is in `sensors` or, with the reason, in `not_evaluated`. A sensor that could not
    be judged for a while is in both.
    """

    source: str
    faults: Findings[Fault]
    forecasts: Findings[Forecast]
    sensors: tuple[SensorReview, ...]
    not_evaluated: tuple[NotEvaluated, ...] = ()
    assumptions: tuple[str, ...] = ()
