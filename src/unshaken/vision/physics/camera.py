"""A camera, as far as motion blur cares."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import InputError, require_positive
from unshaken.core.files import PathLike
from unshaken.core.units import conversion

# The columns of a pose: three translations in metres, then three rotations in radians.
AXES = ("sideways", "vertical", "forward", "pitch", "yaw", "roll")
ROTATIONS = AXES[3:]
MAX_EXPOSURE_S = 1.0

# What a camera file may set, and the unit of each one's field.
_UNITS = {
    "exposure": "s",
    "distance": "m",
    "field_of_view": "deg",
    "focal_length": "mm",
    "pixel_pitch": "um",
    "width": "px",
    "height": "px",
    "frame_rate": "hz",
    "rolling_shutter": "s",
    "lever_arm": "m",
}
# One of each group must be set, and the line is an example.
_NEEDED = {
    ("exposure_s",): "`exposure_ms = 20`",
    ("distance_m",): "`distance_m = 15` (to the objects that matter)",
    ("field_of_view_deg", "focal_length_mm"): "`field_of_view_deg = 62`",
}
_OTHER_NAMES = {"fov": "field_of_view", "pixel_size": "pixel_pitch", "readout": "rolling_shutter"}
_NEVER_AMBIGUOUS = ("width", "height", "frame_rate")
_AMOUNT = re.compile(r"(inf|[\d.]+(?:e[-+]?\d+)?)(?:\s*/\s*([\d.]+))?\s*(\D*)")
_THOUSANDS_OR_DECIMALS = re.compile(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)|/\s*[1-9]\d?\.\d00\b")


@dataclass(frozen=True, kw_only=True)
class Camera:
    """A pinhole camera that looks at objects `distance_m` away.

    The lens is given by the horizontal `field_of_view_deg`, or by `focal_length_mm` with
    `pixel_pitch_um` and `width_px`. `rolling_shutter_s` is the time from the first row to the
    last. `lever_arm_m` is how far the ride's accelerometer sits from the axis that the vehicle
    pitches about.
    """

    exposure_s: float
    distance_m: float
    field_of_view_deg: float | None = None
    focal_length_mm: float | None = None
    pixel_pitch_um: float | None = None
    width_px: float | None = None
    height_px: float | None = None
    frame_rate_hz: float | None = None
    rolling_shutter_s: float = 0.0
    lever_arm_m: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and (name, value) not in _SPECIAL_VALUES:
                require_positive(name, value)
        if max(self.exposure_s, self.rolling_shutter_s) > MAX_EXPOSURE_S:
            raise InputError("an exposure or rolling shutter of over 1 s; was it meant in ms?")
        if (self.field_of_view_deg or 0) >= 180:
            raise InputError("field_of_view_deg must be under 180; fisheye lenses are not modelled")
        stated, derived = self._focal_widths()
        if not (stated or derived):
            raise InputError(
                "the lens is unknown; give field_of_view_deg, "
                "or focal_length_mm, pixel_pitch_um and width_px"
            )
        # Data sheets round, and lens distortion widens the field by up to a fifth.
        if stated and derived and not 0.75 < stated / derived < 1.33:
            raise InputError(
                f"field_of_view_deg is {self.field_of_view_deg:g}, but the focal length, pitch and "
                f"width give {math.degrees(2 * math.atan(0.5 / derived)):.0f}; keep one of the two"
            )

    @classmethod
    def load(cls, path: PathLike) -> "Camera":
        """Read a TOML file, where `exposure_ms = 20` and `exposure = "1/50 s"` say the same."""
        from unshaken.formats import read_toml

        settings = read_toml(path)
        try:
            given = _fields(settings)
            if missing := [line for keys, line in _NEEDED.items() if given.keys().isdisjoint(keys)]:
                raise InputError(f"settings are missing; add lines like {' and '.join(missing)}")
            return cls(**given)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    @property
    def aspect(self) -> float:
        """Height over width; 3:4 unless both are given."""
        return self.height_px / self.width_px if self.height_px and self.width_px else 0.75

    def focal_px(self, image_width_px: float) -> float:
        """The focal length in the pixels of an image that spans the camera's whole width."""
        stated, derived = self._focal_widths()
        return (derived or stated) * image_width_px

    def flow(self, x_px: ArrayLike, y_px: ArrayLike, image_width_px: float) -> FloatArray:
        """For points measured from the image's centre, the 2 x 6 matrices from pose to pixels."""
        focal = self.focal_px(image_width_px)
        u, v = np.broadcast_arrays(np.divide(x_px, focal), np.divide(y_px, focal))
        near, zero = np.full(u.shape, 1 / self.distance_m), np.zeros(u.shape)
        across = np.stack([-near, zero, u * near, u * v, -1 - u * u, v], axis=-1)
        down = np.stack([zero, near, v * near, 1 + v * v, -u * v, -u], axis=-1)
        return focal * np.stack([across, down], axis=-2)

    def _focal_widths(self) -> tuple[float, float]:
        """The focal length over the sensor's width, from the field of view and from the parts."""
        stated = derived = 0.0
        if self.field_of_view_deg:
            stated = 0.5 / math.tan(math.radians(self.field_of_view_deg) / 2)
        if self.focal_length_mm and self.pixel_pitch_um and self.width_px:
            derived = 1000 * self.focal_length_mm / (self.pixel_pitch_um * self.width_px)
        return stated, derived


_SPECIAL_VALUES = (("rolling_shutter_s", 0), ("distance_m", math.inf))


def _fields(settings: Mapping[str, Any]) -> dict[str, float]:
    given: dict[str, float] = {}
    for key, value in settings.items():
        found = _fields(value) if isinstance(value, Mapping) else dict([_field(key, value)])
        for twice in found.keys() & given.keys():
            raise InputError(f"{twice} is given twice")
        given |= found
    return given


def _field(key: str, value: Any) -> tuple[str, float]:
    spelt = re.sub(r"[\s-]+", "_", key.strip().casefold()).replace("_time", "")
    spelt = "frame_rate" if spelt == "fps" else spelt
    known = next((n for n in (*_UNITS, *_OTHER_NAMES) if f"{spelt}_".startswith(f"{n}_")), None)
    if known is None:
        keys = [f"{name}_{unit}" for name, unit in _UNITS.items()]
        choices = ", ".join(get_close_matches(spelt, keys, n=1) or keys)
        raise InputError(f"{key!r} is not a camera setting; use {choices}")
    name = _OTHER_NAMES.get(known, known)
    amount, unit_in_value = _amount(key, value)
    unit = unit_in_value or spelt.removeprefix(known).strip("_")
    if name in _NEVER_AMBIGUOUS and unit in ("", "fps"):
        unit = _UNITS[name]
    factor = conversion(unit, _UNITS[name]) if unit else None
    if factor is None:
        raise InputError(f"{key} needs a fitting unit, as in {name}_{_UNITS[name]}")
    return f"{name}_{_UNITS[name]}", amount * factor


def _amount(key: str, value: Any) -> tuple[float, str]:
    if _THOUSANDS_OR_DECIMALS.search(str(value)):
        raise InputError(f"{key} is {value!r}; write it without a thousands mark or comma")
    parts = _AMOUNT.fullmatch(str(value).strip().casefold().replace(",", "."))
    try:
        if parts:
            return float(parts[1]) / float(parts[2] or 1), parts[3]
    except (ValueError, ZeroDivisionError):
        pass
    raise InputError(f"{key} is {value!r}; it must be a positive number")
