"""Whole training rides, as loggers of every rate and quality would record them."""

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.dsp.noise import log_uniform
from unshaken.shocks.gravity import remove_gravity
from unshaken.shocks.simulation import Ride, add_at, scatter
from unshaken.shocks.training.events import random_shock
from unshaken.shocks.training.vibration import Rng, random_vehicle, random_vibration

_RATES_HZ = (20, 25, 40, 50, 64, 100, 128, 200, 256, 400, 512, 1024, 4000)
_RATE_SHARES = (0.02, 0.03, 0.03, 0.2, 0.03, 0.14, 0.04, 0.08, 0.07, 0.08, 0.15, 0.11, 0.02)
# A shock has ended once this share of its energy has passed.
_ENERGY_SHARE = 0.97
_CLOSEST_S, _SHORTEST_SEEN_S = 1.3, 0.2


def random_ride(rng: Rng, seconds: float) -> Ride:
    """A ride in arbitrary units. Its shocks end where they have died down, so they may overlap."""
    rate_hz = int(rng.choice(_RATES_HZ, p=_RATE_SHARES))
    # Slow loggers see a faster world, often through no filter at all.
    oversampling = max(round(150 / rate_hz), 1)
    fine_hz = rate_hz * oversampling
    count = round(seconds * fine_hz) // oversampling * oversampling
    short = seconds < 30
    tidy = rng.random() < (0.15 if short else 0.45)
    vehicle = random_vehicle(rng)
    signal = random_vibration(rng, vehicle, count, fine_hz, tidy=tidy)

    if rng.random() < 0.25:
        vehicle = random_vehicle(rng)
    tidy_shocks = rng.random() < (0.75 if tidy else 0.15 if short else 0.4)
    widest_s = rng.uniform(0.35, 0.9) if rng.random() < 0.65 else log_uniform(0.04, 0.35, rng)
    widths_s = (widest_s * rng.uniform(0.1, 0.35), widest_s)
    largest = log_uniform(5, 14, rng) if rng.random() < 0.85 else log_uniform(14, 300, rng)
    smallest = log_uniform(0.8, 1.6, rng) if tidy_shocks else log_uniform(1.3, 4, rng)
    if rng.random() < 0.18:
        per_s = log_uniform(0.001, 0.04, rng)
    else:
        per_s = log_uniform(0.06, 0.3 if short else 0.17, rng)
    closest = round(_CLOSEST_S * fine_hz)
    number = min(rng.poisson(per_s * seconds), count // closest)
    starts = scatter(rng, number, closest, count + closest - round(_SHORTEST_SEEN_S * fine_hz))
    stops = starts.copy()
    for position, start in enumerate(starts):
        shock = random_shock(rng, vehicle, fine_hz, widths_s, tidy=tidy_shocks)
        add_at(signal, start, rng.choice((-1, 1)) * log_uniform(smallest, largest, rng) * shock)
        energy = np.cumsum(shock**2)
        stops[position] += np.searchsorted(energy, _ENERGY_SHARE * energy[-1]) + oversampling

    logged = _logged(rng, signal, oversampling, rate_hz, tidy=tidy)
    spans = np.column_stack((starts, stops)) + oversampling // 2
    return Ride(remove_gravity([logged], rate_hz, point_up=False), rate_hz, spans // oversampling)


def _logged(
    rng: Rng, signal: FloatArray, oversampling: int, rate_hz: float, *, tidy: bool
) -> FloatArray:
    if not tidy and rng.random() < 0.3:  # a soft mount, or a phone's own smoothing
        hz = np.fft.rfftfreq(len(signal), 1 / (rate_hz * oversampling))
        corner_hz = log_uniform(4, max(0.4 * rate_hz, 8), rng)
        smoothing = (1 + 1j * hz / corner_hz) ** -float(rng.integers(1, 4))
        signal = np.fft.irfft(np.fft.rfft(signal) * smoothing, len(signal))
    if oversampling > 1 and rng.random() < 0.5:
        count = len(signal) // oversampling
        signal = np.fft.irfft(np.fft.rfft(signal)[: count // 2 + 1], count)
    else:
        signal = signal[::oversampling].copy()
    if tidy:
        return signal
    level = np.median(np.abs(signal)) / 0.67
    signal += level * log_uniform(0.003, 0.2, rng) * rng.standard_normal(len(signal))
    if rng.random() < 0.15:  # glitches too small for the cleaning to be sure of
        where = rng.integers(len(signal), size=rng.poisson(len(signal) / rate_hz / 15))
        signal[where] += rng.uniform(-6, 6, len(where)) * np.diff(signal).std()
    if rng.random() < 0.1:
        signal = signal.clip(*(level * rng.uniform(3.5, 8, 2) * (-1, 1)))
    if rng.random() < 0.15:
        step = level * log_uniform(0.05, 0.6, rng)
        signal = np.round(signal / step) * step
    return signal
