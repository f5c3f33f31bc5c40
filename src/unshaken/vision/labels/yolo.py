"""YOLO's labels: per image a text file of `class x y width height`, as shares of the image."""

import re
from pathlib import Path

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError, import_extra
from unshaken.formats.text.content import decode
from unshaken.imaging.images import IMAGE_SUFFIXES, image_size
from unshaken.vision.labels.dataset import LARGEST_SHARE, Dataset, Scene

_NAME_FILES = ("classes.txt", "*.names", "*.yaml", "*.yml")
_MOST_CLASSES = 100_000


def read_yolo(folder: Path, images: Path | None) -> Dataset:
    if (folder / "labels").is_dir():
        folder = folder / "labels"
    images = images or _images_beside(folder)
    files = sorted(
        path
        for path in images.rglob("*")
        if path.suffix.casefold() in IMAGE_SUFFIXES and not path.name.startswith(".")
    )
    if not files:
        raise InputError(f"no images in {images}; name their folder with --images")
    scenes = [_scene(file, folder / file.relative_to(images).with_suffix(".txt")) for file in files]
    count = 1 + max(int(scene.classes.max(initial=-1)) for scene in scenes)
    names = _names_near(folder) or [str(number) for number in range(count)]
    if count > len(names):
        raise InputError(f"{folder}: class {count - 1} is used, but {len(names)} are named")
    return Dataset(str(folder), tuple(scenes), tuple(names), tuple(range(len(names))))


def read_class_names(path: Path) -> list[str]:
    """From a text file with one name a line, or the `names` of a YAML file (else none)."""
    text = _text(path)
    if path.suffix.casefold() not in (".yaml", ".yml"):
        return [line.strip() for line in text.splitlines() if line.strip()]
    yaml = import_extra("yaml", purpose="reading class names from YAML", install="pyyaml")
    try:
        document = yaml.load(text, yaml.BaseLoader)  # all text, so a class "no" stays one
        return listed_names(document.get("names", []) if isinstance(document, dict) else [])
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not YAML with a list of names") from error


def listed_names(names: object) -> list[str]:
    """A list, or a mapping from numbers, as a list."""
    if isinstance(names, dict):
        numbered = {int(number): name for number, name in names.items()}
        count = min(max(numbered, default=-1) + 1, _MOST_CLASSES)
        names = [numbered.get(number, str(number)) for number in range(count)]
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError("class names must be a list of text")
    return names


def _images_beside(folder: Path) -> Path:
    parts = list(folder.resolve().parts)
    if "labels" in parts:
        parts[len(parts) - 1 - parts[::-1].index("labels")] = "images"
    return Path(*parts) if Path(*parts).is_dir() else folder


def _names_near(folder: Path) -> list[str]:
    for place in (folder, *folder.resolve().parents[:2]):
        for path in (path for pattern in _NAME_FILES for path in sorted(place.glob(pattern))):
            if names := read_class_names(path):
                return names
    return []


def _text(path: Path) -> str:
    return decode(path.read_bytes(), str(path))


def _scene(image: Path, labels: Path) -> Scene:
    """An image without a file is background, as YOLO has it."""
    width, height = image_size(image)
    lines = _text(labels).splitlines() if labels.is_file() else []
    rows = np.array(
        [_row(f"{labels}, line {n}", line) for n, line in enumerate(lines, 1) if line.strip()]
    ).reshape(-1, 5)
    boxes = rows[:, 1:] * [width, height, width, height]
    areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
    return Scene(
        image, width, height, boxes, rows[:, 0].astype(np.int64), areas, np.zeros(len(rows), bool)
    )


def _row(where: str, line: str) -> FloatArray:
    """A box, perhaps with a confidence after it, or an outline, whose bounds are taken."""
    commas_separate = "." in line or len(line.split()) == 1
    cells = re.split(r"[\s,;]+" if commas_separate else r"[\s;]+", line.strip())
    try:
        label, *values = (float(cell.replace(",", ".")) for cell in cells)
    except ValueError:
        label, values = -1, []
    is_box, is_outline = len(values) in (4, 5), len(values) >= 6 and len(values) % 2 == 0
    if not ((is_box or is_outline) and 0 <= label < _MOST_CLASSES and label == int(label)):
        raise InputError(f"{where}: expected a class number, then x, y, width and height")
    points = np.reshape(values[:4] if is_box else values, (-1, 2))
    if not (np.abs(points) <= LARGEST_SHARE).all():
        raise InputError(f"{where}: YOLO boxes are shares of the image from 0 to 1, not pixels")
    if is_box:
        points = points[0] + np.outer([-0.5, 0.5], points[1])
    return np.r_[label, points.min(axis=0), points.max(axis=0)]
