"""The bounded queue between the thread that receives and the one that judges."""

import threading
import time
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from unshaken.live.limits import MAX_QUEUE_BYTES

# Messages are judged together, since much of the cost is per call.
CYCLE_S = 0.1
_CYCLE_BYTES = 1 << 18
# A watch that is told to stop still judges this much.
_LAST_BYTES = 8 << 20
# What Python spends on a message besides its text.
_OVERHEAD_BYTES = 250
_WALL_LESS_COUNTER_S = time.time() - time.perf_counter()


def wall_s() -> float:
    """Seconds since 1970, which do not jump when this computer's clock is set."""
    return time.perf_counter() + _WALL_LESS_COUNTER_S


class Message(NamedTuple):
    """A line of a pipe has no `topic`."""

    payload: bytes
    topic: str = ""
    arrived_s: float = 0.0
    retained: bool = False


def _size(message: Message) -> int:
    return len(message.payload) + len(message.topic) + _OVERHEAD_BYTES


class Inbox:
    """A broker cannot be kept waiting, so `offer` drops the oldest. A pipe can, so `put` waits."""

    def __init__(self, most_bytes: int = MAX_QUEUE_BYTES) -> None:
        self._most_bytes, self._bytes, self._dropped = most_bytes, 0, 0
        self._waiting: deque[Message] = deque()
        self._changed = threading.Condition()
        self.is_closed = False
        self.failure: Exception | None = None

    def offer(self, message: Message) -> None:
        with self._changed:
            self._append([message])
            while self._bytes > self._most_bytes:
                self._bytes -= _size(self._waiting.popleft())
                self._dropped += 1

    def put(self, messages: Iterable[Message]) -> None:
        with self._changed:
            self._append(messages)
            self._changed.wait_for(lambda: self._bytes < 2 * _CYCLE_BYTES or self.is_closed)

    def close(self, failure: Exception | None = None) -> None:
        """Nothing more will come, perhaps because of a `failure`."""
        with self._changed:
            self.is_closed, self.failure = True, self.failure or failure
            self._changed.notify_all()

    def abandon(self) -> int:
        """Close, and keep only what a few cycles can judge. Returns how many messages that cost."""
        self.close()
        with self._changed:
            waiting = len(self._waiting)
            while self._bytes > _LAST_BYTES:
                self._bytes -= _size(self._waiting.pop())
            return waiting - len(self._waiting)

    def take(self, wait_s: float) -> tuple[list[Message], int]:
        """A cycle's messages, and how many were dropped since the last."""
        with self._changed:
            self._changed.wait_for(lambda: self._bytes >= _CYCLE_BYTES or self.is_closed, wait_s)
            taken, keep_bytes = [], self._bytes - _CYCLE_BYTES
            while self._waiting and self._bytes > keep_bytes:
                taken.append(self._waiting.popleft())
                self._bytes -= _size(taken[-1])
            dropped, self._dropped = self._dropped, 0
            self._changed.notify_all()
        return taken, dropped

    def __len__(self) -> int:
        return len(self._waiting)

    def _append(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if not self.is_closed:
                self._waiting.append(message)
                self._bytes += _size(message)
        if self._bytes >= _CYCLE_BYTES:
            self._changed.notify_all()
