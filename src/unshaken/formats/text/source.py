"""The first table of a text file, found but not yet read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from unshaken.formats.draft import Draft
from unshaken.formats.limits import BYTES_PER_TEXT_CELL, MAX_COLUMNS
from unshaken.formats.text.content import Content, open_content
from unshaken.formats.text.dialect import decimal_mark, find_dialect
from unshaken.formats.text.ending import without_cut_end
from unshaken.formats.text.header import Header, find_header
from unshaken.formats.text.layout import Layout
from unshaken.formats.text.rows import SPACES
from unshaken.formats.text.wrapping import unwrapped

# Fewer lines than this of one width are damage, not a wider table further down.
_LINES_OF_A_TABLE = 3
_NEWLINE, _RETURN, _SPACE, _TAB = b"\n\r \t"


@dataclass(frozen=True)
class Source:
    """`start` is where in `content` the table's first row begins."""

    content: Content
    separator: str
    layout: Layout
    header: Header
    start: int

    @cached_property
    def mark(self) -> str:
        return decimal_mark(self.layout, self.separator) or "."

    @cached_property
    def is_quoted(self) -> bool:
        return any('"' in row.text for row in self.layout.data)

    def lines(self, start: int, stop: int | None = None) -> bytes:
        """Whole lines as UTF-8, with one separator between cells."""
        text, rows = self.content.utf8(start, stop), self.layout.data
        is_aligned = self.separator == SPACES and any(r.text != " ".join(r.cells) for r in rows)
        return _single_spaced(text) if is_aligned else text

    def parse(self, lines: bytes, **settings: Any) -> pl.DataFrame:
        return pl.read_csv(
            lines, separator=self.separator, has_header=False, encoding="utf8-lossy", **settings
        )

    def grid(self, lines: bytes, draft: Draft) -> pl.DataFrame:
        """Every cell of these lines as text, whatever stands in them."""
        count = lines.count(b"\n") + 1
        least = max(len(self.layout.shape), len(self.layout.data[0].cells))
        draft.require_room(count * (least + 1), BYTES_PER_TEXT_CELL)
        width = min(max(_widest(lines, self.separator), least), MAX_COLUMNS) + 1
        draft.require_room(count * width, BYTES_PER_TEXT_CELL)
        # An empty first line of full width tells polars how many columns to expect.
        padded = (self.separator * (width - 1) + "\n").encode() + lines
        settings = {"infer_schema": False, "truncate_ragged_lines": True}
        try:
            grid = self.parse(padded, **settings)
            swallows = pl.any_horizontal(pl.all().str.contains(r"\n\s*[-+]?\d")).any()
            is_sound = len(grid) >= count or not grid.select(swallows).item()
        except pl.exceptions.PolarsError:
            is_sound = False
        if not is_sound:
            # A stray quote must not hide the rows after it.
            grid = self.parse(padded, quote_char=None, **settings)
        grid = grid.slice(1)
        return grid.select(pl.all().str.strip_chars(' "\0')) if b'"' in lines else grid


def find_source(file: BinaryIO, draft: Draft) -> Source:
    content = unwrapped(open_content(file, draft))
    draft.require_room(len(content), bytes_each=1)
    separator, layout = find_dialect(content, draft)
    start = content.line_start(layout.data[0].line)
    content = without_cut_end(content, separator, draft)
    if not draft.options.channels:
        line_bytes = sum(len(row.text) + 1 for row in layout.data) / len(layout.data)
        draft.require_room(len(content) / line_bytes * len(layout.shape))
    return Source(content, separator, layout, find_header(layout, separator), start)


def _single_spaced(lines: bytes) -> bytes:
    text = np.frombuffer(lines + b"\n" * (not lines), np.uint8)
    blank = (text == _SPACE) | (text == _TAB) | (text == _RETURN)
    # Of each run of blanks keep the last, and drop that too at either end of a line.
    text = text[~blank | np.append(~blank[1:] & (text[1:] != _NEWLINE), False)]
    blank = (text == _SPACE) | (text == _TAB)
    text[blank] = _SPACE
    return text[~blank | np.append(False, text[:-1] != _NEWLINE)].tobytes()


def _widest(lines: bytes, separator: str) -> int:
    """The number of cells in the widest table among these lines."""
    text = np.frombuffer(lines, np.uint8)
    ends = np.append(np.flatnonzero(text == _NEWLINE), len(text))
    per_line = np.diff(np.searchsorted(np.flatnonzero(text == ord(separator)), ends), prepend=0)
    return int(np.sort(per_line)[-_LINES_OF_A_TABLE:].min()) + 1
