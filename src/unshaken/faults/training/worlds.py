"""Healthy logs of random machines, as unlike each other as real ones are."""

from dataclasses import replace

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.dsp.noise import log_uniform
from unshaken.faults.simulation import Vehicle, simulate_drive
from unshaken.faults.training import processes
from unshaken.faults.training.processes import Generator, Process, lagged, unit

_TICK_S = 0.1
_ANY = tuple(process for family in processes.FAMILIES for process in family)


def random_world(rng: Generator) -> Recording:
    ticks = int(log_uniform(1200, 4000, rng))
    world = _car(ticks, rng) if rng.random() < 0.12 else _machine(ticks, rng)
    return world.with_channels(_with_dropouts(channel, rng) for channel in world)


def _car(ticks: int, rng: Generator) -> Recording:
    rate_hz = float(rng.choice([1, 1, 2, 10, 25, 100, 100]))
    drive = simulate_drive(
        ticks * max(1 / rate_hz, _TICK_S),
        rate_hz=rate_hz,
        seed=int(rng.integers(2**31)),
        vehicle=Vehicle.random(rng),
    )
    chosen = rng.permutation(len(drive))[: rng.integers(4, len(drive) + 1)]
    return drive.with_channels(drive.channels[i] for i in chosen)


def _machine(ticks: int, rng: Generator) -> Recording:
    family = processes.FAMILIES[rng.integers(len(processes.FAMILIES))]
    often_fast = family is processes.SHAKEN or rng.random() < 0.25
    fine = int(rng.choice([1, 2, 5, 10, 10, 25, 50])) if often_fast else 1
    count = ticks * fine

    def draw() -> FloatArray:
        among: tuple[Process, ...] = family if rng.random() < 0.85 else _ANY
        return unit(among[rng.integers(len(among))](count, fine, rng))

    causes = [draw() for _ in range(rng.integers(1, 5))]
    if family is not processes.ENVIRONMENTAL and rng.random() < 0.4:
        causes[0] = causes[0] + log_uniform(0.5, 2, rng) * _rare_spells(count, fine, 8, rng)
    running = np.ones(count)
    if family is processes.DRIVEN and rng.random() < 0.5:
        stops = processes.plateaus(count, fine * log_uniform(20, 100, rng), rng) < rng.uniform(
            0.1, 0.4
        )
        running = np.clip(
            lagged(np.where(stops, 0.0, 1.0), fine * log_uniform(0.5, 3, rng), 2) * 1.1 - 0.1, 0, 1
        )
    if family is not processes.ENVIRONMENTAL and rng.random() < 0.25:
        running *= np.clip(1 - 1.1 * _rare_spells(count, fine, 80, rng), 0, 1)
    time = TimeBase.uniform(count, rate_hz=fine / _TICK_S)
    truths: list[FloatArray] = []
    for index in range(rng.integers(2, 9)):
        if truths and rng.random() < 0.2:
            truth = _late(truths[rng.integers(len(truths))], fine, rng)
            truth = truth + log_uniform(0.001, 0.03, rng) * draw() * np.abs(truth)
        else:
            truth = _effect(causes, index, fine, rng) if rng.random() < 0.85 else draw()
            truth = truth + log_uniform(0.01, 0.6, rng) * draw() * (rng.random() < 0.6)
            truth = _with_quirks(unit(truth), fine, rng) if family is processes.DRIVEN else truth
        truths.append(unit(truth))
    channels = (
        Channel(f"sensor {index}", _measured(truth * running, running, fine, rng), "V", time)
        for index, truth in enumerate(truths)
    )
    return Recording("simulated machine", tuple(channels))


def _effect(causes: list[FloatArray], index: int, fine: int, rng: Generator) -> FloatArray:
    """A cause itself, or what physics might make of some."""
    if index < len(causes):
        return causes[index]
    one, other = (causes[i] for i in rng.integers(len(causes), size=2))
    effects = (
        lambda: one + rng.normal() * other,
        lambda: one * (other + rng.uniform(0, 1)),
        lambda: np.gradient(lagged(one, fine * log_uniform(0.3, 2, rng))),
        lambda: lagged(one, fine * log_uniform(0.5, 10, rng)) + rng.normal(0, 0.4) * other,
        lambda: np.maximum(one - rng.uniform(0, 1) * other - np.median(one), 0),
        lambda: (
            np.tanh(log_uniform(1, 5, rng) * (one - np.median(one))) + rng.normal(0, 0.2) * other
        ),
    )
    return unit(_late(effects[rng.integers(len(effects))](), fine, rng))


def _rare_spells(count: int, fine: int, longest: int, rng: Generator) -> FloatArray:
    """From 0 to 1 and back, a few times in a log: full throttle, or a shutdown."""
    spells = np.zeros(count)
    for start in rng.integers(-2 * fine, count, rng.integers(1, 5)):
        spells[
            max(start, 0) : max(start + int(fine * log_uniform(longest / 8, longest, rng)), 0)
        ] = 1
    return lagged(spells, fine * log_uniform(0.2, 1.2, rng))


def _with_quirks(truth: FloatArray, fine: int, rng: Generator) -> FloatArray:
    """What no logged channel explains: a valve that switches, or a kick at each gear change."""
    count = len(truth)
    if rng.random() < 0.25:
        switched = processes.plateaus(count, fine * log_uniform(8, 80, rng), rng) < rng.uniform(
            0.1, 0.5
        )
        mode = lagged(switched.astype(float), fine * log_uniform(0.2, 1.5, rng))
        truth = truth * (1 + rng.choice([-1, 1]) * log_uniform(0.05, 0.4, rng) * mode)
    if rng.random() < 0.2:
        kicks = np.repeat(processes.events(count // fine, log_uniform(15, 120, rng), rng), fine)
        kicks = unit(lagged(kicks * (truth != 0), fine * log_uniform(0.3, 1.5, rng), 2))
        truth = truth + rng.choice([-1, 1]) * log_uniform(0.05, 0.5, rng) * kicks
    return truth


def _late(values: FloatArray, fine: int, rng: Generator) -> FloatArray:
    """Read at another moment of the tick, as when a bus is polled in turn."""
    if rng.random() < 0.5:
        return values
    delay = fine * (
        rng.uniform(-0.7, 0.7) + rng.uniform(0, 0.2) * rng.normal(size=len(values)) / fine
    )
    return np.interp(np.arange(len(values)) - delay, np.arange(len(values)), values)


def _measured(truth: FloatArray, running: FloatArray, fine: int, rng: Generator) -> FloatArray:
    count = len(truth)
    noise = rng.standard_t(log_uniform(3, 50, rng), count)
    if rng.random() < (0.4 if fine > 1 else 0.15):
        noise = 3 * unit(processes.vibration(count, fine, rng)) * log_uniform(1, 10, rng)
    noise *= log_uniform(1e-4, 0.02, rng)
    if rng.random() < 0.6:
        noise *= running * (truth != 0) * processes.activity(count, fine, rng)
    values = truth + noise
    if rng.random() < 0.12:
        values = np.minimum(values, np.percentile(values, rng.uniform(60, 99.5)))
    values = values * rng.choice([1, 1, 1, -1]) + rng.choice([0, 0, 0, 0.2, 1, 5]) * rng.random()
    if rng.random() < 0.75:
        levels = log_uniform(40, 4000, rng) if rng.random() < 0.85 else log_uniform(5, 40, rng)
        values = np.round(values * levels) / levels
    return values


def _with_dropouts(channel: Channel, rng: Generator) -> Channel:
    if rng.random() > 0.1:
        return channel
    spells = processes.plateaus(len(channel), log_uniform(1, 50, rng), rng)
    return replace(
        channel, values=np.where(spells < log_uniform(0.01, 0.4, rng), np.nan, channel.values)
    )
