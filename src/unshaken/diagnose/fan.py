"""A simulated desk fan in the paper's six conditions, heard and seen from eight positions."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from unshaken.core.arrays import FloatArray
from unshaken.core.errors import require_choice
from unshaken.core.threads import thread_map
from unshaken.diagnose.takes import Example, Photo, Sound, Take

RATE_HZ, SECONDS = 16_000, 5.0
HUB_HEIGHT_M, SIZE_M = 1.0, 0.3
_FOOT_M = 0.3048
_TURNS_HZ = 21.0
_PICTURE_PX = (240, 320)


@dataclass(frozen=True)
class _Rotor:
    blades: int
    holes: int


@dataclass(frozen=True)
class Place:
    """Distance from the fan's guard, and degrees around it: 0 is in front, 90 to the right."""

    distance_m: float
    degrees: int


CONDITIONS = {
    "healthy": _Rotor(3, 0),
    "blades lost.one": _Rotor(2, 0),
    "blades lost.two": _Rotor(1, 0),
    "holes.one": _Rotor(3, 1),
    "holes.two": _Rotor(3, 2),
    "holes.three": _Rotor(3, 3),
}
POSITIONS = {
    f"{side} {feet} ft": Place(feet * _FOOT_M, degrees)
    for feet in (1, 5)
    for side, degrees in (("front", 0), ("right", 90), ("back", 180), ("left", 270))
}


def simulate_fan(*, runs: int = 1, photos: bool = True, seed: int = 0) -> list[Example]:
    """One sound and one picture of each condition at each position, in each run."""

    def example(case: tuple[int, str, str, Callable[..., Take]]) -> Example:
        run, condition, position, record = case
        take = record(condition, position, seed=seed * 1000 + run)
        return Example(condition, position, take, str(run + 1))

    recorders: list[Callable[..., Take]] = [fan_sound, fan_photo] if photos else [fan_sound]
    return thread_map(example, product(range(runs), CONDITIONS, POSITIONS, recorders))


def fan_sound(
    condition: str,
    position: str,
    *,
    seed: int = 0,
    seconds: float = SECONDS,
    rate_hz: int = RATE_HZ,
) -> Sound:
    """Blade tones, turbulence and the whistle of each hole, over a motor and a room.

    Speed, room noise and colouring differ with the seed. Air, and so most of the sound that
    tells conditions apart, leaves at the front.
    """
    rotor, place, random = _scene(condition, position, seed)
    time = np.arange(round(seconds * rate_hz)) / rate_hz
    frequencies = np.fft.rfftfreq(len(time), 1 / rate_hz)

    def noise(shape: FloatArray) -> FloatArray:
        real, imaginary = random.standard_normal((2, len(frequencies)))
        values = np.fft.irfft((real + 1j * imaginary) * shape, len(time))
        return values / values.std()

    def hump(centre_hz: float, width: float) -> FloatArray:
        return 1 / (1 + ((frequencies - centre_hz) / (width * centre_hz)) ** 2)

    # With fewer blades to drive, the motor runs faster.
    speed = (1 + 0.09 * (3 - rotor.blades)) * random.normal(1, 0.008)
    turn = 2 * np.pi * _TURNS_HZ * speed * (time + 0.002 * np.sin(time + random.uniform(0, 6)))
    passes = np.cos(turn + 2 * np.pi / 3 * np.arange(rotor.blades)[:, None])
    air = 2 * np.exp(8 * (passes - 1)).sum(axis=0)
    air = air + noise(hump(500 * speed**5, 0.7)) * (0.4 + 0.3 * passes).sum(axis=0)
    for hole in range(rotor.holes):
        whistle = noise(hump((1900 + 1800 * hole) * speed, 0.2 / (hole + 1)))
        air = air + 1.1 * whistle * (1 + 0.6 * passes[hole])
    # An unbalanced rotor rattles the guard once a turn.
    rattle = noise(hump(1500 * rotor.blades, 0.15)) * np.exp(10 * (np.cos(turn) - 1))
    motor = 0.3 * np.sin(2 * np.pi * 100 * time) + 0.1 * noise(hump(3000, 2))
    facing = (0.12, 0.22, 1.0)[round(np.cos(np.radians(place.degrees))) + 1]
    heard = (facing * air + 0.5 * (rotor.blades < 3) * rattle + motor) / (place.distance_m + 0.15)
    heard = heard + random.uniform(0.14, 0.18) * noise(1 / np.sqrt(frequencies + 50))
    ripple = np.cos(frequencies / random.uniform(150, 400) + random.uniform(0, 6))
    coloured = np.fft.irfft(np.fft.rfft(heard) * (1 + 0.1 * ripple), len(time))
    return Sound.of(coloured, rate_hz=rate_hz, source=f"{condition}/{position}")


def fan_photo(condition: str, position: str, *, seed: int = 0) -> Photo:
    """At rest. From the side the rotor is a sliver; from behind, the motor is in the way."""
    rotor, place, random = _scene(condition, position, seed)
    height, width = _PICTURE_PX
    metre_px = 0.8 * width / (place.distance_m + SIZE_M / 2) * random.normal(1, 0.015)
    centre = np.array([height, width]) / 2 + random.normal(0, 2.5, 2)
    down, across = (np.indices(_PICTURE_PX, np.float32) - centre[:, None, None]) / metre_px
    pixels = np.empty((*_PICTURE_PX, 3), np.float32)
    pixels[:] = np.where((down > 0.27)[..., None], (150, 122, 96), (214, 219, 224))

    def paint(outside_m: NDArray[np.floating], colour: tuple[int, int, int]) -> None:
        cover = np.minimum(0.5 - outside_m * metre_px, 1)
        touched = np.nonzero(cover > 0)
        pixels[touched] += cover[touched][:, None] * (
            np.array(colour, np.float32) - pixels[touched]
        )

    facing, sideways = np.cos(np.radians(place.degrees)), np.sin(np.radians(place.degrees))
    flat = across / (facing if abs(facing) > 0.5 else 0.15)
    radius, dark = np.hypot(flat, down), (52, 58, 66)
    paint(np.maximum(np.abs(across) - 0.012, np.abs(down - 0.15) - 0.15), dark)
    paint(np.hypot(across / 4, down - 0.3) - 0.022, dark)
    turned = random.normal(0, 0.04)
    for blade in range(rotor.blades):
        angle = turned + 2 * np.pi * blade / 3
        along = flat * np.sin(angle) - down * np.cos(angle) - 0.08
        aside = flat * np.cos(angle) + down * np.sin(angle)
        outside = np.hypot(along * 0.75, aside) - 0.044
        if blade < rotor.holes:
            outside = np.maximum(outside, 0.02 - np.hypot(along - 0.01, aside))
        paint(outside, (38, 104, 190))
    paint(np.abs(radius - SIZE_M / 2) - 0.003, dark)
    paint(np.hypot(across - 0.05 * sideways, down) - (0.025 if facing > 0.5 else 0.055), dark)
    lit = pixels * random.uniform(0.93, 1.07) + random.normal(0, 2, (*_PICTURE_PX, 1))
    return Photo(f"{condition}/{position}", np.clip(lit, 0, 255).astype(np.uint8))


def _scene(condition: str, position: str, seed: int) -> tuple[_Rotor, Place, np.random.Generator]:
    require_choice("condition", condition, CONDITIONS)
    require_choice("position", position, POSITIONS)
    key = [seed, list(CONDITIONS).index(condition), list(POSITIONS).index(position)]
    return CONDITIONS[condition], POSITIONS[position], np.random.default_rng(key)
