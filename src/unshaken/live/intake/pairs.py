"""Lines as a sketch prints them: `ax:0.1, ay:0.2` or `Air pressure = 1013.2 hPa`."""

import re

from unshaken.formats.tables.labels import is_unit

_LONGEST_LINE = 1 << 14
_NAME = re.compile(r"[^\W\d][\w.]*+(?: [\w.]++)*+")
# Arduino prints `ovf` for a number that is too large. Hexadecimal and 12:30 are no readings.
_READING = re.compile(
    r" ?[:=] *+([-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf|ovf))(?![x:.])", re.IGNORECASE
)
_SEPARATOR = re.compile(r"[\s,;|]++")


def pairs_of(payload: bytes) -> dict[str, str] | None:
    """Each name, with its unit as in a header, and its number. None for any other line."""
    if len(payload) > _LONGEST_LINE or not (b":" in payload or b"=" in payload):
        return None
    name, *rest = _READING.split(payload.decode(errors="replace").strip())
    pairs: dict[str, str] = {}
    for number, between in zip(rest[::2], rest[1::2], strict=True):
        if not _NAME.fullmatch(name):
            return None
        is_last = 2 * (len(pairs) + 1) == len(rest)
        unit, following = _unit_and_name(between, is_last=is_last)
        label = f"{name} [{unit}]" if unit else name
        if label in pairs:
            return None
        pairs[label], name = number, following
    return pairs if pairs and not name else None


def _unit_and_name(between: str, *, is_last: bool) -> tuple[str, str]:
    """What stands between one number and the next. Sketches write `*C` for degrees."""
    words = [word for word in _SEPARATOR.split(between.replace("*", "°")) if word]
    may_have_unit = len(words) > (not is_last) and between.lstrip(" ")[0] not in ",;|\t"
    if may_have_unit and is_unit(words[0]):
        return words[0], " ".join(words[1:])
    return "", " ".join(words)
