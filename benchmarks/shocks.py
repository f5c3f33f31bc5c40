"""Shock detection: the default beside the paper's classifiers, moving RMS and endaq.

    python -m benchmarks.shocks --data DATA [--methods default,rms,endaq,tree,knn,bagged,svm]

`endaq` needs the package of that name. The paper's classifiers take five CPU-minutes together and
also print its Table 1; the other methods take seconds.
"""

import argparse
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks
from sklearn.metrics import roc_auc_score

from benchmarks import shocks_data
from benchmarks.shocks_data import CALM_CLIPS, PHONE_HZ, Fold
from benchmarks.timing import print_table
from unshaken.core.arrays import FloatArray, IntArray
from unshaken.dsp.moving import moving_rms
from unshaken.scoring.roc import MIN_COVER, Sweep, trace_curve
from unshaken.scoring.spans import covered, merged
from unshaken.shocks.evaluation import run_detector
from unshaken.shocks.labelled import LabelledRide, pooled_truth, typical_duration_s
from unshaken.shocks.paper import classifiers
from unshaken.shocks.paper.classifiers import CLASSIFIERS
from unshaken.shocks.paper.enhancement import LEAD, enhanced
from unshaken.shocks.paper.model import PAPER_RATE_HZ
from unshaken.shocks.paper.training import Dataset, synthetic_rides
from unshaken.shocks.simulation import PAPER_SHOCK_S

NAMES = {"default": "default", "rms": "moving RMS", "endaq": "endaq `find_peaks`"} | CLASSIFIERS
# AUC, sensitivity at 10% fall-out, and fall-out at the PERFO point.
PUBLISHED = {
    "tree": (0.81, 0.45, 0.08),
    "knn": (0.85, 0.61, 0.03),
    "bagged": (0.86, 0.65, 0.04),
    "svm": (0.82, 0.54, 0.07),
}
FALL_OUTS = (0.1, 0.01)
# The labels of the bumps are loose: they begin well before the shock and vary in length.
LOOSE_COVER = 0.25

Method = Callable[[Fold, float], list[Sweep]]


def default(fold: Fold, duration_s: float) -> list[Sweep]:
    return [run_detector(None, ride, duration_s)[0] for ride in fold.test]


def windows_on(ride: LabelledRide, peaks: IntArray, scores: FloatArray, duration_s: float) -> Sweep:
    """A peak finder gives instants; these get the window of the paper's enhancement."""
    spans = peaks[:, None] + np.array([-LEAD, 1 - LEAD]) * duration_s * ride.vertical.rate_hz
    return Sweep.of_spans(spans.round().astype(int).clip(0, len(ride.timeline.values)), scores)


def rms(fold: Fold, duration_s: float) -> list[Sweep]:
    def sweep(ride: LabelledRide) -> Sweep:
        level = moving_rms(ride.timeline.values, rate_hz=ride.vertical.rate_hz, window_s=0.5)
        peaks, _ = find_peaks(level, distance=ride.vertical.rate_hz)
        return windows_on(ride, peaks, level[peaks], duration_s)

    return list(map(sweep, fold.test))


def endaq(fold: Fold, duration_s: float) -> list[Sweep]:
    import pandas as pd
    from endaq.calc import stats

    def sweep(ride: LabelledRide) -> Sweep:
        values = ride.timeline.values
        frame = pd.DataFrame({"z": values}, np.arange(len(values)) / ride.vertical.rate_hz)
        peaks = stats.find_peaks(frame, threshold=0)
        return windows_on(ride, peaks, np.abs(values[peaks]), duration_s)

    return list(map(sweep, fold.test))


@cache
def dataset(*rides: LabelledRide) -> Dataset:
    return Dataset.of(rides, rides[0].vertical.rate_hz)


@cache
def trained(name: str, *rides: LabelledRide) -> classifiers.Classifier:
    return dataset(*rides).train(name, seed=0)


@cache
def papers_rides() -> tuple[list[LabelledRide], list[LabelledRide]]:
    return synthetic_rides(PAPER_RATE_HZ, seed=0)


def paper(name: str) -> Method:
    def method(fold: Fold, duration_s: float) -> list[Sweep]:
        classifier = trained(name, *(fold.train or papers_rides()[0]))
        return [
            enhanced(points, classifiers.statistic(classifier, points.predictors), duration_s)
            for points in dataset(*fold.test).points
        ]

    return method


def table_1_row(name: str) -> list[str]:
    training, validation = papers_rides()
    curve = dataset(*validation).validate(trained(name, *training), PAPER_SHOCK_S)
    ours = curve.auc, curve.sensitivity_at(0.1), curve.perfo_fall_out
    return [
        NAMES[name],
        *(f"{a:.2f} ({b:.2f})" for a, b in zip(ours, PUBLISHED[name], strict=True)),
    ]


def roc_cell(method: Method, folds: Sequence[Fold], cover: float = MIN_COVER) -> str:
    rides = [ride for fold in folds for ride in fold.test]
    sweeps = [sweep for fold in folds for sweep in method(fold, typical_duration_s(rides))]
    sweep = Sweep.end_to_end(sweeps, [len(ride.timeline.values) for ride in rides])
    curve = trace_curve(pooled_truth(rides, cover=cover), sweep, fall_outs=FALL_OUTS)
    return " / ".join(f"{x:.2f}" for x in (curve.auc, *map(curve.sensitivity_at, FALL_OUTS)))


def clip_scores(sweep: Sweep, spans: IntArray) -> FloatArray:
    """The highest threshold at which half a shock's length of each clip is detected."""
    scores = np.full(len(spans), -1e9)
    for threshold in np.unique(np.quantile(sweep.scores, 1 - np.geomspace(1e-4, 1, 1000))):
        detected = covered(spans, merged(sweep.segments(threshold)))
        scores[detected >= PAPER_SHOCK_S * PHONE_HZ / 2] = threshold
    return scores


def clip_cell(method: Method, folds: Sequence[Fold], places: Sequence[dict[str, IntArray]]) -> str:
    scores: dict[str, list[float]] = {tag: [] for tag in ("shock", *CALM_CLIPS)}
    for fold, calm in zip(folds, places, strict=True):
        (sweep,) = method(fold, PAPER_SHOCK_S)
        for tag, spans in (calm | {"shock": fold.test[0].shocks}).items():
            scores[tag] += clip_scores(sweep, spans).tolist()
    shocks = scores.pop("shock")
    areas = (
        roc_auc_score([1] * len(shocks) + [0] * len(calm), shocks + calm)
        for calm in scores.values()
    )
    return " / ".join(f"{area:.2f}" for area in areas)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--methods", type=lambda text: text.split(","), default=list(NAMES))
    arguments = parser.parse_args()
    data = arguments.data / "shocks"
    known = {"default": default, "rms": rms, "endaq": endaq} | {n: paper(n) for n in CLASSIFIERS}
    methods = {NAMES[name]: known[name] for name in arguments.methods}

    if papers := [name for name in arguments.methods if name in CLASSIFIERS]:
        print("Table 1, ours (published)\n")
        print_table(("classifier", "AUC", "Neyman-Pearson", "PERFO"), map(table_1_row, papers))

    print("AUC / found at 10% fall-out / at 1%; for clips, AUC against regular / worn-out road\n")
    sets = dict(shocks_data.simulated())
    sets |= {"buses": shocks_data.buses(data), "bumps": shocks_data.bumps(data)}
    clips = shocks_data.clips(data)
    rows = (
        [
            name,
            *(roc_cell(method, folds) for folds in sets.values()),
            roc_cell(method, sets["bumps"], LOOSE_COVER),
            clip_cell(method, *clips),
        ]
        for name, method in methods.items()
    )
    print_table(("detector", *sets, f"bumps, {LOOSE_COVER:.0%} cover", "clips"), rows)


if __name__ == "__main__":
    main()
