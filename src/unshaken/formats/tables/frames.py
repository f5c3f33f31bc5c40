"""Data frames, whose columns already have names and types."""

from collections.abc import Iterator

import polars as pl

from unshaken.formats.draft import Draft
from unshaken.formats.limits import MAX_COLUMNS, MAX_MEMBERS
from unshaken.formats.tables.convert import with_numbers
from unshaken.formats.tables.labels import tidy
from unshaken.formats.tables.numbers import shared_mark
from unshaken.formats.tables.signals import add_table
from unshaken.formats.tables.table import Table, labelled
from unshaken.formats.tables.vocabulary import labels_rows


def add_frame(frame: pl.DataFrame, draft: Draft) -> None:
    """Add a frame's columns to the draft."""
    series = [flat for column in frame for flat in _flattened(column, draft)]
    if not 0 < len(series) <= MAX_COLUMNS:
        raise draft.error(f"{len(series):,} columns of values; from 1 to {MAX_COLUMNS:,} are read")
    columns = labelled([tidy(cells.name) for cells in series], series)
    mark = shared_mark(cells for cells in series if cells.dtype == pl.String)
    add_table(Table(with_numbers(columns, mark, draft)), draft)


def _flattened(cells: pl.Series, draft: Draft) -> Iterator[pl.Series]:
    """A struct's fields as `name.field`, and a short list's members as `name[0]`."""
    if cells.dtype == pl.Struct:
        for field in cells.struct.unnest():
            yield from _flattened(field.alias(f"{cells.name}.{field.name}"), draft)
    elif cells.dtype in (pl.List, pl.Array):
        lists = cells.arr.to_list() if cells.dtype == pl.Array else cells
        lengths = lists.list.len().drop_nulls().unique().to_list()
        if len(lengths) != 1 or lengths[0] > MAX_MEMBERS:
            draft.skip(cells.name, "lists")
            return
        for index in range(lengths[0]):
            yield from _flattened(lists.list.get(index).alias(f"{cells.name}[{index}]"), draft)
    elif cells.dtype in (pl.Categorical, pl.Enum):
        yield cells.cast(pl.Categorical if labels_rows(cells.name) else pl.String)
    elif cells.dtype == pl.Decimal:
        yield cells.cast(pl.Float64)
    elif cells.dtype in (pl.Binary, pl.Object):
        draft.skip(cells.name, "bytes or objects")
    else:
        yield cells
