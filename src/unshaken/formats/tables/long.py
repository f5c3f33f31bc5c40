"""Long tables: a row per reading, with columns that say which signal it belongs to."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from unshaken.formats.limits import MAX_COLUMNS
from unshaken.formats.notes import Notes
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.labels import split_label, tidy
from unshaken.formats.tables.table import Column
from unshaken.formats.wording import listed

# A key that changes on this share of the rows takes turns; a state such as the gear does not.
_TAKES_TURNS = 0.2
# Grouping takes several times the memory of what is grouped, so it is done in parts.
_PASSES, _ROWS_AT_ONCE = 32, 1 << 16

Rows = NDArray[np.uint32]


@dataclass(frozen=True)
class Signal:
    name: str
    unit: str | None
    rows: Rows


@dataclass(frozen=True)
class LongTable:
    """`values` are split by signal; the columns in `keys` only say how."""

    keys: list[Column]
    values: list[Column]
    signals: list[Signal]


def as_long(columns: list[Column], ticks: NDArray[Any] | None, notes: Notes) -> LongTable | None:
    """Split the rows by signal, or return None for a table with a column per signal."""
    units = next((c for c in columns if vocabulary.is_unit_column(c.name)), None)
    texts = [c for c in columns if c.is_text and c is not units]
    numeric = [c for c in columns if c.cells.dtype.is_numeric() and c is not units]
    ids = [c for c in numeric if c.cells.dtype.is_integer() and vocabulary.is_key(c.name)]
    if not (texts or ids or units) or not (numeric := [c for c in numeric if not c.is_empty]):
        return None
    value = [column for column in numeric if vocabulary.is_value(column.name)]
    candidates = [column for column in (*texts, *ids) if _has_few_values(column.cells)]
    named = [column for column in candidates if vocabulary.is_key(column.name)]
    others = [c for c in candidates if c not in named and not vocabulary.is_remark(c.name)]
    if value:
        unnamed = [] if named else [c for c in others if ticks is None or _takes_turns(c.cells)]
        keys = [*named, *unnamed, *(c for c in others if _parts_time(c, named, ticks))]
    else:
        keys = [c for c in named if _takes_turns(c.cells) or _parts_time(c, [], ticks)]
        keys = keys or [c for c in others if _parts_time(c, [], ticks) or _is_tag(c, ticks)]
    varying = [column for column in columns if column in keys and column.cells.n_unique() > 1]
    if not varying and not (value and (keys or units)):
        return None
    signals = _signals(varying or keys[-1:], units, notes)
    if value and varying:
        # A number that only counts the signals, as a database's table number does, is a key too.
        keys += [c for c in numeric if c not in value and _counts_signals(c, signals)]
    if varying:
        notes.assume(f"Each row is one reading of the signal in {listed(c.name for c in varying)}.")
    used = [*keys, *([units] if units else [])]
    return LongTable(used, value or [c for c in numeric if c not in used], signals)


def _has_few_values(cells: pl.Series) -> bool:
    return 2 * cells.null_count() < len(cells) and 3 * cells.n_unique() <= 2 * len(cells)


def _changes(cells: pl.Series) -> NDArray[np.bool_]:
    return cells.ne_missing(cells.shift()).to_numpy()[1:]


def _takes_turns(cells: pl.Series) -> bool:
    changes = _changes(cells)
    return bool(changes.mean() > _TAKES_TURNS and changes.sum() >= 2 * cells.n_unique() - 1)


def _is_tag(column: Column, ticks: NDArray[Any] | None) -> bool:
    """Whether lines without a header begin with what they hold, as `ACC,1,2` and `GYR,3,4` do."""
    return (
        ticks is None and column.position == 1 and not column.label and _takes_turns(column.cells)
    )


def _counts_signals(column: Column, signals: list[Signal]) -> bool:
    parts = (column.cells.gather(signal.rows) for signal in signals)
    return all(part.min() == number == part.max() for number, part in enumerate(parts))


def _parts_time(column: Column, beside: list[Column], ticks: NDArray[Any] | None) -> bool:
    """Whether time repeats or runs back, and nearly stops doing so once rows are split by this."""
    if ticks is None:
        return False
    frame = pl.DataFrame({str(c.position): c.cells for c in (column, *beside)} | {"time": ticks})

    def stalls(keys: list[str]) -> int:
        stalled = pl.col("time").diff() <= 0
        return frame.select((stalled.over(keys) if keys else stalled).sum()).item()

    before = stalls(frame.columns[1:-1])
    if not before or 10 * stalls(frame.columns[:-1]) >= before:
        return False
    # A label that changes once, just where two stamps are equal, is still only a label.
    return before > _TAKES_TURNS * len(ticks) or bool((np.diff(ticks) < 0).any())


def _unquoted(cell: str) -> str:
    """Quotes after a space are left in by the parser. One at the end alone means inches."""
    text = cell.strip(" \t")
    return text.strip(' \t"') if text.startswith('"') else text


def _signals(keys: list[Column], units: Column | None, notes: Notes) -> list[Signal]:
    groups = _groups([*keys, *([units] if units else [])], notes)
    # Spellings of one name or unit that differ only in spaces or case are one signal.
    merged: dict[tuple[str, str], tuple[str | None, list[Rows]]] = {}
    for written, rows in groups.items():
        cells = [_unquoted(cell or "") for cell in written]
        names = [
            f"{key.name} {cell}" if cell.isdecimal() and len(keys) == 1 else tidy(cell)
            for key, cell in zip(keys, cells, strict=False)
        ]
        label, unit = ".".join(filter(None, names)), tidy(cells[-1]) if units else None
        name, unit = (label, unit) if unit else split_label(label, bare=False)
        spelling = unicodedata.normalize("NFKC", unit or "").casefold().rstrip(".")
        merged.setdefault((name, spelling), (unit, []))[1].extend(rows)
    return [
        Signal(name, unit, np.sort(np.concatenate(rows), kind="stable"))
        for (name, _), (unit, rows) in merged.items()
    ]


def _groups(keys: list[Column], notes: Notes) -> dict[tuple[str | None, ...], list[Rows]]:
    """The rows under each combination of cells, in the order in which these first occur."""
    frame = pl.DataFrame({str(c.position): c.cells for c in keys})
    step = max(len(frame) // _PASSES, _ROWS_AT_ONCE)
    groups = defaultdict(list)
    for start in range(0, len(frame), step):
        part = frame.slice(start, step).with_row_index("row", start)
        found = part.group_by(frame.columns, maintain_order=True).agg("row")
        ends = found["row"].list.len().cum_sum().to_list()
        rows = np.split(found["row"].explode().to_numpy(), ends[:-1])
        for cells, own in zip(found.drop("row").cast(pl.String).iter_rows(), rows, strict=True):
            groups[cells].append(own)
        if len(groups) > MAX_COLUMNS:
            raise notes.error(f"more signals than the limit of {MAX_COLUMNS:,}")
    return groups
