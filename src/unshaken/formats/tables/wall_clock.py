"""Telling from a table's clocks when its recording was made."""

from datetime import datetime, time, timedelta

from unshaken.formats.draft import Draft
from unshaken.formats.stamps import UNIX_EPOCH, is_epoch
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.clocks import Clock
from unshaken.formats.tables.moments import LOCAL_EPOCH
from unshaken.formats.tables.time_units import DAY_S, TICKS, day_count

# LabVIEW counts from 1904.
_LABVIEW_EPOCH_S = 2_082_844_800


def tie_to_wall_clock(clock: Clock, sources: list[Clock], draft: Draft) -> None:
    """Tie the first wall clock among `sources` to a row in which `clock` has a value too."""
    assert clock.tick_s
    for source in sources:
        row = 0
        if clock.known is not None or source.known is not None:
            both = (clock.cells.is_finite() & source.cells.is_finite()).fill_null(False)
            if not both.any():
                continue
            row = int(both.arg_max() or 0)
        if moment := _wall_clock(source, source.cells[row]):
            draft.timeline.set_wall_clock(moment, float(clock.cells[row]) * clock.tick_s)
            break
    for used in (clock, source):
        for doubt in used.moments.doubts if used.moments else ():
            draft.warn(doubt)


def _wall_clock(clock: Clock, tick: float) -> datetime | time | None:
    if clock.moments:
        return clock.moments.wall_clock(int(tick))
    if clock.tick_s == DAY_S and (day := day_count(tick)):
        return LOCAL_EPOCH + timedelta(milliseconds=round((tick - day) * DAY_S * 1000))
    if vocabulary.letters(clock.name) == "xvalue" and is_epoch(tick - _LABVIEW_EPOCH_S):
        return UNIX_EPOCH + timedelta(seconds=tick - _LABVIEW_EPOCH_S)
    # Beside a column of elapsed time there is often an epoch column that nobody has scaled.
    scales = [clock.tick_s] if clock.tick_s else TICKS
    seconds = next((tick * tick_s for tick_s in scales if is_epoch(tick * tick_s)), None)
    return None if seconds is None else UNIX_EPOCH + timedelta(seconds=seconds)
