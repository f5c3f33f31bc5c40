"""The rig's pictures, as the frames of a study."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError
from unshaken.core.wording import amount
from unshaken.imaging.images import Image, read_image
from unshaken.vision.labels.dataset import Dataset, Scene
from unshaken.vision.physics.blur import VibrationBlur
from unshaken.vision.physics.camera import Camera
from unshaken.vision.physics.motion import Sine

_PHASES = np.arange(32) * np.pi / 32


@dataclass(frozen=True)
class Step:
    """One level as it was asked for. Its files are named after it, so a plan may grow."""

    amplitude_mm: float
    frequency_hz: float

    @property
    def at_rest(self) -> bool:
        return self.amplitude_mm == 0

    @property
    def name(self) -> str:
        return "rest" if self.at_rest else f"{self.amplitude_mm:g}mm-{self.frequency_hz:g}Hz"

    @property
    def label(self) -> str:
        return (
            "At rest" if self.at_rest else f"{self.amplitude_mm:g} mm at {self.frequency_hz:g} Hz"
        )

    def picture(self, folder: Path, number: int) -> Path:
        """Beside it, a JSON file has the scene's centre in the frame, its scale, and the width."""
        return folder / "frames" / self.name / f"{number:05}.png"


class CapturedFrames:
    """A level is a step's true amplitude, or its frequency if that was swept."""

    def __init__(
        self,
        folder: Path,
        dataset: Dataset,
        true_mm: Mapping[Step, float],
        sweeps_frequency: bool,
        camera: Camera | None,
    ) -> None:
        self._folder, self._true_mm, self._camera = folder, true_mm, camera
        self._numbers = {scene: number for number, scene in enumerate(dataset.scenes)}
        self._steps = {s.frequency_hz if sweeps_frequency else mm: s for s, mm in true_mm.items()}
        if len(self._steps) < len(true_mm):
            raise InputError("two levels have the same true amplitude; correct one with --measured")
        self.levels, last = sorted(self._steps), list(true_mm)[-1]
        self.quantity, self.unit = ("frequency", "Hz") if sweeps_frequency else ("amplitude", "mm")
        fixed = (
            amount(last.amplitude_mm, "mm") if sweeps_frequency else amount(last.frequency_hz, "Hz")
        )
        self.description = f"filmed on a shaker, a sine of {fixed}, peak to peak"

    def image(self, scene: Scene, level: float) -> Image:
        return read_image(self._picture(scene, level))

    def key(self, scene: Scene, level: float) -> str:
        return hashlib.sha256(self._picture(scene, level).read_bytes()).hexdigest()

    def movement(
        self, scenes: Sequence[Scene], level: float, width_px: float
    ) -> tuple[float, float]:
        """The shift is measured. The blur follows from the camera and the true amplitude."""
        at_rest, shaken = self._views(scenes, 0.0), self._views(scenes, level)
        to_labels = width_px / (at_rest[:, 2] * [scene.width for scene in scenes])
        shift = float(np.mean(np.hypot(*(shaken - at_rest)[:, :2].T) * to_labels))
        if self._camera is None:
            return np.nan, shift
        step = self._steps[level]
        sines = (Sine(self._true_mm[step], step.frequency_hz, phase_rad=phase) for phase in _PHASES)
        blur_px = np.mean([VibrationBlur(self._camera, s).measure(at_rest[0, 3])[0] for s in sines])
        return float(blur_px * np.median(to_labels)), shift

    def _picture(self, scene: Scene, level: float) -> Path:
        return self._steps[level].picture(self._folder, self._numbers[scene])

    def _views(self, scenes: Sequence[Scene], level: float) -> FloatArray:
        files = (self._picture(scene, level).with_suffix(".json") for scene in scenes)
        return np.array([_view(file) for file in files])


def _view(file: Path) -> FloatArray:
    try:
        return np.array(json.loads(file.read_bytes()), np.float64).reshape(4)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{file} is missing or damaged; delete its picture to leave that scene out"
        ) from error
