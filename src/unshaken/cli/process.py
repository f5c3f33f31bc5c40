"""What holds for the command's whole process: how it is interrupted, and how it ends."""

import _thread
import atexit
import gc
import signal
import sys
import threading
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RETRY_S = 0.05
_interrupted = threading.Event()


def prepare() -> None:
    """Call this only where the process is the command's own."""
    # Else the last collection walks all that was imported, which takes a tenth of a small check.
    atexit.register(gc.freeze)
    # A kill then unwinds as Ctrl-C does, and leaves no half-written file.
    for number in _SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)
    sys.unraisablehook = _interrupt_again


def raise_if_interrupted() -> None:
    """Libraries turn an interruption into errors of their own; this turns it back."""
    if _interrupted.is_set():
        raise KeyboardInterrupt


def stop_unwinding() -> None:
    """Once all is unwound, a second Ctrl-C ends the process at once and without a traceback."""
    if _interrupted.is_set():
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)


def _interrupt(number: int, frame: FrameType | None) -> None:
    _interrupted.set()
    raise KeyboardInterrupt


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """An interruption is lost where it lands in a callback, as it often does while compiling."""
    if not _interrupted.is_set():
        sys.__unraisablehook__(lost)
    elif lost.exc_type is KeyboardInterrupt:
        retry = threading.Timer(_RETRY_S, _thread.interrupt_main, [signal.SIGTERM])
        retry.daemon = True
        retry.start()
