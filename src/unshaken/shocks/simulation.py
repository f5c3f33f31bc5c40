"""Simulated rides with known shocks, after section 2.2 of the shocks paper.

Gaussian vibration whose level keeps changing, plus a quarter car's response to bumps in the road.
The paper prints no parameters, so these are our own. Accelerations are in m/s², without gravity.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.channel import Channel
from unshaken.core.errors import InputError, require_positive
from unshaken.core.recording import Recording
from unshaken.dsp.noise import log_uniform

PAPER_SHOCK_S = 1.4
# Long enough for the least damped truck to ring down.
RESPONSE_S = 8.0
# A wheel needs about this long to cross from one stretch of road to the next.
LEVEL_RAMP_S = 0.3


@dataclass(frozen=True)
class Vehicle:
    """A quarter car, by the ratios that decide its response.

    `suspension_hz` and `damping` are those of the body on its spring alone. `tyre_ratio` is the
    tyre's stiffness over the spring's, and `mass_ratio` the wheel's mass over the body's.
    """

    suspension_hz: float
    damping: float
    tyre_ratio: float
    mass_ratio: float

    @property
    def bounce_hz(self) -> float:
        """The first natural frequency: the body on spring and tyre in series."""
        return float(self.suspension_hz * np.sqrt(self.tyre_ratio / (1 + self.tyre_ratio)))

    def response(self, hz: FloatArray) -> NDArray[np.complex128]:
        """The body's acceleration for a road height of one metre at each frequency."""
        ratio = 1j * hz / self.suspension_hz
        strut = 1 + 2 * self.damping * ratio
        body_per_wheel = strut / (strut + ratio**2)
        wheel_load = ratio**2 * (self.mass_ratio + body_per_wheel)
        wheel_per_road = self.tyre_ratio / (self.tyre_ratio + wheel_load)
        return np.asarray(-((2 * np.pi * hz) ** 2) * body_per_wheel * wheel_per_road)

    def crossing(self, road: FloatArray, rate_hz: float) -> FloatArray:
        """The response to the heights `road`, for `RESPONSE_S` from their start. Its peak is 1."""
        count = round(RESPONSE_S * rate_hz)
        spectrum = np.fft.rfft(road, count) * self.response(frequencies(count, rate_hz))
        response = np.fft.irfft(spectrum, count)
        return response / np.abs(response).max()


VEHICLES = {
    "truck": Vehicle(2.3, 0.17, 2.0, 0.13),
    "air-ride trailer": Vehicle(1.5, 0.2, 5.0, 0.11),
    "empty van": Vehicle(3.0, 0.2, 3.5, 0.2),
    "car": Vehicle(1.4, 0.3, 8.0, 0.13),
}


@dataclass(frozen=True, eq=False)
class Ride:
    """A simulated ride. `shocks` has one `[start, stop)` row of samples for each shock."""

    acceleration: FloatArray
    rate_hz: float
    shocks: IntArray

    @property
    def spans_s(self) -> FloatArray:
        """The start and end of each shock in seconds."""
        return self.shocks / self.rate_hz

    def to_recording(self, source: str = "simulated ride") -> Recording:
        """The ride as a log with one channel."""
        channel = Channel.uniform("accel_z", self.acceleration, rate_hz=self.rate_hz, unit="m/s²")
        return Recording(source, (channel,))


def simulate_ride(
    seconds: float,
    *,
    rate_hz: float = 1024,
    seed: int = 0,
    vehicle: Vehicle = VEHICLES["truck"],
    spectrum: Sequence[tuple[float, float]] | None = None,
    rms: float = 2.8,
    shocks_per_hour: float = 360,
    peaks: tuple[float, float] = (3.0, 25.0),
    widths_s: tuple[float, float] = (0.1, 0.6),
    duration_s: float = PAPER_SHOCK_S,
) -> Ride:
    """Simulate a ride; by default the paper's truck, with a shock every ten seconds.

    The vibration is `vehicle`'s on an ISO 8608 road, or follows `spectrum` (hertz and power, joined
    log-log). Its level changes around `rms`. Each shock is the response to a Hann-shaped bump or
    hole that takes `widths_s` to cross, with a log-uniform peak within `peaks`. It is labelled for
    `duration_s` from its onset, and labels never overlap.
    """
    for name, value in (("seconds", seconds), ("rate_hz", rate_hz), ("duration_s", duration_s)):
        require_positive(name, value)
    rng, count = np.random.default_rng(seed), max(round(seconds * rate_hz), 2)
    hz = frequencies(count, rate_hz)
    gain = road_gain(vehicle, hz) if spectrum is None else breakpoint_gain(spectrum, hz)
    acceleration = rms * level_changes(rng, count, rate_hz) * coloured_noise(rng, gain, count)
    length = max(round(duration_s * rate_hz), 1)
    starts = scatter(rng, round(shocks_per_hour * seconds / 3600), length, count)
    for start in starts:
        response = vehicle.crossing(hann_bump(rng.uniform(*widths_s), rate_hz), rate_hz)
        add_at(acceleration, start, rng.choice((-1, 1)) * log_uniform(*peaks, rng) * response)
    return Ride(acceleration, rate_hz, np.column_stack((starts, starts + length)))


def pothole(rate_hz: float, *, peak: float, seed: int = 0, speed: float = 12.0) -> FloatArray:
    """Three seconds of a passenger car dropping into one pothole at `speed` m/s.

    The front wheel meets it at the first sample and the rear wheel follows. The largest magnitude
    is `peak`.
    """
    rng = np.random.default_rng(seed)
    hole = -hann_bump(rng.uniform(0.8, 1.6) / speed, rate_hz)
    front = VEHICLES["car"].crossing(hole, rate_hz)[: round(3 * rate_hz)]
    both = front.copy()
    add_at(both, round(rng.uniform(2.5, 2.9) / speed * rate_hz), rng.uniform(0.4, 0.7) * front)
    return both * (peak / np.abs(both).max())


def road_gain(
    vehicle: Vehicle, hz: FloatArray, *, waviness: float = 2.0, structure: float = 0.04
) -> FloatArray:
    """The amplitude spectrum of `vehicle` on a road whose power falls as `hz ** -waviness`.

    Frame and drive train keep shaking where the suspension lets nothing through, at `structure`
    times the peak.
    """
    gain = np.abs(vehicle.response(hz)) * np.maximum(hz, 0.05) ** (-waviness / 2)
    return np.hypot(gain / gain.max(), structure * np.sqrt(hz / (hz + 5)) / (1 + (hz / 70) ** 2))


def breakpoint_gain(spectrum: Sequence[tuple[float, float]], hz: FloatArray) -> FloatArray:
    """The amplitude spectrum through points of hertz and power, rolling off beyond them."""
    known_hz, power = np.log(np.asarray(spectrum, dtype=np.float64)).T
    log_hz = np.log(np.maximum(hz, 1e-6))
    beyond = np.abs(log_hz - np.clip(log_hz, known_hz[0], known_hz[-1]))
    return np.exp(np.interp(log_hz, known_hz, power) / 2 - 2 * beyond)


def frequencies(count: int, rate_hz: float) -> FloatArray:
    """Those of the transform of `count` real samples."""
    return np.fft.rfftfreq(count, 1 / rate_hz).astype(np.float64)


def coloured_noise(rng: np.random.Generator, gain: FloatArray, count: int) -> FloatArray:
    """`count` Gaussian samples of unit RMS with the amplitude spectrum `gain`."""
    noise = np.fft.irfft(gain * rng.standard_normal(2 * len(gain)).view(np.complex128), count)
    return noise / np.sqrt(np.mean(noise**2))


def level_changes(
    rng: np.random.Generator,
    count: int,
    rate_hz: float,
    *,
    shape: float = 2.2,
    shortest_s: float = 1.0,
    ramp_s: float = LEVEL_RAMP_S,
) -> FloatArray:
    """Weibull levels with a mean square near 1, each held for a Pareto time of up to a minute."""
    stretches = int(count / rate_hz / shortest_s) + 2
    held_s = np.minimum(shortest_s * (1 + rng.pareto(1.1, stretches)), 60)
    levels = 0.1 + 0.92 * rng.weibull(shape, stretches)
    ends = np.cumsum(held_s)
    corners = np.column_stack((ends - held_s + min(ramp_s, shortest_s), ends)).ravel()
    return np.interp(np.arange(count) / rate_hz, corners, np.repeat(levels, 2))


def hann_bump(width_s: float, rate_hz: float) -> FloatArray:
    """A smooth bump of height 1, never narrower than one sample."""
    width = max(width_s * rate_hz, 2.0)
    return np.sin(np.pi * np.arange(np.ceil(width)) / width) ** 2


def scatter(rng: np.random.Generator, number: int, length: int, count: int) -> IntArray:
    """Random starts for `number` spans of `length` that fit in `count` samples and never meet."""
    spare = count - number * length
    if number < 0 or spare < 0:
        raise InputError(f"{number} shocks do not fit in the ride; lower shocks_per_hour")
    return np.sort(rng.integers(0, spare + 1, number)) + length * np.arange(number)


def add_at(signal: FloatArray, start: int, addition: FloatArray) -> None:
    """Add in place from `start` on, as far as the signal reaches."""
    part = signal[start : start + len(addition)]
    part += addition[: len(part)]
