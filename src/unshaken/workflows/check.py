"""The main job: sensor faults first, then the shocks that a sound accelerometer felt."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from unshaken import faults, shocks
from unshaken.core.files import PathLike
from unshaken.core.findings import Fault, Finding, Findings, Forecast, NotEvaluated, Shock
from unshaken.core.names import is_position
from unshaken.core.plain import NOT_IN_JSON
from unshaken.core.recording import Recording
from unshaken.faults.results import SensorReview
from unshaken.shocks.results import Vibration
from unshaken.workflows.settings import Settings, as_settings

Verdict = Literal["faulty", "wearing", "incomplete", "sound", "not_evaluated"]
_PATH = (str, os.PathLike)


@dataclass(frozen=True)
class Accepted:
    """A finding that the settings declare as known, and the reason that they give."""

    finding: Fault | Forecast | Shock
    reason: str


@dataclass(frozen=True)
class CheckResult:
    """All that `check` found. Accepted findings are in `accepted` and nowhere else.

    `recording` is what was judged: scaled, and without ignored channels or positions.
    """

    source: str
    faults: Findings[Fault]
    forecasts: Findings[Forecast]
    shocks: Findings[Shock]
    accepted: tuple[Accepted, ...]
    sensors: tuple[SensorReview, ...]
    vibration: tuple[Vibration, ...]
    not_evaluated: tuple[NotEvaluated, ...]
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    recording: Recording = field(metadata=NOT_IN_JSON, repr=False)

    @property
    def verdict(self) -> Verdict:
        """The worst that holds. Shocks are the road's doing and do not count.

        `faulty`: a sensor read wrongly. `wearing`: one is forecast to fail. `not_evaluated`: no
        channel could be judged. `incomplete`: readings are missing or mistimed. Else `sound`.
        """
        if any(fault.misreads for fault in self.faults):
            return "faulty"
        if self.forecasts:
            return "wearing"
        if not self.sensors:
            return "not_evaluated"
        return "incomplete" if self.faults else "sound"


def load_models(
    model: "faults.Model | PathLike | None", shock_model: "shocks.Model | PathLike | None"
) -> "tuple[faults.Model | None, shocks.Model | None]":
    """A path stands for the model that it holds."""
    return (
        faults.load(model) if isinstance(model, _PATH) else model,
        shocks.load(shock_model) if isinstance(shock_model, _PATH) else shock_model,
    )


def check(
    recording: Recording | PathLike,
    model: "faults.Model | PathLike | None" = None,
    *,
    settings: Settings | PathLike | None = None,
    shock_model: "shocks.Model | PathLike | None" = None,
    axis: str | Sequence[str] | None = None,
    positions: bool = False,
) -> CheckResult:
    """Find which sensors misbehaved and where the shocks were.

    `model` comes from `faults.fit` and `shock_model` from `shocks.fit`; neither is needed. A path
    stands for what it holds. `axis` names the accelerometer's channels where they are not found
    unaided. Latitude and longitude are dropped unless `positions` is true.

    >>> result = check(unshaken.read("drive.csv"))
    >>> result.verdict, result.faults.to_polars()
    """
    from unshaken.formats import read

    whole = read(recording) if isinstance(recording, _PATH) else recording
    whole.require_time()
    rules = as_settings(settings)
    model, shock_model = load_models(model, shock_model)

    prepared = rules.prepare(whole)
    health = faults.detect(prepared, model, limits=rules.limits(prepared))
    ride = shocks.detect(prepared, shock_model, axis=axis, faults=health.faults)

    accepted: list[Accepted] = []

    def unknown(row_type: type[Finding], found: Findings[Finding]) -> Findings[Finding]:
        matched = [(finding, rules.accepts(finding, whole.source)) for finding in found]
        accepted.extend(Accepted(finding, known.reason) for finding, known in matched if known)
        return Findings(row_type, (finding for finding, known in matched if not known))

    ignored = [
        NotEvaluated(name, "ignored by the settings") for name in whole.names if rules.ignores(name)
    ]
    return CheckResult(
        source=whole.source,
        faults=unknown(Fault, health.faults),
        forecasts=unknown(Forecast, health.forecasts),
        shocks=unknown(Shock, ride.shocks),
        accepted=tuple(accepted),
        sensors=health.sensors,
        vibration=ride.vibration,
        not_evaluated=(*ride.not_evaluated, *health.not_evaluated, *ignored),
        assumptions=tuple(
            dict.fromkeys((*prepared.assumptions, *health.assumptions, *ride.assumptions))
        ),
        warnings=prepared.warnings,
        recording=prepared.with_channels(c for c in prepared if positions or not is_position(c)),
    )
