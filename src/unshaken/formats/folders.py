"""Finding the logs in a folder."""

import os
import re
from pathlib import Path

from unshaken.core.errors import InputError
from unshaken.core.files import PathLike
from unshaken.formats.catalogue import format_by_name

_NOT_A_LOG = re.compile(
    r"[.~].*|__MACOSX|__pycache__|findings\.(csv|parquet)"
    r"|(.*[-_. ])?(read_?me|licen[cs]es?|copying|notice|changelog|requirements)([-_.].*)?",
    re.IGNORECASE,
)


def is_recording_folder(path: PathLike) -> bool:
    """Whether a folder is itself one recording, as a ROS 2 bag is."""
    folder = Path(path)
    return (folder / "metadata.yaml").is_file() and any(
        file.name.endswith((".db3", ".mcap", ".zstd")) for file in folder.iterdir()
    )


def looks_like_log(name: str) -> bool:
    """Whether a file of this name, found in a folder or an archive, is worth reading."""
    return not _NOT_A_LOG.fullmatch(name) and format_by_name(name) is not None


def describes_logs(path: str) -> bool:
    """Whether a table in an export only describes the others, as phone apps' `meta/` does."""
    return bool(re.search(r"(?i)(^|/)meta( ?data)?\b", path))


def find_recordings(folder: PathLike) -> list[Path]:
    """The logs in a folder and below it, sorted. A ROS 2 bag's folder counts as one."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder")
    found: list[Path] = []
    for parent, folders, files in os.walk(folder):
        if is_recording_folder(parent):
            found.append(Path(parent))
            folders.clear()
        else:
            folders[:] = [name for name in folders if not _NOT_A_LOG.fullmatch(name)]
            found += (Path(parent, name) for name in files if looks_like_log(name))
    return sorted(found)
