"""Turning bytes into text."""

import codecs
import math
import re

from unshaken.core.errors import InputError

UTF_8, UTF_16, WESTERN = "utf_8", "utf_16", "cp1252"
CODE_PAGES = {WESTERN: "Windows-1252", "gb18030": "GBK", "cp932": "Shift JIS"}
# A unit such as °C looks like a mess, and is one Chinese character. So Western text yields only
# to an encoding that makes clearly more sense of several characters in a row.
_ADJACENT = re.compile(rb"[\x80-\xff]{2}")
_CLEARLY_LESS_MESS = 0.3
_BETWEEN_WORDS = re.compile(rb"[\0- ,;]")
_WORDS_JUDGED = 200
# A card that lost power leaves runs of zeros in a text, so a run counts once.
_ZEROS = re.compile(rb"\0+")
_NOT_CONTROL = bytes([*b"\t\n\v\f\r\x1a\x1b", *range(32, 256)])
_MOST_CONTROL = 0.02


def encoding_of(sample: bytes, source: str) -> str:
    """UTF-8, UTF-16 or one of `CODE_PAGES`, for whole lines from a file's start."""
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return UTF_16
    sample = sample.rstrip(b"\0\xff")
    control = (_ZEROS.sub(b"\0", sample) if 0 in sample else sample).translate(None, _NOT_CONTROL)
    found = UTF_8 if sample.decode(errors="ignore").encode() == sample else _likeliest(sample)
    if found is None or len(control) > _MOST_CONTROL * len(sample):
        raise InputError(
            f"{source}: neither text (UTF-8, UTF-16, {', '.join(CODE_PAGES.values())}) "
            "nor a known binary format"
        )
    return found


def _likeliest(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Figures say nothing of an encoding, and would drown the few words that do.
    lines = b" ".join(line for line in sample.splitlines() if not line.isascii())
    foreign = dict.fromkeys(word for word in _BETWEEN_WORDS.split(lines) if not word.isascii())
    words = b" ".join(list(foreign)[:_WORDS_JUDGED])
    fitting = from_bytes(words, steps=1, cp_isolation=list(CODE_PAGES), threshold=math.inf)
    mess = {name: match.chaos for match in fitting for name in match.could_be_from_charset}
    if WESTERN in mess:
        mess[WESTERN] -= _CLEARLY_LESS_MESS if _ADJACENT.search(words) else math.inf
    return min((name for name in CODE_PAGES if name in mess), key=mess.__getitem__, default=None)
