"""Dates as people put them into the names of files and folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from unshaken.formats.options import DATE_ORDERS
from unshaken.formats.tables.calendar import Words, read_words

# Outside these, figures are a serial number, or the clock of a logger that was never set.
_YEARS = range(1990, 2069)
_RESET_DAY = date(2000, 1, 1)

_GAP, _WORD, _DAY = r"[-_. ,]{0,2}", r"[a-zäéû]{3,10}", r"\d\d?(?:st|nd|rd|th)?"
_YEAR = r"(?:19|20)\d\d"
# The surest spellings come first. Each may be followed by a clock.
_SPELLINGS = [
    re.compile(rf"(?<!\d)(?=({pattern}))")
    for pattern in (
        rf"{_YEAR}([-_. /年])\d\d?(?:\2|月)\d\d?(?!\d)",
        rf"{_YEAR}[01]\d[0-3]\d(?=\d{{4}}(?:\d\d)?(?!\d)|(?!\d))",
        rf"\d\d?([-_. ])\d\d?\2{_YEAR}(?!\d)",
        rf"{_DAY}{_GAP}{_WORD}{_GAP}{_YEAR}(?!\d)",
        rf"(?<![a-z]){_WORD}{_GAP}{_DAY}[-_. ,]{{1,2}}{_YEAR}(?!\d)",
        rf"{_YEAR}{_GAP}{_WORD}{_GAP}{_DAY}(?!\d)",
        rf"[0-3]\d[0-3]\d{_YEAR}(?!\d)",
        rf"\d\d?{_GAP}{_WORD}{_GAP}\d\d(?!\d)",
        r"\d\d([-_.])\d\d\2\d\d(?!\d)|\d\d?([-.])\d\d?\3\d\d(?!\d)",
        r"\d{6}(?=[-_t ]\d{4}(?:\d\d)?(?!\d))",
    )
]
_CLOCK = re.compile(
    r"(?:[-_t /日]{0,3}|[ _]at[ _])(\d\d|\d(?=\D))[-_.:h]?([0-5]\d)(?:[-_.:m]?([0-5]\d))?(?!\d)"
    r"(?:[ _]?([ap])m\b)?"
)
_EPOCH = re.compile(r"(?<!\d)(1[2-9]\d{8})(?:\d{3})?(?!\d)")


@dataclass(frozen=True)
class Named:
    """The date in a name, under each order of day, month and year that gives one."""

    days: dict[str, date]
    clock: time | None

    @property
    def is_plain(self) -> bool:
        return len(set(self.days.values())) == 1


def is_plausible(day: date) -> bool:
    return day.year in _YEARS and day != _RESET_DAY


def date_in(name: str) -> Named | None:
    """The first date in a file's name, or failing that in the folders before it."""
    name = name.casefold()
    for text in (name.rpartition("/")[2], name):
        for match, words in _candidates(text):
            days = {order: day for order in DATE_ORDERS if (day := words.day(order))}
            if words.month or max(map(len, words.figures)) == 4:
                days = {order: days[order] for order in ("dmy", "mdy") if order in days}
            if days := {order: day for order, day in days.items() if is_plausible(day)}:
                return Named(days, _clock(text[match.end(1) :]))
        if epoch := _EPOCH.search(text):
            moment = datetime.fromtimestamp(int(epoch[1]), UTC)
            return Named({"ymd": moment.date()}, moment.time())
    return None


def is_only_a_date(name: str) -> bool:
    """Whether a folder is named for a year, a month or a day, and for nothing else."""
    if re.fullmatch(r"20[0-3]\d([-_.][01]\d)?", name):
        return True
    return bool(re.fullmatch(r"[-_.:T \d]+", name) and date_in(name))


def _candidates(text: str) -> Iterator[tuple[re.Match[str], Words]]:
    for spelling in _SPELLINGS:
        for match in spelling.finditer(text):
            found = match[1]
            if found.isdecimal() and not re.match(rf"{_YEAR}[01]", found[:-3]):
                found = f"{found[:2]} {found[2:4]} {found[4:]}"
            if (words := read_words(found)) and words.has_date:
                yield match, words


def _clock(text: str) -> time | None:
    found = _CLOCK.match(text)
    if not found or int(found[1]) > 23:
        return None
    hour = int(found[1]) % 12 + 12 * (found[4] == "p") if found[4] else int(found[1])
    return time(hour, int(found[2]), int(found[3] or 0))
