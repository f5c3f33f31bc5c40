"""What a study varies, and the images that each level gives."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from unshaken.core.errors import InputError
from unshaken.core.wording import amount, duration
from unshaken.imaging.images import Image
from unshaken.vision.labels.dataset import Scene
from unshaken.vision.physics.blur import Blur, PixelBlur, VibrationBlur
from unshaken.vision.physics.camera import Camera
from unshaken.vision.physics.motion import Motion, Scaled, Sine, unit_of
from unshaken.vision.physics.ride import Ride

# Detectors commonly fail near a blur of this share of the image's width: 8 px in 640.
_FIRST_BLUR_SHARE = 1 / 80
_MOST_OVER_FIRST = 16
_MEASURED_EXPOSURES = 100


class Frames(Protocol):
    """Each scene as the camera saw it at each level, registered to its labels."""

    @property
    def quantity(self) -> str: ...
    @property
    def unit(self) -> str: ...
    @property
    def description(self) -> str: ...

    def image(self, scene: Scene, level: float) -> Image: ...

    def key(self, scene: Scene, level: float) -> str:
        """The same only for the same pixels."""

    def movement(
        self, scenes: Sequence[Scene], level: float, width_px: float
    ) -> tuple[float, float]:
        """The mean blur, and the mean shift that was taken out, in pixels; NaN if unknown."""


@dataclass(frozen=True)
class Sweep:
    """Simulated frames. Build one with `pixels`, `amplitude`, `frequency` or `scale`.

    Level 0 is at rest. A scene keeps its random shutter moment at every level, so that levels
    differ in nothing but the vibration.
    """

    quantity: str
    unit: str
    description: str
    blur_at: Callable[[float], Blur]
    fixed_range: tuple[float, float] | None = None
    seed: int = 0
    assumptions: tuple[str, ...] = ()

    @classmethod
    def pixels(cls, *, linear_light: bool = False) -> "Sweep":
        """Whole cycles of a vertical sine, peak to peak in each image's own pixels."""
        said = "vertical blur from whole cycles of a sine, peak to peak"
        return cls("blur", "px", said, lambda px: PixelBlur(px, linear_light=linear_light))

    @classmethod
    def amplitude(
        cls,
        camera: Camera,
        *,
        frequency_hz: float,
        axis: str = "vertical",
        linear_light: bool = False,
    ) -> "Sweep":
        """A sine's amplitude, peak to peak in mm or degrees."""
        return cls(
            "amplitude",
            unit_of(axis),
            f"{axis} sine at {amount(frequency_hz, 'Hz')}, peak to peak, {_seen_by(camera)}",
            lambda size: VibrationBlur(
                camera, Sine(size, frequency_hz, axis), linear_light=linear_light
            ),
        )

    @classmethod
    def frequency(
        cls, camera: Camera, *, amplitude: float, axis: str = "vertical", linear_light: bool = False
    ) -> "Sweep":
        """A sine's frequency. Blur stops growing at one cycle per exposure."""
        return cls(
            "frequency",
            "Hz",
            f"{axis} sine of {amount(amplitude, unit_of(axis))} peak to peak, {_seen_by(camera)}",
            lambda hz: VibrationBlur(camera, Sine(amplitude, hz, axis), linear_light=linear_light),
            (0.25 / camera.exposure_s, 1.3 / camera.exposure_s),
        )

    @classmethod
    def scale(cls, camera: Camera, motion: Motion, *, linear_light: bool = False) -> "Sweep":
        """The amplitude of any motion, such as a spectrum or a ride, as a multiple of its own."""
        return cls(
            "amplitude",
            "×",
            f"the given vibration, in multiples of its own amplitude, {_seen_by(camera)}",
            lambda times: VibrationBlur(camera, Scaled(motion, times), linear_light=linear_light),
            assumptions=motion.assumptions if isinstance(motion, Ride) else (),
        )

    def image(self, scene: Scene, level: float) -> Image:
        return (
            self.blur_at(level)(scene.image(), seed=self._moment(scene)) if level else scene.image()
        )

    def key(self, scene: Scene, level: float) -> str:
        return f"{scene.digest} {self.blur_at(level)} {self.seed}" if level else scene.digest

    def movement(
        self, scenes: Sequence[Scene], level: float, width_px: float
    ) -> tuple[float, float]:
        blur, some = self.blur_at(level), scenes[:_MEASURED_EXPOSURES]
        extent, shift = np.mean(
            [blur.measure(width_px, seed=self._moment(s)) for s in some], axis=0
        )
        return float(extent), float(shift)

    def search_range(self, scenes: Sequence[Scene], width_px: float) -> tuple[float, float]:
        """The level to try first, and the highest worth trying."""
        if self.fixed_range:
            return self.fixed_range
        px_per_level, _ = self.movement(scenes, 1.0, width_px)
        if not px_per_level > 1e-9:
            raise InputError("this motion blurs nothing; check the frequency and the distance")
        first = _FIRST_BLUR_SHARE * width_px / px_per_level
        return first, _MOST_OVER_FIRST * first

    def _moment(self, scene: Scene) -> int:
        return int(scene.digest[:15], 16) + self.seed


def _seen_by(camera: Camera) -> str:
    view = math.degrees(2 * math.atan(0.5 / camera.focal_px(1)))
    return (
        f"behind a {view:.0f}° lens exposed for {duration(camera.exposure_s)}, "
        f"at {amount(camera.distance_m, 'm')}"
    )
