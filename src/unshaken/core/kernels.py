"""Compiled loops. They are serial and release the GIL; `core.threads` spreads them over cores."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# These let loops vectorise and leave the handling of NaN and infinity intact.
_FAST_MATH = {"nsz", "arcp", "contract", "reassoc"}


def _compile(function: Function, fast_math: set[str] | bool) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fast_math}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable, so compile on every run
        _notice.outlook = "set NUMBA_CACHE_DIR to a writable folder to keep the result"
        return cast(Function, numba.njit(**options)(function))
    if cache := getattr(compiled, "_cache", None):  # absent under NUMBA_DISABLE_JIT
        cache.save_overload = partial(_try_to_save, cache.save_overload)
    return cast(Function, compiled)


def _try_to_save(save: Callable[..., None], *compiled: Any) -> None:
    """A full disk costs the cache, not the result."""
    with suppress(OSError):
        save(*compiled)


def kernel(function: Function) -> Function:
    """Compile on first use, with arithmetic exactly as written."""
    return _compile(function, False)


def fast_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered and fused so that they vectorise."""
    return _compile(function, _FAST_MATH)


class _FirstCompilation(event.Listener):
    """Explains the wait, once, when the cache has nothing."""

    announced, outlook = False, "later runs are faster"

    def on_start(self, event: Any) -> None:
        if not self.announced:
            self.announced = True
            logging.getLogger("unshaken").info("Compiling for this machine; %s.", self.outlook)

    def on_end(self, event: Any) -> None:
        pass


_notice = _FirstCompilation()
event.register("numba:compile", _notice)
