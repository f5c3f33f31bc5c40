"""Fitting the segmenter to one machine, and setting its threshold on data that it never saw."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray
from unshaken.core.threads import thread_map
from unshaken.faults.default.blame import blame
from unshaken.faults.default.episodes import DEFECT_SCORE, LEAST_SCORE, Episode, covered
from unshaken.faults.default.examples import joined, make_examples
from unshaken.faults.default.ledger import Entries, tally
from unshaken.faults.default.panel import Lesson, Panel
from unshaken.faults.default.referee import rule
from unshaken.faults.default.segmenter import Examples, Segmenter
from unshaken.faults.default.ticks import summarise
from unshaken.faults.default.virtual_fit import FOLDS

_EXAMPLE_TICKS, _MOST_COPIES = 2_000_000, 24
_MOST_EXAMPLE_SAMPLES = 40_000_000
_STEPS, _RATE = 750, 0.0013
# The usual one is for one false alarm an hour.
_LEAST_THRESHOLD, _USUAL_THRESHOLD = 1.5, 4.8
# How fast false alarms thin out with their score, before a machine's own have been counted.
_USUAL_DECAY, _DECAY_WEIGHT = 0.8, 10
_TAIL_COUNT = 20


class Course(NamedTuple):
    """A lane's panel with the healthy data that it was learned from."""

    panel: Panel
    lessons: list[Lesson]


class Hearing(NamedTuple):
    """What a segmenter made of one lesson."""

    episodes: list[Episode]
    defects: BoolArray
    entries: Entries


def hear(panel: Panel, lesson: Lesson, members: Sequence[Segmenter]) -> Hearing:
    """Given one segmenter per fold, each judges only the fold that it never saw."""
    ticks, episodes = summarise(lesson.stretch, panel.lane), []
    folds = np.unique(lesson.folds) if len(members) > 1 else [0]
    for fold in folds:
        blamed = blame(panel, members[fold], ticks, lesson.folds)
        standing = rule(panel, ticks, blamed, is_tuned=True).episodes
        episodes += [e for e in standing if len(folds) == 1 or lesson.folds[e.start] == fold]
    own = panel.own(ticks)
    defects = covered((e for e in episodes if e.score > DEFECT_SCORE), own.level.shape)
    entries = tally(own, blamed, defects, lesson.stretch.seconds, slice(None))
    return Hearing(episodes, defects, entries)


def tuned_members(start: Segmenter, courses: Sequence[Course], seed: int) -> list[Segmenter]:
    """One segmenter per fold, each taught by faults planted in the other folds."""
    pairs = [(panel, lesson) for panel, lessons in courses for lesson in lessons]
    ticks = sum(len(panel.virtual) * len(lesson.stretch) for panel, lesson in pairs)
    samples = sum(len(s.values) for _, lesson in pairs for s in lesson.stretch.samples)
    affordable = min(_EXAMPLE_TICKS / ticks, _MOST_EXAMPLE_SAMPLES / samples)
    copies = int(np.clip(affordable, 1, _MOST_COPIES))

    def examples_of(index: int) -> list[Examples]:
        (panel, lesson), rng = pairs[index], np.random.default_rng([seed, index])
        doubted = hear(panel, lesson, [start]).defects
        made = joined(make_examples(panel, lesson, rng, doubted=doubted) for _ in range(copies))
        folds = np.tile(lesson.folds, len(panel.virtual) * copies)
        return [Examples(*(array[folds == fold] for array in made)) for fold in range(FOLDS)]

    by_fold = list(zip(*thread_map(examples_of, range(len(pairs))), strict=True))

    def member(unseen: int) -> Segmenter:
        examples = joined(e for fold, parts in enumerate(by_fold) if fold != unseen for e in parts)
        steps = min(_STEPS, ticks // 60 + 150)
        rng = np.random.default_rng([seed, unseen])
        return start.trained(examples, steps=steps, rate=_RATE, rng=rng)

    return thread_map(member, range(FOLDS))


def averaged(members: Sequence[Segmenter]) -> Segmenter:
    """Networks that set out from the same weights stay close enough for their mean to work."""
    return Segmenter(*(np.mean(arrays, axis=0) for arrays in zip(*members, strict=True)))


def threshold_for(scores: FloatArray, hours: float, per_hour: float) -> float:
    """The score that `per_hour` of these false alarms would reach, along an exponential tail.

    The tail gives rates that are too low to be seen in the `hours` at hand. Minutes of data say
    little about hours, so it is followed no further than the usual threshold for that rate.
    """
    ranked, allowed = np.sort(scores[scores <= DEFECT_SCORE])[::-1], per_hour * hours
    count = max(_TAIL_COUNT, int(2 * allowed))
    tail, base = ranked[:count], ranked[count] if len(ranked) > count else LEAST_SCORE
    # The median, since some of these may be real defects too.
    seen = np.median(tail - base) / np.log(2) if len(tail) else 0
    decay = (seen * len(tail) + _USUAL_DECAY * _DECAY_WEIGHT) / (len(tail) + _DECAY_WEIGHT)
    fitted = base + decay * np.log((len(tail) + 0.5) / allowed)
    usual = _USUAL_THRESHOLD - _USUAL_DECAY * np.log(per_hour)
    counted = ranked[int(allowed) + 1] if len(ranked) > allowed + 1 else LEAST_SCORE
    return float(max(min(fitted, max(usual, counted)), _LEAST_THRESHOLD))
