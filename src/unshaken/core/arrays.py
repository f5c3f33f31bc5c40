"""Array types, and the few array helpers that every floor needs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unshaken.core.errors import InputError

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]


def as_signal(values: ArrayLike, what: str = "values") -> FloatArray:
    """Return `values` as one read-only, contiguous row of float64, copying only if it must.

    Kernels compile once per array type, and numba counts read-only as a type of its own.
    """
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("complex values")
        array = np.asarray(array, dtype=np.float64, order="C").view()
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be real numbers: {error}") from error
    if array.ndim != 1:
        raise InputError(f"{what} has the shape {array.shape}; it must be one-dimensional")
    array.flags.writeable = False
    return array


def runs(mask: BoolArray) -> IntArray:
    """Return one `[start, stop)` row for each run of true values."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)
