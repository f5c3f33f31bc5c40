"""Compressed files, zip archives and standard input, as plain files in a scratch folder."""

import bz2
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from unshaken.formats.folders import describes_logs, looks_like_log
from unshaken.formats.limits import MAX_ARCHIVE_MEMBERS, max_bytes, max_unpacked, size_text
from unshaken.formats.notes import Notes

_BLOCK = 1 << 18
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"\x1f\x8b": lambda: zlib.decompressobj(wbits=31),
    b"BZh91AY": bz2.BZ2Decompressor,
    b"\xfd7zXZ": lzma.LZMADecompressor,
}


def _save(blocks: Iterator[bytes], target: Path, limit: int, notes: Notes) -> Path:
    with target.open("wb") as file:
        for block in blocks:
            if file.tell() + len(block) > limit:
                raise notes.error(f"it unpacks to more than its limit of {size_text(limit)}")
            file.write(block)
    return target


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(_BLOCK), b"")


def save_stream(path: Path, scratch: Path, notes: Notes) -> Path:
    """Copy standard input (`-`) or a pipe, since most formats need to seek."""
    if str(path) == "-":
        return _save(_blocks(sys.stdin.buffer), scratch / "input", max_bytes(), notes)
    with path.open("rb") as pipe:
        return _save(_blocks(pipe), scratch / "input", max_bytes(), notes)


def is_compressed(start: bytes) -> bool:
    return start.startswith(tuple(_DECOMPRESSORS))


def decompress(path: Path, start: bytes, target: Path, notes: Notes) -> Path:
    """Unpack gzip, bzip2 or xz as far as the stream goes."""
    mark = next(filter(start.startswith, _DECOMPRESSORS))
    with path.open("rb") as file:
        blocks = _unpacked_blocks(file, mark, notes)
        return _save(blocks, target, max_unpacked(path.stat().st_size), notes)


def _unpacked_blocks(file: IO[bytes], mark: bytes, notes: Notes) -> Iterator[bytes]:
    stream, packed, done = _DECOMPRESSORS[mark](), b"", 0
    while True:
        try:
            block = stream.decompress(packed, _BLOCK)
        except (zlib.error, lzma.LZMAError, OSError) as error:
            # A wrong checksum comes at the end, so none of what came before can be trusted.
            raise notes.error(f"its compressed data are damaged ({error})") from error
        done += len(block)
        yield block
        packed = getattr(stream, "unconsumed_tail", b"")
        if stream.eof:
            # Loggers that append write one stream after another.
            packed = stream.unused_data + file.read(len(mark))
            if not packed.startswith(mark):
                return
            stream = _DECOMPRESSORS[mark]()
        elif not block and not (packed := packed or file.read(_BLOCK)):
            notes.is_cut_off = True
            notes.warn(f"cut off: the compressed data end early, after {done:,} bytes")
            return


def open_zip(path: Path, notes: Notes) -> zipfile.ZipFile:
    """Open an archive or workbook, unless its directory promises more than the limits allow."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
        raise notes.error("a zip archive or workbook that is cut off or damaged") from error
    members, limit = archive.infolist(), max_unpacked(path.stat().st_size)
    if (size := sum(member.file_size for member in members)) > limit:
        archive.close()
        raise notes.error(f"it unpacks to {size_text(size)}; its limit is {size_text(limit)}")
    return archive


def logs_in_zip(archive: zipfile.ZipFile, notes: Notes) -> dict[str, zipfile.ZipInfo]:
    """The members that may be logs, by their paths without suffix and shared folders."""
    members = {}
    for member in archive.infolist():
        path = PurePosixPath(member.filename)
        if member.is_dir() or "__MACOSX" in path.parts:
            continue
        if looks_like_log(path.name) and not describes_logs(member.filename):
            members[path] = member
        else:
            notes.skip(member.filename, "not logs")
    if not 0 < len(members) <= MAX_ARCHIVE_MEMBERS:
        raise notes.error(
            f"the archive holds {len(members):,} logs; from 1 to {MAX_ARCHIVE_MEMBERS:,} are read"
        )
    for unique in (lambda path: path.stem, lambda path: str(path.with_suffix(""))):
        if len(set(map(unique, members))) == len(members):
            return {unique(path): members[path] for path in sorted(members)}
    return {str(path): members[path] for path in sorted(members)}


def extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path, notes: Notes) -> Path:
    """Unpack one member to `target`; its own name never becomes a path."""
    try:
        with archive.open(member) as file:
            return _save(_blocks(file), target, member.file_size, notes)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise notes.error(f"cannot unpack {member.filename!r}: {error}") from error
