"""The TOML settings file: what to ignore, what is already known, and how to scale raw counts."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from unshaken.core.channel import Channel
from unshaken.core.errors import InputError, warn
from unshaken.core.files import PathLike
from unshaken.core.findings import FAULT_KINDS, Fault, Forecast, Shock
from unshaken.core.recording import Recording, name_matches
from unshaken.core.wording import number
from unshaken.faults.results import SensorLimits

_KINDS = (*FAULT_KINDS, "shock", "forecast")
# Times are printed to this precision, and users copy them from there.
_ROUNDING_S = 0.005


@dataclass(frozen=True)
class ChannelSettings:
    """A reading becomes `raw * scale + offset`, in `unit`. `range` and `limit` are in that unit."""

    scale: float = 1.0
    offset: float = 0.0
    unit: str | None = None
    range: tuple[float, float] | None = None
    limit: float | None = None

    def applied_to(self, channel: Channel) -> Channel:
        values = channel.values
        if self.scale != 1 or self.offset:
            values = values * self.scale + self.offset
        return replace(channel, values=values, unit=self.unit or channel.unit)


@dataclass(frozen=True)
class Known:
    """A finding that is already known: it matches all that is given and lies within the times."""

    channel: str = "*"
    kind: str | None = None
    file: str = "*"
    from_s: float = -math.inf
    to_s: float = math.inf
    reason: str = ""

    def covers(self, finding: Fault | Forecast | Shock, source: str) -> bool:
        if isinstance(finding, Forecast):
            kind, start_s, end_s = "forecast", finding.onset_s, finding.onset_s
        elif isinstance(finding, Shock):
            kind, start_s, end_s = "shock", finding.peak_s, finding.peak_s
        else:
            kind, start_s, end_s = finding.kind, finding.start_s, finding.end_s
        return (
            name_matches(finding.channel, self.channel)
            and self.kind in (None, kind)
            and self.is_about(source)
            and self.from_s <= start_s + _ROUNDING_S
            and end_s - _ROUNDING_S <= self.to_s
        )

    def is_about(self, source: str) -> bool:
        return name_matches(Path(source).name, self.file) or name_matches(source, self.file)


@dataclass(frozen=True)
class Settings:
    """What a user knows about their logs. Channel names may be patterns with `*` and `?`.

    Where several entries of `channels` match a channel, its own name wins, then the first pattern.
    """

    ignore: tuple[str, ...] = ()
    channels: Mapping[str, ChannelSettings] = field(default_factory=dict)
    accept: tuple[Known, ...] = ()

    @classmethod
    def load(cls, path: PathLike) -> "Settings":
        """Read a settings file. An unknown key is an error, so that a typo cannot pass unseen."""
        from unshaken.formats import read_toml

        document = read_toml(path)
        try:
            return _parse(document)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def ignores(self, name: str) -> bool:
        return any(name_matches(name, pattern) for pattern in self.ignore)

    def prepare(self, recording: Recording) -> Recording:
        """Drop the ignored channels and scale the raw ones."""
        unmatched = [
            f"the settings name {pattern!r}, which matches no channel"
            for pattern in self._unmatched(recording)
        ]
        for message in unmatched:
            warn(f"{recording.source}: {message}")
        kept = [channel for channel in recording if not self.ignores(channel.name)]
        if not kept:
            raise InputError(f"{recording.source}: the settings ignore every channel")
        scaled = [
            f"{c.name} was scaled by the settings: × {number(s.scale, 6)} + {number(s.offset, 6)}."
            for c in kept
            if (s := self.of(c.name)).scale != 1 or s.offset
        ]
        return replace(
            recording,
            channels=tuple(self.of(c.name).applied_to(c) for c in kept),
            assumptions=(*recording.assumptions, *scaled),
            warnings=(*recording.warnings, *unmatched),
        )

    def limits(self, recording: Recording) -> dict[str, SensorLimits]:
        """The ranges and limits given for this recording's channels, for `faults.detect`."""
        given = {name: self.of(name) for name in recording.names}
        return {
            name: SensorLimits(settings.range, settings.limit)
            for name, settings in given.items()
            if settings.range or settings.limit
        }

    def accepts(self, finding: Fault | Forecast | Shock, source: str) -> Known | None:
        """The entry of `accept` that covers a finding in the file `source`, if any."""
        return next((known for known in self.accept if known.covers(finding, source)), None)

    def _unmatched(self, recording: Recording) -> list[str]:
        # A gap or a timing fault is accepted under the time column's name.
        clocks = [base.name for base in recording.time_bases]
        accepted = [known.channel for known in self.accept if known.is_about(recording.source)]
        return [
            pattern
            for pattern in dict.fromkeys((*self.ignore, *self.channels, *accepted))
            if not any(name_matches(name, pattern) for name in recording.names)
            and not (pattern in accepted and any(name_matches(name, pattern) for name in clocks))
        ]

    def of(self, name: str) -> ChannelSettings:
        """What holds for the channel `name`."""
        matching = [key for key in self.channels if name_matches(name, key)]
        matching.sort(key=lambda key: (key != name, key.casefold() != name.casefold()))
        return self.channels[matching[0]] if matching else ChannelSettings()


def as_settings(given: Settings | PathLike | None) -> Settings:
    """A path stands for what it holds, and None for no settings."""
    return Settings.load(given) if isinstance(given, str | os.PathLike) else given or Settings()


def _parse(document: Any) -> Settings:
    top = _table(document, "the file", ("ignore", "channels", "accept"))
    ignore, accept = _listed(top.get("ignore", [])), _listed(top.get("accept", []))
    channels = top.get("channels", {})
    if not isinstance(channels, dict):
        raise InputError('channels must be tables such as [channels."accel z"]')
    return Settings(
        tuple(_text(pattern, "ignore") for pattern in ignore),
        {name: _channel(entry, f'[channels."{name}"]') for name, entry in channels.items()},
        tuple(_known(entry, f"[[accept]] number {i}") for i, entry in enumerate(accept, 1)),
    )


def _channel(entry: Any, where: str) -> ChannelSettings:
    given = _table(entry, where, ("scale", "offset", "unit", "range", "limit"))
    for key in given.keys() - {"range"}:
        given[key] = (_text if key == "unit" else _number)(given[key], f"{key} in {where}")
    if "range" in given:
        ends = tuple(_number(end, f"range in {where}") for end in _listed(given["range"]))
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise InputError(f"range in {where} is {given['range']}; write [lowest, highest]")
        given["range"] = ends
    if given.get("scale") == 0 or given.get("limit", 1) <= 0:
        raise InputError(f"in {where}, scale must not be zero and limit must be positive")
    return ChannelSettings(**given)


def _known(entry: Any, where: str) -> Known:
    given = _table(entry, where, ("channel", "kind", "file", "from_s", "to_s", "reason"))
    for key, value in given.items():
        given[key] = (_number if key.endswith("_s") else _text)(value, f"{key} in {where}")
    if not given.keys() - {"reason"}:
        raise InputError(f"{where} would accept everything; give a channel, kind, file or time")
    if "kind" in given:
        given["kind"] = spelling(given["kind"])
        if given["kind"] not in _KINDS:
            raise InputError(f"kind in {where} is {given['kind']!r}; use {', '.join(_KINDS)}")
    known = Known(**given)
    if known.from_s > known.to_s:
        raise InputError(f"in {where}, from_s is after to_s")
    return known


def _table(value: Any, where: str, keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} must be a table with the keys {', '.join(keys)}")
    for key in value:
        if spelling(key) not in keys:
            raise InputError(f"{where} has the unknown key {key!r}; it takes {', '.join(keys)}")
    return {spelling(key): item for key, item in value.items()}


def spelling(word: str) -> str:
    """A key or kind as the code spells it: `Hard-over` gives `hard_over`."""
    return word.strip().casefold().replace("-", "_").replace(" ", "_")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} is {value!r}; it must be text in quotes")
    return value


def _number(value: Any, what: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise InputError(f"{what} is {value!r}; it must be a number, without quotes")
    return float(value)
