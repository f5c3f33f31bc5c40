"""CAN logs (candump, ASC, BLF, TRC) through python-can, decoded by cantools."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from unshaken.core.errors import import_extra
from unshaken.core.wording import counted
from unshaken.formats.binary.can_frames import whole_frames
from unshaken.formats.binary.can_signals import Database
from unshaken.formats.draft import Draft
from unshaken.formats.library import quietly


def load(path: Path, draft: Draft) -> None:
    if not draft.options.dbc:
        raise draft.error(
            "a CAN log holds raw frames; give the database that decodes them with --dbc"
        )
    can = import_extra("can", purpose="reading CAN logs", install="python-can cantools")
    draft.require_room(path.stat().st_size, bytes_each=4)
    with quietly("can", "cantools"):
        database = Database(draft)
        streams: dict[tuple[Any, int, bool], Any] = {}
        unknown: Counter[int] = Counter()
        for seconds, bus, number, extended, data in whole_frames(can, path, draft):
            key = bus, number, extended
            if key not in streams:
                streams[key] = database.message(number, extended) and ([], [])
            if stream := streams[key]:
                stream[0].append(seconds)
                stream[1].append(data)
            else:
                unknown[number] += 1
    known = {key: stream for key, stream in streams.items() if stream}
    if not known:
        ids = ", ".join(f"{number:#x}" for number, _ in unknown.most_common(5))
        raise draft.error(
            f"none of its frames is in the DBC; its commonest ids are {ids or 'none'}"
        )
    if unknown:
        frames, ids = counted(unknown.total(), "frame"), counted(len(unknown), "id")
        draft.assume(f"Skipped as not in the DBC: {frames} of {ids}.")
    senders = defaultdict(list)
    for bus, number, extended in known:
        senders[database.message(number, extended).name].append((bus, number))
    for (bus, number, extended), (seconds, payloads) in known.items():
        message = database.message(number, extended)
        buses, numbers = map(set, zip(*senders[message.name], strict=True))
        prefix = f"bus {bus}." * (len(buses) > 1) + f"{number:#x}." * (len(numbers) > 1)
        database.add_signals(message, np.asarray(seconds), payloads, prefix)
