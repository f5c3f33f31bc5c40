"""Writing files so that nothing is ever lost."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from unshaken.core.errors import InputError, UnshakenError

PathLike = str | os.PathLike[str]


def refuse_to_replace(target: PathLike, inputs: Iterable[PathLike]) -> None:
    """Stop if `target` cannot be a file or is one of `inputs`. Call it before long work, too."""
    path = Path(target).resolve()
    if path.is_dir():
        raise InputError(f"{target} is a folder; name a file to write")
    existing = next(parent for parent in path.parents if parent.exists())
    if not existing.is_dir():
        raise InputError(f"cannot write {target}: {existing.name} is a file, not a folder")
    if not os.access(existing, os.W_OK):
        raise InputError(f"cannot write {target}: the folder {existing} is read-only")
    if path.exists() and any(Path(other).exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{target} is also an input and will not be replaced; write elsewhere")
    if path.exists() and not path.is_file():
        raise InputError(f"{target} is not a regular file; name a file to write")


@contextmanager
def atomic_write(target: PathLike, *, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a scratch path with the target's suffix, which becomes `target` only on success."""
    refuse_to_replace(target, inputs)
    path = Path(target).resolve()
    scratch = path.with_name(f".partial-{secrets.token_hex(4)}{''.join(path.suffixes[-2:])}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        try:
            yield scratch
            if path.exists():
                shutil.copymode(path, scratch)  # a private file stays private
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise UnshakenError(f"cannot write {target}: {error.strerror or error}") from error


def write_text(target: PathLike, text: str, *, inputs: Iterable[PathLike] = ()) -> None:
    """Write UTF-8 text atomically."""
    with atomic_write(target, inputs=inputs) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def spreadsheet_text(text: str) -> str:
    """Keep a user's text from being run as a formula when a CSV is opened in a spreadsheet."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
