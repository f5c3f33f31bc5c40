"""A message's bytes as a document: JSON, `name:value` pairs, or a topic's one value."""

import json
import re
from typing import Any

from unshaken.core.errors import InputError
from unshaken.formats.limits import size_text
from unshaken.formats.tables.labels import is_unit
from unshaken.formats.tables.numbers import is_number
from unshaken.live.intake.fields import VALUE
from unshaken.live.intake.inbox import Message
from unshaken.live.intake.pairs import pairs_of
from unshaken.live.limits import MAX_MESSAGE_BYTES

_LONGEST_VALUE = 80
_WITH_UNIT = re.compile(r"([-+]?[\d.]+(?:e[-+]?\d+)?) ?(\S+)")


def document_of(message: Message) -> Any:
    """None for a line of a pipe that is not JSON."""
    payload = message.payload.strip()
    if len(payload) > MAX_MESSAGE_BYTES:
        raise InputError(f"it is over the limit of {size_text(MAX_MESSAGE_BYTES)}")
    if payload.startswith((b"{", b"[" if message.topic else b"[{", b"[[")):
        return _json(payload)
    return (pairs_of(payload) or _lone_value(payload)) if message.topic else None


def _json(payload: bytes) -> Any:
    try:
        document = json.loads(payload.decode(errors="replace"))
        if b"\\ud" in payload or b"\\uD" in payload:
            # Half of a surrogate pair is no text that a file or a topic could hold.
            return json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
        return document
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    except ValueError as error:
        raise InputError(f"it is not JSON ({error})") from None


def _lone_value(payload: bytes) -> dict[str, Any]:
    text = payload[: _LONGEST_VALUE + 1].decode(errors="replace").strip('"')
    if len(text) > _LONGEST_VALUE or not text.isprintable() or "\ufffd" in text:
        raise InputError("it is neither JSON nor one value")
    found = _WITH_UNIT.fullmatch(text) if text[-1:] not in "0123456789" else None
    if found and is_number(text) and is_unit(found[2]):
        return {VALUE: found[1], "unit": found[2]}
    return {VALUE: text} if text else {}
