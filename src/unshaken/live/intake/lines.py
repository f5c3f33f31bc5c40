"""Reading a pipe, a serial port or any iterable of lines into the inbox."""

import codecs
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from io import IOBase
from typing import Any

from unshaken.core.errors import UnshakenError
from unshaken.live.intake.inbox import CYCLE_S, Inbox, Message, wall_s
from unshaken.live.limits import MAX_MESSAGE_BYTES

Lines = IOBase | Iterable[str | bytes]

_READ_BYTES = 1 << 16
# Arrivals always differ, which tells the messages apart and keeps their order.
_LEAST_STEP_S = 1e-6


def read_in_background(source: Lines, inbox: Inbox) -> None:
    """The inbox is closed when the source ends."""
    threading.Thread(target=_read, args=(source, inbox), name="unshaken-lines", daemon=True).start()


def _read(source: Lines, inbox: Inbox) -> None:
    before_s = wall_s()
    try:
        for lines in _bursts(source):
            # Lines that come in one read were sent one after another since the last.
            now_s = wall_s()
            before_s = max(before_s, now_s - CYCLE_S)
            step_s = max((now_s - before_s) / len(lines), _LEAST_STEP_S)
            inbox.put(Message(line, "", before_s + step_s * n) for n, line in enumerate(lines, 1))
            before_s += step_s * len(lines)
            if inbox.is_closed:
                return
    except OSError as error:
        inbox.close(UnshakenError(f"the input cannot be read any more: {error.strerror or error}"))
    except Exception as failure:
        inbox.close(failure)
    inbox.close()


def _bursts(source: Lines) -> Iterator[list[bytes]]:
    stream: Any = getattr(source, "buffer", source)
    if not hasattr(stream, "readinto"):
        for text in source:
            if lines := _filled(text.encode() if isinstance(text, str) else text):
                yield lines
        return
    # Python cannot exit while a thread waits inside a buffered reader.
    raw, rest = getattr(stream, "raw", stream), b""
    for piece in iter(partial(raw.read, _READ_BYTES), b""):
        end = max(piece.rfind(b"\n"), piece.rfind(b"\r")) + 1
        if end and (lines := _filled(rest + piece[:end])):
            yield lines
        # Of a line that never ends, only enough is kept to refuse it.
        rest = piece[end:] if end else rest if len(rest) > MAX_MESSAGE_BYTES else rest + piece
    if lines := _filled(rest):
        yield lines


def _filled(text: bytes) -> list[bytes]:
    lines = text.removeprefix(codecs.BOM_UTF8).splitlines()
    return [line for line in lines if line and not line.isspace()]
