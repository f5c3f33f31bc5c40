"""The default detector adapted to one vehicle, and the file that holds a model of either method."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias, Union

import numpy as np

from unshaken.core.files import PathLike
from unshaken.core.plain import NOT_IN_JSON, plain
from unshaken.core.units import conversion
from unshaken.models.file import ModelFile, load_model, save_model
from unshaken.shocks.detector.background import TRAIT_COUNT, Background
from unshaken.shocks.detector.bands import Grid
from unshaken.shocks.detector.calibration import MAX_DURATION_S, Calibration, calibrate
from unshaken.shocks.detector.decision import Decision
from unshaken.shocks.detector.evidence import ENERGY_COUNT
from unshaken.shocks.detector.spectrum import SPECTRUM_HZ
from unshaken.shocks.sampling import MAX_RATE_HZ, MIN_RATE_HZ
from unshaken.shocks.vertical import Vertical

if TYPE_CHECKING:
    from unshaken.shocks.paper.model import PaperModel

JOB, FORMAT_VERSION = "shocks", 1
# Within this, a logger's rate is the one that the model was made for.
RATE_TOLERANCE = 0.05
_ARRAY_LENGTHS = {"spectrum": len(SPECTRUM_HZ), "typical": ENERGY_COUNT, "traits": TRAIT_COUNT}


@dataclass(frozen=True)
class Agreement:
    """How the fitted detector does on the labels that it was fitted to, so at its best."""

    labels: int
    found: int
    false_alarms: int


@dataclass(frozen=True, eq=False)
class ShockModel:
    """Made by `fit`: a vehicle's vibration and, if it had labels, what counts as a shock."""

    seconds: float
    agreement: Agreement | None
    calibration: Calibration = field(metadata=NOT_IN_JSON)

    @property
    def threshold(self) -> float:
        return self.calibration.decision.threshold

    @property
    def summary(self) -> dict[str, object]:
        """The settings that the file stores and `shocks fit --json` prints."""
        own = self.calibration
        return {
            "method": "default",
            **plain(self),
            **{name: getattr(own, name) for name in ("rate_hz", "unit", "level", "duration_s")},
            **plain(own.decision),
        }

    def caveat(self, channel: str, rate_hz: float, unit: str | None) -> str | None:
        """Why the model's vibration does not apply to a vertical, if it does not."""
        own = self.calibration
        if abs(rate_hz / own.rate_hz - 1) > RATE_TOLERANCE:
            why = f"was made at {own.rate_hz:.4g} Hz"
        elif conversion(own.unit, unit) is None:
            why = f"is in {own.unit or 'an unknown unit'}"
        else:
            return None
        return f"The model {why}, so the vibration of {channel} is taken from this ride."

    def calibration_for(self, vertical: Vertical, duration_s: float | None) -> Calibration:
        """The frozen settings in the unit of `vertical`; `duration_s` overrides the model's."""
        own, rate_hz, unit = self.calibration, vertical.rate_hz, vertical.unit
        duration_s = duration_s or own.duration_s
        if self.caveat(vertical.channel, rate_hz, unit):
            values = [stretch.values for stretch in vertical.stretches]
            fresh = calibrate(values, rate_hz=rate_hz, unit=unit, duration_s=duration_s)
            return replace(fresh, decision=own.decision) if self.agreement else fresh
        level = own.level * (conversion(own.unit, unit) or 1)
        return replace(own, rate_hz=rate_hz, unit=unit, level=level, duration_s=duration_s)

    def save(self, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
        """Write the model file atomically, and never over one of `inputs`."""
        arrays = {name: getattr(self.calibration.background, name) for name in _ARRAY_LENGTHS}
        save_model(path, ModelFile(JOB, FORMAT_VERSION, self.summary, arrays), inputs=inputs)

    @classmethod
    def from_file(cls, stored: ModelFile) -> "ShockModel":
        """For `load_model`. Raises `LookupError`, `TypeError` or `ValueError` if it is damaged."""
        settings = stored.settings
        rate_hz, level, threshold = (float(settings[n]) for n in ("rate_hz", "level", "threshold"))
        weights, duration_s = tuple(map(float, settings["weights"])), settings["duration_s"]
        spectrum, typical, traits = (
            stored.arrays[name].astype(np.float64).reshape(length)
            for name, length in _ARRAY_LENGTHS.items()
        )
        sound = (
            np.isfinite([rate_hz, level, threshold, *weights, *spectrum, *typical, *traits]).all()
            and min(level, *spectrum, *typical) > 0
            and MIN_RATE_HZ - 0.5 <= rate_hz <= MAX_RATE_HZ
            and len(weights) == len(Decision.weights)
            and (duration_s is None or 0 < duration_s <= MAX_DURATION_S)
            and isinstance(settings["unit"], str | None)
        )
        if not sound:
            raise ValueError("a setting is impossible")
        background = Background(Grid.at(rate_hz).top_hz, spectrum, typical, traits)
        calibration = Calibration(
            rate_hz, settings["unit"], level, background, Decision(threshold, weights), duration_s
        )
        agreement = Agreement(**settings["agreement"]) if settings["agreement"] else None
        return cls(float(settings["seconds"]), agreement, calibration)


Model: TypeAlias = Union[ShockModel, "PaperModel"]


def load(path: PathLike) -> Model:
    """Read a model that `fit` made, by either method."""
    return load_model(path, _from_file, job=JOB, newest_version=FORMAT_VERSION)


def _from_file(stored: ModelFile) -> Model:
    if stored.settings["method"] == "paper":
        from unshaken.shocks.paper.model import PaperModel

        return PaperModel.from_file(stored)
    return ShockModel.from_file(stored)
