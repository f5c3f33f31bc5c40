"""Columns of dates and clocks, as microseconds."""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, timezone

import numpy as np
import polars as pl

from unshaken.formats.notes import Notes
from unshaken.formats.options import DATE_ORDERS
from unshaken.formats.tables.calendar import CLOCK, CLOCK_SPELLINGS, Words, is_moment, read_words

SECOND = 10**6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
LOCAL_EPOCH = datetime(1970, 1, 1)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d:?\d\d)?")
_SECONDS = re.compile(r"[\d/.-]{6}.*[ T]\d\d?:\d\d:(\d\d(?:[.,]\d+|:\d{3})?)(?![\d.,:_])")
_WORTH_GROUPING, _ROWS_AT_ONCE = 1000, 1 << 15
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_SAMPLE = 20
_NAMED_OFFSETS_S = range(-12 * 3600, 15 * 3600, 3600)


@dataclass
class Moments:
    """Microseconds since 1970, or since midnight where `dated` is false; null where unknown.

    `doubts` are warnings that matter only if this column becomes the time.
    """

    ticks: pl.Series
    dated: bool
    offset_s: int | None = None
    has_clock: bool = True
    elapsed: bool = False
    date_is_sure: bool = True
    doubts: list[str] = field(default_factory=list)

    def wall_clock(self, tick: int) -> datetime | time | None:
        """The wall clock at one of the ticks."""
        if self.elapsed:
            return None
        zone = None if self.offset_s is None else timezone(timedelta(seconds=self.offset_s))
        try:
            local = LOCAL_EPOCH + timedelta(microseconds=tick, seconds=self.offset_s or 0)
        except OverflowError:
            return None
        moment = local.replace(tzinfo=zone)
        return moment if self.dated and self.date_is_sure else moment.timetz()


def holds_moments(cells: pl.Series) -> bool:
    """Whether most of a column's first cells with a figure in them are dates or clocks."""
    if cells.dtype != pl.String:
        return cells.dtype.is_temporal()
    sample = cells.head(_SAMPLE).drop_nulls()
    if not sample.str.contains(r"\d").any():
        sample = cells.filter(cells.str.contains(r"\d")).head(_SAMPLE)
    sample = sample.filter(sample.str.contains(r"\d"))
    return 2 * sum(is_moment(cell.strip()) for cell in sample) > len(sample)


def read_moments(cells: pl.Series, label: str, notes: Notes) -> Moments:
    """Read a column for which `holds_moments` is true."""
    if cells.dtype == pl.String:
        quickly = _read_iso(cells) or _read_by_minutes(cells, label, notes)
        return quickly or _read_text(cells.str.strip_chars(), label, notes)
    if cells.dtype == pl.Time:
        return Moments(cells.to_physical() // 1000, dated=False)
    if cells.dtype == pl.Duration:
        return Moments(cells.dt.total_microseconds(), dated=False, elapsed=True)
    offset_s = None
    if getattr(cells.dtype, "time_zone", None) and len(first := cells.drop_nulls().head(1)):
        offset_s = (first.dt.base_utc_offset() + first.dt.dst_offset()).dt.total_seconds()[0]
    ticks = cells.dt.epoch("us")
    return Moments(ticks, True, offset_s, _has_clock(ticks))


def as_datetimes(cells: pl.Series) -> pl.Series | None:
    """ISO dates with a clock as polars' own type, which takes a fifth of their memory as text."""
    moments = _read_iso(cells) if len(cells) else None
    if moments is None or (moments.offset_s or 0) not in _NAMED_OFFSETS_S:
        return None
    # The zones of whole hours are named by their offset with the opposite sign.
    zone = None if moments.offset_s is None else f"Etc/GMT{-moments.offset_s // 3600:+d}"
    return moments.ticks.cast(pl.Datetime("us", zone))


def _read_iso(cells: pl.Series) -> Moments | None:
    """The usual spelling, which polars reads many times faster than a pattern does."""
    if not (found := _ISO.fullmatch(cells[0] or "")):
        return None
    between, seconds, zone = found.groups("")
    digits = len(seconds) - 4
    fraction = "" if digits < 0 else f"%.{digits}f" if digits in (3, 6, 9) else "%.f"
    spelling = f"%Y-%m-%d{between}%H:%M{':%S' if seconds else ''}{fraction}"
    same_zone = not zone or cells.str.ends_with(zone).all()
    local = cells.str.strip_suffix(zone) if zone else cells
    words = read_words("", zone)
    if not same_zone or words is None:
        return None
    parsed = local.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
    if parsed.null_count() > cells.null_count():
        return None
    ticks = parsed.to_physical()
    return Moments(ticks - (words.offset_s or 0) * SECOND, True, words.offset_s, _has_clock(ticks))


def _read_by_minutes(cells: pl.Series, label: str, notes: Notes) -> Moments | None:
    """Where the seconds stand at one place in every cell, read the rest once per minute."""
    found = _SECONDS.search(cells[0] or "")
    if not found or cells.null_count() or len(cells) < _WORTH_GROUPING:
        return None
    starts = range(0, len(cells), _ROWS_AT_ONCE)
    parts = [_minutes_and_seconds(cells.slice(start, _ROWS_AT_ONCE), found) for start in starts]
    if len(split := list(filter(None, parts))) < len(parts):
        return None
    minutes = pl.concat(minutes for minutes, _ in split)
    moments = _read_text(minutes["value"].str.strip_chars(), label, notes)
    if not moments.dated:
        return None
    rows = np.repeat(np.arange(len(minutes), dtype=np.uint32), minutes["len"].to_numpy())
    ticks = moments.ticks.gather(rows) + pl.concat([seconds for _, seconds in split])
    return replace(moments, ticks=ticks, has_clock=True)


def _minutes_and_seconds(
    cells: pl.Series, first: re.Match[str]
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The runs of cells with their seconds set to zero, and those seconds in microseconds."""
    start, width = first.start(1) - len(first.string), len(first[1])
    figures = cells.str.slice(start - 1, width + 1)
    fraction = rf"[{first[1][2]}]\d+" if width > 2 else ""
    if not figures.str.contains(rf"^:[0-5]\d{fraction}$").all():
        return None
    after = cells.str.tail(len(first.string) - first.end(1))
    seconds = figures.str.slice(1, 2).cast(pl.Int64) * SECOND
    if width > 2:
        seconds += figures.str.slice(4, 6).cast(pl.Int64) * 10 ** max(9 - width, 0)
    return (cells.str.head(start) + "00" + after).rle().struct.unnest(), seconds


def _has_clock(ticks: pl.Series) -> bool:
    """Spreadsheets give a mere date the time 00:00:00."""
    return bool((ticks.head(1000) % DAY != 0).any())


def _read_text(cells: pl.Series, label: str, notes: Notes) -> Moments:
    first = next(filter(is_moment, cells.filter(cells.str.contains(r"\d")).head(_SAMPLE)), "")
    for pattern, with_colons in CLOCK_SPELLINGS:
        if re.match(pattern, first):
            cells = cells.str.replace(pattern, with_colons)
    parts = cells.str.extract_groups(rf"^(.*?)(?:{CLOCK}(.*))?$").struct.unnest()
    parts.columns = ["before", "hour", "minute", "second", "mark", "fraction", "after"]
    around = parts["before"] + "\0" + parts["after"].fill_null("")
    read = {
        text: read_words(*text.split("\0")[:2])
        for text in around.drop_nulls().unique(maintain_order=True)
    }
    words = {text: found for text, found in read.items() if found}
    dates = {text: found for text, found in words.items() if found.has_date}
    with_date = around.is_in(list(dates)).sum()
    dated = 2 * with_date > around.is_in(list(words)).sum()
    offset_s = next((w.offset_s for w in words.values() if w.offset_s is not None), None)
    moments = Moments(pl.Series(), dated, offset_s)

    def spread(by_text: dict[str, int]) -> pl.Series:
        if not by_text:
            return pl.Series([None] * len(around), dtype=pl.Int64)
        return around.replace_strict(by_text, default=None, return_dtype=pl.Int64)

    half_days = spread({text: 12 * (w.half_day == "p") for text, w in words.items() if w.half_day})
    clock = _clock(parts, half_days, label, moments)
    moments.has_clock = bool((clock != 0).any())
    offsets = spread({text: (w.offset_s or 0) * SECOND for text, w in words.items()})
    moments.ticks = (clock.fill_null(0) if dated else clock) - offsets
    elapsed = {
        text: w.days_elapsed * DAY for text, w in words.items() if w.days_elapsed is not None
    }
    if elapsed:
        moments.ticks, moments.elapsed = moments.ticks + spread(elapsed).fill_null(0), True
    if dated:
        # A cell that has more than a date but no readable clock is damaged, not midnight.
        whole = spread({text: 0 for text in dates if ":" not in text.split("\0")[0]})
        moments.ticks += spread(_days(dates, label, moments, notes)) + whole
        moments.ticks = moments.ticks.set(parts["hour"].is_not_null() & clock.is_null(), None)
    return moments


def _clock(parts: pl.DataFrame, half_days: pl.Series, label: str, moments: Moments) -> pl.Series:
    """Microseconds since midnight."""
    hour, minute, second = (
        parts[name].cast(pl.Int64, strict=False) for name in ("hour", "minute", "second")
    )
    in_minutes = bool(re.search(r"(?<!h:)(?<!m)(mm|min):s", label.lower()))
    if second.is_null().all() and not moments.dated and half_days.is_null().all():
        if in_minutes or parts["fraction"].is_not_null().any() or (hour > 24).any():
            hour, minute, second, moments.elapsed = hour // 60, hour % 60, minute, True
        else:
            moments.doubts.append(
                f"the time {label!r} was read as hours and minutes; "
                "if it is minutes and seconds, give the rate with --rate"
            )
    hour = (hour % 12 + half_days).fill_null(hour)
    second = second.fill_null(0)
    whole = ((hour * 60 + minute) * 60 + second) * SECOND
    whole = whole.set(((minute > 59) | (second > 60)).fill_null(False), None)
    figures = parts["fraction"].fill_null("0")
    clock = whole + figures.str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False)
    if (figures.str.len_bytes() <= 3).all():
        # Some loggers write 5 ms as `.5`, which shows as time running back within the second.
        unpadded = whole + 1000 * figures.cast(pl.Int64, strict=False)
        is_own_field = (parts["mark"] == ":").any() and (figures.str.len_bytes() == 3).any()
        if is_own_field or 2 * (unpadded.diff() < 0).sum() < (clock.diff() < 0).sum():
            clock = unpadded
    if not moments.dated and (clock.drop_nulls().head(1) < SECOND).all():
        moments.elapsed = True
    return clock


def _days(dates: dict[str, Words], label: str, moments: Moments, notes: Notes) -> dict[str, int]:
    """Each date's midnight. Dates that fit several orders are read so that time runs evenly."""
    example = next(iter(dates)).split("\0")[0].strip(" T,")
    stated = re.search(r"([dmy])\1+\W([dmy])\2+\W([dmy])\3+", label.lower())
    given = notes.options.date_order or ("".join(stated.groups()) if stated else None)
    if given in DATE_ORDERS:
        orders = [given]
    elif next(iter(dates.values())).month:
        orders = ["dmy"]
    else:
        orders = ["dmy", "ymd"] if "." in example else list(DATE_ORDERS)
    readings = {order: [words.day(order) for words in dates.values()] for order in orders}
    fewest_invalid = min(days.count(None) for days in readings.values())
    if given and 2 * fewest_invalid > len(dates):
        raise notes.error(f"the date {example!r} is not written {given}; see --date-order")
    fitting: dict[tuple[date | None, ...], str] = {}
    for order, days in readings.items():
        if days.count(None) == fewest_invalid:
            fitting.setdefault(tuple(days), order)
    best, *others = sorted(fitting, key=_days_travelled)
    if others and _days_travelled(others[0]) > _days_travelled(best):
        moments.doubts.append(
            f"dates like {example!r} fit more than one order and were read "
            f"{_ORDER_WORDS[fitting[best]]}, which makes time run evenly; see --date-order"
        )
    elif others and len(set(best)) > 1:
        raise notes.error(
            f"dates like {example!r} fit more than one order; "
            f"say which with --date-order {' or '.join(fitting.values())}"
        )
    elif others and "." not in example:
        moments.date_is_sure = False
        moments.doubts.append(
            f"the date {example!r} fits more than one order, so only the time of day is kept; "
            "see --date-order"
        )
    midnights = zip(dates, best, strict=True)
    return {text: (day - LOCAL_EPOCH.date()).days * DAY for text, day in midnights if day}


def _days_travelled(days: tuple[date | None, ...]) -> int:
    return int(np.abs(np.diff([day.toordinal() for day in days if day])).sum())
