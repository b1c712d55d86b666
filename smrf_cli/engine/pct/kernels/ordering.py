"""Sorting a feature's entries."""

from typing import Protocol

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, load, spread, store, where
from smrf_cli.engine.pct.kernels.layout import SMALL_BITS

SMALL = 1 << SMALL_BITS  # the places that a small key has room for
# These trade one cost for another. How their values were found is not recorded.
MOST_COMPARED = 3 * SMALL // 4  # entries, up to which comparing all pairs in vectors beats a radix sort
MOST_COMPARED_TIED = 24  # likewise, where there are fewer ranks than entries
DIGIT_BITS = 11
COUNTERS_PER_ENTRY = 4  # up to which clearing one pass's counters costs less than a second pass


class SortingRoom(Protocol):
    """These fields of `FeatureScratch`, or of another grower's memory."""

    @property
    def entries(self) -> np.ndarray: ...
    @property
    def ordered(self) -> np.ndarray: ...
    @property
    def small_keys(self) -> np.ndarray: ...
    @property
    def digits(self) -> np.ndarray: ...


@inlined
def sort_entries(scratch: SortingRoom, count: int, low: int, high: int) -> None:
    """Sort the first `count` entries by rank into `scratch.ordered`, from index 1 on. Spoils the entries."""
    entries = scratch.entries
    ordered = scratch.ordered[1:]
    keys = scratch.small_keys
    if count > MOST_COMPARED or (count > MOST_COMPARED_TIED and high - low < count):
        _radix_sort(entries, ordered, scratch.digits, count, low, high)
        return
    for index in range(unsigned(count)):
        keys[index] = (entries[index] >> 32) << SMALL_BITS | signed(index)
    for first in range(0, count, LANES):
        lane_keys = load(keys, first)
        smaller = spread(np.int32(0))
        for index in range(unsigned(count)):
            smaller += where(lane_keys > keys[index], spread(np.int32(1)), 0)
        store(keys, SMALL + first, smaller)
    for index in range(unsigned(count)):
        ordered[unsigned(keys[unsigned(SMALL) + index])] = entries[index]


@subkernel
def _radix_sort(entries: np.ndarray, ordered: np.ndarray, digits: np.ndarray, count: int, low: int, high: int) -> None:
    bits = 1
    while (high - low) >> bits:
        bits += 1
    one_pass = bits <= DIGIT_BITS and high - low < COUNTERS_PER_ENTRY * count
    passes = 1 if one_pass else max(2, -(-bits // DIGIT_BITS))
    digit_bits = -(-bits // passes)
    mask = (1 << digit_bits) - 1
    base = low << 32
    source, target = entries, ordered
    for turn in range(passes):
        shift = 32 + turn * digit_bits
        size = min(mask, (high - low) >> (turn * digit_bits)) + 1
        for digit in range(unsigned(size)):
            digits[digit] = 0
        for index in range(unsigned(count)):
            digits[unsigned((source[index] - base) >> shift & mask)] += 1
        filled = 0
        for digit in range(unsigned(size)):
            tally = digits[digit]
            digits[digit] = filled
            filled += tally
        for index in range(unsigned(count)):
            digit = unsigned((source[index] - base) >> shift & mask)
            target[digits[digit]] = source[index]
            digits[digit] += 1
        source, target = target, source
    if passes % 2 == 0:  # the last pass wrote to `entries`
        for index in range(unsigned(count)):
            ordered[index] = entries[index]
