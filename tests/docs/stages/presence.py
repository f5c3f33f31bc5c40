from contextlib import contextmanager


@contextmanager
def stage(folder):
    """`presence simulate` writes the inputs, and a few minutes of use will do."""
    yield {"--hours 0.5": "--hours 0.1", "hours=0.5": "hours=0.1"}
