"""Sorting a feature's entries."""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, load, spread, store, where
from smrf_cli.engine.pct.kernels.layout import SMALL_BITS, FeatureScratch

SMALL = 1 << SMALL_BITS  # up to here, comparing all pairs in vectors beats a radix sort
DIGIT_BITS = 11


@inlined
def sort_entries(scratch: FeatureScratch, count: int, low: int, high: int) -> None:
    """Sort the first `count` entries by rank into `scratch.ordered`, from index 1 on. Spoils the entries."""
    entries, ordered, keys = scratch.entries, scratch.ordered[1:], scratch.small_keys
    if count > 3 * SMALL // 4 or (count > 24 and high - low < count):
        _radix_sort(entries, ordered, scratch.digits, count, low, high)
        return
    for index in range(unsigned(count)):
        keys[index] = (entries[index] >> 32) << SMALL_BITS | signed(index)
    for first in range(0, count, LANES):
        own, smaller = load(keys, first), spread(np.int32(0))
        for index in range(unsigned(count)):
            smaller += where(own > keys[index], spread(np.int32(1)), 0)
        store(keys, SMALL + first, smaller)
    for index in range(unsigned(count)):
        ordered[unsigned(keys[unsigned(SMALL) + index])] = entries[index]


@subkernel
def _radix_sort(entries: np.ndarray, ordered: np.ndarray, digits: np.ndarray, count: int, low: int, high: int) -> None:
    bits = 1
    while (high - low) >> bits:
        bits += 1
    # One pass if clearing its counters costs less than a second pass would.
    passes = 1 if bits <= DIGIT_BITS and high - low < 4 * count else max(2, -(-bits // DIGIT_BITS))
    digit_bits = -(-bits // passes)
    mask, base = (1 << digit_bits) - 1, low << 32
    source, target = entries, ordered
    for turn in range(passes):
        shift, size = 32 + turn * digit_bits, min(mask, (high - low) >> (turn * digit_bits)) + 1
        for digit in range(unsigned(size)):
            digits[digit] = 0
        for index in range(unsigned(count)):
            digits[unsigned((source[index] - base) >> shift & mask)] += 1
        filled = 0
        for digit in range(unsigned(size)):
            filled, digits[digit] = filled + digits[digit], filled
        for index in range(unsigned(count)):
            digit = unsigned((source[index] - base) >> shift & mask)
            target[digits[digit]] = source[index]
            digits[digit] += 1
        source, target = target, source
    for index in range(unsigned(0 if passes % 2 else count)):
        ordered[index] = entries[index]
