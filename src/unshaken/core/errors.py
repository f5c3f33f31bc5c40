"""What goes wrong, said so that the user knows what to do next."""

import os
import warnings
from collections.abc import Collection
from importlib import import_module
from types import ModuleType


class UnshakenError(Exception):
    """A failure whose message is fit to show as it is, on one line."""


class InputError(UnshakenError, ValueError):
    """A file or argument cannot be used. The message names it, what was found and the fix."""


class UnshakenWarning(UserWarning):
    """The job went on, but the user should know something about its input."""


def warn(message: str) -> None:
    """Issue an `UnshakenWarning`; the command prints these to standard error."""
    warnings.warn(message, UnshakenWarning, stacklevel=3)


def describe_failure(failure: Exception) -> str:
    """One line for any failure. With `UNSHAKEN_DEBUG` set, the traceback instead."""
    if os.environ.get("UNSHAKEN_DEBUG"):
        raise failure
    if isinstance(failure, UnshakenError):
        return str(failure)
    if isinstance(failure, MemoryError):
        return "out of memory; take a part with --channels, --from or --to"
    if isinstance(failure, OSError):
        reason = failure.strerror or str(failure)
        return f"{failure.filename}: {reason}" if failure.filename else reason
    return (
        f"a bug in unshaken ({type(failure).__name__}: {failure}); "
        "set UNSHAKEN_DEBUG=1 for a traceback to report"
    )


def require_choice(parameter: str, value: str, choices: Collection[str]) -> None:
    """Refuse `value` unless it is one of `choices`."""
    if value not in choices:
        raise InputError(f"{parameter} is {value!r}; choose from {', '.join(choices)}")


def require_positive(parameter: str, value: float) -> None:
    """Refuse zero, negative, infinite and NaN values."""
    if not 0 < value < float("inf"):
        raise InputError(f"{parameter} is {value:g}; it must be a positive number")


def import_extra(module: str, *, purpose: str, install: str) -> ModuleType:
    """Import an optional package, or say why it is needed and what to `pip install`."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UnshakenError(f"{purpose} needs an extra package: pip install {install}") from error
