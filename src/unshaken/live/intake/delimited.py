"""Lines of pairs or CSV. The first few of CSV are held back to find their layout as in a file."""

from collections.abc import Iterator
from typing import NamedTuple

from unshaken.core.errors import InputError
from unshaken.formats.notes import Notes
from unshaken.formats.options import Options
from unshaken.formats.tables.labels import tidy
from unshaken.formats.text.content import Content, decode
from unshaken.formats.text.dialect import decimal_mark, find_dialect
from unshaken.formats.text.header import find_header
from unshaken.formats.text.rows import EMPTY, NUMBER, WORD, Row, kind_of, split
from unshaken.live.intake.inbox import Message
from unshaken.live.intake.pairs import pairs_of
from unshaken.live.limits import MAX_CHANNELS
from unshaken.live.tally import Tally

# The header is looked for once this many lines have come, or the first has waited this long.
_ENOUGH_LINES, _PATIENCE_S = 50, 2.0
_MOST_PREAMBLE_LINES, _MOST_PREAMBLE_BYTES = 1_000, 1 << 20


class Line(NamedTuple):
    labels: tuple[str, ...]
    cells: list[str]
    message: Message
    decimal_mark: str | None = None


class Delimited:
    """A header that differs from the last one starts a new table."""

    def __init__(self, options: Options, tally: Tally) -> None:
        self._notes, self._tally = Notes("the lines", options), tally
        self._held: list[Message] = []
        self._labels: tuple[str, ...] = ()
        self._header: list[str] = []
        self._separator, self._width = "", 0
        self._value_columns: list[int] = []
        self._looked_at = self._objects = 0
        self._phrases: set[int] = set()
        self._mark: str | None = None

    def pass_object(self) -> None:
        """A line of JSON or pairs has come. Among enough of them, other lines are only noise."""
        self._objects += 1

    def take(self, message: Message) -> Line | None:
        if not message.payload[:1].isdigit() and (pairs := pairs_of(message.payload)):
            return self._take_pairs(pairs, message)
        if not self._labels:
            self._held.append(message)
            return None
        text = message.payload.decode(errors="replace")
        cells = split(text, self._separator)
        width = len(self._labels)
        if not self._begins_with_value(cells):
            self._take_words(Row(0, cells, text), message)
        elif len(cells) >= self._width and not any(cells[width:]):
            return Line(self._labels, [*cells, *[""] * width][:width], message, self._mark)
        else:
            self._tally.add("malformed", cause=f"a line has {len(cells)} cells and not {width}")
        return None

    def _take_pairs(self, pairs: dict[str, str], message: Message) -> Line | None:
        """A phrase such as `Sample rate: 100 Hz` is a title or a remark, unless it comes again."""
        labels = tuple(pairs)
        if any(" " in label for label in labels) and hash(labels) not in self._phrases:
            if len(self._phrases) < MAX_CHANNELS:
                self._phrases.add(hash(labels))
            self._tally.add("without_readings", cause="a phrase counts once it comes again")
            return None
        self.pass_object()
        return Line(labels, list(pairs.values()), message)

    def _take_words(self, row: Row, message: Message) -> None:
        named = [tidy(cell) for cell in row.cells if cell]
        if row.is_blank or row.is_comment or named == self._header:
            return
        if len(named) > 1 and set(named) & set(self._header):
            self._labels, self._held, self._looked_at = (), [message], 0
        else:
            self._tally.add("malformed", cause="a line has words where the others have numbers")

    def release(self, now_s: float, *, ended: bool) -> Iterator[Line]:
        """The lines that were held back, once their header is known."""
        while self._held and (
            ended
            or len(self._held) >= self._looked_at + _ENOUGH_LINES
            or (len(self._held) > self._looked_at and now_s - self._held[0].arrived_s > _PATIENCE_S)
        ):
            held, self._looked_at = self._held, len(self._held)
            if self._objects >= len(held):
                self._refuse_held("a line is not JSON or pairs, as the others are")
                return
            try:
                first = self._find_table(held)
            except InputError as error:
                size = sum(len(message.payload) for message in held)
                if ended or len(held) > _MOST_PREAMBLE_LINES or size > _MOST_PREAMBLE_BYTES:
                    self._refuse_held(str(error).removeprefix(f"{self._notes.source}: "))
                return
            self._held = []
            yield from filter(None, map(self.take, held[first:]))

    def _refuse_held(self, cause: str) -> None:
        self._tally.add("malformed", len(self._held), cause)
        self._held, self._looked_at = [], 0

    def _find_table(self, held: list[Message]) -> int:
        """Learn the layout, and return the place of the first row."""
        text = decode(b"".join(message.payload + b"\n" for message in held), self._notes.source)
        self._separator, layout = find_dialect(Content.of(text.encode()), self._notes)
        header = find_header(layout, self._separator)
        self._labels = tuple(
            f"{name} [{unit}]" if unit else name
            for name, unit in zip(header.names, header.units, strict=True)
        )
        self._header = [tidy(cell) for cell in header.row.cells if cell] if header.row else []
        self._width = min(len(self._labels), max(len(row.cells) for row in layout.data))
        self._value_columns = layout.value_columns
        self._mark = self._notes.options.decimal or decimal_mark(layout, self._separator)
        if header.row is None:
            self._tally.note("The lines have no header, so their columns are numbered.")
        return layout.data[0].line

    def _begins_with_value(self, cells: list[str]) -> bool:
        for place in self._value_columns:
            cell = cells[place] if place < len(cells) else ""
            kind = NUMBER if cell[:1].isdigit() else kind_of(cell)
            if kind != EMPTY:
                return kind != WORD
        return False
