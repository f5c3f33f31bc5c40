"""The paper's experiment, on our simulator: its three sensors at 100 Hz, split by drive."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.findings import FaultKind
from unshaken.core.recording import Recording
from unshaken.faults.injection import SensorScale, sensor_scales, wear
from unshaken.faults.paper import health
from unshaken.faults.paper.cascade import Cascade, combined
from unshaken.faults.paper.fault_models import FAULTY_ERROR, HEALTHY, KINDS, RUN_SAMPLES, inject_run
from unshaken.faults.paper.features import WINDOW, features
from unshaken.faults.paper.training import fit
from unshaken.faults.paper.tuning import TRAINING_WINDOWS, Examples, train
from unshaken.faults.results import WEAR_KINDS
from unshaken.faults.simulation import controller_outputs, simulate_drive
from unshaken.scoring.forecasts import forecast_accuracy

INPUTS = ("drive torque", "brake pressure", "steering angle")
_RATE_HZ, _DRIVE_SAMPLES, _TRAINING_SHARE = 100, 30_000, 0.8
# A degrading sensor is sound for a while, wears out over a life, and is watched for as long again.
_SOUND_SAMPLES = 20 * WINDOW
_LIFE_SAMPLES = (50 * WINDOW, 150 * WINDOW)


@dataclass(frozen=True)
class Figures:
    """Accuracies: shares of test windows classified rightly, and for prediction the paper's own.

    `always_healthy` is the detection accuracy of never raising an alarm, and
    `always_healthy_isolation` the same for isolation. `detected` is the share of each kind's
    faulty windows that the whole cascade reports. `prediction` dates an erratic sensor's failure
    by its deviation, and `prediction_of_first_error` by its first reading that is 20% off.
    """

    detection: float
    detection_from_outputs: float
    always_healthy: float
    isolation: float
    always_healthy_isolation: float
    identification: float
    detected: dict[FaultKind, float]
    prediction: dict[FaultKind, float]
    prediction_of_first_error: float


def run_experiment(
    *,
    noise: bool,
    points: int = 3_000_000,
    tune: bool = True,
    windows: int = TRAINING_WINDOWS,
    degradations: int = 1000,
    seed: int = 0,
) -> Figures:
    """Train on four fifths of the drives and test on the rest, with `degradations` of each kind."""
    rng = np.random.default_rng(seed)
    drives = [
        simulate_drive(_DRIVE_SAMPLES / _RATE_HZ, rate_hz=_RATE_HZ, seed=int(drawn), noise=noise)
        for drawn in rng.integers(2**31, size=max(points // _DRIVE_SAMPLES, 2))
    ]
    split = int(len(drives) * _TRAINING_SHARE)
    inputs = [drive.with_channels(drive[name] for name in INPUTS) for drive in drives]
    scales = list(sensor_scales(inputs[:split]).values())
    model = fit(inputs[:split], tune=tune, seed=seed, windows=windows)
    cascade = model.cascade

    broken = [_broken(drive, scales, rng) for drive in drives]
    table = np.hstack([model.windows(drive)[1] for drive, _ in broken[split:]])
    labels = np.hstack([kinds for _, kinds in broken[split:]])
    faulty, verdicts = labels != HEALTHY, cascade.judge(table)
    seen, unseen = _output_examples(broken[:split]), _output_examples(broken[split:])
    from_outputs = train(seen, tune=tune, windows=windows, rng=rng)
    healthy = np.hstack([[channel.values for channel in drive] for drive in inputs[split:]])
    predictions = {
        kind: np.mean(
            [_predict(cascade, healthy, scales, kind, rng) for _ in range(degradations)], 0
        )
        for kind in WEAR_KINDS
    }
    return Figures(
        detection=_share(cascade.detection.predict(combined(table)) == faulty.any(axis=0)),
        detection_from_outputs=_share(from_outputs.predict(unseen.features) == unseen.labels),
        always_healthy=_share(~faulty.any(axis=0)),
        isolation=_share((verdicts.distance < 0) == faulty),
        always_healthy_isolation=_share(~faulty),
        identification=_share(cascade.identification.predict(table[faulty]) == labels[faulty]),
        detected={k: _share(verdicts.labels[labels == i] != HEALTHY) for i, k in enumerate(KINDS)},
        prediction={kind: float(both[0]) for kind, both in predictions.items()},
        prediction_of_first_error=float(predictions["erratic"][1]),
    )


def _share(right: np.ndarray) -> float:
    return float(right.mean()) if right.size else np.nan


def _broken(
    drive: Recording, scales: Sequence[SensorScale], rng: np.random.Generator
) -> tuple[Recording, IntArray]:
    """The drive with faults in the controller's inputs, and their labels per sensor and window."""
    true = np.array([drive[name].values for name in INPUTS])
    pieces = [inject_run(run, scales, rng) for run in np.hsplit(true, true.shape[1] // RUN_SAMPLES)]
    readings, labels = (np.hstack(part) for part in zip(*pieces, strict=True))
    read = dict(zip(INPUTS, readings, strict=True))
    return drive.with_channels(replace(c, values=read.get(c.name, c.values)) for c in drive), labels


def _output_examples(broken: Sequence[tuple[Recording, IntArray]]) -> Examples:
    """The twenty features of the controller's outputs, labelled by whether an input is faulty."""
    outputs = np.hstack([[c.values for c in controller_outputs(drive)] for drive, _ in broken])
    table = np.hstack([features(values, float(np.ptp(values))) for values in outputs])
    faulty = np.concatenate([labels.max(axis=0) != HEALTHY for _, labels in broken])
    return Examples(table, faulty.astype(np.int64), np.arange(len(table)) * WINDOW // RUN_SAMPLES)


def _predict(
    cascade: Cascade,
    healthy: FloatArray,
    scales: Sequence[SensorScale],
    kind: FaultKind,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """One degrading fault's prediction accuracy: of its failure, and of its first large error."""
    row, life = int(rng.integers(len(scales))), int(rng.integers(*_LIFE_SAMPLES))
    age = np.arange(-_SOUND_SAMPLES, 2 * life)
    true = healthy[row, rng.integers(healthy.shape[1] - len(age)) :][: len(age)]
    read = wear(true, kind, np.maximum(age, 0) / life, scales[row], rng, size=FAULTY_ERROR)
    distance = -cascade.isolation[row].decision(features(read, scales[row].span))
    window = health.first_prediction(health.health_scores(distance))
    if window is None:
        return 0.0, 0.0
    predicted = (window + 1) * WINDOW - _SOUND_SAMPLES
    first_error = age[np.argmax(np.abs(read - true) >= FAULTY_ERROR * scales[row].span)]
    return (
        forecast_accuracy(predicted, onset_s=0, fails_at_s=life),
        forecast_accuracy(predicted, onset_s=0, fails_at_s=first_error),
    )
