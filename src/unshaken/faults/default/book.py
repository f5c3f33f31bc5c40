"""Joining the pieces of faults that neighbouring stretches of a lane show."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from unshaken.core.findings import Fault, NotEvaluated
from unshaken.faults.default.episodes import FROZEN_KINDS
from unshaken.faults.default.judging import Judgement
from unshaken.faults.default.lanes import Lane

# Findings of one kind this close together are one. The halves keep rounding out of it.
_JOIN_TICKS, _SPELL_JOIN_TICKS = 12.5, 120.5


class Book:
    """Each sensor's faults, and its spells in an unfamiliar range, in order of time."""

    def __init__(self, lane: Lane) -> None:
        self.faults: dict[str, list[Fault]] = {traits.name: [] for traits in lane.sensors}
        self._spells: dict[str | None, list[NotEvaluated]] = {name: [] for name in self.faults}
        self._tick_s = lane.tick_s

    def record(self, judgement: Judgement) -> None:
        began_s = judgement.traces.seconds[0]
        for own, until_s in zip(self.faults.values(), judgement.frozen_until_s, strict=True):
            # Deep inside a long freeze, a block shows nothing that the sensor could be held to.
            was_frozen = own and own[-1].kind in FROZEN_KINDS
            if was_frozen and until_s and own[-1].end_s >= began_s - _JOIN_TICKS * self._tick_s:
                own[-1] = replace(own[-1], end_s=max(until_s, own[-1].end_s))
        for fault in sorted(judgement.faults, key=lambda fault: fault.start_s):
            own = self.faults[fault.channel]
            if own and self._continues(own[-1], fault, began_s):
                fault = _joined(own.pop(), fault)
            own.append(fault)
        for entry in judgement.unfamiliar:
            spells = self._spells[entry.channel]
            if spells and self._reaches(spells[-1], entry.start_s or 0):
                entry = replace(spells.pop(), end_s=entry.end_s)
            spells.append(entry)

    def close(self, judged_s: float) -> tuple[list[Fault], list[NotEvaluated]]:
        """Take out what nothing after `judged_s` can continue."""
        faults, spells = list[Fault](), list[NotEvaluated]()
        for own in filter(None, self.faults.values()):
            stop = len(own) - (judged_s - own[-1].end_s <= _JOIN_TICKS * self._tick_s)
            faults += own[:stop]
            del own[:stop]
        for entries in filter(None, self._spells.values()):
            stop = len(entries) - self._reaches(entries[-1], judged_s)
            spells += entries[:stop]
            del entries[:stop]
        return faults, spells

    def keep(self, wanted: Callable[[Fault], bool]) -> None:
        for own in filter(None, self.faults.values()):
            own[:] = filter(wanted, own)

    def _reaches(self, spell: NotEvaluated, at_s: float) -> bool:
        return at_s - (spell.end_s or 0) <= _SPELL_JOIN_TICKS * self._tick_s

    def _continues(self, earlier: Fault, later: Fault, border_s: float) -> bool:
        """Whether the two are alike and close, overlap, or are only cut apart by a border."""
        apart = (later.start_s - earlier.end_s) / self._tick_s
        at_border = abs(later.start_s - border_s) <= self._tick_s and apart <= _JOIN_TICKS / 4
        return apart <= 0 or at_border or (earlier.kind == later.kind and apart <= _JOIN_TICKS)

    def __iter__(self) -> Iterator[Fault]:
        return (fault for own in self.faults.values() for fault in own)


def _joined(earlier: Fault, later: Fault) -> Fault:
    if earlier.kind == later.kind:
        main = max(earlier, later, key=lambda fault: fault.size or 0)
    else:
        main = max(earlier, later, key=lambda fault: fault.end_s - fault.start_s)
    return replace(
        main,
        start_s=min(earlier.start_s, later.start_s),
        end_s=max(earlier.end_s, later.end_s),
        confidence=max(earlier.confidence, later.confidence),
    )
