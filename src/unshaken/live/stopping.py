"""Ending in good order on Ctrl-C or SIGTERM."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# Programs such as `timeout` signal both their child and its group, which is still one request.
_ECHO_S = 2.0


@contextmanager
def stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first signal calls `stop`. A later one interrupts, for someone who cannot wait."""
    asked_s: list[float] = []

    def handle(*_: object) -> None:
        if not asked_s:
            asked_s.append(time.monotonic())
            stop()
        elif time.monotonic() - asked_s[0] > _ECHO_S:
            raise KeyboardInterrupt

    before = {}
    with suppress(ValueError):  # only the main thread may handle signals
        before = {number: signal.signal(number, handle) for number in _SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
