"""A recording as a table, and tables as CSV, TSV or Parquet."""

import gzip
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from unshaken.core.channel import Channel
from unshaken.core.files import spreadsheet_text
from unshaken.core.recording import Recording
from unshaken.core.timebase import TimeBase
from unshaken.formats.catalogue import plain_suffix
from unshaken.formats.tables.labels import split_label
from unshaken.formats.wording import unused

ROWS_AT_ONCE = 1 << 16
_TIME_LABEL = "time [s]"
_NANOSECONDS_A_DAY = 86400 * 10**9


def _label(channel: Channel) -> str:
    """`name [unit]`, or the nearest spelling that is read back as this name and unit."""
    name, unit = channel.name, channel.unit
    spellings = (name, f"{name} [{unit or ''}]", f"{name} {{{unit}}}")
    return next((text for text in spellings if split_label(text) == (name, unit)), spellings[1])


def as_table(recording: Recording) -> pl.DataFrame:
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


def save_tables(tables: Iterable[pl.DataFrame], path: Path) -> None:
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
        slices = (part for table in tables for part in table.iter_slices(ROWS_AT_ONCE))
        for position, part in enumerate(slices):
            text = part.rename(spreadsheet_text).write_csv(
                separator=separator,
                include_header=not position,
                # Without a time, a row of missing values would be an empty row, and passed over.
                null_value="" if part.columns[0] == _TIME_LABEL else "NaN",
            )
            file.write(text.encode())
