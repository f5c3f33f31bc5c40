"""Which channels of a log are accelerometers, and which of their axes points up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.findings import NotEvaluated
from unshaken.core.names import is_position, words
from unshaken.core.recording import Recording, name_matches
from unshaken.core.units import STANDARD_GRAVITY, parse_unit

Axis = str | Sequence[str] | None

# What gravity reads in each unit that loggers leave unnamed.
GRAVITY_IN = {"m/s²": STANDARD_GRAVITY, "g": 1.0, "mg": 1000.0}
# Cheap sensors are off by a tenth, and clipping lowers the mean further.
GRAVITY_TOLERANCE = 0.15
# An axis that sees this share of gravity is within 37 degrees of the vertical.
UPRIGHT_SHARE = 0.8

_AXIS_WORDS = {
    "x": r"x|long?|longitudinal|fwd|forward|längs|laengs",
    "y": r"y|lat|lateral|transverse|side|quer",
    "z": r"z|vert|vertical|vertikal|up|down|heave|hoch",
}
_SAYS_ACCELERATION = re.compile(
    r"(lin|linear|user|raw|imu)?(ac|acc|accl|acce|accell?|ac+eler(at(ion|ions)|omet\w+|aci\w+))"
    r"|acelera\w+|accélér\w+|\w*beschl\w*|gf|gforce|gsensor|vib|vibration|shock"
)
_JOINED_AXIS = re.compile(r"(a|g|f|gf|ac|acc|accl|accel|acceleration|vib|gyro|gyr|mag)([xyz])")
_SOMETHING_ELSE = re.compile(
    r"pedal|throttle|accelerator|\w*rms|std\w*|var|variance|cov\w*|bias|offset|min|max|peak|mean"
    r"|crest|kurtosis|ang|angular|yaw|pitch|roll|rot|rotation|gyr\w*|mag|magn\w+|grav|gravity"
    r"|mass|weight|load|dose|fuel|dt|time\w*|temp\w*|count|counter|status|flag|valid|clip\w*|id"
    r"|accuracy|cmd|command|request|req|setpoint|target|desired|limit|pos|position|vel\w*|speed"
    r"|quat\w*|orientation|norm|resultant|total|abs"
)
_RAW_UNITS = {"", "-", "count", "counts", "lsb", "raw", "adc", "bit", "bits", "v", "mv", "volt"}


@dataclass(frozen=True)
class Accelerometer:
    """The axes that make up one vertical, the most upright first.

    With `feels_gravity`, up is read from the axes' means. Otherwise there is one axis, which is
    taken as it is. `unit` is the file's or, failing that, the one in which gravity reads right.
    """

    axes: tuple[Channel, ...]
    unit: str | None
    feels_gravity: bool
    assumption: str


def find_accelerometers(
    recording: Recording, axis: Axis = None
) -> tuple[list[Accelerometer], list[NotEvaluated]]:
    """Find the accelerometers by unit, name and gravity, or take the channels named in `axis`."""
    if axis:
        return _named_by_user(recording, [axis] if isinstance(axis, str) else axis), []
    found: list[Accelerometer] = []
    skipped: list[NotEvaluated] = []
    for group in _groups(filter(_may_be_acceleration, recording)):
        if sensors := _identify(group, alone=len(recording) == 1):
            found += sensors
        elif any(map(_is_declared, group)):
            reason = "not a vertical, so not searched for shocks; name it with --axis to do so"
            skipped += [NotEvaluated(channel.name, reason) for channel in group]
    if not found and not skipped:
        reason = "No channel looks like an accelerometer; to find shocks, name one with --axis."
        skipped.append(NotEvaluated(None, reason))
    return found, skipped


def _named_by_user(recording: Recording, patterns: Sequence[str]) -> list[Accelerometer]:
    chosen = {c.name: c for pattern in patterns for c in _matching(recording, pattern)}
    found = []
    for group in _groups(chosen.values()):
        if len(group) > 1 and (sensor := _by_gravity(group, trusted=True)):
            found.append(sensor)
            continue
        for channel in group:
            unit = channel.unit or _unit_of_sensor(recording, channel)
            said = (
                f"The channel {channel.name} is used as it is, as asked.{_unit_note(channel, unit)}"
            )
            found.append(Accelerometer((channel,), unit, False, said))
    return found


def _unit_of_sensor(recording: Recording, channel: Channel) -> str | None:
    """The unit in which gravity reads right on `channel` and its fellow axes, or on it alone."""
    axes = next(group for group in _groups(recording) if channel in group)
    gravities = (_resting_values(group)[1] for group in (axes, [channel]) if len(group) <= 3)
    return next(filter(None, map(_unit_of_gravity, gravities)), None)


def _matching(recording: Recording, pattern: str) -> list[Channel]:
    named = [c for c in recording if name_matches(c.name, pattern)]
    lettered = [c for c in recording if _split_name(c)[1] == pattern.casefold()]
    declared = [c for c in lettered if _may_be_acceleration(c) and _is_declared(c)]
    channels = named or declared or [recording[pattern]]
    for channel in filter(is_position, channels):
        raise InputError(f"{recording.source}: {channel.name!r} is a position, not an acceleration")
    return channels


def _identify(group: list[Channel], *, alone: bool) -> list[Accelerometer]:
    declared = any(map(_is_declared, group))
    labels = [_split_name(channel)[1] for channel in group]
    # Without a telling name or unit, only three axes or a lone signal can show gravity.
    telling = len(group) == 3 or alone or labels == ["z"]
    if (declared or telling) and (sensor := _by_gravity(group, trusted=declared)):
        return [sensor]
    if len(group) > 1 and all(label.isdecimal() for label in labels) and labels != ["0", "1", "2"]:
        return [sensor for channel in group for sensor in _identify([channel], alone=False)]
    if not (declared or (alone and _has_unit(group[0]))):
        return []
    upright = [c for c, label in zip(group, labels, strict=True) if label in ("z", "2")]
    if not upright and len(group) == 1 and labels[0] not in ("x", "y"):
        upright = group
    said = "The channel {} shows no gravity and is taken as the vertical."
    return [Accelerometer((c,), c.unit, False, said.format(c.name)) for c in upright]


def _by_gravity(group: list[Channel], *, trusted: bool) -> Accelerometer | None:
    """The accelerometer that `group` is if its means add up to gravity."""
    if len(group) > 3:
        return None
    means, gravity, spread = _resting_values(group)
    order = np.argsort(-np.abs(means), kind="stable")
    main = group[order[0]]
    if not gravity > 0:
        return None
    if known := parse_unit(main.unit):
        unit = main.unit
        # Without all three axes, a tilt hides part of gravity.
        least = 1 - GRAVITY_TOLERANCE if len(group) == 3 else UPRIGHT_SHARE
        fits = least < gravity * known.to_si / STANDARD_GRAVITY < 1 + GRAVITY_TOLERANCE
    else:
        unit = main.unit or _unit_of_gravity(gravity)
        steady = spread < gravity / 2
        in_counts = trusted and steady and abs(means[order[0]]) > UPRIGHT_SHARE * gravity
        # Too many other things rest near 1 or 1,000 for one unnamed signal to tell.
        plain = trusted or unit == "m/s²" or (len(group) == 3 and steady)
        fits = in_counts or (unit in GRAVITY_IN and plain)
    if not fits:
        return None
    if len(group) == 1:
        said = f"The vertical is taken as {main.name}, which carries gravity"
    else:
        tilt = np.degrees(np.arccos(min(abs(means[order[0]]) / np.hypot.reduce(means), 1)))
        names = ", ".join(channel.name for channel in group)
        said = f"The vertical of {names} follows gravity, {tilt:.0f}° from {main.name}"
    said += " (that axis points down)." if means[order[0]] < 0 else "."
    return Accelerometer(tuple(group[i] for i in order), unit, True, said + _unit_note(main, unit))


def _resting_values(group: Sequence[Channel]) -> tuple[np.ndarray, float, float]:
    """Each axis's typical mean, the typical length of their vector, and the spread around it.

    These are medians over parts of the log, so a sensor may be turned over or fail for a while.
    """
    parts, per_part = 15, 2000
    means, spreads = np.zeros((len(group), parts)), np.zeros((len(group), parts))
    for row, channel in enumerate(group):
        for column, part in enumerate(np.array_split(channel.values, parts)):
            picked = part[:: len(part) // per_part | 1] if len(part) > 8 else channel.values
            if len(finite := picked[np.isfinite(picked)]):
                low, means[row, column], high = np.percentile(finite, (16, 50, 84))
                spreads[row, column] = (high - low) / 2
    typical = np.copysign(np.median(np.abs(means), axis=1), np.median(means, axis=1))
    return typical, float(np.median(np.hypot.reduce(means))), float(np.median(spreads.max(axis=0)))


def _unit_of_gravity(gravity: float) -> str | None:
    near = (unit for unit, g in GRAVITY_IN.items() if abs(gravity / g - 1) < GRAVITY_TOLERANCE)
    return next(near, None)


def _unit_note(channel: Channel, unit: str | None) -> str:
    return f" Its unit is taken as {unit}, in which gravity reads right." * (unit != channel.unit)


def _groups(channels: Iterable[Channel]) -> list[list[Channel]]:
    """Channels whose names differ only in the axis."""
    groups: dict[object, list[Channel]] = defaultdict(list)
    for channel in channels:
        stem, label = _split_name(channel)
        groups[(stem, channel.unit) if label else channel.name].append(channel)
    return list(groups.values())


def _split_name(channel: Channel) -> tuple[tuple[str, ...], str]:
    """A name's words without its axis, and that axis: x, y, z, a number or nothing."""
    found = _words(channel)
    for position in reversed(range(len(found))):
        for label, pattern in _AXIS_WORDS.items():
            if re.fullmatch(pattern, found[position]):
                return (*found[:position], *found[position + 1 :]), label
    if found and found[-1].isdecimal() and not channel.name.casefold().endswith("s2"):
        return tuple(found[:-1]), found[-1]
    return tuple(found), ""


def _words(channel: Channel) -> list[str]:
    """The name's words, with `accx` and `gFx` taken apart."""
    name = re.sub(r"(?i)\bg[-_ ]?(f|force|sensor)(?=[xyz]?(\b|_))", r"gf ", channel.name)
    found: list[str] = []
    for word in words(name):
        joined = _JOINED_AXIS.fullmatch(word)
        found += joined.groups() if joined else [word]
    return found


def _may_be_acceleration(channel: Channel) -> bool:
    if channel.role not in (None, "sensor") or channel.time is None or is_position(channel):
        return False
    raw = (channel.unit or "").strip().casefold() in _RAW_UNITS
    found = _words(channel)
    if "rot" in found and any(map(_SAYS_ACCELERATION.fullmatch, found)):
        found.remove("rot")  # rotated into the vehicle's frame; true rotation has another unit
    return (raw or _has_unit(channel)) and not any(map(_SOMETHING_ELSE.fullmatch, found))


def _has_unit(channel: Channel) -> bool:
    unit = parse_unit(channel.unit)
    return unit is not None and unit.quantity == "acceleration"


def _is_declared(channel: Channel) -> bool:
    """Whether name or unit says acceleration. A bare `g` may be grams, so it needs an axis."""
    stem, label = _split_name(channel)
    lettered = label in _AXIS_WORDS
    if any(map(_SAYS_ACCELERATION.fullmatch, stem)) or (lettered and stem[-1:] == ("a",)):
        return True
    unit = parse_unit(channel.unit)
    could_be_mass = unit is not None and unit.symbol.endswith("g")
    anonymous = set(stem) <= {"ch", "chan", "channel", "ai", "sensor", "axis"}
    return _has_unit(channel) and (lettered or anonymous or not could_be_mass)
