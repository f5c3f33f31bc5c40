"""Random vehicles, and vibration as varied as real roads, mounts and engines make it."""

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.dsp.noise import log_uniform, wander
from unshaken.shocks.simulation import (
    Vehicle,
    breakpoint_gain,
    coloured_noise,
    frequencies,
    level_changes,
    road_gain,
)

Rng = np.random.Generator


def random_vehicle(rng: Rng) -> Vehicle:
    """A car or bus on soft springs, or a truck or trailer on stiff ones."""
    if rng.random() < 0.4:
        ranges = ((0.95, 2.0), (0.15, 0.45), (4.0, 12.0), (0.08, 0.2))
    else:
        ranges = ((1.6, 4.2), (0.08, 0.3), (0.8, 4.5), (0.08, 0.25))
    return Vehicle(*(log_uniform(*bounds, rng) for bounds in ranges))


def random_vibration(
    rng: Rng, vehicle: Vehicle, count: int, rate_hz: float, *, tidy: bool
) -> FloatArray:
    """Vibration of unit RMS. If `tidy`, one level scales all of it, as in the paper's model."""
    hz = frequencies(count, rate_hz)
    gain, level = _random_gain(rng, vehicle, hz, tidy), _random_level(rng, count, rate_hz)
    if tidy:
        return _unit(level * coloured_noise(rng, gain, count))
    total = np.zeros(count)
    crossovers = log_uniform(2.5, 9, rng), log_uniform(12, 60, rng)
    below = [1 / (1 + (hz / crossover) ** 6) for crossover in crossovers]
    freedom = log_uniform(0.08, 0.7, rng)
    for band, share in enumerate((below[0], below[1] - below[0], 1 - below[1])):
        own = np.exp(freedom * wander(count, rate_hz * log_uniform(0.7, 10, rng), rng))
        if band and rng.random() < 0.4:
            rattle = wander(count, rate_hz * log_uniform(0.04, 0.4, rng), rng)
            own *= np.exp(rng.uniform(0.1, 0.25 + 0.15 * band) * rattle)
        part = gain * np.sqrt(share)
        following = level ** rng.uniform(1 - 0.4 * band, 1)
        total += np.linalg.norm(part) * following * own * coloured_noise(rng, part, count)
    total = _unit(total)
    if rng.random() < 0.5:
        total += log_uniform(0.03, 1.5, rng) * _engine(rng, count, rate_hz)
    if rng.random() < 0.5:
        manoeuvres = wander(count, rate_hz * log_uniform(1, 5, rng), rng)
        total += log_uniform(0.05, 0.8, rng) * manoeuvres
    return _unit(total)


def _random_gain(rng: Rng, vehicle: Vehicle, hz: FloatArray, tidy: bool) -> FloatArray:
    kind = rng.random()
    if kind < 0.08:  # a shaker, a machine or the sensor's own noise
        low_hz, high_hz = log_uniform(0.05, 15, rng), log_uniform(30, 3000, rng)
        gain = hz / np.hypot(hz, low_hz) / np.hypot(1, (hz / high_hz) ** 2)
    elif kind < 0.52:
        gain = road_gain(
            vehicle, hz, waviness=rng.uniform(1.5, 2.8), structure=log_uniform(3e-4, 0.15, rng)
        )
    else:
        peak_hz, hop_hz = vehicle.bounce_hz * log_uniform(0.85, 1.15, rng), rng.uniform(8, 15)
        knees_hz = (0.15, *(peak_hz * np.array([0.5, 1, 1.6])), 0.72 * hop_hz, hop_hz, 1.6 * hop_hz)
        peaks_db = rng.uniform((-45, -20, 0, -12, -22, -18, -25), (-12, -4, 0, -2, -6, 0, -8))
        tail_db = peaks_db[-1] - np.cumsum(rng.uniform(0, (12, 16, 25, 20)))
        points = np.column_stack((np.sort([*knees_hz, 45, 100, 220, 600]), [*peaks_db, *tail_db]))
        gain = breakpoint_gain([(at, 10 ** (db / 10)) for at, db in points], hz)
    if not tidy:
        for _ in range(rng.integers(4)):
            mode_hz, width = log_uniform(4, 250, rng), log_uniform(0.04, 0.5, rng)
            mode = 1 / np.hypot(1, (hz - mode_hz) / (width * mode_hz)) * hz / (hz + mode_hz / 2)
            gain = np.hypot(gain, log_uniform(0.05, 2.0, rng) * mode)
    return gain


def _random_level(rng: Rng, count: int, rate_hz: float) -> FloatArray:
    kind = rng.random()
    if kind < 0.6:
        level = level_changes(
            rng,
            count,
            rate_hz,
            shape=log_uniform(1.4, 4, rng),
            shortest_s=log_uniform(0.8, 1.4, rng) if kind < 0.4 else log_uniform(1.4, 8, rng),
            ramp_s=log_uniform(0.08, 0.8, rng),
        )
    else:
        slow = wander(count, rate_hz * log_uniform(1.5, 20, rng), rng)
        level = np.exp(max(rng.uniform(-0.1, 0.6), 0) * slow)
    if rng.random() < 0.15:
        driving = wander(count, rate_hz * log_uniform(8, 30, rng), rng) + rng.uniform(0, 1)
        level *= np.clip(4 * driving, log_uniform(0.01, 0.2, rng), 1)
    return level


def _engine(rng: Rng, count: int, rate_hz: float) -> FloatArray:
    """A wandering tone and its octave, which alias where the rate is low."""
    speed = np.exp(rng.uniform(0, 0.3) * wander(count, rate_hz * log_uniform(2, 20, rng), rng))
    phase = 2 * np.pi * np.cumsum(log_uniform(7, 70, rng) * speed) / rate_hz
    load = np.exp(rng.uniform(0, 0.6) * wander(count, rate_hz * log_uniform(1, 10, rng), rng))
    return _unit(load * (np.sin(phase) + rng.random() * np.sin(2 * phase)))


def _unit(signal: FloatArray) -> FloatArray:
    return signal / np.sqrt(np.mean(signal**2))
