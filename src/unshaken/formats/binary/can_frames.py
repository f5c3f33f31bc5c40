"""The data frames in a CAN log, read past damage where its format allows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

from unshaken.core.wording import counted
from unshaken.formats.draft import Draft
from unshaken.formats.ends import NOT_CLOSED, first_bytes, last_bytes

_END_BYTES = 512
_HALF_A_BYTE = re.compile(rb"[# ]([0-9A-Fa-f]{2})*[0-9A-Fa-f]\Z")
# A time, and perhaps the start of a CAN frame or the name of another kind of event.
_ASC_EVENT = re.compile(r"\s*(\d+\.\d+)\s+(\d+\s+\w+\s+[RT]x|[A-Z])?")
# What is left of a CAN frame, or characters that no logger writes.
_ASC_GARBLED = re.compile(r"\sd [0-8]( [0-9A-Fa-f]{2}){2}|\s[RT]x\s+d\s|[\x00-\x08]")
_LINE_ERRORS = (ValueError, IndexError)

# When, on which bus, under which id, whether that is an extended one, and the payload.
Frame = tuple[float, Any, int, bool, bytes]


def whole_frames(can: Any, path: Path, draft: Draft) -> Iterator[Frame]:
    """The data frames, without a last one that ends in half a byte."""
    start, tail = first_bytes(path, _END_BYTES), last_bytes(path, _END_BYTES)
    if start.startswith(b"LOGG"):
        yield from _blf_frames(can, path, draft)
        return
    with path.open(encoding="latin-1") as text:
        lines: Any = text
        if not re.search(rb"(?i)(\n|end triggerblock)\s*\Z", tail):
            draft.warn("its last line has no end, so it was probably cut off")
            if _HALF_A_BYTE.search(tail):
                lines = _Lines(line for line in text if line.endswith("\n"))
        if re.search(rb"(?m)^ *\(\d", start):
            yield from _candump_frames(can, lines, b"#" in start, draft)
        elif start.lstrip().startswith(b";"):
            yield from _until_damage(can.TRCReader(lines), draft)
        else:
            yield from _asc_frames(can, lines, draft)


class _Lines:
    """Lines, passed off as the text file that python-can asks for."""

    read = write = None

    def __init__(self, lines: Iterator[str]) -> None:
        self.lines = lines

    def __iter__(self) -> Iterator[str]:
        return self.lines

    def close(self) -> None:
        """The file is closed by whoever opened it."""


def _data_frames(reader: Any, draft: Draft) -> Iterator[Frame]:
    errors = 0
    for frame in reader:
        if frame.is_error_frame:
            errors += 1
        elif not frame.is_remote_frame:
            yield (
                frame.timestamp,
                frame.channel,
                frame.arbitration_id,
                frame.is_extended_id,
                bytes(frame.data),
            )
    if errors:
        draft.warn(f"the bus carried {counted(errors, 'error frame')}")


def _until_damage(reader: Any, draft: Draft) -> Iterator[Frame]:
    count = 0
    try:
        for frame in _data_frames(reader, draft):
            count += 1
            yield frame
    except Exception as error:  # Each reader fails in its own way.
        if not count:
            raise
        draft.warn(
            f"cut off or damaged after {counted(count, 'frame')}; the rest is lost ({error})"
        )


def _blf_frames(can: Any, path: Path, draft: Draft) -> Iterator[Frame]:
    with path.open("rb") as file:
        reader = can.BLFReader(file)
        if (missing := reader.file_size - path.stat().st_size) > 0:
            draft.warn(f"cut off: {missing:,} of its {reader.file_size:,} bytes are missing")
        elif not reader.object_count:
            draft.warn(NOT_CLOSED)
        yield from _until_damage(reader, draft)


def _asc_frames(can: Any, lines: Any, draft: Draft) -> Iterator[Frame]:
    """python-can passes over lines that it does not know, and stops at a garbled frame."""
    damaged, elapsed = 0, 0.0

    def watched() -> Iterator[str]:
        nonlocal damaged, elapsed
        for line in lines:
            # Relative times count from the event before, whether that was a frame or not.
            event = _ASC_EVENT.match(line)
            if event and not elapsed:
                # python-can drops the line that ends the header.
                yield ""
            elapsed += float(event[1]) if event else 0.0
            if not (event and event[2]):
                damaged += bool(_ASC_GARBLED.search(line)) and not line.startswith("//")
            yield line

    every_line = watched()
    source = _Lines(every_line)
    reader = can.ASCReader(source)
    while True:
        try:
            for seconds, *rest in _data_frames(reader, draft):
                yield elapsed if reader.timestamps_format == "relative" else seconds, *rest  # type: ignore[misc]
            break
        except _LINE_ERRORS:
            damaged += 1
            # Reading starts again with the header, which this line ends at once.
            source.lines = chain([""], every_line)
    _tell_of_damage(damaged, draft)
    if reader.date:
        with suppress(ValueError):
            since_1970 = reader._datetime_to_timestamp(reader.date)
            draft.timeline.set_wall_clock(datetime.fromtimestamp(since_1970))


def _candump_frames(can: Any, lines: Any, is_compact: bool, draft: Draft) -> Iterator[Frame]:
    """Each line stands alone, so a damaged one costs only itself."""
    damaged = 0
    if not is_compact:
        parser = import_module("cantools.logreader").Parser(lines, tz=UTC)
        for line, frame in parser.iterlines(keep_unknowns=True):
            damaged += frame is None and bool(line.strip())
            if frame and not frame.is_remote_frame:
                stamp = frame.timestamp
                seconds = (
                    stamp.timestamp() if isinstance(stamp, datetime) else stamp.total_seconds()
                )
                yield seconds, frame.channel, frame.frame_id, frame.is_extended_frame, frame.data
    while is_compact:
        try:
            yield from _data_frames(can.CanutilsLogReader(lines), draft)
            break
        except _LINE_ERRORS:
            damaged += 1
    _tell_of_damage(damaged, draft)


def _tell_of_damage(damaged: int, draft: Draft) -> None:
    if damaged:
        draft.warn(f"left out {counted(damaged, 'damaged line')}")
