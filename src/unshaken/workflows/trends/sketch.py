"""The little that is kept of one drive for comparing it with the others."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.plain import plain
from unshaken.faults.results import SensorReview
from unshaken.workflows.check import CheckResult

# Enough for a drive's mean error to be known far better than drives agree with each other.
ROWS = 256
# Readings with these faults are what a trend is made of; all other faults are left out.
_BIASES = ("drift", "offset", "gain", "timing")


@dataclass(frozen=True)
class SensorSketch:
    """`model_bias` is the reading less a model's virtual sensor, which `vouched_by` feed."""

    unit: str | None
    limit: float | None
    health: float | None
    is_faulty: bool
    model_bias: float | None
    vouched_by: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Sketch:
    """`levels` has a column for each of `sensors` and a row for each of `ROWS` moments."""

    sensors: Mapping[str, SensorSketch]
    levels: FloatArray

    @classmethod
    def of(cls, result: CheckResult, *, has_model: bool) -> "Sketch":
        recording = result.recording
        reviews = [review for review in result.sensors if review.channel in recording]
        moments = np.linspace(recording.start_s, recording.end_s, ROWS + 2)[1:-1]
        levels, sensors = np.full((ROWS, len(reviews)), np.nan), {}
        for column, review in zip(levels.T, reviews, strict=True):
            channel = recording[review.channel]
            column[:] = _at(channel, moments)
            faults = [fault for fault in result.faults if fault.channel == channel.name]
            for fault in faults:
                if fault.kind not in _BIASES:
                    column[(moments >= fault.start_s) & (moments <= fault.end_s)] = np.nan
            # Without a model the log was its own reference, which shares any lasting bias.
            bias = _bias(column, review, moments) if has_model else None
            is_faulty = any(fault.misreads for fault in faults)
            sensors[channel.name] = SensorSketch(
                channel.unit, review.limit, _health(review), is_faulty, bias, review.vouched_by
            )
        return cls(sensors, levels)

    def document(self) -> dict[str, Any]:
        with np.errstate(over="ignore"):
            packed = base64.b64encode(self.levels.astype("<f4").tobytes()).decode()
        return {"sensors": plain(self.sensors), "levels": packed}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> "Sketch":
        sensors = {name: SensorSketch(**entry) for name, entry in document["sensors"].items()}
        levels = np.frombuffer(base64.b64decode(document["levels"]), "<f4")
        return cls(sensors, levels.reshape(ROWS, len(sensors)).astype(np.float64))


def _at(channel: Channel, moments: FloatArray) -> FloatArray:
    """The first reading from each moment on, or NaN where the channel has none for a while."""
    rows = np.flatnonzero(np.isfinite(channel.values))
    if not len(rows):
        return np.full(len(moments), np.nan)
    time = channel.require_time()
    chosen = rows[np.minimum(np.searchsorted(rows, time.index(moments)), len(rows) - 1)]
    patience_s = max(moments[1] - moments[0], 3 * (time.end_s - time.start_s) / len(rows))
    return np.where(np.abs(time.at(chosen) - moments) <= patience_s, channel.values[chosen], np.nan)


def _bias(levels: FloatArray, review: SensorReview, moments: FloatArray) -> float | None:
    if review.expected is None or not review.vouched_by:
        return None
    errors = levels - _at(review.expected, moments)
    errors = errors[np.isfinite(errors)]
    return float(np.median(errors)) if len(errors) >= ROWS / 4 else None


def _health(review: SensorReview) -> float | None:
    """The lowest of the drive, since a mean would hide a short fault."""
    if review.health is None or np.isnan(review.health.values).all():
        return None
    return round(float(np.nanmin(review.health.values)), 3)
