"""As much of a stream's past as learning needs: its latest rows, and a few telling pieces."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault
from unshaken.core.tape import Table, Tape, copied
from unshaken.faults.default.lanes import SHORTEST_TICK_S
from unshaken.faults.screening import MIN_SAMPLES

# The latest rows cover all that awaits its verdict. Older ones leave a piece at a time.
_RECENT_TICKS, _PIECE_TICKS = 1400, 700
# A model of a log learns from about this many ticks.
_ENOUGH_TICKS = 6000
# A clock that goes back further than this was reset.
_RESET_S = 60.0
_MOST_PIECES, _MOST_VALUES = 7, 1 << 23


class History:
    """A piece is kept only if it was learned from. Then `faults` are blanked out of it."""

    def __init__(self, least_s: float) -> None:
        self.faults: list[Fault] = []
        self._least_s, self._recent = least_s, Tape()
        self._pieces: dict[Table, list[list[Channel]]] = defaultdict(list)
        self._learned: dict[Table, int] = defaultdict(int)
        self._began_s: dict[Table, float] = {}
        self._trim_at_s = -math.inf

    @property
    def latest_s(self) -> float:
        return max((table.latest_s for table in self._recent.tables), default=-math.inf)

    @property
    def is_young(self) -> bool:
        """Whether the busiest clock has given less than a model would learn from."""
        return bool(self._recent.tables) and all(map(self._is_young, self._recent.tables))

    @property
    def has_doubled(self) -> bool:
        """Whether a young clock has given twice the rows that were learned from."""
        return any(
            table.received >= max(2 * count, MIN_SAMPLES) and self._is_young(table)
            for table, count in self._learned.items()
        )

    def is_scant(self, name: str) -> bool:
        tables = self._recent.table_of
        return name not in tables or self._learned.get(tables[name], 0) < MIN_SAMPLES

    def append(self, channels: Iterable[Channel]) -> None:
        self._recent.append(channels)
        for table in self._recent.tables[len(self._began_s) :]:
            self._began_s[table] = table.time.start_s

    def split_at_reset(self, channels: Sequence[Channel]) -> tuple[list[Channel], ...]:
        """The rows before and after a clock was reset, or nothing if none was."""
        for time, name in {c.require_time(): c.name for c in channels}.items():
            table = self._recent.table_of.get(name)
            latest_s = max(table.latest_s if table else -math.inf, time.start_s)
            if time.at(time.count - 1) < latest_s - _RESET_S:
                row = int(np.argmax(time.seconds < latest_s - _RESET_S))
                own, rest = (
                    [c for c in channels if (c.time is time) == on] for on in (True, False)
                )
                return _cut(own, slice(row)), [*_cut(own, slice(row, None)), *rest]
        return ()

    def recall(self, lasting: Sequence[Fault]) -> tuple[list[Channel], ...]:
        """All that is kept; the same without faults, those `lasting` too; and the latest rows."""
        whole = Tape()
        for table in self._recent.tables:
            self._learned[table] = table.received
            for piece in (*self._pieces[table], table.channels()):
                whole.append(channel for channel in piece if channel.name in table.columns)
        logged, faults = whole.channels(), [*self.faults, *lasting]
        return logged, [_blanked(channel, faults) for channel in logged], self._recent.channels()

    def trim(self, ticks_s: Mapping[str, float], lasting: Callable[[], list[Fault]]) -> None:
        """Let old rows go. `ticks_s` holds the tick of each sensor."""
        if 0 <= self.latest_s - self._trim_at_s < 1:
            return
        self._trim_at_s = self.latest_s
        for table in self._recent.tables:
            if len(table) > _RECENT_TICKS + _PIECE_TICKS:
                self._trim(table, ticks_s, lasting)
        oldest_s = {name: table.time.start_s for name, table in self._recent.table_of.items()}
        self.faults = [f for f in self.faults if f.end_s >= oldest_s.get(f.channel, math.inf)]

    def _trim(
        self, table: Table, ticks_s: Mapping[str, float], lasting: Callable[[], list[Fault]]
    ) -> None:
        # Rows are counted and not seconds, so that a pause pushes nothing out.
        step_s = 1 / (table.time.sliced(slice(-_PIECE_TICKS, None)).rate_hz or 1)
        tick_s = max(SHORTEST_TICK_S, step_s, *(ticks_s.get(name, 0) for name in table.columns))
        kept = max(_RECENT_TICKS * tick_s, 2 * self._least_s) / step_s
        rows = round(_PIECE_TICKS * tick_s / step_s)
        while len(table) > kept + rows:
            if table.dropped < self._learned[table]:
                self._keep(table, rows, [*self.faults, *lasting()])
            table.drop(rows)

    def _keep(self, table: Table, rows: int, faults: list[Fault]) -> None:
        pieces, copies = self._pieces[table], copied(table.channels(slice(rows)))
        pieces.append([_blanked(channel, faults) for channel in copies])
        affordable = _MOST_VALUES // (rows * len(self._recent.table_of))
        if len(pieces) > min(max(affordable, 1), _MOST_PIECES):
            del pieces[_dullest(pieces)]

    def _is_young(self, table: Table) -> bool:
        age_s = table.latest_s - self._began_s[table]
        return table.received < _ENOUGH_TICKS or age_s < _ENOUGH_TICKS * SHORTEST_TICK_S


def _cut(channels: list[Channel], rows: slice) -> list[Channel]:
    time = channels[0].require_time().sliced(rows)
    return [replace(c, values=c.values[rows], time=time) for c in channels if time.count]


def _blanked(channel: Channel, faults: Sequence[Fault]) -> Channel:
    own = [fault for fault in faults if fault.channel == channel.name]
    if not own:
        return channel
    values, time = channel.values.copy(), channel.require_time()
    for fault in own:
        values[time.between(fault.start_s, min(fault.end_s, time.end_s))] = np.nan
    return replace(channel, values=values)


def _dullest(pieces: list[list[Channel]]) -> int:
    """The piece without which the channels' ranges would shrink least; the oldest of equals."""
    loss = np.zeros(len(pieces))
    for name in (channel.name for channel in pieces[-1]):
        values = [np.concatenate([[], *(c.values for c in p if c.name == name)]) for p in pieces]
        highs = np.array([np.fmax.reduce(own, initial=-math.inf) for own in values])
        lows = np.array([np.fmin.reduce(own, initial=math.inf) for own in values])
        if 0 < (span := highs.max() - lows.min()) < math.inf:
            for ends in (highs, -lows):
                second, first = np.argsort(ends)[-2:]
                loss[first] += min((ends[first] - ends[second]) / span, 1)
    return int(loss.argmin())
