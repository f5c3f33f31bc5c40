from contextlib import contextmanager

from tests.live.broker import Mosquitto
from unshaken import faults, formats


@contextmanager
def stage(folder):
    """Two short drives of three sensors, played flat out, and a broker of the test's own."""
    for seed, name in enumerate(("healthy", "drive")):
        drive = faults.simulate_drive(200, rate_hz=10, seed=seed)
        formats.write(drive.with_channels(drive.channels[:3]), folder / f"{name}.csv")
    with Mosquitto(folder) as broker:
        yield {
            "localhost": broker.address,
            "--speed 10": "--speed max",
            "simulate --out": "simulate --hours 0.05 --out",
        }
