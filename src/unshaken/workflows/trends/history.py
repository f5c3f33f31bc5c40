"""One vehicle's drives side by side, each sensor measured in shares of its limit."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray
from unshaken.core.names import words
from unshaken.core.units import conversion
from unshaken.core.wording import unit_text
from unshaken.workflows.trends.sketch import ROWS, Sketch

# Without a model a limit follows from one log's range, and many drives use only part of it.
_LIMIT_PERCENTILE = 75
# Readings this many limits from their drive's median are codes for "no reading".
_ABSURD = 15
_ENDS = 1, 99
_TEMPERATURE_UNIT = re.compile(r"(°|deg\w* ?)[cf]|[℃℉k]|celsius|fahrenheit|kelvin", re.IGNORECASE)


@dataclass(frozen=True)
class Sensor:
    name: str
    unit: str | None
    limit: float
    vouched_by: frozenset[str]

    @property
    def is_temperature(self) -> bool:
        named = any(word.startswith("temp") for word in words(self.name))
        return named or bool(_TEMPERATURE_UNIT.fullmatch(unit_text(self.unit)))


@dataclass(frozen=True, eq=False)
class History:
    """`levels` is sensors by drives by moments, and `model_bias` sensors by drives."""

    sensors: tuple[Sensor, ...]
    levels: FloatArray
    model_bias: FloatArray

    @classmethod
    def of(cls, sketches: Sequence[Sketch], names: Collection[str]) -> "History":
        """Line up the sensors of these names, in the unit that each was last logged in."""
        latest = {
            n: entry for sketch in sketches for n, entry in sketch.sensors.items() if n in names
        }
        levels = np.full((len(latest), len(sketches), ROWS), np.nan)
        model_bias, limits = np.full((2, *levels.shape[:2]), np.nan)
        rows = {name: row for row, name in enumerate(latest)}
        for drive, sketch in enumerate(sketches):
            for (name, entry), column in zip(sketch.sensors.items(), sketch.levels.T, strict=True):
                if name not in rows:
                    continue
                factor, at = _factor(entry.unit, latest[name].unit), (rows[name], drive)
                levels[at] = np.where(np.isfinite(column), column * factor, np.nan)
                limits[at] = (entry.limit or np.nan) * factor
                model_bias[at] = np.nan if entry.model_bias is None else entry.model_bias * factor
        limit = np.array([percentile(row, _LIMIT_PERCENTILE) for row in limits])
        levels /= limit[:, None, None]
        levels[~(np.abs(levels - percentile(levels, 50)[..., None]) < _ABSURD)] = np.nan
        sensors = (
            Sensor(name, entry.unit, float(limit[rows[name]]), frozenset(entry.vouched_by))
            for name, entry in latest.items()
        )
        return cls(tuple(sensors), levels, model_bias / limit[:, None])

    def vouchers(self, sensor: int) -> list[int]:
        """The sensors that feed this one's virtual sensor in the model."""
        names = self.sensors[sensor].vouched_by
        return [index for index, other in enumerate(self.sensors) if other.name in names]

    @cached_property
    def means(self) -> FloatArray:
        """Sensors by drives."""
        return mean(self.levels)

    @cached_property
    def medians(self) -> FloatArray:
        """Sensors by drives."""
        return percentile(self.levels, 50)

    @cached_property
    def full_scales(self) -> FloatArray:
        """The end of each sensor's range that is further from zero."""
        low, high = (percentile(self.levels.reshape(len(self.sensors), -1), p) for p in _ENDS)
        return np.where(-low > high, low, high)

    @cached_property
    def wanders(self) -> BoolArray:
        """Whether each sensor's drives differ by more than each one covers."""
        between = mean((self.means - mean(self.means)[:, None]) ** 2)
        return between > np.diag(self.covariance)

    @cached_property
    def covariance(self) -> FloatArray:
        """How the sensors move together within a drive, which no lasting bias changes."""
        moves = np.nan_to_num(self.levels - self.means[..., None]).reshape(len(self.sensors), -1)
        return moves @ moves.T / moves.shape[1]


def mean(values: FloatArray) -> FloatArray:
    """Along the last axis, without what is missing; NaN where all is."""
    counts = np.isfinite(values).sum(axis=-1)
    return np.nansum(values, axis=-1) / np.where(counts, counts, np.nan)


def percentile(values: FloatArray, rank: float) -> FloatArray:
    """Like `mean`. NumPy's `nanpercentile` takes its rows one at a time, in Python."""
    counts = (~np.isnan(values)).sum(axis=-1, keepdims=True)
    places = np.round(np.maximum(counts - 1, 0) * rank / 100).astype(np.int64)
    return np.take_along_axis(np.sort(values, axis=-1), places, axis=-1)[..., 0]


def _factor(unit: str | None, wanted: str | None) -> float:
    same = not unit or not wanted or unit_text(unit) == unit_text(wanted)
    return 1.0 if same else conversion(unit, wanted) or np.nan
