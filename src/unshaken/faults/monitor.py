"""Judging samples as they arrive, and keeping all that is found for one result."""

from collections.abc import Mapping
from dataclasses import replace

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault, Findings, Forecast, NotEvaluated
from unshaken.core.recording import Recording
from unshaken.core.tape import copied
from unshaken.core.threads import one_thread_per_product
from unshaken.faults.default.model import FaultModel
from unshaken.faults.following import Follower
from unshaken.faults.results import FaultResult, SensorLimits, SensorReview


class Monitor:
    """Feed it chunks in order of time with `update`, then call `finish`.

    Times must run on from chunk to chunk. The result equals that of `detect` on the whole log
    with the same model. Memory grows only with the findings, unless `traces` asks for each
    sensor's `expected` readings. For a stream without end there is `unshaken.Watch`.

    >>> monitor = Monitor(model)
    >>> for chunk in chunks:
    ...     alert(monitor.update(chunk))
    >>> result = monitor.finish()
    """

    def __init__(
        self,
        model: FaultModel,
        *,
        limits: Mapping[str, SensorLimits] | None = None,
        traces: bool = False,
    ) -> None:
        self._follower = Follower(model, limits or {}, traces=traces)
        self._source, self._has_ended = "", False
        self._closed: list[Fault] = []
        self._unfamiliar: list[NotEvaluated] = []
        self._announced: set[tuple[str, float]] = set()

    @property
    def look_ahead_s(self) -> float:
        """The longest that a reading waits for its final verdict; `provisional` does not wait."""
        return max((lane.look_ahead_s for lane in self._follower.lanes), default=0)

    def update(self, chunk: Recording) -> list[Fault]:
        """Take more samples, and return the faults that are new. Their ends may still move."""
        kept = chunk.with_channels(copied(chunk))
        closed, still_open = self._advance(kept, ended=False), self._follower.open
        found = [*map(self._follower.sized, closed), *still_open]
        new = [fault for fault in found if (fault.channel, fault.start_s) not in self._announced]
        self._announced = {(fault.channel, fault.start_s) for fault in still_open}
        return _in_order(new)

    def provisional(self) -> list[Fault]:
        """The faults among the latest samples, which later ones may still overturn."""
        with one_thread_per_product():
            pending = [block for lane in self._follower.lanes for block in lane.pending()]
        return [self._follower.sized(fault) for block in pending for fault in block.faults]

    def finish(self, chunk: Recording | None = None) -> FaultResult:
        """Judge what is left, after taking a last `chunk`, and return all findings."""
        if not self._has_ended:
            self._advance(chunk, ended=True)
        follower, limits = self._follower, self._follower.limits
        with one_thread_per_product():
            forecasts = [made for lane in follower.lanes for made in lane.forecasts(limits)]
        misread = [fault for fault in self._closed if fault.misreads]
        reviews = {
            review.channel: review
            for lane in follower.lanes
            for review in lane.reviews(limits, misread, forecasts)
        }
        judged = filter(follower.is_judged, follower.units)
        return FaultResult(
            self._source,
            Findings(Fault, _in_order(list(map(follower.sized, self._closed)))),
            Findings(Forecast, forecasts),
            tuple(self._as_logged(reviews[name]) for name in judged),
            (*follower.unjudged(), *sorted(self._unfamiliar, key=lambda e: e.channel or "")),
            tuple(follower.conversions()),
        )

    def _advance(self, chunk: Recording | None, *, ended: bool) -> list[Fault]:
        if chunk is not None:
            self._source = self._source or chunk.source
            self._follower.take(chunk)
        faults, unfamiliar = self._follower.advance(ended=ended)
        self._has_ended = ended
        self._closed += faults
        self._unfamiliar += unfamiliar
        return faults

    def _as_logged(self, review: SensorReview) -> SensorReview:
        factor, units = self._follower.factor(review.channel), self._follower.units

        def converted(trace: Channel | None) -> Channel | None:
            if trace is None:
                return None
            values = trace.values if factor == 1 else trace.values * factor
            return replace(trace, values=values, unit=units[review.channel])

        return replace(
            review,
            vouched_by=tuple(name for name in review.vouched_by if name in units),
            expected=converted(review.expected),
            spread=converted(review.spread),
            limit=review.limit and review.limit * factor,
        )


def _in_order(faults: list[Fault]) -> list[Fault]:
    return sorted(faults, key=lambda fault: (fault.start_s, fault.channel))
