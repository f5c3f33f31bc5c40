"""Blur as a plain callable, image in and image out, for studies and training pipelines."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError
from unshaken.vision.physics.camera import Camera
from unshaken.vision.physics.exposure import MAX_REACH_PX, Paths, expose
from unshaken.vision.physics.extent import blur_and_shift
from unshaken.vision.physics.motion import Motion

# Primes, so that no whole number of cycles is sampled at the same few phases.
_SAMPLE_COUNTS = (131, 509, 2039, 8191)
_SAMPLES_PER_CYCLE = 32
_LONGEST_STEP_PX = 0.5
# Where the blur varies over the frame, it is held constant over tiles of this size.
_TILE_PX = 32


class Blur(ABC):
    """Takes an array (height x width, channels last) or a Pillow image, and returns the same.

    The mean shift of the frame is taken out, so that labels still fit.
    """

    linear_light: bool

    def __call__(self, image: Any, *, seed: int | None = None) -> Any:
        """Each call draws a new moment, also in forked workers, unless `seed` fixes it."""
        is_pillow = hasattr(image, "getbands")
        pixels = np.asarray(
            image.convert("RGB") if is_pillow and image.mode in ("P", "1") else image
        )
        height, width = (*pixels.shape, 1, 1)[:2]
        blurred = expose(pixels, self._paths(width, height, seed), linear_light=self.linear_light)
        if is_pillow:
            from PIL import Image

            return Image.fromarray(blurred)
        return blurred

    @abstractmethod
    def measure(self, image_width_px: float, *, seed: int | None = None) -> tuple[float, float]:
        """One exposure's blur from end to end, and the shift that is taken out, in pixels."""

    @abstractmethod
    def _paths(self, width: int, height: int, seed: int | None) -> Paths: ...


class PixelBlur(Blur):
    """Whole cycles of a vertical sine, `peak_to_peak_px` high.

    >>> blurred = PixelBlur(8)(image)
    """

    def __init__(self, peak_to_peak_px: float, *, linear_light: bool = False) -> None:
        if not 0 <= peak_to_peak_px <= MAX_REACH_PX:
            raise InputError(f"a blur of {peak_to_peak_px:g} px; use 0 to {MAX_REACH_PX:,}")
        self.peak_to_peak_px, self.linear_light = float(peak_to_peak_px), linear_light

    def measure(self, image_width_px: float, *, seed: int | None = None) -> tuple[float, float]:
        return self.peak_to_peak_px, 0.0

    def _paths(self, width: int, height: int, seed: int | None) -> Paths:
        samples = 512 + 4 * math.ceil(self.peak_to_peak_px)
        path = self.peak_to_peak_px / 2 * np.cos(np.pi * (np.arange(samples) + 0.5) / samples)
        return Paths(
            np.array([[[[0.0], [1.0]]]]), path[:, None], np.zeros(height, np.int64), samples
        )

    def __repr__(self) -> str:
        return f"PixelBlur({self.peak_to_peak_px!r}, linear_light={self.linear_light})"


class VibrationBlur(Blur):
    """What `camera` sees under the sum of `motions`. An image spans the camera's whole width.

    >>> shake = VibrationBlur(camera, Sine(2, 100), Sine(0.1, 12, "pitch"), linear_light=True)
    >>> blurred = shake(image)
    """

    def __init__(self, camera: Camera, *motions: Motion, linear_light: bool = False) -> None:
        if not motions:
            raise InputError("give at least one motion, such as Sine(2, 100)")
        self.camera, self.motions, self.linear_light = camera, motions, linear_light

    def measure(self, image_width_px: float, *, seed: int | None = None) -> tuple[float, float]:
        poses, samples = self._draw(image_width_px, seed)

        def poses_from(delay_s: float) -> FloatArray:
            first = round(delay_s / self.camera.exposure_s * samples)
            return poses[None, first : first + samples]

        blur, shifts = blur_and_shift(self.camera, image_width_px, poses_from)
        return float(blur[0]), float(np.hypot(*shifts[0].mean(axis=0)))

    def _paths(self, width: int, height: int, seed: int | None) -> Paths:
        poses, samples = self._draw(width, seed)
        varies = poses[:, 2:].any()
        bands, blocks = (math.ceil(size / _TILE_PX) if varies else 1 for size in (height, width))
        if self.camera.rolling_shutter_s:
            bands = math.ceil(height / _TILE_PX)
        down, across, rows = ((np.arange(n) + 0.5) / n for n in (bands, blocks, height))
        flow = self.camera.flow((across - 0.5) * width, (down[:, None] - 0.5) * height, width)
        starts = np.rint(rows * (len(poses) - samples)).astype(np.int64)
        sums = np.cumsum(np.vstack([0 * poses[0], poses]), axis=0)
        middle = (sums[starts + samples] - sums[starts]).mean(axis=0) / samples
        return Paths(flow, poses - middle, starts, samples)

    def _draw(self, image_width_px: float, seed: int | None) -> tuple[FloatArray, int]:
        """Poses from the first row's opening to the last's closing, and how many make one row's."""
        camera, moment = self.camera, np.random.SeedSequence(seed)
        cycles = camera.exposure_s * max(motion.top_hz for motion in self.motions)
        centre = camera.flow(0, 0, image_width_px)
        for samples in _counts_from(_SAMPLES_PER_CYCLE * cycles):
            count = samples + round(camera.rolling_shutter_s / camera.exposure_s * samples)
            times_s = (np.arange(count) + 0.5) * camera.exposure_s / samples
            rng = np.random.default_rng(moment)
            poses = np.sum([motion.poses(times_s, rng) for motion in self.motions], axis=0)
            if np.abs(np.diff(poses @ centre.T, axis=0)).max() <= _LONGEST_STEP_PX:
                break
        return poses, samples

    def __repr__(self) -> str:
        motions = ", ".join(map(repr, self.motions))
        return f"VibrationBlur({self.camera}, {motions}, linear_light={self.linear_light})"


def _counts_from(least: float) -> Sequence[int]:
    return [count for count in _SAMPLE_COUNTS if count >= least] or _SAMPLE_COUNTS[-1:]
