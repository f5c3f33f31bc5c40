"""The channels of one log, and what its reader assumed."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property

from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.timebase import TimeBase


def name_matches(name: str, pattern: str) -> bool:
    """Match a channel's name, in any case, exactly or by `*` and `?`.

    Brackets are literal, because array members are named like `accel[0]`.
    """
    return fnmatchcase(_as_typed(name), _as_typed(pattern).replace("[", "[[]"))


def _as_typed(text: str) -> str:
    """Without the differences that nobody can see: how accents and spaces are encoded."""
    return unicodedata.normalize("NFC", text.casefold()).replace("\u00a0", " ")


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Channels with unique names, each on its own time base.

    Time zero is the file's first sample, also after cropping. `started_at` is the wall clock at
    time zero (a `time` where the log has no date), and `origin_s` is what the file's own numeric
    time column read then. `assumptions` say how the file was read; `warnings` what was wrong
    with it.
    """

    source: str
    channels: tuple[Channel, ...]
    started_at: datetime | time | None = None
    origin_s: float = 0.0
    assumptions: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "channels", tuple(self.channels))
        for name, count in Counter(self.names).items():
            if count > 1:
                raise InputError(f"{self.source}: {count} channels are named {name!r}")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)

    @property
    def time_bases(self) -> tuple[TimeBase, ...]:
        """Each distinct time base once, in the order of the channels."""
        return tuple(dict.fromkeys(c.time for c in self.channels if c.time is not None))

    @property
    def start_s(self) -> float:
        return min((base.start_s for base in self.time_bases if base.count), default=0.0)

    @property
    def end_s(self) -> float:
        return max((base.end_s for base in self.time_bases if base.count), default=0.0)

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    def require_time(self) -> None:
        """Refuse a recording in which no channel has a time base."""
        if not self.time_bases:
            raise InputError(
                f"{self.source}: no time column and no sample rate; give the rate with --rate "
                "(rate_hz= in Python), or name the time column with --time"
            )

    def with_channels(self, channels: Iterable[Channel]) -> "Recording":
        """The same recording holding other channels."""
        return replace(self, channels=tuple(channels))

    def crop(self, start_s: float | None = None, end_s: float | None = None) -> "Recording":
        """Keep the samples from `start_s` to `end_s`. Times keep their meaning."""
        self.require_time()
        first = self.start_s if start_s is None else start_s
        last = self.end_s if end_s is None else end_s
        parts = {base: base.between(first, last) for base in self.time_bases if first <= last}
        if all(part.start == part.stop for part in parts.values()):
            raise InputError(
                f"{self.source}: no samples from {first:g} s to {last:g} s; "
                f"the recording runs from {self.start_s:g} s to {self.end_s:g} s"
            )
        cropped = {base: base.sliced(part) for base, part in parts.items()}
        return self.with_channels(
            c
            if c.time is None
            else replace(c, values=c.values[parts[c.time]], time=cropped[c.time])
            for c in self.channels
        )

    def clock_at(self, seconds: float) -> str | None:
        """The wall clock at `seconds`, in ISO 8601, or None if the log has no clock."""
        if self.started_at is None:
            return None
        try:
            elapsed = timedelta(milliseconds=round(seconds * 1000))
            if isinstance(self.started_at, datetime):
                return (self.started_at + elapsed).isoformat(" ", "milliseconds")
            moment = datetime.combine(datetime(2000, 1, 1), self.started_at) + elapsed
        except OverflowError:
            return None
        return moment.timetz().isoformat("milliseconds")

    @cached_property
    def _by_name(self) -> dict[str, Channel]:
        return {channel.name: channel for channel in self.channels}

    def __getitem__(self, name: str) -> Channel:
        if name in self._by_name:
            return self._by_name[name]
        near = get_close_matches(name, self.names, n=5, cutoff=0.4) or self.names[:8]
        raise InputError(f"{self.source}: no channel {name!r}; it has {', '.join(map(repr, near))}")

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._by_name

    def __iter__(self) -> Iterator[Channel]:
        return iter(self.channels)

    def __len__(self) -> int:
        return len(self.channels)

    def __repr__(self) -> str:
        return f"<Recording {self.source!r}: {len(self)} channels, {self.duration_s:g} s>"
