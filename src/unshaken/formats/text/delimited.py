"""Delimited text. It is read block by block where it can be, or else as one grid."""

from collections.abc import Set
from pathlib import Path

from unshaken.formats.draft import Draft
from unshaken.formats.tables import vocabulary
from unshaken.formats.text.assembly import Section, add_sections
from unshaken.formats.text.blocks import read_in_blocks
from unshaken.formats.text.grid import sections
from unshaken.formats.text.plan import plan_for
from unshaken.formats.text.rows import NUMBER, WORD
from unshaken.formats.text.source import Source, find_source


def load(path: Path, draft: Draft) -> None:
    with path.open("rb") as file:
        source = find_source(file, draft)
        columns = range(len(source.layout.data[0].cells))
        found = read_sections(source, {n for n in columns if _is_needed(n, source, draft)}, draft)
    add_sections(found, source.separator, draft)


def read_sections(
    source: Source, wanted: Set[int], draft: Draft, *, texts: Set[int] = frozenset()
) -> list[Section]:
    """The file's tables, with at least the `wanted` columns. Those in `texts` are not parsed."""
    first, *others = source.layout.data
    if all(len(row.cells) <= len(first.cells) for row in others):
        if draft.options.decimal not in (None, source.mark):
            texts = wanted
        plan = plan_for(source, wanted, texts)
        found = read_in_blocks(plan, draft)
        if found is None and (simpler := plan.with_dates_as_text()).kinds != plan.kinds:
            found = read_in_blocks(simpler, draft)
        if found:
            return found
    grid = source.grid(source.lines(source.start), draft)
    return sections(grid, source.layout, source.separator, draft)


def _is_needed(index: int, source: Source, draft: Draft) -> bool:
    shape = source.layout.shape
    if not draft.options.channels or draft.options.time or WORD in shape:
        return True
    if shape[index : index + 1] != NUMBER:
        return True
    name = source.header.names[index]
    return vocabulary.shapes_table(name, source.header.units[index]) or draft.wants(name)
