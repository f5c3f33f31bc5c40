"""Finding planted faults in real drives: the default beside the paper's cascade and two peers.

    python -m benchmarks.faults --data DATA [--methods default "no model" ...]

Needs `pip install optuna pyod ioos_qc`; each only for its own rows. Every method learns from the
same healthy drives and meets the same faults in other drives.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.faults_data import VEHICLES, Drives
from benchmarks.faults_peers import PEERS, fit_peer
from benchmarks.timing import print_table
from unshaken import faults
from unshaken.faults.evaluation import Evaluation, Plan
from unshaken.faults.evaluation.running import detector_of
from unshaken.faults.evaluation.scores import summarize
from unshaken.faults.evaluation.trials import Detector, Trials, default_slack_s
from unshaken.faults.injection import sensor_scales
from unshaken.faults.paper.fault_models import KINDS

METHODS = ("default", "no model", "paper", "paper, tuned", *PEERS)
MAIN = Plan(kinds=KINDS, copies=1)
HARDER = {
    "5% faults": replace(MAIN, size=0.05),
    "two at once": replace(MAIN, at_once=2),
    "offset, gain": replace(MAIN, kinds=("offset", "gain")),
}
FAULTS_PER_PLAN = 300
WEAR_TRIALS = 90


def fitted(method: str, drives: Drives, slack_s: float) -> Detector:
    if method in PEERS:
        return fit_peer(method, drives, MAIN, slack_s)
    if method.startswith("paper"):
        return detector_of(faults.fit(drives.healthy, method="paper", tune="tuned" in method))
    return detector_of(faults.fit(drives.healthy) if method == "default" else None)


def measure(method: str, drives: Drives) -> tuple[Evaluation, list[Evaluation]]:
    """The main plan with false alarms, repair and forecasts, and then the harder plans."""
    scales = sensor_scales(drives.healthy)
    slack_s = default_slack_s(drives.test[0], scales)
    detector = fitted(method, drives, slack_s)

    def tried(plan: Plan, detector: Detector, seed: int) -> Trials:
        trials, rng = Trials(), np.random.default_rng(seed)
        while len(trials.outcomes) < FAULTS_PER_PLAN:
            for log in drives.test:
                trials.try_broken(detector, log, scales, plan, slack_s, rng)
        return trials

    main, rng = tried(MAIN, detector, 0), np.random.default_rng(0)
    for log in drives.test:
        main.try_untouched(detector, log, slack_s)
    for trial in range(0 if method in PEERS else WEAR_TRIALS):
        main.try_wear(detector, drives.test[trial % len(drives.test)], scales, rng)
    plain = Detector(detector.detect)
    harder = [tried(plan, plain, seed) for seed, plan in enumerate(HARDER.values(), 1)]
    return summarize(main), [summarize(trials) for trials in harder]


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--vehicles", nargs="+", choices=VEHICLES, default=VEHICLES)
    chosen = parser.parse_args()
    finding, by_kind, ahead = [], [], []
    for vehicle in chosen.vehicles:
        drives = VEHICLES[vehicle](chosen.data)
        for method in chosen.methods:
            result, harder = measure(method, drives)
            score, forecasts, repair = result.overall, result.forecasts, result.repair
            kind = None if method.startswith("PyOD") else score.right_kind
            errors = (f"{1 - other.overall.f1:.3f}" for other in (result, *harder))
            alarms = f"{result.false_alarms_per_hour:.1f}"
            finding.append([vehicle, method, *errors, share(kind), alarms])
            by_kind.append([vehicle, method, *(share(result.by_kind[k].recall) for k in KINDS)])
            if forecasts:
                shares = (*forecasts.accuracy.values(), forecasts.coverage, forecasts.when_healthy)
                cut = repair.error_cut if repair else "-"
                ahead.append([vehicle, method, *map(share, shares), cut])
    print("Errors (1 - F1)\n")
    print_table(["vehicle", "method", "20% faults", *HARDER, "right kind", "alarms/h"], finding)
    print("Share of the 20% faults found\n")
    print_table(["vehicle", "method", *KINDS], by_kind)
    print("Forecast accuracy, and repair\n")
    checks = ["80% interval holds", "forecast when healthy", "error cut"]
    print_table(["vehicle", "method", "drift", "erratic", "spike", *checks], ahead)


if __name__ == "__main__":
    main()
