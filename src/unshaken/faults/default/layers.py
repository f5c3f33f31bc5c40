"""One layer of a small network along time.

The matrices are too small for the linear algebra library, which also needs a pass of its own for
each tap, bias and rectifier. Here a tile of ticks stays in the nearest cache until it is done.
"""

import math

import numpy as np

from unshaken.core.arrays import IntArray
from unshaken.core.kernels import fast_kernel
from unshaken.faults.default.ticks import Singles

# A block of inputs by outputs fills the vector registers. Past this size, loops stop vectorising.
_TICKS, _BLOCK = 128, 4
_CACHE_LINE = 16  # in values
_NO_PICKS = np.zeros(0, np.int64)
# numba wraps a signed index that is negative, and that test keeps a loop from vectorising.
_index = np.uint64


def layer(
    inputs: Singles,
    weights: Singles,
    biases: Singles | None = None,
    *,
    picks: IntArray | None = None,
    lag: int = 0,
    rectify: bool = False,
    skip: bool = False,
) -> Singles:
    """From a stack of inputs by ticks to one of outputs by ticks.

    `weights` is inputs by outputs, and `biases` a row. There may be several of each: one for each
    member of the stack, or for each tick the one that it `picks`, best in long runs. With a `lag`,
    `weights` has three taps, that many ticks apart. Inputs are zero beyond the ends. `rectify`
    makes the negative ones zero too, and `skip` adds them to the outputs.
    """
    (stack, width, ticks), outputs, taps = inputs.shape, weights.shape[-1], 3 if lag else 1
    fits = weights.shape[-2] == width and (outputs == width or not skip)
    if not fits or (picks is not None and len(picks) != ticks):
        raise ValueError("the weights do not fit the inputs")
    shape = math.prod(weights.shape[:-2]) // taps, taps * width, outputs
    biases = np.zeros(outputs, np.float32) if biases is None else biases
    out = np.empty((stack, outputs, ticks), np.float32)
    _layer(
        np.ascontiguousarray(inputs, np.float32),
        np.ascontiguousarray(weights, np.float32).reshape(shape),
        np.ascontiguousarray(biases, np.float32).reshape(-1, outputs),
        _NO_PICKS if picks is None else np.ascontiguousarray(picks, np.int64),
        (lag, 0.0 if rectify else -np.inf, skip),
        out,
    )
    return out


@fast_kernel
def _layer(
    inputs: Singles,
    weights: Singles,
    biases: Singles,
    picks: IntArray,
    options: tuple[int, float, bool],
    out: Singles,
) -> None:
    (lag, floor, skip), (_, rows, outputs), ticks = options, weights.shape, inputs.shape[2]
    padded = np.zeros((_whole_blocks(rows), _whole_blocks(outputs)), np.float32)
    # Each row of the tile is `_TICKS` long: first the inputs of each tap, then the sums.
    room = np.zeros(sum(padded.shape) * _TICKS + _CACHE_LINE, np.float32)
    tile, loaded = room[-(room.ctypes.data // 4) & (_CACHE_LINE - 1) :], -1
    for member in range(len(inputs)):
        start = 0
        while start < ticks:
            pick, stop = picks[start] if len(picks) else member, min(start + _TICKS, ticks)
            for tick in range(start, min(stop, len(picks))):
                if picks[tick] != pick:
                    stop = tick
                    break
            if pick != loaded:
                for row in range(rows):
                    for output in range(outputs):
                        padded[row, output] = weights[pick % len(weights), row, output]
            loaded = pick
            _gather(inputs[member], start, lag, np.float32(floor), tile)
            _multiply(padded, biases[pick % len(biases)], tile)
            for output in range(outputs):
                sums = (len(padded) + output) * _TICKS - start
                for tick in range(start, stop):
                    passed = inputs[member, output, _index(tick)] if skip else np.float32(0)
                    out[member, output, _index(tick)] = tile[_index(sums + tick)] + passed
            start = stop


@fast_kernel
def _whole_blocks(count: int) -> int:
    return -(-count // _BLOCK) * _BLOCK


@fast_kernel
def _gather(inputs: Singles, start: int, lag: int, floor: np.float32, tile: Singles) -> None:
    width, ticks = inputs.shape
    for tap in range(3 if lag else 1):
        first = start + (tap - 1) * lag
        low, high = max(-first, 0), min(ticks - first, _TICKS)
        for row in range(width):
            at = (tap * width + row) * _TICKS
            if high - low < _TICKS:
                for tick in range(_TICKS):
                    tile[_index(at + tick)] = 0
            for tick in range(low, high):
                value = inputs[row, _index(first + tick)]
                tile[_index(at + tick)] = floor if value < floor else value


@fast_kernel
def _multiply(weights: Singles, biases: Singles, tile: Singles) -> None:
    rows, outputs = weights.shape
    for output, bias in enumerate(biases):
        for tick in range(_TICKS):
            tile[_index((rows + output) * _TICKS + tick)] = bias
    for first_output in range(0, outputs, _BLOCK):
        for first_row in range(0, rows, _BLOCK):
            sums, values = (rows + first_output) * _TICKS, first_row * _TICKS
            for tick in range(_TICKS):
                for output in range(_BLOCK):
                    total = tile[_index(sums + output * _TICKS + tick)]
                    for row in range(_BLOCK):
                        weight = weights[_index(first_row + row), _index(first_output + output)]
                        total += weight * tile[_index(values + row * _TICKS + tick)]
                    tile[_index(sums + output * _TICKS + tick)] = total
