"""A take that a phone sends: checked before it is kept."""

import secrets
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from unshaken.core.errors import InputError
from unshaken.core.files import atomic_write
from unshaken.diagnose.folders import read_take
from unshaken.diagnose.takes import Photo, Take
from unshaken.formats import read
from unshaken.imaging.images import IMAGE_SUFFIXES, encode_image
from unshaken.phone.stored import store

MAX_UPLOAD_BYTES = 32 * 2**20
MAX_SECONDS = 60
_SOUND_SUFFIXES = (".wav", ".flac", ".m4a", ".mp3", ".ogg", ".aac", ".3gp", ".webm", ".csv")


@dataclass(frozen=True)
class Upload:
    """`settings` are what the browser says of its microphone, kept to explain odd takes."""

    take: Take
    content: bytes
    suffix: str
    settings: Mapping[str, Any]

    @classmethod
    def received(cls, content: bytes, name: str, settings: Mapping[str, Any]) -> "Upload":
        """Only the suffix of `name` is used."""
        suffix = Path(name).suffix.lower()
        if suffix not in (*_SOUND_SUFFIXES, *IMAGE_SUFFIXES):
            raise InputError(f"send a JPEG or PNG picture, or one of {' '.join(_SOUND_SUFFIXES)}")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"upload{suffix}")
            path.write_bytes(content)
            try:
                take = read_take(path, read=partial(read, end_s=MAX_SECONDS + 1))
            except InputError as error:
                raise InputError(str(error).replace(str(path), "this take")) from error
        take = replace(take, source="this take")
        if isinstance(take, Photo):
            # Saved anew, it also loses the phone's record of where and when it was taken.
            return cls(take, encode_image(take.pixels, quality=95), ".jpg", settings)
        if take.seconds > MAX_SECONDS:
            raise InputError(f"this take is over {MAX_SECONDS} s long; five seconds are enough")
        return cls(take, content, suffix, settings)

    def keep_in(self, folder: Path) -> None:
        path = folder / f"{new_stamp()}{self.suffix}"
        with atomic_write(path) as scratch:
            scratch.write_bytes(self.content)
            # Within the block, or a take that is reported as lost would be learnt at a restart.
            if self.settings:
                store(path.with_suffix(".json"), {"microphone": self.settings})


def new_stamp() -> str:
    """A name that sorts by time and is never given twice."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}"
