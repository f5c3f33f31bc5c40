"""PX4 flight logs, through pyulog. Times are microseconds since boot."""

import io
import struct
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from unshaken.core.errors import import_extra
from unshaken.core.wording import counted, duration
from unshaken.formats.binary import known_messages
from unshaken.formats.draft import Draft
from unshaken.formats.library import quietly
from unshaken.formats.stamps import is_epoch

_MICROSECOND = 1e-6
_INVALID_RELATIVE_STAMP = 0x7FFFFFFF
_END_KEY = b"char[1] unshaken_end"
# An information message. pyulog stops at a cut without a word, but then never gets to this.
_END_MARK = struct.pack("<HcB", len(_END_KEY) + 2, b"I", len(_END_KEY)) + _END_KEY + b"."


def load(path: Path, draft: Draft) -> None:
    draft.require_room(path.stat().st_size, bytes_each=4)
    data, topics = path.read_bytes(), None
    if draft.options.channels:
        known = _parse(data, parse_header_only=True).message_formats
        topics = [topic for topic in known if draft.may_want_from(topic)]
    log = _parse(data + _END_MARK, message_name_filter_list=topics)
    if "unshaken_end" not in log.msg_info_dict:
        log = _parse(data, message_name_filter_list=topics)
        flown = duration(max(log.last_timestamp - log.start_timestamp, 0) * _MICROSECOND)
        draft.warn(f"cut off in the middle of a message, {flown} into the log")
    if log.file_corruption:
        draft.warn("parts of it are damaged and were left out")
    if log.dropouts:
        lost = duration(sum(dropout.duration for dropout in log.dropouts) / 1000)
        draft.warn(f"the logger reports {counted(len(log.dropouts), 'dropout')}, {lost} in all")
    for topic in log.data_list:
        _add_topic(topic, draft)


def _parse(data: bytes, **settings: Any) -> Any:
    pyulog = import_extra("pyulog", purpose="reading ULog", install="pyulog")
    with quietly():
        return pyulog.ULog(io.BytesIO(data), **settings)


def _add_topic(topic: Any, draft: Draft) -> None:
    title = f"{topic.name}[{topic.multi_id}]" if topic.multi_id else topic.name
    stamps = topic.data["timestamp"]
    # A module that has not run yet publishes with a stamp of zero.
    rows = slice(None) if stamps.all() else stamps > 0
    if not len(stamps := stamps[rows]):
        draft.skip(title, "topics without a time")
        return
    if unstamped := len(topic.data["timestamp"]) - len(stamps):
        draft.assume(f"Skipped as having no time: {counted(unstamped, 'message')} of {title}.")
    base = draft.timeline.stamped(f"{title}.timestamp", stamps, _MICROSECOND)
    if "time_utc_usec" in topic.data:
        utc_s = topic.data["time_utc_usec"][rows] * _MICROSECOND
        if is_epoch(utc_s[-1]):
            draft.timeline.set_wall_clock(
                datetime.fromtimestamp(utc_s[-1], UTC), stamps[-1] * _MICROSECOND
            )
    for field in topic.field_data:
        name = f"{title}.{field.field_name}"
        if field.type_str == "char":
            if name.endswith("[0]"):
                draft.skip(name.removesuffix("[0]"), "text")
        elif field.field_name != "timestamp" and "_padding" not in name and draft.wants(name):
            unit, role = known_messages.look_up(known_messages.PX4, topic.name, field.field_name)
            if unit:
                draft.assume("Units are those of PX4's message definitions; ULog stores none.")
            is_flag = field.type_str == "bool" or "timestamp" in field.field_name
            values = topic.data[field.field_name][rows]
            if role == "sensor":
                values = _without_invalid(values, field.field_name, topic, rows)
            draft.add(name, values, unit, base, "status" if is_flag else role)


def _without_invalid(values: Any, field: str, topic: Any, rows: Any) -> Any:
    """PX4 marks a sensor's values as invalid by its stamp, as in `baro_timestamp_relative`."""
    relative = topic.data.get(f"{field.partition('_')[0]}_timestamp_relative")
    if relative is None:
        return values
    return np.where(relative[rows] == _INVALID_RELATIVE_STAMP, np.nan, values)
