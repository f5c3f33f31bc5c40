"""Workers of an existing Dask cluster."""

import logging
import os
import pkgutil
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from unshaken.core.errors import UnshakenError, import_extra
from unshaken.core.version import __version__
from unshaken.fleet.digests import quick_digests
from unshaken.fleet.scheduling import Item, Result
from unshaken.report.sentences import listing

CONNECT_S = 10
# A cluster replaces a dead worker within seconds. One with none for longer has stopped.
PATIENCE_S, _POLL_S = 60, 0.2


class Cluster:
    def __init__(self, client: Any, address: str, death: type[BaseException]) -> None:
        self._client, self._address, self.death = client, address, death
        # Dask would take two equal calls for one, and answer a retry with the first failure.
        self._executor = client.get_executor(pure=False)
        self.count, self._last_seen = 0, time.monotonic()

    def submit(self, function: Callable[[Item], Result], item: Item) -> Future[Result]:
        if time.monotonic() - self._last_seen > CONNECT_S or self._client.status != "running":
            self.watch()
        return self._executor.submit(_on_one_thread, function, item)

    def watch(self) -> None:
        self.count = len(self._ask(self._client.nthreads))
        if self.count:
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > PATIENCE_S:
            raise UnshakenError(
                f"the cluster at {self._address} has had no worker for {PATIENCE_S} s; "
                "start some and run this again"
            )

    def require_alike(self, paths: Sequence[str]) -> None:
        """Stop unless there are workers, and each has this version and these very files."""
        while not self.count:
            self.watch()
            time.sleep(0 if self.count else _POLL_S)
        # A function of the standard library, so that a worker without unshaken can say so.
        versions = self._on_each(pkgutil.resolve_name, "unshaken.core.version:__version__")
        for worker, version in versions.items():
            if version != __version__:
                has = f"unshaken {version}" if isinstance(version, str) else "no unshaken"
                raise UnshakenError(f"the worker {worker} has {has}; install {__version__} there")
        ours = quick_digests(paths)
        for worker, theirs in self._on_each(quick_digests, paths).items():
            if isinstance(theirs, Exception):
                raise UnshakenError(f"the worker {worker} cannot run unshaken: {theirs}")
            pairs = list(zip(paths, ours, theirs, strict=True))
            missing = [path for path, here, there in pairs if here and not there]
            other = [path for path, here, there in pairs if here and there != here]
            if other:
                problem = "cannot read" if missing else "has other content in"
                raise UnshakenError(
                    f"the worker {worker} {problem} {listing(missing or other)}; "
                    "workers need the same files at the same paths"
                )

    def _on_each(self, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
        """Without the workers that have just died. Each log is compared again as it is read."""
        answers = self._ask(lambda: self._client.run(function, *arguments, on_error="return"))
        return {worker: a for worker, a in answers.items() if not isinstance(a, OSError)}

    def _ask(self, question: Callable[[], Any]) -> Any:
        if self._client.status == "running":
            with suppress(OSError):
                return question()
        raise UnshakenError(f"lost the scheduler at {self._address}; run this again to go on")


@contextmanager
def cluster(address: str, paths: Sequence[str]) -> Iterator[Cluster]:
    """Connect, and compare the workers' `paths` with ours. Leaving cancels what has not run."""
    distributed = import_extra("distributed", purpose="--scheduler", install="distributed")
    with ExitStack() as stack:
        # What goes wrong is said once, by us, and not in tracebacks from Dask's threads.
        for name in ("distributed", "distributed.client", "tornado.application"):
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        try:
            client = distributed.Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UnshakenError(
                f"no Dask scheduler answers at {address}; give one such as tcp://HOST:8786"
            ) from error
        stack.callback(client.close)
        workers = Cluster(client, address, distributed.KilledWorker)
        workers.require_alike(paths)
        yield workers


def _on_one_thread(function: Callable[[Item], Result], item: Item) -> Result:
    os.environ.setdefault("UNSHAKEN_THREADS", "1")
    return function(item)
