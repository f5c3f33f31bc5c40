"""The README has an example of every job, so it borrows the stages of their pages."""

import shutil
from contextlib import contextmanager

import numpy as np
import soundfile

from tests.docs.stages import diagnose, faults, vision
from tests.live.broker import Mosquitto
from unshaken import formats, shocks


def write_hum(path, frequency_hz, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    tone = np.sin(2 * np.pi * frequency_hz * np.arange(16_000) / 8000)
    soundfile.write(path, 0.3 * tone + np.random.default_rng(seed).normal(0, 0.05, len(tone)), 8000)


@contextmanager
def stage(folder):
    ride = shocks.simulate_ride(60, rate_hz=200, rms=0.5, peaks=(2, 5))
    formats.write(ride.to_recording(), folder / "ride.csv")
    write_hum(folder / "examples/healthy/1.wav", 300, seed=0)
    write_hum(folder / "examples/loose/1.wav", 900, seed=1)
    write_hum(folder / "today.wav", 900, seed=2)
    with (
        vision.stage(folder) as tiny_detector,
        faults.stage(folder),
        diagnose.stage(folder) as on_loopback,
        Mosquitto(folder) as broker,
    ):
        shutil.copytree(folder / "healthy", folder / "logs" / "van")
        yield {
            **tiny_detector,
            **on_loopback,
            "localhost": broker.address,
            "--speed 10": "--speed max",
            "--seconds 600": "--seconds 20",
            "simulate --out": "simulate --hours 0.05 --out",
        }
