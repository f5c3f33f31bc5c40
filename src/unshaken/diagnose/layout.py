"""Which files of a folder are takes, and what their folders' names say of them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from unshaken.core.errors import InputError, warn
from unshaken.diagnose.conditions import is_healthy
from unshaken.diagnose.takes import ANYWHERE
from unshaken.formats.catalogue import format_by_name
from unshaken.formats.folders import looks_like_log
from unshaken.imaging.images import IMAGE_SUFFIXES

LAYOUT = "<condition>/<position>/<take>, such as healthy/front/1.wav"
_WITH_RUNS = 4
_UNREAD_PICTURES = (".heic", ".heif")


class Filed(NamedTuple):
    """A take's file, and the example that it stands for."""

    file: Path
    condition: str
    position: str
    run: str


def modality_of(file: Path) -> str:
    return "photo" if file.suffix.lower() in (*IMAGE_SUFFIXES, *_UNREAD_PICTURES) else "sound"


def files_in(folder: Path, depth: int = _WITH_RUNS + 1) -> list[Path]:
    """The logs and pictures in and below a folder, with `take 2` before `take 10`."""
    found = []
    for entry in _visible(folder):
        if entry.is_dir():
            found += files_in(entry, depth - 1) if depth > 1 else []
        elif modality_of(entry) == "photo" or looks_like_log(entry.name):
            found.append(entry)
    return found


def take_files(folder: Path) -> list[Path]:
    """`files_in`, less the notes, lists and nameplates that people keep beside their takes."""
    files, takes = files_in(folder), []
    with_audio = {file.parent for file in files if _is_audio(file)}
    above_takes = {above for file in files for above in file.parent.parents}
    for file in files:
        is_table = modality_of(file) == "sound" and not _is_audio(file)
        if file.suffix.lower() in _UNREAD_PICTURES:
            warn(f"{file} is left out; save it as JPEG")
        elif file.parent in above_takes and not _is_audio(file):
            if file.parent != folder:
                warn(f"{file} is left out, as it lies beside folders of takes")
        elif is_table and file.parent in with_audio:
            warn(f"{file} is left out, as it lies among sound files")
        else:
            takes.append(file)
    return takes


def filed(root: Path, files: Sequence[Path]) -> list[Filed]:
    """Read `[<run>/]<condition>/[<position>/]<take>` off the files that lie in a subfolder.

    `Front` under one condition and `front` under another are the same position.
    """
    conditions: dict[str, str] = {}
    positions: dict[str, str] = {}
    counts: Counter[tuple[str, ...]] = Counter()
    found = []
    for file in files:
        if not (folders := file.relative_to(root).parts[:-1]):
            continue
        *run, condition, position = folders if len(folders) > 1 else (*folders, ANYWHERE)
        names = _first_spelling(condition, conditions), _first_spelling(position, positions)
        counts[key := (*names, modality_of(file))] += 1
        found.append(Filed(file, *names, "/".join(run) or f"take {counts[key]}"))
    return found


def check_layout(root: Path, files: Sequence[Path]) -> None:
    """Refuse a layout that `filed` would misread, and name what it would leave out."""
    if (root / "machine.json").is_file():
        raise InputError(f"{root} is a machine of the phone app; name {root / 'examples'}")
    paths = [file.relative_to(root) for file in files]
    by_depth = {len(path.parts): root / path for path in paths}
    loose = by_depth.pop(1, None)
    if not by_depth:
        raise InputError(f"{loose} lies in no condition's folder; lay {root} out as {LAYOUT}")
    if len(by_depth) > 1:
        first, second, *_ = by_depth.values()
        raise InputError(f"{first} and {second} lie at different depths; use {LAYOUT}")
    ((depth, deep),) = by_depth.items()
    if depth > _WITH_RUNS:
        raise InputError(f"{deep} lies too deep; name one machine's folder, laid out as {LAYOUT}")
    _check_order(root, paths, condition_level=max(depth - 3, 0))
    for path in paths:
        if len(path.parts) == 1:
            warn(f"{root / path} is left out, as it lies in no condition's folder")
    used = {path.parts[0] for path in paths}
    for entry in _visible(root):
        if entry.is_dir() and entry.name not in used:
            warn(f"{entry} is left out, as it holds no takes to use")


def _check_order(root: Path, paths: Sequence[Path], condition_level: int) -> None:
    """`monday/healthy/1.wav` would teach a condition named monday."""
    healthy = {
        level: root.joinpath(*path.parts[: level + 1])
        for path in paths
        for level, name in enumerate(path.parts[:-1])
        if is_healthy(name)
    }
    if healthy and condition_level not in healthy:
        level, folder = min(healthy.items())
        raise InputError(
            f"{folder} is named like a condition, but lies where a "
            f"{'run' if level < condition_level else 'position'} belongs; "
            "use <condition>/<position>/<take> or <run>/<condition>/<position>/<take>"
        )


def _first_spelling(name: str, seen: dict[str, str]) -> str:
    # macOS stores an accent apart from its letter.
    name = unicodedata.normalize("NFC", name.strip())
    return seen.setdefault(name.casefold(), name)


def _is_audio(file: Path) -> bool:
    known = format_by_name(file.name)
    return known is not None and known.name.endswith("audio")


def _visible(folder: Path) -> Iterator[Path]:
    entries = sorted(folder.iterdir() if folder.is_dir() else (), key=_natural_order)
    return (entry for entry in entries if not entry.name.startswith((".", "__MACOSX")))


def _natural_order(entry: Path) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", entry.name)]
