"""Where a table starts among titles, notes and settings, and what its columns hold.

The rows that carry most of the values give the table's shape. From them the search goes up, over
rows of that shape, until it meets a header.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby, zip_longest

from unshaken.formats.text.rows import EMPTY, MOMENT, NUMBER, VALUES, WORD, Row

# An earlier block is the first table, not part of the preamble, from this weight or length on.
_SHARE_OF_HEAVIEST = 0.2
_ROWS_OF_A_TABLE = 12
_WORDS_IN_A_TEXT_COLUMN = 0.3
_WIDEST_SETTING = 4


@dataclass(frozen=True)
class Layout:
    """`shape` has one kind per column. `above` are the rows before the table's first."""

    above: list[Row]
    data: list[Row]
    shape: str
    is_settings: bool

    @property
    def weight(self) -> int:
        return sum(row.weight for row in self.data) // (10 if self.is_settings else 1)

    @property
    def value_columns(self) -> list[int]:
        return [index for index, kind in enumerate(self.shape) if kind in VALUES]


def find_layout(rows: list[Row]) -> Layout | None:
    """The first table in these rows, or None if they hold no values."""
    filled = [row for row in rows if not row.is_blank]
    runs = groupby(filled, lambda row: row.weight > 0 and not row.is_comment)
    blocks = [_from_usual_row(list(block)) for has_values, block in runs if has_values]
    if not blocks:
        return None
    tables = [block for block in blocks if not _is_settings(block)]
    blocks = tables if sum(map(len, tables)) > 2 else blocks
    weights = [sum(row.weight for row in block) for block in blocks]
    enough = _SHARE_OF_HEAVIEST * max(weights)
    block = next(
        block
        for block, weight in zip(blocks, weights, strict=True)
        if weight >= enough or len(block) >= _ROWS_OF_A_TABLE
    )
    shape = _shape(block)
    anchor = next((row for row in block if fits(row, shape)), block[0])
    first = _first_row(filled[: filled.index(anchor) + 1], shape)
    if first is filled[0] and _is_numbering(first, block):
        first = filled[1]
    start = rows.index(first)
    # Rows of nothing but placeholders are samples too.
    while start > 1 and rows[start - 1].is_blank and _has_placeholders(rows[start - 1]):
        start -= 1
    data = [row for row in rows[start:] if fits(row, shape) or row is rows[start]]
    return Layout(rows[:start], data, shape, _is_settings(block))


def _has_placeholders(row: Row) -> bool:
    return any(character.isalpha() for character in row.text)


def _from_usual_row(block: list[Row]) -> list[Row]:
    """The block without the settings or totals that may stand right above and below it."""
    weights: Counter[tuple[int, bool]] = Counter()
    for row in block:
        weights[len(row.kinds), row.kinds[0] == WORD] += row.weight
    usual = weights.most_common(1)[0][0]
    start = next(i for i, r in enumerate(block) if (len(r.kinds), r.kinds[0] == WORD) == usual)
    stop = max(i for i, row in enumerate(block) if (row.kinds[0] == WORD) == usual[1]) + 1
    return block[start:stop]


def _is_settings(block: list[Row]) -> bool:
    """Whether these are lines like `Gain, 4`, each about something else."""
    keys = {row.cells[0] for row in block if row.kinds[0] == WORD}
    short = sum(row.kinds.count(NUMBER) < _WIDEST_SETTING for row in block)
    return min(len(keys), short) > 0.8 * len(block)


def _shape(block: list[Row]) -> str:
    kinds = []
    for column in zip_longest(*(row.kinds for row in block), fillvalue=EMPTY):
        words, numbers, moments = map(column.count, (WORD, NUMBER, MOMENT))
        if words > _WORDS_IN_A_TEXT_COLUMN * (words + numbers + moments):
            kinds.append(WORD)
        else:
            kinds.append(MOMENT if moments > numbers else NUMBER if numbers else EMPTY)
    if not set(kinds) & set(VALUES):
        # Words outnumber the values in every column, so the first column with any holds them.
        first = next(index for index, kind in enumerate(block[0].kinds) if kind in VALUES)
        kinds[first] = block[0].kinds[first]
    return "".join(kinds)


def fits(row: Row, shape: str) -> bool:
    """Whether a row could be one of the table's. A spoilt cell or two do not count against it."""
    if row.kinds == shape:
        return True
    pairs = [(has, usual) for has, usual in zip(row.kinds, shape, strict=False) if usual in VALUES]
    right = sum(has == usual for has, usual in pairs)
    wrong = sum(has not in (usual, EMPTY) for has, usual in pairs)
    is_labelled = row.kinds[:1] == WORD != shape[:1]
    leads = not pairs or pairs[0][0] in (pairs[0][1], EMPTY)
    return right > 0 and leads and not is_labelled and (right >= wrong or pairs[0][0] != EMPTY)


def is_header_like(row: Row, shape: str) -> bool:
    """Whether a row has words over half of the table's columns."""
    used = [has for has, usual in zip_longest(row.kinds, shape) if usual not in (None, EMPTY)]
    return 2 * used.count(WORD) >= len(used) and used.count(WORD) >= min(2, len(used))


def _first_row(rows: list[Row], shape: str) -> Row:
    """Go up from the last of `rows`, past comments and repeated headers."""
    width = min(len(rows[-1].cells), len(shape))
    earliest: dict[str, Row] = {}
    for row in rows:
        earliest.setdefault(row.text, row)
    full = [len(row.cells) >= width and fits(row, shape) for row in rows]
    first = loosely_first = rows[-1]
    for index in range(len(rows) - 2, -1, -1):
        row = rows[index]
        if full[index] and (rows[index + 1] is first or WORD not in _in_value_columns(row, shape)):
            first = loosely_first = row
        elif fits(row, shape):
            loosely_first = row if rows[index + 1] is loosely_first else loosely_first
        elif is_header_like(row, shape) and earliest[row.text] is row:
            interrupts = index > 1 and full[index - 1] and full[index - 2]
            if not (interrupts or (row.is_comment and index and full[index - 1])):
                return loosely_first
    return first


def _in_value_columns(row: Row, shape: str) -> list[str]:
    return [has for has, usual in zip(row.kinds, shape, strict=False) if usual in VALUES]


def _is_numbering(row: Row, block: list[Row]) -> bool:
    """Whether a row is the `0,1,2` that data frames write as the header of unnamed columns."""
    cells = row.cells[1:] if not row.cells[0] else row.cells
    counts = cells == [str(number) for number in range(len(cells))]
    fractions = any("." in cell for below in block[1:3] for cell in below.cells[1:])
    return counts and len(cells) > 1 and len(block) > 1 and (fractions or not row.cells[0])
