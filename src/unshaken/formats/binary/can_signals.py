"""Decoding the frames of one CAN message with a DBC."""

import re
from collections import Counter
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Role
from unshaken.core.errors import InputError, import_extra
from unshaken.core.wording import counted
from unshaken.formats.binary.value_names import means_no_reading
from unshaken.formats.draft import Draft
from unshaken.formats.text.content import decode

_OTHER_DATABASES = (".arxml", ".kcd", ".sym")
_HOUSEKEEPING = re.compile(r"(?i)counter|checksum|crc|alive")
_FIRST_BROADCAST_FORMAT = 240


def _parameter_group(number: int) -> int:
    """A J1939 id without its priority and addresses."""
    group = number >> 8 & 0x3FFFF
    return group if (group >> 8 & 0xFF) >= _FIRST_BROADCAST_FORMAT else group & ~0xFF


class Database:
    """The messages of all given databases; the first to define an id counts."""

    def __init__(self, draft: Draft) -> None:
        cantools = import_extra("cantools", purpose="decoding CAN", install="python-can cantools")
        self._draft, self._failure = draft, cantools.database.DecodeError
        messages = []
        for path in draft.options.databases():
            kind = path.suffix.lower()[1:] if path.suffix.lower() in _OTHER_DATABASES else "dbc"
            text = decode(path.read_bytes(), str(path))
            try:
                messages += cantools.database.load_string(text, kind, strict=False).messages
            except cantools.database.UnsupportedDatabaseFormatError as error:
                cause = " ".join(str(error).split())[:160]
                raise InputError(
                    f"{path}: not a CAN database that can be read ({cause})"
                ) from error
        self._by_id = {(m.frame_id, m.is_extended_frame): m for m in reversed(messages)}
        self._by_group = {
            _parameter_group(m.frame_id): m for m in reversed(messages) if m.protocol == "j1939"
        }
        self._uses = Counter(s.name for message in self._by_id.values() for s in message.signals)

    def message(self, number: int, extended: bool) -> Any:
        exact = self._by_id.get((number, extended))
        return exact or (self._by_group.get(_parameter_group(number)) if extended else None)

    def add_signals(
        self, message: Any, seconds: FloatArray, payloads: list[bytes], prefix: str
    ) -> None:
        """Add the message's signals. A multiplexed one has only the frames that carry it."""
        draft = self._draft
        names = {
            signal: prefix + (f"{message.name}." * (self._uses[signal.name] > 1)) + signal.name
            for signal in message.signals
        }
        names = {signal: name for signal, name in names.items() if draft.wants(name)}
        if not names:
            return
        # Most messages repeat a few payloads, so each is decoded once.
        distinct = {payload: row for row, payload in enumerate(dict.fromkeys(payloads))}
        decoded = [self._decoded(message, payload) for payload in distinct]
        rows = np.fromiter(map(distinct.__getitem__, payloads), np.int64, len(payloads))
        if failed := int(np.array([not each for each in decoded])[rows].sum()):
            draft.warn(
                f"left out {counted(failed, 'frame')} of {message.name} that the DBC does not fit"
            )
        for signal, name in names.items():
            values = np.array([each.get(signal.name, np.nan) for each in decoded], np.float64)
            frames = ~np.isnan(values)[rows]
            base = draft.timeline.stamped(f"time of {prefix}{message.name}", seconds[frames])
            values = _without_invalid(values, signal, name, draft)
            is_state = signal.length == 1 or signal.is_multiplexer or _HOUSEKEEPING.search(name)
            is_state = is_state or (signal.choices and not signal.unit)
            role: Role | None = "status" if is_state else None
            draft.add(name, values[rows[frames]], signal.unit, base, role)

    def _decoded(self, message: Any, payload: bytes) -> dict[str, float]:
        try:
            return message.decode(payload, decode_choices=False)
        except (self._failure, ValueError):
            return {}


def _without_invalid(values: FloatArray, signal: Any, name: str, draft: Draft) -> FloatArray:
    """A measurement's raw value that the DBC calls invalid or not available is no reading."""
    for raw, meaning in (signal.choices or {}).items() if signal.unit else ():
        invalid = values == raw * signal.scale + signal.offset
        if means_no_reading(str(meaning)) and invalid.any():
            draft.assume(f"The value {str(meaning)!r} of {name!r} is read as missing.")
            values = np.where(invalid, np.nan, values)
    return values
