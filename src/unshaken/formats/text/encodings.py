"""Turning bytes into text."""

import codecs
import math
import re

from charset_normalizer import from_bytes

from unshaken.core.errors import InputError

UTF_8, UTF_16 = "utf_8", "utf_16"
CODE_PAGES = {"cp1252": "Windows-1252", "cp932": "Shift JIS"}
_STRICTEST_FIRST = [UTF_8, UTF_16, *CODE_PAGES]
# A card that lost power leaves runs of zeros in a text, so a run counts once.
_ZEROS = re.compile(rb"\0+")
_NOT_CONTROL = bytes([*b"\t\n\v\f\r\x1a\x1b", *range(32, 256)])
_MOST_CONTROL = 0.02


def encoding_of(sample: bytes, source: str) -> str:
    """UTF-8, UTF-16 or one of `CODE_PAGES`, for whole characters from a file's start."""
    if not sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        sample = sample.rstrip(b"\0\xff")  # a card's unwritten space
    # Figures are not prose, so take the strictest encoding that fits, not the likeliest language.
    fitting = from_bytes(sample, cp_isolation=_STRICTEST_FIRST, threshold=math.inf)
    names = {name for match in fitting for name in match.could_be_from_charset}
    if not names or _is_binary(fitting[0].output()):
        raise InputError(
            f"{source}: neither text (UTF-8, UTF-16, {', '.join(CODE_PAGES.values())}) "
            "nor a known binary format"
        )
    return min(names, key=_STRICTEST_FIRST.index)


def _is_binary(utf8: bytes) -> bool:
    control = (_ZEROS.sub(b"\0", utf8) if 0 in utf8 else utf8).translate(None, _NOT_CONTROL)
    return len(control) > _MOST_CONTROL * len(utf8)
