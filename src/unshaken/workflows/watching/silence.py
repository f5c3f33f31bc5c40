"""Noticing that a clock has stopped, without waiting for its next stamp."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault
from unshaken.core.tape import Sorter
from unshaken.core.wording import duration
from unshaken.faults.default.feed import LAG_S
from unshaken.faults.traits import Traits

# Networks stall, and devices send in batches, of which this many may be missing.
LEAST_SILENCE_S, _BATCHES, _LONGEST_BATCH_S = 2.0, 2, 15.0
# Where no pace has been learned, a silence is this many times the mean step.
_STEPS, _FEWEST_ROWS = 10, 10


@dataclass
class _Pulse:
    """One clock, whose last rows came `lag_s` late.

    Its `silence` is reported until the stamps after it have shown the gap to the detector.
    """

    name: str
    first_s: float
    last_s: float = -math.inf
    batch_s: float = 0.0
    lag_s: float = 0.0
    rows: int = 0
    affected: tuple[str, ...] = ()
    silence: Fault | None = None
    rows_before: int = 0


class Silences:
    """`now_s` is the latest time that anybody has told."""

    def __init__(self) -> None:
        self.now_s = -math.inf
        self._sorter, self._pulses = Sorter(), dict[int, _Pulse]()

    def take(self, channels: Iterable[Channel], now_s: float | None) -> None:
        heard = self._sorter.sort(channels)
        for table, time, given in heard:
            pulse = self._pulses.setdefault(table, _Pulse(time.name, time.start_s))
            pulse.last_s, pulse.rows = float(time.at(time.count - 1)), pulse.rows + time.count
            pulse.batch_s = min(pulse.last_s - time.start_s, _LONGEST_BATCH_S)
            if len(given) != len(pulse.affected):
                pulse.affected = tuple(channel.name for channel in given)
        latest_s = max((pulse.last_s for pulse in self._pulses.values()), default=-math.inf)
        self.now_s = max(latest_s, -math.inf if now_s is None else now_s)
        for pulse in (self._pulses[rows.table] for rows in heard):
            pulse.lag_s = min(self.now_s - pulse.last_s, LAG_S)

    def dropouts(self, sensors: Mapping[str, Traits]) -> list[Fault]:
        """Of the clocks of `sensors`, or of all clocks while there is none."""
        for pulse in self._pulses.values():
            overdue_s = self.now_s - pulse.last_s - pulse.lag_s
            if overdue_s > LEAST_SILENCE_S and overdue_s > _patience_s(pulse, sensors):
                said = f"No reading for {duration(self.now_s - pulse.last_s)}."
                span_s = pulse.last_s, self.now_s
                pulse.silence = Fault(pulse.name, "dropout", *span_s, 1, said, None, pulse.affected)
                pulse.rows_before = pulse.rows
            elif pulse.rows > pulse.rows_before + 1:
                pulse.silence = None
        return [pulse.silence for pulse in self._pulses.values() if pulse.silence]


def _patience_s(pulse: _Pulse, sensors: Mapping[str, Traits]) -> float:
    learned = [sensors[name].patience_s for name in pulse.affected if name in sensors]
    if not learned and not sensors and pulse.rows >= _FEWEST_ROWS:
        learned = [_STEPS * (pulse.last_s - pulse.first_s) / pulse.rows]
    return max(min(learned, default=math.inf), _BATCHES * pulse.batch_s)
