"""The type of each column, as a table's first rows show it, and parsing lines by those types."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace

import polars as pl

from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.calendar import is_moment
from unshaken.formats.tables.moments import as_datetimes
from unshaken.formats.tables.numbers import MISSING, is_missing, is_number
from unshaken.formats.text.rows import MOMENT, NUMBER, SPACES, WORD
from unshaken.formats.text.source import Source

_PLAIN = {
    mark: re.compile(rf"(?i)([+-]?(\d+[{mark}]?\d*|[{mark}]\d+)(e[+-]?\d+)?|nan)?") for mark in ".,"
}
_THOUSANDS = re.compile(rb"\.\d{3}(?<!:\d\d\.\d{3})(?![\d.])")
_LONG_WHOLE = re.compile(r"\d{16,19}")
_SPOILT_CELLS_STUDIED = 1000


@dataclass(frozen=True)
class Kind:
    """polars parses a column as `parsed`, and it ends up as `final`."""

    parsed: pl.DataType
    final: pl.DataType


TEXT = Kind(pl.String(), pl.String())
_LABELS = Kind(pl.String(), pl.Categorical())
_FLOATS, _WHOLES = Kind(pl.Float64(), pl.Float64()), Kind(pl.Int64(), pl.Int64())
_FLOATS_WITH_PLACEHOLDERS = Kind(pl.String(), pl.Float64())


@dataclass(frozen=True)
class Plan:
    """`kinds` has every column; only those in `wanted` are kept."""

    source: Source
    kinds: list[Kind]
    wanted: list[int]

    def with_dates_as_text(self) -> "Plan":
        return replace(self, kinds=[TEXT if k.final.is_temporal() else k for k in self.kinds])

    def parse(self, lines: bytes) -> tuple[list[pl.Series], int] | None:
        """The wanted columns and the number of lines, or None if any line is not a sound row."""
        source = self.source
        if source.mark == "," and b"." in lines and _THOUSANDS.search(lines):
            # With decimal commas, polars would still take 1.250 for one and a quarter.
            return None
        try:
            frame = source.parse(
                lines,
                schema={str(index): kind.parsed for index, kind in enumerate(self.kinds)},
                columns=self.wanted if len(self.wanted) < len(self.kinds) else None,
                decimal_comma=source.mark == ",",
                quote_char='"' if source.is_quoted else None,
            )
        except pl.exceptions.PolarsError:
            return None
        columns = []
        for index, cells in zip(self.wanted, without_empty_rows(frame), strict=True):
            converted = self.convert(index, cells)
            if converted is None or converted[1]:
                return None
            columns.append(converted[0])
        return (columns, len(frame)) if self._are_rows(columns) else None

    def convert(self, index: int, cells: pl.Series) -> tuple[pl.Series, list[str]] | None:
        """A column in its final type, and its spoilt cells. None if it needs to be seen whole."""
        final = self.kinds[index].final
        if cells.dtype == final:
            return cells, []
        if final == pl.Categorical:
            return cells.cast(final), []
        if final.is_temporal():
            dates = as_datetimes(cells)
            return (dates, []) if dates is not None and dates.dtype == final else None
        cells = figures = cells.str.strip_chars()
        if self.source.mark == ",":
            figures = cells.str.replace_many({",": ".", ".": ","})
        values = figures.cast(final, strict=False)
        if values.null_count() == cells.null_count():
            return values, []
        failed = cells.filter(values.is_null()).drop_nulls()
        spoilt = failed.filter(~failed.str.contains(MISSING))
        if len(spoilt) > _SPOILT_CELLS_STUDIED or any(map(is_number, spoilt)):
            return None
        return values, spoilt.to_list()

    def _are_rows(self, columns: list[pl.Series]) -> bool:
        """Whether no comment, footer or title fell into a text column, and no cell is shifted."""
        first, numbers = columns[0], [cells for cells in columns if cells.dtype.is_numeric()]
        if not len(first) or not numbers:
            return False
        if self.source.separator == SPACES and columns[-1].null_count():
            return False
        if first.dtype not in (pl.String, pl.Categorical):
            return True
        if self.source.layout.shape[0] == MOMENT and not is_moment((first[-1] or "0:00").strip()):
            return False
        if not all(cells.null_count() for cells in numbers):
            return True
        is_empty = pl.DataFrame(numbers).select(pl.all_horizontal(pl.all().is_null())).to_series()
        return bool(
            first.filter(is_empty).cast(pl.String).str.contains(r"^\d").all(ignore_nulls=False)
        )


def without_empty_rows(frame: pl.DataFrame) -> list[pl.Series]:
    columns = frame.get_columns()
    if all(cells.null_count() for cells in columns):
        return frame.filter(pl.any_horizontal(pl.all().is_not_null())).get_columns()
    return columns


def plan_for(source: Source, wanted: Set[int], texts: Set[int]) -> Plan:
    """Keep the `wanted` columns, and take those in `texts` as they are written."""
    width = len(source.layout.data[0].cells)
    kinds = [TEXT if index in texts else _kind_of(index, source) for index in range(width)]
    # polars notices a row with too many cells only if it reads the last column.
    return Plan(source, kinds, sorted({0, width - 1, *(wanted & set(range(width)))}))


def _kind_of(index: int, source: Source) -> Kind:
    cells = [row.cells[index] for row in source.layout.data if index < len(row.cells)]
    shape, names = source.layout.shape[index : index + 1], source.header.names
    if shape == MOMENT and (dates := as_datetimes(pl.Series(cells))) is not None:
        return Kind(pl.String(), dates.dtype)
    name = names[index] if index < len(names) else ""
    is_id = vocabulary.is_key(name) and all(map(str.isalnum, cells))
    if shape != NUMBER or is_id:
        return _LABELS if vocabulary.labels_rows(name) and (is_id or shape == WORD) else TEXT
    if all(map(_LONG_WHOLE.fullmatch, cells)):
        return _WHOLES
    is_plain = _PLAIN[source.mark].fullmatch
    if all(map(is_plain, cells)):
        return _FLOATS
    is_gappy = all(is_plain(cell) or is_missing(cell) for cell in cells)
    return _FLOATS_WITH_PLACEHOLDERS if is_gappy else TEXT
