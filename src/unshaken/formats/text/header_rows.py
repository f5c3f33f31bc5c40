"""The rows above a table that may be its header, each cut into the table's columns."""

import re
from collections.abc import Iterator
from dataclasses import replace

from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.labels import looks_like_unit, split_label
from unshaken.formats.text.layout import Layout
from unshaken.formats.text.rows import EMPTY, MOMENT, SEPARATORS, SPACES, Row, split

_ROWS_SEARCHED = 8
# A header may go on for a row per setting, each as wide as the table.
_TALLEST_HEADER = 60
_COMMENT_MARK = re.compile(r"^\s*(#+|//|%+|;+(?=\w)|!)\s*")
_INTRODUCTION = re.compile(
    r'(?i)^"?(columns?|fields?|headers?|format|variables|signal(?="?,\s*"?time))"?\s*[:=,]\s*'
)
_UNITS_KEY = re.compile(
    r"(?i)\W*(y|vert(ical)?|eng\w*\.?)?[ _]?(units?|einheit(en)?)([ _]label)?\W*"
)


def rows_above(layout: Layout, separator: str) -> list[Row]:
    """The last few rows before the data, and any further ones in a block of the table's width."""
    filled = [row for row in layout.above if not row.is_blank][-_TALLEST_HEADER:]
    start, width = len(filled), len(layout.shape)
    while width > 2 and start and len(filled[start - 1].kinds) == width:
        start -= 1
    start = max(min(start, len(filled) - _ROWS_SEARCHED), 0)
    return [_refitted(row, layout, separator) for row in filled[start:]]


def is_time(label: str) -> bool:
    return vocabulary.time_likeness(*split_label(label)) == vocabulary.THE_TIME


def is_units_line(row: Row) -> bool:
    """Whether a row says of itself that it holds the units, as `Unit, g, °C` does.

    In `unit, time, value`, the word only names a column.
    """
    if len(row.kinds) < 2 or not _UNITS_KEY.fullmatch(row.cells[0]):
        return False
    rest = row.cells[1 : len(row.kinds)]
    names_others = any(is_time(c) or vocabulary.is_value(c) or vocabulary.is_key(c) for c in rest)
    return not names_others or any(map(looks_like_unit, filter(None, rest)))


def _refitted(row: Row, layout: Layout, separator: str) -> Row:
    """A header is often written apart from its data: as a comment, or with other separators."""
    width = len(layout.shape)
    # Alone in its cell, `#` names the row numbers and `%` is a unit.
    first_is_name = row.cells[0] in ("#", "%") and separator != SPACES and len(row.cells) >= width
    if row.is_comment and not first_is_name:
        text = _COMMENT_MARK.sub("", row.text)
        row = Row(row.line, split(text, separator) or [""], text)
    if separator == "\t" and (aligned := _without_alignment(row, layout)):
        return aligned
    if len(row.cells) == width - 1 and _has_row_names(layout):
        return replace(row, cells=["", *row.cells])
    if len(row.kinds) == width and not _INTRODUCTION.match(row.cells[0] + " "):
        return row
    if separator != SPACES and len(row.kinds) > max(width / 2, 1) and len(row.kinds) != width + 1:
        return row
    for cells in _splittings(row, separator):
        if len(cells) == width - 1 and MOMENT * 2 in layout.shape and separator == SPACES:
            cells.insert(layout.shape.index(MOMENT * 2), "")
        if len(cells) == width:
            return replace(row, cells=cells)
    return row


def _without_alignment(row: Row, layout: Layout) -> Row | None:
    """Tabs are doubled to line columns up, and often not alike in header and data."""
    names = [cell for cell in row.cells if cell]
    used = [index for index, kind in enumerate(layout.shape) if kind != EMPTY]
    if len(names) != len(used) or len(row.kinds) == len(layout.shape) or not row.cells[0]:
        return None
    if len(row.kinds) > len(names) and used == list(range(len(names))):
        return replace(row, cells=names)
    if len(row.kinds) == len(names) and used == list(range(0, 2 * len(names), 2)):
        return replace(row, cells=[cell for name in names for cell in (name, "")])
    return None


def _has_row_names(layout: Layout) -> bool:
    """R writes a quoted name before each row, and nothing above those in the header."""
    return all(re.match(r'"\d+"\W+.*[^"]$', row.text) for row in layout.data)


def _splittings(row: Row, separator: str) -> Iterator[list[str]]:
    text = _INTRODUCTION.sub("", row.text.strip())
    if separator == SPACES:
        yield re.split(r"\s{2,}|\t", text)
        yield re.findall(r"\S+(?:\s+[\[(][^\])]{0,40}[\])])?", text)
        yield [part.strip() for part in re.split(r"(?<=[\])])\s", text)]
    # Any sentence splits at its spaces, so only a header with a time in it is split there.
    timed = bool(text) and is_time(text.split(None, 1)[0])
    for other in SEPARATORS:
        if other != SPACES or timed or separator == SPACES:
            cells = split(text, other)
            yield cells[:-1] if cells and not cells[-1] else cells
