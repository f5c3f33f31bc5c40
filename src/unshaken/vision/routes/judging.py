"""Holding each frame of a ride against a study's limit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError
from unshaken.core.findings import NotEvaluated, Shock
from unshaken.core.wording import counted, number
from unshaken.vision.physics.camera import AXES, ROTATIONS, Camera
from unshaken.vision.physics.ride import Ride
from unshaken.vision.reliability.curve import Curve, status_of
from unshaken.vision.reliability.resampled import between_levels
from unshaken.vision.routes.exposures import ExposureSearch
from unshaken.vision.routes.frames import Filming
from unshaken.vision.routes.results import FrameSeries, Moment, RouteResult, Verdict
from unshaken.vision.studies.results import DetectorResult, Study

ALLOWED = 0.01
MOST_FRAMES = 20_000_000
_USUAL_FRAME_RATE_HZ = 30.0
_MOMENTS, _MOMENTS_APART_S = 10, 1.0
# A shock sets the body pitching, which goes on after the shock itself.
_BEFORE_SHOCK_S, _AFTER_SHOCK_S = 0.2, 0.5
# From this far, a centimetre of travel blurs no more than a tenth of a degree.
_FAR_M = 5.0


def judge_route(
    study: Study,
    camera: Camera,
    ride: Ride,
    *,
    shocks: Sequence[Shock] = (),
    detector: str | None = None,
    allowed: float = ALLOWED,
) -> RouteResult:
    """`allowed` is the share of frames that may exceed the study's limit."""
    if not 0 <= allowed < 1:
        raise InputError(f"allowed is {allowed:g}; it is a share of the frames, such as 0.01")
    judged = study.detector(detector)
    curve = _against_blur(study, judged)
    found, low, high = curve.limit(study.criterion.reliability)
    limit, surely = (float(curve.x[-1]) if px is None else px for px in (found, low))

    filming = Filming(ride, camera, study.image_width_px)
    series = _series(filming, curve)
    known = np.isfinite(series.blur_px)
    blur, starts_s, gaps = series.blur_px[known], series.time_s[known], int((~known).sum())
    if not len(blur):
        raise InputError(f"{ride.source}: no whole frame has sound readings from every sensor")
    least, share, most = (
        0.0 if px is None else float((blur > px).mean()) for px in (high, limit, surely)
    )

    # Any frame in a gap may have blurred too much, so gaps use up the allowance.
    spare = allowed - (1 - allowed) * gaps / len(blur)
    has_axes = "pitch" in ride.axes and ("vertical" in ride.axes or camera.distance_m >= _FAR_M)
    measured = has_axes and spare >= 0
    verdict: Verdict = "not_evaluated"
    if found is not None and share > allowed:
        verdict = "fail"
    elif measured and share <= spare:
        verdict = "pass" if most <= spare else "marginal"
    search = ExposureSearch(filming, starts_s, spare)
    farthest, longest, shortest = (
        search.longest(px) if measured and px is not None else None for px in (high, limit, low)
    )
    unknown = [f"{counted(gaps, 'frame')} in gaps or faults of the sensors."] * bool(gaps)
    if spare < 0:
        unknown[0] += " That is more than --allow lets pass; raise it, or use --from and --to."
    if found is None:
        unknown.append(f"Blur over {number(limit)} px, where the study ends without a failure.")
    return RouteResult(
        source=ride.source,
        detector=judged.name,
        verdict=verdict,
        criterion=study.criterion,
        camera=camera,
        allowed=allowed,
        image_width_px=study.image_width_px,
        limit_px=limit,
        limit_interval_px=(low, high),
        limit_status=status_of(found),
        frames=len(known),
        frames_not_evaluated=gaps,
        share_exceeding=share,
        share_exceeding_interval=(least, most),
        mean_reliability=float(series.reliability[known].mean()),
        median_blur_px=float(np.median(blur)),
        worst_blur_px=float(blur.max()),
        longest_exposure_s=longest,
        longest_exposure_interval_s=(shortest, farthest) if measured else None,
        worst_moments=_worst_moments(filming, series, shocks),
        shocks=tuple(shocks),
        not_evaluated=(*ride.not_evaluated, *(NotEvaluated(None, reason) for reason in unknown)),
        assumptions=(*ride.assumptions, *_assumptions(study, camera)),
        series=series,
    )


def _against_blur(study: Study, judged: DetectorResult) -> Curve:
    evidence = study.evidence
    if not np.isfinite(evidence.blur_px).all():
        raise InputError("this study does not know its blur in pixels; run the rig with --camera")
    blur_px = between_levels(evidence.levels, evidence.blur_px, judged.curve.x)
    return replace(judged.curve, x=np.maximum.accumulate(blur_px))


def _series(filming: Filming, curve: Curve) -> FrameSeries:
    ride, camera = filming.ride, filming.camera
    rate_hz = camera.frame_rate_hz or _USUAL_FRAME_RATE_HZ
    span_s = ride.end_s - ride.start_s - camera.exposure_s - camera.rolling_shutter_s
    if span_s * rate_hz > MOST_FRAMES:
        raise InputError(f"{ride.source}: over {MOST_FRAMES:,} frames; take a part with --to")
    starts_s = ride.start_s + np.arange(max(int(span_s * rate_hz), 0) + 1) / rate_hz
    (rotation, turned), (translation, moved) = (
        filming.blur(starts_s, axes) for axes in (ROTATIONS, AXES[:3])
    )
    blur = rotation + translation
    jump = sum(_lengths(np.diff(s.mean(axis=1), axis=0, prepend=np.nan)) for s in (turned, moved))
    skew = np.zeros(len(starts_s))
    if camera.rolling_shutter_s:
        # Roll parts the two halves under any shutter, so it is left out here.
        _, halves = filming.blur(starts_s, ("vertical", "pitch", "yaw"))
        skew = _lengths(halves[:, 1] - halves[:, 0])
    reliability = np.interp(blur, curve.x, curve.reliability, right=0.0)
    return FrameSeries(starts_s, blur, rotation, translation, np.asarray(jump), skew, reliability)


def _lengths(vectors: FloatArray) -> FloatArray:
    return np.hypot(vectors[:, 0], vectors[:, 1])


def _worst_moments(
    filming: Filming, series: FrameSeries, shocks: Sequence[Shock]
) -> tuple[Moment, ...]:
    left = np.nan_to_num(series.blur_px)
    moments: list[Moment] = []
    while len(moments) < _MOMENTS and left.max() > 0:
        frame = int(left.argmax())
        time_s = float(series.time_s[frame])
        left[np.abs(series.time_s - time_s) < _MOMENTS_APART_S] = 0
        by_axis = {a: filming.blur(np.array([time_s]), [a])[0][0] for a in filming.ride.axes}
        around = [
            s for s in shocks if s.start_s - _BEFORE_SHOCK_S <= time_s <= s.end_s + _AFTER_SHOCK_S
        ]
        moments.append(
            Moment(
                time_s,
                float(series.blur_px[frame]),
                float(series.reliability[frame]),
                max(by_axis, key=by_axis.__getitem__),
                max(around, key=lambda shock: abs(shock.peak), default=None),
            )
        )
    return tuple(moments)


def _assumptions(study: Study, camera: Camera) -> list[str]:
    said = [
        f"The camera's whole width is scaled to the study's {number(study.image_width_px, 4)} px.",
        "A frame is judged as the study's level with the same blur from end to end. Only blur is "
        "counted, not the noise that a shorter exposure brings.",
    ]
    if camera.frame_rate_hz is None:
        said.append(f"The frame rate is taken as {_USUAL_FRAME_RATE_HZ:g} Hz.")
    return said
