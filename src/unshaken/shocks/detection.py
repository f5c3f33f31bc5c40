"""Finding the shocks of a recording, and the level of the vibration between them."""

import math
from collections.abc import Sequence

import numpy as np

from unshaken.core.errors import InputError
from unshaken.core.findings import Fault, Findings, NotEvaluated, Shock
from unshaken.core.recording import Recording
from unshaken.core.threads import one_thread_per_product
from unshaken.scoring.spans import merged
from unshaken.shocks.accelerometers import Axis
from unshaken.shocks.detector.calibration import require_duration, survey
from unshaken.shocks.detector.stream import all_candidates, as_shocks
from unshaken.shocks.model import Model, ShockModel
from unshaken.shocks.results import ShockResult, Vibration
from unshaken.shocks.unsearched import DEAD
from unshaken.shocks.vertical import Vertical, Verticals, find_verticals


def detect(
    recording: Recording,
    model: Model | None = None,
    *,
    axis: Axis = None,
    duration_s: float | None = None,
    candidates: bool = False,
    faults: Sequence[Fault] = (),
) -> ShockResult:
    """Find the shocks in each accelerometer's vertical, or in the channels named by `axis`.

    Without a `model`, the detector calibrates itself on this ride. A shock spans `duration_s` from
    its onset, or else the time that it takes to die down. `candidates` adds those under the
    threshold. What the sensors read during `faults` counts as neither shock nor vibration.
    """
    require_duration(duration_s)
    if model is not None and not hasattr(model, "threshold"):
        raise InputError("model must come from shocks.fit or shocks.load")
    verticals = find_verticals(recording, axis, faults=faults)
    return detect_in(verticals, model, duration_s=duration_s, candidates=candidates)


@one_thread_per_product()
def detect_in(
    verticals: Verticals,
    model: Model | None = None,
    *,
    duration_s: float | None = None,
    candidates: bool = False,
) -> ShockResult:
    """`detect`, for callers that have found the verticals already."""
    listed, vibration, assumptions = [], [], list(verticals.assumptions)
    not_evaluated = list(verticals.not_evaluated)
    for vertical in verticals.found:
        if vertical.never_moves:
            not_evaluated.append(NotEvaluated(vertical.channel, DEAD))
            continue
        if model is None or isinstance(model, ShockModel):
            found, threshold = _by_default_method(vertical, model, duration_s)
            if model and (why := model.caveat(vertical.channel, vertical.rate_hz, vertical.unit)):
                assumptions.append(why)
        else:
            found = model.find_shocks(vertical, duration_s=duration_s, candidates=candidates)
            threshold = model.threshold
        shocks = [shock for shock in found if shock.score >= threshold]
        listed += found if candidates else shocks
        rms = _rms_between(vertical, shocks)
        grms = None if vertical.to_g is None else rms * vertical.to_g
        vibration.append(
            Vibration(
                vertical.channel,
                vertical.axes,
                vertical.unit,
                rms,
                grms,
                vertical.signal,
                threshold,
            )
        )
    return ShockResult(
        verticals.source,
        Findings(Shock, sorted(listed, key=lambda shock: shock.start_s)),
        tuple(vibration),
        tuple(not_evaluated),
        tuple(assumptions),
    )


def _by_default_method(
    vertical: Vertical, model: ShockModel | None, duration_s: float | None
) -> tuple[list[Shock], float]:
    values = [stretch.values for stretch in vertical.stretches]
    if model is None:
        calibration, known = survey(values, vertical.rate_hz, vertical.unit, duration_s)
    else:
        calibration, known = model.calibration_for(vertical, duration_s), None
    by_stretch = known or (all_candidates(own, calibration) for own in values)
    found = [
        shock
        for stretch, candidates in zip(vertical.stretches, by_stretch, strict=True)
        for shock in as_shocks(candidates, calibration, vertical.channel, stretch.start_s)
    ]
    return found, calibration.decision.threshold


def _rms_between(vertical: Vertical, shocks: Sequence[Shock]) -> float:
    """The RMS outside the shocks, or of everything where they leave nothing."""
    spans_s = np.reshape([(shock.start_s, shock.end_s) for shock in shocks], (-1, 2))
    energy, count = 0.0, 0
    for stretch in vertical.stretches:
        length = len(stretch.values)
        spans = np.rint((spans_s - stretch.start_s) * stretch.rate_hz).clip(0, length)
        for start, stop in np.r_[0, merged(spans.astype(np.int64)).ravel(), length].reshape(-1, 2):
            calm = stretch.values[start:stop]
            energy += float(np.einsum("i,i", calm, calm))
            count += len(calm)
    return math.sqrt(energy / count) if count else _rms_between(vertical, ())
