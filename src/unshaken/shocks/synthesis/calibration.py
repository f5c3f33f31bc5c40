"""Trying a signal out and correcting it, until it measures like what it stands for."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.dsp.band_pass import band_pass_taps
from unshaken.dsp.spectrum import Spectrum, psd
from unshaken.shocks.profiling.band import Band
from unshaken.shocks.profiling.severity import Oscillators, kurtosis
from unshaken.shocks.synthesis.generator import Generator
from unshaken.shocks.synthesis.originals import Target

MOST_TRIALS = 8
GOOD_SPECTRUM_DB = 0.15
GOOD_KURTOSIS = 0.01
# A trial that leaves more than this share of the miss shows that the rest is chance.
WORTHWHILE = 0.85
# What these bounds cannot mend is missing from the sample, such as the ride's one great shock.
MOST_COLOURING_DB = 12.0
CONTRAST_RANGE = (0.4, 2.0)
# Damage is first matched overall. This much more may be spent on a single resonance.
MOST_TRIM_DB = 8.0
MOST_DAMAGE_TRIALS = 12
# A factor of 1.5 in damage, at the usual exponent. Going closer only makes the spectrum ragged.
GOOD_DAMAGE_DB = 0.5
# A resonance that is driven from beside it hardly answers to its own trim, which would grow without
# end. So each trial keeps only this share of the trim so far.
_TRIM_KEPT = 0.93
# Few draws of the noise miss the damage at some resonance by a larger factor.
UNLUCKY_DAMAGE = 6.0
# Shocks and the narrow bands take less of the contrast than the wide bands do.
_SLOPE_SHARE = 0.6
_BANDS_PER_OCTAVE = 12
# Averages that a band needs before its level is more than chance.
_FEWEST_AVERAGES = 8


def match_statistics(generator: Generator, sample: int, band_hz: Band, target: Target) -> Generator:
    """Correct the colour and contrast until the first `sample` values measure like `target`.

    The shocks are left as they were measured.
    """
    start, rate_hz = generator.colour, generator.rate_hz
    edges = judgeable_edges(start, band_hz, sample / rate_hz, per_octave=_BANDS_PER_OCTAVE)
    centres, wanted = np.sqrt(edges[1:] * edges[:-1]), target.power(edges)
    of_shocks = np.zeros(len(wanted))
    if generator.schedule is not None and len(generator.schedule.shock_starts):
        silent = replace(generator, colour=Spectrum(start.frequencies_hz, 0 * start.density))
        of_shocks = psd(silent.first(sample), rate_hz=rate_hz).power(edges)

    colouring_db, trials = np.zeros(len(wanted)), []
    for _ in range(MOST_TRIALS):
        values = generator.first(sample)
        spectrum = psd(values, rate_hz=rate_hz)
        measured = spectrum.power(edges)
        off_db = decibels(wanted, measured)
        off_kurtosis = np.log(target.kurtosis / kurtosis([values])) if generator.texture else 0.0
        # Both count, so that a kurtosis out of reach does not excuse a wrong spectrum.
        miss = float(np.hypot(_rms(off_db) / GOOD_SPECTRUM_DB, off_kurtosis / GOOD_KURTOSIS))
        trials.append((miss, replace(generator, gain=target.rms / spectrum.rms())))
        stalled = len(trials) > 2 and miss > WORTHWHILE * min(past for past, _ in trials[:-1])
        if miss < 1 or (stalled and abs(off_kurtosis) < GOOD_KURTOSIS):
            break
        of_noise = np.maximum(measured - of_shocks, 0.2 * measured)
        colouring_db += decibels(np.maximum(of_noise + wanted - measured, of_noise / 4), of_noise)
        colouring_db = colouring_db.clip(-MOST_COLOURING_DB, MOST_COLOURING_DB)
        gain = 10 ** (np.interp(start.frequencies_hz, centres, colouring_db) / 10)
        generator = replace(
            generator,
            colour=Spectrum(start.frequencies_hz, start.density * gain),
            contrast=_next_contrast(generator.contrast, off_kurtosis, target.kurtosis),
        )
    return min(trials, key=lambda trial: trial[0])[1]


def match_damage(
    generator: Generator,
    sample: int,
    band_hz: Band,
    oscillators: Oscillators,
    wanted_per_hour: FloatArray,
) -> Generator:
    """Scale and trim the whole signal, shocks too, until it does this damage to `oscillators`."""
    rate_hz, hz = generator.rate_hz, oscillators.frequencies_hz
    trim_db, trials = np.zeros(len(hz)), []
    for _ in range(MOST_DAMAGE_TRIALS):
        damage = oscillators.damage_per_hour([generator.first(sample)], rate_hz)
        off_db = 2 * decibels(wanted_per_hour, damage) / oscillators.exponent
        overall_db = float(np.median(off_db))
        generator = replace(generator, gain=generator.gain * 10 ** (overall_db / 20))
        trials.append((np.abs(off_db - overall_db).max(), generator))
        if trials[-1][0] < GOOD_DAMAGE_DB:
            break
        trim_db = (_TRIM_KEPT * trim_db + off_db - overall_db).clip(-MOST_TRIM_DB, MOST_TRIM_DB)
        taps = band_pass_taps(band_hz, rate_hz, (hz, 10 ** (trim_db / 20)))
        generator = replace(generator, taps=taps)
    return min(trials, key=lambda trial: trial[0])[1]


def first_typical(
    draws: Iterable[Generator], sample: int, oscillators: Oscillators, wanted_per_hour: FloatArray
) -> Generator:
    """The first of `draws` whose damage is not far off at any oscillator, or else the nearest."""
    trials = []
    for generator in draws:
        damage = oscillators.damage_per_hour([generator.first(sample)], generator.rate_hz)
        trials.append((np.abs(decibels(damage, wanted_per_hour)).max(), generator))
        if trials[-1][0] < 10 * np.log10(UNLUCKY_DAMAGE):
            break
    return min(trials, key=lambda trial: trial[0])[1]


def judgeable_edges(
    spectrum: Spectrum, band_hz: Band, seconds: float, *, per_octave: int
) -> FloatArray:
    """Edges of bands wide enough to be judged in `seconds`."""
    edges = spectrum.band_edges(*band_hz, per_octave)
    kept = [edges[0]]
    for edge in edges[1:-1]:
        if min(edge - kept[-1], edges[-1] - edge) * seconds >= _FEWEST_AVERAGES:
            kept.append(edge)
    return np.array([*kept, edges[-1]])


def _next_contrast(contrast: float, off_kurtosis: float, wanted_kurtosis: float) -> float:
    """For log-normal levels, the logarithm of kurtosis over 3 grows with the contrast squared."""
    slope = max(2 * np.log(wanted_kurtosis / 3), 0.5) * _SLOPE_SHARE
    return float(np.clip(contrast * np.exp(off_kurtosis / slope), *CONTRAST_RANGE))


def decibels(power: FloatArray, reference: FloatArray) -> FloatArray:
    """How far `power` lies above `reference`; finite even where they are zero."""
    tiny = np.finfo(np.float64).tiny
    return 10 * (np.log10(np.maximum(power, tiny)) - np.log10(np.maximum(reference, tiny)))


def _rms(values: FloatArray) -> float:
    return float(np.sqrt(np.mean(values**2)))
