"""A recording that grows at one end and is forgotten at the other."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from unshaken.core.arrays import FloatArray, as_signal
from unshaken.core.channel import Channel
from unshaken.core.timebase import TimeBase

# A full store grows by this factor: doubling would hold twice what a fast stream needs.
_GROWTH = 1.25
# After a drop, room is kept for as much as had gathered, up to this many times what is left.
_MOST_ROOM = 6


def copied(channels: Iterable[Channel]) -> list[Channel]:
    """Safe to keep while the caller fills its buffers again. Those of one clock still share it."""
    times: dict[TimeBase | None, TimeBase | None] = {None: None}
    copies = []
    for channel in channels:
        if (time := channel.time) is not None and time not in times:
            stamps = time.stamps if time.stamps is None else as_signal(time.stamps.copy())
            times[time] = replace(time, stamps=stamps)
        copies.append(
            Channel(channel.name, channel.values.copy(), channel.unit, times[time], channel.role)
        )
    return copies


class Backlog:
    """An array to append to and drop from, in constant time per value. Its views stay valid.

    The first array is kept as it is, so a whole file is never copied; see `copied`.
    """

    def __init__(self, values: FloatArray | None = None) -> None:
        self._store = np.empty(0) if values is None else values
        self._first, self._stop, self._gathered = 0, len(self._store), 0

    @property
    def values(self) -> FloatArray:
        return self._store[self._first : self._stop]

    def append(self, values: FloatArray) -> None:
        if self._first == self._stop:
            self._store, self._first, self._stop = values, 0, len(values)
        elif count := len(values):
            if self._stop + count > len(self._store):
                self._move(math.ceil(_GROWTH * len(self)) + count)
            self._store[self._stop : self._stop + count] = values
            self._stop += count
            self._gathered = len(self)

    def drop(self, count: int) -> None:
        self._first = min(self._first + count, self._stop)
        if self._first > len(self):
            expected = min(max(self._gathered, len(self)), _MOST_ROOM * len(self))
            self._move(math.ceil(_GROWTH * expected))

    def _move(self, size: int) -> None:
        store, count = np.empty(size), len(self)
        store[:count] = self.values
        self._store, self._first, self._stop = store, 0, count

    def __len__(self) -> int:
        return self._stop - self._first


class Rows(NamedTuple):
    """The part of a chunk that belongs to the table with the number `table`."""

    table: int
    time: TimeBase
    channels: list[Channel]


class Sorter:
    """Tells, from chunk to chunk, which channels form a table by sharing a clock.

    A member that a chunk leaves out is NaN in its rows, as it would be in a file. One that comes
    on another clock than its fellows leaves them.
    """

    def __init__(self) -> None:
        self._table_of: dict[str, int] = {}
        self._members: list[dict[str, Channel]] = []

    def sort(self, channels: Iterable[Channel]) -> list[Rows]:
        found: dict[int, Rows] = {}
        strangers: list[tuple[TimeBase, Channel]] = []
        for channel in channels:
            if (time := channel.time) is None or not time.count:
                continue
            table = self._table_of.get(channel.name)
            if table is not None and table not in found:
                found[table] = Rows(table, time, [])
            if table is not None and found[table].time is time:
                found[table].channels.append(channel)
            else:
                strangers.append((time, channel))
        for time, channel in strangers:
            self._enrol(channel, time, found)
        for table, time, given in found.values():
            if len(given) < len(members := self._members[table]):
                named, blank = {c.name: c for c in given}, np.full(time.count, np.nan)
                given[:] = (
                    named[name] if name in named else replace(like, values=blank, time=time)
                    for name, like in members.items()
                )
        return list(found.values())

    def _enrol(self, channel: Channel, time: TimeBase, found: dict[int, Rows]) -> None:
        if channel.name in self._table_of:
            del self._members[self._table_of[channel.name]][channel.name]
        table = next((rows.table for rows in found.values() if rows.time is time), None)
        if table is None:
            table = len(self._members)
            self._members.append({})
            found[table] = Rows(table, time, [])
        found[table].channels.append(channel)
        self._table_of[channel.name] = table
        self._members[table][channel.name] = replace(channel, values=np.empty(0), time=None)


class Table:
    """The rows of one clock from the row `dropped` on. `latest_s` is the latest ever stamped."""

    def __init__(self) -> None:
        self.dropped, self.latest_s = 0, -math.inf
        self.time = TimeBase.stamped([])
        self.columns: dict[str, Backlog] = {}
        self._like: dict[str, Channel] = {}
        self._stamps = Backlog()

    @property
    def received(self) -> int:
        return self.dropped + len(self)

    def append(self, time: TimeBase, channels: Iterable[Channel]) -> None:
        for channel in channels:
            if channel.name not in self.columns:
                self.columns[channel.name] = Backlog(np.full(len(self), np.nan))
                self._like[channel.name] = replace(channel, values=np.empty(0), time=None)
            self.columns[channel.name].append(channel.values)
        self.latest_s = max(self.latest_s, time.end_s)
        if len(self):
            self._stamped().append(time.seconds)
            self._restamp()
        else:
            self.time = time

    def drop(self, rows: int) -> None:
        if rows := min(rows, len(self)):
            for backlog in (self._stamped(), *self.columns.values()):
                backlog.drop(rows)
            self.dropped += rows
            self._restamp()

    def channels(self, rows: slice | None = None) -> list[Channel]:
        """Views of what is held, or of some `rows` of it."""
        time = self.time if rows is None else self.time.sliced(rows)
        return [
            replace(self._like[name], values=column.values[rows or slice(None)], time=time)
            for name, column in self.columns.items()
        ]

    def _stamped(self) -> Backlog:
        """Stamps are spelt out only for a stream, since an even file needs none."""
        if len(self._stamps) != len(self):
            self._stamps = Backlog(self.time.seconds)
        return self._stamps

    def _restamp(self) -> None:
        stamps = self._stamps.values
        start_s = float(stamps[0]) if len(stamps) else self.latest_s
        self.time = TimeBase(len(stamps), start_s, None, stamps, self.time.name)

    def __len__(self) -> int:
        return self.time.count


class Tape:
    """Chunks joined into tables. What it holds does not depend on how they were cut."""

    def __init__(self) -> None:
        self.tables: list[Table] = []
        self.table_of: dict[str, Table] = {}
        self._sorter = Sorter()

    def append(self, channels: Iterable[Channel]) -> None:
        parts = self._sorter.sort(channels)
        for number, _, given in parts:
            if number == len(self.tables):
                self.tables.append(Table())
            if (names := [channel.name for channel in given]) != list(self.tables[number].columns):
                self._seat(names, self.tables[number])
        for number, time, given in parts:
            self.tables[number].append(time, given)

    def channels(self) -> list[Channel]:
        return [channel for table in self.tables for channel in table.channels()]

    def _seat(self, names: list[str], table: Table) -> None:
        """Channels that leave for a new table take their past along."""
        moved = [name for name in names if self.table_of.get(name, table) is not table]
        if moved and not table.received:
            old = self.table_of[moved[0]]
            table.append(old.time, (c for c in old.channels() if c.name in moved))
        for name in moved:
            del self.table_of[name].columns[name]
        self.table_of |= dict.fromkeys(names, table)
