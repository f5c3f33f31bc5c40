"""Blocks of sensor readings as channels, in order of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.units import conversion
from unshaken.formats.options import Options, selects
from unshaken.live.intake.clock import Clock
from unshaken.live.intake.ordering import Ordering
from unshaken.live.intake.rows import Block, Rows, Signal
from unshaken.live.intake.timeline import Timeline
from unshaken.live.limits import MAX_CHANNELS, MAX_NAME
from unshaken.live.tally import Tally

# Routes are remembered by their signals, which ever new devices would pile up.
_MOST_ROUTED_LETTERS, _LETTERS_A_SIGNAL = 4 * MAX_CHANNELS * MAX_NAME, 100


class Samples(NamedTuple):
    """A row per time on the timeline and a column per signal. `clock` names their time."""

    clock: str
    signals: tuple[Signal, ...]
    times_s: FloatArray
    values: FloatArray


@dataclass(eq=False)
class _Table:
    """Signals that have always come together, and so share a time base as a file's columns do."""

    name: str
    signals: tuple[Signal, ...]
    clock: Clock
    ordering: Ordering
    arrived: list[Rows] = field(default_factory=list)

    def only(self, columns: Sequence[int]) -> "_Table":
        signals = tuple(self.signals[column] for column in columns)
        arrived = [rows.only(columns) for rows in self.arrived]
        clock, ordering = self.clock.only(columns), self.ordering.only(columns)
        return _Table(self.name, signals, clock, ordering, arrived)


class _Route(NamedTuple):
    """Which columns of a block go to a table, and what turns them into its units."""

    table: _Table
    columns: list[int]
    factors: FloatArray


class Signals:
    def __init__(
        self, options: Options, timeline: Timeline, tally: Tally, *, lateness_s: float
    ) -> None:
        self._options, self._timeline, self._tally = options, timeline, tally
        self._lateness_s = lateness_s
        self._tables: list[_Table] = []
        self._homes: dict[str, _Table] = {}
        self._routes: dict[tuple[Signal, ...], tuple[list[_Route], int]] = {}
        self._routed_letters = 0

    @property
    def batch_s(self) -> float:
        return max((table.clock.batch_s for table in self._tables), default=0.0)

    def add(self, block: Block) -> None:
        routes, refused = self._routes.get(block.signals) or self._find_routes(block)
        if refused:
            cause = f"such as {block.signals[-1].name[:MAX_NAME]!r}; choose with --channels"
            self._tally.add("over_limit", refused * len(block.rows), cause)
        for table, columns, factors in routes:
            if (table.clock.stamping.name is None) != (block.stamping.name is None):
                self._tally.add("mistimed", len(columns) * len(block.rows))
            else:
                values = block.rows.values[:, columns] * factors
                table.arrived.append(replace(block.rows, values=values))

    def release(self, wall_s: float, *, ended: bool) -> list[Samples]:
        released = []
        for table in self._tables:
            arrived, table.arrived = table.arrived, []
            placed = table.clock.place(arrived, width=len(table.signals), ended=ended)
            rows = table.ordering.release(placed, math.inf if ended else wall_s)
            if rows is not None:
                present = np.isfinite(rows.values)
                self._tally.add("values", count := np.count_nonzero(present))
                self._tally.add("missing", present.size - count)
                values = rows.values if present.all() else np.where(present, rows.values, np.nan)
                released.append(Samples(table.name, table.signals, rows.stamps, values))
        return released

    def _find_routes(self, block: Block) -> tuple[list[_Route], int]:
        """Also how many of the block's signals are past the limits."""
        places = {s.name: p for p, s in enumerate(block.signals) if self._options.wants(s.name)}
        new = [block.signals[place] for name, place in places.items() if name not in self._homes]
        fitting = [s for s in new if max(len(s.name), len(s.unit or "")) <= MAX_NAME]
        admitted = fitting[: MAX_CHANNELS - len(self._homes)]
        if admitted:
            self._open(block, tuple(map(self._with_unit, admitted)))
        routes = []
        for table in dict.fromkeys(self._homes[name] for name in places if name in self._homes):
            present = [n for n, signal in enumerate(table.signals) if signal.name in places]
            part = table if len(present) == len(table.signals) else self._split(table, present)
            columns = [places[signal.name] for signal in part.signals]
            factors = map(self._factor, (block.signals[c] for c in columns), part.signals)
            routes.append(_Route(part, columns, np.array(list(factors))))
        self._routed_letters += sum(
            _LETTERS_A_SIGNAL + len(signal.name) + len(signal.unit or "")
            for signal in block.signals
        )
        if self._routed_letters > _MOST_ROUTED_LETTERS:
            self._routes, self._routed_letters = {}, 0
        self._routes[block.signals] = routes, len(new) - len(admitted)
        return self._routes[block.signals]

    def _open(self, block: Block, signals: tuple[Signal, ...]) -> None:
        name = block.stamping.name or "time"
        is_alone = len(signals) == 1 and " of " not in name and bool(block.stamping.sender)
        if is_alone or any(table.name == name for table in self._tables):
            name = f"{name} of {signals[0].name}"
        clock = Clock(block.stamping, self._timeline, self._tally)
        ordering = Ordering(self._lateness_s, self._tally)
        self._house(_Table(name, signals, clock, ordering))

    def _split(self, table: _Table, present: list[int]) -> _Table:
        """A field that a message leaves out is not missing: it comes at its own pace."""
        part = table.only(present)
        rest = table.only(sorted(set(range(len(table.signals))) - set(present)))
        rest.name = f"{table.clock.stamping.name or 'time'} of {rest.signals[0].name}"
        self._tables.remove(table)
        self._routes.clear()
        self._house(part)
        self._house(rest)
        return part

    def _house(self, table: _Table) -> None:
        self._tables.append(table)
        self._homes |= {signal.name: table for signal in table.signals}

    def _with_unit(self, signal: Signal) -> Signal:
        given = self._options.units
        named = (unit for name, unit in given.items() if name and selects(name, signal.name))
        return signal._replace(unit=next(named, signal.unit or given.get("")) or None)

    def _factor(self, sent: Signal, known: Signal) -> float:
        """A channel keeps its first unit. Readings in one that does not convert are missing."""
        unit = self._with_unit(sent).unit
        factor = conversion(unit, known.unit) if unit and known.unit else 1.0
        if factor != 1:
            fate = "converted" if factor else "left out"
            self._tally.note(f"{known.name} began in {known.unit}; readings in {unit} are {fate}.")
        return factor or math.nan
