"""The records that an MDF group really has, as physical values with NaN for invalid ones."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from unshaken.core.arrays import BoolArray, FloatArray
from unshaken.formats.binary.value_names import means_no_reading

_ALL_INVALID_FLAG = 1
# A long group is read in parts, since all at once would be in memory three times. Each channel
# is picked out of a part on its own, so a part should fit the cache, unless records are so wide
# that the calls would cost more.
_PASSES, _BYTES_AT_ONCE, _ENOUGH_RECORDS = 16, 1 << 21, 1 << 14


@dataclass(frozen=True)
class Records:
    """By channel index. `skipped` says what the channels hold that have no `values`."""

    stamps: FloatArray
    values: dict[int, FloatArray]
    units: dict[int, str]
    skipped: dict[int, str]


def read_group(file: Any, number: int, indices: Collection[int]) -> Records:
    group = file.groups[number]
    count, wanted = _records_present(group), [(None, number, index) for index in indices]
    records = Records(np.empty(count), {}, {}, {})
    record_bytes = max(group.channel_group.samples_byte_nr + _flag_bytes(group), 1)
    step = max(min(count // _PASSES, _ENOUGH_RECORDS), _BYTES_AT_ONCE // record_bytes) + 1
    # Left to join fragments itself, asammdf loses all invalidation bits if the first has none set.
    file.configure(read_fragment_size=step * record_bytes)
    for start in range(0, count, step):
        part = slice(start, min(start + step, count))
        signals = file.select(
            wanted, raw=True, copy_master=False, record_offset=start, record_count=part.stop - start
        )
        records.stamps[part] = signals[0].timestamps
        for index, raw in zip(indices, signals, strict=True):
            samples, records.units[index] = raw.samples, raw.unit
            if raw.conversion:
                samples = raw.conversion.convert(samples, ignore_value2text_conversions=True)
            if samples.dtype.kind not in "iufb" or samples.ndim > 1:
                is_text = samples.dtype.kind in "SU"
                records.skipped[index] = "text" if is_text else "arrays or structures"
                continue
            values = records.values.setdefault(index, np.empty(count))[part]
            with np.errstate(invalid="ignore"):
                values[:] = samples
            values[_invalid(group.channels[index], raw)] = np.nan
    return records


def _flag_bytes(group: Any) -> int:
    return getattr(group.channel_group, "invalidation_bytes_nr", 0)


def _records_present(group: Any) -> int:
    """asammdf would make up the records that a group states and its data blocks lack."""
    stated = group.channel_group.cycles_nr
    size = group.channel_group.samples_byte_nr + (0 if group.uses_ld else _flag_bytes(group))
    stored = sum(block.original_size for block in group.get_data_blocks())
    return min(stored // size, stated) if size else stated


def _invalid(channel: Any, raw: Any) -> BoolArray:
    """The samples that are flagged invalid, or whose raw value is named like `SNA`."""
    invalid = np.full(len(raw), bool(getattr(channel, "flags", 0) & _ALL_INVALID_FLAG))
    if raw.invalidation_bits is not None:
        invalid |= np.asarray(raw.invalidation_bits, bool)
    for lowest, highest in _invalid_ranges(channel.conversion) if raw.unit else ():
        invalid |= (lowest <= raw.samples) & (raw.samples <= highest)
    return invalid


def _invalid_ranges(conversion: Any) -> Iterator[tuple[float, float]]:
    """asammdf would pass these raw values on unscaled, among the scaled ones."""
    for key, name in (getattr(conversion, "referenced_blocks", None) or {}).items():
        if isinstance(name, bytes) and means_no_reading(name.decode(errors="replace")):
            row = key.removeprefix("text_")
            for ends in (("val", "val"), ("lower", "upper")):
                if hasattr(conversion, f"{ends[0]}_{row}"):
                    yield conversion[f"{ends[0]}_{row}"], conversion[f"{ends[1]}_{row}"]
