"""Vectors of other lengths than `lanes.py` has, with the same operators.

A *record* is a row's weight followed by its channels. A *bin* is a record for each of the eight lanes.
A `shape` is a tuple as long as a record, which makes that length part of a kernel's signature.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from smrf_cli.engine.pct.kernels.lanes import LANES, VectorType, address_of, shuffled

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic
_WEIGHT = ir.IntType(32)(0)  # its place in a record
_CONVERSIONS = {
    (types.int32, types.uint8): "trunc",
    (types.int32, types.int64): "sext",
    (types.int32, types.float32): "sitofp",
    (types.int32, types.float64): "sitofp",
    (types.float32, types.int32): "fptosi",
    (types.float64, types.int32): "fptosi",
    (types.float32, types.float64): "fpext",
}


def _loading(array: Any, shape: Any, count: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address_of(context, builder, signature, arguments, count), align=1)

    return VectorType(array.dtype, count)(array, types.intp, shape), generate


@_intrinsic
def load_record(_: Any, array: Any, index: Any, shape: Any) -> Any:
    return _loading(array, shape, len(shape))


@_intrinsic
def load_bin(_: Any, array: Any, index: Any, shape: Any) -> Any:
    return _loading(array, shape, LANES * len(shape))


@_intrinsic
def zeros_like(_: Any, vector: Any) -> Any:
    return vector(vector), lambda context, *_: ir.Constant(context.get_value_type(vector), None)


@_intrinsic
def converted(_: Any, vector: Any, kind: Any) -> Any:
    result = VectorType(kind.dtype, vector.count)
    instruction = _CONVERSIONS[vector.dtype, kind.dtype]

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(arguments[0], context.get_value_type(result))

    return result(vector, kind), generate


@_intrinsic
def bits_of(_: Any, vector: Any) -> Any:
    """Of float32, as int32. For positive numbers they rise as the logarithm does, in straight pieces."""
    result = VectorType(types.int32, vector.count)
    return result(vector), lambda context, builder, _, given: builder.bitcast(given[0], context.get_value_type(result))


@_intrinsic
def weight_of(_: Any, record: Any) -> Any:
    return record.dtype(record), lambda context, builder, _, given: builder.extract_element(given[0], _WEIGHT)


@_intrinsic
def with_weight(_: Any, record: Any, weight: Any) -> Any:
    return record(record, record.dtype), lambda context, builder, _, given: builder.insert_element(*given, _WEIGHT)


@_intrinsic
def sum_channels(_: Any, record: Any) -> Any:
    """Of floats."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.extract_element(_sum_channels(builder, arguments[0], record.count), _WEIGHT)

    return record.dtype(record), generate


@_intrinsic
def in_lanes(_: Any, record: Any, masks: Any) -> Any:
    """A bin with the record in each lane whose mask is -1, and zeros where that is 0."""
    width = record.count

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        copies = shuffled(builder, arguments[0], list(range(width)) * LANES)
        return builder.and_(copies, shuffled(builder, arguments[1], sorted(list(range(LANES)) * width)))

    return VectorType(record.dtype, LANES * width)(record, masks), generate


@_intrinsic
def lane_weights(_: Any, sums: Any) -> Any:
    """The weight in each record of a bin."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return shuffled(builder, arguments[0], list(range(0, sums.count, sums.count // LANES)))

    return VectorType(sums.dtype)(sums), generate


@_intrinsic
def sum_lane_channels(_: Any, sums: Any) -> Any:
    """`sum_channels` for each record of a bin."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return _sum_channels(builder, arguments[0], sums.count // LANES)

    return VectorType(sums.dtype)(sums), generate


def _sum_channels(builder: Any, records: Any, width: int) -> Any:
    """Neighbours are added while the width is even, which takes the fewest shuffles."""
    count = records.type.count
    is_channel = ir.Constant(ir.VectorType(ir.IntType(1), count), [int(cell % width > 0) for cell in range(count)])
    records = builder.select(is_channel, records, ir.Constant(records.type, [-0.0] * count))
    while width > 1:
        step = width if width % 2 else 2
        records, *others = (shuffled(builder, records, list(range(first, count, step))) for first in range(step))
        for other in others:
            records = builder.fadd(records, other)
        count //= step
        width //= step
    return records
