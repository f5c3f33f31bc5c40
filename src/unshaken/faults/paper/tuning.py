"""Training one SVM, with or without the paper's Bayesian search for its two parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.errors import import_extra
from unshaken.models.svm import Svm

# Training time grows with the square of the windows, so a random choice of them is used.
TRAINING_WINDOWS = 8000
# From the paper: 30 evaluations of tenfold cross-validation, on a tenth of the data.
_EVALUATIONS, _FOLDS, _TRIAL_SHARE = 30, 10, 0.1
_FEWEST_TRIAL_WINDOWS = 200
_BOXES, _KERNEL_SCALES = (0.1, 1000.0), (0.3, 100.0)


@dataclass(frozen=True)
class Examples:
    """Windows to learn from. Those of one of the `runs` are never split between folds."""

    features: FloatArray
    labels: IntArray
    runs: IntArray

    def where(self, chosen: np.ndarray) -> "Examples":
        return Examples(self.features[chosen], self.labels[chosen], self.runs[chosen])

    def at_most(self, count: int, rng: np.random.Generator) -> "Examples":
        complete = np.flatnonzero(np.isfinite(self.features).all(axis=1))
        return self.where(rng.permutation(complete)[:count])


def train(examples: Examples, *, tune: bool, windows: int, rng: np.random.Generator) -> Svm:
    """Fit to at most `windows` of the examples."""
    chosen, parameters = examples.at_most(windows, rng), {}
    if tune:
        trial = chosen.at_most(max(int(windows * _TRIAL_SHARE), _FEWEST_TRIAL_WINDOWS), rng)
        parameters = best_parameters(trial, seed=int(rng.integers(2**31)))
    return Svm.fit(chosen.features, chosen.labels, **parameters)


def cross_validation_loss(examples: Examples, **parameters: Any) -> float:
    """The share of windows that an SVM which never saw their run gets wrong."""
    folds, wrong = np.unique(examples.runs, return_inverse=True)[1] % _FOLDS, 0
    for fold in np.unique(folds):
        seen, unseen = examples.where(folds != fold), examples.where(folds == fold)
        guesses = seen.labels[:1]
        if np.ptp(seen.labels):
            guesses = Svm.fit(seen.features, seen.labels, **parameters).predict(unseen.features)
        wrong += int(np.count_nonzero(guesses != unseen.labels))
    return wrong / len(folds)


def best_parameters(examples: Examples, *, seed: int) -> dict[str, Any]:
    """The box constraint and kernel scale of least loss. The untuned pair is tried first."""
    optuna = import_extra("optuna", purpose="tuning the paper's method", install="optuna")
    optuna.logging.set_verbosity(optuna.logging.ERROR)  # it warns of Ctrl-C with a traceback
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial({"box": 1.0, "kernel_scale": float(np.sqrt(examples.features.shape[1]))})
    study.optimize(
        lambda trial: cross_validation_loss(
            examples,
            box=trial.suggest_float("box", *_BOXES, log=True),
            kernel_scale=trial.suggest_float("kernel_scale", *_KERNEL_SCALES, log=True),
        ),
        n_trials=_EVALUATIONS,
    )
    return study.best_params
