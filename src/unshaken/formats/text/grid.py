"""Tables among other rows: comments, repeated headers, footers and further tables.

A grid is the cells of a text file or sheet, all as text, from a table's first row to the end.
"""

import numpy as np
import polars as pl

from unshaken.core.arrays import BoolArray
from unshaken.formats.limits import MAX_TABLES
from unshaken.formats.notes import Notes
from unshaken.formats.text.assembly import Section
from unshaken.formats.text.header import Header, find_header
from unshaken.formats.text.header_rows import is_time
from unshaken.formats.text.layout import Layout, find_layout, is_header_like
from unshaken.formats.text.leftovers import Leftovers
from unshaken.formats.text.row_kinds import runs_holding, sort_rows, words_and_values
from unshaken.formats.text.rows import NUMBER, SPACES, Row

_CELLS_SEARCHED = 20_000
_ROWS_SEARCHED = 400
_INTERRUPTIONS_STUDIED = 2_000
_LONGEST_NOTE = 40
_HEADER_ROWS = 4
# Rows of another width are damage while they are this rare; more often, they are the table's way.
_RARELY = 0.05


def grid_rows(grid: pl.DataFrame, start: int, count: int, first_line: int = 0) -> list[Row]:
    rows = []
    for index, cells in enumerate(grid.slice(start, count).iter_rows(), first_line + start):
        texts = [(cell or "").strip() for cell in cells]
        rows.append(Row(index, texts, "\t".join(texts).rstrip("\t")))
    return rows


def first_layout(grid: pl.DataFrame, first_line: int = 0) -> Layout | None:
    count = max(min(_ROWS_SEARCHED, _CELLS_SEARCHED // max(grid.width, 1)), 10)
    while True:
        layout = find_layout(grid_rows(grid, 0, count, first_line))
        if (layout and not layout.is_settings) or count >= min(len(grid), 16 * _ROWS_SEARCHED):
            return layout
        count *= 4


def sections(grid: pl.DataFrame, layout: Layout, separator: str, notes: Notes) -> list[Section]:
    """Cut a grid, which starts at the first row of `layout`, into its tables."""
    first, end = _section(grid, layout, find_header(layout, separator), separator, notes)
    return [first, *later_sections(grid.slice(end), layout.data[0].line + end, separator, notes)]


def later_sections(grid: pl.DataFrame, line: int, separator: str, notes: Notes) -> list[Section]:
    """The tables in a grid that starts at `line`, below a file's first table."""
    found: list[Section] = []
    while len(grid) and (layout := first_layout(grid, line)):
        if len(found) + 1 >= MAX_TABLES:
            raise notes.error(f"more than the limit of {MAX_TABLES} tables")
        grid = grid.slice(layout.data[0].line - line)
        section, end = _section(grid, layout, find_header(layout, "\t"), separator, notes)
        found.append(section)
        grid, line = grid.slice(end), layout.data[0].line + end
    return found


def _section(
    grid: pl.DataFrame, layout: Layout, header: Header, separator: str, notes: Notes
) -> tuple[Section, int]:
    leftovers = Leftovers()
    rows, end = data_rows(grid, layout.data[0].line, layout, header, separator, leftovers)
    leftovers.tell(header, notes)
    return Section(layout, header, rows.get_columns()), end


def data_rows(
    grid: pl.DataFrame,
    first_line: int,
    layout: Layout,
    header: Header,
    separator: str,
    leftovers: Leftovers,
) -> tuple[pl.DataFrame, int]:
    """The sound rows of the table with which a grid starts, and the row at which that ends."""
    grid = grid.select(pl.all().str.strip_chars().replace("", None))
    is_data, is_blank = sort_rows(grid, layout)
    end = _end_of_table(grid, is_data, is_blank, layout, header)
    grid, is_data, is_blank = grid.head(end), is_data[:end], is_blank[:end]
    _note_other_rows(grid, first_line, is_data, is_blank, header, leftovers)
    width, misshapen = _width_and_misfits(grid, is_data, layout, header, separator)
    leftovers.misshapen_lines += (first_line + np.flatnonzero(misshapen)).tolist()
    return grid.select(grid.columns[:width]).filter(is_data & ~misshapen), end


def _is_own_header(row: Row, header: Header) -> bool:
    own = header.row
    return bool(own and row.cells[: len(row.kinds)] == own.cells[: len(own.kinds)])


def _end_of_table(
    grid: pl.DataFrame, is_data: BoolArray, is_blank: BoolArray, layout: Layout, header: Header
) -> int:
    """The row at which another table's header, or its title, begins."""
    gaps = runs_holding(~is_data, ~is_data & ~is_blank)
    inner = gaps[(gaps[:, 0] > 0) & (gaps[:, 1] < len(grid))]
    for start, stop in inner[:_INTERRUPTIONS_STUDIED].tolist():
        first = max(start, stop - 2 * _HEADER_ROWS)
        *above, below = grid_rows(grid, first, stop - first + 1)
        if any(_is_own_header(row, header) for row in above):
            continue
        set_apart = bool(is_blank[start:stop].any()) or len(below.kinds) != len(layout.shape)
        for row in [row for row in above if not row.is_blank][-_HEADER_ROWS:]:
            spans = len(row.kinds) >= max(len(below.kinds) - 1, 2)
            if spans and is_header_like(row, below.kinds) and (set_apart or is_time(row.cells[0])):
                return start
    return len(grid)


def _note_other_rows(
    grid: pl.DataFrame,
    first_line: int,
    is_data: BoolArray,
    is_blank: BoolArray,
    header: Header,
    leftovers: Leftovers,
) -> None:
    """Comments, footers and repeated headers are ordinary; any other line deserves a warning."""
    is_text = ~(is_data | is_blank)
    leftovers.text_lines += int(is_text.sum())
    for start, stop in runs_holding(~is_data, is_text)[:_INTERRUPTIONS_STUDIED].tolist():
        last = max(start, stop - _LONGEST_NOTE)
        rows = [row for row in grid_rows(grid, last, stop - last, first_line) if not row.is_blank]
        if any(_is_own_header(row, header) for row in rows):
            leftovers.note_repeated_header()
        elif stop == len(grid) and stop - start <= _LONGEST_NOTE:
            leftovers.note_footer(first_line + start)
            leftovers.text_lines -= len(rows)
        elif leftovers.first_stray is None:
            leftovers.first_stray = next((row for row in rows if not row.is_comment), None)


def _width_and_misfits(
    grid: pl.DataFrame, is_data: BoolArray, layout: Layout, header: Header, separator: str
) -> tuple[int, BoolArray]:
    """How many columns the table has, and the few rows whose cells cannot be told apart."""
    usual = sorted(len(row.cells) for row in layout.data)[len(layout.data) * 9 // 10]
    width = min(max(usual, len(header.row.kinds) if header.row else 0), grid.width)
    misshapen, rarely = np.zeros(len(grid), bool), _RARELY * is_data.sum()
    for index in range(width, grid.width):
        extra = words_and_values(grid.to_series(index), NUMBER)[1] & is_data
        if extra.sum() > rarely:
            width = index + 1
        else:
            misshapen |= extra
    if separator == SPACES:
        # Between spaces, a missing cell moves the ones after it into the wrong columns.
        last = grid.to_series(min(layout.value_columns[-1], usual - 1))
        if (short := last.is_null().to_numpy() & is_data).sum() <= rarely + 1:
            misshapen |= short
    return width, misshapen
