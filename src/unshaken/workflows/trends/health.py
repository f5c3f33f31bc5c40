"""A sensor's health over any number of drives, in bounded memory."""

from collections import deque

import numpy as np

from unshaken.workflows.trends.results import Health
from unshaken.workflows.trends.sketch import SensorSketch

_DRIVES_AVERAGED = 5


class Diary:
    """Takes one sensor's drives, oldest first."""

    def __init__(self) -> None:
        self._drives = self._faulty_drives = 0
        self._first: list[float] = []
        self._latest: deque[float] = deque(maxlen=_DRIVES_AVERAGED)
        self._lowest: dict[float, float] = {}

    def add(self, entry: SensorSketch, place: float) -> None:
        """Drives of one `place` share a point of the curve, which shows the worst of them."""
        self._drives += 1
        self._faulty_drives += entry.is_faulty
        if entry.health is not None:
            self._first = [*self._first, entry.health][:_DRIVES_AVERAGED]
            self._latest.append(entry.health)
            self._lowest[place] = min(entry.health, self._lowest.get(place, 1))

    def health(self) -> Health:
        first, latest = (
            round(sum(some) / len(some), 3) if some else None
            for some in (self._first, self._latest)
        )
        curve = np.array([list(self._lowest), list(self._lowest.values())], float)
        return Health(self._drives, self._faulty_drives, first, latest, curve)
