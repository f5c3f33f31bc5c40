"""The small files that people type or save: tables of labels and limits, and TOML."""

import csv
import io
import tomllib
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from unshaken.core.errors import InputError
from unshaken.core.files import PathLike
from unshaken.core.units import parse_unit
from unshaken.formats.catalogue import WORKBOOK_STARTS
from unshaken.formats.draft import Draft
from unshaken.formats.library import library_failures
from unshaken.formats.limits import MAX_TYPED_BYTES, size_text
from unshaken.formats.named.columns import (
    Columns,
    factor_to_own_unit,
    kinds_of,
    moments_in,
    numbers_in,
    own_unit,
    places_of,
)
from unshaken.formats.tables.labels import looks_like_unit, split_label, tidy, unit_in_cell
from unshaken.formats.tables.moments import SECOND, holds_moments
from unshaken.formats.tables.numbers import (
    is_missing,
    is_number,
    shared_mark,
)
from unshaken.formats.tables.vocabulary import letters
from unshaken.formats.text.content import decode
from unshaken.formats.text.rows import SEPARATORS, Row
from unshaken.formats.unpacking import open_zip
from unshaken.formats.wording import listed

_LINES_ABOVE_HEADER = 200
_TOTALS = ("total", "totals", "sum", "summe", "gesamt", "grandtotal")
_TYPOGRAPHIC = str.maketrans({"“": '"', "”": '"', "„": '"', "\u00a0": " ", "−": "-"})


def _bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_TYPED_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or str(error)).lower()}") from error
    if len(data) > MAX_TYPED_BYTES:
        raise InputError(f"{path}: larger than the limit of {size_text(MAX_TYPED_BYTES)}")
    return data


def read_toml(path: PathLike) -> dict[str, Any]:
    """Read a TOML file as any editor saves it."""
    text = decode(_bytes(path), str(path))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        odd = [character for character in text if ord(character) in _TYPOGRAPHIC]
        hint = f"; it has the typographic {odd[0]!r}, which TOML does not know" if odd else ""
        raise InputError(f"{path}: not valid TOML: {error}{hint}") from error
    except RecursionError as error:
        raise InputError(f"{path}: nested too deeply") from error


def read_table(path: PathLike, columns: Columns, optional: Columns = ()) -> pl.DataFrame:
    """Read the named columns of a CSV file or spreadsheet, in whatever dialect it was saved.

    The header is the first row that has all `columns`, in any case or spacing and with or
    without a unit. A column named like `start_s` is also found as `Start` or `start [ms]`, and
    is converted to seconds. The result has `columns`, those of `optional` that the file has,
    and `line`, the line of each row in the file. Empty cells are null, except that a `float`
    column of `columns` must be filled. A `datetime` column holds seconds, or dates, which become
    seconds since 1970.
    """
    draft = Draft(str(path))
    wanted = kinds_of(columns) | kinds_of(optional)
    separator, header, rows = _find_table(_readings(path, draft), list(columns), draft)
    places = places_of(wanted, header.cells)
    units, rows = _units(header, rows, places)
    for row in rows:
        if any(map(is_number, row.cells[max(len(header.cells), len(header.kinds)) :])):
            raise draft.error(f"line {row.line + 1} has more cells than the header has names")
    cells = {
        name: pl.Series(name, [_cell(row, place) for row in rows], dtype=pl.String)
        for name, place in places.items()
    }
    has_commas = any("," in row.text for row in rows)
    mark = shared_mark(cells.values()) or ("," if has_commas and separator == ";" else None)
    lines = pl.Series("line", [row.line + 1 for row in rows], dtype=pl.Int64)
    parsed = _dates([cells[name] for name in cells if wanted[name] is datetime], lines, draft)
    for name, column in cells.items():
        if name not in parsed and _holds_numbers(column, wanted[name]):
            is_required = name in columns and wanted[name] is not None
            values, unit = _numbers(column, mark, lines, draft, is_required=is_required)
            label = header.cells[places[name]]
            parsed[name] = values * factor_to_own_unit(name, label, unit or units[name], draft)
    draft.issue_warnings()
    return pl.DataFrame(cells | parsed | ({} if "line" in places else {"line": lines}))


def _units(
    header: Row, rows: list[Row], places: dict[str, int]
) -> tuple[dict[str, str | None], list[Row]]:
    """The units from the header or from a row below it, and the rows below those."""
    units = {name: split_label(tidy(header.cells[place]))[1] for name, place in places.items()}
    if rows and all(not cell or looks_like_unit(cell) for cell in rows[0].cells):
        stated = {n: unit_in_cell(_cell(rows[0], place) or "") for n, place in places.items()}
        if any(parse_unit(unit) for unit in stated.values()) or "[" in rows[0].text:
            return {name: stated[name] or units[name] for name in places}, rows[1:]
    return units, rows


def _cell(row: Row, place: int) -> str | None:
    return (tidy(row.cells[place]) or None) if place < len(row.cells) else None


def _readings(path: PathLike, draft: Draft) -> Iterator[tuple[str, Iterator[Row]]]:
    """The file's rows under each separator, or those of each sheet."""
    data = _bytes(path)
    if not data.startswith(WORKBOOK_STARTS):
        text = decode(data, draft.source)
        yield from ((separator, _text_rows(text, separator, draft)) for separator in SEPARATORS)
        return
    from unshaken.formats.text.grid import grid_rows
    from unshaken.formats.text.workbook import open_book, sheet_grid

    if data.startswith(b"PK"):
        open_zip(Path(path), draft).close()
    with library_failures("a workbook", draft):
        book = open_book(Path(path))
        grids = [sheet_grid(book, name, draft) for name in book.sheet_names]
    yield from (("\t", iter(grid_rows(grid, 0, len(grid)))) for grid in grids)


def _text_rows(text: str, separator: str, draft: Draft) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text.replace("\0", "")), delimiter=separator, skipinitialspace=True
    )
    line = 0
    try:
        for cells in reader:
            yield Row(line, [cell.strip() for cell in cells], separator.join(cells))
            line = reader.line_num
    except csv.Error as error:
        raise draft.error(f"line {line + 1} opens a quote that is never closed") from error


def _find_table(
    readings: Iterator[tuple[str, Iterator[Row]]], required: list[str], draft: Draft
) -> tuple[str, Row, list[Row]]:
    nearest: tuple[int, Row | None] = (-1, None)
    for separator, rows in readings:
        for row in islice(rows, _LINES_ABOVE_HEADER):
            found = len(places_of(required, row.cells))
            if found == len(required) and not row.is_blank:
                return separator, row, [below for below in rows if _is_entry(below, row)]
            if found > nearest[0] and not row.is_blank:
                nearest = found, row
    if nearest[1] is None:
        raise draft.error(f"the file is empty; it needs the columns {', '.join(required)}")
    lacking = [name for name in required if name not in places_of(required, nearest[1].cells)]
    raise draft.error(
        f"no column {listed(lacking)}; line {nearest[1].line + 1} has "
        f"{listed(filter(None, nearest[1].cells))}"
    )


def _is_entry(row: Row, header: Row) -> bool:
    is_lone = sum(map(bool, row.cells)) == 1 < sum(map(bool, header.cells))
    is_remark = (row.is_comment and is_lone) or row.text.startswith(("# ", "```"))
    is_total = bool(row.cells) and letters(row.cells[0]) in _TOTALS and not all(row.cells)
    return not (row.is_blank or is_remark or is_total or row.cells == header.cells)


def _dates(times: list[pl.Series], lines: pl.Series, draft: Draft) -> dict[str, pl.Series]:
    """The columns as seconds since 1970 if they hold dates, which are all read in one order."""
    if not times or not holds_moments(cells := pl.concat(times)):
        return {}
    moments = moments_in(cells, times[0].name, draft)
    for place in moments.ticks.is_null().arg_true():
        column, row = divmod(place, len(lines))
        found = cells[place] or ""
        raise draft.error(f"line {lines[row]}: {times[column].name} is {found!r}, which is no time")
    if moments.dated and moments.offset_s is None:
        draft.warn("its times have no zone; if the log's have one, add it, such as +01:00")
    seconds = moments.ticks / SECOND
    return {each.name: seconds.slice(n * len(lines), len(lines)) for n, each in enumerate(times)}


def _holds_numbers(cells: pl.Series, kind: type | None) -> bool:
    if kind or own_unit(cells.name):
        return kind is not str
    filled = [cell for cell in cells.drop_nulls() if not is_missing(cell)]
    return bool(filled) and all(map(is_number, filled))


def _numbers(
    cells: pl.Series, mark: str | None, lines: pl.Series, draft: Draft, *, is_required: bool
) -> tuple[pl.Series, str | None]:
    """The values, and the unit that the cells themselves state."""
    numbers = numbers_in(cells, mark, draft)
    values = numbers.values.cast(pl.Float64)
    for row in (
        numbers.unreadable | (~values.is_finite().fill_null(False) & is_required)
    ).arg_true():
        found = repr(cells[row]) if cells[row] else "empty"
        raise draft.error(f"line {lines[row]}: {cells.name} is {found}; it must be a number")
    return values.fill_nan(None), numbers.unit
