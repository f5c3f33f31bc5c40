"""What the user says about a file, which overrides what its reader finds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from unshaken.core.errors import InputError, require_choice, require_positive
from unshaken.core.recording import name_matches
from unshaken.core.units import require_unit

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = {".": ".", "point": ".", ",": ",", "comma": ","}


@dataclass(frozen=True)
class Options:
    """The options of `read`, checked. The key `""` of `units` is for channels that lack one."""

    time: str | None = None
    time_unit: str | None = None
    rate_hz: float | None = None
    units: Mapping[str, str] = field(default_factory=dict)
    channels: tuple[str, ...] = ()
    end_s: float | None = None
    dbc: tuple[Path, ...] = ()
    date_order: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    table: int | None = None

    def __post_init__(self) -> None:
        if self.rate_hz is not None:
            require_positive("--rate", self.rate_hz)
        if self.time_unit is not None:
            require_unit(self.time_unit, "time")
        if self.date_order is not None:
            require_choice("--date-order", self.date_order, DATE_ORDERS)
        if self.decimal is not None:
            require_choice("--decimal", self.decimal, DECIMAL_MARKS)
            object.__setattr__(self, "decimal", DECIMAL_MARKS[self.decimal])
        if self.table is not None and self.table < 1:
            raise InputError(f"--table is {self.table}; tables are counted from 1")

    def databases(self) -> tuple[Path, ...]:
        for path in self.dbc:
            if not path.is_file():
                raise InputError(f"--dbc {path}: no such file")
        return self.dbc

    def samples_needed(self, rate_hz: float) -> float:
        """How many samples reach `--to`, for readers that can stop there. Infinite without it."""
        is_bounded = self.end_s is not None and 0 <= self.end_s < math.inf and not self.rate_hz
        return math.ceil((self.end_s or 0) * rate_hz) + 2 if is_bounded else math.inf

    def wants(self, name: str) -> bool:
        """Whether `--channels` keeps the channel of this name."""
        return not self.channels or any(selects(pattern, name) for pattern in self.channels)


def selects(pattern: str, name: str) -> bool:
    """Match a name by a pattern, or by one of a comma-separated list of patterns."""
    return any(name_matches(name, part.strip()) for part in (pattern, *pattern.split(",")))


def as_units(units: str | Mapping[str, str] | None) -> Mapping[str, str]:
    return {"": units} if isinstance(units, str) else units or {}


def as_patterns(channels: str | Iterable[str] | None) -> tuple[str, ...]:
    return (channels,) if isinstance(channels, str) else tuple(channels or ())
