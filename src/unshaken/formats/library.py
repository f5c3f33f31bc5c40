"""Running other people's parsers on files that may be damaged."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from unshaken.core.errors import UnshakenError
from unshaken.formats.notes import Notes

_LONGEST_CAUSE = 120
# Loggers, warning filters and standard output belong to the whole process.
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def library_failures(format_name: str, notes: Notes) -> Iterator[None]:
    """Turn whatever a library raises into one line.

    Parsers meet damage with any exception at all, and Rust's panic is not even an `Exception`.
    """
    try:
        yield
    except (UnshakenError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        cause = " ".join(str(error).split())[:_LONGEST_CAUSE] or type(error).__name__
        raise notes.error(
            f"cannot be read as {format_name}; it may be cut off or damaged ({cause})"
        ) from error


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage().strip().partition("\n")[0][:_LONGEST_CAUSE])


@contextmanager
def quietly(*names: str) -> Iterator[list[str]]:
    """Keep libraries' chatter off the terminal, and collect what they log: it tells of damage."""
    collector = _Collector()
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        known = {*names, *logging.root.manager.loggerDict}
        loggers = [logging.getLogger(name) for name in known if name.partition(".")[0] in names]
        saved = [(logger.handlers, logger.propagate) for logger in loggers]
        for logger in loggers:
            logger.handlers, logger.propagate = [collector], False
        try:
            yield collector.messages
        finally:
            for logger, (handlers, propagate) in zip(loggers, saved, strict=True):
                logger.handlers, logger.propagate = handlers, propagate
