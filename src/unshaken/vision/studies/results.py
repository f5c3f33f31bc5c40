"""A study's evidence, judged by a criterion."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError, require_choice
from unshaken.core.files import PathLike
from unshaken.core.plain import NOT_IN_JSON
from unshaken.vision.reliability.curve import (
    CURVE_POINTS,
    Criterion,
    Curve,
    Limit,
    first_crossing,
    status_of,
)
from unshaken.vision.reliability.resampled import (
    Resamples,
    between_levels,
    resampled_curve,
    retained_shares,
)
from unshaken.vision.studies.evidence import SIZES, Evidence, Scores

if TYPE_CHECKING:
    import polars as pl

    from unshaken.vision.studies.examples import Example

# With fewer objects, or less accuracy to lose, a class's share kept is mostly chance.
_LEAST_OBJECTS, _LEAST_RATED = 5, 0.05


@dataclass(frozen=True)
class Level:
    """One level, over all images and over each disjoint sample set.

    `retained` is `map` over its value at rest. `displacement_px` is the shift that was taken
    out so that the labels fit. Pixels are those of an image as wide as the study's median.
    """

    level: float
    blur_px: float
    displacement_px: float
    map: float
    retained: float
    discrepancy: float
    map_of_sets: FloatArray
    discrepancy_of_sets: FloatArray


@dataclass(frozen=True)
class Part:
    """A class or an object size, and the level at which it alone falls under the threshold."""

    name: str
    objects: int
    rated: float
    fails_at: float | None
    retained: FloatArray


@dataclass(frozen=True)
class DetectorResult:
    """`classes` and `sizes` list the first to fail first."""

    name: str
    levels: tuple[Level, ...]
    limit: Limit
    limit_blur_px: float | None
    classes: tuple[Part, ...]
    sizes: tuple[Part, ...]
    curve: Curve = field(metadata=NOT_IN_JSON, repr=False)


@dataclass(frozen=True)
class Study:
    """`levels` and `limit` are the first detector's.

    Reliability is the chance that `set_size` scenes like these keep the threshold's share of
    their own mAP at rest.
    """

    source: str
    quantity: str
    unit: str
    images: int
    set_size: int
    image_width_px: float
    criterion: Criterion
    levels: tuple[Level, ...]
    limit: Limit
    detectors: tuple[DetectorResult, ...]
    notes: tuple[str, ...]
    evidence: Evidence = field(metadata=NOT_IN_JSON, repr=False)
    examples: tuple["Example", ...] = field(default=(), metadata=NOT_IN_JSON, repr=False)

    @classmethod
    def of(cls, evidence: Evidence, criterion: Criterion | None = None) -> "Study":
        criterion = require_share_of_map(criterion)
        detectors = tuple(_judged(evidence, scores, criterion) for scores in evidence.scores)
        return cls(
            evidence.source,
            evidence.quantity,
            evidence.unit,
            evidence.images,
            evidence.set_size,
            evidence.image_width_px,
            criterion,
            detectors[0].levels,
            detectors[0].limit,
            detectors,
            evidence.notes,
            evidence,
        )

    @classmethod
    def load(cls, path: PathLike, criterion: Criterion | None = None) -> "Study":
        """Judge a saved study by any criterion. It needs neither the images nor a network."""
        return cls.of(Evidence.load(path), criterion)

    def save(self, path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
        self.evidence.save(path, inputs=inputs)

    def judged_by(self, criterion: Criterion) -> "Study":
        return replace(Study.of(self.evidence, criterion), examples=self.examples)

    def with_notes(self, notes: Iterable[str]) -> "Study":
        every = (*self.notes, *notes)
        return replace(self, notes=every, evidence=replace(self.evidence, notes=every))

    def detector(self, name: str | None = None) -> DetectorResult:
        """By name, or the first."""
        named = {detector.name: detector for detector in self.detectors}
        require_choice("the detector", name or self.detectors[0].name, named)
        return named[name or self.detectors[0].name]

    def table(self, detector: str | None = None) -> "pl.DataFrame":
        """One row per disjoint sample set and level, as `fit` takes it."""
        import polars as pl

        levels = self.detector(detector).levels
        rows = [
            (own + 1, level.level, level.discrepancy_of_sets[own], level.map_of_sets[own])
            for own in range(len(levels[0].map_of_sets))
            for level in levels
        ]
        table = pl.DataFrame(rows, ["set", "level", "discrepancy", "performance"], orient="row")
        return table.fill_nan(None)


def require_share_of_map(criterion: Criterion | None) -> Criterion:
    if criterion and (criterion.absolute or criterion.threshold > 1):
        raise InputError("a study's threshold is the share of mAP to keep, such as 0.6")
    return criterion or Criterion()


def _judged(evidence: Evidence, scores: Scores, criterion: Criterion) -> DetectorResult:
    levels, retained = evidence.levels, retained_shares(scores.overall)
    sets, studies = map(retained_shares, (scores.of_drawn_sets, scores.of_drawn_studies))
    drawn = Resamples(sets, studies, evidence.set_size, evidence.images)
    curve = resampled_curve(levels, retained, drawn, criterion)
    level, low, high = curve.limit(criterion.reliability)

    def at(place: float | None, values: FloatArray) -> float | None:
        if place is None or not np.isfinite(values).all():
            return None
        return float(between_levels(levels, values, np.array(place)))

    distance, nearest, farthest = (at(place, evidence.discrepancy) for place in (level, low, high))
    columns = (
        *(v.tolist() for v in (levels, evidence.blur_px, evidence.displacement_px, scores.overall)),
        *(retained.tolist(), evidence.discrepancy.tolist()),
        *(scores.of_sets.T, evidence.discrepancy_of_sets.T),
    )
    first_size = len(evidence.part_names) - len(SIZES)
    return DetectorResult(
        scores.name,
        tuple(Level(*row) for row in zip(*columns, strict=True)),
        Limit(
            level, (low, high), distance, (nearest, farthest), float(levels[-1]), status_of(level)
        ),
        at(level, evidence.blur_px),
        _parts(evidence, scores, criterion, slice(first_size)),
        _parts(evidence, scores, criterion, slice(first_size, None)),
        curve,
    )


def _parts(
    evidence: Evidence, scores: Scores, criterion: Criterion, which: slice
) -> tuple[Part, ...]:
    x, parts = np.linspace(0, evidence.levels[-1], CURVE_POINTS), []
    columns = evidence.part_names[which], evidence.part_objects[which], scores.of_parts[which]
    for name, objects, precision in zip(*columns, strict=True):
        if objects >= _LEAST_OBJECTS and precision[0] >= _LEAST_RATED:
            retained = retained_shares(precision)
            margin = between_levels(evidence.levels, retained, x) - criterion.threshold
            parts.append(
                Part(name, objects, float(precision[0]), first_crossing(x, margin), retained)
            )
    return tuple(sorted(parts, key=lambda part: (part.fails_at or np.inf, part.retained[-1])))
