"""The limit that a study finds for DETR, beside that of a plain loop over the paper's levels.

    python -m benchmarks.vision_limit --data DATA [--images N]

On 50 images it takes half an hour on one core, nearly all of it in the plain loop.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.speed import vision_plain_loop as plain_loop
from benchmarks.timing import print_table
from unshaken import vision
from unshaken.vision.labels.dataset import Scene


class Replay:
    """The plain loop's detections as a study's frames and detector, for the same statistics."""

    quantity, unit, description = "blur", "px", "replayed"

    def __init__(self, dataset: vision.Dataset, found: dict[float, list]) -> None:
        self._scenes, self._found, self._current = dataset.scenes, found, None

    def image(self, scene: Scene, level: float) -> np.ndarray:
        self._current = self._found[level][self._scenes.index(scene)]
        return np.zeros((1, 1, 3), np.uint8)

    def key(self, scene: Scene, level: float) -> str:
        return f"{scene.path} {level}"

    def movement(self, scenes: object, level: float, width_px: float) -> tuple[float, float]:
        return level, 0.0

    def __call__(self, image: np.ndarray) -> object:
        return self._current


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--images", type=int, default=50, help="the first so many")
    options = parser.parse_args()
    labels = options.data / "vision" / "coco" / "annotations.json"
    dataset = vision.read_labels(labels).subset(range(options.images))
    replay = Replay(dataset, plain_loop.run([scene.path for scene in dataset.scenes]))
    studies = {
        "plain loop": vision.study(
            dataset, replay, sweep=replay, levels=plain_loop.LEVELS_PX, encoder=None
        ),
        "unshaken": vision.study(dataset),
    }
    rows = ((name, len(s.levels), s.levels[0].map, s.limit.level) for name, s in studies.items())
    print_table(("study", "levels", "mAP at rest", "limit (px)"), rows)


if __name__ == "__main__":
    main()
