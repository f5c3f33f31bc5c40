"""How hard an acceleration is on what rides on it: the same measures for a ride and a test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.units import STANDARD_GRAVITY
from unshaken.dsp.fatigue import FATIGUE_EXPONENT, fds, rainflow, require_exponent
from unshaken.dsp.oscillators import DAMPING, checked_frequencies
from unshaken.dsp.shock_response import shock_spectra
from unshaken.dsp.spectrum import FADE_S, Spectrum, fade_ends, psd

HOUR_S = 3600.0
LOWEST_OSCILLATOR_HZ = 1.0
# Loggers' anti-alias filters cut in above this share of the rate.
HIGHEST_OSCILLATOR_SHARE = 0.4
# Neighbours then overlap at about their half-power points, at Q = 10.
OSCILLATORS_PER_OCTAVE = 6
_CYCLE_CLASSES = 48


@dataclass(frozen=True, eq=False)
class Oscillators:
    """The items imagined on board: their resonances, damping and fatigue exponent."""

    frequencies_hz: FloatArray
    damping: float = DAMPING
    exponent: float = FATIGUE_EXPONENT

    @classmethod
    def for_rate(cls, rate_hz: float, damping: float, exponent: float) -> "Oscillators":
        """As many as a signal at `rate_hz` can excite, whatever its length."""
        require_exponent(exponent)
        octaves = np.log2(HIGHEST_OSCILLATOR_SHARE * rate_hz / LOWEST_OSCILLATOR_HZ)
        steps = np.arange(int(octaves * OSCILLATORS_PER_OCTAVE) + 1) / OSCILLATORS_PER_OCTAVE
        hz = checked_frequencies(LOWEST_OSCILLATOR_HZ * 2**steps, rate_hz, damping)
        return cls(hz, damping, exponent)

    def peaks(self, values_g: FloatArray, rate_hz: float) -> FloatArray:
        """Two rows: the SRS in g and the pseudo-velocity in m/s."""
        spectra = shock_spectra(
            values_g, rate_hz=rate_hz, frequencies_hz=self.frequencies_hz, damping=self.damping
        )
        return np.array([spectra.acceleration, spectra.pseudo_velocity * STANDARD_GRAVITY])

    def damage_per_hour(self, parts_g: Sequence[FloatArray], rate_hz: float) -> FloatArray:
        """The fatigue damage spectrum of pseudo-velocity in m/s, with each part from rest."""
        hz, damping, exponent = self.frequencies_hz, self.damping, self.exponent
        damage = [
            fds(part, rate_hz=rate_hz, frequencies_hz=hz, damping=damping, exponent=exponent)
            for part in parts_g
        ]
        hours = sum(map(len, parts_g)) / rate_hz / HOUR_S
        return STANDARD_GRAVITY**exponent * np.sum(damage, axis=0) / hours


@dataclass(frozen=True, eq=False)
class Exceedance:
    """How many times an hour each of the rising `levels_g` is reached or passed."""

    levels_g: FloatArray
    per_hour: FloatArray


@dataclass(frozen=True, eq=False)
class Severity:
    """One signal's measures. `psd` is in g²/Hz, and `kurtosis` is 3 for steady random vibration.

    `cycles` are rainflow ranges. The last three arrays have one value for each oscillator.
    """

    duration_s: float
    grms: float
    kurtosis: float
    peak_g: float
    psd: Spectrum
    cycles: Exceedance
    srs_g: FloatArray
    pseudo_velocity_m_s: FloatArray
    damage_per_hour: FloatArray


def severity(
    values_g: FloatArray,
    spans: IntArray,
    rate_hz: float,
    oscillators: Oscillators,
    *,
    cut_out: bool = False,
) -> Severity:
    """Measure the `spans` of a signal, each from rest.

    Spans that were `cut_out` of a running signal are faded, or each cut would be a shock itself.
    """
    parts = [values_g[start:stop] for start, stop in spans]
    hours = sum(map(len, parts)) / rate_hz / HOUR_S
    spectrum = psd(values_g, rate_hz=rate_hz, spans=spans)
    peak, fourth = max(max(part.max(), -part.min()) for part in parts), kurtosis(parts)
    if cut_out:
        parts = [np.concatenate([fade_ends(p.copy(), round(FADE_S * rate_hz)) for p in parts])]
    srs_g, pseudo_velocity = np.max([oscillators.peaks(part, rate_hz) for part in parts], axis=0)
    return Severity(
        hours * HOUR_S,
        spectrum.rms(),
        fourth,
        float(peak),
        spectrum,
        _cycles(parts, hours),
        srs_g,
        pseudo_velocity,
        oscillators.damage_per_hour(parts, rate_hz),
    )


def kurtosis(parts: list[FloatArray]) -> float:
    """Of all `parts` together, about zero; NaN if they are all zero."""
    count, second, fourth = sum(map(len, parts)), 0.0, 0.0
    for part in parts:
        squares = part**2
        second += float(squares.sum())
        fourth += float(np.einsum("i,i", squares, squares))
    return count * fourth / second**2 if second else np.nan


def _cycles(parts: list[FloatArray], hours: float) -> Exceedance:
    edges = np.linspace(0, max(max(np.ptp(part) for part in parts), 1e-12), _CYCLE_CLASSES + 1)
    counts = np.zeros(_CYCLE_CLASSES)
    for cycles in map(rainflow, parts):
        counts += np.histogram(
            cycles.ranges, _CYCLE_CLASSES, (0, edges[-1]), weights=cycles.counts
        )[0]
    return Exceedance(edges[:-1], np.cumsum(counts[::-1])[::-1] / hours)
