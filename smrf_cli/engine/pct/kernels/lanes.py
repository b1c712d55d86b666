"""Vectors of eight numbers for kernels, with the usual operators. A number beside a vector fills every lane.

LLVM does not vectorise our loops by itself: they are a few dozen elements long, or end in a sum of floats.
Indices count from an array's first cell, whatever its shape, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from smrf_cli.engine.compiled import inlined

LANES = 8  # float32 in a 256-bit register; the names of LLVM's intrinsics below depend on it
Vector: TypeAlias = Any
_INDEX = ir.IntType(32)
# An intrinsic takes numba's context and its arguments' types, and returns its signature and its code.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


class VectorType(types.Type):
    def __init__(self, dtype: types.Type, count: int = LANES) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(f"{dtype}x{count}")


@register_model(VectorType)
def _model(manager: Any, kind: VectorType) -> Any:
    return models.PrimitiveModel(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


def shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, dtype: Any, count: int = LANES) -> Any:
    if isinstance(kind, VectorType):
        return value
    number = context.cast(builder, value, kind, dtype)
    vector = builder.insert_element(ir.Constant(ir.VectorType(number.type, LANES), ir.Undefined), number, _INDEX(0))
    return shuffled(builder, vector, [0] * count)


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, count: int = LANES) -> Any:
    """Of the vector at the array and index that are the first two arguments."""
    array = signature.args[0]
    cell = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
    return builder.bitcast(cell, context.get_value_type(VectorType(array.dtype, count)).as_pointer())


def _define(operation: Any, on_floats: str, on_integers: str, *comparison: str) -> None:
    """Give vectors an operator, by the names of llvmlite's instructions."""

    def result(left: Any, right: Any) -> Any:
        if isinstance(left, VectorType) and (right == left or isinstance(right, types.Number)):
            return VectorType(types.boolean, left.count) if comparison else left
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        dtype = signature.args[0].dtype
        instruction = getattr(builder, on_floats if isinstance(dtype, types.Float) else on_integers)
        other = _as_vector(context, builder, arguments[1], signature.args[1], dtype, signature.args[0].count)
        return instruction(*comparison, arguments[0], other)

    type_callable(operation)(lambda _: result)
    lower_builtin(operation, VectorType, types.Any)(generate)


_define(operator.add, "fadd", "add")
_define(operator.iadd, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")
_define(operator.and_, "and_", "and_")
_define(operator.or_, "or_", "or_")
_define(operator.lt, "fcmp_ordered", "icmp_signed", "<")
_define(operator.gt, "fcmp_ordered", "icmp_signed", ">")
_define(operator.ge, "fcmp_ordered", "icmp_signed", ">=")


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number in every lane."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], number, number)

    return VectorType(number)(number), generate


@_intrinsic
def zeros(_: Any) -> Any:
    """In float32. They are negative, since adding -0.0 changes nothing and so costs nothing."""
    return VectorType(types.float32)(), lambda *_: ir.Constant(ir.VectorType(ir.FloatType(), LANES), [-0.0] * LANES)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address_of(context, builder, signature, arguments), align=1)

    return VectorType(array.dtype)(array, types.intp), generate


@_intrinsic
def load_first(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Up to `count` float64 cells, then zeros. It reads nothing beyond them."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments)
        counts = _as_vector(context, builder, arguments[2], types.intp, types.intp)
        used = builder.icmp_signed("<", ir.Constant(counts.type, list(range(LANES))), counts)
        nothing = ir.Constant(context.get_value_type(signature.return_type), None)
        shape = ir.FunctionType(nothing.type, [address.type, _INDEX, used.type, nothing.type])
        masked_load = cgutils.get_or_insert_function(builder.module, shape, "llvm.masked.load.v8f64.p0v8f64")
        return builder.call(masked_load, [address, _INDEX(8), used, nothing])

    return VectorType(types.float64)(array, types.intp, types.intp), generate


@_intrinsic
def gather(_: Any, array: Any, starts: Any, offset: Any) -> Any:
    """The cell at `offset` from each of a vector of indices."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cells = context.make_array(array)(context, builder, arguments[0]).data
        vector = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        for lane in map(_INDEX, range(LANES)):
            start = builder.gep(cells, [builder.extract_element(arguments[1], lane)])
            vector = builder.insert_element(vector, builder.load(builder.gep(start, [arguments[2]])), lane)
        return vector

    return VectorType(array.dtype)(array, starts, types.intp), generate


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Ask for a cell without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(address_of(context, builder, signature, arguments), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # to read, into the nearest data cache
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


@_intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], address_of(context, builder, signature, arguments, vector.count), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, VectorType(array.dtype, vector.count)), generate


@_intrinsic
def rounded(_: Any, vector: Any) -> Any:
    """From float64 to float32."""
    result = VectorType(types.float32)
    return result(vector), lambda context, builder, _, given: builder.fptrunc(given[0], context.get_value_type(result))


@_intrinsic
def root(_: Any, vector: Any) -> Any:
    """Of float32."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(arguments[0].type, [arguments[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.sqrt.v8f32"), arguments)

    return vector(vector), generate


@_intrinsic
def where(_: Any, mask: Any, vector: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.select(*arguments[:2], _as_vector(context, builder, arguments[2], other, vector.dtype))

    return vector(mask, vector, other), generate


def _folded(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for gap in (4, 2, 1):
        vector = combine(vector, shuffled(builder, vector, [lane ^ gap for lane in range(LANES)]))
    return builder.extract_element(vector, _INDEX(0))


@_intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    """Of floats, in float64."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.cast(builder, _folded(builder, arguments[0], builder.fadd), vector.dtype, types.float64)

    return types.float64(vector), generate


@_intrinsic
def greatest_lane(_: Any, vector: Any) -> Any:
    """The number of the first lane that holds the greatest float. None may be NaN."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        greatest = _folded(builder, arguments[0], lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
        holds = builder.fcmp_ordered(
            "==", arguments[0], _as_vector(context, builder, greatest, vector.dtype, vector.dtype)
        )
        bits = builder.zext(builder.bitcast(holds, ir.IntType(LANES)), context.get_value_type(types.intp))
        return builder.cttz(bits, cgutils.true_bit)

    return types.intp(vector), generate


@inlined
def padded(count: int) -> int:
    return (count + LANES - 1) & -LANES


@inlined
def add_and_square(total: np.ndarray, block: np.ndarray, offset: int, start: int, stop: int) -> float:
    """Add a row of `block` to `total`, over whole vectors from `start` to `stop`; return their squared length."""
    squares = zeros()
    while start < stop:
        sums = load(total, start) + load(block, offset + start)
        store(total, start, sums)
        squares += sums * sums
        start += LANES
    return sum_lanes(squares)


@inlined
def larger(vector: Vector, other: Any) -> Vector:
    return where(vector > other, vector, other)


@inlined
def smaller(vector: Vector, other: Any) -> Vector:
    return where(vector < other, vector, other)
