"""Messages in, blocks out. Rows of one shape are gathered and converted together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unshaken.core.errors import InputError
from unshaken.formats.options import Options
from unshaken.live.intake import objects
from unshaken.live.intake.blocks import BlockMaker
from unshaken.live.intake.delimited import Delimited, Line
from unshaken.live.intake.fields import ARRIVAL, Fields, read_fields
from unshaken.live.intake.inbox import Message
from unshaken.live.intake.objects import Batch
from unshaken.live.intake.payloads import document_of
from unshaken.live.intake.repeats import Repeats
from unshaken.live.intake.rows import Block
from unshaken.live.intake.timeline import Timeline
from unshaken.live.limits import MAX_CHANNELS, MAX_NAME
from unshaken.live.tally import Tally

_MOST_FIELDS_KNOWN = 50 * MAX_CHANNELS

_Shape = tuple[str, Fields, tuple[Any, ...], str | None]


class Decoder:
    """No message can make it fail: what cannot be read is counted."""

    def __init__(
        self, options: Options, timeline: Timeline, tally: Tally, *, shared: str, tx: str | None
    ) -> None:
        self._options, self._tally, self._knows_tx = options, tally, tx is not None
        self._maker = BlockMaker(options, tally, shared=shared, tx=tx)
        self._lines = Delimited(options, tally)
        self._known: dict[tuple[str, ...], Fields] = {}
        self._fields_known = 0
        self._gathered: dict[_Shape, tuple[list[Sequence[Any]], list[float]]] = {}
        self._blocks: list[Block] = []
        self._earlier = Repeats(timeline)

    def decode(self, messages: list[Message], now_s: float, *, ended: bool = False) -> list[Block]:
        self._tally.add("messages", len(messages))
        for message in messages:
            try:
                self._take(message)
            except (InputError, OverflowError) as error:
                self._refuse(message.topic, 1, error)
        for line in self._lines.release(now_s, ended=ended):
            self._take_line(line)
        gathered, self._gathered = self._gathered, {}
        for (topic, fields, _, mark), (rows, arrived_s) in gathered.items():
            try:
                columns = list(zip(*rows, strict=True))
                self._add(topic, fields, columns, arrived_s, self._options.rate_hz, mark)
            except InputError as error:
                self._refuse(topic, len(rows), error)
        blocks, self._blocks = self._blocks, []
        return blocks

    def _refuse(self, topic: str, count: int, error: Exception) -> None:
        where = f"on {topic[:MAX_NAME]}, " if topic else ""
        self._tally.add("malformed", count, f"{where}{error}")

    def _take(self, message: Message) -> None:
        if message.retained:
            self._tally.add("retained")
        elif (document := document_of(message)) is not None:
            self._lines.pass_object()
            for part in objects.parts(document, self._options.rate_hz):
                self._take_part(part, message)
        elif line := self._lines.take(message):
            self._take_line(line)

    def _take_line(self, line: Line) -> None:
        try:
            self._take_row(line.labels, line.cells, line.message, line.decimal_mark)
        except InputError as error:
            self._refuse("", 1, error)

    def _take_part(self, part: dict[str, Any] | Batch, message: Message) -> None:
        if not isinstance(part, Batch):
            self._take_row(tuple(part), tuple(part.values()), message)
        elif part.signals:
            columns = list(part.lists.values())
            if not self._repeats(message, len(columns[0]) * len(part.signals)):
                clock, topic = part.cells["clock"][:MAX_NAME], message.topic
                made = self._maker.of_signals(
                    topic, clock, part.signals, columns, message.arrived_s
                )
                self._blocks.append(made)
        else:
            self._take_batch(part, message)

    def _take_row(
        self, labels: tuple[str, ...], row: Sequence[Any], message: Message, mark: str | None = None
    ) -> None:
        fields = self._known.get(labels) or self._learn(labels, row)
        if fields.time is not None:
            # Within a whole second, a radio may well read the same twice.
            may_recur = fields.measure and (fields.tick_s or 1) >= 1 and _is_whole(row[fields.time])
            if not may_recur and self._repeats(message, len(fields.values) or 1):
                return
        identity = tuple(row[place] for place in fields.identity)
        shape = message.topic, fields, identity, mark
        rows, arrived_s = self._gathered.setdefault(shape, ([], []))
        rows.append(row)
        arrived_s.append(message.arrived_s)

    def _take_batch(self, batch: Batch, message: Message) -> None:
        count = len(next(iter(batch.lists.values())))
        labels = (*batch.lists, *batch.cells)
        columns = [*batch.lists.values(), *([cell] * count for cell in batch.cells.values())]
        fields = self._known.get(labels) or self._learn(labels, [c[0] for c in columns])
        if any(place < len(batch.lists) for place in fields.identity):
            for row in zip(*columns, strict=True):
                self._take_row(labels, [_scalar(cell) for cell in row], message)
            return
        # A number beside the lists, such as a battery's voltage, is one reading and not many.
        beside = [labels[place] for place in fields.values if place >= len(batch.lists)]
        if beside:
            stamp = {} if fields.time is None else {labels[fields.time]: columns[fields.time][0]}
            own = (*(labels[place] for place in fields.keys), *beside)
            self._take_part(stamp | {name: batch.cells[name] for name in own}, message)
            rest = {name: cell for name, cell in batch.cells.items() if name not in beside}
            self._take_batch(batch._replace(cells=rest), message)
        elif fields.time is None or not self._repeats(message, count * (len(fields.values) or 1)):
            self._add(message.topic, fields, columns, [message.arrived_s] * count, batch.rate_hz)

    def _add(
        self,
        topic: str,
        fields: Fields,
        columns: Sequence[Sequence[Any]],
        arrived_s: list[float],
        rate_hz: float | None,
        mark: str | None = None,
    ) -> None:
        arrivals = np.array(arrived_s)
        block = self._maker.of_fields(topic, fields, columns, arrivals, rate_hz=rate_hz, mark=mark)
        if block:
            self._blocks.append(block)
        else:
            self._tally.add(
                "without_readings", len(set(arrived_s)), topic and f"on {topic[:MAX_NAME]}"
            )

    def _learn(self, labels: tuple[str, ...], row: Sequence[Any]) -> Fields:
        if len(labels) > MAX_CHANNELS or any(len(label) > MAX_NAME for label in labels):
            raise InputError(f"it has over {MAX_CHANNELS:,} fields, or a name over {MAX_NAME} long")
        self._fields_known += len(labels) + 1
        if self._fields_known > _MOST_FIELDS_KNOWN:
            self._known, self._fields_known = {}, 0
        fields = self._known[labels] = read_fields(
            labels, row, self._options, knows_tx=self._knows_tx
        )
        if fields.time is None and not self._options.rate_hz and (fields.values or fields.measure):
            named = self._options.time not in (None, ARRIVAL)
            lacking = f"the field {self._options.time!r}" if named else "a time"
            self._tally.note(f"Readings without {lacking} are stamped on arrival.")
        if left_out := ", ".join(labels[place] for place in fields.left_out):
            self._tally.note(f"Not taken as readings: {left_out[:MAX_NAME]}.")
        return fields

    def _repeats(self, message: Message, values: int) -> bool:
        """Whether a message with its own time has just come before. If so, `values` are counted."""
        is_repeat = self._earlier.is_repeat(message)
        self._tally.add("repeated", values * is_repeat)
        return is_repeat


def _is_whole(stamp: Any) -> bool:
    return "." not in str(stamp).removesuffix(".0")


def _scalar(cell: Any) -> Any:
    return None if isinstance(cell, dict | list) else cell
