"""The last stretch of each signal, with no more points than a screen can show."""

from collections import deque
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.names import is_position
from unshaken.core.timebase import TimeBase
from unshaken.core.wording import unit_text
from unshaken.report.thinning import thin

_LEAST_WINDOW_S, _POINTS = 60.0, 600
_CHUNKS_JOINED = 32


class Traces:
    """Channels that share their times. Each stretch is kept as its lowest and highest values."""

    def __init__(self, channels: list[Channel]) -> None:
        self._heads = [Channel(c.name, np.empty(0), c.unit, None, c.role) for c in channels]
        self._chunks: deque[tuple[FloatArray, FloatArray]] = deque()
        self._points, self._loose = 0, 0
        self._hidden: set[int] = set()

    def add(self, seconds: FloatArray, values: FloatArray) -> None:
        """`values` has a row per channel."""
        self._chunks.append((seconds, values))
        self._points += len(seconds)
        self._loose += 1
        if self._loose >= _CHUNKS_JOINED or self._points > 8 * _POINTS:
            self._chunks = deque([self._window()])
            self._points, self._loose = len(self._chunks[0][0]), 0

    def drawing(self, column: int) -> dict[str, Any] | None:
        """None for a position, which no page shows."""
        head, seconds = self._heads[column], np.concatenate([s for s, _ in self._chunks])
        values = np.concatenate([chunk[column] for _, chunk in self._chunks])
        first = _window_start(seconds)
        time = TimeBase.stamped(seconds[first:])
        channel = Channel(head.name, values[first:], head.unit, time, head.role)
        if column in self._hidden or is_position(channel):
            self._hidden.add(column)
            return None
        x, y = thin(channel, _POINTS)
        return {"unit": unit_text(head.unit), "x": x.round(4), "y": y}

    def _window(self) -> tuple[FloatArray, FloatArray]:
        seconds = np.concatenate([s for s, _ in self._chunks])
        first = _window_start(seconds)
        seconds, values = seconds[first:], np.hstack([v for _, v in self._chunks])[:, first:]
        if len(seconds) <= 4 * _POINTS:
            return seconds, values
        stretches = np.floor(seconds * (_POINTS / _LEAST_WINDOW_S))
        starts = np.flatnonzero(np.diff(stretches, prepend=-np.inf))
        ends = np.append(starts[1:], len(seconds)) - 1
        extremes = (each.reduceat(values, starts, axis=1) for each in (np.fmin, np.fmax))
        times = np.column_stack([seconds[starts], seconds[ends]]).ravel()
        return times, np.stack(list(extremes), axis=2).reshape(len(values), -1)


def _window_start(seconds: FloatArray) -> int:
    """A slow signal is shown for longer, so that it has enough points."""
    by_time = int(np.searchsorted(seconds, seconds[-1] - _LEAST_WINDOW_S))
    return min(by_time, max(len(seconds) - _POINTS // 2, 0))
