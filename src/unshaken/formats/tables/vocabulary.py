"""What the name of a column says about its job in the table."""

import re
from collections.abc import Iterable
from functools import lru_cache

from unshaken.core.names import words
from unshaken.core.units import parse_unit

# How much a name is like that of a time column: `Time` is, `Lap time` is the time of something.
THE_TIME, A_TIME, NO_TIME = 2, 1, 0

_TIME = re.compile(
    r"(date|unix|epoch|system|sys|gps|utc|log|run|up|sample|local|device|rel|abs|elapsed|sim)?"
    r"times?(stamps?|code|ms|us|ns|s|sec)?|t|ts|tm|tout|stamp|date|datum|epoch?|yyyymmdd|elapsed|clock|utc|unix"
    r"|(uhr|lauf|mess|system)?zeit(stempel|punkt)?|temps|tiempo|tempo|tijd|tid|czas|čas|aika"
    r"|fecha|hora|heure|время|时间|時間|時刻|시간"
)
# Words that may stand beside a word for time without making it the time of something else.
_PLAIN = re.compile(
    r"\d+|in|of|since|from|start|the|and|day|rel(ative)?|abs(olute)?|local|gmt|iso|system|sys"
    r"|device|sensor|sample|logging|log|host|pc|gps|header|field|boot|test|total|fine|index|value"
    r"|recorded|measurement|record|txt|unnamed|[ymdhs]+|mo|mi|f+|zone|posix|raw"
)
_TIME_OF_DAY = re.compile(r"(local|utc)?time|(uhr)?zeit|ora|hora|heure|tijd|tid|aika|klo|hhmmss")
_UNIT_WORDS = {
    **dict.fromkeys(("millis", "milli", "msec", "timems"), "ms"),
    **dict.fromkeys(("micros", "usec", "timeus"), "us"),
    **dict.fromkeys(("nanos", "nano", "nsec", "nsecs", "nanosec", "timens"), "ns"),
    **dict.fromkeys(("sek", "sekunden", "timesec"), "s"),
}
_CALENDAR_PARTS = {
    "year": r"(utc)?(year|yr|yy|yyyy|jahr)",
    "month": r"(utc)?(month|mon?|mm|monat)",
    "day": r"(utc)?(day|dd|dy|tag)",
    "day of year": r"doy|dayofyear|yday|jday|julianday",
    "hour": r"(utc)?(hours?|hr|hh|stunde)",
    "minute": r"(utc)?(minutes?|min|mn|mi|mm)",
    "second": r"(utc)?(seconds?|sec|ss|sekunde)",
}
_CALENDAR_PART = re.compile("|".join(_CALENDAR_PARTS.values()))
_KEY = re.compile(
    r"signal|sensor|variable|var|channel|parameter|param|pid|name|id|tag|metric|topic|field|key"
    r"|type|quantity|measurand|measurement|device|node|source|series|point|item|kanal|axis"
)
# A "sensor id" names a signal; a "packet id" or a "road type" does not.
_VAGUE_KEYS = ("id", "type", "name")
_SOURCES = ("can", "arbitration", "message", "entity", "data", "event", "station", "probe")
_VALUE = re.compile(
    r"(sensor|signal|physical|phys|data|measured|numeric|result)?"
    r"(value|val|reading|wert|messwert|valor|valeur|result|measurement)"
)
_UNIT = re.compile(r"(signal|value|engineering)?(units?|einheit|uom|unité|unidad)(ofmeasure)?")
_REMARK = re.compile(
    r"quality|status|flags?|comments?|notes?|remarks?|description|label|events?|mark(er|ierung)?"
    r"|kommentar|bemerkung"
)
_MOTION = re.compile(r"acc(?!ur|um|elerator)|gyr|imu|quat|^[agm]?[xyz]$", re.IGNORECASE)
_NAVIGATION = re.compile(r"gps|gnss|lat(itude)?|lon(gitude)?|lng")
_FLIGHT_CONTROL = re.compile(r"loopiteration|gyro(adc|unfilt)|rccommand", re.IGNORECASE)


def letters(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name).casefold()


def _word_unit(word: str) -> float | None:
    unit = parse_unit(_UNIT_WORDS.get(word, word))
    return unit.to_si if unit and unit.quantity == "time" else None


def seconds_per_unit(name: str, unit: str | None) -> float | None:
    """The length of a time column's unit, from the unit or from a name such as `time_ms`."""
    if unit and (known := _word_unit(unit)):
        return known
    # Single letters and "day" are also parts of "time of day" and "h:m:s".
    found = [w for w in words(f"{unit or ''} {name}") if w not in ("d", "day", "ss")]
    return next(filter(None, map(_word_unit, found)), None)


@lru_cache(maxsize=4096)
def time_likeness(name: str, unit: str | None) -> int:
    """`THE_TIME`, `A_TIME` or `NO_TIME`."""
    found = words(name)
    named = [bool(_TIME.fullmatch(word)) for word in found]
    own_unit = parse_unit(unit)
    timed = bool(unit and _word_unit(unit))
    if (own_unit and not timed) or (found == ["t"] and unit and not timed):
        return NO_TIME
    plain = all(
        is_time or _PLAIN.fullmatch(word) or _word_unit(word)
        for word, is_time in zip(found, named, strict=True)
    )
    only_unit = any(_word_unit(w) for w in found if w != "day" and (len(w) > 1 or "in" in found))
    if letters(name) == "xvalue" or (plain and (any(named) or only_unit)):
        # T1 and T2m are thermometers.
        return NO_TIME if re.match(r"T[ _]?\d", name) and not timed else THE_TIME
    spelt_out = any(n and len(word) > 2 for word, n in zip(found, named, strict=True))
    return A_TIME if timed or spelt_out else NO_TIME


def mentions_time(name: str) -> bool:
    """Whether a name such as `t_imu` or `Data1_time_AI_1` has a word for time in it."""
    return not re.match(r"T(?![a-zA-Z])", name) and any(map(_TIME.fullmatch, words(name)))


def is_time_of_day(name: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(letters(name)))


def calendar_parts(names: list[str]) -> dict[str, int]:
    """Where the columns year, month, day, hour, minute and second are, as far as they exist."""
    found: dict[str, int] = {}
    plain = {
        n: text for n, text in enumerate(map(letters, names)) if _CALENDAR_PART.fullmatch(text)
    }
    for part, pattern in _CALENDAR_PARTS.items():
        for index, name in plain.items():
            if index not in found.values() and re.fullmatch(pattern, name):
                found[part] = index
                break
    return found


def is_key(name: str) -> bool:
    """Whether such a column says which signal a row belongs to."""
    *before, last = words(name) or [""]
    if last in _VAGUE_KEYS:
        return all(_KEY.fullmatch(word) or word in _SOURCES for word in before)
    return bool(_KEY.fullmatch(last))


def is_value(name: str) -> bool:
    return bool(_VALUE.fullmatch(letters(name)))


def is_unit_column(name: str) -> bool:
    return bool(_UNIT.fullmatch(letters(name)))


def labels_rows(name: str) -> bool:
    """Whether such a column repeats a few names or units, if its table is a long one."""
    return (is_key(name) or is_unit_column(name)) and not is_value(name)


def is_remark(name: str) -> bool:
    return any(map(_REMARK.fullmatch, words(name)))


def has_motion(names: Iterable[str]) -> bool:
    """Whether some of these are the axes of an inertial sensor, which is sampled fast."""
    return sum(map(_is_motion, names)) > 1


def _is_motion(name: str) -> bool:
    return bool(_MOTION.search(name)) and "rms" not in name.lower()


def is_navigation(name: str) -> bool:
    """Whether the name is from a satellite receiver, which no vibration logger has."""
    return any(map(_NAVIGATION.fullmatch, words(name)))


def is_flight_control(name: str) -> bool:
    """Whether the name is from a flight controller's loop, which counts microseconds."""
    return bool(_FLIGHT_CONTROL.match(name))


def shapes_table(name: str, unit: str | None) -> bool:
    """Whether a column may be needed to read the others, and so is loaded whatever is asked."""
    roles = is_key, is_value, _is_motion, is_navigation, is_flight_control
    return any(has(name) for has in roles) or bool(
        calendar_parts([name]) or time_likeness(name, unit)
    )
