"""Several trips or snippets as one ride: in g, at one rate, without standstill."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from unshaken.core.arrays import FloatArray, IntArray, runs
from unshaken.core.errors import InputError, warn
from unshaken.core.recording import Recording
from unshaken.core.wording import number
from unshaken.dsp.resampling import resampled
from unshaken.dsp.spectrum import FADE_S, rising_ramp
from unshaken.shocks.accelerometers import Axis
from unshaken.shocks.model import Model
from unshaken.shocks.profiling.standstill import Motion, without_standstill
from unshaken.shocks.profiling.trips import Trip, trip_of, with_shocks

SHORTEST_RIDE_S = 0.5
# Phones of one nominal rate differ by less, which is not worth a warning.
SIMILAR_RATE = 0.1
# Gravity taken from a sensor that reads a constant leaves only rounding.
DEAD_G = 1e-9
MOST_NOTES = 8


@dataclass(frozen=True)
class RideShock:
    """A shock of a pooled ride. Its times are seconds into `source`."""

    source: str
    start_s: float
    end_s: float
    peak_s: float
    peak_g: float


@dataclass(frozen=True, eq=False)
class PooledRide:
    """The moving stretches of all trips, end to end, in g.

    Stretch k is `values[edges[k]:edges[k + 1]]`; neighbours did not follow each other in time.
    `shock_spans` has a `[start, stop)` row for each of `shocks`. `unit` is the first trip's.
    """

    sources: tuple[str, ...]
    unit: str
    rate_hz: float
    values: FloatArray
    edges: IntArray
    shocks: tuple[RideShock, ...]
    shock_spans: IntArray
    standstill_s: float
    assumptions: tuple[str, ...]

    @property
    def duration_s(self) -> float:
        return len(self.values) / self.rate_hz

    @property
    def spans(self) -> IntArray:
        return np.column_stack((self.edges[:-1], self.edges[1:]))

    @property
    def stretches(self) -> list[FloatArray]:
        return [self.values[start:stop] for start, stop in self.spans]

    @property
    def calm_spans(self) -> IntArray:
        """The spans between shocks, or the whole stretches if shocks leave too little of them."""
        calm = np.ones(len(self.values), bool)
        for start, stop in self.shock_spans:
            calm[start:stop] = False
        if np.count_nonzero(calm) < SHORTEST_RIDE_S * self.rate_hz:
            return self.spans
        return np.vstack([start + runs(calm[start:stop]) for start, stop in self.spans])

    def excerpt(self, start: int, stop: int) -> tuple[FloatArray, FloatArray]:
        """A span with the ride around it fading in and out, and the weights of that fade."""
        stretch = np.searchsorted(self.edges, start, side="right")
        first, last = self.edges[stretch - 1 : stretch + 1]
        fade = round(FADE_S * self.rate_hz)
        before, after = min(fade, start - first), min(fade, last - stop)
        weights = np.r_[rising_ramp(before), np.ones(stop - start), rising_ramp(after)[::-1]]
        return self.values[start - before : stop + after] * weights, weights

    def resampled(self, rate_hz: float) -> "PooledRide":
        """The same ride at another rate."""
        parts = [resampled(part, self.rate_hz, rate_hz) for part in self.stretches]
        edges = np.cumsum([0, *map(len, parts)])
        spans = _whole_samples(np.interp(self.shock_spans, self.edges, edges))
        values = np.concatenate(parts)
        return replace(self, rate_hz=rate_hz, values=values, edges=edges, shock_spans=spans)


def pool(
    recordings: Recording | Iterable[Recording],
    *,
    axis: Axis = None,
    model: Model | None = None,
    standstill_g: float | None = None,
    idling: bool = True,
) -> PooledRide:
    """Find each recording's vertical (or `axis`) and shocks, and join all that was in motion.

    The rate is the lowest of the recordings'. `model` is a shock detector from `fit`. Seconds whose
    RMS stays under `standstill_g` are left out; by default that follows from the ride, and a speed
    channel is consulted too. Without `idling`, stops with the engine running are left out as well.
    """
    if standstill_g is not None and not 0 <= standstill_g < math.inf:
        raise InputError(f"the standstill level is {standstill_g:g}; it must be 0 g or more")
    given = [recordings] if isinstance(recordings, Recording) else recordings
    trips = [trip_of(recording, axis) for recording in given]
    if not trips:
        raise InputError("give at least one recording")
    name = trips[0].source if len(trips) == 1 else f"{len(trips)} recordings"
    if max(leg.levels_g.max() for trip in trips for leg in trip.legs) < DEAD_G:
        raise InputError(f"{name}: the acceleration never changes; pick another with --axis")
    motions, standstill_s, on_standstill = without_standstill(
        with_shocks(trips, model), standstill_g, idling=idling
    )
    if sum(motion.duration_s for motion in motions) < SHORTEST_RIDE_S:
        advice = "; lower the level with --standstill" if standstill_s else ""
        raise InputError(f"{name}: less than {SHORTEST_RIDE_S:g} s of motion{advice}")

    notes, rates = [*_notes_on(trips), *on_standstill], [motion.trip.rate_hz for motion in motions]
    rate_hz = min(rates)
    if max(rates) > rate_hz * (1 + SIMILAR_RATE):
        notes.append(
            f"The trips are pooled at their lowest rate, {number(rate_hz)} Hz, so what the faster "
            f"ones hold above {number(rate_hz / 2)} Hz is left out."
        )
        warn(notes[-1])
    sources, joined = tuple(trip.source for trip in trips), _joined(motions, rate_hz)
    return PooledRide(sources, trips[0].unit, rate_hz, *joined, standstill_s, tuple(notes))


def as_pooled(ride: Recording | Iterable[Recording] | PooledRide, axis: Axis) -> PooledRide:
    """`ride` itself if it is pooled already, else its recordings pooled with the defaults."""
    if not isinstance(ride, PooledRide):
        return pool(ride, axis=axis)
    if axis:
        raise InputError("the ride is pooled already; give the axis to pool()")
    return ride


def _notes_on(trips: Sequence[Trip]) -> list[str]:
    """What was assumed of all trips, then of single ones, as far as anyone would read it."""
    shared = [note for note in trips[0].assumptions if all(note in t.assumptions for t in trips)]
    single = [
        f"{Path(trip.source).name}: {note}"
        for trip in trips
        for note in trip.assumptions
        if note not in shared
    ]
    if len(single) > MOST_NOTES:
        single[MOST_NOTES:] = [f"And {len(single) - MOST_NOTES:,} more notes on single files."]
    return shared + single


def _joined(
    motions: Sequence[Motion], rate_hz: float
) -> tuple[FloatArray, IntArray, tuple[RideShock, ...], IntArray]:
    pieces, edges, shocks, spans = [], [0], [], []
    for motion in motions:
        trip, stretch, ends = motion.trip, motion.leg.stretch, (motion.start, motion.stop)
        pieces.append(resampled(stretch.values[slice(*ends)], trip.rate_hz, rate_hz) * trip.to_g)
        edges.append(edges[-1] + len(pieces[-1]))
        ends_s = (stretch.start_s + (end - 0.5) / trip.rate_hz for end in ends)
        ranks = (bisect_left(trip.shocks, time, key=attrgetter("peak_s")) for time in ends_s)
        for shock in trip.shocks[slice(*ranks)]:
            times = shock.start_s, shock.end_s, shock.peak_s
            shocks.append(RideShock(trip.source, *times, shock.peak * trip.to_g))
            first, last = ((time - stretch.start_s) * trip.rate_hz for time in times[:2])
            spans.append(np.interp([first, last + 1], ends, edges[-2:]))
    joined = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    return joined, np.array(edges), tuple(shocks), _whole_samples(np.reshape(spans, (-1, 2)))


def _whole_samples(spans: FloatArray) -> IntArray:
    """Spans widened to whole samples, so that none is empty."""
    return np.column_stack((np.floor(spans[:, 0] + 1e-6), np.ceil(spans[:, 1] - 1e-6))).astype(int)
