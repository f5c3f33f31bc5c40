"""Putting the units and the rate that the user gives in place of the file's own."""

from dataclasses import replace

from unshaken.core.channel import Channel
from unshaken.core.wording import counted, number
from unshaken.formats.notes import Notes
from unshaken.formats.options import selects
from unshaken.formats.timeline import Timeline
from unshaken.formats.wording import listed

# `--rate` may differ this much from the file's own rate without a warning.
_RATE_TOLERANCE = 0.05


def with_given_units(channels: list[Channel], notes: Notes) -> list[Channel]:
    # The bare unit goes first, so that a named one wins wherever it stands.
    for pattern, unit in sorted(notes.options.units.items(), key=lambda item: bool(item[0])):
        chosen = [c for c in channels if (selects(pattern, c.name) if pattern else c.unit is None)]
        changed = {channel: replace(channel, unit=unit or None) for channel in chosen}
        channels = [changed.get(channel, channel) for channel in channels]
        if chosen:
            notes.assume(f"The unit of {listed(c.name for c in chosen)} is {unit}, as given.")
        elif pattern:
            names = listed(channel.name for channel in channels)
            notes.warn(f"--unit {pattern!r} matches no channel; it has {names}")
    return channels


def with_given_rate(channels: list[Channel], timeline: Timeline, notes: Notes) -> list[Channel]:
    """Time the channels that have no time or, if all have, replace their one time base."""
    if (rate_hz := notes.options.rate_hz) is None:
        return channels
    bases = {channel.time for channel in channels}
    if None not in bases and len(bases) > 1:
        raise notes.error(
            f"--rate cannot replace {counted(len(bases), 'time base')}; "
            "leave it out, or pick channels of one time base with --channels"
        )
    old = None if None in bases else bases.pop()
    if old and old.rate_hz and abs(old.rate_hz / rate_hz - 1) > _RATE_TOLERANCE:
        notes.warn(f"--rate {rate_hz:g} replaces the file's own {number(old.rate_hz)} Hz")
    start_s = timeline.origins_s[old] if old else min(timeline.origins_s.values(), default=0.0)
    notes.assume(f"Samples are evenly spaced at {rate_hz:g} Hz, as given.")
    return [
        replace(c, time=timeline.uniform("time", len(c), rate_hz, start_s)) if c.time is old else c
        for c in channels
    ]
