"""The simulated fan as folders, for the commands and for the app."""

import io
import math
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import soundfile

from unshaken.core.errors import InputError, warn
from unshaken.core.files import atomic_write
from unshaken.diagnose import fan
from unshaken.diagnose.takes import Example, Sound
from unshaken.imaging.images import encode_image
from unshaken.phone.floor import Box, Floor, Spot
from unshaken.phone.machine import Machine

_RUNS = 2
_BENCH = Box(0.7, 0.6, 2.0, 1.3)


@dataclass(frozen=True)
class Demo:
    """`runs` is for `evaluate`, its first run `examples` for `fit`, and `machines` for `serve`."""

    runs: Path
    examples: Path
    machines: Path


def write_demo(folder: Path, *, seed: int = 0) -> Demo:
    """Write two runs of sounds and pictures, and a machine that was taught the first's sounds."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty; name a new folder with --out")
    demo = Demo(folder / "runs", folder / "runs" / "1", folder / "machines")
    try:
        _fill(demo, seed)
    except BaseException:
        # Half a demo would teach half a fan, and keep the next try out of the folder.
        for part in demo.runs, demo.machines:
            shutil.rmtree(part, ignore_errors=True)
        raise
    return demo


def _fill(demo: Demo, seed: int) -> None:
    photos = find_spec("PIL") is not None
    if not photos:
        warn("the pictures are left out; to get them: pip install pillow")
    spots = {name: _spot(place) for name, place in fan.POSITIONS.items()}
    floor = Floor(fan.SIZE_M, fan.SIZE_M, fan.HUB_HEIGHT_M, obstacles=(_BENCH,), spots=spots)
    machine = Machine.create(demo.machines / "Desk fan", floor)
    for example in fan.simulate_fan(runs=_RUNS, photos=photos, seed=seed):
        _write(example, demo.runs / example.run)
        if example.run == demo.examples.name and isinstance(example.take, Sound):
            _write(example, machine.folder / "examples")


def _spot(place: fan.Place) -> Spot:
    reach, angle = place.distance_m + fan.SIZE_M / 2, math.radians(place.degrees)
    x, y = round(reach * math.sin(angle), 3), round(-reach * math.cos(angle), 3)
    return Spot(x, y, fan.HUB_HEIGHT_M)


def _write(example: Example, root: Path) -> None:
    take, folder = example.take, root / example.condition / example.position
    if isinstance(take, Sound):
        # Made in memory, as libsndfile does not say why a file could not be written.
        packed = io.BytesIO()
        soundfile.write(packed, take.values.T / 2, round(take.rate_hz), format="WAV")
        name, content = "sound.wav", packed.getvalue()
    else:
        name, content = "photo.jpg", encode_image(take.pixels)
    with atomic_write(folder / name) as scratch:
        scratch.write_bytes(content)
