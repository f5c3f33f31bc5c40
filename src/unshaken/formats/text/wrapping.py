"""What terminals, microcontrollers and spreadsheets put around a line's cells."""

import re

from unshaken.formats.text.content import Content

_SAMPLE_BYTES = 1 << 13
_LINES_JUDGED = 20
# `12:00:01.250 -> ` and `[2024-03-01 12:00:01.250] `
_STAMP = re.compile(rb"(?m)^\[?((?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d(?:[.:]\d+)?)(?:\] ?| -> )")
_ONE_NUMBER = rb"(\d+(\.\d{3})*,\d+([eE][-+]?\d+)?|\d{1,3}(,\d{3})+(\.\d+)?)"
# Where every line is like the first pattern, the second is replaced throughout.
_WRAPPINGS = (
    # Names joined to their numbers: `x=1.5,y=2`.
    (
        rb"([\d:.]+ -> )?([A-Za-z_]\w{0,40}[=:]-?[\d.]+([,;\t ] ?|$))+",
        rb"(?m)(?:^|[,;\t ] ?)([A-Za-z_]\w{0,40}[=:])(?=-?\.?\d)",
        rb" \1 ",
    ),
    # A printed list or tuple.
    (rb"[\[(][-+\d.e ]+(, [-+\d.e ]+)+[\])]", rb"(?m)^[\[(]|[\])](?=\r?$)", b""),
    # Single quotes.
    (rb"'[^']*'([,;\t] ?'[^']*')+ ?", rb"'", b'"'),
    # "0.1,1.5,2": a spreadsheet took the whole line for one cell, and doubled its quotes.
    (rb'(?!"-?%b"$)(?=.*[,;\t])"([^"]|"")+"' % _ONE_NUMBER, rb'(?m)^"|"(?=\r?$)|"(")', rb"\1"),
)


def unwrapped(content: Content) -> Content:
    """The text with nothing but separators between its cells."""
    lines = content.head(_SAMPLE_BYTES).encode().splitlines()[-_LINES_JUDGED:][1:]
    if len(lines) < 2:
        return content
    for whole_line, wrapping, replacement in _WRAPPINGS:
        if all(re.fullmatch(whole_line, line) for line in lines):
            return Content.of(re.sub(wrapping, replacement, content.utf8()))
    if all(map(_STAMP.match, lines)):
        # Words such as `Humidity: 40 %` are told from their numbers only by the spaces.
        marks = () if re.search(rb"[A-Za-z][:=]", lines[-1]) else (b"\t", b";", b",")
        separator = next((mark for mark in marks if mark in lines[-1]), b" ")
        return Content.of(_STAMP.sub(rb"\1" + separator, content.utf8()))
    return content
