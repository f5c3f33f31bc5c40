"""One attempt at a signal: calibrated within one band, then measured from end to end."""

import math
from dataclasses import dataclass, replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.progress import Progress
from unshaken.core.units import STANDARD_GRAVITY
from unshaken.dsp.band_pass import band_pass_taps
from unshaken.dsp.oscillators import upsampled_chunks
from unshaken.shocks.profiling.band import Band
from unshaken.shocks.profiling.severity import Oscillators
from unshaken.shocks.synthesis.bands import frame_length
from unshaken.shocks.synthesis.calibration import first_typical, match_damage, match_statistics
from unshaken.shocks.synthesis.generator import Generator
from unshaken.shocks.synthesis.limits import Demand
from unshaken.shocks.synthesis.originals import Original, Target
from unshaken.shocks.synthesis.schedule import deal
from unshaken.shocks.synthesis.texture import texture_of

# The fade at each end takes a period of the lowest frequency, or this if it is more.
SHORTEST_FADE_S = 0.25
# About this many samples are held in memory to calibrate on, or one ride's if that is more.
SAMPLE_COUNT = 1 << 20
SHORTEST_SAMPLE_S = 120.0
# Slower resonances ring so few times that one chance swell can decide their damage.
CHANCY_BELOW_HZ = 10.0
MOST_DRAWS = 3
_PEAK_UPSAMPLING = 8


@dataclass(frozen=True, eq=False)
class Request:
    """What the user asked for, except the band."""

    original: Original
    count: int
    seed: int
    compress: float
    oscillators: Oscillators

    @property
    def gain(self) -> float:
        """By the inverse power law, this much more level does the damage in the shorter time."""
        return float(self.compress ** (1 / self.oscillators.exponent))

    @property
    def sample(self) -> int:
        """How many samples stand for the signal: whole rounds of the ride, or simply all."""
        ride = self.original.ride
        round_count = len(ride.values) if ride else 1
        least = max(SAMPLE_COUNT, SHORTEST_SAMPLE_S * self.original.rate_hz)
        sample = round_count * math.ceil(least / round_count)
        return sample if self.count > 1.5 * sample else self.count

    def oscillators_in(self, band_hz: Band) -> Oscillators:
        """Those within the band, or the nearest if it holds none."""
        hz = self.oscillators.frequencies_hz
        outside = np.abs(hz - hz.clip(*band_hz))
        return replace(self.oscillators, frequencies_hz=hz[outside == outside.min()])


@dataclass(frozen=True, eq=False)
class Design:
    """A calibrated generator, its target, its first samples, and what the whole measures."""

    generator: Generator
    target: Target
    sample_g: FloatArray
    grms: float
    peak_g: float
    demand: Demand


def design(request: Request, band_hz: Band, progress: Progress) -> Design:
    """Make the signal within `band_hz`. The same request and band always give the same one."""
    original, rate_hz, count = request.original, request.original.rate_hz, request.count
    step = f"from {band_hz[0]:g} to {band_hz[1]:g} Hz"
    progress(f"calibrating {step}", 0.2)
    target, taps = original.target(band_hz), band_pass_taps(band_hz, rate_hz)
    fade = round(max(1 / band_hz[0], SHORTEST_FADE_S) * rate_hz)
    generator = Generator(rate_hz, count, request.seed, target.colour, taps, fade)
    if (ride := target.ride) is not None and original.ride is not None:
        texture = texture_of(original.ride, ride, count)
        rng = np.random.default_rng([request.seed, 0])
        schedule = deal(texture, rng, count=count, frame=frame_length(rate_hz), margin=fade)
        generator = replace(generator, texture=texture, schedule=schedule)
    generator = _calibrated(generator, request, band_hz, target)

    sample_g = np.empty(request.sample)
    peaks, energy, done = np.zeros(4), 0.0, 0
    for acceleration, velocity, displacement in generator.motion():
        progress(f"measuring {step}", 0.4 + 0.5 * done / count)
        between = [np.abs(fine).max() for fine in upsampled_chunks(acceleration, _PEAK_UPSAMPLING)]
        rows = acceleration, np.array(between), velocity, displacement
        peaks = np.maximum(peaks, [np.abs(row).max() for row in rows])
        energy += np.einsum("i,i", acceleration, acceleration)
        sample_g[done : done + len(acceleration)] = acceleration[: len(sample_g[done:])]
        done += len(acceleration)
    peak_g, *demand = (peaks * [1, 1, STANDARD_GRAVITY, 1000 * STANDARD_GRAVITY]).tolist()
    return Design(generator, target, sample_g, math.sqrt(energy / count), peak_g, Demand(*demand))


def _calibrated(generator: Generator, request: Request, band_hz: Band, target: Target) -> Generator:
    sample, ride = request.sample, target.ride

    def drawn(draw: int) -> Generator:
        matched = match_statistics(replace(generator, draw=draw), sample, band_hz, target)
        return replace(matched, gain=matched.gain * request.gain)

    if ride is None:
        return drawn(1)
    if request.compress > 1:
        oscillators = request.oscillators_in(band_hz)
        wanted = request.compress * oscillators.damage_per_hour(ride.stretches, ride.rate_hz)
        return match_damage(drawn(1), sample, band_hz, oscillators, wanted)
    slow = request.oscillators_in((band_hz[0], max(band_hz[0], min(band_hz[1], CHANCY_BELOW_HZ))))
    draws = map(drawn, range(1, MOST_DRAWS + 1))
    return first_typical(draws, sample, slow, slow.damage_per_hour(ride.stretches, ride.rate_hz))
