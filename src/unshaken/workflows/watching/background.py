"""Judging on a thread of its own, so that a block or a lesson does not hold up the stream."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from unshaken.core.recording import Recording
from unshaken.workflows.watching.news import News
from unshaken.workflows.watching.watch import Watch

# Ten seconds of a fast stream, or of a slow one's cycles, outlast a lesson on 100 sensors.
MOST_WAITING_VALUES, MOST_WAITING_CHUNKS = 1_000_000, 100


class _Job(NamedTuple):
    news: Future[News]
    values: int


class BackgroundWatch:
    """Gives the news of `watch` unchanged and in order, at the first call after it is made.

    `update` waits only while too much is waiting. Leave `watch` alone until `finish` has returned.
    """

    def __init__(self, watch: Watch) -> None:
        self._watch, self._worker = watch, ThreadPoolExecutor(1, "unshaken-watch")
        self._jobs: deque[_Job] = deque()

    def update(self, chunk: Recording | None = None, *, now_s: float | None = None) -> list[News]:
        """The arrays of `chunk` must not change afterwards."""
        news = self._worker.submit(self._watch.update, chunk, now_s=now_s)
        self._jobs.append(_Job(news, sum(map(len, chunk or ()))))
        done = []
        while self._jobs and (self._jobs[0].news.done() or self._is_full):
            done.append(self._jobs.popleft().news.result())
        return done

    def finish(self) -> list[News]:
        self._worker.shutdown()
        jobs, self._jobs = self._jobs, deque()
        return [*(job.news.result() for job in jobs), self._watch.finish()]

    @property
    def _is_full(self) -> bool:
        values = sum(job.values for job in self._jobs)
        return len(self._jobs) > MOST_WAITING_CHUNKS or values > MOST_WAITING_VALUES
