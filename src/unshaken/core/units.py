"""Units as people spell them."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from unshaken.core.errors import InputError

STANDARD_GRAVITY = 9.80665

Quantity = Literal["time", "acceleration", "angle", "angular rate", "speed", "length"]


@dataclass(frozen=True)
class Unit:
    """A known unit: multiply by `to_si` to get seconds, metres or radians."""

    symbol: str
    quantity: Quantity
    to_si: float


_DEGREE = math.pi / 180
_SPELLINGS: dict[Quantity, list[tuple[str, float, str]]] = {
    "time": [
        ("s", 1, ""),
        ("ms", 1e-3, "msec msecs millis millisecond milliseconds"),
        ("µs", 1e-6, "us usec usecs micros microsecond microseconds"),
        ("ns", 1e-9, "nsec nanos nanosecond nanoseconds"),
        ("min", 60, "mins minute minutes"),
        ("h", 3600, "hr hrs hour hours"),
        ("d", 86400, "day days"),
    ],
    "acceleration": [
        ("m/s²", 1, "m/s/s ms-2 ms2 mps2 mss m/ss"),
        ("g", STANDARD_GRAVITY, "gs g's gn g0 g-force gforce"),
        ("mg", STANDARD_GRAVITY / 1000, "millig milli-g"),
        ("µg", STANDARD_GRAVITY / 1e6, "ug"),
        ("cm/s²", 0.01, "cm/s/s cms-2"),
        ("mm/s²", 0.001, "mm/s/s mms-2"),
        ("ft/s²", 0.3048, "ft/s/s fts-2 fps2"),
        ("in/s²", 0.0254, "in/s/s ins-2 ips2"),
    ],
    "angle": [
        ("rad", 1, ""),
        ("mrad", 1e-3, ""),
        ("deg", _DEGREE, "°"),
    ],
    "angular rate": [
        ("rad/s", 1, "rads-1 radps"),
        ("mrad/s", 1e-3, ""),
        ("deg/s", _DEGREE, "°/s degs-1 dps"),
        ("mdeg/s", _DEGREE / 1000, "mdps"),
        ("rpm", math.pi / 30, "1/min /min rev/min r/min u/min min-1"),
    ],
    "speed": [
        ("m/s", 1, "ms-1 mps"),
        ("mm/s", 1e-3, ""),
        ("km/h", 1 / 3.6, "kph kmh kmph km/hr kmh-1"),
        ("mph", 0.44704, "mi/h"),
        ("kn", 1852 / 3600, "kt kts knot knots"),
        ("ft/s", 0.3048, ""),
        ("in/s", 0.0254, "ips"),
    ],
    "length": [
        ("m", 1, ""),
        ("km", 1e3, ""),
        ("cm", 1e-2, ""),
        ("mm", 1e-3, ""),
        ("µm", 1e-6, "um"),
        ("ft", 0.3048, "foot feet"),
        ("in", 0.0254, "inch inches"),
    ],
}
_WORDS = [
    (re.compile(pattern), short)
    for pattern, short in [
        (r"\bmet(er|re)s?\b", "m"),
        (r"\bsec(ond)?s?(?![a-z])", "s"),
        (r"\bradians?\b", "rad"),
        (r"\bdegrees?\b", "deg"),
        (r"\bper\b|_", "/"),
        (r"\bsquared\b", "2"),
        (r"[\s^*·⋅.()\[\]{}]|â", ""),
        ("−", "-"),
    ]
]
# In another case these are different units: siemens, kilonewtons, magnesium.
_NOT_OURS = {"mS", "µS", "μS", "uS", "nS", "kN", "Mg"}


def _key(spelling: str) -> str:
    text = unicodedata.normalize("NFKC", spelling.replace("º", "°")).casefold()
    for pattern, short in _WORDS:
        text = pattern.sub(short, text)
    return text


_UNITS = {
    _key(spelling): Unit(symbol, quantity, to_si)
    for quantity, units in _SPELLINGS.items()
    for symbol, to_si, others in units
    for spelling in (symbol, *others.split())
}


def parse_unit(spelling: str | None) -> Unit | None:
    """Recognise a unit, or return None.

    >>> parse_unit("m/s^2") == parse_unit("m s-2") == parse_unit("m/s²")
    True
    """
    if not spelling or spelling.strip() in _NOT_OURS:
        return None
    return _UNITS.get(_key(spelling))


def require_unit(spelling: str | None, quantity: Quantity) -> Unit:
    """Recognise a unit of `quantity`, or refuse it with the valid choices."""
    unit = parse_unit(spelling)
    if unit is None or unit.quantity != quantity:
        choices = ", ".join(symbol for symbol, _, _ in _SPELLINGS[quantity])
        raise InputError(f"{spelling!r} is not a unit of {quantity}; choose from {choices}")
    return unit


@lru_cache(maxsize=1024)
def conversion(source: str | None, target: str | None) -> float | None:
    """The factor that turns `source` into `target`, or None if they do not convert."""
    one, other = parse_unit(source), parse_unit(target)
    if one and other:
        return one.to_si / other.to_si if one.quantity == other.quantity else None
    source, target = source or "", target or ""
    milli_and_mega = {source[:1], target[:1]} == {"m", "M"}
    return 1.0 if _key(source) == _key(target) and not milli_and_mega else None
