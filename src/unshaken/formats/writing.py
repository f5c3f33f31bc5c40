"""Writing a recording so that `read`, and other programs, get the same back."""

import gzip
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from unshaken.core.arrays import FloatArray
from unshaken.core.channel import Channel
from unshaken.core.errors import InputError
from unshaken.core.files import PathLike, atomic_write, spreadsheet_text
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.formats.catalogue import plain_suffix
from unshaken.formats.tables.labels import split_label
from unshaken.formats.wording import unused

_UFF = (".uff", ".unv")
_SUFFIXES = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".txt", ".parquet", ".wav", *_UFF)
_TIME_LABEL = "time [s]"
_ROWS_AT_ONCE = 1 << 18
# pyuff builds the whole dataset as Python objects.
_LONGEST_UFF = 50_000_000
_NANOSECONDS_A_DAY = 86400 * 10**9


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
            import_module("unshaken.formats.binary.uff").save(list(recording), scratch)
        elif suffix == ".wav":
            _write_wav(recording, path, scratch)
        else:
            _write_tables([_table(recording)], scratch)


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
            import_module("unshaken.formats.binary.audio").save(
                blocks,
                scratch,
                labels=[(name, unit)],
                rate_hz=rate_hz,
                count=count,
                comment=comment,
            )
        else:
            _write_tables(_block_tables(blocks, name, unit, rate_hz), scratch)


def _block_tables(
    blocks: Iterable[FloatArray], name: str, unit: str | None, rate_hz: float
) -> Iterator[pl.DataFrame]:
    done = 0
    for block in blocks:
        part = Channel.uniform(name, block, rate_hz=rate_hz, unit=unit, start_s=done / rate_hz)
        yield _table(Recording("", (part,)))
        done += len(block)


def _label(channel: Channel) -> str:
    """`name [unit]`, or the nearest spelling that is read back as this name and unit."""
    name, unit = channel.name, channel.unit
    spellings = (name, f"{name} [{unit or ''}]", f"{name} {{{unit}}}")
    return next((text for text in spellings if split_label(text) == (name, unit)), spellings[1])


def _table(recording: Recording) -> pl.DataFrame:
    groups: dict[TimeBase | None, list[Channel]] = {}
    for channel in recording:
        groups.setdefault(channel.time, []).append(channel)
    if None in groups and len(groups) > 1:
        groups[None][0].require_time()
    # With a wall clock, the file's own origin would only cost digits.
    origin_s = recording.origin_s if recording.started_at is None else 0.0
    columns = []
    for position, (base, channels) in enumerate(groups.items()):
        if base is not None:
            name = f"time {position + 1} [s]" if position else _TIME_LABEL
            columns.append(pl.Series(name, np.round(base.seconds + origin_s, 12)))
        columns += (pl.Series(_label(c), c.values, nan_to_null=True) for c in channels)
    if recording.started_at is not None and recording.time_bases:
        columns.append(_clock(recording, recording.time_bases[0]))
    rows, taken = max(map(len, columns)), Counter[str]()
    return pl.DataFrame(
        [c.extend_constant(None, rows - len(c)).alias(unused(c.name, taken)) for c in columns]
    )


def _clock(recording: Recording, base: TimeBase) -> pl.Series:
    """The wall clock of the first time column's rows, as ISO 8601 text."""
    start = recording.started_at
    elapsed = pl.Series("clock", np.round(base.seconds * 1e6).astype(np.int64))
    if isinstance(start, datetime):
        local = pl.Series([start.replace(tzinfo=None)]).dt.epoch("us")[0]
        offset = start.isoformat(timespec="seconds")[19:]
        return (elapsed + local).cast(pl.Datetime("us")).dt.strftime(f"%FT%T%.6f{offset}")
    since_midnight = pl.Series([start]).to_physical()[0]
    clock = (elapsed * 1000 + since_midnight) % _NANOSECONDS_A_DAY
    return clock.cast(pl.Time).dt.strftime("%T%.6f")


def _write_tables(tables: Iterable[pl.DataFrame], path: Path) -> None:
    """Write tables with the same columns one below the other."""
    if path.suffix.lower() == ".parquet":
        with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
            parts: list[Path] = []
            for table in tables:
                parts.append(Path(folder, f"{len(parts)}.arrow"))
                table.write_ipc(parts[-1])
            pl.scan_ipc(parts, glob=False).sink_parquet(path)
        return
    separator = "\t" if plain_suffix(path.name) == ".tsv" else ","
    is_packed = path.suffix.lower() == ".gz"
    with path.open("wb") as raw, gzip.GzipFile("", "wb", 3, raw, 0) if is_packed else raw as file:
        slices = (part for table in tables for part in table.iter_slices(_ROWS_AT_ONCE))
        for position, part in enumerate(slices):
            text = part.rename(spreadsheet_text).write_csv(
                separator=separator,
                include_header=not position,
                # Without a time, a row of missing values would be an empty row, and passed over.
                null_value="" if part.columns[0] == _TIME_LABEL else "NaN",
            )
            file.write(text.encode())


def _require_even(recording: Recording, path: PathLike) -> None:
    for channel in recording:
        if not channel.require_time().is_uniform:
            raise InputError(
                f"cannot write {path}: {channel.name!r} is not evenly sampled; write CSV or Parquet"
            )


def _write_wav(recording: Recording, path: PathLike, scratch: Path) -> None:
    _require_even(recording, path)
    if len({(base.count, base.start_s, base.step_s) for base in recording.time_bases}) > 1:
        raise InputError(f"cannot write {path}: WAV has one time base; write CSV, Parquet or UFF")
    first = recording.channels[0]
    blocks = (
        np.column_stack([channel.values[start : start + _ROWS_AT_ONCE] for channel in recording])
        for start in range(0, len(first), _ROWS_AT_ONCE)
    )
    labels = [(channel.name, channel.unit) for channel in recording]
    import_module("unshaken.formats.binary.audio").save(
        blocks, scratch, labels=labels, rate_hz=first.rate_hz, count=len(first)
    )
