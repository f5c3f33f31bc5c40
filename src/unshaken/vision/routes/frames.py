"""The blur of every frame along a ride."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unshaken.core.arrays import FloatArray
from unshaken.core.threads import thread_map
from unshaken.vision.physics.camera import AXES, ROTATIONS, Camera
from unshaken.vision.physics.extent import blur_and_shift
from unshaken.vision.physics.ride import Ride

_POSES_AT_ONCE = 200_000
_SAMPLES_PER_CYCLE, _LEAST_SAMPLES, _MOST_SAMPLES = 8, 5, 129


@dataclass(frozen=True)
class Filming:
    """A camera on a ride, with blur in the pixels of an image `width_px` wide."""

    ride: Ride
    camera: Camera
    width_px: float

    def blur(self, starts_s: FloatArray, axes: Sequence[str]) -> tuple[FloatArray, FloatArray]:
        """Blur from `axes` and where the frame's halves sat, for exposures from `starts_s`."""
        cycles = self.camera.exposure_s * self.ride.top_hz
        samples = int(np.clip(_SAMPLES_PER_CYCLE * cycles, _LEAST_SAMPLES, _MOST_SAMPLES))
        during = np.linspace(0, self.camera.exposure_s, samples)

        def some(starts: FloatArray) -> tuple[FloatArray, FloatArray]:
            return blur_and_shift(
                self.camera,
                self.width_px,
                lambda delay_s: self.ride.at(starts[:, None] + (delay_s + during), axes),
            )

        chunks = np.array_split(starts_s, len(starts_s) * samples // _POSES_AT_ONCE + 1)
        blurs, shifts = zip(*thread_map(some, chunks), strict=True)
        return np.concatenate(blurs), np.concatenate(shifts)

    def total_blur(self, starts_s: FloatArray) -> FloatArray:
        """Rotation plus travel: an upper bound, as a log does not say how their signs combine."""
        return self.blur(starts_s, ROTATIONS)[0] + self.blur(starts_s, AXES[:3])[0]
