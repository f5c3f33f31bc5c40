"""ASAM MDF 3 and 4, through asammdf."""

import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy as np

from unshaken.core.errors import import_extra
from unshaken.core.timebase import TimeBase
from unshaken.core.units import require_unit
from unshaken.core.wording import counted
from unshaken.formats.binary.mdf_records import read_group
from unshaken.formats.draft import Draft
from unshaken.formats.ends import NOT_CLOSED, first_bytes
from unshaken.formats.library import quietly
from unshaken.formats.stamps import implausibility, is_epoch, time_base
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.table import PROBED_ROWS
from unshaken.formats.tables.time_units import guess_unit

# A master channel may also count angle, distance or records (sync types 2 to 4).
_TIME_SYNC_TYPES = (0, 1)
_BUS_EVENTS = ("CAN_", "LIN_", "FLX_", "ETH_", "MOST_")
_BUS_EVENT_FLAG = 2
# By its name, or by the flags that say which steps of finishing are still to do.
_UNFINISHED = re.compile(rb"UnFinMF|MDF     4.{51}[^\0]", re.DOTALL)


def _ignore_cleanup(failure: Any, others: Callable[[Any], Any] = sys.unraisablehook) -> None:
    if not getattr(failure.object, "__module__", "").startswith("asammdf"):
        others(failure)


# An MDF object that failed to open prints a traceback whenever it is collected.
sys.unraisablehook = _ignore_cleanup


def load(path: Path, draft: Draft) -> None:
    asammdf = import_extra("asammdf", purpose="reading MDF", install="asammdf")
    with (
        quietly("asammdf", "canmatrix") as complaints,
        _opened(path, draft) as raw,
        asammdf.MDF(raw) as file,
    ):
        # A recorder without a clock writes 1970, or 1980 in MDF 3.
        if is_epoch(file.header.start_time.replace(tzinfo=UTC).timestamp()):
            draft.timeline.set_wall_clock(file.header.start_time)
        frames = [group for group in file.groups if _is_bus_log(group) and _cycles(group)]
        _add_groups(file, draft)
        if complaints:
            draft.warn(f"cut off or damaged, so parts may be missing ({complaints[0]})")
        if frames and draft.options.dbc:
            databases = {"CAN": [(os.fspath(dbc), 0) for dbc in draft.options.databases()]}
            with file.extract_bus_logging(databases, ignore_value2text_conversion=False) as decoded:
                if not decoded.groups:
                    draft.warn("none of its frames is in the DBC")
                _add_groups(decoded, draft)
        elif frames:
            count = counted(sum(map(_cycles, frames)), "raw bus frame")
            draft.warn(f"it holds {count}; give the database that decodes them with --dbc")


@contextmanager
def _opened(path: Path, draft: Draft) -> Iterator[BinaryIO]:
    """Given a path, asammdf would map the whole file into memory, and go by its suffix."""
    with path.open("rb") as raw:
        if not _UNFINISHED.match(first_bytes(path, 64)):
            yield raw
            return
        draft.warn(NOT_CLOSED)
        # asammdf finishes such a file by writing to it.
        with TemporaryFile() as copy:
            shutil.copyfileobj(raw, copy)
            copy.seek(0)
            yield copy


def _cycles(group: Any) -> int:
    return group.channel_group.cycles_nr


def _unit(channel: Any) -> str:
    return channel.unit or getattr(channel.conversion, "unit", "")


def _is_bus_log(group: Any) -> bool:
    is_flagged = getattr(group.channel_group, "flags", 0) & _BUS_EVENT_FLAG
    names = [channel.name for channel in group.channels]
    return any(n.startswith(_BUS_EVENTS) and (is_flagged or "Frame" in n) for n in names)


def _add_groups(file: Any, draft: Draft) -> None:
    everywhere = Counter(channel.name for group in file.groups for channel in group.channels)
    for number, group in enumerate(file.groups):
        if _is_bus_log(group) or not _cycles(group):
            continue
        master = file.masters_db.get(number)
        title = getattr(group.channel_group, "acq_name", "") or f"group {number + 1}"
        names = {
            index: channel.name if everywhere[channel.name] == 1 else f"{title}.{channel.name}"
            for index, channel in enumerate(group.channels)
            if index != master
        }
        wanted = [index for index, name in names.items() if draft.wants(name)]
        if master is not None and _unit(group.channels[master]).lower() in ("hz", "khz"):
            for index in wanted:
                draft.skip(names[index], "spectra")
        elif wanted:
            draft.require_room(_cycles(group) * len(wanted))
            _add_group(file, number, {index: names[index] for index in wanted}, title, draft)


def _add_group(file: Any, number: int, names: dict[int, str], title: str, draft: Draft) -> None:
    group, records = file.groups[number], read_group(file, number, names)
    stamps = records.stamps
    if len(stamps) < _cycles(group):
        draft.warn(f"cut off: {title} has {len(stamps):,} of its {_cycles(group):,} records")
    rows = slice(None) if np.isfinite(stamps).all() else np.isfinite(stamps)
    if lost := len(stamps) - len(stamps[rows]):
        draft.warn(f"left out {counted(lost, 'record')} of {title} without a time")
    base = _time(file, number, stamps[rows], title, draft)
    for index, kind in records.skipped.items():
        draft.skip(names[index], kind)
    for index, values in records.values.items():
        channel, unit = group.channels[index], records.units[index]
        is_state = channel.bit_count == 1 or (_names_values(channel.conversion) and not unit)
        is_clock = vocabulary.time_likeness(channel.name, unit) == vocabulary.THE_TIME
        draft.add(
            names[index], values[rows], unit, base, "status" if is_state or is_clock else None
        )


def _names_values(conversion: Any) -> bool:
    blocks = getattr(conversion, "referenced_blocks", None) or {}
    return bool(blocks) and all(isinstance(block, bytes | None) for block in blocks.values())


def _time(file: Any, number: int, stamps: Any, title: str, draft: Draft) -> TimeBase | None:
    index = file.masters_db.get(number)
    master = None if index is None else file.groups[number].channels[index]
    if master is None or getattr(master, "sync_type", 1) not in _TIME_SYNC_TYPES:
        draft.assume(f"The records of {title} do not go by time.")
        return None
    name = master.name if len(file.groups) == 1 else f"{master.name} of {title}"
    if draft.options.time_unit:
        return draft.timeline.stamped(
            name, stamps, require_unit(draft.options.time_unit, "time").to_si
        )
    tick_s = vocabulary.seconds_per_unit("", _unit(master)) or 1.0
    if len(stamps) > 1 and (why := implausibility(time_base(name, stamps[:PROBED_ROWS], tick_s))):
        beside = [channel.name for channel in file.groups[number].channels]
        guess = guess_unit(stamps[:PROBED_ROWS], name=name, known_step_s=None, beside=beside)
        if guess and (guess.sure or vocabulary.has_motion(beside)) and guess.tick_s < tick_s:
            tick_s = guess.tick_s
            draft.warn(
                f"the time {name!r} is implausible in its stated unit ({why}) and was read as "
                f"{guess.reason}; see --time-unit"
            )
    return draft.timeline.stamped(name, stamps, tick_s)
