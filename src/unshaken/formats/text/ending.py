"""The end of a file: a footer, or a last line that a power loss left half written."""

import re

import numpy as np

from unshaken.formats.limits import MAX_LINE_BYTES
from unshaken.formats.notes import Notes
from unshaken.formats.text.content import Content
from unshaken.formats.text.layout import Layout, fits
from unshaken.formats.text.rows import SPACES, WORD, Row, split

_TAIL_BYTES = 1 << 16
_FOOTER_BYTES = 1 << 11
_ROWS_COMPARED = 200
# With fewer rows than this, only a fixed number of decimals says how a number should end.
_ENOUGH_ROWS = 20
_RARE = 0.02
_PLAIN = re.compile(r"[+-]?(\d*)(?:[.,](\d*))?(?:[eE]([+-]?\d*))?")


def without_cut_end(content: Content, separator: str, notes: Notes) -> Content:
    """Drop a last line, or its last number, that shows signs of being unfinished."""
    if content[-1:] in (b"\n", b"\r") and not notes.is_cut_off:
        return content
    unwritten = len(content) - _written_length(content)
    content, padded = content.cut(len(content) - unwritten), unwritten > 1
    tail, has_lines, last_line = content[-MAX_LINE_BYTES:].rpartition(b"\n")
    last, before = (part.decode(errors="replace") for part in (last_line, tail[-_TAIL_BYTES:]))
    cells = split(last, separator)
    rows = [split(line, separator) for line in before.splitlines()[1:][-_ROWS_COMPARED:] if line]
    if padded:
        notes.warn(f"cut off: the last {unwritten:,} bytes were never written")
    if not has_lines or not any(map(str.isdigit, last)):
        return content
    is_short = (
        bool(rows) and len(cells) < min(map(len, rows[-5:])) and last[0] in '+-" \t0123456789'
    )
    if padded or notes.is_cut_off or is_short or last.count('"') % 2:
        notes.warn("cut off in its last line, which was left out")
        return content.cut(len(content) - len(last_line))
    column = [row[-1] for row in rows if len(row) == len(cells)]
    if not last[-1].isspace() and not last.endswith('"') and _is_unfinished(cells[-1], column):
        notes.warn("cut off in its last number, which was left out")
        filler = b"nan" if separator == SPACES and len(cells) > 1 else b""
        return content.cut(len(content) - len(cells[-1].encode()), filler)
    if not cells[-1] and column and all(column):
        notes.warn("cut off before its last number")
    elif last[-1].isdigit():
        notes.assume("The last line has no line end; its last number looks whole and was kept.")
    return content


def _written_length(content: Content) -> int:
    """A card that lost power leaves the space it had reserved as zeros or ones."""
    for start in reversed(range(0, len(content), _TAIL_BYTES)):
        if written := content[start : start + _TAIL_BYTES].rstrip(b"\0\xff\x1a"):
            return start + len(written)
    return 0


def footer_start(content: Content, layout: Layout, separator: str) -> int | None:
    """Where closing lines begin that start with words, unlike the table's rows."""
    lines = content[-_FOOTER_BYTES:].splitlines(keepends=True)[1:]
    start, has_words = len(content), False
    for line in reversed(lines):
        text = line.decode(errors="replace")
        row = Row(0, split(text.rstrip("\r\n"), separator), text)
        if row.kinds[:1] == WORD != layout.shape[0]:
            has_words = True
        elif row.kinds:
            return start if has_words and fits(row, layout.shape) else None
        start -= len(line)
    return None


def _is_unfinished(cell: str, column: list[str]) -> bool:
    """Many whole files lack a final line end, so judge by how the column's other numbers look."""
    last = _PLAIN.fullmatch(cell)
    others = [found for text in column if text and (found := _PLAIN.fullmatch(text))]
    if not cell or not last or not others:
        return False
    if not cell[-1].isdigit():
        return not any(other[0][-1] == cell[-1] for other in others)
    lengths = [_digits_after_mark(other) for other in others]
    if len(others) < _ENOUGH_ROWS:
        is_fixed = len(set(lengths)) == 1 and lengths[0] > 1
        shorter_by = min(lengths) - _digits_after_mark(last)
        return len(others) > 2 and shorter_by >= (1 if is_fixed else 3)
    if sum(length <= _digits_after_mark(last) for length in lengths) <= _RARE * len(others):
        return True
    # Whole numbers have no decimals to count, but one that lost a digit is ten times too small.
    sizes = [len(other[1]) for other in others[-_ENOUGH_ROWS:]]
    return last[2] is None and len(last[1]) < min(*sizes[-3:], float(np.median(sizes)))


def _digits_after_mark(number: re.Match[str]) -> int:
    return len(number[0]) - number.end(1)
