"""Correcting an episode's kind and extent by the readings themselves."""

import numpy as np

from unshaken.core.arrays import runs
from unshaken.faults.default.cues import ABRUPT, COMMON, JUMP, Expectation, Habits
from unshaken.faults.default.episodes import FROZEN_KINDS, Episode
from unshaken.faults.default.ticks import NEAR_EDGE, PAST_EDGE, Ticks

# As shares of the range: the least that counts as a leap, and one that leaves no doubt.
_SHORT_LEAP, _LONG_LEAP = 0.05, 0.3
_LEAD_TICKS = 3


def held_to_readings(
    episode: Episode, ticks: Ticks, habits: Habits, expected: Expectation
) -> Episode:
    """Only what repeats one value is frozen, and then for as long as it does."""
    sensor, start, stop = episode[:3]
    present, still = ticks.present[sensor], ticks.still[sensor] == 1
    inside = still[start + 1 : stop][present[start + 1 : stop]]
    if not len(inside) or inside.mean() < 0.4:
        return _offset_or_gain(episode.other_than(FROZEN_KINDS), ticks, habits, expected)
    held = ticks.level[sensor, start + 1 + int(still[start + 1 : stop].argmax())]
    entry = np.abs(ticks.jump[sensor, max(start - 1, 0) : start + 2]).max()
    # A loose contact lets go now and then, and a few such returns make no resting place.
    is_rail = abs(held) > NEAR_EDGE and not habits.rests_at(sensor, held, times=6)
    usual = ABRUPT * habits.usual[sensor, JUMP, COMMON]
    leapt = entry > np.clip(usual, _SHORT_LEAP, 3 * _SHORT_LEAP)
    is_pinned = is_rail and (leapt or abs(held) > PAST_EDGE) and inside.mean() > 0.7
    if episode.kind not in FROZEN_KINDS and not (is_pinned and entry > _LONG_LEAP):
        return episode
    if not habits.rests_at(sensor, held):
        flats = runs(still | ~present)
        overlap = np.minimum(flats[:, 1], stop) - np.maximum(flats[:, 0], start)
        first, last = flats[overlap >= min(overlap.max(), 3)][[0, -1], [0, 1]]
        # A sensor that often stands still may have been doing so before it stuck.
        lead = _LEAD_TICKS if habits.stillness[sensor] > 0.5 else start
        first = max(first - 1, start - lead, 0)
        start, end = first + np.flatnonzero(present[first:last])[[0, -1]]
        stop = end + 1
    kind = "hard_over" if is_pinned else episode.kind if abs(held) > 0.3 and leapt else "stuck"
    return episode._replace(start=int(start), stop=int(stop)).named(kind)


def _offset_or_gain(
    episode: Episode, ticks: Ticks, habits: Habits, expected: Expectation
) -> Episode:
    """The segmenter hardly tells these two apart; least squares does."""
    if episode.kind not in ("offset", "gain"):
        return episode
    (mean, sigma, vouched), during, level = expected, episode.ticks, ticks.level[episode.ticks]
    weights = (vouched[during] & ticks.present[during]) / sigma[0][during]
    errors = (level - mean[0][during]) * weights
    readings = (level - habits.zero[episode.sensor]) * weights
    as_offset, as_gain = ((errors @ x) ** 2 / (x @ x + 1e-9) for x in (weights, readings))
    return episode.named("gain" if as_gain > as_offset else "offset")
