"""The two ends of a file, which tell what it is and whether it is whole."""

from pathlib import Path

NOT_CLOSED = "the logger did not close this file, so its end may be missing"


def first_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def last_bytes(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - count, 0))
        return file.read()
