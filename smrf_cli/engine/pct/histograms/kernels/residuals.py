"""A node's weighted residuals as integers, whose sums are exact in any order and at any size.

Each is the step between two truncated running totals. So the rounding errors cancel, and the residuals sum to zero.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import inlined, signed
from smrf_cli.engine.pct.histograms.kernels.layout import Units
from smrf_cli.engine.pct.histograms.kernels.records import (
    converted,
    load_record,
    sum_channels,
    weight_of,
    with_weight,
    zeros_like,
)
from smrf_cli.engine.pct.kernels.lanes import store

MOST_UNITS = 2.0**30  # in any sum
EXPONENT = 0x7FF << 52  # in the bits of a float64


@inlined
def write_residuals(
    records: np.ndarray, rows: int, weight: float, min_leaf: float, residuals: np.ndarray, shape: tuple[int, ...]
) -> Units:
    width = len(shape)
    # Measured from the first row, a pure node's squares are exactly zero.
    origin = converted(load_record(records, 0, shape), np.float64)
    sums = zeros_like(origin)
    raw_squares = zeros_like(origin)
    for place in range(rows):
        record = converted(load_record(records, place * width, shape), np.float64)
        weighted = (record - origin) * weight_of(record)
        sums += weighted
        raw_squares += weighted * (record - origin)
    offsets = sums / weight
    squares = sum_channels(raw_squares - sums * offsets)
    if not squares > 0.0:
        return Units(0.0, 0, 0, 0.0)
    means = origin + offsets
    # A power of two keeps whole weights exact. By Cauchy and Schwarz, no sum of residuals exceeds the root below.
    per_weight = np.int64(np.float64(MOST_UNITS / weight).view(np.int64) & EXPONENT).view(np.float64)
    per_residual = MOST_UNITS / math.sqrt(weight * squares)
    running = zeros_like(origin)
    before = converted(running, np.int32)
    for place in range(rows):
        record = converted(load_record(records, place * width, shape), np.float64)
        row_weight = weight_of(record)
        # No row weighs under a unit, so a bin without weight is empty.
        running += with_weight((record - means) * (row_weight * per_residual), max(row_weight * per_weight, 1.0))
        after = converted(running, np.int32)
        store(residuals, place * width, after - before)
        before = after
    least = int(min_leaf * per_weight) + 1
    return Units(squares, signed(weight_of(before)), least, weight * (per_weight / per_residual) ** 2)
