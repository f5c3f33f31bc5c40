"""From the tables found in a file or sheet to channels."""

from dataclasses import dataclass
from itertools import dropwhile

import polars as pl

from unshaken.core.wording import counted
from unshaken.formats.draft import Draft
from unshaken.formats.tables.convert import with_numbers, without_placeholders
from unshaken.formats.tables.labels import tidy
from unshaken.formats.tables.signals import add_table
from unshaken.formats.tables.table import Column, Table, labelled
from unshaken.formats.text import preamble
from unshaken.formats.text.dialect import decimal_mark
from unshaken.formats.text.header import Header
from unshaken.formats.text.header_rows import is_time
from unshaken.formats.text.layout import Layout
from unshaken.formats.text.rows import NUMBER

_ROWS_OF_SETTINGS = 40


@dataclass(frozen=True)
class Section:
    """One table's cells by column; None for a column that was not loaded."""

    layout: Layout
    header: Header
    cells: list[pl.Series] | list[pl.Series | None]


def add_sections(sections: list[Section], separator: str, draft: Draft) -> None:
    """Add every table, the later ones with `table 2/` and so on before their names."""
    if chosen := draft.options.table:
        if chosen > len(sections):
            raise draft.error(f"--table is {chosen}, but it has {counted(len(sections), 'table')}")
        _add(sections[chosen - 1], separator, draft)
        return
    parts = {f"table {number}": section for number, section in enumerate(sections, 1)}
    if len(sections) > 1:
        lines = ", ".join(str(section.layout.data[0].line + 1) for section in sections)
        draft.assume(f"Tables start at lines {lines}; --table picks one.")
    draft.add_parts(parts, lambda section: _add(section, separator, draft), first_is_plain=True)


def _add(section: Section, separator: str, draft: Draft) -> None:
    layout, header = section.layout, section.header
    preamble.refuse_stated_spectrum(layout.above, draft)
    _refuse_split_numbers(layout, header, separator, draft)
    columns = []
    for index, cells in enumerate(section.cells):
        if cells is not None and index < len(header.names):
            name, unit = header.names[index], header.units[index]
            columns.append(Column(index + 1, header.labels[index], name, unit, cells))
        elif cells is not None:
            columns.append(Column(index + 1, "", f"column {index + 1}", None, cells))
    if _lies_on_its_side(section):
        columns = _upright(columns, draft)
    elif header.row is None:
        columns = _without_settings(columns, draft)
    mark = decimal_mark(layout, separator)
    columns = [without_placeholders(c, draft) for c in with_numbers(columns, mark, draft)]
    if not any(column.label for column in columns):
        draft.assume("There is no header, so the columns are numbered.")
    elif header.row:
        between = [r for r in layout.above if r.line > header.row.line and r.weight]
        if between:
            lines = ", ".join(str(row.line + 1) for row in between[:10])
            draft.assume(f"Below the header, these lines are not taken as data: {lines}.")
    table = Table(
        columns,
        preamble.stated_rate_hz(layout.above, mark),
        preamble.stated_start(layout.above),
        has_header=header.row is not None,
        own_rates_hz=preamble.stated_rates_hz(layout.above, mark),
    )
    add_table(table, draft)


def _without_settings(columns: list[Column], draft: Draft) -> list[Column]:
    """Some oscilloscopes write their settings beside the first rows, in the first columns."""
    first = columns[0].cells
    if first.dtype != pl.String or len(first) < 2 * _ROWS_OF_SETTINGS:
        return columns

    def is_setting(column: Column) -> bool:
        return column.length <= _ROWS_OF_SETTINGS

    signals = list(dropwhile(is_setting, columns))
    if 0 < len(signals) < len(columns):
        draft.assume(f"The columns before {signals[0].name} hold settings, not signals.")
    return signals or columns


def _lies_on_its_side(section: Section) -> bool:
    """Whether each row is a signal, and the first of them is the time."""
    first, cells = section.layout.data[0], section.cells[0]
    is_wide = cells is not None and 1 < len(cells) < len(section.cells)
    return is_wide and section.header.row is None and is_time(first.cells[0])


def _upright(columns: list[Column], draft: Draft) -> list[Column]:
    draft.assume("Each row is one signal.")
    labels = [tidy(label or "") for label in columns[0].cells]
    rows = pl.DataFrame([column.cells.cast(pl.String) for column in columns[1:]]).transpose()
    return labelled(labels, rows.get_columns())


def _refuse_split_numbers(layout: Layout, header: Header, separator: str, draft: Draft) -> None:
    """Decimal commas between commas, without quotes, cannot be told from separators."""
    names = header.row or (layout.above[-1] if layout.above else None)
    if separator != "," or names is None or any("." in row.text for row in layout.data):
        return
    named = len(names.kinds)
    is_header = header.row or (named > 1 and not names.weight and not names.is_comment)
    if is_header and layout.shape.count(NUMBER) > named + (named > 1):
        raise draft.error(
            f"line {layout.data[0].line + 1} has {len(layout.shape)} cells under {named} names; "
            "if it has decimal commas, export it with semicolons or decimal points"
        )
