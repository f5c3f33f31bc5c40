"""Numbers as people and loggers write them. polars parses; this only says how."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from unshaken.core.errors import InputError
from unshaken.formats.notes import Notes
from unshaken.formats.tables.labels import is_unit

# These patterns are run by both Python and polars.
MISSING = (
    r"(?i)^(?:[-–—?*._#]*|[+-]?nan(?:\(\w*\))?|n/?a|n\.a\.?|#n/?[av]|null|none|nil|nat|<na>|\\n"
    r"|missing|no ?data|undefined|k\.a\.|#[a-z/0]+[!?]|-?1[.,]#\w+|[+-]?(?:∞|inf|infinity))$"
)
_GROUPED = (
    r"\d{1,3}(?:(?:[ '’\u00a0\u202f]\d{3})+(?:[.,]\d+)?"
    r"|(?:,\d{3})+(?:\.\d+)?|(?:\.\d{3})+(?:,\d+)?)"
)
_DIGITS = rf"(?:{_GROUPED}|(?:\d+(?:[.,]\d+|\.)?|[.,]\d+)(?:[eE][+-]?\d+|[dD][+-]\d+)?)"
NUMBER = rf"^(?:[+\-−–]? *{_DIGITS}|\({_DIGITS}\)|{_DIGITS}-);?$"
_WITH_UNIT = rf"^([+\-−–]?{_DIGITS})(\s*[^\d\s.,:/+\-].*)$"
_FULL_WIDTH = dict(zip("０１２３４５６７８９．，－＋", "0123456789.,-+", strict=True))
_MAY_BE_THOUSANDS = r"^\D*[1-9]\d{{0,2}}[{}]\d{{3}}\D*$"
_BOOLEANS = {"true": 1.0, "false": 0.0, "wahr": 1.0, "falsch": 0.0}
# Whole numbers this large have more digits than a float holds.
_LARGEST_EXACT = 2.0**53
_SAMPLE = 200

is_missing = re.compile(MISSING).match
_is_bare_number = re.compile(NUMBER).match
_has_unit = re.compile(_WITH_UNIT).match


class AmbiguousMarkError(InputError):
    """Nothing tells whether 1,234 is near one or near a thousand."""


def is_number(cell: str) -> bool:
    """Whether a cell is a number, perhaps with a unit after it. `1A` is more likely an id."""
    if _is_bare_number(cell if cell.isascii() else cell.translate(str.maketrans(_FULL_WIDTH))):
        return True
    found = _has_unit(cell)
    return bool(found and is_unit(found[2].strip()) and not re.fullmatch(r"[0-9A-F]+", cell))


@dataclass(frozen=True)
class Numbers:
    """A parsed column. `unreadable` marks the cells that held something else."""

    values: pl.Series
    unreadable: pl.Series
    unit: str | None = None


def own_mark(cells: pl.Series) -> str | None:
    """The decimal mark that these numbers prove by themselves: `1,5` does, `1,500` does not."""
    votes = {}
    for mark, other in (".,", ",."):
        last = cells.str.contains(rf"^[^{mark}]*[{mark}][^.,]*$")
        unsure = cells.str.contains(_MAY_BE_THOUSANDS.format(mark))
        repeats_other = cells.str.contains(rf"[{other}]\d{{3}}[{other}]")
        votes[mark] = ((last & ~unsure) | repeats_other).sum()
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def shared_mark(columns: Iterable[pl.Series]) -> str | None:
    """The decimal mark that the first rows of a table's text columns prove, if any."""
    heads = [cells.head(_SAMPLE).str.strip_chars().alias("") for cells in columns]
    cells = pl.concat(heads) if heads else pl.Series(dtype=pl.String)
    return own_mark(cells.filter(cells.str.contains(NUMBER)))


def parse_numbers(cells: pl.Series, name: str, usual_mark: str | None, notes: Notes) -> Numbers:
    """Parse a text column. `usual_mark` is the decimal mark of the rest of its table."""
    values = cells.cast(pl.Float64, strict=False)
    failed = values.is_null() & cells.is_not_null()
    doubts_points = "," in (usual_mark, notes.options.decimal)
    if doubts_points or not cells.filter(failed).str.contains(MISSING).all():
        return _parse_spelt(cells.str.strip_chars(), name, usual_mark, notes)
    return Numbers(_exact(cells, values), failed & False)


def _exact(cells: pl.Series, values: pl.Series) -> pl.Series:
    """Whole numbers stay whole where a float would round them, as nanosecond stamps are."""
    if (values.abs() > _LARGEST_EXACT).any():
        whole = cells.cast(pl.Int64, strict=False)
        if whole.null_count() == values.null_count():
            return whole
    return values


def _parse_spelt(cells: pl.Series, name: str, usual_mark: str | None, notes: Notes) -> Numbers:
    present = ~cells.str.contains(MISSING).fill_null(True)
    sample = cells.filter(present).head(_SAMPLE)
    if len(sample) and sample.str.to_lowercase().is_in(list(_BOOLEANS)).all():
        values = cells.str.to_lowercase().replace_strict(_BOOLEANS, default=None)
        return Numbers(values.cast(pl.Boolean), present & values.is_null())
    cells = cells.str.replace_many(_FULL_WIDTH)
    unit = _unit_in_cells(sample)
    if unit:
        cells = cells.str.strip_suffix(unit).str.strip_chars()
    cells = cells.set(~cells.str.contains(NUMBER).fill_null(False), None)
    mark = _decimal_mark(cells, name, usual_mark, notes)
    if cells.str.contains(r"[^0-9.,eE+-]|-$").any():
        cells = cells.str.replace(r"^\((.*)\)$|^(.*)-$", "-${1}${2}")
        cells = cells.str.replace_many({"−": "-", "–": "-", "d": "e", "D": "e"})
        cells = cells.str.replace_all(r"[\s'’;]", "")
    other = "." if mark == "," else ","
    grouped = cells.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{other}]\d{{3}})+([{mark}]\d+)?$")
    if grouped.any():
        cells = cells.str.replace_all(other, "", literal=True).zip_with(grouped, cells)
    cells = cells.str.replace(",", ".", literal=True)
    values = cells.cast(pl.Float64, strict=False)
    return Numbers(_exact(cells, values), present & values.is_null(), unit)


def _unit_in_cells(sample: pl.Series) -> str | None:
    """The unit that follows the numbers, as in `12.5 V`. Cells with another are unreadable."""
    endings = (
        sample.filter(~sample.str.contains(NUMBER))
        .str.extract(_WITH_UNIT, 2)
        .str.strip_chars()
        .drop_nulls()
    )
    units = [ending for ending in endings if is_unit(ending)]
    usual = max(units, key=units.count, default=None)
    return usual if usual and 2 * units.count(usual) > len(sample) else None


def _decimal_mark(cells: pl.Series, name: str, usual_mark: str | None, notes: Notes) -> str:
    if mark := own_mark(cells.head(_SAMPLE)) or own_mark(cells) or notes.options.decimal:
        return mark
    marked = cells.filter(cells.str.contains("[.,]"))
    if marked.is_empty() or ("." in marked[0] and usual_mark != ","):
        return "."
    # Among numbers without any mark, only those from 1,000 up would have a thousands mark.
    only_large_marked = cells.str.contains(r"^-?[1-9]\d{1,2}$").any() and usual_mark is not None
    if usual_mark is not None and (usual_mark in marked[0] or only_large_marked):
        return usual_mark
    raise AmbiguousMarkError(
        f"{notes.source}: in the column {name!r}, the mark in {marked[0]!r} may be a decimal mark "
        "or group thousands; say which is the decimal one with --decimal point or --decimal comma"
    )
