"""What a watch found, from its start to its end."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from unshaken.core.findings import Fault, Findings, Forecast, Shock
from unshaken.live.events import AreaState
from unshaken.workflows.watching import SensorState


@dataclass(frozen=True)
class Summary:
    """Times are seconds from the first sample, which was taken at `started_at` if that is known.

    `faults` and `shocks` are the latest 10,000. `counts` has `messages`, `values` and whatever
    went wrong with them. `errors` say what could not be written.
    """

    started_at: datetime | None
    duration_s: float
    faults: Findings[Fault]
    forecasts: Findings[Forecast]
    shocks: Findings[Shock]
    sensors: tuple[SensorState, ...]
    areas: tuple[AreaState, ...]
    counts: Mapping[str, int]
    look_ahead_s: Mapping[str, float]
    notes: tuple[str, ...]
    errors: tuple[str, ...]
    written: tuple[Path, ...]
