"""Playing a recording or a presence log as the messages that a watch takes."""

import json
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from unshaken import formats, presence
from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.files import PathLike
from unshaken.core.names import is_position
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.formats.ends import first_bytes
from unshaken.live.intake.inbox import CYCLE_S

_VALUES_A_MESSAGE = 10_000
_HEAD_BYTES = 1 << 14
_WORKBOOKS = (".xlsx", ".xls", ".ods")


class _Track(NamedTuple):
    """Rows that share a time. `describe` gives the JSON of some of them."""

    time: TimeBase
    width: int
    describe: Callable[[slice], dict[str, Any]]


def read_playable(path: PathLike, **reading: Any) -> Recording | pl.DataFrame:
    """A presence log if the file is one, or else a recording, with the options of `read`."""
    if not reading and _may_be_radio_log(Path(path)):
        with suppress(InputError):
            return presence.read_log(path)
    return formats.read(path, **reading)


def replay(
    log: Recording | pl.DataFrame | PathLike, *, speed: float = 1.0, positions: bool = False
) -> Iterator[bytes]:
    """One line of JSON about every tenth of a second, each when it is due.

    `speed` is a multiple of real time, and may be `math.inf`. Latitude and longitude are left
    out unless `positions` is true.

    >>> Watcher("car.model").run(replay("drive.csv", speed=10))
    """
    if not speed > 0:
        raise InputError(f"the speed is {speed:g}; it must be a positive number, or max")
    whole = read_playable(log) if isinstance(log, str | os.PathLike) else log
    tracks = _sensor_tracks(whole, positions) if isinstance(whole, Recording) else _radio(whole)
    if not (tracks := [track for track in tracks if track.time.count]):
        raise InputError("there is nothing to play; positions are played only with --positions")
    return _messages(tracks, speed)


def _messages(tracks: list[_Track], speed: float) -> Iterator[bytes]:
    values_a_second = sum(
        track.width * track.time.count / (track.time.end_s - track.time.start_s or 1)
        for track in tracks
    )
    span_s = min(CYCLE_S * speed, _VALUES_A_MESSAGE / values_a_second)
    sent, began_s = [0] * len(tracks), time.monotonic()
    first_s = min(track.time.start_s for track in tracks)
    while waiting := sorted(
        (_rising(track.time, sent[n]), n)
        for n, track in enumerate(tracks)
        if sent[n] < track.time.count
    ):
        until_s, tables, due_s = waiting[0][0] + span_s, [], first_s
        for next_s, n in waiting:
            if next_s <= until_s:
                base, most = tracks[n].time, 2 * _VALUES_A_MESSAGE // tracks[n].width + 1
                stop = int(np.clip(base.index(until_s), sent[n] + 1, sent[n] + most))
                tables.append(tracks[n].describe(slice(sent[n], stop)))
                sent[n], due_s = stop, max(due_s, _rising(base, stop - 1))
        line = json.dumps(tables if len(tables) > 1 else tables[0], separators=(",", ":"))
        time.sleep(max(began_s + (due_s - first_s) / speed - time.monotonic(), 0))
        yield line.encode()


def _rising(base: TimeBase, row: int) -> float:
    return float(base.at(row) if base.is_uniform else base.rising[row])


def _sensor_tracks(recording: Recording, positions: bool) -> list[_Track]:
    recording.require_time()

    def track(base: TimeBase, channels: list[Channel]) -> _Track:
        heads = [
            {key: text for key in ("name", "unit", "role") if (text := getattr(channel, key))}
            for channel in channels
        ]

        def describe(rows: slice) -> dict[str, Any]:
            return {
                "clock": base.name,
                "time_s": base.at(np.arange(rows.start, rows.stop)).tolist(),
                "channels": [
                    head | {"values": _cells(channel.values[rows])}
                    for head, channel in zip(heads, channels, strict=True)
                ],
            }

        return _Track(base, len(channels), describe)

    shown = [channel for channel in recording if positions or not is_position(channel)]
    bases = dict.fromkeys(channel.time for channel in shown)
    return [track(base, [c for c in shown if c.time is base]) for base in bases if base]


def _radio(log: pl.DataFrame) -> list[_Track]:
    from unshaken.presence.whole_log import in_order_of_arrival

    timed = in_order_of_arrival(log).fill_nan(None).filter(pl.col("time_s").is_finite())
    base = TimeBase.stamped(timed["time_s"].to_numpy())
    return [_Track(base, 1, lambda rows: timed[rows].to_dict(as_series=False))]


def _cells(values: FloatArray) -> list[float | None]:
    cells = values.tolist()
    return cells if np.isfinite(values).all() else [v if math.isfinite(v) else None for v in cells]


def _may_be_radio_log(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    head = first_bytes(path, _HEAD_BYTES).replace(b"\0", b"").lower()
    is_named = re.search(rb"\btx\b", head) and re.search(rb"\brx\b", head)
    return bool(is_named) or path.suffix.lower() in _WORKBOOKS
