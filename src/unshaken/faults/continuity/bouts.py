"""Joining mishaps that follow each other closely into one finding."""

from dataclasses import dataclass, field

import numpy as np

from unshaken.core.arrays import FloatArray

# Mishaps this many steps apart, or closer, are one finding.
JOIN_STEPS = 200


@dataclass
class Bout:
    start_s: float
    end_s: float
    count: int
    total: float
    worst: float


@dataclass
class Bouts:
    """Mishaps of one sort, joined where they follow each other within `join_s`."""

    join_s: float
    found: list[Bout] = field(default_factory=list)

    def add(self, starts_s: FloatArray, ends_s: FloatArray, sizes: FloatArray) -> None:
        if not len(sizes):
            return
        apart = np.flatnonzero(np.abs(starts_s[1:] - ends_s[:-1]) > self.join_s) + 1
        for first, stop in zip(np.r_[0, apart], np.r_[apart, len(sizes)], strict=True):
            start_s, end_s = float(starts_s[first:stop].min()), float(ends_s[first:stop].max())
            if not self.found or abs(starts_s[first] - self.found[-1].end_s) > self.join_s:
                self.found.append(Bout(start_s, end_s, 0, 0.0, 0.0))
            bout = self.found[-1]
            bout.start_s, bout.end_s = min(bout.start_s, start_s), max(bout.end_s, end_s)
            bout.count += int(stop - first)
            bout.total += float(sizes[first:stop].sum())
            bout.worst = max(bout.worst, float(sizes[first:stop].max()))

    def close(self, now_s: float) -> list[Bout]:
        """Take out those that no mishap from `now_s` on can join."""
        stop = len(self.found) - bool(self.found and now_s - self.found[-1].end_s <= self.join_s)
        closed, self.found = self.found[:stop], self.found[stop:]
        return closed
