from contextlib import contextmanager


@contextmanager
def stage(folder):
    """The demo writes its own takes. Servers take a free port, and tests stay on loopback."""
    yield {" --lan": "", "diagnose serve": "diagnose serve --port 0"}
