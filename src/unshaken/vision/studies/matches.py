"""COCO's mAP for any mix of the images. hotcoco matches the boxes once; weights do the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import FloatArray, IntArray
from unshaken.core.errors import import_extra
from unshaken.core.kernels import kernel
from unshaken.core.threads import thread_count, thread_map
from unshaken.vision.detectors.detections import Detections
from unshaken.vision.labels.dataset import Dataset

_OVERLAPS = 10
_RECALLS = np.linspace(0, 1, 101)
_MISS, _HIT, _IGNORED = 0, 1, 2


@dataclass(frozen=True, eq=False)
class Matches:
    """Every detection's outcome at each overlap from 0.5 to 0.95, by class and falling score.

    Class `c` holds the detections from `edges[c]` to `edges[c + 1]`. `objects` counts the true
    boxes, as images x classes.
    """

    images: IntArray
    outcomes: NDArray[np.int8]
    edges: IntArray
    objects: FloatArray

    def precisions(self, weights: FloatArray) -> FloatArray:
        """Each class's AP for each row of `weights`, which count the images; NaN if absent."""

        def some(rows: FloatArray) -> FloatArray:
            return _precisions(self.images, self.outcomes, self.edges, rows, rows @ self.objects)

        return np.vstack(thread_map(some, np.array_split(weights, thread_count())))

    def mean_precision(self, weights: FloatArray) -> FloatArray:
        """mAP@0.5:0.95 for each row of `weights`; 0 for images without objects."""
        precisions = self.precisions(weights)
        return np.nansum(precisions, axis=1) / np.maximum(np.isfinite(precisions).sum(axis=1), 1)


def match(dataset: Dataset, found: Sequence[Detections]) -> list[Matches]:
    """The matches for objects of any size, then for each of `evidence.SIZES`."""
    hotcoco = import_extra("hotcoco", purpose="scoring detections", install="hotcoco")
    truth = hotcoco.COCO(_as_coco(dataset))
    # One box of a class that no object has, because hotcoco needs some result to load.
    rows = [np.array([[1, 0, 0, 1, 1, 0, len(dataset.class_names) + 1]], dtype=np.float64)]
    for number, detections in enumerate(found, 1):
        classes = dataset.classes_of(detections.labels, by_position=detections.by_position)
        corner, sizes = detections.boxes[:, :2], detections.boxes[:, 2:] - detections.boxes[:, :2]
        columns = (
            np.full(len(classes), number),
            corner,
            sizes.clip(0),
            detections.scores,
            classes + 1,
        )
        rows.append(np.column_stack(columns)[classes >= 0])
    evaluation = hotcoco.COCOeval(truth, truth.loadRes(np.vstack(rows)), "bbox")
    evaluation.evaluate()
    cells = [c for c in evaluation.evalImgs if c and c["category_id"] <= len(dataset.class_names)]
    return [
        _gathered(dataset, [cell for cell in cells if cell["aRng"] == list(sizes)])
        for sizes in evaluation.params.areaRng
    ]


def _as_coco(dataset: Dataset) -> dict[str, Any]:
    """Numbered afresh from 1, since COCO's tools take an id of 0 for "no match"."""
    objects = [
        {
            "image_id": number,
            "category_id": int(label) + 1,
            "bbox": [*box[:2].tolist(), *(box[2:] - box[:2]).tolist()],
            "area": float(area),
            "iscrowd": int(crowd),
        }
        for number, s in enumerate(dataset.scenes, 1)
        for box, label, area, crowd in zip(s.boxes, s.classes, s.areas, s.crowds, strict=True)
    ]
    return {
        "images": [
            {"id": number, "width": scene.width, "height": scene.height}
            for number, scene in enumerate(dataset.scenes, 1)
        ],
        "categories": [{"id": n, "name": str(n)} for n in range(1, len(dataset.class_names) + 2)],
        "annotations": [entry | {"id": number} for number, entry in enumerate(objects, 1)],
    }


def _gathered(dataset: Dataset, cells: list[dict[str, Any]]) -> Matches:
    """A cell is one image and class."""
    objects = np.zeros((len(dataset.scenes), len(dataset.class_names)))
    for cell in cells:
        objects[cell["image_id"] - 1, cell["category_id"] - 1] = cell["gtIgnore"].count(False)
    present = objects.sum(axis=0) > 0
    cells = [cell for cell in cells if cell["dtScores"] and present[cell["category_id"] - 1]]
    counts = [len(cell["dtScores"]) for cell in cells]
    images, classes = (
        np.repeat(np.array([cell[key] - 1 for cell in cells], dtype=np.int64), counts)
        for key in ("image_id", "category_id")
    )
    hit, ignored = (
        np.hstack([np.zeros((_OVERLAPS, 0), bool), *(cell[key] for cell in cells)])
        for key in ("dtMatched", "dtIgnore")
    )
    scores = np.array([score for cell in cells for score in cell["dtScores"]])
    order = np.lexsort((images, -scores, classes))
    outcomes = np.where(ignored, _IGNORED, np.where(hit, _HIT, _MISS)).astype(np.int8)
    edges = np.searchsorted(classes[order], np.arange(len(present) + 1))
    return Matches(images[order], np.ascontiguousarray(outcomes[:, order]), edges, objects)


@kernel
def _precisions(
    images: IntArray, outcomes: Any, edges: IntArray, weights: FloatArray, objects: FloatArray
) -> FloatArray:
    precisions = np.full(objects.shape, np.nan)
    best = np.empty(len(_RECALLS))
    for row in range(len(weights)):
        for label in range(objects.shape[1]):
            if objects[row, label] == 0:
                continue
            total = 0.0
            for overlap in range(_OVERLAPS):
                best[:] = 0
                hits, tries, reached = 0.0, 0.0, 0
                for index in range(edges[label], edges[label + 1]):
                    outcome, weight = outcomes[overlap, index], weights[row, images[index]]
                    tries += weight * (outcome != _IGNORED)
                    if outcome == _HIT and weight > 0:
                        hits += weight
                        recall = hits / objects[row, label]
                        while reached < len(best) - 1 and _RECALLS[reached + 1] <= recall:
                            reached += 1
                        best[reached] = max(best[reached], hits / tries)
                envelope = 0.0
                for step in range(reached, -1, -1):
                    envelope = max(envelope, best[step])
                    total += envelope
            precisions[row, label] = total / (_OVERLAPS * len(_RECALLS))
    return precisions
