"""Detection with frozen settings, on a whole stretch or on chunks as they arrive."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from unshaken.core.arrays import FloatArray, as_signal
from unshaken.core.errors import InputError
from unshaken.core.findings import Shock
from unshaken.core.threads import thread_map
from unshaken.shocks.detector.bands import Grid, split_hops
from unshaken.shocks.detector.calibration import Calibration
from unshaken.shocks.detector.candidates import Candidate, with_context

# Each thread works on five minutes at a time.
_WINDOW_HOPS = 100


def as_shocks(
    candidates: Iterable[Candidate], calibration: Calibration, channel: str, start_s: float
) -> list[Shock]:
    """Score the candidates of a stretch that begins at `start_s`, and give them their times."""
    found = []
    for candidate in candidates:
        samples = (candidate.start, candidate.stop, candidate.peak_at)
        start, end, peak_s = (start_s + sample / calibration.rate_hz for sample in samples)
        score = calibration.score(candidate)
        found.append(Shock(channel, start, end, peak_s, candidate.peak, score, calibration.unit))
    return found


def look_ahead_s(rate_hz: float, duration_s: float | None) -> float:
    """The longest that a `ShockStream` keeps a shock waiting."""
    grid, context = Grid.at(rate_hz), with_context(range(0), duration_s).stop
    return ((context + 1) * grid.hop + 3 * grid.margin) / rate_hz


def all_candidates(
    values: FloatArray, calibration: Calibration, hops: range | None = None
) -> list[Candidate]:
    """Those of `values`, or of `hops` alone, in order. The memory needed is that of a window."""
    wanted = calibration.grid.hops_of(len(values)) if hops is None else hops
    windows = split_hops(wanted, _WINDOW_HOPS)
    found = thread_map(lambda window: calibration.candidates(values, window), windows)
    return [candidate for part in found for candidate in part]


class ShockStream:
    """Finds the shocks of one unbroken stretch, fed in chunks of any size.

    The values are those that `calibrate` takes. The shocks equal those of the whole stretch, and
    each is returned within `look_ahead_s` of its onset. Memory is bounded. `calibration` may be
    replaced by one of the same rate and duration.
    """

    def __init__(self, calibration: Calibration, *, channel: str = "", start_s: float = 0) -> None:
        self.calibration, self._channel, self._start_s = calibration, channel, start_s
        self._grid = calibration.grid
        self._context = with_context(range(0), calibration.duration_s).stop
        self._chunks: list[FloatArray] = []
        self._held = self._dropped_hops = self._next_hop = 0

    @property
    def look_ahead_s(self) -> float:
        return look_ahead_s(self.calibration.rate_hz, self.calibration.duration_s)

    def update(self, chunk: ArrayLike) -> list[Shock]:
        """Take the next values, and return the shocks that are now certain."""
        values = as_signal(chunk, "the chunk").copy()
        if not np.isfinite(values).all():
            raise InputError("the chunk has missing values; finish this stream and start another")
        self._chunks.append(values)
        self._held += len(values)
        return self._advance((self._held - self._grid.margin) // self._grid.hop - self._context)

    def finish(self) -> list[Shock]:
        """The shocks that were waiting for values which will not come."""
        return self._advance(self._grid.hops_of(self._held).stop)

    def _advance(self, stop_hop: int) -> list[Shock]:
        if stop_hop <= self._next_hop:
            return []
        values, hop, calibration = np.concatenate(self._chunks), self._grid.hop, self.calibration
        start_s = self._start_s + self._dropped_hops * hop / calibration.rate_hz
        candidates = all_candidates(values, calibration, range(self._next_hop, stop_hop))
        found = as_shocks(candidates, calibration, self._channel, start_s)
        spent = max(stop_hop - self._context - 1, 0)
        self._chunks = [values[spent * hop :].copy()]
        self._held -= spent * hop
        self._dropped_hops += spent
        self._next_hop = stop_hop - spent
        return [shock for shock in found if shock.score >= calibration.decision.threshold]
