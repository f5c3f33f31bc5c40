"""A JSON message as rows and batches of named cells."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from unshaken.core.channel import Role
from unshaken.core.errors import InputError
from unshaken.formats.tables.labels import split_label
from unshaken.formats.tables.vocabulary import (
    THE_TIME,
    is_key,
    letters,
    seconds_per_unit,
    time_likeness,
)
from unshaken.live.intake.fields import VALUE
from unshaken.live.intake.rows import Signal
from unshaken.live.limits import MAX_NESTING, MAX_VECTOR

# What these hold is named as if it stood beside them.
_ENVELOPES = ("values", "data", "samples", "rows", "readings", "fields", "payload")
_RATES = ("rate", "ratehz", "fs", "hz", "samplerate", "sampleratehz", "samplingrate")
_STEPS = ("dt", "interval", "period", "step")
_STARTS = ("start", "starts", "startms", "t0")
_SCALARS = {int, float, str, bool, type(None)}


class Batch(NamedTuple):
    """`lists` hold a cell per sample and `cells` hold for the whole batch.

    `signals` are set where the message itself says what all but the first of its lists are.
    """

    cells: dict[str, Any]
    lists: dict[str, list[Any]]
    rate_hz: float | None = None
    signals: tuple[Signal, ...] = ()


def parts(document: Any, rate_hz: float | None) -> Iterator[dict[str, Any] | Batch]:
    """Each row and batch of a message. `rate_hz` is for batches that state none."""
    if isinstance(document, list) and document and all(map(_lists_channels, document)):
        yield from [_described(table) for table in document]
        return
    if not isinstance(document, dict):
        document = {"values" if isinstance(document, list) else VALUE: document}
    if _SCALARS.issuperset(map(type, document.values())):
        yield document
    elif _lists_channels(document):
        yield _described(document)
    else:
        yield from _nested(document, rate_hz)


def _nested(document: dict[str, Any], rate_hz: float | None) -> Iterator[dict[str, Any] | Batch]:
    cells: dict[str, Any] = {}
    lists: dict[str, list[Any]] = {}
    records: list[dict[str, Any]] = []
    units = document.pop("units") if isinstance(document.get("units"), dict) else {}
    _flatten(_by_columns(document), "", cells, lists, records)
    for record in records:
        own_cells, own_lists = dict(cells), dict(lists)
        _flatten(record, "", own_cells, own_lists, None)
        yield _part(own_cells, own_lists, units, None)
    if not records:
        yield _part(cells, lists, units, rate_hz)


def _by_columns(document: dict[str, Any]) -> dict[str, Any]:
    """Rows under `columns` as a list per column."""
    names = document.get("columns")
    envelope = next((key for key in _ENVELOPES if isinstance(document.get(key), list)), None)
    if not isinstance(names, list) or envelope is None:
        return document
    rows = document.pop(envelope)
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        raise InputError(f"each of its rows must be a list of {len(names)}, as its columns are")
    del document["columns"]
    return document | dict(zip(map(str, names), map(list, zip(*rows, strict=True)), strict=False))


def _flatten(
    item: Any,
    name: str,
    cells: dict[str, Any],
    lists: dict[str, list[Any]],
    records: list[dict[str, Any]] | None,
    depth: int = 0,
) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"it is nested more than {MAX_NESTING} deep")
    if isinstance(item, dict):
        if name and VALUE in item and item.keys() <= {VALUE, "unit"}:
            inner = {_label(name, item.get("unit")): item[VALUE]}
        else:
            inner = {_joined(name, key, value): value for key, value in item.items()}
        for key, value in inner.items():
            _flatten(value, key, cells, lists, records, depth + 1)
    elif not isinstance(item, list):
        cells[name or VALUE] = item
    elif item and isinstance(item[0], dict):
        if records is not None and (not name or _is_sample(item[0])):
            source = {"source": name} if name else {}
            records += [source | record for record in item if isinstance(record, dict)]
        else:
            for own, member in _members(item):
                _flatten(member, name + own, cells, lists, records, depth + 1)
    elif item and isinstance(item[0], list):
        if not all(isinstance(row, list) and len(row) == len(item[0]) for row in item):
            raise InputError("its rows differ in length")
        for place, column in enumerate(zip(*item, strict=True)):
            lists[f"{name or VALUE}[{place}]"] = list(column)
    elif item:
        lists[name or VALUE] = item


def _members(objects: list[Any]) -> list[tuple[str, Any]]:
    """Objects go by their own names if they have any, since their order may change."""
    for key in filter(is_key, objects[0]):
        names = [isinstance(member, dict) and member.get(key) for member in objects]
        if all(isinstance(name, str) for name in names) and len(set(names)) == len(names):
            return [(f".{member.pop(key)}", member) for member in objects]
    return [(f"[{place}]", member) for place, member in enumerate(objects)]


def _is_sample(member: dict[str, Any]) -> bool:
    """Whether it has its own time. Beside a probe's name, `t` is rather its temperature."""
    times = [name for name in member if _is_time(name)]
    return bool(times) and not (times == ["t"] and any(map(is_key, member)))


def _is_time(name: str) -> bool:
    return time_likeness(*split_label(name)) == THE_TIME


def _joined(outer: str, key: str, value: Any) -> str:
    if outer:
        return f"{outer}.{key}"
    return "" if key in _ENVELOPES and isinstance(value, dict | list) else key


def _label(name: str, unit: Any) -> str:
    return f"{name} [{unit}]" if unit and isinstance(unit, str) else name


def _part(
    cells: dict[str, Any], lists: dict[str, list[Any]], units: dict[str, Any], rate_hz: float | None
) -> dict[str, Any] | Batch:
    timed = any(map(_is_time, lists))
    if lists:
        rate_hz = _take_rate(cells) or (None if timed else rate_hz)
    if units:
        cells = {_label(name, units.get(name)): cell for name, cell in cells.items()}
        lists = {_label(n, units.get(n.partition("[")[0])): item for n, item in lists.items()}
    if lists and (timed or rate_hz):
        if len({len(column) for column in lists.values()}) > 1:
            raise InputError("its lists differ in length")
        cells = {_as_time(name): cell for name, cell in cells.items()}
        return Batch(cells, lists, None if timed else rate_hz)
    for name, members in lists.items():
        if len(members) > MAX_VECTOR:
            raise InputError("a batch needs a list of times, a rate_hz, a dt_ms, or --rate")
        stem, unit = split_label(name, bare=False)
        cells |= {_label(f"{stem}[{n}]", unit): member for n, member in enumerate(members)}
    return cells


def _as_time(name: str) -> str:
    return f"time {name.removeprefix('t0')}".strip() if letters(name) in _STARTS else name


def _take_rate(cells: dict[str, Any]) -> float | None:
    for name in cells:
        is_step = name.partition("_")[0] in _STEPS and _states_step(name, cells[name])
        if is_step or letters(name) in _RATES:
            stated = cells.pop(name)
            if not isinstance(stated, int | float) or not 1e-9 < stated < math.inf:
                raise InputError(f"its {name} is not a positive number")
            return 1 / (stated * (seconds_per_unit(name, None) or 1)) if is_step else stated
    return None


def _states_step(name: str, stated: Any) -> bool:
    """`step_count` is a reading, and a bare `interval` of 10 could be in any unit."""
    is_fraction = name in _STEPS and isinstance(stated, float) and stated < 1
    return is_fraction or seconds_per_unit(name, None) is not None


def _lists_channels(document: Any) -> bool:
    listed = isinstance(document, dict) and document.get("channels")
    return isinstance(listed, list) and any(isinstance(c, dict) and "values" in c for c in listed)


def _described(document: dict[str, Any]) -> Batch:
    """The form that `replay` writes, whose names are taken as they are."""
    seconds, signals, columns = document.get("time_s"), [], []
    for entry in document["channels"]:
        match entry:
            case {"name": str(name), "values": list(values)} if name:
                unit, role = entry.get("unit"), entry.get("role")
                unit = unit if isinstance(unit, str) else None
                signals.append(Signal(name, unit, role if role in get_args(Role) else None))
                columns.append(values)
            case _:
                raise InputError("each of its channels needs a name and a list of values")
    if not isinstance(seconds, list) or any(len(column) != len(seconds) for column in columns):
        raise InputError("its time_s must be a list as long as its channels' values")
    lists = {str(place): column for place, column in enumerate([seconds, *columns])}
    return Batch({"clock": str(document.get("clock", "time"))}, lists, None, tuple(signals))
