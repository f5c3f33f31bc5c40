"""Reading a table a block of lines at a time, so that memory holds little but its values.

A block of sound rows is parsed straight to numbers. Only the lines around a stray one are sorted
out as a grid. Whatever needs the table to be seen whole ends the attempt.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import polars as pl

from unshaken.core.threads import thread_count
from unshaken.formats.draft import Draft
from unshaken.formats.tables.stacking import Stack
from unshaken.formats.text.assembly import Section
from unshaken.formats.text.ending import footer_start
from unshaken.formats.text.grid import data_rows, later_sections
from unshaken.formats.text.layout import fits
from unshaken.formats.text.leftovers import Leftovers
from unshaken.formats.text.plan import Plan
from unshaken.formats.text.rows import Row, split
from unshaken.formats.text.source import Source

_BLOCK_BYTES = 1 << 20
_PIECES_OF_A_BLOCK = 16
_SEARCHED_FOR_A_CUT = (1 << 10, 1 << 14, 1 << 18)

Span = tuple[int, int]
# The columns in a span of the file, and its number of lines; None where they cannot be parsed.
Parsed = tuple[list[pl.Series], int] | None


def read_in_blocks(plan: Plan, draft: Draft) -> list[Section] | None:
    """The file's tables, or None if the first of them has to be seen whole."""
    source = plan.source
    footer = footer_start(source.content, source.layout, source.separator)
    whole = source.start, footer or len(source.content)
    stack, leftovers, line = Stack(), Leftovers(), source.layout.data[0].line
    below = pl.DataFrame()
    for span, parsed in _parts(plan, whole):
        if parsed is None and span != whole:
            grid = source.grid(source.lines(*span), draft)
            parsed = _sorted_out(plan, grid, line, leftovers)
            if parsed and parsed[1] < len(grid):
                below = source.grid(source.lines(span[0]), draft).slice(parsed[1])
        if parsed is None:
            return None
        stack.append(parsed[0], share_done=(span[1] - whole[0]) / (whole[1] - whole[0]))
        line += parsed[1]
        if len(below):
            break
    if any(2 * len(cells) > stack.rows for cells in leftovers.spoilt.values()):
        return None
    if footer and not len(below):
        leftovers.note_footer(line)
    leftovers.tell(source.header, draft)
    columns = dict(zip(plan.wanted, stack.columns(), strict=True))
    first = Section(source.layout, source.header, list(map(columns.get, range(len(plan.kinds)))))
    return [first, *later_sections(below, line, source.separator, draft)]


def _parts(plan: Plan, whole: Span) -> Iterator[tuple[Span, Parsed]]:
    """The blocks in order. One that cannot be parsed is narrowed down to the pieces at fault."""
    for span, parsed in _parsed(plan, _spans(plan.source, whole, _BLOCK_BYTES)):
        if parsed:
            yield span, parsed
            continue
        spans = _spans(plan.source, span, _BLOCK_BYTES // _PIECES_OF_A_BLOCK)
        pieces = list(_parsed(plan, spans))
        failed = [index for index, (_, piece) in enumerate(pieces) if piece is None] or [0]
        yield from pieces[: failed[0]]
        yield (spans[failed[0]][0], spans[failed[-1]][1]), None
        yield from pieces[failed[-1] + 1 :]


def _parsed(plan: Plan, spans: list[Span]) -> Iterator[tuple[Span, Parsed]]:
    """While the caller stores one block, other threads parse the next few."""
    workers = min(thread_count(), len(spans))
    if workers == 1:
        yield from ((span, plan.parse(plan.source.lines(*span))) for span in spans)
        return
    with ThreadPoolExecutor(workers) as pool:
        started = ((span, pool.submit(plan.parse, plan.source.lines(*span))) for span in spans)
        ahead = deque(next(started) for _ in range(workers))
        while ahead:
            span, parsing = ahead.popleft()
            parsed = parsing.result()
            ahead.extend(filter(None, [next(started, None)]))
            yield span, parsed


def _spans(source: Source, whole: Span, size: int) -> list[Span]:
    """Spans of about `size` bytes, cut only between two rows of the table."""
    cuts, stop = [whole[0]], whole[1]
    while stop - cuts[-1] > 2 * size and (cut := _cut_between_rows(source, cuts[-1] + size, stop)):
        cuts.append(cut)
    return list(pairwise([*cuts, stop]))


def _cut_between_rows(source: Source, start: int, stop: int) -> int | None:
    for size in _SEARCHED_FOR_A_CUT:
        first, *lines = source.content[start : min(start + size, stop)].split(b"\n")
        at, follows_a_row = start + len(first) + 1, False
        for line in lines[:-1]:
            text = line.decode(errors="replace").replace("\r", "")
            row = Row(0, split(text, source.separator), text)
            is_row = fits(row, source.layout.shape) and not row.is_comment
            if is_row and follows_a_row:
                return at
            at, follows_a_row = at + len(line) + 1, is_row or (follows_a_row and row.is_blank)
    return None


def _sorted_out(plan: Plan, grid: pl.DataFrame, line: int, leftovers: Leftovers) -> Parsed:
    """The table's rows in a grid, as far as another table's header."""
    source = plan.source
    rows, end = data_rows(grid, line, source.layout, source.header, source.separator, leftovers)
    is_wider = any(cells.count() for cells in rows.get_columns()[len(plan.kinds) :])
    if is_wider or rows.width < len(plan.kinds):
        return None
    columns = []
    for index in plan.wanted:
        if (converted := plan.convert(index, rows.to_series(index))) is None:
            return None
        columns.append(converted[0])
        leftovers.spoilt[index] += converted[1]
    return columns, end
