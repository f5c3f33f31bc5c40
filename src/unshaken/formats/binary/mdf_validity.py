"""Which of an MDF group's records are really there, and which samples are valid."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from unshaken.core.arrays import BoolArray
from unshaken.formats.binary.value_names import means_no_reading

_ALL_INVALID_FLAG = 1


def records_present(group: Any) -> int:
    """asammdf would make up the records that a group states and its data blocks lack."""
    stated, size = group.channel_group.cycles_nr, group.channel_group.samples_byte_nr
    size += 0 if group.uses_ld else getattr(group.channel_group, "invalidation_bytes_nr", 0)
    stored = sum(block.original_size for block in group.get_data_blocks())
    return min(stored // size, stated) if size else stated


def invalid_samples(file: Any, number: int, index: int, signal: Any) -> BoolArray:
    """The samples that are flagged invalid, or whose raw value is named like `SNA`."""
    channel = file.groups[number].channels[index]
    invalid = np.full(len(signal), bool(getattr(channel, "flags", 0) & _ALL_INVALID_FLAG))
    if signal.invalidation_bits is not None:
        invalid |= np.asarray(signal.invalidation_bits, bool)
    if signal.unit and (ranges := list(_invalid_ranges(channel.conversion))):
        raw = file.select([(None, number, index)], raw=True, record_count=len(signal))[0].samples
        for lowest, highest in ranges:
            invalid |= (lowest <= raw) & (raw <= highest)
    return invalid


def _invalid_ranges(conversion: Any) -> Iterator[tuple[float, float]]:
    """asammdf would pass these raw values on unscaled, among the scaled ones."""
    for key, name in (getattr(conversion, "referenced_blocks", None) or {}).items():
        if isinstance(name, bytes) and means_no_reading(name.decode(errors="replace")):
            row = key.removeprefix("text_")
            for ends in (("val", "val"), ("lower", "upper")):
                if hasattr(conversion, f"{ends[0]}_{row}"):
                    yield conversion[f"{ends[0]}_{row}"], conversion[f"{ends[1]}_{row}"]
