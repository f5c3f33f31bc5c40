"""Choosing the few samples of a long signal that a screen can show."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.channel import Channel
from unshaken.core.timebase import TimeBase

# A line is broken where the wait for a reading is this many times the usual one.
_GAP_STEPS = 8
_PIECE_VALUES = 50_000

# Start and end in seconds, and the points to spend between them.
Detail = tuple[float, float, int]

# The channels of one table share their clock, and searching it costs more than thinning one.
_known_gaps: WeakKeyDictionary[TimeBase, IntArray] = WeakKeyDictionary()


def thin(
    channel: Channel, points: int, details: Sequence[Detail] = ()
) -> tuple[FloatArray, FloatArray]:
    """Return the times and values of about `points` real samples, plus more within `details`.

    The lowest and highest sample of each stretch are kept, so a spike always shows. Times rise,
    and a NaN value marks each of the longest gaps.
    """
    time, values = channel.require_time(), channel.values
    finite = np.isfinite(values)
    present = None if finite.all() else np.flatnonzero(finite)
    if present is not None:
        values = values[present]
    if not len(values):
        return np.empty(0), np.empty(0)

    def seconds(index: IntArray) -> FloatArray:
        samples = index if present is None else present[index]
        return time.at(samples) if time.is_uniform else time.rising[samples]

    kept = [_extremes(values, points)]
    for start_s, end_s, spend in details:
        part = time.between(start_s, end_s)
        edges = np.array([part.start, part.stop])
        first, stop = edges if present is None else np.searchsorted(present, edges)
        first, stop = max(first - 1, 0), min(stop + 1, len(values))
        kept.append(first + _extremes(values[first:stop], spend))

    gaps = _clock_gaps(time) if present is None else _gaps(seconds(np.arange(len(values))))
    before_gap = np.sort(gaps[: max(points // 10, 1)])
    index = np.unique(np.concatenate([*kept, before_gap, before_gap + 1]))
    after = np.searchsorted(index, before_gap) + 1
    middle = (seconds(before_gap) + seconds(before_gap + 1)) / 2
    return np.insert(seconds(index), after, middle), np.insert(values[index], after, np.nan)


def _extremes(values: FloatArray, points: int) -> IntArray:
    count = len(values)
    if count <= points:
        return np.arange(count)
    width = -(-count // max(points // 2, 1))
    starts = np.arange(0, count - width + 1, width)
    blocks = values[: len(starts) * width].reshape(-1, width)
    rest = count - width
    ends = [0, rest + values[rest:].argmin(), rest + values[rest:].argmax(), count - 1]
    # argmin copies all of a read-only array, so copy pieces that fit the processor's cache.
    pieces = map(np.array, np.array_split(blocks, min(count // _PIECE_VALUES + 1, len(blocks))))
    within = np.hstack([(piece.argmin(axis=1), piece.argmax(axis=1)) for piece in pieces])
    return np.append(starts + within, np.array(ends))


def _clock_gaps(time: TimeBase) -> IntArray:
    if time not in _known_gaps:
        _known_gaps[time] = np.empty(0, np.int64) if time.is_uniform else _gaps(time.rising)
    return _known_gaps[time]


def _gaps(seconds: FloatArray) -> IntArray:
    """The sample before each gap, the longest gap first."""
    steps = np.diff(seconds)
    forward = steps[steps > 0]
    if not len(forward):
        return np.empty(0, np.int64)
    # Loggers that write in bursts have many tiny steps, so the median would be too short.
    usual = np.quantile(forward[:: max(len(forward) // 10_000, 1)], 0.9, method="lower")
    gaps = np.flatnonzero(steps > _GAP_STEPS * usual)
    return gaps[np.argsort(-steps[gaps])]
