"""WAV, FLAC and their kin, through soundfile."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError
from unshaken.core.wording import duration
from unshaken.formats.draft import Draft

_SOFTWARE = "unshaken"
# libsndfile reads what there is of a short file, and tells of it only in its log.
_SHORT_DATA = re.compile(r"(?:data|SSND) : (\d+) \(should be (\d+)\)")
_UNKNOWN_LENGTH = 0x7FFF_FFFF
_BLOCK_FRAMES = 1 << 15
# Single precision holds these exactly, and halves what is copied.
_SHORT_TYPES = ("PCM_16", "PCM_24", "FLOAT")
_LARGEST_WAV_BYTES = 2**32 - 2**16


def load(path: Path, draft: Draft) -> None:
    with path.open("rb") as raw, soundfile.SoundFile(raw.fileno(), closefd=False) as file:
        labels = _stored_labels(file) or [(f"channel {n + 1}", None) for n in range(file.channels)]
        wanted = [index for index, (name, _) in enumerate(labels) if draft.wants(name)]
        frames = min(file.frames, draft.options.samples_needed(file.samplerate))
        draft.require_room(frames * len(wanted))
        values = _read(file, wanted, int(frames))
        # The length of an MP3 file is only an estimate.
        if file.format != "MP3" and not values.shape[1] == frames < file.frames:
            _tell_if_short(file, values.shape[1], draft)
        if file.subtype not in ("FLOAT", "DOUBLE"):
            draft.assume("Values are shares of full scale, from -1 to 1.")
        base = draft.timeline.uniform("time", values.shape[1], file.samplerate)
    for index, row in zip(wanted, values, strict=True):
        draft.add(labels[index][0], row, labels[index][1], base)


def _read(file: soundfile.SoundFile, wanted: list[int], frames: int) -> FloatArray:
    """One row per wanted channel, as far as the file can be decoded."""
    # soundfile seeks after each read, and an MP3 decoder that has sought drops a few frames.
    size = frames if file.format == "MP3" else _BLOCK_FRAMES
    values = np.empty((len(wanted), frames))
    block = np.empty((size, file.channels), np.float32 if file.subtype in _SHORT_TYPES else float)
    is_mono, done = file.channels == len(wanted) == 1, 0
    with suppress(soundfile.LibsndfileError):
        while done < frames:
            target = values[:, done : done + size]
            count = len(file.read(out=target[0] if is_mono else block[: target.shape[1]]))
            for row, index in enumerate([] if is_mono else wanted):
                target[row, :count] = block[:count, index]
            if not count:
                break
            done += count
    return values[:, :done]


def _tell_if_short(file: soundfile.SoundFile, frames: int, draft: Draft) -> None:
    stated = float(file.frames)
    if short := _SHORT_DATA.search(file.extra_info):
        promised, present = map(int, short.groups())
        stated *= promised / max(present, 1) if promised < _UNKNOWN_LENGTH else 1
    if not frames:
        raise draft.error(
            "no samples can be read; the recorder may have lost power before closing it"
        )
    if stated >= frames + 1:
        there, whole = duration(frames / file.samplerate), duration(stated / file.samplerate)
        draft.warn(
            f"cut off: {there} of {whole} can be read; {int(stated) - frames:,} samples are missing"
        )


def _stored_labels(file: soundfile.SoundFile) -> list[tuple[str, str | None]] | None:
    if file.software.startswith(_SOFTWARE):
        with suppress(ValueError, TypeError):
            labels = [(str(name), unit and str(unit)) for name, unit in json.loads(file.title)]
            return labels if len(labels) == file.channels else None
    return None


def save(
    blocks: Iterable[FloatArray],
    path: Path,
    *,
    labels: Sequence[tuple[str, str | None]],
    rate_hz: float,
    count: int,
    comment: str = "",
) -> None:
    """Write 32-bit floats, unscaled, with the names and units as the title."""
    if abs(rate_hz - round(rate_hz)) > 1e-6 * rate_hz:
        raise InputError(
            f"WAV holds only whole rates, not {rate_hz:g} Hz; write CSV or UFF instead"
        )
    container = "RF64" if 4 * count * len(labels) > _LARGEST_WAV_BYTES else "WAV"
    try:
        with soundfile.SoundFile(
            path, "w", round(rate_hz), len(labels), "FLOAT", format=container
        ) as file:
            file.software, file.title = _SOFTWARE, json.dumps(labels)
            if comment:
                file.comment = comment
            for block in blocks:
                file.write(block)
    except soundfile.LibsndfileError as error:
        raise OSError(f"the disk may be full ({error.error_string})") from error
