"""Sorting the channels of some logs into sensors, their context and the rest."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.recording import Recording
from unshaken.core.threads import thread_map
from unshaken.core.units import conversion
from unshaken.faults.default.lanes import Lane, plan_lanes
from unshaken.faults.screening import CONSTANT, Exemption, exemption
from unshaken.faults.traits import Traits, learn_traits


@dataclass(frozen=True)
class Survey:
    """`recordings` hold only what can be learned from, in the units that most logs use.

    `exempt` gives the reason for each channel that is no sensor, and `dead` the logs in which a
    sensor that moves elsewhere is constant.
    """

    lanes: list[Lane]
    recordings: list[Recording]
    exempt: dict[str, str]
    dead: dict[str, list[str]]


def survey(recordings: Sequence[Recording]) -> Survey:
    names = list(dict.fromkeys(name for recording in recordings for name in recording.names))
    appearances = [
        {i: log[name] for i, log in enumerate(recordings) if name in log} for name in names
    ]
    sensors, context = list[Traits](), list[Traits]()
    exempt, dead = {}, {}
    kept: list[list[Channel]] = [[] for _ in recordings]
    for name, (why, traits, usable, constant) in zip(
        names, thread_map(_examine, appearances), strict=True
    ):
        if why:
            exempt[name] = why.reason
        elif constant:
            dead[name] = [recordings[log].source for log in constant]
        if traits:
            (context if why else sensors).append(traits)
            for log, channel in usable.items():
                kept[log].append(channel)
    cleaned = [log.with_channels(own) for log, own in zip(recordings, kept, strict=True) if own]
    duration_s = max((len(c) / (c.rate_hz or 1) for log in cleaned for c in log), default=0)
    lanes = plan_lanes(sensors, context, duration_s * len(cleaned))
    return Survey([lane.paced_by(cleaned) for lane in lanes], cleaned, exempt, dead)


def _examine(
    appearances: Mapping[int, Channel],
) -> tuple[Exemption | None, Traits | None, dict[int, Channel], list[int]]:
    """A channel is a sensor if it looks like one in any log: in others it may be calm, or dead."""
    verdicts = {log: exemption(channel) for log, channel in appearances.items()}
    why = min(verdicts.values(), key=lambda v: 0 if v is None else 1 if v.informs else 2)
    if why and not why.informs:
        return why, None, {}, []
    unit = Counter(channel.unit for channel in appearances.values()).most_common(1)[0][0]
    usable = {}
    for log, channel in appearances.items():
        verdict = verdicts[log]
        if verdict is None or verdict.informs or (why and verdict is CONSTANT):
            converted = in_unit(channel, unit)
            if converted is None:
                raise InputError(
                    f"{channel.name!r} is in {channel.unit} in one log and in {unit} in another; "
                    "give it one unit with --unit, or leave it out"
                )
            usable[log] = converted
    constant = [log for log, verdict in verdicts.items() if verdict is CONSTANT]
    traits = learn_traits(list(usable.values()))
    # A switch on a timer looks like a slow poll, and would be read only once in each spell.
    return why, replace(traits, hold=1) if why else traits, usable, constant


def in_unit(channel: Channel, unit: str | None) -> Channel | None:
    """The channel in `unit`, or None if it does not convert. No unit is taken to be that unit."""
    factor = conversion(channel.unit, unit) if channel.unit and unit else 1.0
    if factor is None:
        return None
    values = channel.values if factor == 1 else channel.values * factor
    return replace(channel, values=values, unit=unit)
