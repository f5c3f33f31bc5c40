"""Judging a lane's sensors together, blaming the one whose removal restores agreement."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, IntArray
from unshaken.faults.default.cues import Expectation, cues
from unshaken.faults.default.episodes import Episode, episodes_in, votes_of
from unshaken.faults.default.panel import Panel
from unshaken.faults.default.segmenter import REACH_TICKS, Segmenter
from unshaken.faults.default.ticks import Singles, Ticks, widened
from unshaken.faults.default.virtual import LEVEL, describe

# From this score on, a sensor is not trusted to vouch for others.
_DISTRUSTED = 2.0
# A sensor is scored again within some ticks of these odds, or of so large an average error.
_DOUBTED, _FAR_SIGMAS, _DOUBT_TICKS = -1.5, 2.5, 24
_AVERAGE = np.full(8, 1 / 8, np.float32)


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
    trial = _Trial(panel, segmenter, ticks, folds, _without(ticks.present, known))
    first_opinion = trial.expected.mean[0].copy()
    trial.judge_without(trial.looks_worse)
    trial.judge_without(trial.still_looks_faulty)
    episodes = [episode for own in trial.episodes for episode in own]
    return Blame(episodes, trial.expected, votes_of(trial.scores), first_opinion)


class _Trial:
    """Each sensor has its own view of which channels are usable at each tick."""

    def __init__(
        self,
        panel: Panel,
        segmenter: Segmenter,
        ticks: Ticks,
        folds: IntArray | None,
        trusted: BoolArray,
    ) -> None:
        self._panel, self._segmenter, self._folds, self._trusted = panel, segmenter, folds, trusted
        self._described, self._ticks = describe(ticks), panel.own(ticks)
        self._views = [trusted] * len(panel.virtual)
        self.expected = panel.expect(self._described, trusted, folds)
        self.scores = segmenter.scores(cues(self._ticks, self.expected, panel.habits))
        self.episodes = [self._episodes(sensor) for sensor in range(len(panel.virtual))]

    def looks_worse(self, suspect: Episode, sensor: int) -> bool:
        own = self.episodes[sensor]
        return not any(e.overlaps(suspect) and e.suspicion > suspect.suspicion for e in own)

    def still_looks_faulty(self, suspect: Episode, sensor: int) -> bool:
        """A sound sensor keeps a neighbour that may look faulty only for having done without it."""
        if any(e.overlaps(suspect) and e.score > _DISTRUSTED for e in self.episodes[sensor]):
            return True
        during = sensor, slice(suspect.start, suspect.stop)
        return bool((self._views[suspect.sensor][during] == self._trusted[during]).mean() > 0.5)

    def judge_without(self, is_hidden: Callable[[Episode, int], bool]) -> None:
        suspects = [e for own in self.episodes for e in own if e.score > _DISTRUSTED]
        views = []
        for sensor, virtual in enumerate(self._panel.virtual):
            near = virtual.neighbours.tolist()
            hidden = [e for e in suspects if e.sensor in near and is_hidden(e, sensor)]
            views.append(_without(self._trusted, hidden))
        revised = [s for s, view in enumerate(views) if view is not self._views[s]]
        doubts = {sensor: self._revise(sensor, views[sensor]) for sensor in revised}
        if rows := [sensor for sensor, doubt in doubts.items() if doubt.any()]:
            habits = self._panel.habits.rows(rows)
            table = cues(self._ticks.rows(rows), self.expected.rows(rows), habits)
            for sensor, anew in zip(rows, table, strict=True):
                self._segmenter.rescore(self.scores[sensor], anew, doubts[sensor])
                self.episodes[sensor] = self._episodes(sensor)

    def _revise(self, sensor: int, view: BoolArray) -> BoolArray:
        """Expect anew. Return where that may change the verdict: not where all was and is well."""
        virtual, present = self._panel.virtual[sensor], self._ticks.present[sensor]
        changed = (view[virtual.neighbours] != self._views[sensor][virtual.neighbours]).any(axis=0)
        self._views[sensor], (at,) = view, changed.nonzero()
        if not len(at):
            return changed
        mean, sigma = virtual.expect(self._described, view, self._folds, at)
        self.expected.mean[:, sensor, at], self.expected.sigma[:, sensor, at] = mean, sigma
        self.expected.vouched[sensor] = vouched = virtual.is_vouched(view)
        errors = np.zeros(len(changed), np.float32)
        errors[at] = (self._ticks.level[sensor, at] - mean[LEVEL]) / sigma[LEVEL]
        lasting = np.convolve(errors * (vouched & present), _AVERAGE)[len(_AVERAGE) // 2 :]
        doubted = (self.scores[sensor, 0] > _DOUBTED) & present & widened(changed, REACH_TICKS // 2)
        return widened(doubted | (np.abs(lasting[: len(errors)]) > _FAR_SIGMAS), _DOUBT_TICKS)

    def _episodes(self, sensor: int) -> list[Episode]:
        return episodes_in(sensor, self.scores[sensor], self._ticks.present[sensor])


def _without(present: BoolArray, episodes: Sequence[Episode]) -> BoolArray:
    usable = present.copy() if episodes else present
    for episode in episodes:
        # A drift was already misleading before it could be seen.
        lead = (episode.stop - episode.start) // 3 if episode.kind == "drift" else 0
        usable[episode.sensor, max(episode.start - lead - 1, 0) : episode.stop + 1] = False
    return usable
