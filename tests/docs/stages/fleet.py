from contextlib import contextmanager

from tests.fleets import write_van, write_worn_van


@contextmanager
def stage(folder):
    write_worn_van(folder / "logs" / "van 7")
    write_van(folder / "logs" / "bus 2" / "2024-03-04.csv")
    yield
