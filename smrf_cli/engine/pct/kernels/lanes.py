"""Vectors of eight floats for kernels.

LLVM does not vectorise these loops by itself: they are a few dozen elements long, and end in a sum of floats.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from smrf_cli.engine.compiled import inlined

LANES = 8
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
# An intrinsic takes numba's context and its arguments' types, and returns its signature and its code.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("float32x8")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _data(context: Any, builder: Any, signature: Any, arguments: Any, position: int = 0) -> Any:
    return context.make_array(signature.args[position])(context, builder, arguments[position]).data


def _vector_at(builder: Any, data: Any, index: Any, vector: Any = _FLOATS) -> Any:
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INTEGERS, lanes))


def _spread(builder: Any, scalar: Any) -> Any:
    vector = ir.Constant(ir.VectorType(scalar.type, LANES), ir.Undefined)
    return _shuffled(builder, builder.insert_element(vector, scalar, ir.IntType(32)(0)), [0] * LANES)


def _folded(builder: Any, vector: Any) -> Any:
    for gap in (4, 2, 1):
        vector = builder.fadd(vector, _shuffled(builder, vector, [lane ^ gap for lane in range(LANES)]))
    return builder.extract_element(vector, ir.IntType(32)(0))


@_intrinsic
def zeros(_: Any) -> Any:
    return _VECTOR(), lambda *_: ir.Constant(_FLOATS, [0.0] * LANES)


@_intrinsic
def add_from(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`vector + array[index : index + LANES]`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _vector_at(builder, _data(context, builder, signature, arguments), arguments[1])
        return builder.fadd(arguments[2], builder.load(place, align=4))

    return _VECTOR(array, types.intp, vector), generate


@_intrinsic
def add_into(_: Any, array: Any, index: Any, other: Any, other_index: Any) -> Any:
    """Add a vector of `other` to one of `array`, and return the sum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _vector_at(builder, _data(context, builder, signature, arguments), arguments[1])
        source = _vector_at(builder, _data(context, builder, signature, arguments, 2), arguments[3])
        value = builder.fadd(builder.load(place, align=4), builder.load(source, align=4))
        builder.store(value, place, align=4)
        return value

    return _VECTOR(array, types.intp, other, types.intp), generate


@_intrinsic
def add_square(_: Any, squares: Any, vector: Any) -> Any:
    """`squares + vector**2`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(arguments[0], builder.fmul(arguments[1], arguments[1]), flags=["nsz"])

    return _VECTOR(squares, vector), generate


@_intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fpext(_folded(builder, arguments[0]), ir.DoubleType())

    return types.float64(vector), generate


@_intrinsic
def scale_into(_: Any, array: Any, index: Any, other: Any, other_index: Any, factor: Any) -> Any:
    """Write a vector of `other`, times `factor`, to `array`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, source = (
            _vector_at(builder, _data(context, builder, signature, arguments, at), arguments[at + 1]) for at in (0, 2)
        )
        builder.store(builder.fmul(builder.load(source, align=4), _spread(builder, arguments[4])), target, align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, other, types.intp, types.float32), generate


@_intrinsic
def add_residuals(_: Any, values: Any, rows: Any, weights: Any, block: Any, shape: Any, total: Any) -> Any:
    """For up to LANES columns of float64 `values`, add each row's weight times its residual from the weighted
    mean to `block`; return the sum of squares.

    `shape` holds the number of rows, the width of `values`, the first column there, the number of columns,
    the first column in `block` and its stride. The weights sum to `total`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cells, listed, masses, out = (_data(context, builder, signature, arguments, at) for at in range(4))
        size, width, first, count, column, stride = cgutils.unpack_tuple(builder, arguments[4])
        nothing = ir.Constant(_DOUBLES, [0.0] * LANES)
        lanes = ir.Constant(ir.VectorType(size.type, LANES), list(range(LANES)))
        used = builder.icmp_signed("<", lanes, _spread(builder, count))
        load_type = ir.FunctionType(_DOUBLES, [_DOUBLES.as_pointer(), ir.IntType(32), used.type, _DOUBLES])
        masked_load = cgutils.get_or_insert_function(builder.module, load_type, "llvm.masked.load.v8f64.p0v8f64")

        def row_and_weight(place: Any) -> tuple[Any, Any]:
            row = builder.zext(builder.load(builder.gep(listed, [place])), size.type)
            at = _vector_at(builder, cells, builder.add(builder.mul(row, width), first), _DOUBLES)
            weight = _spread(builder, builder.load(builder.gep(masses, [place])))
            return builder.call(masked_load, [at, ir.IntType(32)(8), used, nothing]), weight

        sums, squares = (cgutils.alloca_once_value(builder, nothing) for _ in range(2))
        with cgutils.for_range(builder, size) as loop:
            builder.store(builder.fadd(builder.load(sums), builder.fmul(*row_and_weight(loop.index))), sums)
        means = builder.fdiv(builder.load(sums), _spread(builder, arguments[5]))
        with cgutils.for_range(builder, size) as loop:
            row, weight = row_and_weight(loop.index)
            residuals = builder.fsub(row, means)
            weighted = builder.fmul(residuals, weight)
            builder.store(builder.fadd(builder.load(squares), builder.fmul(weighted, residuals)), squares)
            line = _vector_at(builder, out, builder.add(builder.mul(loop.index, stride), column))
            builder.store(builder.fadd(builder.load(line, align=4), builder.fptrunc(weighted, _FLOATS)), line, align=4)
        return _folded(builder, builder.load(squares))

    return types.float64(values, rows, weights, block, types.UniTuple(types.intp, 6), types.float64), generate


@_intrinsic
def count_smaller(_: Any, keys: Any, count: Any, out: Any) -> Any:
    """For each of the first `count` int32 keys, write from `keys[out]` on how many of them are smaller."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data, (size, output) = _data(context, builder, signature, arguments), arguments[1:]
        nothing, tally = ir.Constant(_INTEGERS, [0] * LANES), cgutils.alloca_once(builder, _INTEGERS)
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(LANES)) as (index, _):
            own = builder.load(_vector_at(builder, data, index, _INTEGERS), align=4)
            builder.store(nothing, tally)
            with cgutils.for_range(builder, size) as loop:
                greater = builder.icmp_signed(">", own, _spread(builder, builder.load(builder.gep(data, [loop.index]))))
                builder.store(builder.sub(builder.load(tally), builder.sext(greater, _INTEGERS)), tally)
            builder.store(
                builder.load(tally), _vector_at(builder, data, builder.add(output, index), _INTEGERS), align=4
            )
        return context.get_dummy_value()

    return types.none(keys, types.intp, types.intp), generate


@inlined
def padded(count: int) -> int:
    return (count + LANES - 1) & -LANES


@inlined
def add_and_square(total: np.ndarray, block: np.ndarray, offset: int, start: int, stop: int) -> float:
    """Add a row of `block` to `total`, over whole vectors from `start` to `stop`; return their squared length."""
    squares = zeros()
    while start < stop:
        squares = add_square(squares, add_into(total, start, block, offset + start))
        start += LANES
    return sum_lanes(squares)
