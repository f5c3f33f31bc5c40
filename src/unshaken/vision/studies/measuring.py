"""Measuring levels on a fixed set of images, each with the same resamples."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError
from unshaken.vision.detectors.detections import Detections
from unshaken.vision.labels.dataset import Dataset
from unshaken.vision.reliability.frechet import frechet_distance
from unshaken.vision.reliability.resampled import draw_weights
from unshaken.vision.studies.evidence import SIZES, Evidence, Scores
from unshaken.vision.studies.matches import match
from unshaken.vision.studies.observer import Observation, Observer

_PAPER_SETS, _LEAST_PER_SET = 10, 10


@dataclass(frozen=True)
class _Measured:
    movement: tuple[float, float]
    discrepancies: FloatArray
    scores: list[Scores]


class Bench:
    """Collects levels over `dataset`; the first must be 0."""

    def __init__(self, dataset: Dataset, observer: Observer, *, set_size: int, seed: int) -> None:
        self.dataset, self._observer, self._set_size = dataset, observer, set_size
        count, rng = len(dataset.scenes), np.random.default_rng(seed)
        sets = min(max(count // _LEAST_PER_SET, 1), _PAPER_SETS)
        # The first row is all images, the others are the disjoint sample sets.
        dealt = np.arange(count) % sets == np.arange(sets)[:, None]
        self._groups = np.vstack([np.ones(count), dealt])
        self._drawn_studies = draw_weights(count, count, rng)
        self._drawn_sets = None if set_size == count else draw_weights(count, set_size, rng)
        self._measured: dict[float, _Measured] = {}
        self._features_at_rest: FloatArray | None = None
        self._part_objects: tuple[int, ...] = ()

    @property
    def levels(self) -> list[float]:
        return sorted(self._measured)

    def measure(self, level: float, progress: Callable[[float], None]) -> None:
        scenes, seen = self.dataset.scenes, []
        for position, scene in enumerate(scenes):
            progress(position / len(scenes))
            seen.append(self._observer.observe(scene, level))
        scores = []
        for position, detector in enumerate(self._observer.detectors):
            found = [observation.detections[position] for observation in seen]
            scores.append(self._score(detector.name, found))
            if level == 0 and scores[-1].overall == 0:
                raise InputError(self._why_nothing_is_found(detector.name, found))
        movement = self._observer.frames.movement(scenes, level, self.dataset.image_width_px)
        self._measured[level] = _Measured(movement, self._discrepancies(seen), scores)

    def evidence(self) -> Evidence:
        frames, measured = self._observer.frames, [self._measured[level] for level in self.levels]
        blur_px, displacement_px = np.transpose([each.movement for each in measured])
        discrepancies = np.transpose([each.discrepancies for each in measured])
        return Evidence(
            source=self.dataset.source,
            quantity=frames.quantity,
            unit=frames.unit,
            description=frames.description,
            images=len(self.dataset.scenes),
            set_size=self._set_size,
            image_width_px=self.dataset.image_width_px,
            part_names=(*self.dataset.class_names, *SIZES),
            part_objects=self._part_objects,
            notes=(),
            levels=np.array(self.levels),
            blur_px=blur_px,
            displacement_px=displacement_px,
            discrepancy=discrepancies[0],
            discrepancy_of_sets=discrepancies[1:],
            scores=tuple(map(_side_by_side, zip(*(each.scores for each in measured), strict=True))),
        )

    def _score(self, name: str, found: Sequence[Detections]) -> Scores:
        matches, *by_size = match(self.dataset, found)
        everything = self._groups[:1]
        counts = [*matches.objects.sum(axis=0), *(size.objects.sum() for size in by_size)]
        self._part_objects = tuple(map(int, counts))
        groups = matches.mean_precision(self._groups)
        studies = matches.mean_precision(self._drawn_studies)
        sets = studies if self._drawn_sets is None else matches.mean_precision(self._drawn_sets)
        sizes = [size.mean_precision(everything)[0] for size in by_size]
        parts = np.r_[matches.precisions(everything)[0], sizes]
        return Scores(name, groups[0], groups[1:], sets, studies, parts)

    def _discrepancies(self, seen: Sequence[Observation]) -> FloatArray:
        if self._observer.encoder is None:
            return np.full(len(self._groups), np.nan)
        features = np.array([observation.features for observation in seen])
        if self._features_at_rest is None:
            self._features_at_rest = features
            return np.zeros(len(self._groups))
        at_rest = self._features_at_rest
        return np.array([frechet_distance(at_rest[own], features[own]) for own in self._groups > 0])

    def _why_nothing_is_found(self, name: str, found: Sequence[Detections]) -> str:
        said = Counter(label for detections in found for label in detections.labels)
        if not said:
            return f"{name} finds nothing even at rest"
        return (
            f"{name} finds none of the objects even at rest. It says "
            f"{', '.join(str(label) for label, _ in said.most_common(3))}, and the labels have "
            f"{', '.join(self.dataset.class_names[:3])}; check the class names (--classes), "
            "and that boxes are left, top, right, bottom in pixels"
        )


def _side_by_side(levels: Sequence[Scores]) -> Scores:
    arrays = ([getattr(scores, field.name) for scores in levels] for field in fields(Scores)[1:])
    return Scores(levels[0].name, *(np.stack(array, axis=-1) for array in arrays))
