"""Gaps and disorder in one clock."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.findings import Fault, FaultKind
from unshaken.core.timebase import TimeBase
from unshaken.core.wording import counted, duration
from unshaken.faults.continuity.bouts import JOIN_STEPS, Bout, Bouts
from unshaken.faults.traits import Traits

# Channels may stop this share of the log before the others, up to this long, with no finding.
_WIND_DOWN_SHARE, _LONGEST_WIND_DOWN_S = 0.05, 180.0


class ClockWatch:
    def __init__(self, time: TimeBase, pace: Traits) -> None:
        self.name, self.pace, self.start_s = time.name, pace, time.start_s
        self.affected: tuple[str, ...] = ()
        # The last step is judged only once the next stamp has shown whether it was a stray.
        self._tail = np.empty(0)
        self._bouts = tuple(Bouts(JOIN_STEPS * pace.step_s) for _ in range(4))
        self._gaps, self._backward, self._strays, self._repeated = self._bouts

    @property
    def last_s(self) -> float:
        return float(self._tail[-1])

    @property
    def open(self) -> list[Fault]:
        return self._faults([bouts.found for bouts in self._bouts])

    def update(self, time: TimeBase) -> None:
        if time.step_s and time.step_s <= self.pace.patience_s and time.count > 4:
            self._scan(time.at(np.arange(3)))
            self._tail = time.at(np.arange(time.count - 2, time.count))
        else:
            self._scan(time.seconds)

    def close(self, *, ended: bool) -> list[Fault]:
        if ended:
            self._note(self._tail)
        return self._faults([b.close(math.inf if ended else self._tail[0]) for b in self._bouts])

    def stopped_early(self, start_s: float, end_s: float) -> Iterator[Fault]:
        """A dropout, if the clock stopped long before the end of the whole log."""
        allowed_s = min(_WIND_DOWN_SHARE * (end_s - start_s), _LONGEST_WIND_DOWN_S)
        if end_s - self.last_s > max(10 * self.pace.patience_s, allowed_s):
            early = f"The readings stop {duration(end_s - self.last_s)} before the log does"
            bout = Bout(self.last_s, end_s, 1, 0, 0)
            yield self._fault("dropout", bout, f"{early}; {self._usual}.")

    @property
    def _usual(self) -> str:
        return f"it usually writes every {duration(self.pace.step_s)}"

    def _scan(self, new: FloatArray) -> None:
        seconds, patience_s = np.concatenate((self._tail, new)), self.pace.patience_s
        steps = seconds[1:] - seconds[:-1]
        if len(steps) and not 0 < steps.min() <= steps.max() <= patience_s:
            leaps = np.flatnonzero(np.abs(steps[:-1]) > patience_s)
            across, turns = seconds[leaps + 2] - seconds[leaps], steps[leaps] * steps[leaps + 1] < 0
            leaps = leaps[(across > 0) & (across <= patience_s) & turns]
            self._strays.add(seconds[leaps], seconds[leaps + 2], np.abs(steps[leaps]))
            seconds[leaps + 1] = (seconds[leaps] + seconds[leaps + 2]) / 2
            self._note(seconds[:-1])
        self._tail = seconds[-2:].copy()

    def _note(self, seconds: FloatArray) -> None:
        steps = np.diff(seconds)
        odd = np.flatnonzero((steps <= 0) | (steps > self.pace.patience_s))
        before, after, steps = seconds[odd], seconds[odd + 1], steps[odd]
        self._gaps.add(before[steps > 0], after[steps > 0], steps[steps > 0])
        self._backward.add(after[steps < 0], before[steps < 0], -steps[steps < 0])
        self._repeated.add(before[steps == 0], after[steps == 0], steps[steps == 0])

    def _faults(self, bouts: Sequence[list[Bout]]) -> list[Fault]:
        (gaps, backward, strays, repeated), found = bouts, []
        for bout in gaps:
            often = f"{bout.count:,} times, for {duration(bout.total)} in all"
            paused = often if bout.count > 1 else f"for {duration(bout.total)}"
            found.append(self._fault("dropout", bout, f"The log pauses {paused}; {self._usual}."))
        for bout in backward:
            often = f"{bout.count:,} times, by up to" if bout.count > 1 else "by"
            said = f"Time runs backwards {often} {duration(bout.worst)}."
            found.append(self._fault("timing", bout, said))
        for bout in strays:
            stamps, worst = counted(bout.count, "timestamp"), duration(bout.worst)
            said = f"The clock has {stamps} out of line, by up to {worst}."
            found.append(self._fault("timing", bout, said))
        for bout in repeated:
            said = f"The time of the row before is repeated in {counted(bout.count, 'row')}."
            found.append(self._fault("timing", bout, said))
        return found

    def _fault(self, kind: FaultKind, bout: Bout, evidence: str) -> Fault:
        return Fault(self.name, kind, bout.start_s, bout.end_s, 1.0, evidence, None, self.affected)
