"""Workers on this machine: fresh processes of one thread each.

Each has pipes of its own, and a thread that waits on them. The standard pool shares one pipe, so a
death ends all its workers and one in mid-answer hangs it. It also runs the caller's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from tempfile import TemporaryDirectory

from unshaken.fleet import worker
from unshaken.fleet.scheduling import Item, Result

_THREAD_LIMITS = (
    "UNSHAKEN_THREADS",
    "POLARS_MAX_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
Process = subprocess.Popen[bytes]


class Processes:
    death: type[BaseException] = BrokenExecutor

    def __init__(self, count: int, environment: dict[str, str]) -> None:
        self.count, self._environment = count, environment
        self._threads = ThreadPoolExecutor(count)
        self._of_thread: dict[int, Process] = {}
        self._lock, self._is_closed = threading.Lock(), False

    def submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        return self._threads.submit(self._call, function, item)

    def watch(self) -> None:
        """A death closes the worker's pipes, so nothing is waited for in vain."""

    def close(self) -> None:
        """Workers write no result themselves, so they can be ended at any moment."""
        with self._lock:
            self._is_closed = True
            for process in self._of_thread.values():
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._of_thread.values():
            _end(process)

    def _call(self, function: Callable[[Item], Result], item: Item) -> Result:
        process = self._own_process()
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump((function, item), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            _end(process)
            raise BrokenExecutor from error

    def _own_process(self) -> Process:
        with self._lock:
            if self._is_closed:
                raise BrokenExecutor
            process = self._of_thread.get(threading.get_ident())
            if process and process.poll() is None:
                return process
            if process:
                _end(process)
            process = self._of_thread[threading.get_ident()] = subprocess.Popen(
                [sys.executable, "-P", "-m", worker.__name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,  # so that Ctrl-C reaches the parent alone
            )
            return process


@contextmanager
def processes(count: int) -> Iterator[Processes]:
    """However the block ends, no process and none of their scratch files is left."""
    with ExitStack() as stack:
        environment = {**os.environ, **dict.fromkeys(_THREAD_LIMITS, "1")}
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        with suppress(OSError):  # most formats need no scratch folder
            scratch = TemporaryDirectory(prefix="unshaken-", ignore_cleanup_errors=True)
            environment["TMPDIR"] = stack.enter_context(scratch)
        yield stack.enter_context(closing(Processes(count, environment)))


def _end(process: Process) -> None:
    with suppress(BrokenPipeError), process:  # leaving closes its pipes and waits for it
        process.kill()
