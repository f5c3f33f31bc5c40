"""Work that kills its worker, in a module that the worker can import."""

import os
import signal


def check_or_die(job):
    """Dies of `poison.csv` always, and of the first log once."""
    from unshaken.fleet.job import run

    outcome = run(job)  # Dask does not replace a worker that dies as it starts
    died = job.folder / "died"
    if "poison" in job.source or not died.exists():
        died.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return outcome


class _Fatal:
    def __reduce__(self):
        os.kill(os.getpid(), signal.SIGKILL)


def answer_or_die(text):
    """Prints, as libraries do, and of "cut off" dies with a megabyte of its answer sent."""
    os.write(1, b"noise")
    return [bytes(2**20), _Fatal()] if text == "cut off" else text
