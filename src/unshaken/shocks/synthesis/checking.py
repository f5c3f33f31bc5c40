"""Holding a finished signal against what it was made after, and saying where it falls short."""

import numpy as np

from unshaken.core.wording import duration, number
from unshaken.shocks.profiling.band import Band
from unshaken.shocks.profiling.severity import severity
from unshaken.shocks.synthesis.calibration import decibels, judgeable_edges
from unshaken.shocks.synthesis.design import Design, Request
from unshaken.shocks.synthesis.results import Agreement, Evidence

# Controllers are commonly allowed to miss their spectrum by as much.
SAME_SPECTRUM_DB = 1.5
# Below this a third octave is a line or two of the spectrum, blurred with its neighbours.
LOWEST_JUDGED_HZ = 1.0
# A fifth either way, which two rides over one road also differ by.
SAME_KURTOSIS = 0.2
# Damage this far off is a tenth in level, at the usual exponent.
EQUAL_DAMAGE = 2.0
# Without compression equal damage is not promised, but 3 dB in level deserves a word.
SIMILAR_DAMAGE = 13.0
NOTABLE_LOSS = 0.01


def compare(request: Request, made: Design, band_hz: Band) -> tuple[Agreement, Evidence]:
    """Measure the start of the signal and the ride alike."""
    rate_hz, target, ride = request.original.rate_hz, made.target, made.target.ride
    oscillators, values = request.oscillators_in(band_hz), made.sample_g
    ours = severity(values, np.array([[0, len(values)]]), rate_hz, oscillators)
    theirs = damage_ratios = None
    if ride is not None:
        theirs = severity(ride.values, ride.spans, rate_hz, oscillators)
        ratios = ours.damage_per_hour / (request.compress * theirs.damage_per_hour)
        damage_ratios = float(ratios.min()), float(np.median(ratios)), float(ratios.max())
    judged_hz = max(band_hz[0], min(LOWEST_JUDGED_HZ, band_hz[1] / 2)), band_hz[1]
    edges = judgeable_edges(ours.psd, judged_hz, ours.duration_s, per_octave=3)
    off_db = decibels(ours.psd.power(edges), request.gain**2 * target.power(edges))
    worst = int(np.abs(off_db).argmax())
    agreement = Agreement(
        judged_s=ours.duration_s,
        worst_band_db=float(off_db[worst]),
        worst_band_hz=float(np.sqrt(edges[worst] * edges[worst + 1])),
        rms_ratio=made.grms / (request.gain * target.rms),
        kurtosis=ours.kurtosis,
        wanted_kurtosis=target.kurtosis,
        damage_ratios=damage_ratios,
    )
    return agreement, Evidence(values, oscillators, ours, theirs, request.original, ride)


def left_out(request: Request, made: Design, band_hz: Band) -> list[str]:
    """A sentence on what the band costs, if that is worth one."""
    lost = 1 - made.target.rms / request.original.rms
    if lost < NOTABLE_LOSS:
        return []
    return [
        f"What lies outside {number(band_hz[0])} to {number(band_hz[1])} Hz is left out, which "
        f"lowers the RMS by {lost:.0%}."
    ]


def shortcomings(
    request: Request, made: Design, agreement: Agreement, measured_peak_g: float | None
) -> list[str]:
    """What someone about to run this test should know."""
    found, compressed = [], request.compress > 1
    if compressed and measured_peak_g is None:
        found.append(
            f"Compression raises every peak by {request.gain - 1:.0%} over the standard's, which "
            "may break what the standard would not."
        )
    elif compressed and measured_peak_g and made.peak_g > measured_peak_g:
        found.append(
            f"The signal's samples reach {number(made.peak_g)} g, which exceeds the "
            f"{number(measured_peak_g)} g measured on the ride and may break what the ride would "
            "not; lower --compress."
        )
    if agreement.damage_ratios:
        lowest, _, highest = agreement.damage_ratios
        allowed = EQUAL_DAMAGE if compressed else SIMILAR_DAMAGE
        if lowest < 1 / allowed or highest > allowed:
            found.append(
                f"Depending on the resonance, the fatigue damage is {number(lowest, 2)} to "
                f"{number(highest, 2)} times the ride's."
            )
    # Under compression the damage decides, and the spectrum is trimmed to serve it.
    if not compressed and abs(agreement.worst_band_db) > SAME_SPECTRUM_DB:
        found.append(
            f"The spectrum is off by {agreement.worst_band_db:+.1f} dB near "
            f"{number(agreement.worst_band_hz, 2)} Hz; a longer signal matches better."
        )
    if abs(agreement.kurtosis / agreement.wanted_kurtosis - 1) > SAME_KURTOSIS:
        found.append(
            f"The kurtosis is {number(agreement.kurtosis)}, not "
            f"{number(agreement.wanted_kurtosis)}."
        )
    texture, schedule = made.generator.texture, made.generator.schedule
    if texture and schedule and texture.shocks:
        strongest = len(texture.shocks) - 1
        if strongest not in schedule.shock_choices:
            found.append(
                f"The signal is too short to hold the ride's strongest shock, of "
                f"{number(texture.shocks[strongest].peak_g)} g, at its true rate; "
                f"{duration(texture.ride_count / request.original.rate_hz)} would hold them all."
            )
    return found
