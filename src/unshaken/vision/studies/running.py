"""`study`: labelled images and a detector in, a limit out."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from unshaken.core.errors import InputError, require_positive
from unshaken.core.files import PathLike
from unshaken.core.progress import Progress, no_progress
from unshaken.core.wording import amount
from unshaken.imaging.encoder import INCEPTION, Encoder
from unshaken.vision.detectors.detections import Detector
from unshaken.vision.detectors.loading import DETR, CallableDetector, DetectorSource, load_detector
from unshaken.vision.labels.dataset import Dataset
from unshaken.vision.reliability.curve import Criterion
from unshaken.vision.studies.cache import Cache, default_folder
from unshaken.vision.studies.examples import examples
from unshaken.vision.studies.measuring import Bench
from unshaken.vision.studies.observer import FeatureEncoder, Observer
from unshaken.vision.studies.planning import Ladder, is_settled
from unshaken.vision.studies.results import Study, require_share_of_map
from unshaken.vision.studies.sweeps import Frames, Sweep

SET_SIZE, TOLERANCE = 100, 0.1
MOST_LEVELS = 200
# With fewer, the limit came out over 3% too high in simulation.
_FEW_IMAGES = 40
_USUAL_LEVELS = 5


def study(
    dataset: Dataset,
    detectors: DetectorSource | Sequence[DetectorSource] = DETR,
    *,
    sweep: Frames | None = None,
    levels: Sequence[float] | None = None,
    criterion: Criterion | None = None,
    set_size: int = SET_SIZE,
    tolerance: float = TOLERANCE,
    most_images: int | None = None,
    encoder: str | FeatureEncoder | None = INCEPTION,
    precision: str = "auto",
    cache: PathLike | bool = True,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Study:
    """Find how much vibration each detector stands. The default sweep is blur in pixels.

    Without `levels` it homes in on the limit, and doubles the images it uses until the
    interval's half width is within `tolerance` of the limit. With them it uses all images.
    `encoder=None` leaves out the Fréchet distance. `cache` is a folder, or False for none.

    >>> result = study(read_labels("annotations.json", "images"), "model.onnx")
    >>> result.limit.level, result.limit.level_interval
    """
    require_positive("tolerance", tolerance)
    if set_size < 2 or (most_images is not None and most_images < 2) or seed < 0:
        raise InputError(
            "a set and a study need at least 2 images, and the seed cannot be negative"
        )
    criterion = require_share_of_map(criterion)
    frames = sweep or Sweep.pixels()
    frames = replace(frames, seed=seed) if isinstance(frames, Sweep) else frames
    order = np.random.default_rng(seed).permutation(len(dataset.scenes))[:most_images]
    pool = dataset.subset(order.tolist())
    ladder, levels = _plan(frames, pool, levels)
    features = Encoder(encoder, precision=precision) if isinstance(encoder, str) else encoder
    folder = default_folder() if cache is True else cache or None

    with closing(Cache(folder)) as store:
        observer = Observer(frames, _detectors(detectors, precision), features, store)
        search = _Search(observer, criterion, ladder, min(set_size, len(order)), seed, progress)
        count = max(set_size, SET_SIZE) if ladder else len(order)
        while True:
            bench = search.run(pool.subset(range(min(count, len(order)))), levels)
            result = Study.of(bench.evidence(), criterion)
            settled = all(is_settled(each.limit, tolerance) for each in result.detectors)
            if settled or count >= len(order):
                break
            count, levels = 2 * count, bench.levels
        notes = _notes(result, len(dataset.scenes), None if settled or not ladder else tolerance)
        shown = examples(bench.dataset, observer, _telling_levels(result))
    assumed = frames.assumptions if isinstance(frames, Sweep) else ()
    return replace(result, examples=shown).with_notes([*notes, *assumed])


@dataclass(frozen=True)
class _Search:
    observer: Observer
    criterion: Criterion
    ladder: Ladder | None
    set_size: int
    seed: int
    progress: Progress

    def run(self, dataset: Dataset, levels: Sequence[float]) -> Bench:
        """Measure `levels`, then those that any detector's limit still needs."""
        bench = Bench(dataset, self.observer, set_size=self.set_size, seed=self.seed)
        expected = max(len(levels), _USUAL_LEVELS if self.ladder else 0)
        for level in levels:
            self._measure(bench, level, expected)
        while self.ladder:
            judged = Study.of(bench.evidence(), self.criterion).detectors
            wanted = (self.ladder.next_level(bench.levels, each.limit) for each in judged)
            if (chosen := next(filter(None, wanted), None)) is None:
                break
            self._measure(bench, chosen, max(expected, len(bench.levels) + 1))
        return bench

    def _measure(self, bench: Bench, level: float, expected: int) -> None:
        step = f"{amount(level, self.observer.frames.unit)} on {len(bench.dataset.scenes):,} images"
        done = len(bench.levels)
        bench.measure(level, lambda share: self.progress(step, (done + share) / expected))


def _plan(
    frames: Frames, dataset: Dataset, levels: Sequence[float] | None
) -> tuple[Ladder | None, Sequence[float]]:
    if levels is None and isinstance(frames, Sweep):
        ladder = Ladder(*frames.search_range(dataset.scenes, dataset.image_width_px))
        return ladder, [0.0, ladder.first]
    chosen = sorted({0.0, *map(float, () if levels is None else levels)})
    if not (all(0 <= level < math.inf for level in chosen) and 2 <= len(chosen) <= MOST_LEVELS):
        raise InputError(f"give 1 to {MOST_LEVELS - 1} levels above 0, and none below")
    frames.image(dataset.scenes[0], chosen[-1])  # an impossible level fails now, not after hours
    return None, chosen


def _detectors(
    sources: DetectorSource | Sequence[DetectorSource], precision: str
) -> list[Detector]:
    several = (
        sources if isinstance(sources, Sequence) and not isinstance(sources, str) else [sources]
    )
    if not several:
        raise InputError("give at least one detector")
    loaded: list[Detector] = []
    for position, source in enumerate(several, 1):
        detector = load_detector(source, precision=precision)
        if any(other.name == detector.name for other in loaded):
            detector = CallableDetector(f"{detector.name} ({position})", detector)
        loaded.append(detector)
    return loaded


def _notes(result: Study, available: int, missed_tolerance: float | None) -> tuple[str, ...]:
    notes = []
    if result.images < available:
        notes.append(f"It used {result.images:,} of the {available:,} images, drawn at random.")
    if result.images < _FEW_IMAGES:
        notes.append(
            f"With under {_FEW_IMAGES} images, the limit is rough and tends to be too high."
        )
    elif missed_tolerance:
        notes.append(f"The images ran out before the interval narrowed to ±{missed_tolerance:.0%}.")
    return tuple(notes)


def _telling_levels(result: Study) -> list[float]:
    """At rest, nearest the limit, and the worst."""
    levels = [level.level for level in result.levels]
    target = levels[-1] / 2 if result.limit.level is None else result.limit.level
    middle = min(levels[1:-1] or levels[1:], key=lambda level: abs(level - target))
    return sorted({0.0, middle, levels[-1]})
