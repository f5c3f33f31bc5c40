"""A worker process: it answers each call that its parent sends, and ends when the parent does.

Calls and answers are pickled, as in any process pool, and pass through no file.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, BinaryIO

Calls = SimpleQueue[tuple[Callable[[Any], Any], Any]]


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The pipes are put out of the reach of libraries that print.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    calls = Calls()
    threading.Thread(target=_listen, args=(questions, calls), daemon=True).start()
    while True:
        function, item = calls.get()
        answer = function(item)
        try:
            pickle.dump(answer, answers)
            answers.flush()
        except BrokenPipeError:
            os._exit(1)


def _listen(questions: BinaryIO, calls: Calls) -> None:
    """The pipe closes however the parent ends, and also in the middle of a call."""
    try:
        while True:
            calls.put(pickle.load(questions))
    except ImportError as error:
        sys.stderr.write(f"a worker cannot start: {error}\n")
    finally:
        os._exit(1)


if __name__ == "__main__":
    serve()
