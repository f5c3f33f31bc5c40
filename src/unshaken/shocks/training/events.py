"""Shocks of many shapes: bumps, steps, rough patches, knocks and ringing, under several axles."""

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.dsp.noise import log_uniform
from unshaken.shocks.simulation import (
    RESPONSE_S,
    Vehicle,
    add_at,
    coloured_noise,
    hann_bump,
)
from unshaken.shocks.training.vibration import Rng


def random_shock(
    rng: Rng, vehicle: Vehicle, rate_hz: float, widths_s: tuple[float, float], *, tidy: bool
) -> FloatArray:
    """A shock that starts at the first sample, with a peak of 1. A `tidy` one is a Hann bump."""
    width_s = rng.uniform(*widths_s)
    if tidy:
        return vehicle.crossing(hann_bump(width_s, rate_hz), rate_hz)
    kind = rng.random()
    if kind < 0.4:
        shock = vehicle.crossing(_obstacle(rng, width_s, rate_hz), rate_hz)
    elif kind < 0.62:
        shock = vehicle.crossing(_rough_patch(rng, rate_hz), rate_hz)
    elif kind < 0.8:
        shock = _shudder(rng, rate_hz)
    else:
        shock = _knock(rng, rate_hz)
    if rng.random() < 0.4:
        add_at(shock, int(rng.uniform(0, width_s) * rate_hz), rng.random() * _rattle(rng, rate_hz))
    if kind < 0.8 and rng.random() < 0.6:
        delay = round(log_uniform(0.1, 1.0, rng) * rate_hz)
        add_at(shock, delay, log_uniform(0.4, 2, rng) * shock)
    if rng.random() < 0.3:  # springs stiffen, and bump stops strike, in one direction only
        shock /= np.abs(shock).max()
        shock += rng.uniform(0.3, 2) * np.maximum(shock, 0) ** 3
    return shock / np.abs(shock).max()


def _obstacle(rng: Rng, width_s: float, rate_hz: float) -> FloatArray:
    bump, kind = hann_bump(width_s, rate_hz), rng.integers(4)
    if kind == 0:
        return np.sqrt(bump)
    if kind == 1:
        return np.minimum(bump * rng.uniform(1.5, 6), 1)
    if kind == 2:  # a step, from which the road comes back too slowly to be felt
        way_back = np.cumsum(hann_bump(0.8 * RESPONSE_S, rate_hz))
        road = 1 - way_back / way_back[-1]
        road[: len(bump)] *= np.cumsum(bump) / bump.sum()
        return road
    return bump * np.linspace(rng.uniform(-1, 1), rng.uniform(-1, 1), len(bump))


def _rough_patch(rng: Rng, rate_hz: float) -> FloatArray:
    """Studs, rails or a broken edge: several small obstacles within a moment."""
    length_s = rng.uniform(0.15, 0.8)
    road = np.zeros(round((length_s + 0.3) * rate_hz))
    for start_s in (0, *rng.uniform(0, length_s, rng.integers(1, 6))):
        width_s = log_uniform(0.03, 0.25, rng)
        height = rng.choice((-1, 1)) * rng.uniform(0.4, 1) * np.sqrt(width_s)
        add_at(road, int(start_s * rate_hz), height * hann_bump(width_s, rate_hz))
    return road


def _shudder(rng: Rng, rate_hz: float) -> FloatArray:
    """A jolt as a loose mount passes it on: a short swell of noise, with no shape left."""
    count, length_s = round(3 * rate_hz), rng.uniform(0.3, 1.1)
    hz = np.fft.rfftfreq(count, 1 / rate_hz)
    gain = hz / (hz + 1.5) / np.hypot(1, (hz / log_uniform(4, 40, rng)) ** 2)
    progress = np.minimum(np.arange(count) / (length_s * rate_hz), 1) ** rng.uniform(0.4, 1)
    swell = np.sin(np.pi * progress) ** 2 * coloured_noise(rng, gain, count)
    return np.asarray(swell / np.abs(swell).max())


def _knock(rng: Rng, rate_hz: float) -> FloatArray:
    """A blow that bypasses the suspension: a half-sine pulse or a ringing structure."""
    seconds = np.arange(round(3 * rate_hz)) / rate_hz
    if rng.random() < 0.35:
        width_s = max(log_uniform(0.004, 0.2, rng), 3 / rate_hz)
        return np.sin(np.pi * seconds / width_s) * (seconds < width_s)
    angle = 2 * np.pi * log_uniform(2.5, 0.4 * rate_hz, rng) * seconds
    ringing = np.sin(angle) * np.exp(-np.minimum(log_uniform(0.03, 0.3, rng) * angle, 50))
    return np.asarray(ringing / np.abs(ringing).max())


def _rattle(rng: Rng, rate_hz: float) -> FloatArray:
    seconds = np.arange(round(rate_hz)) / rate_hz
    noise = np.diff(rng.standard_normal(len(seconds) + 1))
    burst = noise * np.exp(-seconds / log_uniform(0.03, 0.25, rng))
    return np.asarray(burst / np.abs(burst).max())
