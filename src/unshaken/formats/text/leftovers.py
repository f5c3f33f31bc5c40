"""The lines and cells of a table that were not read, kept until they can be told of at once."""

from collections import defaultdict
from dataclasses import dataclass, field

from unshaken.core.wording import counted
from unshaken.formats.notes import Notes
from unshaken.formats.tables.convert import warn_of_spoilt
from unshaken.formats.text.header import Header
from unshaken.formats.text.rows import Row
from unshaken.formats.wording import quoted


@dataclass
class Leftovers:
    """Lines count from 0. `spoilt` has, by column, the cells that should have been numbers."""

    remarks: dict[str, None] = field(default_factory=dict)
    text_lines: int = 0
    first_stray: Row | None = None
    misshapen_lines: list[int] = field(default_factory=list)
    spoilt: defaultdict[int, list[str]] = field(default_factory=lambda: defaultdict(list))

    def note_repeated_header(self) -> None:
        self.remarks["The header is repeated further down; the rows under each were joined."] = None

    def note_footer(self, line: int) -> None:
        self.remarks[f"The text from line {line + 1} on is not part of the table."] = None

    def tell(self, header: Header, notes: Notes) -> None:
        for remark in self.remarks:
            notes.assume(remark)
        if stray := self.first_stray:
            notes.warn(
                f"left out {counted(self.text_lines, 'line')} of text among the data, "
                f"such as line {stray.line + 1}: {quoted(stray.text)}"
            )
        if lines := self.misshapen_lines:
            notes.warn(
                f"left out {counted(len(lines), 'row')} with the wrong number of cells, "
                f"first at line {lines[0] + 1}"
            )
        for index, cells in self.spoilt.items():
            if cells:
                warn_of_spoilt(header.names[index], len(cells), cells[0], notes)
