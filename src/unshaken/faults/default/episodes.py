"""Stretches in which a sensor looks faulty, cut from the segmenter's scores."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, runs
from unshaken.core.findings import FaultKind
from unshaken.faults.default.segmenter import KINDS, REACH_TICKS
from unshaken.faults.default.ticks import Singles

FROZEN_KINDS: tuple[FaultKind, ...] = ("stuck", "hard_over")
# These show only as a wrong level.
LEVEL_KINDS: tuple[FaultKind, ...] = ("drift", "offset", "gain", "unknown")
# In log odds: an episode lasts while the score is over the first, and must reach the second.
_LASTS_ABOVE, LEAST_SCORE = -0.5, 0.0
# From this score on, an episode is a real defect even in a log that was given as healthy.
DEFECT_SCORE = 7.0
# A little more than an episode can gain by lasting long.
_SELF_EVIDENT = 2.5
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
    def suspicion(self) -> float:
        """Its rank among rivals. A faulty neighbour can make a level look wrong, but no more."""
        return self.score + _SELF_EVIDENT * (self.kind not in LEVEL_KINDS)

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


def votes_of(scores: Singles) -> Singles:
    """The probability of each kind of fault, from the segmenter's outputs by ticks."""
    faulty, by_kind = 0.5 + 0.5 * np.tanh(scores[..., :1, :] / 2), scores[..., 1:, :]
    odds = np.exp((by_kind - by_kind.max(axis=-2, keepdims=True)).clip(-40, 0))
    return odds * (faulty / odds.sum(axis=-2, keepdims=True))


def episodes_in(sensor: int, scores: Singles, present: BoolArray) -> list[Episode]:
    """Of one sensor's scores. Ticks without a reading neither end an episode nor count in it."""
    if not ((scores[0] > LEAST_SCORE) & present).any():
        return []
    (seen,) = present.nonzero()
    odds = scores[0, seen]
    found: list[tuple[int, int, Singles]] = []
    lasts = odds > _LASTS_ABOVE
    spans = runs(lasts)
    lengths = spans[:, 1] - spans[:, 0]
    sums = np.add.reduceat(votes_of(scores[:, seen[lasts]]).T, np.cumsum(lengths) - lengths)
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
