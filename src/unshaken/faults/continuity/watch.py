"""Watching all the clocks and sensors of a log, chunk by chunk."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from unshaken.core.channel import Channel
from unshaken.core.findings import Fault
from unshaken.core.tape import Rows, Sorter
from unshaken.faults.continuity.blanks import BlankWatch
from unshaken.faults.continuity.bouts import JOIN_STEPS, Bout
from unshaken.faults.continuity.clocks import ClockWatch
from unshaken.faults.traits import Traits

# A polling logger fills its first rows one column at a time.
_START_UP_ROWS = 50


class Continuity:
    """Watches the given sensors and their clocks. A clock of status messages alone has no pace."""

    def __init__(self, sensors: Sequence[Traits]) -> None:
        self._sensors = {traits.name: traits for traits in sensors}
        self._sorter = Sorter()
        self._so_far: dict[int, Bout] = {}
        self._clocks: dict[int, ClockWatch] = {}
        self._blanks: dict[str, BlankWatch] = {}
        self._waiting: list[Fault] = []

    @property
    def open(self) -> list[Fault]:
        """The faults that may still grow."""
        of_clocks = [*self._waiting, *(f for clock in self._clocks.values() for f in clock.open)]
        blanks = (f for watch in self._blanks.values() if watch.is_troubled for f in watch.open)
        return [*map(_as_one, self._together(of_clocks)), *blanks]

    def has_read(self, name: str) -> bool:
        return name in self._blanks and self._blanks[name].has_read

    def is_blank(self, name: str) -> bool:
        return name in self._blanks and self._blanks[name].is_blank

    def update(self, chunk: Iterable[Channel]) -> None:
        for rows in self._sorter.sort(chunk):
            self._watch_clock(rows)
            before, last_s = self._so_far.get(rows.table), float(rows.time.at(rows.time.count - 1))
            for channel in rows.channels:
                if channel.name not in self._blanks and channel.name in self._sensors:
                    traits = self._sensors[channel.name]
                    self._blanks[channel.name] = BlankWatch(traits, _START_UP_ROWS, before)
                if channel.name in self._blanks:
                    self._blanks[channel.name].update(channel, last_s)
            start_s, count = (before.start_s, before.total) if before else (rows.time.start_s, 0)
            self._so_far[rows.table] = Bout(start_s, last_s, 1, count + rows.time.count, 0)

    def adopt(self, sensors: Sequence[Traits], recent: Iterable[Channel]) -> None:
        """Go on with other traits. New sensors are watched from their start in `recent`."""
        self._sensors |= {traits.name: traits for traits in sensors}
        for name, watch in self._blanks.items():
            watch.traits = self._sensors[name]
        for rows in self._sorter.sort(recent):
            if rows.table in self._clocks:
                self._pace(rows)
            else:
                self._watch_clock(rows)
            for channel in rows.channels:
                if channel.name not in self._blanks and channel.name in self._sensors:
                    watch = BlankWatch(self._sensors[channel.name], math.inf, None)
                    watch.update(channel, rows.time.end_s)
                    self._blanks[channel.name] = watch

    def close(self, *, ended: bool) -> list[Fault]:
        """Take out the faults that can grow no more."""
        clocks = self._clocks.values()
        self._waiting += [fault for clock in clocks for fault in clock.close(ended=ended)]
        now_s, closed = max((clock.last_s for clock in clocks), default=0), []
        if ended:
            start_s = min((clock.start_s for clock in clocks), default=0)
            self._waiting += [f for clock in clocks for f in clock.stopped_early(start_s, now_s)]
        if self._waiting:
            waiting, self._waiting = set(self._waiting), []
            for group in self._together([*waiting, *(f for clock in clocks for f in clock.open)]):
                is_past = now_s > max(f.end_s for f in group) + 2 * self._slack_s(group[0].channel)
                if waiting.issuperset(group) and (ended or is_past):
                    closed.append(_as_one(group))
                else:
                    self._waiting += filter(waiting.__contains__, group)
        troubled = (watch for watch in self._blanks.values() if watch.is_troubled)
        return closed + [fault for watch in troubled for fault in watch.close(ended=ended)]

    def _watch_clock(self, rows: Rows) -> None:
        clock = self._clocks.get(rows.table)
        if clock is None or len(clock.affected) != len(rows.channels):
            self._pace(rows)
        if rows.table in self._clocks:
            self._clocks[rows.table].update(rows.time)

    def _pace(self, rows: Rows) -> None:
        """A clock keeps the pace of its most punctual sensor."""
        names = tuple(channel.name for channel in rows.channels)
        if sensors := [self._sensors[name] for name in names if name in self._sensors]:
            pace = min(sensors, key=lambda traits: traits.patience_s)
            clock = self._clocks.setdefault(rows.table, ClockWatch(rows.time, pace))
            clock.pace, clock.affected = pace, names

    def _slack_s(self, name: str) -> float:
        """How far apart the ends of two faults of clocks called `name` may be, if they are one."""
        steps_s = [clock.pace.step_s for clock in self._clocks.values() if clock.name == name]
        return JOIN_STEPS * max(steps_s) if len(steps_s) > 1 else -math.inf

    def _together(self, faults: list[Fault]) -> list[list[Fault]]:
        """Clocks of one name that fail and recover together are one finding."""
        groups: list[list[Fault]] = []
        for fault in sorted(faults, key=lambda f: (f.channel, f.kind, f.start_s, f.affected)):
            last = _as_one(groups[-1]) if groups else None
            if (
                last
                and (last.channel, last.kind) == (fault.channel, fault.kind)
                and fault.start_s <= last.end_s
                and abs(fault.end_s - last.end_s) <= self._slack_s(fault.channel)
                and not set(fault.affected) & set(last.affected)
            ):
                groups[-1].append(fault)
            else:
                groups.append([fault])
        return groups


def _as_one(group: list[Fault]) -> Fault:
    affected = tuple(name for fault in group for name in fault.affected)
    return replace(group[0], end_s=max(fault.end_s for fault in group), affected=affected)
