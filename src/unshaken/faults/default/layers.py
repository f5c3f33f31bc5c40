"""One layer of a small network along time, at the processor's full speed.

The matrices are too small for the linear algebra library, which also needs a pass of its own for
each tap, bias and rectifier. Here a tile of outputs by ticks stays in registers until it is done.
numba cannot be told so in plain loops, so the few operations on vectors are spelled out for LLVM.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

from unshaken.core.arrays import IntArray
from unshaken.core.kernels import kernel
from unshaken.faults.default.ticks import Singles

# A tile takes half of the vector registers.
_OUTPUTS = 8
_TICKS = 32 if "+avx512f" in codegen.get_host_cpu_features() else 8
_VECTOR = ir.VectorType(ir.FloatType(), _TICKS)
_NO_PICKS = np.zeros(0, np.int64)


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
    """From a stack of inputs by ticks to one of at least eight outputs by ticks.

    `weights` is inputs by outputs, and `biases` a row. There may be several of each: one for each
    member of the stack, or for each tick the one that it `picks`, best in long runs. With a `lag`,
    `weights` has three taps, that many ticks apart. Inputs are zero beyond the ends. `rectify`
    makes the negative ones zero too, and `skip` adds them to the outputs.
    """
    (stack, width, ticks), outputs, taps = inputs.shape, weights.shape[-1], 3 if lag else 1
    fits = weights.shape[-2] == width and outputs >= _OUTPUTS and (outputs == width or not skip)
    if not fits or (picks is not None and len(picks) != ticks):
        raise ValueError("the weights do not fit the inputs")
    shape = math.prod(weights.shape[:-2]) // taps, taps, width, outputs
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


class _Vector(types.Type):
    """One row's values at `_TICKS` ticks in a row."""


register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_vector = _Vector("ticks")
_tile = types.UniTuple(_vector, _OUTPUTS)
# An intrinsic is called without its first argument, which its annotations cannot say.
_instruction: Callable[[Any], Any] = intrinsic


def _repeated(builder: Any, value: Any) -> Any:
    zeros = ir.VectorType(value.type, _TICKS)(None)
    first = builder.insert_element(zeros, value, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, _TICKS)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any, Any]:
    """Where the first two arguments, an array and an index, point; that column; and how many."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = cgutils.unpack_tuple(builder, arguments[1])
    pointer = cgutils.get_item_pointer(context, builder, signature.args[0], array, index)
    return pointer, index[-1], cgutils.unpack_tuple(builder, array.shape)[-1]


def _within(builder: Any, first: Any, count: Any) -> Any:
    """Which of the ticks from `first` on exist. As unsigned, a negative one is huge."""
    steps = ir.VectorType(first.type, _TICKS)(list(range(_TICKS)))
    ticks = builder.add(_repeated(builder, first), steps)
    return builder.icmp_unsigned("<", ticks, _repeated(builder, count))


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}")
    return builder.call(function, arguments)


@_instruction
def _filled(_: Any, value: Any) -> Any:
    return _vector(types.float32), lambda _, builder, __, given: _repeated(builder, given[0])


@_instruction
def _load(_: Any, array: Any, index: Any, floor: Any) -> Any:
    """The ticks from `index` on, raised to `floor`, and zero where there are none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, first, count = _address(context, builder, signature, arguments)
        pointer = builder.bitcast(pointer, _VECTOR.as_pointer())
        starts = builder.icmp_signed(">=", first, first.type(0))
        ends = builder.icmp_signed("<=", builder.add(first, first.type(_TICKS)), count)
        slot = cgutils.alloca_once(builder, _VECTOR)
        with builder.if_else(builder.and_(starts, ends), likely=True) as (whole, part):
            with whole:
                builder.store(builder.load(pointer, align=4), slot)
            with part:
                given = pointer, cgutils.int32_t(4), _within(builder, first, count), _VECTOR(None)
                builder.store(_call(builder, f"masked.load.v{_TICKS}f32.p0", _VECTOR, *given), slot)
        values, least = builder.load(slot), _repeated(builder, arguments[2])
        return builder.select(builder.fcmp_ordered(">", least, values), least, values)

    return _vector(array, index, types.float32), generate


@_instruction
def _store(_: Any, array: Any, index: Any, one: Any, other: Any) -> Any:
    """Write the sum of two vectors, as far as there are ticks."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, first, count = _address(context, builder, signature, arguments)
        pointer = builder.bitcast(pointer, _VECTOR.as_pointer())
        given = (
            builder.fadd(*arguments[2:]),
            pointer,
            cgutils.int32_t(4),
            _within(builder, first, count),
        )
        _call(builder, f"masked.store.v{_TICKS}f32.p0", ir.VoidType(), *given)
        return context.get_dummy_value()

    return types.none(array, index, one, other), generate


@_instruction
def _add_products(_: Any, weights: Any, index: Any, values: Any, tile: Any) -> Any:
    """Add `values` to each row of `tile`, times one of the weights from `index` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, rows = _address(context, builder, signature, arguments)[0], []
        for output, row in enumerate(cgutils.unpack_tuple(builder, arguments[3])):
            weight = _repeated(builder, builder.load(cgutils.gep(builder, pointer, output)))
            rows.append(_call(builder, f"fmuladd.v{_TICKS}f32", _VECTOR, weight, arguments[2], row))
        return context.make_tuple(builder, _tile, rows)

    return _tile(weights, index, values, tile), generate


@kernel
def _layer(
    inputs: Singles,
    weights: Singles,
    biases: Singles,
    picks: IntArray,
    options: tuple[int, float, bool],
    out: Singles,
) -> None:
    (lag, floor, skip), (_, taps, width, outputs), zero = options, weights.shape, _filled(0)
    empty = (zero, zero, zero, zero, zero, zero, zero, zero)
    for member in range(len(inputs)):
        tick = 0
        while tick < inputs.shape[2]:
            pick = picks[tick] if len(picks) else member
            own, own_biases = pick % len(weights), pick % len(biases)
            for group in range(0, outputs, _OUTPUTS):
                first = min(group, outputs - _OUTPUTS)
                tile = _add_products(biases, (own_biases, first), _filled(1), empty)
                for tap in range(taps):
                    for row in range(width):
                        values = _load(inputs, (member, row, tick + (tap - 1) * lag), floor)
                        tile = _add_products(weights, (own, tap, row, first), values, tile)
                for output in range(_OUTPUTS):
                    at = member, first + output, tick
                    _store(out, at, tile[output], _load(inputs, at, -np.inf) if skip else zero)
            # The next tile writes over the ticks of this one that have another pick.
            stop = tick + _TICKS
            while tick < min(stop, len(picks)) and picks[tick] == pick:
                tick += 1
            tick = tick if len(picks) else stop
