"""Describing sound or vibration, second by second, in a way that survives a change of load."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np
from scipy.fft import next_fast_len

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError
from unshaken.diagnose.bandwidth import original_rate_hz
from unshaken.diagnose.takes import Sound
from unshaken.diagnose.tones import tones_gone, tones_moved, tones_moved_among
from unshaken.dsp.mel import Single, frame_power, frames_of, mel_edges, triangles

# Anti-alias filters differ between recorders above this share of the rate, and phones'
# microphones and codecs above this frequency.
_TOP_SHARE, _TOP_HZ = 0.4, 12_000.0
# A window holds this many cycles of the top frequency, and at least a second.
_WINDOW_CYCLES = 4800
_MAX_WINDOWS = 30
_MAX_BANDS, _BANDS_PER_FLUTTER_BAND, _MIN_BANDS = 128, 4, 8
_FRAMES_PER_WINDOW, _FLUTTER_FRAMES_PER_WINDOW = 6, 28
# Machines say as much at high frequencies as at low ones, so bands widen later than the ear's.
_CORNER_HZ = 4000.0
_FLUTTER_WEIGHT = 0.7
# Distance and room colour a spectrum with broad curves, which therefore count for less:
# their strength beside a single band's, and their width as a share of all bands.
_COLOUR_STRENGTH, _COLOUR_WIDTH = 0.1, 0.3
_DYNAMIC_RANGE = 1e-11
# Distances are mean absolute differences in dB. Two runs of one condition lie about this far apart
# at most: with their tones in place, and at quite another speed.
_SAME_SPEED_DB, _OTHER_SPEED_DB = 2.5, 3.9
# Past that, a wider gap between conditions excuses little.
_PAST_OTHER_SPEED_POWER = 0.1
# The gap was measured on this machine, so it counts twice as much as what holds for most.
_GAP_WEIGHT = 2 / 3
# Plain hiss lies as near to a machine as another speed does, so little passes without tones.
_TONELESS_DB = 1.0


@dataclass(frozen=True)
class Listener:
    """Gives one row for each window of a take: its spectrum, then its flutter, both in dB.

    The spectrum averages decibels rather than power over each band. That follows the machine's
    resonances, which stay put, more than its tones, which move with speed. Flutter is the
    interquartile range of a band's level from moment to moment.
    """

    top_hz: float
    window_s: float

    # Another day differs more than the next second does.
    scatter_times: ClassVar[float] = 2.5

    @classmethod
    def suiting(cls, sounds: Sequence[Sound]) -> "Listener":
        """The finest description that every one of `sounds` allows."""
        top_hz = min(_TOP_HZ, _TOP_SHARE * min(map(original_rate_hz, sounds)))
        shortest = min(sounds, key=lambda sound: sound.seconds)
        # Two windows are needed to see how much a take varies.
        listener = cls(top_hz, min(max(1, _WINDOW_CYCLES / top_hz), shortest.seconds / 2))
        if listener.bands < _MIN_BANDS:
            raise InputError(f"{shortest.source}: too short for the lowest rate; record longer")
        return listener

    @property
    def bands(self) -> int:
        groups = int(self.top_hz * self.window_s / _FRAMES_PER_WINDOW / 2 / _BANDS_PER_FLUTTER_BAND)
        return min(_MAX_BANDS, groups * _BANDS_PER_FLUTTER_BAND)

    @property
    def columns(self) -> int:
        return self.bands + self.bands // _BANDS_PER_FLUTTER_BAND

    def edges_hz(self, bands: int | None = None) -> FloatArray:
        low_hz = min(20, self.top_hz / 240)
        return mel_edges(bands or self.bands, low_hz, self.top_hz, corner_hz=_CORNER_HZ)

    def describe(self, sound: Sound) -> FloatArray:
        """Windows x columns. Bands that the sound's rate cannot hold are NaN."""
        if sound.seconds < 0.45 * self.window_s:
            raise InputError(
                f"{sound.source}: only {sound.seconds:.2g} s long; "
                f"record at least {self.window_s:.2g} s"
            )
        windows, original_hz = self._windows(sound), original_rate_hz(sound)

        def short_time(frames_per_window: int, bands: int) -> tuple[Single, Single]:
            """Power as windows x frames x bins, and the weights that average bins into bands."""
            length = round(self.window_s * sound.rate_hz / frames_per_window)
            frame = next_fast_len(length, real=True)
            # Adding power rather than samples keeps two channels from cancelling each other.
            power = sum(frame_power(frames_of(row, frame, max(frame // 3, 1))) for row in windows)
            return np.asarray(power), _band_weights(self, bands, sound.rate_hz, original_hz, frame)

        power, weights = short_time(_FRAMES_PER_WINDOW, self.bands)
        if weights.shape[1] < max(_MIN_BANDS, self.bands // 4):
            raise InputError(
                f"{sound.source}: {original_hz:g} Hz is too slow for examples that reach "
                f"{self.top_hz:g} Hz; record as they were recorded"
            )
        spectrum = _decibels(power.mean(axis=1)) @ weights
        power, weights = short_time(_FLUTTER_FRAMES_PER_WINDOW, self.columns - self.bands)
        lower, upper = np.quantile(_decibels(power @ weights), (0.25, 0.75), axis=1)
        rows = np.full((windows.shape[1], self.columns), np.nan)
        rows[:, : spectrum.shape[1]] = spectrum
        rows[:, self.bands : self.bands + upper.shape[1]] = upper - lower
        return rows

    describe_example = describe

    def comparable(self, rows: FloatArray, columns: FloatArray) -> FloatArray:
        """The `columns` that are not NaN, scaled so that city-block distances are in dB."""
        kept = np.isfinite(columns)
        spectrum = rows[:, : self.bands][:, kept[: self.bands]]
        flutter = rows[:, self.bands :][:, kept[self.bands :]]
        shape = spectrum - spectrum.mean(axis=1, keepdims=True)
        whitened = shape @ _colour_discount(shape.shape[1]) / shape.shape[1]
        return np.hstack([whitened, flutter * _FLUTTER_WEIGHT / max(flutter.shape[1], 1)])

    def limit(
        self, rows: FloatArray, taught: FloatArray, gap: float | None, spread: float
    ) -> float:
        """How far `rows` may lie from the `taught` takes of a condition and still be of it."""
        heard = np.flatnonzero(np.isfinite(rows[:, : self.bands]).all(axis=0))
        spectra, taught = rows[:, heard], taught[:, heard]
        if tones_gone(spectra, taught):
            return _TONELESS_DB
        # Takes at several speeds have shown what another speed does, so nothing need be assumed.
        moved = max(tones_moved(spectra, taught) - tones_moved_among(taught), 0)
        limit = _SAME_SPEED_DB + moved * (_OTHER_SPEED_DB - _SAME_SPEED_DB)
        if gap is not None:
            softened = _OTHER_SPEED_DB * (gap / _OTHER_SPEED_DB) ** _PAST_OTHER_SPEED_POWER
            limit += _GAP_WEIGHT * (max(min(gap, softened), _SAME_SPEED_DB) - limit)
        return max(limit, spread)

    def _windows(self, sound: Sound) -> Single:
        """Channels x windows x samples, spread over the take, without those that are silent."""
        samples = sound.values.shape[1]
        size = min(round(self.window_s * sound.rate_hz), samples)
        count = min(round(samples / size), _MAX_WINDOWS)
        starts = np.linspace(0, samples - size, count).astype(int)
        windows = frames_of(sound.values, size, 1)[:, starts]
        alive = np.ptp(windows, axis=2).any(axis=0)
        if not alive.any():
            raise InputError(f"{sound.source}: almost nothing but silence; record again")
        return windows[:, alive]


@lru_cache(maxsize=32)
def _band_weights(
    listener: Listener, bands: int, rate_hz: float, original_hz: float, frame: int
) -> Single:
    edges_hz = listener.edges_hz(bands)
    # A little slack, for a logger whose clock runs slightly slower today.
    weights = triangles(
        edges_hz[edges_hz < 1.02 * _TOP_SHARE * original_hz], rate_hz=rate_hz, frame=frame
    )
    return weights / np.maximum(weights.sum(axis=0), 1e-9)


@lru_cache(maxsize=8)
def _colour_discount(bands: int) -> FloatArray:
    place = np.arange(bands) / bands
    colour = np.exp(-np.abs(place - place[:, None]) / _COLOUR_WIDTH)
    strengths, curves = np.linalg.eigh(_COLOUR_STRENGTH * _MAX_BANDS / bands * colour)
    return curves / np.sqrt(1 + strengths) @ curves.T


def _decibels(power: Single) -> Single:
    return 10 * np.log10(power + _DYNAMIC_RANGE * power.max() + np.finfo(np.float32).tiny)
