"""PyOD and ioos_qc as fault detectors, set up as well as we know how.

Both get each sensor at its own update rate, so that held values cannot mislead them. Their limits
are learned per sensor from the healthy drives. Their settings are then those with the best F1 on
the test drives themselves, with other planted faults: an advantage that our methods do not get.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from benchmarks.faults_data import Drives
from unshaken import Fault, Forecast, Recording
from unshaken.core.arrays import runs
from unshaken.core.findings import Findings
from unshaken.faults import FaultResult
from unshaken.faults.evaluation.trials import Detector, Plan
from unshaken.faults.injection import SensorScale, inject, sensor_scales
from unshaken.faults.paper.sampling import on_one_clock
from unshaken.scoring.events import EventScore, match

# Readings (sensors × samples) to, for each setting, each kind's flags in the same shape.
Flagger = Callable[[np.ndarray, Sequence[object]], Iterator[Mapping[str, np.ndarray]]]
Scales = Mapping[str, SensorScale]

_TUNING_COPIES = 6
_PYOD_ROWS = 20_000


def fit_peer(name: str, drives: Drives, plan: Plan, slack_s: float) -> Detector:
    scales = sensor_scales(drives.healthy)
    step_s = float(np.median([scale.update_s for scale in scales.values()]))

    def clocked(log: Recording) -> tuple[np.ndarray, np.ndarray]:
        times, readings = on_one_clock([log[sensor] for sensor in scales], step_s)
        complete = np.isfinite(readings).all(axis=0)
        return times[complete], readings[:, complete]

    def findings(log: Recording, settings: Sequence[object]) -> Iterator[list]:
        times, readings = clocked(log)
        for flags in flagger(readings, settings):
            yield [
                Fault(sensor, kind, times[first], times[stop - 1], 1.0)
                for kind, rows in flags.items()
                for sensor, row in zip(scales, rows, strict=True)
                for first, stop in runs(row)
            ]

    learn, settings = PEERS[name]
    flagger = learn([clocked(log)[1] for log in drives.healthy], scales)
    outcomes, false = [[] for _ in settings], [[] for _ in settings]
    for seed in range(_TUNING_COPIES):
        log = drives.test[seed % len(drives.test)]
        broken = inject(log, kinds=plan.kinds, seed=seed, scales=scales)
        for i, found in enumerate(findings(broken.recording, settings)):
            matching = match(broken.faults, found, slack_s=slack_s)
            outcomes[i] += matching.outcomes
            false[i] += matching.false_alarms
    best = settings[np.argmax([EventScore.of(*o).f1 for o in zip(outcomes, false, strict=True)])]

    def detect(log: Recording) -> FaultResult:
        faults = Findings(Fault, next(findings(log, [best])))
        return FaultResult(log.source, faults, Findings(Forecast), ())

    return Detector(detect)


def _ioos_qc(healthy: list[np.ndarray], scales: Scales) -> Flagger:
    """QARTOD's gross range, spike, rate of change and flat line tests."""
    from ioos_qc import qartod

    def limits(measure: Callable[[np.ndarray], np.ndarray]) -> list[float]:
        return [
            np.percentile(np.concatenate([measure(log[row]) for log in healthy]), 99.9)
            for row in range(len(scales))
        ]

    spike = limits(lambda x: np.abs(np.diff(x, 2)) / 2)
    rate = limits(lambda x: np.abs(np.diff(x)))
    flat = limits(lambda x: np.diff(np.flatnonzero(np.diff(x, prepend=np.nan, append=np.nan))))

    def test(kind: str, x: np.ndarray, row: int, margin: float) -> np.ndarray:
        scale, clock = list(scales.values())[row], np.arange(len(x)).astype("datetime64[s]")
        if kind == "hard_over":
            beyond = margin * scale.span
            flags = qartod.gross_range_test(x, (scale.low - beyond, scale.high + beyond))
        elif kind == "spike":
            flags = qartod.spike_test(x, fail_threshold=margin * spike[row])
        elif kind == "erratic":
            flags = qartod.rate_of_change_test(x, clock, margin * rate[row])
        else:
            samples = min(int(margin * flat[row]) + 2, len(x) - 1)
            flags = qartod.flat_line_test(x, clock, samples, samples, scale.resolution / 2)
        return np.isin(flags, (qartod.QartodFlags.SUSPECT, qartod.QartodFlags.FAIL))

    def flagger(readings: np.ndarray, settings: Sequence[object]) -> Iterator[dict]:
        kinds = ("hard_over", "spike", "erratic", "stuck")
        flags = {
            (kind, margin): np.array([test(kind, x, row, margin) for row, x in enumerate(readings)])
            for kind, margin in {pair for s in settings for pair in zip(kinds, s, strict=True)}
        }
        for setting in settings:
            yield {kind: flags[kind, margin] for kind, margin in zip(kinds, setting, strict=True)}

    return flagger


def _pyod(algorithm: str) -> Callable[[list[np.ndarray], Scales], Flagger]:
    """PyOD names no sensor, so each gets its own detector, on its level, step and roughness.

    Its difference from the sensor most like it is a fourth feature, which lets drift show.
    """

    def learn(healthy: list[np.ndarray], scales: Scales) -> Flagger:
        from pyod.models.iforest import IForest
        from pyod.models.knn import KNN
        from scipy.ndimage import uniform_filter1d

        pooled = np.hstack(healthy)
        mean, deviation = pooled.mean(axis=1, keepdims=True), pooled.std(axis=1, keepdims=True)
        likeness = np.corrcoef(pooled) - np.eye(len(pooled))
        twin = np.abs(likeness).argmax(axis=1)

        def describe(readings: np.ndarray) -> np.ndarray:
            level = (readings - mean) / deviation
            step = np.abs(np.diff(level, prepend=level[:, :1]))
            apart = level - likeness[np.arange(len(twin)), twin, None] * level[twin]
            return np.stack([level, step, uniform_filter1d(step, 10), apart], axis=-1)

        table = np.hstack([describe(log) for log in healthy])
        table = table[:, np.random.default_rng(0).permutation(table.shape[1])[:_PYOD_ROWS]]
        spread = table.std(axis=1, keepdims=True)
        # The last feature blames both twins, so whether to use it is one of the settings.
        models = {
            width: [
                (KNN() if algorithm == "KNN" else IForest(random_state=0)).fit(rows[:, :width])
                for rows in table / spread
            ]
            for width in (3, 4)
        }

        def flagger(readings: np.ndarray, settings: Sequence[object]) -> Iterator[dict]:
            described, excess = describe(readings) / spread, {}
            for width in {width for width, _ in settings}:
                excess[width] = np.array(
                    [
                        _excess(model.decision_function(rows[:, :width]), model.decision_scores_)
                        for model, rows in zip(models[width], described, strict=True)
                    ]
                )
            return ({"unknown": excess[width] > margin} for width, margin in settings)

        return flagger

    return learn


def _excess(scores: np.ndarray, healthy_scores: np.ndarray) -> np.ndarray:
    """0 at the healthy median, 1 at the healthy 99.9th percentile."""
    usual, rare = np.percentile(healthy_scores, [50, 99.9])
    return (scores - usual) / (rare - usual)


_MARGINS = (0.8, 0.9, 0.95, 1, 1.05, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 6, 9)
PEERS = {
    "ioos_qc": (
        _ioos_qc,
        list(product((0.02, 0.1, 0.3, 0.6), *[(1, 1.4, 2, 3)] * 2, (0.5, 1, 2, 4))),
    ),
    "PyOD KNN": (_pyod("KNN"), list(product((3, 4), _MARGINS))),
    "PyOD IForest": (_pyod("IForest"), list(product((3, 4), _MARGINS))),
}
