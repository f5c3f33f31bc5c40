"""Long tables that machines write, with a row for each event or reading."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import polars as pl

from unshaken.core.files import PathLike
from unshaken.formats.catalogue import WORKBOOK_STARTS
from unshaken.formats.draft import Draft
from unshaken.formats.ends import first_bytes
from unshaken.formats.named.columns import factor_to_own_unit, moments_in, numbers_in, places_of
from unshaken.formats.named.typed import read_table
from unshaken.formats.tables.moments import SECOND, holds_moments
from unshaken.formats.tables.vocabulary import seconds_per_unit
from unshaken.formats.text.assembly import Section
from unshaken.formats.text.delimited import read_sections
from unshaken.formats.text.dialect import decimal_mark
from unshaken.formats.text.rows import EMPTY
from unshaken.formats.text.source import find_source
from unshaken.formats.wording import listed


def read_records(
    path: PathLike, columns: Mapping[str, type], optional: Mapping[str, type] | None = None
) -> pl.DataFrame:
    """Read named columns as `read_table` does, from a file of any length that may be damaged.

    The table is found as a recording's is, and a spoilt cell costs only itself. Rows that lack
    the text of one of `columns` are left out.
    """
    if not _is_text(Path(path)):
        return read_table(path, columns, optional or ()).drop("line")
    draft, kinds = Draft(str(path)), {**columns, **(optional or {})}
    with Path(path).open("rb") as file:
        source = find_source(file, draft)
        if source.header.row and len(source.layout.shape.rstrip(EMPTY)) > len(
            source.header.row.cells
        ):
            raise draft.error(
                "its rows have more cells than the header has names; if it has decimal commas, "
                "save it with semicolons or decimal points"
            )
        places = places_of(kinds, source.header.labels)
        if lacking := [name for name in columns if name not in places]:
            labels = listed(filter(None, source.header.labels))
            raise draft.error(f"no column {listed(lacking)}; it has {labels or 'no header'}")
        texts = {place for name, place in places.items() if kinds[name] is str}
        sections = read_sections(source, set(places.values()), draft, texts=texts)
    # Joined files may spell their headers differently.
    tables = [_named(sections[0], kinds, source.separator, draft)]
    for section in sections[1:]:
        if set(columns) <= set(places_of(kinds, section.header.labels)):
            tables.append(_named(section, kinds, source.separator, draft))
        else:
            draft.warn(f"left out a further table at line {section.layout.data[0].line + 1}")
    draft.issue_warnings()
    is_filled = (pl.col(name) != "" for name in columns if kinds[name] is str)
    return pl.concat(tables, how="diagonal").filter(True, *is_filled)


def _is_text(path: Path) -> bool:
    """`read_table` words what is wrong with a file that is empty or cannot be opened."""
    try:
        return path.is_file() and first_bytes(path, 4) not in (b"", *WORKBOOK_STARTS)
    except OSError:
        return False


def _named(
    section: Section, kinds: Mapping[str, type], separator: str, draft: Draft
) -> pl.DataFrame:
    header, loaded, columns = section.header, dict(enumerate(section.cells)), {}
    for name, place in places_of(kinds, header.labels).items():
        label, unit = header.labels[place], header.units[place]
        if (cells := loaded.get(place)) is None:
            continue
        if kinds[name] is str:
            columns[name] = cells
        elif kinds[name] is datetime and holds_moments(cells):
            columns[name] = moments_in(cells, label, draft).ticks / SECOND
        else:
            if cells.dtype == pl.String:
                mark = decimal_mark(section.layout, separator)
                cells = numbers_in(cells.alias(name), mark, draft).values
            # Gateways write anything after a time's name, such as `[unix]` or `[Sekunden]`.
            is_time = kinds[name] is datetime
            factor = (
                seconds_per_unit(label, unit) or 1.0
                if is_time
                else factor_to_own_unit(name, label, unit, draft)
            )
            columns[name] = cells.cast(pl.Float64).fill_nan(None) * factor
    return pl.DataFrame(columns)
