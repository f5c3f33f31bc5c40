"""Parquet, through polars."""

from pathlib import Path

import numpy as np
import polars as pl

from unshaken.formats.draft import Draft
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.frames import add_frame
from unshaken.formats.tables.labels import split_label, tidy

# The columns are loaded a few at a time, since all at once would be in memory twice.
_PASSES, _VALUES_AT_ONCE = 16, 1 << 19


def load(path: Path, draft: Draft) -> None:
    with path.open("rb") as file:
        table = pl.scan_parquet(file)
        schema = table.collect_schema()
        wanted = list(range(len(schema)))
        # Where text may name the signals, any column of numbers may hold the wanted ones.
        if draft.options.channels and not draft.options.time and pl.String not in schema.values():
            wanted = [n for n, field in enumerate(schema.items()) if _is_needed(*field, draft)]
        rows = table.select(pl.len()).collect().item()
        draft.require_room(rows * len(wanted))
        texts = [name for name, kind in schema.items() if kind == pl.String]
        table = table.cast({n: pl.Categorical for n in texts if vocabulary.labels_rows(n)})
        step = max(len(wanted) // _PASSES, _VALUES_AT_ONCE // max(rows, 1), 1)
        parts = (wanted[start : start + step] for start in range(0, len(wanted), step))
        columns = [_compact(c) for part in parts for c in table.select(pl.nth(part)).collect()]
    add_frame(pl.DataFrame(columns), draft)


def _compact(cells: pl.Series) -> pl.Series:
    """Floats where a channel will keep them, with NaN for what is missing."""
    if not cells.dtype.is_float():
        return cells
    values, done = np.empty(len(cells)), 0
    for chunk in cells.get_chunks():
        values[done : done + len(chunk)] = chunk.to_numpy()
        done += len(chunk)
    return pl.Series(cells.name, values)


def _is_needed(label: str, kind: pl.DataType, draft: Draft) -> bool:
    name, unit = split_label(tidy(label))
    return not kind.is_numeric() or vocabulary.shapes_table(name, unit) or draft.wants(name)
