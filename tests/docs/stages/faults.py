from contextlib import contextmanager

from unshaken import faults, formats

SENSORS = ("wheel speed FL", "wheel speed FR", "accel x")


@contextmanager
def stage(folder):
    (folder / "healthy").mkdir()
    for seed, name in enumerate(("healthy/monday.csv", "healthy/tuesday.csv", "drive.csv")):
        drive = faults.simulate_drive(120, rate_hz=10, seed=seed)
        formats.write(drive.with_channels(drive[sensor] for sensor in SENSORS), folder / name)
    yield
