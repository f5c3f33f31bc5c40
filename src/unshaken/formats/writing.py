"""Writing a recording so that `read`, and other programs, get the same back."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.files import PathLike, atomic_write
from unshaken.core.recording import Recording
from unshaken.formats.binary import uff
from unshaken.formats.tables.saving import ROWS_AT_ONCE, as_table, save_tables

_UFF = (".uff", ".unv")
_SUFFIXES = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".txt", ".parquet", ".wav", *_UFF)
# pyuff builds the whole dataset as Python objects.
_LONGEST_UFF = 50_000_000


def require_writable(path: PathLike) -> None:
    """Refuse a name whose suffix is not that of a format that can be written."""
    if not Path(path).name.lower().endswith(_SUFFIXES):
        raise InputError(f"cannot write {path}; end its name with one of {', '.join(_SUFFIXES)}")


def write(recording: Recording, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Write CSV or TSV (also `.gz`), Parquet, WAV or UFF58, as the suffix says.

    Nothing is resampled: in a table, each time base has its own time column before its channels.
    WAV and UFF58 take evenly sampled channels only. The write is atomic, and refuses to replace
    one of `inputs` or the recording's source.
    """
    require_writable(path)
    if not recording.channels:
        raise InputError(f"cannot write {path}: the recording has no channels")
    suffix = Path(path).suffix.lower()
    with atomic_write(path, inputs=[*inputs, recording.source]) as scratch:
        if suffix in _UFF:
            _require_even(recording, path)
            uff.save(list(recording), scratch)
        elif suffix == ".wav":
            _write_wav(recording, path, scratch)
        else:
            save_tables([as_table(recording)], scratch)


def write_blocks(
    blocks: Iterable[FloatArray],
    path: PathLike,
    *,
    name: str,
    unit: str | None,
    rate_hz: float,
    count: int,
    comment: str = "",
    inputs: Iterable[PathLike] = (),
) -> None:
    """Write one evenly sampled channel of `count` samples that arrives block by block.

    Memory stays bounded, except for UFF58, whose library takes a signal whole. Only WAV has a
    place for the `comment`.
    """
    require_writable(path)
    suffix = Path(path).suffix.lower()
    if suffix in _UFF:
        if count > _LONGEST_UFF:
            raise InputError(f"cannot write {path}: UFF takes {_LONGEST_UFF:,} samples; write WAV")
        whole = Channel.uniform(name, np.concatenate(list(blocks)), rate_hz=rate_hz, unit=unit)
        write(Recording("", (whole,)), path, inputs=inputs)
        return
    with atomic_write(path, inputs=inputs) as scratch:
        if suffix == ".wav":
            from unshaken.formats.binary import audio

            audio.save(
                blocks,
                scratch,
                labels=[(name, unit)],
                rate_hz=rate_hz,
                count=count,
                comment=comment,
            )
        else:
            save_tables(_block_tables(blocks, name, unit, rate_hz), scratch)


def _block_tables(
    blocks: Iterable[FloatArray], name: str, unit: str | None, rate_hz: float
) -> Iterator[pl.DataFrame]:
    done = 0
    for block in blocks:
        part = Channel.uniform(name, block, rate_hz=rate_hz, unit=unit, start_s=done / rate_hz)
        yield as_table(Recording("", (part,)))
        done += len(block)


def _require_even(recording: Recording, path: PathLike) -> None:
    for channel in recording:
        if not channel.require_time().is_uniform:
            raise InputError(
                f"cannot write {path}: {channel.name!r} is not evenly sampled; write CSV or Parquet"
            )


def _write_wav(recording: Recording, path: PathLike, scratch: Path) -> None:
    from unshaken.formats.binary import audio

    _require_even(recording, path)
    if len({(base.count, base.start_s, base.step_s) for base in recording.time_bases}) > 1:
        raise InputError(f"cannot write {path}: WAV has one time base; write CSV, Parquet or UFF")
    first = recording.channels[0]
    blocks = (
        np.column_stack([channel.values[start : start + ROWS_AT_ONCE] for channel in recording])
        for start in range(0, len(first), ROWS_AT_ONCE)
    )
    labels = [(channel.name, channel.unit) for channel in recording]
    audio.save(blocks, scratch, labels=labels, rate_hz=first.rate_hz or 0, count=len(first))
