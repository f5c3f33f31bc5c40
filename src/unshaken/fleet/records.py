"""What is kept of each log, so that no result stays in memory and a second run can skip it."""

import json
import weakref
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from unshaken.core.errors import UnshakenError
from unshaken.core.files import atomic_write, write_text
from unshaken.report.check.folder import RECORDINGS, unique_name
from unshaken.report.check.summary import Summary
from unshaken.report.fleet.entries import Entry
from unshaken.workflows.trends.sketch import Sketch

_FOLDER = ".records"
# Raised whenever a record's parts change. Records are a cache: any other is made again.
_LAYOUT = 1
_SPOOLED_BYTES = 2**24


@dataclass(frozen=True)
class Record:
    """`head` is small. The recording's JSON `document` and its `sketch` stay text until needed."""

    head: dict[str, Any]
    document: str
    sketch_text: str

    @property
    def entry(self) -> Entry:
        return Entry(*self.head["entry"])

    @property
    def summary(self) -> Summary:
        return Summary.restored(json.loads(self.document), self.entry.facts, self.head["rides"])

    @property
    def sketch(self) -> Sketch:
        return Sketch.from_document(json.loads(self.sketch_text))

    @property
    def checksum(self) -> int:
        """Of the result alone, which is the same whichever run made it."""
        return zlib.crc32(self.sketch_text.encode(), zlib.crc32(self.document.encode()))

    def packed(self) -> bytes:
        body = "\n".join((json.dumps(self.head), self.document, self.sketch_text)).encode()
        return _seal(body) + b"\n" + body

    @classmethod
    def unpacked(cls, packed: bytes) -> "Record | None":
        seal, _, body = packed.partition(b"\n")
        if seal != _seal(body):
            return None
        head, document, sketch = body.decode().split("\n")
        return cls(json.loads(head), document, sketch)


class Records:
    """Keeps them in the output folder. Without one, or once it is full, only for this run.

    `failure` then says what could not be written.
    """

    def __init__(self, out: Path | None) -> None:
        self._out = out and out.absolute()
        self.failure: str | None = None
        self._spool = SpooledTemporaryFile(_SPOOLED_BYTES)  # noqa: SIM115 (results outlive a block)
        self._spooled: dict[str, tuple[int, int]] = {}
        self._checksums: dict[str, int] = {}
        weakref.finalize(self, self._spool.close)

    def earlier(self, source: str) -> Record | None:
        """An earlier run's record, if both it and the log's report are whole."""
        if self._out is None:
            return None
        record_file, page = _files(self._out, source)
        try:
            record = Record.unpacked(record_file.read_bytes())
            is_whole = record and page.stat().st_size == record.head["page_bytes"]
        except OSError:
            return None
        return record if is_whole else None

    def adopt(self, source: str, record: Record) -> None:
        """Make it this run's result, so that another run's cannot pass for it."""
        self._checksums[source] = record.checksum

    def keep(self, source: str, record: Record, page: str | None = None) -> None:
        """The record goes last, so that none ever stands for a missing report or another's."""
        if self._out and not self.failure:
            record_file, page_file = _files(self._out, source)
            try:
                if page is not None:
                    with suppress(OSError):
                        record_file.unlink()
                    write_text(page_file, page)
                    record.head["page_bytes"] = len(page.encode(errors="backslashreplace"))
                with atomic_write(record_file) as scratch:
                    scratch.write_bytes(record.packed())
                return
            except UnshakenError as error:
                self.failure = str(error)
        self._spooled[source] = self._spool.seek(0, 2), self._spool.write(record.packed())

    def __getitem__(self, source: str) -> Record:
        if source in self._spooled:
            start, length = self._spooled[source]
            self._spool.seek(start)
            record = Record.unpacked(self._spool.read(length))
        else:
            record = self.earlier(source)
        if record is None or record.checksum != self._checksums[source]:
            raise UnshakenError(
                f"the result of {source} in {self._out} was replaced or removed meanwhile; "
                "give each run its own --out"
            )
        return record


def _files(out: Path, source: str) -> tuple[Path, Path]:
    name = unique_name(source)
    return out / _FOLDER / f"{name}.record", out / RECORDINGS / f"{name}.html"


def _seal(body: bytes) -> bytes:
    return b"unshaken record %d %08x" % (_LAYOUT, zlib.crc32(body))
