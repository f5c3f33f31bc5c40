"""Adapting the detector to a user's vehicle, and to what their labels call a shock."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unshaken.core.arrays import BoolArray, FloatArray, IntArray
from unshaken.core.errors import InputError, require_choice, warn
from unshaken.core.recording import Recording
from unshaken.core.units import conversion
from unshaken.core.wording import counted
from unshaken.shocks.accelerometers import Axis
from unshaken.shocks.detector.calibration import Calibration, calibrate
from unshaken.shocks.detector.decision import Decision, terms
from unshaken.shocks.detector.stream import all_candidates
from unshaken.shocks.labelled import LabelledRide
from unshaken.shocks.model import RATE_TOLERANCE, Agreement, Model, ShockModel

METHODS = ("default", "paper")
# People mark a shock about this far from where it peaks.
_LABEL_SLACK_S = 0.25
# How far the weights and the threshold are expected to move from the default's. With these, a
# handful of labels changes little, and hundreds decide alone.
_PRIOR_SPREADS = np.array([0.5, 1.0, 0.7, 2.0])
_NEWTON_STEPS = 50


def fit(
    recordings: Recording | Sequence[Recording],
    labels: ArrayLike | Sequence[ArrayLike] | None = None,
    *,
    method: str = "default",
    axis: Axis = None,
    duration_s: float | None = None,
    **paper_options: Any,
) -> Model:
    """Learn a vehicle's vibration from its rides, so that short or live logs are judged by it.

    `labels` holds, for each recording, a row of `start_s` and `end_s` for every shock in it. They
    set how sure, large and long a transient must be to count. `duration_s` is kept as the span of
    every shock. The paper's method needs labels, or no recordings; see `paper.fit` for its options.
    """
    require_choice("method", method, METHODS)
    pairs = _paired(recordings, labels)
    if method == "paper":
        from unshaken.shocks import paper

        if pairs and labels is None:
            raise InputError("the paper's method learns from labels; give them with --labels")
        return paper.fit(pairs, axis=axis, duration_s=duration_s, **paper_options)
    if paper_options:
        raise InputError(f"{', '.join(paper_options)}: only for method='paper'")
    if not pairs:
        raise InputError("there is nothing to learn from; name at least one ride")
    rides = [LabelledRide.of(recording, rows, axis) for recording, rows in pairs]
    stretches = [_in_terms_of(rides[0], ride) for ride in rides]
    first, pooled = rides[0].vertical, [values for ride in stretches for values in ride]
    if all(ride.vertical.never_moves for ride in rides):
        raise InputError(f"{first.channel} never changes, so there is no vibration to learn from")
    calibration = calibrate(pooled, rate_hz=first.rate_hz, unit=first.unit, duration_s=duration_s)
    seconds = sum(map(len, pooled)) / first.rate_hz
    if labels is None:
        return ShockModel(seconds, None, calibration)
    for ride, (recording, rows) in zip(rides, pairs, strict=True):
        if lost := len(rows) - len(ride.shocks):
            warn(f"{recording.source}: left out {counted(lost, 'label')} covering no samples")
    decision, agreement = _learn_decision(calibration, rides, stretches)
    return ShockModel(seconds, agreement, replace(calibration, decision=decision))


def _paired(recordings: Recording | Sequence[Recording], labels: Any) -> list[Any]:
    if isinstance(recordings, Recording):
        return [(recordings, () if labels is None else labels)]
    if labels is not None and len(labels) != len(recordings):
        raise InputError(
            f"there are {len(labels)} tables of labels for {len(recordings)} recordings; "
            "give one each, empty for a ride without shocks"
        )
    return list(zip(recordings, [()] * len(recordings) if labels is None else labels, strict=True))


def _in_terms_of(first: LabelledRide, ride: LabelledRide) -> list[FloatArray]:
    """The ride's stretches in the first one's unit."""
    own, wanted = ride.vertical, first.vertical
    both = f"{ride.recording.source} and {first.recording.source}"
    if abs(own.rate_hz / wanted.rate_hz - 1) > RATE_TOLERANCE:
        raise InputError(
            f"{both} are sampled at {own.rate_hz:.4g} and {wanted.rate_hz:.4g} Hz; "
            "fit one model for each logger"
        )
    if (factor := conversion(own.unit, wanted.unit)) is None:
        raise InputError(f"{both} cannot be pooled, as one's unit is unknown; give it with --unit")
    return [s.values if factor == 1 else s.values * factor for s in own.stretches]


def _learn_decision(
    calibration: Calibration, rides: list[LabelledRide], stretches: list[list[FloatArray]]
) -> tuple[Decision, Agreement]:
    """A logistic regression of the labels on the candidates' terms, starting from the default."""
    labels, candidates, peaks, before = np.empty((0, 2), np.int64), [], [], 0
    slack = round(_LABEL_SLACK_S * calibration.rate_hz)
    for ride, own in zip(rides, stretches, strict=True):
        labels = np.vstack((labels, ride.shocks + before + (-slack, slack)))
        for values in own:
            found = all_candidates(values, calibration)
            candidates += found
            peaks += [before + candidate.peak_at for candidate in found]
            before += len(values)
        before += 2 * slack
    if not len(labels):
        raise InputError("no shock is labelled; give rows of start_s and end_s")
    rows = np.reshape([(*terms(c, calibration.level), -1) for c in candidates], (-1, 4))
    under = np.searchsorted(peaks, labels)
    shocks = np.array([a + rows[a:b, 0].argmax() for a, b in under if b > a], np.int64)
    calm = np.ones(len(rows), np.bool_)
    for start, stop in under:
        calm[start:stop] = False

    start = np.array([*calibration.decision.weights, calibration.decision.threshold])
    *weights, threshold = _logistic(rows[shocks], rows[calm], start).tolist()
    decision = Decision(threshold, tuple(weights))
    fitted = replace(calibration, decision=decision)
    accepted = np.array([fitted.score(c) >= threshold for c in candidates], np.bool_)
    return decision, _agreement(under, accepted, calm)


def _logistic(shocks: FloatArray, others: FloatArray, prior: FloatArray) -> FloatArray:
    """Newton's method, since scikit-learn can only shrink weights towards zero."""
    signed, weights = np.vstack((shocks, -others)), prior.copy()
    for _ in range(_NEWTON_STEPS):
        doubt = np.exp(-np.logaddexp(0, signed @ weights))
        slope = signed.T @ doubt - (weights - prior) / _PRIOR_SPREADS**2
        curvature = (signed.T * doubt * (1 - doubt)) @ signed + np.diag(_PRIOR_SPREADS**-2)
        step = np.linalg.solve(curvature, slope)
        weights += step / max(2 * np.abs(step).max(), 1)
    return weights


def _agreement(under: IntArray, accepted: BoolArray, calm: BoolArray) -> Agreement:
    found = sum(bool(accepted[start:stop].any()) for start, stop in under)
    if found < len(under) / 2:
        warn(
            f"only {found} of {len(under)} labels stand out as shocks; check that every shock is "
            "labelled, in seconds from the log's first sample"
        )
    return Agreement(len(under), found, int((accepted & calm).sum()))
