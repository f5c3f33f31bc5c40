"""A text file that is read a part at a time, and so need never be in memory whole."""

import codecs
import io
import os
import re
from dataclasses import dataclass, replace
from typing import BinaryIO

from unshaken.formats.notes import Notes
from unshaken.formats.text.encodings import CODE_PAGES, UTF_8, UTF_16, encoding_of

_SAMPLE_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 20
_NOT_LATIN = rb"[\x80-\xff]{3}"


@dataclass(frozen=True)
class Content:
    """The bytes of `file` up to `end`, and then `filler`. Lines end in `\\n`, ASCII is itself."""

    file: BinaryIO
    end: int
    encoding: str = UTF_8
    filler: bytes = b""

    @classmethod
    def of(cls, utf8: bytes) -> "Content":
        return cls(io.BytesIO(utf8), len(utf8))

    def __len__(self) -> int:
        return self.end + len(self.filler)

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(len(self))
        self.file.seek(start)
        data = self.file.read(max(min(stop, self.end) - start, 0))
        return data + self.filler[max(start - self.end, 0) : max(stop - self.end, 0)]

    def utf8(self, start: int = 0, stop: int | None = None) -> bytes:
        """Whole lines, in the one encoding that polars reads."""
        data = self[start:stop].removeprefix(codecs.BOM_UTF8)
        is_ready = self.encoding == UTF_8 or data.isascii()
        return data if is_ready else data.decode(self.encoding, "replace").encode()

    def head(self, size: int) -> str:
        """About `size` bytes, up to the end of a line."""
        stop = None if len(self) <= size else self[:size].rfind(b"\n") + 1
        return self.utf8(0, stop).decode(errors="replace")

    def line_start(self, line: int) -> int:
        self.file.seek(0)
        return sum(len(self.file.readline()) for _ in range(line))

    def cut(self, end: int, filler: bytes = b"") -> "Content":
        return replace(self, end=end, filler=filler)


def open_content(file: BinaryIO, notes: Notes) -> Content:
    """Only UTF-16 and text with other line ends are rewritten in memory."""
    sample = file.read(_SAMPLE_BYTES)
    encoding = encoding_of(_whole_lines(sample), notes.source)
    if encoding in CODE_PAGES and re.search(_NOT_LATIN, sample):
        notes.assume(f"The text is {CODE_PAGES[encoding]}; if names look wrong, save it as UTF-8.")
    content = Content(file, file.seek(0, os.SEEK_END), encoding)
    if encoding == UTF_16:
        file.seek(0)
        blocks = codecs.iterdecode(iter(lambda: file.read(_BLOCK_BYTES), b""), UTF_16, "replace")
        rewritten = io.BytesIO()
        rewritten.writelines(map(str.encode, blocks))
        content = Content(rewritten, rewritten.tell())
    if re.search(rb"\r[^\n]", content[:_SAMPLE_BYTES]):
        return Content.of(re.sub(rb"\r+\n?", b"\n", content.utf8()))
    return content


def _whole_lines(sample: bytes) -> bytes:
    """The sample up to a line's end, and so a character's, whichever width characters have."""
    end = sample.rfind(b"\n") + 1
    return sample[: end + sample.startswith(codecs.BOM_UTF16_LE)] if end else sample


def decode(data: bytes, source: str) -> str:
    """A small file's text, with plain line ends."""
    text = data.decode(encoding_of(data, source), "replace").removeprefix("\ufeff")
    return re.sub(r"\r+\n?", "\n", text)
