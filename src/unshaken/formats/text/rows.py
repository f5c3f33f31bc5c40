"""Lines of text as rows of cells, and what kind of thing each cell is."""

import csv
import re
from dataclasses import dataclass, field
from functools import lru_cache

from unshaken.formats.limits import MAX_PREAMBLE_LINES
from unshaken.formats.tables.calendar import is_moment
from unshaken.formats.tables.numbers import is_missing, is_number

NUMBER, MOMENT, WORD, EMPTY = "n", "t", "w", "-"
VALUES = NUMBER + MOMENT
SPACES = " "
SEPARATORS = ("\t", ";", "|", ",", SPACES)
# How a line's first cell begins in a comment, but not in a spreadsheet's #N/A or #DIV/0!.
COMMENT = r"^(//|%|;|!|\*\*|#$|#[^A-Z]|#[A-Z][^/!?]*$)"
_is_comment = re.compile(COMMENT).match
# The usual row, which is known at once rather than a cell at a time.
_ONLY_NUMBERS = re.compile(r"(?a)(?:-?\d{1,30}+(?:[.,]\d{1,30}+)?+(?:\n(?!\Z)|\Z))++")
_OPEN_QUOTE = re.compile(r'(^|[,;\t|])\s*"[^"]*$')
# A spreadsheet's wrapped header cell has a line end or two in it.
_LINES_IN_A_CELL = 4
_LINES_IN_A_RECORD = 32
_LONGEST_VALUE = 80
_LONGEST_QUOTED_LINE = 100_000


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> str:
    if len(cell) > _LONGEST_VALUE:
        return WORD
    if is_number(cell):
        return NUMBER
    return EMPTY if is_missing(cell) else MOMENT if is_moment(cell) else WORD


@dataclass(eq=False, slots=True)
class Row:
    """`line` counts from 0. `cells` are stripped and include the empty ones at the end.

    `kinds` has a letter per cell, up to the last with anything in it. `weight` is how much of the
    line is values, in characters.
    """

    line: int
    cells: list[str]
    text: str
    kinds: str = field(init=False)
    weight: int = field(init=False)

    def __post_init__(self) -> None:
        joined = "\n".join(self.cells)
        if _ONLY_NUMBERS.fullmatch(joined):
            self.kinds, self.weight = NUMBER * len(self.cells), len(joined) + 1
            return
        filled = len(self.cells)
        while filled and not self.cells[filled - 1]:
            filled -= 1
        self.kinds = "".join(map(kind_of, self.cells[:filled]))
        pairs = zip(self.cells, self.kinds, strict=False)
        self.weight = sum(len(cell) + 1 for cell, kind in pairs if kind in VALUES)

    @property
    def is_blank(self) -> bool:
        """Empty, or only a rule such as `-----`."""
        return not self.kinds.strip(EMPTY)

    @property
    def is_comment(self) -> bool:
        return bool(self.cells and _is_comment(self.cells[0]))


def records(text: str) -> list[tuple[int, str]]:
    """The lines with anything in them, by number. A quoted cell may go on over a few lines."""
    lines = text.split("\n")
    found, free = [], 0
    for index in (index for index, line in enumerate(lines) if line and not line.isspace()):
        if index >= free:
            is_quoted = '"' in lines[index]
            free = index + (
                _lines_of_record(lines[index : index + _LINES_IN_A_RECORD]) if is_quoted else 1
            )
            found.append((index, " ".join(lines[index:free]).replace("\r", "")))
    return found[:MAX_PREAMBLE_LINES]


def _lines_of_record(lines: list[str]) -> int:
    """Up to the line that closes the first line's open quote; a stray quote joins nothing."""
    quotes = lines[0].count('"')
    if quotes % 2 and _OPEN_QUOTE.search(lines[0][-200:]):
        for count, line in enumerate(lines[1:], 2):
            quotes += line.count('"')
            if not quotes % 2:
                return count
            if count >= _LINES_IN_A_CELL and '"' not in line:
                break
    return 1


def split(text: str, separator: str) -> list[str]:
    if '"' in text and len(text) < _LONGEST_QUOTED_LINE:
        line = text.replace("\t", " ").strip() if separator == SPACES else text
        cells = next(
            csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True)
        )
    else:
        cells = text.split(None if separator == SPACES else separator)
    return list(map(str.strip, cells))


def as_rows(lines: list[tuple[int, str]], separator: str) -> list[Row]:
    return [Row(line, split(text, separator), text) for line, text in lines]
