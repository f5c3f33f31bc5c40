"""What a study measured, before any threshold is applied, and its file."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.files import PathLike
from unshaken.models.file import ModelFile, load_model, save_model

STUDY_FILE = "study.zip"
SIZES = ("small", "medium", "large")
_JOB, _FORMAT_VERSION = "vision", 1


@dataclass(frozen=True, eq=False)
class Scores:
    """One detector's mAP. The last axis of every array is the level.

    `of_sets` is over the disjoint sample sets; `of_drawn_sets` and `of_drawn_studies` are over
    resamples. `of_parts` has the AP of each class, then of each object size.
    """

    name: str
    overall: FloatArray
    of_sets: FloatArray
    of_drawn_sets: FloatArray
    of_drawn_studies: FloatArray
    of_parts: FloatArray


@dataclass(frozen=True, eq=False)
class Evidence:
    """Levels rise from 0. Distances are NaN without an encoder, and pixels where unknown."""

    source: str
    quantity: str
    unit: str
    description: str
    images: int
    set_size: int
    image_width_px: float
    part_names: tuple[str, ...]
    part_objects: tuple[int, ...]
    notes: tuple[str, ...]
    levels: FloatArray
    blur_px: FloatArray
    displacement_px: FloatArray
    discrepancy: FloatArray
    discrepancy_of_sets: FloatArray
    scores: tuple[Scores, ...]

    def save(self, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
        arrays = _arrays(self, "")
        for position, scores in enumerate(self.scores):
            arrays |= _arrays(scores, f"{position}/")
        settings = {name: value for name, value in vars(self).items() if name not in arrays}
        settings["scores"] = [scores.name for scores in self.scores]
        save_model(path, ModelFile(_JOB, _FORMAT_VERSION, settings, arrays), inputs=inputs)

    @classmethod
    def load(cls, path: PathLike) -> "Evidence":
        """From a study's file, or from the folder that holds it."""
        return load_model(
            study_file(path),
            _rebuilt,
            job=_JOB,
            newest_version=_FORMAT_VERSION,
            made_by="vision study",
        )


def study_file(path: PathLike) -> Path:
    return Path(path, STUDY_FILE) if Path(path).is_dir() else Path(path)


def _arrays(record: Evidence | Scores, prefix: str) -> dict[str, FloatArray]:
    return {prefix + name: v for name, v in vars(record).items() if isinstance(v, np.ndarray)}


def _rebuilt(file: ModelFile) -> Evidence:
    levels = file.arrays["levels"]
    if not (levels[0] == 0 < levels[1] and (np.diff(levels) > 0).all()):
        raise ValueError("the levels do not rise from 0")
    if any(array.shape[-1] != len(levels) for array in file.arrays.values()):
        raise ValueError("an array does not fit the levels")
    stored: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in {**file.settings, **file.arrays}.items()
    }
    stored["scores"] = tuple(
        Scores(name, *(stored[f"{position}/{field.name}"] for field in fields(Scores)[1:]))
        for position, name in enumerate(stored["scores"])
    )
    evidence = Evidence(**{field.name: stored[field.name] for field in fields(Evidence)})
    parts = {len(evidence.part_names), len(evidence.part_objects)}
    sound = all(
        np.isfinite(scores.overall).all() and parts == {len(scores.of_parts)}
        for scores in evidence.scores
    )
    if not (sound and evidence.scores and min(evidence.images, evidence.set_size) >= 2):
        raise ValueError("a count or a score is impossible")
    return evidence
