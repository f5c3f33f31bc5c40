"""Choosing the time of a table's columns."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import BoolArray
from unshaken.core.units import require_unit
from unshaken.core.wording import number
from unshaken.formats.draft import Draft
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.clock_changes import run_on
from unshaken.formats.tables.clocks import Clock, as_clock, find_clocks
from unshaken.formats.tables.table import Column, Table
from unshaken.formats.tables.time_units import TICKS, guess_unit, usual_step
from unshaken.formats.tables.wall_clock import tie_to_wall_clock
from unshaken.formats.wording import listed

# Clocks within this share of the finest one count as equally fine.
_AS_FINE = 0.98
# Below this share of rows with a new stamp, a clock is too coarse for its table.
COARSE = 0.5
# A time that begins below this counts from the start that its file states.
_AT_THE_START_S = 1.0


@dataclass(frozen=True)
class Timed:
    """Columns and their time: `ticks` for the rows that are `known` (None: all)."""

    columns: list[Column]
    name: str = "time"
    ticks: NDArray[Any] | None = None
    tick_s: float = 1.0
    known: BoolArray | None = None
    newest_first: bool = False


def time_columns(table: Table, draft: Draft) -> list[Timed]:
    """Give the table's columns their time: one for all, or one for each group of columns."""
    if table.time_column and (known := as_clock(table.time_column, draft, chosen=True)):
        return [_timed(table, table.columns, [known], draft)]
    if draft.options.time is not None:
        chosen = _chosen(table, draft)
        return [_timed(table, table.columns, [chosen], draft)]
    clocks = find_clocks(table, table.columns, draft)
    groups = _groups(table, clocks) or [(table.columns, clocks)]
    return [_timed(table, columns, own, draft) for columns, own in groups]


def _chosen(table: Table, draft: Draft) -> Clock:
    wanted = draft.options.time or ""
    for spelling in (str, vocabulary.letters):
        for column in table.columns:
            names = (column.label, column.name, str(column.position))
            if spelling(wanted) and spelling(wanted) in map(spelling, names):
                found = find_clocks(table, table.columns, draft)
                clock = next((c for c in found if column in c.columns[1:]), None)
                clock = clock or as_clock(column, draft, chosen=True)
                if clock is None or not len(clock.ticks):
                    raise draft.error(f"--time {wanted!r} holds neither numbers nor dates")
                clock.direction = clock.direction or 1
                return clock
    names_found = listed(column.name for column in table.columns)
    raise draft.error(f"--time {wanted!r} is not a column; it has {names_found}")


def _groups(table: Table, clocks: list[Clock]) -> list[tuple[list[Column], list[Clock]]]:
    """Split a table that has a time column before each signal, or before each set of signals."""
    running = [
        c
        for c in clocks
        if c.direction or (c.likeness == vocabulary.THE_TIME and len(c.ticks) == 1)
    ]
    if len(running) < 2:
        return []
    in_clocks = {column for clock in running for column in clock.columns}
    signals = [c for c in table.columns if c not in in_clocks and not c.is_empty]
    starts = [clock.columns[0].position for clock in running]
    ends = [*starts[1:], np.inf][: len(starts)]
    leaders = [
        (clock, own)
        for clock, start, end in zip(running, starts, ends, strict=True)
        if (own := [column for column in signals if start < column.position < end])
    ]
    if len(leaders) < 2:
        return []
    stems = {re.sub(r"\d", "", vocabulary.letters(clock.name)) for clock, _ in leaders}
    lengths = [len(clock.ticks) for clock, _ in leaders]
    own_lengths = len(set(lengths)) > 1 and all(
        column.present.sum() <= length
        for (_, own), length in zip(leaders, lengths, strict=True)
        for column in own
    )
    alike = len({(len(own), c.tick_s, c.likeness) for c, own in leaders}) == 1 and starts[0] == 1
    if not (len(stems) == 1 or own_lengths or alike):
        return []
    # Columns before the first time column, such as a marker, and spare clocks go with the first.
    taken = {column for clock, own in leaders[1:] for column in (*clock.columns, *own)}
    rest = [column for column in table.columns if column not in taken]
    spare = [clock for clock in clocks if clock.columns[0] not in taken and clock.moments]
    first = (rest, list(dict.fromkeys([leaders[0][0], *spare])))
    for clock, _ in leaders:
        clock.direction = clock.direction or 1
    return [first, *(([*clock.columns, *own], [clock]) for clock, own in leaders[1:])]


def _timed(table: Table, columns: list[Column], clocks: list[Clock], draft: Draft) -> Timed:
    running = [clock for clock in clocks if clock.direction]
    clock = _best(table, running, draft)
    spare = [
        c
        for c in clocks
        if c.moments or (c.likeness == vocabulary.THE_TIME and c in running and clock)
    ]
    used = {column for each in (*spare, *([clock] if clock else [])) for column in each.columns}
    signals = [column for column in columns if column not in used]
    for other in spare:
        if other is not clock:
            draft.skip(other.name, "further times" if clock else "times that do not advance")
    dated = next((c for c in clocks if c.moments and not c.moments.elapsed and len(c.ticks)), None)
    if clock is None or (table.rate_hz and clock.fineness < COARSE and not draft.options.time):
        if dated and dated.moments and (moment := dated.moments.wall_clock(int(dated.ticks[0]))):
            draft.timeline.set_wall_clock(moment)
        for still in clocks:
            if still.likeness == vocabulary.THE_TIME and len(still.ticks) and not still.direction:
                draft.assume(f"The column {still.name!r} does not run on as time does.")
                is_stuck = len(still.name) > 2 and not np.ptp(still.probe)
                if is_stuck and not (table.rate_hz or draft.options.rate_hz):
                    draft.warn(f"the time {still.name!r} never advances; give the rate with --rate")
        return Timed(signals)
    assert clock.tick_s
    ticks = clock.ticks[:: clock.direction]
    if clock.moments:
        ticks, passed = run_on(ticks, clock.moments)
        if passed:
            draft.assume(f"The clock {clock.name!r} passes {passed}; time runs on.")
    if clock.direction < 0:
        draft.assume("The newest row comes first, so the rows were reversed.")
    tie_to_wall_clock(clock, [clock, *running, *([dated] if dated else [])], draft)
    if table.started_at and not clock.moments and 0 <= ticks[0] * clock.tick_s < _AT_THE_START_S:
        draft.timeline.set_wall_clock(table.started_at)
    draft.assume(f"Time is the column {clock.name!r}{clock.unit_remark}.")
    return Timed(signals, clock.name, ticks, clock.tick_s, clock.known, clock.direction < 0)


def _best(table: Table, clocks: list[Clock], draft: Draft) -> Clock | None:
    """The finest clock whose unit is known or can be told; of equals, the plainest."""
    plain = [clock for clock in clocks if clock.likeness == vocabulary.THE_TIME]
    plain.sort(key=lambda clock: clock.moments is None)
    reference = next((clock.mean_step_s for clock in plain if clock.mean_step_s), None)
    if plain:
        # The time of something else may stand in only if it keeps pace with the time itself.
        clocks = [
            clock
            for clock in clocks
            if clock in plain or 0.9 < (clock.mean_step_s or 0) / (reference or np.inf) < 1.1
        ]
    finest = max((clock.fineness for clock in clocks), default=0.0)
    ranked = sorted(
        clocks,
        key=lambda c: (-min(c.fineness, _AS_FINE * finest), -c.likeness, c.tick_s is None),
    )
    known_step_s = reference or (1 / table.rate_hz if table.rate_hz else None)
    beside = [column.name for column in table.columns]
    for clock in ranked:
        if _settle_unit(clock, known_step_s, beside, draft):
            return clock
    if ranked and reference is None and known_step_s and 0 < usual_step(ranked[0].probe) < 1:
        # Exports are often thinned out, and still state the rate of the recording.
        draft.warn(
            f"the time {ranked[0].name!r} was read as seconds, although the file states "
            f"{number(1 / known_step_s)} Hz; see --time-unit and --rate"
        )
        ranked[0].tick_s, ranked[0].unit_remark = 1.0, " in seconds"
        return ranked[0]
    if ranked and not (table.rate_hz or draft.options.rate_hz):
        draft.warn(
            f"the time {ranked[0].name!r} steps by {number(usual_step(ranked[0].probe))} and "
            "states no unit, so it was not used; give its unit with --time-unit s, ms, us or ns"
        )
    return None


def _settle_unit(clock: Clock, known_step_s: float | None, beside: list[str], draft: Draft) -> bool:
    if clock.moments:
        return True
    probe = clock.probe[:: clock.direction]
    if given := draft.options.time_unit:
        clock.tick_s, clock.unit_remark = (
            require_unit(given, "time").to_si,
            f" in {given}, as given",
        )
    elif clock.tick_s is None:
        guess = guess_unit(
            probe, name=clock.name, known_step_s=known_step_s, beside=beside, rows=len(clock.ticks)
        )
        if guess is None:
            return False
        clock.tick_s, clock.unit_remark = guess.tick_s, f" in {guess.reason}"
        if not guess.sure and not draft.options.rate_hz:
            draft.warn(
                f"the time {clock.name!r} states no unit and was read as {guess.reason}, which "
                f"gives {number(1 / (usual_step(probe) * guess.tick_s))} Hz; see --time-unit"
            )
    elif clock.tick_s in TICKS:
        clock.unit_remark = f" in {TICKS[clock.tick_s]}"
    return True
