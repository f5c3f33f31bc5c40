"""NI TDMS, through npTDMS, which also applies the file's scaling."""

from pathlib import Path
from typing import Any

import numpy as np

from unshaken.core.errors import import_extra
from unshaken.formats.binary.vectors import Vector, add_vectors, may_be_time, without_unit
from unshaken.formats.draft import Draft
from unshaken.formats.library import quietly
from unshaken.formats.stamps import UNIX_EPOCH, is_epoch
from unshaken.formats.tables.vocabulary import seconds_per_unit

_UNIT_PROPERTIES = ("unit_string", "NI_UnitDescription", "Unit", "unit", "Units", "units")
_AXIS_PROPERTIES = ("wf_xunit_string", "wf_xname", "NI_ExpXDimension")
_FREQUENCY_AXES = ("hz", "frequency", "f")


def load(path: Path, draft: Draft) -> None:
    nptdms = import_extra("nptdms", purpose="reading TDMS", install="npTDMS")
    # Reading all at once is faster, but only an open file can leave channels out.
    opener = nptdms.TdmsFile.open if draft.options.channels else nptdms.TdmsFile.read
    if not draft.options.channels:
        draft.require_room(path.stat().st_size, bytes_each=2)
    # A file object keeps the library from trusting a stale .tdms_index beside it.
    with quietly("nptdms") as complaints, path.open("rb") as raw, opener(raw) as file:
        channels = [channel for group in file.groups() for channel in group.channels()]
        vectors = [vector for channel in channels if (vector := _vector(channel, draft))]
        _tell_if_short(file.file_status, complaints, draft)
    if any(is_epoch(vector.start_s) for vector in vectors):
        draft.timeline.set_wall_clock(UNIX_EPOCH)
    add_vectors(vectors, draft)


def _vector(channel: Any, draft: Draft) -> Vector | None:
    properties, group = channel.properties, f"{channel.group_name}/"
    unit = next((str(properties[key]) for key in _UNIT_PROPERTIES if properties.get(key)), None)
    leaf, unit = without_unit(channel.name, unit)
    axes = [str(properties.get(key, "")).lower() for key in _AXIS_PROPERTIES]
    if not len(channel) or channel.dtype.kind == "c" or set(axes) & set(_FREQUENCY_AXES):
        draft.skip(group + leaf, "spectra" if len(channel) else "empty")
        return None
    is_time = channel.dtype.kind == "M" or may_be_time(group, leaf, unit, draft)
    if not is_time and not draft.wants(group + leaf):
        return None
    draft.require_room(len(channel))
    step = float(properties.get("wf_increment", 0)) * (seconds_per_unit("", axes[0]) or 1)
    rate_hz = 1 / step if 0 < step < np.inf else None
    return Vector(group, leaf, unit, channel[:], rate_hz, _start_s(properties))


def _start_s(properties: dict[str, Any]) -> float:
    """LabVIEW writes its own epoch, 1904, for a waveform that has no start."""
    start = properties.get("wf_start_time")
    since_1970 = 0.0
    if isinstance(start, np.datetime64):
        since_1970 = float(start.astype("datetime64[us]").astype(np.int64)) / 1e6
    return (since_1970 if is_epoch(since_1970) else 0.0) + float(
        properties.get("wf_start_offset", 0)
    )


def _tell_if_short(status: Any, complaints: list[str], draft: Draft) -> None:
    lengths = (status.channel_statuses or {}).values()
    missing = sum(each.expected_length - each.read_length for each in lengths)
    if status.incomplete_final_segment or missing:
        amount = f"at least {missing:,} values are" if missing else "its end may be"
        draft.warn(f"cut off in its last segment: {amount} missing")
    elif complaints:
        draft.warn(f"cut off or damaged, so parts may be missing ({complaints[0]})")
