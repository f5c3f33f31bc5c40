"""What each field of a message is for, told by its name as a file's columns are."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from unshaken.core.names import words
from unshaken.core.units import require_unit
from unshaken.formats.options import Options
from unshaken.formats.tables import vocabulary
from unshaken.formats.tables.labels import split_labels, tidy
from unshaken.formats.tables.numbers import is_missing, is_number
from unshaken.formats.tables.vocabulary import THE_TIME, letters
from unshaken.live.limits import MAX_NAME

# As the time field, this stamps every reading on arrival.
ARRIVAL = "arrival"
# The name of a field that has none.
VALUE = "value"
_MEASURES = {"rssi": "rssi_dbm", "rssidbm": "rssi_dbm"}
_MEASURES |= dict.fromkeys(("fluctuation", "movement"), "fluctuation")
# Beside another time, these are not the one to go by.
_LAST_RESORTS = ("t", "date", "datum", "uptime", "uptimesec")
_NUMBERED_SENDERS = ("node", "device")
_SENDERS = {*_NUMBERED_SENDERS, "mac", "addr", "address", "serial", "eui", "imei", "host"}
_SENDERS |= {"hostname", "sender", "src", "client", "board", "station", "model", "room", "location"}
# What may follow such a word, as in `device_id`.
_HANDLES = {"id", "name", "number", "no"}
# Their ids are new in each message.
_PASSING = {"message", "msg", "event"}
_SENML_NAME = "n"
# Beside a humidity, a `t` of this size is a temperature.
_HUMIDITY, _TEMPERATURE = re.compile(r"r?h|hum\w*"), re.compile(r"-?[1-9]\d?(\.\d+)?")
# Such as a DS18B20's, which may happen to spell a number.
_SERIAL_NUMBER = re.compile(r"[0-9A-Fa-f]{8,}")
# As a channel's name, these would be shown and published.
_COORDINATES = re.compile(r"\d\.\d\d+[^\d.]{1,9}\d+\.\d\d")


@dataclass(eq=False)
class Fields:
    """The places of the time, of the `keys` that say whose readings these are, and of the rest.

    Of the keys, the `senders` name a device, which has a clock of its own.
    `measure` is set for radio readings; `link` then has the places of tx, rx, channel and value.
    """

    names: list[tuple[str, str | None]]
    time: int | None = None
    tick_s: float | None = None
    keys: tuple[int, ...] = ()
    senders: tuple[int, ...] = ()
    unit: int | None = None
    values: tuple[int, ...] = ()
    left_out: tuple[int, ...] = ()
    is_long: bool = False
    measure: str | None = None
    link: tuple[int | None, ...] = ()
    numeric: set[int] = field(default_factory=set)

    @property
    def identity(self) -> tuple[int, ...]:
        return self.keys if self.unit is None else (*self.keys, self.unit)


def read_fields(
    labels: Sequence[str], row: Sequence[Any], options: Options, *, knows_tx: bool
) -> Fields:
    """`row` is the first one, which tells a key's text from a reading."""
    fields = Fields(split_labels([tidy(label) or VALUE for label in labels]))
    names = [name for name, _ in fields.names]
    times = [p for p, label in enumerate(fields.names) if _is_time(*label, row[p], names)]
    fields.time = _time_place(labels, names, times, options)
    if fields.time is not None:
        given = options.time_unit and require_unit(options.time_unit, "time").to_si
        fields.tick_s = given or vocabulary.seconds_per_unit(*fields.names[fields.time])
    spare = [p for p in times if letters(names[p]) != "t"]
    rest = [p for p in range(len(names)) if p != fields.time and p not in spare]
    places = {letters(names[p]): p for p in rest}
    measure = next((name for name in _MEASURES if name in places), None)
    if measure and (knows_tx or "tx" in places):
        fields.measure = _MEASURES[measure]
        fields.link = tuple(map(places.get, ("tx", "rx", "channel", measure)))
        return fields
    outer = [p for p in rest if "." not in names[p]]
    value = [p for p in outer if vocabulary.is_value(names[p])]
    fields.unit = next((p for p in outer if vocabulary.is_unit_column(names[p])), None)
    # A lone number called `id` may count messages, but not beside a value or a maker's model.
    numbered = bool(value) or "model" in places
    fields.keys = tuple(p for p in outer if p not in value and _is_key(names[p], row[p], numbered))
    fields.values = tuple(
        p for p in rest if p not in fields.identity and not _is_id(names[p], row[p])
    )
    fields.is_long = len(value) == 1
    fields.senders = tuple(p for p in fields.keys if not fields.is_long or _is_sender(names[p]))
    if fields.senders != fields.keys:
        spare += [p for p in fields.values if p not in value]
        fields.values = tuple(value)
    fields.left_out = tuple(p for p in spare if p != fields.time and is_number(str(row[p])))
    return fields


def _is_time(name: str, unit: str | None, cell: Any, names: list[str]) -> bool:
    """A file shows whether a column runs on as time does. A stream has only its first row."""
    if vocabulary.time_likeness(name, unit) != THE_TIME:
        return False
    if letters(name) == "t" and not unit and any(map(_HUMIDITY.fullmatch, map(letters, names))):
        return not _TEMPERATURE.fullmatch(str(cell))
    # `min` and `hr` are a minimum and a heart rate.
    return vocabulary.mentions_time(name) or (vocabulary.seconds_per_unit(name, None) or 0) <= 1


def _time_place(
    labels: Sequence[str], names: list[str], times: list[int], options: Options
) -> int | None:
    if options.time == ARRIVAL or (options.rate_hz and not options.time):
        return None
    if options.time:
        spellings = (map(letters, (labels[p], names[p], str(p + 1))) for p in range(len(names)))
        return next((p for p, own in enumerate(spellings) if letters(options.time) in own), None)
    return min(
        times, key=lambda p: ("." in names[p], letters(names[p]) in _LAST_RESORTS), default=None
    )


def _is_key(name: str, cell: Any, numbered: bool) -> bool:
    """`"sensor": "left"` and `"node": 3` say whose reading this is; `"sensor": 512` is one."""
    text = str(cell)[:MAX_NAME]
    *before, last = words(name) or [""]
    if is_missing(text) or _PASSING.intersection(before):
        return False
    if not is_number(text):
        is_word = isinstance(cell, str) and (_is_sender(name) or name == _SENML_NAME)
        return (is_word or vocabulary.is_key(name)) and not _COORDINATES.search(text)
    if not text.isdecimal():
        return False
    if _is_sender(name) and (last in (*_NUMBERED_SENDERS, *_HANDLES) or _is_serial(cell)):
        return True
    return vocabulary.is_key(name) and bool(numbered or (before and last == "id"))


def _is_sender(name: str) -> bool:
    found = set(words(name))
    return bool(found & _SENDERS) and found <= _SENDERS | _HANDLES


def _is_id(name: str, cell: Any) -> bool:
    """An id is no reading, but a motor's current `Id` is."""
    *before, last = words(name) or [""]
    return last == "id" and bool(_PASSING.intersection(before) or _is_serial(cell))


def _is_serial(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_SERIAL_NUMBER.fullmatch(cell))
