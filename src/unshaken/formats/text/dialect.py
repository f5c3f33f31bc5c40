"""Which character separates the cells: the one under which most of the text is values."""

import re
from itertools import chain

import polars as pl

from unshaken.formats.limits import (
    MAX_COLUMNS,
    MAX_LINE_BYTES,
    MAX_PREAMBLE_BYTES,
    MAX_PREAMBLE_LINES,
    size_text,
)
from unshaken.formats.notes import Notes
from unshaken.formats.tables.numbers import own_mark
from unshaken.formats.text.content import Content
from unshaken.formats.text.layout import Layout, find_layout
from unshaken.formats.text.rows import NUMBER, SEPARATORS, SPACES, WORD, as_rows, records

_FIRST_LOOK_BYTES = 1 << 12
_ENOUGH_ROWS = 20
# A separator that makes values of this share of the text needs no rival.
_CONVINCING = 0.8
_CLEARLY = 1.4
_DECLARED = re.compile(r'"?sep=(.|\\t)"?\r?\n', re.IGNORECASE)


def find_dialect(content: Content, notes: Notes) -> tuple[str, Layout]:
    """The separator and the first table, looking further while all is still preamble."""
    size = _FIRST_LOOK_BYTES
    while True:
        head = content.head(size)
        found = _best(head, notes)
        settled = found and len(found[1].data) >= _ENOUGH_ROWS and not found[1].is_settings
        is_last = size >= min(len(content), MAX_PREAMBLE_BYTES + MAX_LINE_BYTES)
        if settled or is_last or head.count("\n") > MAX_PREAMBLE_LINES:
            break
        size *= 4
    if found:
        return found
    if not head and len(content) > size:
        raise notes.error(f"its first line is longer than the limit of {size_text(MAX_LINE_BYTES)}")
    is_all = size >= len(content) and head.count("\n") <= MAX_PREAMBLE_LINES
    searched = f"{size_text(MAX_PREAMBLE_BYTES)} or {MAX_PREAMBLE_LINES:,} lines"
    where = "" if is_all else f" in its first {searched}"
    hint = "; JSON and XML are not read" if head.lstrip()[:1] in ("{", "<") else ""
    raise notes.error(f"no rows of numbers{where}{hint}" if head.strip() else "the file is empty")


def decimal_mark(layout: Layout, separator: str) -> str | None:
    """The mark that the table's first rows prove, or else that its separator implies."""
    pairs = (pair for row in layout.data for pair in zip(row.cells, row.kinds, strict=False))
    numbers = (cell for cell, kind in pairs if kind == NUMBER)
    if "," not in "".join(chain.from_iterable(row.cells for row in layout.data)):
        return "." if any("." in cell for cell in numbers) else None
    marked = [cell for cell in numbers if "," in cell or "." in cell]
    if "," not in "".join(marked):
        return "." if marked else None
    return own_mark(pl.Series(marked)) or ("," if separator == ";" else None)


def _best(head: str, notes: Notes) -> tuple[str, Layout] | None:
    if head.lstrip().startswith(('{"', "{\n", "{\r", "[{", "[\n", "[[", "<?xml", "<!DOCTYPE")):
        return None
    lines = records(head)
    declared = _DECLARED.match(head)
    # Splitting at a tab that is not there tries the text as a single column.
    separators = [s for s in SEPARATORS if s in head] + ["\t"] * ("\t" not in head)
    if declared and (stated := declared[1].replace("\\t", "\t")).isascii() and stated != '"':
        lines, separators = lines[1:], [stated]
    found: dict[str, Layout] = {}
    for separator in separators:
        rows = as_rows(lines, separator)
        widest = max((len(row.cells) for row in rows), default=0)
        if widest > MAX_COLUMNS and (separator != SPACES or not found):
            raise notes.error(f"a line has {widest:,} cells; the limit is {MAX_COLUMNS:,}")
        if widest <= MAX_COLUMNS and (layout := find_layout(rows)):
            found[separator] = layout
            if len(layout.shape) > 1 + (separator == ",") and layout.weight > _CONVINCING * len(
                head
            ):
                break
    if not found:
        return None
    best = max(sorted(found, key=lambda each: each != "\t"), key=lambda each: _merit(found[each]))
    if best == SPACES and len(found) > 1:
        rival = max(
            (each for each in found if each != SPACES), key=lambda each: _merit(found[each])
        )
        best = rival if _holds_its_lines(found[rival], found[SPACES]) else best
    if best == "," and len(found[","].shape) == 2 and "\t" in found:
        best = "\t" if _is_one_column(found["\t"], found[","], notes) else best
    return best, found[best]


def _merit(layout: Layout) -> tuple[int, bool]:
    # A cell such as "1 2" is one number or two: only the count of columns can differ.
    return layout.weight, len(layout.shape) > 1


def _holds_its_lines(layout: Layout, by_spaces: Layout) -> bool:
    """Spaces also split prose and names like `wheel 1`, so they must win clearly, on these rows."""
    spaced = as_rows([(row.line, row.text) for row in layout.data], SPACES)
    is_long = len(layout.data) >= min(_ENOUGH_ROWS, len(by_spaces.data) / 2)
    is_table = len(layout.shape) > 1 and is_long and not layout.is_settings
    return is_table and sum(row.weight for row in spaced) <= _CLEARLY * layout.weight


def _is_one_column(single: Layout, double: Layout, notes: Notes) -> bool:
    """Whether lines like `1,5` are one number with a decimal comma, not two whole numbers."""
    if len(single.shape) > 1 or single.weight < double.weight:
        return False
    if notes.options.decimal:
        return notes.options.decimal == ","
    header = next((row for row in double.above[::-1] if WORD in row.kinds), None)
    if header:
        return len(header.kinds) == 1
    if any("." in row.text for row in double.data):
        return False
    if any(re.search(r",0\d|^-0,", row.text) for row in double.data):
        return True
    raise notes.error(
        f"line {double.data[0].line + 1}, {double.data[0].text!r}, may be one number or two; "
        "say which with --decimal comma or --decimal point"
    )
