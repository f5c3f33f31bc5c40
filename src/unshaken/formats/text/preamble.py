"""What the lines above a table state: the sample rate, and when the recording began."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

from unshaken.core.units import parse_unit
from unshaken.formats.notes import Notes
from unshaken.formats.text.rows import NUMBER, WORD, Row

_VALUE = r"(?<![\d:.,])(?P<value>\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)(?![\d:]|[.,/-]\d)"
_GAP = r"(?:\s*[\[(/](?P<before>[^\])\d]{1,12})[\])]?)?[\s:=\"'_]*(?:in (?P<inside>\w+))?[\s:=]*"
_AFTER = r"[\s\"']*[\[(]?(?P<after>[a-zµμ/]+)?"
_RATE = re.compile(
    r"(?:(?P<sure>(?:sampl\w*|update|data|output|logg?\w*|measur\w*|acquisition|scan|record\w*)"
    r"[ _.-]*(?:rate|freq\w*)|abtast(?:rate|frequenz)|mess(?:rate|frequenz)|\bfs|\bodr|samples per "
    rf"second)|^\W*rate|\bat)(?:[ _]?(?P<suffix>k?hz))?{_GAP}{_VALUE}{_AFTER}"
)
_PERIOD = re.compile(
    r"(?:(?P<sure>delta[ _]?[xt]|\bdt|sampl\w*[ _]*(?:interval|period)|^\W*(?:x|t)?[ _]?increment"
    r"|time[ _]?step)|(?:log\w*|scan|record\w*|time|mess|abtast)[ _]*(?:intervall?|period)"
    rf"|^\W*interval){_GAP}{_VALUE}{_AFTER}"
)
_RATE_UNITS = dict.fromkeys(("hz", "sps", "s/s", "sa/s", "samples/s", "fps"), 1.0)
_RATE_UNITS |= dict.fromkeys(("khz", "ks/s", "ksa/s", "ksps"), 1e3)
_RATE_UNITS |= dict.fromkeys(("mhz", "msa/s", "msps"), 1e6) | {"gsa/s": 1e9, "gs/s": 1e9}
# Counts that are summed over an epoch come at its pace, whatever the sensor's own rate.
_EPOCH = re.compile(r"epoch (?:period|length)\D*(\d\d):(\d\d):(\d\d)")
_GROUPED = r"(?<![\d.,])([1-9]\d{{0,2}})[{}](\d{{3}})(?![\d.,])"
# Between commas, this is two cells.
_SPLIT_HERTZ = re.compile(r"(?<![\d.])[1-9]\d{0,2},\d{3} ?[Hh]z")
_OTHER_RATES = re.compile(r"baud|filter|cut.?off|pass\b|bit|gps|video")
_START = re.compile(
    r"^\W*(?:start\w*(?: ?(?:time|date|at))*|date)\W+(\d{4})[-/](\d\d)[-/](\d\d)"
    r"(?:\W+time)?[\st]+(\d\d:\d\d:\d\d)(?:[.,:](\d{1,6}))?",
    re.MULTILINE,
)
_LONGEST_LINE = 2000


def _statements(rows: list[Row], mark: str | None) -> Iterator[str]:
    """Each line, and each word with a number right below it, as oscilloscopes write them."""
    grouped = re.compile(
        _GROUPED.format(" '\u00a0\u202f" + {".": ",", ",": "."}.get(mark or "", ""))
    )
    for row in rows:
        text = row.text[:_LONGEST_LINE]
        if (split := _SPLIT_HERTZ.search(text)) and not any(split[0] in cell for cell in row.cells):
            yield text.replace(split[0], split[0].replace(",", "")).replace(",", " ").lower()
        yield " ".join(grouped.sub(r"\1\2", cell) for cell in row.cells).lower()[:_LONGEST_LINE]
    for upper, lower in pairwise(rows):
        for index, kinds in enumerate(zip(upper.kinds, lower.kinds, strict=False)):
            if kinds == (WORD, NUMBER):
                yield f"{upper.cells[index]} {lower.cells[index]}".lower()


def stated_rate_hz(rows: list[Row], mark: str | None) -> float | None:
    """The first sample rate or interval that these rows state, given the table's decimal mark."""
    texts = [" ".join(text.split()) for text in _statements(rows, mark)]
    for epoch in filter(None, map(_EPOCH.search, texts)):
        if seconds := int(epoch[1]) * 3600 + int(epoch[2]) * 60 + int(epoch[3]):
            return 1 / seconds
    for text in texts:
        for pattern in (_RATE, _PERIOD):
            found = pattern.search(text)
            if found and not _OTHER_RATES.search(text[max(found.start() - 20, 0) : found.start()]):
                rate_hz = _rate_hz(found, mark, is_period=pattern is _PERIOD)
                if rate_hz and 1e-9 < rate_hz < 1e12:
                    return rate_hz
    return None


def stated_rates_hz(rows: list[Row], mark: str | None) -> dict[int, float]:
    """Each column's rate by its position from 1, where a row states a step above each."""
    steps = next((row for row in rows[::-1] if row.cells[0].lower() == "delta_x"), None)
    rates = {
        position: stated_rate_hz([Row(0, ["delta_x", cell], "")], mark)
        for position, cell in enumerate(steps.cells if steps else (), 1)
    }
    return {position: rate for position, rate in rates.items() if rate}


def _rate_hz(found: re.Match[str], mark: str | None, *, is_period: bool) -> float | None:
    digits = found["value"]
    if mark is None and re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        return None
    value = float(digits.replace(",", "."))
    for spelling in map(found.groupdict().get, ("suffix", "before", "inside", "after")):
        unit = parse_unit(spelling)
        if spelling in _RATE_UNITS:
            return value * _RATE_UNITS[spelling]
        if value and unit and unit.quantity == "time" and (is_period or found["sure"]):
            return 1 / (value * unit.to_si)
    if not found["sure"] or not value or found["after"] in ("ms/s", "ghz"):
        return None
    # An interval of 10 could be in any unit; one of 0.001 is in seconds.
    return (1 / value if value <= 1 or "delta" in found["sure"] else None) if is_period else value


def stated_start(rows: list[Row]) -> datetime | None:
    """The last start that is stated year first; other spellings are too often ambiguous."""
    text = "\n".join(" ".join(row.cells).lower()[:_LONGEST_LINE] for row in rows)
    text = re.sub(r"(\d{4}[-/]\d\d[-/]\d\d)[^\n]*\n(time \d)", r"\1 \2", text)
    for year, month, day, clock, fraction in _START.findall(text)[::-1]:
        with suppress(ValueError):
            return datetime.fromisoformat(f"{year}-{month}-{day} {clock}.{fraction or 0}")
    return None


def refuse_stated_spectrum(rows: list[Row], notes: Notes) -> None:
    for row in rows:
        if re.match(r"(?i)x.?(dimension|axis|units?(.label)?)\W+(frequency|hz)\b", row.text):
            raise notes.error(
                f"this is a spectrum, not a time signal (line {row.line + 1}); "
                "export the time history instead"
            )
