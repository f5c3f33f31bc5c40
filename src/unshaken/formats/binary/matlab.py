"""MATLAB files of any version, through pymatreader."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from unshaken.core.errors import import_extra
from unshaken.formats.binary.vectors import Vector, add_vectors, may_be_time, shared_start
from unshaken.formats.draft import Draft
from unshaken.formats.library import quietly
from unshaken.formats.limits import MAX_COLUMNS, MAX_MEMBERS, MAX_NESTING
from unshaken.formats.tables.vocabulary import letters

_RATE = re.compile(r"(fs|sr|srate|rate|fsamp(le)?|sampl(e|ing)?(rate|freq(uency)?))(hz)?")
_PERIOD = re.compile(r"dt|ts|tinterval|deltat|sampl(e|ing)(time|period|interval)")
_UNIT_FIELDS = ("unit", "units")
# A vector this short, without a time, is a setting such as a position or a filter's taps.
_SHORTEST = 8
_MATLAB_OWN = ("__", "#")

Place = tuple[str, ...]


def load(path: Path, draft: Draft) -> None:
    reader = import_extra("pymatreader", purpose="reading MATLAB files", install="pymatreader")
    shapes = {name: shape for name, shape, _ in reader.whosmat(path)}
    names = [name for name, shape in shapes.items() if _may_be_needed(name, shape, draft)]
    draft.require_room(sum(float(np.prod(shapes[name], dtype=float)) for name in names))
    with quietly():
        leaves = dict(_leaves(reader.read_mat(path, variable_names=names), (), draft))
    rates = _stated_rates(leaves)
    vectors = []
    for place, value in leaves.items():
        vectors += _vectors(place, value, leaves, rates, draft)
        if len(vectors) > MAX_COLUMNS:
            raise draft.error(f"more than the limit of {MAX_COLUMNS:,} vectors")
    longest = max((len(vector.values) for vector in vectors), default=0)
    for vector in vectors:
        if len(vector.values) < min(_SHORTEST, longest):
            draft.skip(vector.name, "single values or settings")
    add_vectors([v for v in vectors if len(v.values) >= min(_SHORTEST, longest)], draft)


def _may_be_needed(name: str, shape: tuple[int, ...], draft: Draft) -> bool:
    """Only a plain, long vector can be judged by its name before it is loaded."""
    is_vector = len(shape) == 2 and min(shape) == 1 < max(shape) // MAX_MEMBERS
    is_axis = may_be_time("", name, None, draft) or re.search(r"(?i)^f$|freq", name)
    return bool(not is_vector or is_axis or draft.wants(name))


def _leaves(value: Any, place: Place, draft: Draft) -> Iterator[tuple[Place, Any]]:
    if len(place) > MAX_NESTING:
        raise draft.error(f"structs nested deeper than the limit of {MAX_NESTING}")
    if isinstance(value, Mapping):
        for key, item in value.items():
            if not str(key).startswith(_MATLAB_OWN):
                yield from _leaves(item, (*place, str(key)), draft)
    elif isinstance(value, list | tuple) and not all(map(np.isscalar, value)):
        for index, item in enumerate(value):
            yield from _leaves(item, (*place[:-1], f"{place[-1]}[{index}]"), draft)
    else:
        yield place, value


def _stated_rates(leaves: dict[Place, Any]) -> dict[Place, float]:
    rates = {}
    for place, value in leaves.items():
        number = np.asarray(value)
        if number.size == 1 and number.dtype.kind in "iuf" and 0 < number.item() < np.inf:
            if _RATE.fullmatch(letters(place[-1])):
                rates[place] = float(number.item())
            elif _PERIOD.fullmatch(letters(place[-1])):
                rates[place] = 1 / number.item()
    return rates


def _rate_of(place: Place, rates: dict[Place, float], draft: Draft) -> float | None:
    """The rate stated nearest to a vector, unless others as near disagree."""
    # Beside a sampling rate, a mere `rate` is that of something else, such as a shaft.
    nearness = {
        at: (shared_start(at[:-1], place[:-1]), -len(at), at[-1].lower() != "rate") for at in rates
    }
    nearest = [at for at in rates if nearness[at] == max(nearness.values())]
    if not nearest or np.ptp([rates[at] for at in nearest]) > 1e-6 * rates[nearest[0]]:
        return None
    draft.assume(f"Vectors without a time go by the rate in {'.'.join(nearest[0])!r}.")
    return rates[nearest[0]]


def _unit_of(place: Place, leaves: dict[Place, Any]) -> str | None:
    """From `x_unit` or `unit` beside it, or `units.x` beside it or beside its struct."""
    *parents, leaf = place
    for field in _UNIT_FIELDS:
        for spelt in (field, field.title()):
            homes = [
                (*parents, f"{leaf}_{spelt}"),
                (*parents, spelt, leaf),
                (*parents[:-1], spelt, leaf),
                *([(*parents, spelt)] if leaf.lower() in ("data", "values", "value", "y") else []),
            ]
            for home in homes:
                if isinstance(unit := leaves.get(home), str):
                    return unit
    return None


def _vectors(
    place: Place, value: Any, leaves: dict[Place, Any], rates: dict[Place, float], draft: Draft
) -> list[Vector]:
    array, name = np.squeeze(np.asarray(value)), ".".join(place)
    if array.size < 2 or array.dtype.kind not in "iufb":
        is_text = array.dtype.kind in "US"
        reason = "text" if is_text else "single values or settings"
        draft.skip(name, "complex values or objects" if array.dtype.kind in "cOV" else reason)
        return []
    if array.ndim > 2 or (array.ndim == 2 and min(array.shape) > MAX_MEMBERS):
        draft.skip(name, "images or other large arrays")
        return []
    group, unit = name.removesuffix(place[-1]), _unit_of(place, leaves)
    rate_hz = _rate_of(place, rates, draft)
    if array.ndim == 1:
        return [Vector(group, place[-1], unit, array, rate_hz)]
    rows = array.T if array.shape[0] >= array.shape[1] else array
    return [Vector(group, f"{place[-1]}[{n}]", unit, row, rate_hz) for n, row in enumerate(rows)]
