"""Workers on this machine: fresh processes of one thread each."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory

# Unlike the standard pool, it does not run the caller's script again in each process.
from joblib.externals.loky import ProcessPoolExecutor

from unshaken.fleet.scheduling import Item, Result

_THREAD_LIMITS = (
    "UNSHAKEN_THREADS",
    "POLARS_MAX_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_PARENT_POLL_S = 0.5


class Processes:
    death: type[BaseException] = BrokenExecutor

    def __init__(self, count: int, environment: dict[str, str]) -> None:
        self.count, self._environment = count, environment
        self._executor: ProcessPoolExecutor | None = None
        self._has_died = False

    def submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        if self._executor:
            with suppress(BrokenExecutor):
                return self._executor.submit(function, item)
            self.stop()
        self._has_died = False
        with _deaf_to_ctrl_c():
            self._executor = ProcessPoolExecutor(
                self.count, initializer=_serve, initargs=(os.getpid(),), env=self._environment
            )
            return self._executor.submit(function, item)

    def watch(self) -> None:
        """The executor notices a death by itself, unless it is reading that worker's result.

        It would then wait for the rest for ever, or until no one can write to that pipe.
        """
        if self._executor is None:
            return
        workers, answers = list(self._executor._processes.values()), self._executor._result_queue
        # A second look, so as not to interfere with a death that the executor is dealing with.
        had_died, self._has_died = self._has_died, any(worker.exitcode for worker in workers)
        if had_died and self._has_died:
            for worker in workers:
                worker.terminate()
            answers._writer.close()

    def stop(self) -> None:
        """Workers write no result themselves, so they can be ended at any moment."""
        if self._executor:
            self._executor.shutdown(kill_workers=True)


@contextmanager
def processes(count: int) -> Iterator[Processes]:
    """However the block ends, no process and none of their scratch files is left."""
    with ExitStack() as stack:
        environment = dict.fromkeys(_THREAD_LIMITS, "1")
        with suppress(OSError):  # most formats need no scratch folder
            scratch = TemporaryDirectory(prefix="unshaken-", ignore_cleanup_errors=True)
            environment["TMPDIR"] = stack.enter_context(scratch)
        stack.enter_context(warnings.catch_warnings())
        # The executor renews a worker that a large log has left large, and says so.
        warnings.filterwarnings("ignore", "A worker stopped while")
        workers = Processes(count, environment)
        stack.callback(workers.stop)
        yield workers


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Processes started meanwhile stay so, also while they import, and leave it to the parent."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN)
            )
        yield


def _serve(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_POLL_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a process keeps its parent's id for ever
        threading.Thread(target=leave_with_parent, daemon=True).start()
