"""The faults paper's experiment on our simulator, beside its own figures.

    python -m benchmarks.faults_paper [--points 3000000] [--windows 20000]

Needs `pip install optuna`, and no data.
"""

import argparse

from benchmarks.timing import print_table
from unshaken.faults.paper.experiment import Figures, run_experiment

PUBLISHED = {
    "detection": 0.9494,
    "detection from the controller's outputs": 0.7933,
    "isolation": 0.9742,
    "identification": 0.9701,
    "prediction, erratic": 0.7535,
    "prediction, drift": 0.5697,
    "prediction, spike": 0.1486,
}


def rows(figures: Figures) -> dict[str, float]:
    return {
        "detection": figures.detection,
        "detection from the controller's outputs": figures.detection_from_outputs,
        "detection by never raising an alarm": figures.always_healthy,
        "isolation": figures.isolation,
        "isolation by never raising an alarm": figures.always_healthy_isolation,
        "identification": figures.identification,
        "prediction, erratic": figures.prediction["erratic"],
        "prediction, erratic, of the first reading 20% off": figures.prediction_of_first_error,
        "prediction, drift": figures.prediction["drift"],
        "prediction, spike": figures.prediction["spike"],
        **{f"faulty windows reported, {kind}": share for kind, share in figures.detected.items()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=3_000_000)
    parser.add_argument("--windows", type=int, default=20_000, help="that each SVM learns from")
    sizes = vars(parser.parse_args())
    clean, noisy = (rows(run_experiment(noise=noise, **sizes)) for noise in (False, True))
    columns = PUBLISHED, clean, noisy
    print_table(
        ["accuracy", "the paper", "ours, no noise", "ours, with noise"],
        ([name, *(f"{c[name]:.2%}" if name in c else "" for c in columns)] for name in clean),
    )


if __name__ == "__main__":
    main()
