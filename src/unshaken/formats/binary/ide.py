"""enDAQ recordings, through idelib, which also applies the recorder's calibration."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from unshaken.core.errors import import_extra
from unshaken.formats.draft import Draft
from unshaken.formats.library import quietly
from unshaken.formats.stamps import is_epoch

_MICROSECOND = 1e-6


def load(path: Path, draft: Draft) -> None:
    importer = import_extra("idelib.importer", purpose="reading enDAQ IDE", install="idelib")
    with quietly("idelib", "ebmlite") as complaints, path.open("rb") as raw:
        file = importer.openFile(raw)
        everywhere = Counter(s.name for c in file.channels.values() for s in c.subchannels)
        names = {
            (channel.id, row): sub.name
            if everywhere[sub.name] == 1
            else f"{channel.name}.{sub.name}"
            for channel in file.channels.values()
            for row, sub in enumerate(channel.subchannels, 1)
        }
        names = {place: name for place, name in names.items() if draft.wants(name)}
        importer.readData(file)
        for number in dict.fromkeys(number for number, _ in names):
            channel = file.channels[number]
            events = channel.getSession()
            if not len(events):
                draft.skip(channel.name, "empty")
                continue
            draft.require_room(len(events) * (len(channel.subchannels) + 1))
            rows = events.arraySlice()
            base = draft.timeline.stamped(f"time of {channel.name}", rows[0], _MICROSECOND)
            for row, sub in enumerate(channel.subchannels, 1):
                if (number, row) in names:
                    draft.add(names[number, row], rows[row], sub.units[1], base)
        missing = _stated_size(file.ebmldoc) - path.stat().st_size
        if missing > 0:
            draft.warn(f"cut off: its last block lacks {missing:,} bytes")
        elif missing or file.fileDamaged or complaints:
            draft.warn("cut off or damaged; what follows the last whole block is missing")
        if is_epoch(start := file.lastSession.utcStartTime or 0):
            draft.timeline.set_wall_clock(datetime.fromtimestamp(start, UTC))


def _stated_size(document: Any) -> int:
    """Where the last element says that it ends. idelib drops a short one without a word."""
    end = 0
    with suppress(OSError, TypeError, ValueError):
        for element in document:
            end = element.payloadOffset + element.size
    return end
