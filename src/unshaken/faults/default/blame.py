"""From the segmenter's scores to episodes, blaming the sensor whose removal restores agreement."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, IntArray, runs
from unshaken.core.findings import FaultKind
from unshaken.faults.default.cues import Expectation, cues
from unshaken.faults.default.panel import Panel
from unshaken.faults.default.segmenter import KINDS, REACH_TICKS, Segmenter
from unshaken.faults.default.ticks import Singles, Ticks, widened
from unshaken.faults.default.virtual import VirtualSensor, describe

# In log odds: an episode lasts while the score is over the first, and must reach the second.
_LASTS_ABOVE, LEAST_SCORE = -0.5, 0.0
# From this score on, a sensor is not trusted to vouch for others.
_DISTRUSTED = 2.0
# From this one on, an episode is a real defect even in a log that was given as healthy.
DEFECT_SCORE = 7.0
# A sensor is scored again within some ticks of these odds, or of so large an average error.
_DOUBTED, _FAR_SIGMAS, _DOUBT_TICKS = -1.5, 2.5, 24
_AVERAGE = np.full(8, 1 / 8, np.float32)
_LULL_TICKS, _SPIKE_LULL_TICKS = 4, 16
_LONGEST_REACHES = 8
_SPIKE = KINDS.index("spike")


class Episode(NamedTuple):
    """Ticks `start` to `stop` of a sensor, their highest log odds, and each kind's share."""

    sensor: int
    start: int
    stop: int
    score: float
    shares: Singles

    @classmethod
    def plain(cls, sensor: int, start: int, stop: int, score: float, kind: FaultKind) -> "Episode":
        """One that a rule found, and not the segmenter."""
        return cls(sensor, int(start), int(stop), float(score), _only(kind))

    @property
    def kind(self) -> FaultKind:
        return KINDS[int(self.shares.argmax())]

    @property
    def ticks(self) -> tuple[int, slice]:
        """Its index into arrays of sensors by ticks."""
        return self.sensor, slice(self.start, self.stop)

    def named(self, kind: FaultKind) -> "Episode":
        return self._replace(shares=_only(kind))

    def other_than(self, kinds: Sequence[FaultKind]) -> "Episode":
        return self._replace(
            shares=np.where([kind in kinds for kind in KINDS], 0, self.shares + 1e-6)
        )

    def overlaps(self, other: "Episode") -> bool:
        return self.start <= other.stop and other.start <= self.stop


def _only(kind: FaultKind) -> Singles:
    return np.array([kind == other for other in KINDS], np.float32)


def covered(episodes: Iterable[Episode], shape: tuple[int, ...]) -> BoolArray:
    """The ticks of these episodes, as sensors by ticks."""
    mask = np.zeros(shape, bool)
    for episode in episodes:
        mask[episode.ticks] = True
    return mask


class Blame(NamedTuple):
    """`votes` is the probability of each kind of fault: sensors by kinds by ticks.

    `first_opinion` is each sensor's expected level before any neighbour was removed.
    """

    episodes: list[Episode]
    expected: Expectation
    votes: Singles
    first_opinion: Singles


def blame(
    panel: Panel,
    segmenter: Segmenter,
    ticks: Ticks,
    folds: IntArray | None,
    known: Sequence[Episode] = (),
) -> Blame:
    """A faulty sensor misleads its neighbours' virtual sensors, so each is judged up to thrice.

    First with all its neighbours, then without those that look worse than itself, and last
    without any that still look faulty. What is `known` to be faulty never vouches.
    """
    described, present, own = describe(ticks), ticks.present, panel.own(ticks)
    trusted = _without(present, known)
    expected = panel.expect(described, trusted, folds)
    scores = segmenter.scores(cues(own, expected, panel.habits))
    episodes = [_episodes(s, scores[s], present[s]) for s in range(len(scores))]
    first_opinion = expected.mean[0].copy()
    views = [trusted] * len(episodes)
    for only_worse in (True, False):
        doubts = {}
        for sensor, virtual in enumerate(panel.virtual):
            view = _without(trusted, _to_hide(panel, sensor, episodes, only_worse))
            changed = (view != views[sensor])[virtual.neighbours].any(axis=0)
            if changed.any():
                views[sensor] = view
                _revise(expected, sensor, virtual, described, view, folds, changed.nonzero()[0])
                if (doubt := _in_doubt(own, expected, sensor, scores[sensor, 0], changed)).any():
                    doubts[sensor] = doubt
        if not (rows := list(doubts)):
            continue
        table = cues(own.rows(rows), expected.rows(rows), panel.habits.rows(rows))
        for (sensor, doubt), anew in zip(doubts.items(), table, strict=True):
            segmenter.rescore(scores[sensor], anew, doubt)
            episodes[sensor] = _episodes(sensor, scores[sensor], present[sensor])
    everyone = [episode for found in episodes for episode in found]
    return Blame(everyone, expected, _votes(scores), first_opinion)


def _revise(
    expected: Expectation,
    sensor: int,
    virtual: VirtualSensor,
    described: Singles,
    usable: BoolArray,
    folds: IntArray | None,
    at: IntArray,
) -> None:
    mean, sigma = virtual.expect(described, usable, folds, at)
    expected.mean[:, sensor, at], expected.sigma[:, sensor, at] = mean, sigma
    expected.vouched[sensor] = virtual.is_vouched(usable)


def _in_doubt(
    ticks: Ticks, expected: Expectation, sensor: int, odds: Singles, changed: BoolArray
) -> BoolArray:
    """Where a `changed` expectation may change the verdict: not where all was and is well."""
    errors = (ticks.level[sensor] - expected.mean[0, sensor]) / expected.sigma[0, sensor]
    errors *= expected.vouched[sensor] & ticks.present[sensor] & changed
    lasting = np.convolve(errors, _AVERAGE)[len(_AVERAGE) // 2 :][: len(errors)]
    doubted = (odds > _DOUBTED) & ticks.present[sensor] & widened(changed, REACH_TICKS // 2)
    return widened(doubted | (np.abs(lasting) > _FAR_SIGMAS), _DOUBT_TICKS)


def _votes(scores: Singles) -> Singles:
    faulty, by_kind = 0.5 + 0.5 * np.tanh(scores[..., :1, :] / 2), scores[..., 1:, :]
    odds = np.exp((by_kind - by_kind.max(axis=-2, keepdims=True)).clip(-40, 0))
    return odds * (faulty / odds.sum(axis=-2, keepdims=True))


def _episodes(sensor: int, scores: Singles, present: BoolArray) -> list[Episode]:
    if not ((scores[0] > LEAST_SCORE) & present).any():
        return []
    (seen,) = present.nonzero()
    odds = scores[0, seen]
    found: list[tuple[int, int, Singles]] = []
    lasts = odds > _LASTS_ABOVE
    spans = runs(lasts)
    lengths = spans[:, 1] - spans[:, 0]
    sums = np.add.reduceat(_votes(scores[:, seen[lasts]]).T, np.cumsum(lengths) - lengths)
    for (start, stop), votes in zip(spans.tolist(), sums, strict=True):
        if found:
            first, last, earlier = found[-1]
            spiky = earlier.argmax() == votes.argmax() == _SPIKE
            if start - last <= (_SPIKE_LULL_TICKS if spiky else _LULL_TICKS):
                start, votes = first, votes + found.pop()[2]
        found.append((start, stop, votes))
    episodes = []
    for start, stop, votes in found:
        # The segmenter sees only so far, and what lasts for longer than that is more certain.
        lasting = math.log(min(max((stop - start) / REACH_TICKS, 1), _LONGEST_REACHES))
        if (score := float(odds[start:stop].max())) > LEAST_SCORE:
            first, last = int(seen[start]), int(seen[stop - 1])
            episodes.append(Episode(sensor, first, last + 1, score + lasting, votes / votes.sum()))
    return episodes


def _to_hide(
    panel: Panel, sensor: int, episodes: list[list[Episode]], only_worse: bool
) -> list[Episode]:
    rivals = episodes[sensor] if only_worse else []
    return [
        episode
        for row in panel.virtual[sensor].neighbours
        if row < len(episodes)
        for episode in episodes[row]
        if episode.score > _DISTRUSTED
        and not any(own.overlaps(episode) and own.score > episode.score for own in rivals)
    ]


def _without(present: BoolArray, episodes: Sequence[Episode]) -> BoolArray:
    usable = present.copy() if episodes else present
    for episode in episodes:
        # A drift was already misleading before it could be seen.
        lead = (episode.stop - episode.start) // 3 if episode.kind == "drift" else 0
        usable[episode.sensor, max(episode.start - lead - 1, 0) : episode.stop + 1] = False
    return usable
