from contextlib import contextmanager

from tests.vision import scenes
from unshaken import faults, formats

DETECTOR = f"{scenes.__file__}:detect"
TINY = f"annotations.json --model {DETECTOR} --no-discrepancy --no-cache --"


@contextmanager
def stage(folder):
    scenes.write_coco(folder, 6).rename(folder / "annotations.json")
    formats.write(faults.simulate_drive(30, seed=1), folder / "drive.csv")
    yield {
        "annotations.json --": TINY,
        '"model.onnx"': f'"{DETECTOR}", encoder=None, cache=False',
        "--source 0": "--port 0",
    }
