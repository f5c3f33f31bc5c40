from contextlib import contextmanager

from unshaken import faults, formats


@contextmanager
def stage(folder):
    formats.write(faults.simulate_drive(60, seed=1), folder / "drive.csv")
    yield
