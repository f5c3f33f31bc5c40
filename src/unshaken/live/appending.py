"""Files that only ever grow by whole lines."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from unshaken.core.errors import InputError, UnshakenError
from unshaken.core.files import refuse_to_replace
from unshaken.live.limits import MAX_BACKLOG

Complain = Callable[[str], None]

_RECORD_START = b'{"format_version"'


class Appender:
    """Unbuffered, so that a kill loses nothing. A write that fails is taken back whole.

    Several watches may append to one file, unless it `is_new`: then it must not exist yet.
    """

    def __init__(self, path: Path, complain: Complain, *, is_new: bool = False) -> None:
        refuse_to_replace(path, ())
        self.path, self._complain = path, complain
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if is_new:
                path.touch(exist_ok=False)
            self._file = path.open("ab", buffering=0)
        except OSError as error:
            raise UnshakenError(f"cannot write {path}: {error.strerror}") from error

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def append(self, lines: bytes) -> bool:
        """Whether it was written."""
        written = 0
        try:
            while written < len(lines):
                written += self._write(lines[written:])
        except OSError as error:
            with suppress(OSError):
                if written and self._file.tell() == self.size:
                    self._file.truncate(self.size - written)
            self._complain(f"cannot write {self.path}: {error.strerror}; the watch goes on")
            return False
        return True

    def _write(self, lines: bytes) -> int:
        return self._file.write(lines)

    def close(self) -> None:
        self._file.close()


class Journal:
    """The findings file. Records that find no room wait, and are written once there is some."""

    def __init__(self, path: Path, complain: Complain) -> None:
        self._waiting: deque[bytes] = deque(maxlen=MAX_BACKLOG)
        self._lost, self._lead = 0, b""
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as file:
                if not _RECORD_START.startswith(file.read(len(_RECORD_START))):
                    raise InputError(f"{path} is not a watch's findings file; name another")
                file.seek(-1, os.SEEK_END)
                # A line that a power loss cut off must not take the next one with it.
                self._lead = b"\n" * (file.read() != b"\n")
        self._file = Appender(path, complain)

    @property
    def unwritten(self) -> int:
        """How many records have found no room, so far or for good."""
        return self._lost + len(self._waiting)

    def write(self, records: list[bytes]) -> None:
        self._lost += max(len(self._waiting) + len(records) - MAX_BACKLOG, 0)
        self._waiting += records
        if self._waiting and self._file.append(self._lead + b"\n".join(self._waiting) + b"\n"):
            self._lead = b""
            self._waiting.clear()

    def close(self) -> None:
        self._file.close()
