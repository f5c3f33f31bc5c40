"""Telling whether a file is the one that it was, or the one that another machine has."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

_SAMPLE_BYTES = 2**16


def stamp(path: Path) -> list[int] | None:
    """Changes whenever the content may have. None for what cannot be read twice, such as a pipe."""
    try:
        found = [file.stat() for file in _files(path)]
    except OSError:
        return None
    return [n for s in found for n in (s.st_size, s.st_ino, s.st_mtime_ns, s.st_ctime_ns)] or None


def size(path: Path) -> int:
    return sum((stamp(path) or [])[::4])


def digest(path: Path, *, quick: bool = False) -> str | None:
    """Of the content, or if `quick` of its length and its ends. None if it cannot be read."""
    whole = hashlib.sha256()
    try:
        if not (files := _files(path)):
            return None
        for file in files:
            whole.update(os.fsencode(file.relative_to(path)))
            with file.open("rb") as stream:
                if quick and (length := file.stat().st_size) > 2 * _SAMPLE_BYTES:
                    whole.update(b"%d" % length + stream.read(_SAMPLE_BYTES))
                    stream.seek(length - _SAMPLE_BYTES)
                whole.update(hashlib.file_digest(stream, "sha256").digest())
    except OSError:
        return None
    return whole.hexdigest()


def quick_digests(paths: Sequence[str]) -> list[str | None]:
    return [digest(Path(path), quick=True) for path in paths]


def _files(path: Path) -> list[Path]:
    """A log may be a folder, as a ROS 2 bag is."""
    return [
        file for file in (sorted(path.iterdir()) if path.is_dir() else [path]) if file.is_file()
    ]
