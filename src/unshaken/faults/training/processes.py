"""Things that healthy sensors measure. Each takes a length in ticks and the samples per tick."""

from collections.abc import Callable

import numpy as np
from scipy.signal import lfilter

from unshaken.core.arrays import FloatArray
from unshaken.dsp.noise import log_uniform

Generator = np.random.Generator
Process = Callable[[int, int, Generator], FloatArray]


def lagged(values: FloatArray, samples: float, order: int = 1) -> FloatArray:
    """Through `order` first-order lags with a time constant of `samples`."""
    kept = np.exp(-1 / samples)
    for _ in range(order):
        values = lfilter([1 - kept], [1, -kept], values - values[0]) + values[0]
    return values


def unit(values: FloatArray) -> FloatArray:
    """Scaled to a span of about one."""
    low, high = np.percentile(values, [0.2, 99.8])
    return values / (high - low if high - low > 1e-9 else np.ptp(values) + 1e-9)


def lagged_noise(count: int, samples: float, rng: Generator, order: int = 2) -> FloatArray:
    """Smooth noise of unit deviation."""
    values = lagged(np.r_[0, rng.standard_normal(2 * count)], samples, order)[-count:]
    return (values - values.mean()) / (values.std() + 1e-12)


def plateaus(count: int, samples: float, rng: Generator) -> FloatArray:
    """Levels from 0 to 1, each held for about `samples`."""
    lengths = np.ceil(samples * rng.lognormal(0, 0.9, int(2 * count / samples) + 4)).astype(int)
    return np.resize(np.repeat(rng.random(len(lengths)), lengths), count)


def events(count: int, every: float, rng: Generator) -> FloatArray:
    """Impulses of heavy-tailed heights."""
    return (rng.random(count) < 1 / every) * rng.lognormal(0, rng.uniform(0.3, 1), count)


def activity(count: int, fine: int, rng: Generator) -> FloatArray:
    """An envelope of calm and busy spells."""
    return np.exp(rng.uniform(0, 1.2) * lagged_noise(count, fine * log_uniform(5, 150, rng), rng))


def _smooth(count: int, fine: int, rng: Generator) -> FloatArray:
    order = int(rng.integers(1, 4))
    return lagged_noise(count, fine * log_uniform(0.7, 60, rng), rng, order) * activity(
        count, fine, rng
    )


def _pedal(count: int, fine: int, rng: Generator) -> FloatArray:
    pressed = np.maximum(
        plateaus(count, fine * log_uniform(2, 30, rng), rng) - rng.uniform(0.2, 0.8), 0
    )
    shaky = pressed ** rng.uniform(1, 2) * np.exp(
        0.3 * lagged_noise(count, fine * log_uniform(1, 6, rng), rng)
    )
    return np.maximum(unit(lagged(shaky, fine * log_uniform(0.15, 2, rng), 2)) - 0.02, 0)


def _steering(count: int, fine: int, rng: Generator) -> FloatArray:
    turns = events(count, fine * log_uniform(30, 400, rng), rng) * rng.choice([-1, 1], count)
    width = fine * log_uniform(0.4, 8, rng)
    return unit(lagged(turns, width, 4)) + log_uniform(0.003, 0.08, rng) * lagged_noise(
        count, width, rng
    )


def _speed(count: int, fine: int, rng: Generator) -> FloatArray:
    wanted = np.maximum(
        plateaus(count, fine * log_uniform(10, 120, rng), rng) - rng.uniform(0, 0.4), 0
    )
    moving = lagged(wanted, fine * log_uniform(1.5, 15, rng), 2)
    return np.maximum(moving * (1 + 0.05 * lagged_noise(count, 4 * fine, rng)) - 0.02, 0)


def _engine(count: int, fine: int, rng: Generator) -> FloatArray:
    speed = unit(_speed(count, fine, rng))
    gear = np.floor(speed * rng.uniform(3, 6) + 0.3 * lagged_noise(count, 10 * fine, rng)).clip(0)
    return lagged(np.maximum(speed / 1.5**gear, 0.05), fine * log_uniform(0.1, 1, rng))


def _setpoints(count: int, fine: int, rng: Generator) -> FloatArray:
    return lagged(
        plateaus(count, fine * log_uniform(15, 400, rng), rng), fine * log_uniform(0.2, 10, rng)
    )


def _weather(count: int, fine: int, rng: Generator) -> FloatArray:
    day = fine * rng.choice([24, 48, 96, 144, 288])
    phase = 2 * np.pi * np.arange(count) / day + rng.uniform(0, 7)
    daily = (np.sin(phase) + rng.uniform(0, 0.5) * np.sin(2 * phase + 1)) * activity(count, 30, rng)
    return daily * log_uniform(0.05, 1, rng) + lagged_noise(
        count, day * log_uniform(1, 10, rng), rng
    )


def _storms(count: int, fine: int, rng: Generator) -> FloatArray:
    rising = lagged(
        events(count, fine * log_uniform(100, 900, rng), rng), fine * log_uniform(0.5, 4, rng), 2
    )
    return unit(lagged(rising, fine * log_uniform(2, 40, rng))) + 0.05 * lagged_noise(
        count, 99 * fine, rng
    )


def _warming(count: int, fine: int, rng: Generator) -> FloatArray:
    warm = -np.expm1(-np.arange(count) / (count * log_uniform(0.05, 2, rng)))
    return warm + log_uniform(0.01, 0.3, rng) * lagged_noise(
        count, fine * log_uniform(10, 200, rng), rng
    )


def vibration(count: int, fine: int, rng: Generator) -> FloatArray:
    """Resonances shaken by noise and struck by impacts, sampled with no filter against aliasing."""
    dense = 4 * count
    force = rng.standard_normal(dense) * np.repeat(activity(count, fine, rng), 4)
    blows = events(dense, 4 * fine * log_uniform(40, 900, rng), rng) * rng.choice([-1, 1], dense)
    force += blows * log_uniform(3, 40, rng) * (rng.random() < 0.8)
    total = np.zeros(dense)
    for _ in range(rng.integers(1, 4)):
        angle = log_uniform(0.15 / fine**0.7, 1.2, rng)
        radius = np.exp(-angle * log_uniform(0.03, 0.3, rng))
        ringing = lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], force)
        total += ringing / ringing.std() * rng.uniform(0.3, 1)
    return total[::4]


def _periodic(count: int, fine: int, rng: Generator) -> FloatArray:
    cycles = np.arange(count) / log_uniform(5, 300 * fine, rng)
    sine = np.sin(2 * np.pi * cycles)
    return [sine, sine, sine, np.tanh(8 * sine), np.abs(cycles % 1 - 0.5), cycles % 1][
        rng.integers(6)
    ]


def _steady(count: int, fine: int, rng: Generator) -> FloatArray:
    noise = rng.standard_t(log_uniform(4, 50, rng), count)
    return noise + log_uniform(0.05, 3, rng) * lagged_noise(
        count, fine * log_uniform(20, 400, rng), rng
    )


def _handled(count: int, fine: int, rng: Generator) -> FloatArray:
    """At rest but for a few spells of movement."""
    spells = plateaus(count, fine * log_uniform(40, 300, rng), rng) > rng.uniform(0.6, 0.9)
    moving = lagged(spells.astype(float), fine * log_uniform(0.5, 5, rng), 2)
    return moving * _smooth(count, fine, rng) + 1e-3 * lagged_noise(count, fine, rng)


DRIVEN: tuple[Process, ...] = (_smooth, _pedal, _pedal, _steering, _speed, _speed, _engine)
ENVIRONMENTAL: tuple[Process, ...] = (_weather, _weather, _weather, _storms, _warming)
INDUSTRIAL: tuple[Process, ...] = (_setpoints, _steady, _steady, _warming, _periodic, _smooth)
SHAKEN: tuple[Process, ...] = (vibration, vibration, vibration, _handled, _steering, _smooth)
FAMILIES = (DRIVEN, DRIVEN, DRIVEN, ENVIRONMENTAL, INDUSTRIAL, SHAKEN)
