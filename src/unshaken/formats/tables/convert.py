"""Giving a table's text columns their types."""

from dataclasses import replace

import polars as pl

from unshaken.core.wording import counted
from unshaken.formats.notes import Notes
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.moments import holds_moments
from unshaken.formats.tables.numbers import is_missing, is_number, parse_numbers
from unshaken.formats.tables.table import Column
from unshaken.formats.wording import quoted

_PLACEHOLDERS = (-99999.0, -9999.99, -9999.9, -9999.0, -999.99, -999.9, -999.25, -999.0)
# SCPI instruments report an overload as 9.9E37, and no reading as 9.91E37.
_OVERLOADS = (-9.9e37, 9.9e37, 9.91e37)
_SAMPLE = 100
_FEW_CODES = 10
_BOOLEAN = ("true", "false", "wahr", "falsch")


def with_numbers(columns: list[Column], usual_mark: str | None, notes: Notes) -> list[Column]:
    """Parse the text columns that hold numbers. Dates, ids and words stay text."""
    return [
        _parsed(column, usual_mark, notes) if _may_hold_numbers(column) else column
        for column in columns
    ]


def _may_hold_numbers(column: Column) -> bool:
    if not column.is_text:
        return False
    filled = column.cells.drop_nulls()
    spread = filled.gather_every(max(len(filled) // _SAMPLE, 1))
    sample = [cell for cell in map(str.strip, spread) if not is_missing(cell)]
    if vocabulary.is_key(column.name) and sample and all(map(str.isalnum, sample)):
        return vocabulary.is_value(column.name) and all(map(is_number, sample))
    readable = not sample or any(is_number(cell) or cell.lower() in _BOOLEAN for cell in sample)
    return readable and not holds_moments(column.cells)


def _parsed(column: Column, usual_mark: str | None, notes: Notes) -> Column:
    numbers = parse_numbers(column.cells.cast(pl.String), column.name, usual_mark, notes)
    unreadable = int(numbers.unreadable.sum())
    readable = numbers.values.count()
    if unreadable:
        odd = column.cells.filter(numbers.unreadable)
        # A sensor that reads "OVER" most of the time is still a sensor; a list of codes is not.
        is_sensor = odd.n_unique() <= 2 and numbers.values.n_unique() > _FEW_CODES
        if unreadable > readable and not (is_sensor or _holds_readings(column, numbers.values)):
            return column
        warn_of_spoilt(column.name, unreadable, odd[0], notes)
    return replace(column, cells=numbers.values, unit=column.unit or numbers.unit)


def warn_of_spoilt(name: str, count: int, example: str, notes: Notes) -> None:
    notes.warn(
        f"{name!r} has {counted(count, 'cell')} without a number, such as {quoted(example)}; "
        "read as missing"
    )


def _holds_readings(column: Column, numbers: pl.Series) -> bool:
    """The one column of a long table also holds the words of switches and doors."""
    is_state = vocabulary.letters(column.name) == "state" and numbers.n_unique() > _FEW_CODES
    return is_state or vocabulary.is_value(column.name)


def without_placeholders(column: Column, notes: Notes) -> Column:
    """Read -9999 and its kin as missing, unless the signal itself reaches down there."""
    cells = column.cells
    lowest, highest = (cells.min(), cells.max()) if cells.dtype.is_float() else (None, None)
    if lowest in _OVERLOADS or highest in _OVERLOADS:
        notes.assume("9.9E37, an instrument's overload, stands for a missing value.")
        cells = cells.set(cells.is_in(_OVERLOADS).fill_null(False), None)
        column = replace(column, cells=cells)
    if not isinstance(lowest, float) or lowest > _PLACEHOLDERS[-1]:
        return column
    if vocabulary.time_likeness(column.name, column.unit) == vocabulary.THE_TIME:
        return column
    low = cells.filter(cells < _PLACEHOLDERS[-1] / 2)
    for placeholder in _PLACEHOLDERS:
        count = int((low == placeholder).sum())
        if count > ((low < placeholder / 2) & ~low.is_in(_PLACEHOLDERS)).sum():
            cells = cells.replace(placeholder, None)
            notes.assume(f"{placeholder:g} stands for a missing value.")
    return replace(column, cells=cells)
