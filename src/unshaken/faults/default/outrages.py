"""Things so far out of a sensor's character that no network is needed to see them.

They catch what the segmenter's simulated schooling may have left out.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, IntArray, runs
from unshaken.core.findings import FaultKind
from unshaken.faults.default.cues import JUMP, PEAK, RARE, ROUGH, TYPICAL, Expectation, Habits
from unshaken.faults.default.episodes import Episode
from unshaken.faults.default.ticks import LONGEST_STILL, NEAR_EDGE, Singles, Ticks

# On the segmenter's scale of log odds, a case that only just qualifies is doubtful.
_DOUBTFUL, _CERTAIN = 3.5, 9.0
_SHORTEST_FREEZE, _LIVELY_TICKS, _LIVELY_STEPS = 8, 24, 2
# A freeze is this many times as long as the sensor's own long pauses.
_LONGER = 3
_FINE_STEPS = 10
# A hiss is this many times as rough as the sensor's usual roughest, for this many samples.
_ROUGHER, _HISS_SAMPLES, _HISS_TICKS = 2.5, 10, 7
# With this many samples in a tick, a blow lasts for more than one.
_FAST = 4
_DEAD_TICKS, _FAR_OFF = 100, 0.1
# A leap is this many times the sensor's usual largest move, and its moves just before.
_LEAP, _FROM_CALM, _CALM_TICKS = 6, 4, 6
_LEAST_LEAP, _LONGEST_EXCURSION = 0.04, 120
# A level a whole range outside the range, for up to this many ticks.
_WILD, _BRIEF_TICKS = 1.5, 3


class _Flat(NamedTuple):
    """Readings `start` to `stop` hold one level, though steps of `swing` are to be expected."""

    start: int
    stop: int
    held: float
    swing: float


def outrages(ticks: Ticks, habits: Habits, expected: Expectation) -> Iterator[Episode]:
    yield from _freezes(ticks, habits, expected)
    yield from _deaths(ticks, expected)
    yield from _hisses(ticks, habits)
    yield from _glitches(ticks, habits)
    yield from _excursions(ticks, habits, expected)


def _freezes(ticks: Ticks, habits: Habits, expected: Expectation) -> Iterator[Episode]:
    """A lively sensor that stops dead, for far longer than ever and not where it might rest."""
    shortest = _SHORTEST_FREEZE / ticks.count.max(axis=1, initial=1) ** 0.5
    least = np.maximum(shortest, _LONGER * habits.pause)
    # The largest step that the virtual sensors allow for at each tick.
    swing = np.abs(expected.mean[1]) + expected.sigma[1]
    for sensor in np.flatnonzero(
        ticks.still_for.max(axis=1) >= least.clip(max=LONGEST_STILL)
    ).tolist():
        (seen,) = ticks.present[sensor].nonzero()
        flats, jumps = runs(ticks.still[sensor, seen] == 1), ticks.jump[sensor, seen]
        for start, stop in flats[flats[:, 1] - flats[:, 0] >= least[sensor]].tolist():
            held = float(ticks.level[sensor, seen[start]])
            if not habits.rests_at(sensor, held):
                flat = _Flat(start, stop, held, float(swing[sensor, seen[start:stop]].mean()))
                if score := _freeze_score(habits, sensor, flat, jumps, float(least[sensor])):
                    first, last = seen[max(start - 1, 0)], seen[stop - 1]
                    yield Episode.plain(sensor, first, last + 1, score, "stuck")


def _freeze_score(
    habits: Habits, sensor: int, flat: _Flat, jumps: Singles, least: float
) -> float | None:
    (start, stop, held, swing), resolution = flat, float(habits.resolution[sensor])
    is_zero = abs(held - habits.zero[sensor]) < max(resolution / 2, 1e-6)
    at_an_end = is_zero or abs(abs(held) - 0.5) < 0.02
    leapt = abs(jumps[max(start - 1, 0)]) > _LEAP * habits.usual[sensor, JUMP, TYPICAL]
    before, after = jumps[max(start - _LIVELY_TICKS, 0) : start], jumps[stop:][:_LIVELY_TICKS]
    beside = np.abs(np.concatenate([before, after]))
    if (moves := np.count_nonzero(beside)) <= 0.4 * len(beside):
        return None
    pace = float(beside.mean())
    # Readings this fine never repeat by chance, though they may stop at zero.
    is_fine = moves == len(beside) and pace > _FINE_STEPS * resolution
    if at_an_end and not (leapt or (is_fine and held > -NEAR_EDGE and not is_zero)):
        return None
    # What moves by less than a few of its steps at a time stands still by chance for longer.
    needed = least * max(_LIVELY_STEPS * resolution / min(pace, swing), 1) ** 1.5
    excess = math.log((stop - start) / needed)
    return _DOUBTFUL + 2 * excess + 3 * is_fine if excess >= 0 else None


def _deaths(ticks: Ticks, expected: Expectation) -> Iterator[Episode]:
    """One value for a long time, even one to rest at, while the virtual sensor is far from it."""
    for sensor in np.flatnonzero(ticks.still_for.max(axis=1) >= _DEAD_TICKS).tolist():
        mean, sigma, present = (
            expected.mean[0, sensor],
            expected.sigma[0, sensor],
            ticks.present[sensor],
        )
        errors = np.abs(ticks.level[sensor] - mean)
        belied = (errors > _LEAP * sigma) & (errors > _FAR_OFF) & expected.vouched[sensor] & present
        flats = runs((ticks.still[sensor] == 1) | ~present)
        for start, stop in flats[flats[:, 1] - flats[:, 0] >= _DEAD_TICKS].tolist():
            when = start + belied[start:stop].nonzero()[0]
            if len(when) >= _DEAD_TICKS and np.ptp(mean[when]) > _FAR_OFF:
                yield Episode.plain(sensor, when[0], when[-1] + 1, _CERTAIN, "stuck")


def _hisses(ticks: Ticks, habits: Habits) -> Iterator[Episode]:
    """White noise that sets in at once on a smooth signal. On a shaky one it may be the road."""
    usual = habits.usual[:, ROUGH, TYPICAL]
    louder = ticks.rough > np.maximum(_ROUGHER * usual, _LEAST_LEAP / 2)[:, None]
    for sensor in np.flatnonzero(
        (louder.sum(axis=1) >= _HISS_TICKS) & (habits.stillness <= 0.1)
    ).tolist():
        rough, loud = ticks.rough[sensor], louder[sensor]
        lasting = np.convolve(loud, np.ones(_HISS_TICKS), "same") > _HISS_TICKS / 2
        calm = ticks.level[sensor, ~loud & ticks.present[sensor]]
        if not len(calm) or calm.std() < _ROUGHER * usual[sensor]:
            continue
        for start, stop in runs(lasting | (loud & (np.roll(lasting, 2) | np.roll(lasting, -2)))):
            counts, noise = ticks.count[sensor, start:stop], rough[start:stop].mean()
            before = rough[max(start - _HISS_TICKS, 0) : max(start - 2, 1)].mean()
            # In white noise a tick's largest step is this many times the roughness; else far more.
            white = 1.15 + 0.65 * np.log(max(counts.mean(), 1))
            is_white = np.abs(ticks.jump[sensor, start:stop]).mean() < 1.2 * white * noise
            is_long = stop - start >= _HISS_TICKS and counts.sum() >= _HISS_SAMPLES
            if is_white and is_long and noise > _FROM_CALM * before:
                score = _DOUBTFUL + np.log(noise / usual[sensor] * counts.sum() / _HISS_SAMPLES)
                yield Episode.plain(sensor, start, stop, min(score, _CERTAIN), "erratic")


def _glitches(ticks: Ticks, habits: Habits) -> Iterator[Episode]:
    """One sample of a fast sensor, far from neighbours that show no ringing as a blow would."""
    heights = np.abs(ticks.peak)
    tall = (heights > 2 * _LEAST_LEAP) & (ticks.count >= _FAST) & (heights > _LEAP * ticks.around)
    for sensor, tick in np.argwhere(tall).tolist():
        least = max(
            _LEAP * ticks.around[sensor, tick], _FROM_CALM * habits.usual[sensor, PEAK, RARE]
        )
        if heights[sensor, tick] > least:
            score = _CERTAIN - 2 + 2 * math.log(heights[sensor, tick] / least)
            yield Episode.plain(sensor, tick, tick + 1, score, "spike")


def _excursions(ticks: Ticks, habits: Habits, expected: Expectation) -> Iterator[Episode]:
    """A gentle sensor that leaps away. Once may be real, but not away and back again and again."""
    steps, jumps = np.abs(ticks.step), np.abs(ticks.jump)
    # A fast sensor climbs a large step in many small jumps, so a leap needs both. One that comes
    # late in a tick moves the level of the next.
    heights = np.minimum(steps, np.maximum(jumps, np.roll(jumps, 1, axis=1)))
    is_steep = (heights > _LEAP * habits.usual[:, JUMP, TYPICAL, None]) & (steps > _LEAST_LEAP)
    wild = (np.abs(ticks.level) > _WILD) & (steps > 1)
    leaps = wild | (is_steep & (np.abs(ticks.step - expected.mean[1]) > steps / 2))
    leaps[:, :_CALM_TICKS] = False
    for sensor in np.flatnonzero(leaps.any(axis=1)).tolist():
        own = ticks.level[sensor], steps[sensor], wild[sensor], leaps[sensor].nonzero()[0]
        yield from _trips(sensor, *own)


def _trips(
    sensor: int, level: Singles, steps: Singles, wild: BoolArray, leaps: IntArray
) -> Iterator[Episode]:
    calm = steps[leaps[:, None] - np.arange(2, _CALM_TICKS + 1)].max(axis=1)
    trips, back = list[Episode](), 0
    for start in leaps[steps[leaps] > _FROM_CALM * calm].tolist():
        if start <= back:
            continue
        away = np.abs(level[start : start + _LONGEST_EXCURSION] - level[start - 1])
        length = max(int(np.append(away < steps[start] / 3, True).argmax()), 1)
        kind: FaultKind = "spike" if length <= _BRIEF_TICKS else "unknown"
        trip = Episode.plain(sensor, start, start + length, _CERTAIN, kind)
        if wild[start] and length <= _BRIEF_TICKS:
            back = trip.stop
            yield trip
        elif length < len(away) and steps[start + 1 : trip.stop + 1].max() > steps[start] / 4:
            back = trip.stop
            trips.append(trip)
        else:
            yield Episode.plain(sensor, start, start + 1, _DOUBTFUL, "unknown")
    yield from (trip._replace(score=_DOUBTFUL + 1.5 * np.log(len(trips))) for trip in trips)
