"""Finding a column by its name, and giving its cells the type that the caller asks for."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence

import polars as pl

from unshaken.core.errors import InputError
from unshaken.core.units import conversion, parse_unit
from unshaken.formats.notes import Notes
from unshaken.formats.tables.labels import is_unit, split_label, tidy
from unshaken.formats.tables.moments import Moments, read_moments
from unshaken.formats.tables.numbers import AmbiguousMarkError, Numbers, parse_numbers
from unshaken.formats.tables.vocabulary import THE_TIME, letters, seconds_per_unit, time_likeness

# Names, or names with `float`, `str` or `datetime`. A bare name holds numbers if all its cells do.
Columns = Collection[str] | Mapping[str, type]


def kinds_of(columns: Columns) -> dict[str, type | None]:
    return dict(columns) if isinstance(columns, Mapping) else dict.fromkeys(columns)


def own_unit(name: str) -> str | None:
    """The unit that a name such as `start_s` ends in."""
    stem, _, suffix = name.rpartition("_")
    return suffix if stem and parse_unit(suffix) else None


def places_of(names: Collection[str], header: Sequence[str]) -> dict[str, int]:
    """Where the named columns are, in any case or spacing and with or without their unit."""
    labels = [unicodedata.normalize("NFKC", tidy(cell)) for cell in header]
    parts = [split_label(label) for label in labels]
    whole, bare = list(map(letters, labels)), [letters(name) for name, _ in parts]
    places = {}
    for name in names:
        stem, _, suffix = name.rpartition("_")
        plain = stem if stem and (is_unit(suffix) or own_unit(name)) else name
        searches = ((whole, letters(name)), (bare, letters(name)), (bare, letters(plain)))
        found = [spellings.index(wanted) for spellings, wanted in searches if wanted in spellings]
        if plain == "time":
            found += (n for n, part in enumerate(parts) if time_likeness(*part) == THE_TIME)
        if found:
            places[name] = found[0]
    return places


def numbers_in(cells: pl.Series, mark: str | None, notes: Notes) -> Numbers:
    try:
        return parse_numbers(cells, cells.name, mark, notes)
    except AmbiguousMarkError as error:
        cause = str(error).rpartition(";")[0]
        raise InputError(f"{cause}; write it with a decimal point and no thousands mark") from error


def factor_to_own_unit(name: str, label: str, unit: str | None, notes: Notes) -> float:
    """What takes the values under `label`, stated in `unit`, to the unit that `name` ends in."""
    wanted = own_unit(name)
    if wanted == "s" and not unit:
        return seconds_per_unit(label, None) or 1.0
    factor = conversion(unit, wanted) if unit and wanted else 1.0
    if factor is None:
        raise notes.error(f"the column {name} is in {unit!r}; it must be in {wanted}")
    return factor


def moments_in(cells: pl.Series, label: str, notes: Notes) -> Moments:
    """Dates and clocks, where there is no option to say in which order a date is written."""
    unsure = notes.error(
        "its dates may have the day or the month first; write them as 2027-01-31 14:05:00"
    )
    try:
        moments = read_moments(cells, label, notes)
    except InputError as error:
        raise unsure from error
    if not moments.date_is_sure:
        raise unsure
    for doubt in moments.doubts:
        # What follows the semicolon is advice on options that only recordings have.
        notes.warn(doubt.partition(";")[0])
    return moments
