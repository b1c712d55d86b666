"""Two loops spelled out in eight-lane vectors.

LLVM vectorises neither well by itself: they are a few dozen elements long, and one is a float reduction.
Each Python body says what the vector code computes, and runs when compilation is switched off.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from smrf_cli.engine.compiled import inlined

LANES = 8
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


@inlined
def padded(count: int) -> int:
    return (count + LANES - 1) & -LANES


def add_and_square(total: np.ndarray, block: np.ndarray, offset: int, start: int, stop: int) -> float:
    """Add a row of `block` to `total`, over whole vectors from `start` to `stop`; return their squared length."""
    total[start:stop] += block[offset + start : offset + stop]
    return float(total[start:stop] @ total[start:stop])


def count_smaller(keys: np.ndarray, count: int, out: int) -> None:
    """For each of the first `count` keys, write from `keys[out]` on how many of them are smaller."""
    keys[out : out + count] = (keys[:count, None] > keys[:count]).sum(axis=1)


def two_vectors() -> np.ndarray:
    """Zeros on the stack, which LLVM keeps in registers as long as they are indexed by constants."""
    return np.zeros(2 * LANES, np.float32)


def _vector_at(builder: Any, data: Any, index: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INTEGERS, lanes))


@intrinsic
def _add_and_square(_: Any, total: Any, block: Any, offset: Any, start: Any, stop: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums, rows = (context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in (0, 1))
        row, first, end = arguments[2:]
        squares = cgutils.alloca_once(builder, _FLOATS)
        builder.store(ir.Constant(_FLOATS, [0.0] * LANES), squares)
        with cgutils.for_range_slice(builder, first, end, first.type(LANES)) as (index, _):
            place = _vector_at(builder, sums, index, _FLOATS)
            addend = builder.load(_vector_at(builder, rows, builder.add(row, index), _FLOATS), align=4)
            value = builder.fadd(builder.load(place, align=4), addend)
            builder.store(value, place, align=4)
            builder.store(builder.fadd(builder.load(squares), builder.fmul(value, value)), squares)
        folded = builder.load(squares)
        for gap in (4, 2, 1):
            folded = builder.fadd(folded, _shuffled(builder, folded, [lane ^ gap for lane in range(LANES)]))
        return builder.fpext(builder.extract_element(folded, ir.IntType(32)(0)), ir.DoubleType())

    return types.float64(total, block, types.intp, types.intp, types.intp), generate


@intrinsic
def _count_smaller(_: Any, keys: Any, count: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        size, output = arguments[1:]
        zeros, tally = ir.Constant(_INTEGERS, [0] * LANES), cgutils.alloca_once(builder, _INTEGERS)
        with cgutils.for_range_slice(builder, size.type(0), size, size.type(LANES)) as (index, _):
            own = builder.load(_vector_at(builder, data, index, _INTEGERS), align=4)
            builder.store(zeros, tally)
            with cgutils.for_range(builder, size) as loop:
                other = builder.insert_element(zeros, builder.load(builder.gep(data, [loop.index])), ir.IntType(32)(0))
                greater = builder.icmp_signed(">", own, _shuffled(builder, other, [0] * LANES))
                builder.store(builder.sub(builder.load(tally), builder.sext(greater, _INTEGERS)), tally)
            builder.store(
                builder.load(tally), _vector_at(builder, data, builder.add(output, index), _INTEGERS), align=4
            )
        return context.get_dummy_value()

    return types.none(keys, types.intp, types.intp), generate


@intrinsic
def _two_vectors(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory = cgutils.alloca_once(builder, ir.ArrayType(_FLOATS, 2), zfill=True)
        return builder.bitcast(memory, ir.FloatType().as_pointer())

    return types.CPointer(types.float32)(), generate


# numba passes a kernel's types to these, and compiles what they return.
_INLINE: Any = {"_nrt": False, "forceinline": True}


@overload(add_and_square, jit_options=_INLINE, strict=False)
def _compiled_add_and_square(*_: Any) -> Any:
    vectorised: Any = _add_and_square
    return lambda total, block, offset, start, stop: vectorised(total, block, offset, start, stop)


@overload(count_smaller, jit_options=_INLINE, strict=False)
def _compiled_count_smaller(*_: Any) -> Any:
    vectorised: Any = _count_smaller
    return lambda keys, count, out: vectorised(keys, count, out)


@overload(two_vectors, jit_options=_INLINE, strict=False)
def _compiled_two_vectors() -> Any:
    allocate: Any = _two_vectors
    return lambda: carray(allocate(), 2 * LANES)
