"""Which rows of a whole grid are data, judged a column at a time so that long files stay fast."""

import numpy as np
import polars as pl

from unshaken.core.arrays import BoolArray, IntArray, runs
from unshaken.formats.tables.numbers import MISSING
from unshaken.formats.text.layout import Layout
from unshaken.formats.text.rows import COMMENT, MOMENT, WORD

_RULE = r"^[-=_*+| ]*[-=_*]{3}[-=_*+| ]*$"


def runs_holding(mask: BoolArray, marked: BoolArray) -> IntArray:
    """The runs of `mask` that have a `marked` row in them."""
    found, before = runs(mask), np.concatenate([[0], np.cumsum(marked)])
    return found[before[found[:, 1]] > before[found[:, 0]]]


def words_and_values(cells: pl.Series, kind: str) -> tuple[BoolArray, BoolArray]:
    """Which cells hold a word where a value belongs, and which a value."""
    if kind == MOMENT:
        value = cells.str.contains(r"\d[-:/.]\d|\d{4}").fill_null(False).to_numpy(writable=True)
    else:
        value = cells.cast(pl.Float64, strict=False).is_not_null().to_numpy(writable=True)
    word = np.zeros(len(cells), bool)
    if np.count_nonzero(value) == len(cells) - cells.null_count():
        return word, value
    unsure = np.flatnonzero(~value & cells.is_not_null().to_numpy())
    rest = cells.gather(unsure)
    missing = rest.str.contains(MISSING).to_numpy()
    if kind != MOMENT:
        value[unsure] = rest.str.contains(r"^[-+−–(.,]{0,2} *\d\S*( ?\S{0,8})?$").to_numpy()
    word[unsure] = ~missing & ~value[unsure]
    return word, value


def sort_rows(grid: pl.DataFrame, layout: Layout) -> tuple[BoolArray, BoolArray]:
    """Which rows are the table's data, and which are blank. All others are text."""
    words, values = np.zeros((2, len(grid)), np.int32)
    # Backwards, so that `leads` ends as the first column of values.
    for index in reversed(layout.value_columns):
        word, leads = words_and_values(grid.to_series(index), layout.shape[index])
        words += word
        values += leads
    is_blank = _blank_rows(grid, values == 0)
    first = grid.to_series(0)
    is_comment = first.str.contains(COMMENT).fill_null(False).to_numpy()
    if layout.shape[0] == WORD:
        # Prose fills only the first cell, where this table has words anyway.
        is_labelled = np.zeros(len(grid), bool)
        is_prose = is_comment | grid.to_series(1).is_null().to_numpy()
        is_text = ((words > values) & ~leads) | (is_prose & (values == 0) & ~is_blank)
    else:
        is_labelled = words_and_values(first, layout.shape[0])[0]
        is_text = is_comment | (((words > values) | (is_labelled & (values == 0))) & ~leads)
    if len(layout.shape) == 1:
        # In a single column, one word between numbers is a spoilt sample.
        start, stop = runs(is_text & ~is_comment).T
        is_text[start[(stop - start == 1) & (stop < len(grid))]] = False
    # Rows such as "Total, 12" are not data where they join other text or end the table.
    is_last = np.arange(len(grid)) == len(grid) - 1
    start, stop = runs_holding(is_text | is_labelled | is_blank, is_text | is_last).T
    edges = np.zeros(len(grid) + 1, np.int8)
    edges[start], edges[stop] = 1, -1
    return ~(np.cumsum(edges, dtype=np.int8)[:-1].astype(bool) | is_blank), is_blank


def _blank_rows(grid: pl.DataFrame, has_no_values: BoolArray) -> BoolArray:
    """The rows that are empty, or only a rule such as `-----`."""
    empty = grid.select(pl.all_horizontal(pl.all().is_null())).to_series()
    is_blank = empty.to_numpy(writable=True)
    others = np.flatnonzero(has_no_values & ~is_blank)
    texts = grid[others].select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
    is_blank[others] = texts.to_series().str.contains(_RULE)
    return is_blank
