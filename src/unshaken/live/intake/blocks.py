"""Rows and batches of named cells as blocks of numbers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError
from unshaken.formats.options import Options
from unshaken.formats.tables.labels import split_label, tidy
from unshaken.formats.tables.numbers import is_number
from unshaken.formats.tables.vocabulary import is_value
from unshaken.live.intake import cells as parse
from unshaken.live.intake.fields import Fields
from unshaken.live.intake.rows import LINK_COLUMNS, Block, Rows, Signal, Stamping
from unshaken.live.limits import MAX_CHANNELS
from unshaken.live.tally import Tally

Columns = Sequence[Sequence[Any]]


class BlockMaker:
    """A channel is named by its topic without the `shared` start, then its keys, then its field.

    `tx` is the sender of radio readings that name none.
    """

    def __init__(self, options: Options, tally: Tally, *, shared: str, tx: str | None) -> None:
        self._options, self._tally, self._shared, self._tx = options, tally, shared, tx

    def of_fields(
        self,
        topic: str,
        fields: Fields,
        columns: Columns,
        arrived_s: FloatArray,
        *,
        rate_hz: float | None,
        mark: str | None = None,
    ) -> Block | None:
        """With a rate, the time column holds the start. It is None if nothing is a number."""
        named = {place: tidy(str(columns[place][0])) for place in fields.keys}
        keys = list(named.values())
        sender = " ".join(filter(None, [topic, *(named[place] for place in fields.senders)]))
        stamping, stamps = self._stamps(sender, fields, columns, arrived_s, mark)
        after_s = np.zeros(len(stamps))
        if rate_hz:
            after_s = np.arange(len(stamps)) / rate_hz
            start = stamps[0] if stamping.name else arrived_s[-1] - after_s[-1]
            stamps, stamping = np.full(len(stamps), start), stamping._replace(rate_hz=rate_hz)
        if fields.measure:
            links = self._links(topic, fields, columns, mark)
            rows = Rows(stamps, after_s, arrived_s, links)
            return Block(stamping, (Signal(fields.measure),), rows, is_radio=True)
        values = self._values(fields, columns, mark)
        if not values:
            return None
        unit = None if fields.unit is None else tidy(str(columns[fields.unit][0] or "")) or None
        signals = tuple(self._signal(topic, keys, fields, place, unit) for place in values)
        rows = Rows(stamps, after_s, arrived_s, np.column_stack(list(values.values())))
        return Block(stamping, signals, rows)

    def of_signals(
        self, topic: str, clock: str, signals: Sequence[Signal], columns: Columns, arrived_s: float
    ) -> Block:
        """The first column holds seconds."""
        seconds, *values = (parse.numbers(column, None, self._options) for column in columns)
        arrived = np.full(len(seconds), arrived_s)
        rows = Rows(seconds, np.zeros(len(seconds)), arrived, np.column_stack(values))
        named = tuple(s._replace(name=self._within(topic, s.name)) for s in signals)
        return Block(Stamping(topic, clock, 1.0), named, rows)

    def _stamps(
        self, sender: str, fields: Fields, columns: Columns, arrived_s: FloatArray, mark: str | None
    ) -> tuple[Stamping, FloatArray]:
        if fields.time is None:
            return Stamping(sender, None, 1.0), arrived_s
        name, column = fields.names[fields.time][0], columns[fields.time]
        if parse.are_moments(column):
            return Stamping(sender, name, 1.0), parse.moments(column, name, self._options)
        return Stamping(sender, name, fields.tick_s), parse.numbers(column, mark, self._options)

    def _values(self, fields: Fields, columns: Columns, mark: str | None) -> dict[int, FloatArray]:
        values = {}
        for place in fields.values[: MAX_CHANNELS + 1]:
            found = parse.numbers(columns[place], mark, self._options)
            if place in fields.numeric or not parse.is_text(columns[place], found):
                values[place] = found
                # The one column of a long table may also hold the words of other senders.
                fields.numeric |= set() if fields.is_long else {place}
        return values

    def _links(self, topic: str, fields: Fields, columns: Columns, mark: str | None) -> Any:
        *named, value = fields.link
        assert value is not None
        if named[1] is None and not topic:
            raise InputError("a radio reading needs rx, or a topic that ends with the receiver")
        links = np.empty((len(columns[value]), len(LINK_COLUMNS)), object)
        unnamed = self._tx, topic.rpartition("/")[2], None
        for column, (place, default) in enumerate(zip(named, unnamed, strict=True)):
            links[:, column] = default if place is None else list(map(_name, columns[place]))
        links[:, -1] = parse.numbers(columns[value], mark, self._options)
        return links

    def _signal(
        self, topic: str, keys: list[str], fields: Fields, place: int, unit: str | None
    ) -> Signal:
        name, own_unit = fields.names[place]
        if not (fields.is_long and is_value(name)):
            return Signal(self._within(topic, ".".join([*keys, name])), own_unit or unit)
        if keys:
            whole = self._within(topic, ".".join(keys))
        else:
            whole = self._within(topic, "").rstrip("/") or topic.rpartition("/")[2] or name
        if is_number(whole):
            # A log could not tell such a name from a value.
            whole = f"signal {whole}"
        if unit or own_unit:
            return Signal(whole, unit or own_unit)
        return Signal(*split_label(whole, bare=False))

    def _within(self, topic: str, name: str) -> str:
        own = tidy(f"{topic}/".removeprefix(self._shared)) if topic else ""
        return own + name


def _name(cell: Any) -> str | None:
    return None if cell is None else tidy(str(cell))
