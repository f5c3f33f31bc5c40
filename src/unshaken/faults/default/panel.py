"""A lane's sensors with their virtual sensors and habits: all that is learned of healthy data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import BoolArray, IntArray
from unshaken.core.recording import Recording
from unshaken.core.threads import thread_map
from unshaken.faults.default.cues import Expectation, Habits, learn_habits
from unshaken.faults.default.feed import Feed, Stretch
from unshaken.faults.default.lanes import Lane
from unshaken.faults.default.neighbours import choose_neighbours
from unshaken.faults.default.ticks import Singles, Ticks, summarise
from unshaken.faults.default.virtual import VirtualSensor, describe
from unshaken.faults.default.virtual_fit import FOLDS, Effort, Lessons, fit_virtual_sensor

_CHOOSING_ROWS = 8192
_QUOTABLE_SHARE = 0.7
_STRETCH_TICKS = 4096
# Each fold is made of this many parts of a log, so that all have seen every phase of it.
_PARTS_PER_FOLD = 3


class Lesson(NamedTuple):
    """A stretch of healthy data, and the fold of each of its ticks."""

    stretch: Stretch
    folds: IntArray


@dataclass(frozen=True, eq=False)
class Panel:
    lane: Lane
    virtual: tuple[VirtualSensor, ...]
    habits: Habits

    def expect(self, described: Singles, usable: BoolArray, folds: IntArray | None) -> Expectation:
        """What each sensor should read, judging by the channels that are `usable`."""
        return _expectation(self.virtual, described, usable, folds)

    def vouchers(self, sensor: int) -> tuple[str, ...]:
        """The channels that tell a sensor's level, if they do so well enough to be quoted."""
        virtual = self.virtual[sensor]
        if virtual.error_share > _QUOTABLE_SHARE:
            return ()
        return tuple(self.lane.channels[row].name for row in virtual.neighbours[: virtual.vouchers])

    def own(self, ticks: Ticks) -> Ticks:
        """The sensors' rows, without the context."""
        return ticks.rows(slice(len(self.virtual)))


def _expectation(
    virtual: Sequence[VirtualSensor], described: Singles, usable: BoolArray, folds: IntArray | None
) -> Expectation:
    both = np.array([sensor.expect(described, usable, folds) for sensor in virtual])
    vouched = [sensor.is_vouched(usable) for sensor in virtual]
    mean, sigma = np.ascontiguousarray(both.transpose(1, 2, 0, 3))
    return Expectation(mean, sigma, np.array(vouched))


def fold_ticks(tick_count: int) -> int:
    """For how many ticks in a row a single log stays in one fold."""
    return int(np.clip(tick_count // (FOLDS * _PARTS_PER_FOLD), 1, _STRETCH_TICKS // FOLDS))


def folds_of(stretch: Stretch, length: int) -> IntArray:
    return (stretch.first + np.arange(len(stretch))) // length % FOLDS


def gather_lessons(lane: Lane, recordings: Sequence[Recording], most_ticks: int) -> list[Lesson]:
    """Up to about `most_ticks`, evenly spread. Given enough logs, each is wholly in one fold."""
    feeds, starts = [Feed(lane) for _ in recordings], []
    for log, (feed, recording) in enumerate(zip(feeds, recordings, strict=True)):
        feed.push(recording)
        tick = feed.next_tick(0)
        while tick < feed.tick_count:
            starts.append((log, tick, min(tick + _STRETCH_TICKS // 4, feed.tick_count)))
            tick = feed.next_tick(starts[-1][2])
    total = sum(stop - first for _, first, stop in starts)
    if total > most_ticks:
        count = max(most_ticks * len(starts) // total, 1)
        starts = [starts[i] for i in np.linspace(0, len(starts) - 1, count).astype(int)]
    spans: list[tuple[int, int, int]] = []
    for log, first, stop in starts:
        if spans and spans[-1][::2] == (log, first) and stop - spans[-1][1] <= _STRETCH_TICKS:
            first = spans.pop()[1]
        spans.append((log, first, stop))
    fold_of_log = _balanced(np.bincount([s[0] for s in spans], [s[2] - s[1] for s in spans]))
    lessons = []
    for log, first, stop in spans:
        stretch = feeds[log].cut(first, stop)
        mixed = (folds_of(stretch, fold_ticks(total)) + log) % FOLDS
        folds = mixed if fold_of_log is None else np.full(len(stretch), fold_of_log[log])
        lessons.append(Lesson(stretch, folds))
    return lessons


def _balanced(lengths: NDArray[Any]) -> IntArray | None:
    """A fold for each log, or None if one fold would hold over half of the data."""
    folds, filled = np.zeros(len(lengths), np.int64), np.zeros(FOLDS)
    for log in np.argsort(-lengths):
        folds[log] = filled.argmin()
        filled[folds[log]] += lengths[log]
    return folds if filled.min() > 0 and filled.max() <= filled.sum() / 2 else None


def learn_panel(lane: Lane, lessons: Sequence[Lesson], effort: Effort, seed: int) -> Panel:
    ticks = [summarise(lesson.stretch, lane) for lesson in lessons]
    described = [describe(part) for part in ticks]
    joined = Lessons(
        np.concatenate(described, axis=-1),
        np.hstack([part.present for part in ticks]),
        np.concatenate([lesson.folds for lesson in lessons]),
    )
    some = np.s_[..., :: len(joined.folds) // _CHOOSING_ROWS + 1]
    choices = choose_neighbours(joined.described[some], joined.present[some], len(lane.sensors))
    resolution = np.array([s.resolution / s.span for s in lane.sensors], np.float32)
    zero = np.clip([-(s.low + s.high) / 2 / s.span for s in lane.sensors], -5, 5).astype(np.float32)

    def fit(sensor: int) -> VirtualSensor:
        rng = np.random.default_rng([seed, sensor])
        # The mean of many samples moves in finer steps than each of them.
        finest = (
            float(resolution[sensor]) * min(lane.sensors[sensor].update_s / lane.tick_s, 1) ** 0.5
        )
        return fit_virtual_sensor(joined, sensor, choices[sensor], finest, effort, rng)

    virtual = tuple(thread_map(fit, range(len(lane.sensors))))
    healthy = [
        (
            part.rows(slice(len(virtual))),
            _expectation(virtual, traits, part.present, lesson.folds),
        )
        for part, traits, lesson in zip(ticks, described, lessons, strict=True)
    ]
    return Panel(lane, virtual, learn_habits(healthy, resolution, zero))
