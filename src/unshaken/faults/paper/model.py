"""The trained cascade, applied to recordings and kept in a model file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray, runs
from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.files import PathLike
from unshaken.core.findings import Fault, FaultKind, Findings, Forecast, NotEvaluated
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.core.wording import counted, duration
from unshaken.faults.default.survey import in_unit
from unshaken.faults.paper import health
from unshaken.faults.paper.cascade import Cascade
from unshaken.faults.paper.fault_models import HEALTHY, KINDS
from unshaken.faults.paper.features import FEATURES, WINDOW, features, windows_of
from unshaken.faults.paper.sampling import on_one_clock
from unshaken.faults.results import WEAR_KINDS, FaultResult, SensorReview
from unshaken.models.file import ModelFile, save_model
from unshaken.models.svm import Svm

FORMAT_VERSION = 1
# The features of a window depend on its length; beyond this factor they are not comparable.
_RATE_TOLERANCE = 1.5


@dataclass(frozen=True)
class Sensor:
    name: str
    unit: str | None
    span: float

    def read_from(self, recording: Recording) -> Channel:
        """This sensor's channel in the unit that was learned. A missing unit is taken to be it."""
        channel = recording[self.name]
        if (converted := in_unit(channel, self.unit)) is None:
            raise InputError(
                f"{recording.source}: {self.name!r} is in {channel.unit}, but was learned in "
                f"{self.unit}; give its true unit with --unit"
            )
        return converted


@dataclass(frozen=True)
class PaperModel:
    """What `fit` learns. Its windows hold ten samples that are `step_s` apart."""

    sensors: tuple[Sensor, ...]
    step_s: float
    cascade: Cascade
    tuned: bool = False

    def windows(self, recording: Recording) -> tuple[FloatArray, FloatArray]:
        """Each window's sample times, and sensors × windows × features, NaN where missing."""
        recording.require_time()
        shared = [row for row, sensor in enumerate(self.sensors) if sensor.name in recording]
        if not shared:
            names = ", ".join(repr(sensor.name) for sensor in self.sensors[:8])
            raise InputError(f"{recording.source}: has none of the model's sensors ({names})")
        channels = [self.sensors[row].read_from(recording) for row in shared]
        times, readings = on_one_clock(channels, self.step_s)
        table = np.full((len(self.sensors), len(times) // WINDOW, len(FEATURES)), np.nan)
        for row, values in zip(shared, readings, strict=True):
            table[row] = features(values, self.sensors[row].span)
        return windows_of(times), table

    def detect(self, recording: Recording) -> FaultResult:
        """Find faults, score each sensor's health and predict failures, window by window."""
        times, table = self.windows(recording)
        verdicts = self.cascade.judge(table)
        ends = TimeBase.stamped(times[:, -1])
        faults: list[Fault] = []
        forecasts, reviews = [], []
        unjudged = list(self._strangers(recording))
        for row, sensor in enumerate(self.sensors):
            name, distance = sensor.name, verdicts.distance[row]
            if np.isnan(distance).all():
                reason = "too few readings" if name in recording else "missing from this log"
                unjudged.append(NotEvaluated(name, reason))
                continue
            unjudged += (
                NotEvaluated(name, "missing readings", times[first, 0], times[stop - 1, -1])
                for first, stop in runs(np.isnan(distance))
            )
            faults += _faults(name, verdicts.labels[row], distance, times)
            scores = health.health_scores(distance)
            reviews.append(SensorReview(name, health=Channel(name, _soundness(scores), None, ends)))
            if forecast := self._forecast(name, scores, table[row], times):
                forecasts.append(forecast)
        return FaultResult(
            recording.source,
            Findings(Fault, sorted(faults, key=lambda fault: fault.start_s)),
            Findings(Forecast, forecasts),
            tuple(reviews),
            tuple(unjudged),
            tuple(self._assumptions(times)),
        )

    def summary(self) -> dict[str, Any]:
        """What was learned, fit for JSON."""
        return {
            "method": "paper",
            "tuned": self.tuned,
            "window_s": WINDOW * self.step_s,
            "sensors": [{"name": s.name, "unit": s.unit, "span": s.span} for s in self.sensors],
            "support_vectors": {name: len(svm.support) for name, svm in self._machines().items()},
        }

    def save(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Write the model file, which never replaces one of `inputs`."""
        settings = {
            "method": "paper",
            "sensors": self.sensors,
            "step_s": self.step_s,
            "tuned": self.tuned,
        }
        arrays = {}
        for name, svm in self._machines().items():
            arrays.update(svm.to_arrays(name))
        save_model(path, ModelFile("faults", FORMAT_VERSION, settings, arrays), inputs=inputs)

    @classmethod
    def from_file(cls, file: ModelFile) -> "PaperModel":
        """For `load_model`, which reports this method's errors as a damaged file."""
        settings = file.settings
        sensors = tuple(Sensor(s["name"], s["unit"], float(s["span"])) for s in settings["sensors"])
        detection = Svm.from_arrays(file.arrays, "detection")
        isolation = [Svm.from_arrays(file.arrays, f"isolation{i}") for i in range(len(sensors))]
        identification = Svm.from_arrays(file.arrays, "identification")
        if (
            len(detection.mean) != len(sensors) * len(FEATURES)
            or any(len(svm.mean) != len(FEATURES) for svm in (*isolation, identification))
            or any(len(svm.classes) != 2 for svm in (detection, *isolation))
            or not set(identification.classes) <= set(range(len(KINDS)))
            or not settings["step_s"] > 0
        ):
            raise ValueError("the SVMs do not fit the sensors")
        cascade = Cascade(detection, tuple(isolation), identification)
        return cls(sensors, float(settings["step_s"]), cascade, bool(settings["tuned"]))

    def _machines(self) -> dict[str, Svm]:
        return {
            "detection": self.cascade.detection,
            **{f"isolation{row}": svm for row, svm in enumerate(self.cascade.isolation)},
            "identification": self.cascade.identification,
        }

    def _strangers(self, recording: Recording) -> Iterator[NotEvaluated]:
        known = {sensor.name for sensor in self.sensors}
        return (NotEvaluated(n, "not in the model") for n in recording.names if n not in known)

    def _assumptions(self, times: FloatArray) -> Iterator[str]:
        learned_s = WINDOW * self.step_s
        yield f"The paper's method judged windows of {WINDOW} samples ({duration(learned_s)})."
        actual_s = WINDOW * float(np.median(np.diff(times))) if len(times) else learned_s
        if actual_s > _RATE_TOLERANCE * learned_s:
            yield f"This log is slower, so its windows last {duration(actual_s)}: expect errors."

    def _forecast(
        self, name: str, scores: FloatArray, table: FloatArray, times: FloatArray
    ) -> Forecast | None:
        left = health.windows_left(scores)
        if left is None or left <= 0:
            return None
        kind = _commonest(self.cascade.identification.predict(table[-health.AVERAGED :]))
        fails_at_s = float(times[-1, -1] + left * WINDOW * self.step_s)
        onset = runs(scores < health.DEGRADING)[-1, 0]
        return Forecast(
            name,
            kind if kind in WEAR_KINDS else "unknown",
            fails_at_s,
            earliest_s=fails_at_s,
            latest_s=fails_at_s,
            onset_s=float(times[onset, 0]),
            wear=float(1 - _soundness(scores)[-1]),
            evidence=f"The health score fell to {scores[-1]:.2f}, and a straight line takes it to "
            f"{health.FAILED} in {duration(fails_at_s - times[-1, -1])}. The paper's method gives "
            "no interval.",
        )


def _soundness(scores: FloatArray) -> FloatArray:
    """The paper's score on the scale of all other results: 1 until it degrades, 0 at failure."""
    return np.clip((scores - health.FAILED) / (health.DEGRADING - health.FAILED), 0, 1)


def _commonest(labels: IntArray) -> FaultKind:
    return KINDS[int(np.bincount(labels).argmax())]


def _faults(
    name: str, labels: IntArray, distance: FloatArray, times: FloatArray
) -> Iterator[Fault]:
    """One fault for each unbroken run of faulty windows."""
    for first, stop in runs(labels != HEALTHY):
        kind = _commonest(labels[first:stop])
        agreeing = np.count_nonzero(labels[first:stop] == KINDS.index(kind))
        yield Fault(
            name,
            kind,
            float(times[first, 0]),
            float(times[stop - 1, -1]),
            confidence=1 - float(health.health_scores(distance[first:stop]).mean()),
            evidence=f"The SVMs found {counted(int(stop - first), 'window')} faulty, and took "
            f"{agreeing} for {kind.replace('_', '-')}.",
        )
