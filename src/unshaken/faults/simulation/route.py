"""What the driver means to do: a speed and a curvature for every moment."""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import FloatArray

SCENARIOS = ("town", "motorway", "parking")
_KMH = 1 / 3.6
# A round of all scenarios fits into a drive of a few minutes, and repeats in a longer one.
_ROUND_S = (200.0, 900.0)
_TIME_SHARES = {"town": 0.45, "motorway": 0.33, "parking": 0.22}
_ROUGHNESS = {"town": (0.7, 1.3), "motorway": (0.3, 0.5), "parking": (0.8, 1.4)}
# The road's surface changes over this time, so that a change is never a shock.
_RESURFACING_S = 8.0


class Manoeuvre(NamedTuple):
    """Hold a speed in m/s (negative in reverse) and a curvature in 1/m (positive to the left)."""

    seconds: float
    speed: float
    curvature: float = 0.0


class Route(NamedTuple):
    """One value per step. `roughness` is relative to an ordinary town road."""

    speed: FloatArray
    curvature: FloatArray
    roughness: FloatArray


def plan_route(
    steps: int, step_s: float, scenarios: Sequence[str], rng: np.random.Generator
) -> Route:
    """Visit `scenarios` in turn until `steps` are filled."""
    seconds = steps * step_s
    round_s = float(np.clip(seconds, *_ROUND_S))
    total_share = sum(_TIME_SHARES[name] for name in scenarios)
    manoeuvres: list[Manoeuvre] = []
    surfaces: list[tuple[float, float]] = []
    now = 0.0
    for name in cycle(scenarios):
        until = now + round_s * _TIME_SHARES[name] / total_share
        roughness = rng.uniform(*_ROUGHNESS[name])
        surfaces += [(now + _RESURFACING_S, roughness), (until, roughness)]
        for manoeuvre in _DRIVING[name](rng):
            manoeuvres.append(manoeuvre._replace(seconds=min(manoeuvre.seconds, until - now)))
            now += manoeuvre.seconds
            if now >= until:
                break
        now = until
        if now > seconds:
            break
    lengths, speeds, curvatures = np.array(manoeuvres).T
    times = np.arange(steps) * step_s
    current = np.searchsorted(np.cumsum(lengths), times)
    return Route(speeds[current], curvatures[current], np.interp(times, *np.array(surfaces).T))


def _side(rng: np.random.Generator) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


def _town(rng: np.random.Generator) -> Iterator[Manoeuvre]:
    yield Manoeuvre(rng.uniform(2, 4), 0)
    while True:
        speed = rng.uniform(28, 58) * _KMH
        yield Manoeuvre(rng.uniform(6, 14), speed)
        yield Manoeuvre(rng.uniform(3, 8), speed, _side(rng) / rng.uniform(70, 400))
        if rng.random() < 0.4:
            yield Manoeuvre(rng.uniform(10, 22), 0)
        if rng.random() < 0.7:
            corner_speed, radius = rng.uniform(14, 22) * _KMH, rng.uniform(10, 22)
            yield Manoeuvre(rng.uniform(3, 5), corner_speed)
            yield Manoeuvre(np.pi / 2 * radius / corner_speed, corner_speed, _side(rng) / radius)


def _motorway(rng: np.random.Generator) -> Iterator[Manoeuvre]:
    yield Manoeuvre(rng.uniform(7, 11), 60 * _KMH, -1 / rng.uniform(70, 130))
    while True:
        speed = rng.uniform(85, 140) * _KMH
        yield Manoeuvre(rng.uniform(8, 20), speed)
        yield Manoeuvre(rng.uniform(6, 18), speed, _side(rng) / rng.uniform(600, 2500))
        if rng.random() < 0.6:
            half_s, lane_width = rng.uniform(2, 3), 3.6
            swerve = _side(rng) * lane_width / (speed * half_s) ** 2
            yield Manoeuvre(half_s, speed, swerve)
            yield Manoeuvre(half_s, speed, -swerve)


def _parking(rng: np.random.Generator) -> Iterator[Manoeuvre]:
    yield Manoeuvre(rng.uniform(15, 18), 15 * _KMH)
    while True:
        lock, crawl = _side(rng) / rng.uniform(4.8, 7), rng.uniform(3, 6) * _KMH
        yield Manoeuvre(rng.uniform(3, 6), 2 * crawl, lock / 2)
        yield Manoeuvre(rng.uniform(4, 6), 0, -lock)
        yield Manoeuvre(rng.uniform(5, 8), -crawl, -lock)
        yield Manoeuvre(rng.uniform(4, 9), 0)
        yield Manoeuvre(rng.uniform(4, 7), crawl, lock)
        yield Manoeuvre(rng.uniform(5, 12), rng.uniform(8, 16) * _KMH)


_DRIVING: dict[str, Callable[[np.random.Generator], Iterator[Manoeuvre]]] = {
    "town": _town,
    "motorway": _motorway,
    "parking": _parking,
}
