"""Spreadsheets, through fastexcel. Each sheet is searched for tables as text is."""

from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from unshaken.formats.draft import Draft
from unshaken.formats.library import quietly
from unshaken.formats.limits import BYTES_PER_TEXT_CELL
from unshaken.formats.tables.calendar import is_moment
from unshaken.formats.text.assembly import Section, add_sections
from unshaken.formats.text.grid import first_layout, sections
from unshaken.formats.text.header import find_header
from unshaken.formats.text.layout import find_layout
from unshaken.formats.text.plan import without_empty_rows
from unshaken.formats.text.rows import MOMENT, VALUES, Row
from unshaken.formats.wording import listed

# Neither can be typed into a cell, so what fastexcel adds to a header can be taken off again.
_UNNAMED, _REPEATED = "\x01", "\x02"
_HEADER_MARKS = {"unnamed_column_prefix": _UNNAMED, "duplicate_column_separator": _REPEATED}
# A spreadsheet stores a time of day as a moment on its day zero.
_DAY_ZERO = r"^1899-12-3[01] |^190[04]-01-01 "


def load(path: Path, draft: Draft) -> None:
    book = open_book(path)
    names = [_chosen_sheet(book, draft)] if draft.options.sheet else book.sheet_names
    tables = {}
    for name in names:
        typed = _typed_cells(book, name, draft)
        clean = _clean_section(typed)
        grid = None if clean else _grid(book, name, typed)
        layout = None if grid is None else first_layout(grid)
        if clean:
            tables[name] = [clean]
        elif grid is not None and layout and (len(layout.data) > 1 or len(names) == 1):
            tables[name] = sections(grid.slice(layout.data[0].line), layout, "\t", draft)
        else:
            draft.skip(name, "sheets without a table of numbers")
    if len(tables) > 1:
        draft.assume(f"The sheets {listed(tables)} each have a table; --sheet picks one.")
    draft.add_parts(tables, lambda found: add_sections(found, "\t", draft), first_is_plain=True)


def open_book(path: Path) -> Any:
    # As bytes, because the suffix of a path would decide the format.
    return fastexcel.read_excel(path.read_bytes())


def _chosen_sheet(book: Any, draft: Draft) -> str:
    wanted = str(draft.options.sheet).casefold()
    by_name = [name for name in book.sheet_names if name.casefold() == wanted]
    by_number = [name for n, name in enumerate(book.sheet_names, 1) if str(n) == wanted]
    if not by_name + by_number:
        raise draft.error(f"no sheet {draft.options.sheet!r}; it has {listed(book.sheet_names)}")
    return (by_name + by_number)[0]


def sheet_grid(book: Any, name: str, draft: Draft) -> pl.DataFrame:
    """A sheet's cells as text, with every digit of each number."""
    return _grid(book, name, _typed_cells(book, name, draft))


def _typed_cells(book: Any, name: str, draft: Draft) -> pl.DataFrame:
    """The sheet below its first row, in columns of numbers or of text. Dates become text."""
    with quietly("fastexcel"):
        sheet = book.load_sheet(name, schema_sample_rows=None, **_HEADER_MARKS)
        draft.require_room(sheet.height * sheet.width, BYTES_PER_TEXT_CELL)
        return pl.DataFrame([_without_temporal(cells) for cells in sheet.to_polars()])


def _without_temporal(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Duration:
        return _clock(cells)
    if cells.dtype.is_numeric():
        return cells
    return cells.cast(pl.String).str.replace(_DAY_ZERO, "")


def _first_row(typed: pl.DataFrame) -> list[str]:
    return ["" if c.startswith(_UNNAMED) else c.partition(_REPEATED)[0] for c in typed.columns]


def _clean_section(typed: pl.DataFrame) -> Section | None:
    """One header row above columns of nothing but numbers, and perhaps one of dates."""
    texts = [index for index, kind in enumerate(typed.dtypes) if not kind.is_numeric()]
    if len(typed) < 2 or len(texts) > 1 or len(texts) == typed.width:
        return None
    start = (
        [str(cell) if cell is not None else "" for cell in row] for row in typed.head(5).rows()
    )
    rows = [
        Row(line, cells, "\t".join(cells)) for line, cells in enumerate([_first_row(typed), *start])
    ]
    layout = find_layout(rows)
    if layout is None or layout.data[0].line != 1 or not set(layout.shape) <= set(VALUES):
        return None
    if any(
        layout.shape[i : i + 1] != MOMENT or not is_moment(typed.item(-1, i) or "") for i in texts
    ):
        return None
    return Section(layout, find_header(layout, "\t"), without_empty_rows(typed))


def _grid(book: Any, name: str, typed: pl.DataFrame) -> pl.DataFrame:
    columns = [cells.cast(pl.String) for cells in typed]
    # In a column that also holds text, fastexcel rounds numbers to nine decimals.
    mixed = [
        index
        for index, cells in enumerate(typed)
        if cells.dtype == pl.String and cells.cast(pl.Float64, strict=False).is_not_null().any()
    ]
    if mixed:
        exact = book.load_sheet(name, use_columns=mixed, dtypes="float", **_HEADER_MARKS)
        for index, numbers in zip(mixed, exact.to_polars(), strict=True):
            rounded = columns[index].cast(pl.Float64, strict=False)
            differs = (numbers - rounded).abs().is_between(0, 1e-9, "right").fill_null(False)
            columns[index] = numbers.cast(pl.String).zip_with(differs, columns[index])
    first_row = pl.Series(_first_row(typed), dtype=pl.String).str.replace(_DAY_ZERO, "")
    return pl.DataFrame(
        {str(n): pl.concat([first_row[n : n + 1], cells]) for n, cells in enumerate(columns)}
    )


def _clock(durations: pl.Series) -> pl.Series:
    """Elapsed time as `25:00:01.500`."""
    total = durations.dt.total_milliseconds()
    within_hour = (total % 3_600_000 * 10**6).cast(pl.Time).dt.strftime(":%M:%S%.3f")
    return (total // 3_600_000).cast(pl.String) + within_hour
