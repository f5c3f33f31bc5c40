"""How much is read at most. Past these, a file is refused before memory fills."""

import os
from functools import cache

MAX_COLUMNS = 20_000
MAX_LINE_BYTES = 1 << 20
MAX_PREAMBLE_BYTES = 1 << 20
MAX_PREAMBLE_LINES = 10_000
MAX_TABLES = 50
MAX_ARCHIVE_MEMBERS = 1_000
MAX_NESTING = 32
# Longer lists in a cell are images, spectra or packets, not the axes of a sensor.
MAX_MEMBERS = 64
# Labels, limits and settings are typed or saved by people.
MAX_TYPED_BYTES = 64 << 20
# Logs pack to between a half and a fiftieth. Past this ratio and size, it is not a log.
MAX_PACKING_RATIO = 250
FREELY_UNPACKED_BYTES = 64 << 20
BYTES_PER_TEXT_CELL = 16

_ASSUMED_MEMORY = 16 << 30


@cache
def max_bytes() -> int:
    """The most that a file, or its values, may take: half of this machine's memory."""
    if "SC_PHYS_PAGES" not in getattr(os, "sysconf_names", ()):
        return _ASSUMED_MEMORY // 2
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


def max_unpacked(packed_bytes: int) -> int:
    """The most that compressed data of this size may unpack to."""
    return min(max(FREELY_UNPACKED_BYTES, MAX_PACKING_RATIO * packed_bytes), max_bytes())


def size_text(size: float) -> str:
    return f"{size / 2**30:,.1f} GiB" if size >= 2**30 else f"{size / 2**20:,.0f} MiB"
