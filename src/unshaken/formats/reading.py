"""The one way in: a path gives a `Recording`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipInfo

from unshaken.core.files import PathLike
from unshaken.core.recording import Recording
from unshaken.core.wording import counted
from unshaken.formats import unpacking
from unshaken.formats.catalogue import (
    NEAR_MISSES,
    ROS,
    START_BYTES,
    TEXT,
    WORKBOOK,
    ZIP,
    Format,
    format_of,
    plain_suffix,
)
from unshaken.formats.draft import Draft
from unshaken.formats.ends import first_bytes
from unshaken.formats.folders import find_recordings, is_recording_folder
from unshaken.formats.library import library_failures
from unshaken.formats.options import Options, as_patterns, as_units

# A zip archive of gzipped logs is read; nothing deeper.
_DEEPEST_PACKING = 2


def read(
    path: PathLike,
    *,
    time: str | None = None,
    time_unit: str | None = None,
    rate_hz: float | None = None,
    units: str | Mapping[str, str] | None = None,
    channels: str | Iterable[str] | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    dbc: PathLike | Iterable[PathLike] | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    table: int | None = None,
) -> Recording:
    """Read a log of any supported format; `-` is standard input. Nothing is resampled or filled.

    The options override what is found in the file:

    - `time` names the time column and `time_unit` its unit; `rate_hz` spaces the samples evenly.
    - `units` maps name patterns to units. A single unit is for all channels that lack one.
    - `channels` are name patterns with `*` and `?`; the other channels are not loaded.
    - `start_s` and `end_s` crop, in seconds from the first sample.
    - `dbc` is the database, or several, that decodes a CAN log.
    - `date_order` (`dmy`, `mdy`, `ymd`) and `decimal` (`.` or `,`) settle what text leaves open.
    - `sheet` picks a spreadsheet's sheet and `table` one of several tables, counted from 1.
    """
    databases = [dbc] if isinstance(dbc, str | os.PathLike) else dbc or ()
    options = Options(
        time=time,
        time_unit=time_unit,
        rate_hz=rate_hz,
        units=as_units(units),
        channels=as_patterns(channels),
        end_s=end_s,
        dbc=tuple(map(Path, databases)),
        date_order=date_order,
        decimal=decimal,
        sheet=sheet,
        table=table,
    )
    draft = Draft("standard input" if str(path) == "-" else os.fspath(path), options)
    try:
        _load_any(Path(path), draft)
    except OSError as error:
        raise draft.error((error.strerror or str(error)).lower()) from error
    recording = draft.finish()
    return recording if start_s is None and end_s is None else recording.crop(start_s, end_s)


def _load_any(path: Path, draft: Draft) -> None:
    if str(path) == "-" or path.is_fifo():
        with _scratch() as scratch:
            _load_file(unpacking.save_stream(path, scratch, draft), "", draft)
    elif path.is_dir():
        if not is_recording_folder(path):
            logs = len(find_recordings(path))
            raise draft.error(
                f"a folder with {counted(logs, 'log')}; name one"
                if logs
                else "no logs in this folder"
            )
        _run(ROS, path, draft)
    elif path.exists() and not path.is_file():
        raise draft.error("not a regular file")
    else:
        _load_file(path, path.name, draft)


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="unshaken-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _load_file(path: Path, name: str, draft: Draft, depth: int = 0) -> None:
    """`name` is the file's own, which a copy in a scratch folder has lost."""
    if not (start := first_bytes(path, START_BYTES)):
        raise draft.error("the file is empty")
    known = format_of(start, name)
    if known is TEXT and (advice := NEAR_MISSES.get(plain_suffix(name))):
        raise draft.error(advice)
    if not (known is ZIP or unpacking.is_compressed(start)):
        _run(known, path, draft)
    elif depth >= _DEEPEST_PACKING:
        raise draft.error("packed more than twice over; unpack it first")
    elif known is ZIP and start.startswith(b"PK"):
        _load_zip(path, draft, depth)
    else:
        with _scratch() as scratch:
            unpacked = unpacking.decompress(path, start, scratch / "unpacked", draft)
            _load_file(unpacked, name, draft, depth + 1)


def _load_zip(path: Path, draft: Draft, depth: int) -> None:
    with unpacking.open_zip(path, draft) as archive, _scratch() as scratch:
        if any(re.match(r"xl/workbook\.|content\.xml", name) for name in archive.namelist()):
            _run(WORKBOOK, path, draft)
            return

        def load_member(member: ZipInfo) -> None:
            with TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
                unpacked = unpacking.extract(archive, member, Path(folder, "member"), draft)
                draft.is_cut_off = False
                _load_file(unpacked, member.filename, draft, depth + 1)

        members = unpacking.logs_in_zip(archive, draft)
        draft.add_parts(members, load_member, first_is_plain=len(members) == 1)


def _run(known: Format, path: Path, draft: Draft) -> None:
    load = import_module(f"unshaken.formats.{known.module}").load
    if draft.options.time and not known.takes_time:
        draft.warn(f"--time has no effect on {known.name}, which says itself what its time is")
    if known is TEXT:
        load(path, draft)
    else:
        with library_failures(known.name, draft):
            load(path, draft)
