"""What each field of a message is for, told by its name as a file's columns are."""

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

# As the time field, this stamps every reading on arrival.
ARRIVAL = "arrival"
# The name of a field that has none.
VALUE = "value"
_MEASURES = {"rssi": "rssi_dbm", "rssidbm": "rssi_dbm"}
_MEASURES |= dict.fromkeys(("fluctuation", "movement"), "fluctuation")
# Beside another time, these are not the one to go by.
_LAST_RESORTS = ("t", "date", "datum", "uptime", "uptimesec")
_SENDERS = ("node", "device")
# Their ids are new in each message.
_PASSING = {"message", "event"}


@dataclass(eq=False)
class Fields:
    """The places of the time, of the `keys` that say whose readings these are, and of the rest.

    `measure` is set for radio readings; `link` then has the places of tx, rx, channel and value.
    """

    names: list[tuple[str, str | None]]
    time: int | None = None
    tick_s: float | None = None
    keys: tuple[int, ...] = ()
    unit: int | None = None
    values: tuple[int, ...] = ()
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
    times = [
        p for p, label in enumerate(fields.names) if vocabulary.time_likeness(*label) == THE_TIME
    ]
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
    fields.keys = tuple(p for p in outer if p not in value and _is_key(names[p], row[p], value))
    fields.values = tuple(p for p in rest if p not in fields.identity)
    fields.is_long = len(value) == 1
    if fields.is_long and fields.keys:
        fields.values = tuple(value)
    return fields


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


def _is_key(name: str, cell: Any, value: list[int]) -> bool:
    """`"sensor": "left"` and `"node": 3` say whose reading this is; `"sensor": 512` is one."""
    text = str(cell)
    *before, last = words(name) or [""]
    if not vocabulary.is_key(name) or is_missing(text) or _PASSING.intersection(before):
        return False
    if not is_number(text):
        return True
    return text.isdecimal() and bool(value or last in _SENDERS or (before and last == "id"))
