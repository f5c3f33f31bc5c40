"""A recording while it is being read: what every reader fills."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from unshaken.core.channel import Channel, Role
from unshaken.core.errors import InputError
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.formats.limits import max_bytes, size_text
from unshaken.formats.notes import Notes
from unshaken.formats.options import Options, selects
from unshaken.formats.overrides import with_given_rate, with_given_units
from unshaken.formats.timeline import Timeline
from unshaken.formats.wording import listed, unused

Part = TypeVar("Part")

_CAUSES_SHOWN = 3


class Draft(Notes):
    """Collects channels, each timed on the file's own clock."""

    def __init__(self, source: str, options: Options | None = None) -> None:
        super().__init__(source, options)
        self.timeline = Timeline(self)
        self._channels: list[Channel] = []
        self._bytes = 0
        self._unwanted: list[str] = []

    def wants(self, name: str) -> bool:
        """Whether to load this channel. Ask before the costly part."""
        wanted = self.options.wants(self.prefix + name)
        if not wanted:
            self._unwanted.append(self.prefix + name)
        return wanted

    def may_want_from(self, start: str) -> bool:
        """Whether a wanted channel's name could begin with `start`, such as a topic's name."""
        whole = (self.prefix + start).casefold()
        parts = [part for text in self.options.channels for part in (text, *text.split(","))]
        fixed = [re.split(r"[*?]", part.strip().casefold())[0] for part in parts]
        wanted = not fixed or any(f.startswith(whole) or whole.startswith(f) for f in fixed)
        if not wanted:
            self._unwanted.append(f"{self.prefix}{start}*")
        return wanted

    def add(
        self,
        name: str,
        values: ArrayLike,
        unit: str | None,
        base: TimeBase | None,
        role: Role | None = None,
    ) -> None:
        """Add a channel that `wants` has agreed to."""
        # Widening a signalling NaN, which is how some loggers mark a gap, raises a flag.
        with np.errstate(invalid="ignore"):
            signal = np.asarray(values, np.float64)
        if len(signal) and (np.isfinite(signal[0]) or np.isfinite(signal).any()):
            label = (unit or "").strip() or None
            self._bytes += signal.nbytes
            self._channels.append(Channel(self.prefix + name, signal, label, base, role))
        else:
            self.skip(name, "empty")

    def require_room(self, values: float, bytes_each: int = 8) -> None:
        """Refuse, before loading them, more values than memory should take."""
        if values * bytes_each + self._bytes > max_bytes():
            raise self.error(
                f"reading it would take {size_text(values * bytes_each + self._bytes)}; the limit "
                f"is half of this machine's memory, {size_text(max_bytes())}; "
                "take a part with --channels, or split the file"
            )

    def add_parts(
        self, parts: Mapping[str, Part], add: Callable[[Part], None], *, first_is_plain: bool
    ) -> None:
        """Add tables, sheets or members, each under its name. A bad one costs only itself."""
        outer, count = self.prefix, len(self._channels)
        failures: list[tuple[str, InputError]] = []
        for position, (name, part) in enumerate(parts.items()):
            self.prefix = (
                outer if first_is_plain and position == len(failures) else f"{outer}{name}/"
            )
            try:
                add(part)
            except InputError as error:
                failures.append((name, error))
        self.prefix = outer
        if failures and len(self._channels) == count:
            raise failures[0][1]
        for name, failure in failures:
            cause = (
                str(failure).removeprefix(f"{self.source}: ").removeprefix(f"in {outer}{name}, ")
            )
            self.warn(f"left out {name}: {cause}")

    def finish(self) -> Recording:
        """Apply the options, put all time bases on one clock, and issue the warnings."""
        self.prefix = ""
        self._require_signals()
        channels = with_given_rate(with_given_units(self._channels, self), self.timeline, self)
        aligned, origin_s = self.timeline.align(channels)
        taken: Counter[str] = Counter()
        return Recording(
            self.source,
            tuple(
                replace(c, name=unused(c.name, taken), time=aligned.get(c.time)) for c in channels
            ),
            self.timeline.wall_clock_at(origin_s),
            origin_s,
            self.assumptions(),
            self.issue_warnings(),
        )

    def _require_signals(self) -> None:
        if self._channels and max(map(len, self._channels)) > 1:
            names = [channel.name for channel in self._channels]
            for pattern in self.options.channels:
                if not any(selects(pattern, name) for name in names):
                    self.warn(f"--channels {pattern!r} matches no signal")
            return
        if self._channels:
            raise self.error("only one sample; a signal needs at least two")
        if self._unwanted:
            raise self.error(
                f"no signal matches --channels {listed(self.options.channels)}; "
                f"it has {listed(self._unwanted)}"
            )
        raise self.error("; ".join(["no signals to read", *self.losses()[:_CAUSES_SHOWN]]))
