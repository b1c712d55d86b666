"""Fetching one feature's entries for a node, and sorting them."""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, subkernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import count_smaller
from smrf_cli.engine.pct.kernels.layout import FeatureScratch, Ranks

PLACE = 0xFFFFFFFF  # the low half of an entry
SMALL_BITS = 7
SMALL = 1 << SMALL_BITS  # up to here, comparing all pairs in vectors beats a radix sort
MOST_ROWS = (1 << (31 - SMALL_BITS)) - 1  # a rank and a place share an int32 there
DIGIT_BITS = 11


@subkernel
def bucket_sparse_rows(ranks: Ranks, rows: np.ndarray, scratch: FeatureScratch, previous: int) -> int:
    """Gather a node's stored cells by feature. The features that have any become the candidates."""
    for index in range(previous):
        scratch.bucket_ends[scratch.candidates[index]] = 0
    active = 0
    for row in rows:
        for at in range(unsigned(ranks.row_starts[row]), unsigned(ranks.row_starts[row + 1])):
            feature = ranks.columns[at]
            scratch.candidates[unsigned(active)] = feature
            active += scratch.bucket_ends[feature] == 0
            scratch.bucket_ends[feature] += 1
    filled = 0
    for index in range(active):
        feature = scratch.candidates[index]
        size = scratch.bucket_ends[feature]
        scratch.bucket_starts[feature] = scratch.bucket_ends[feature] = filled
        filled += size
    for place in range(len(rows)):
        for at in range(unsigned(ranks.row_starts[rows[place]]), unsigned(ranks.row_starts[rows[place] + 1])):
            feature = ranks.columns[at]
            scratch.buckets[unsigned(scratch.bucket_ends[feature])] = signed(ranks.sparse[at]) << 32 | place
            scratch.bucket_ends[feature] += 1
    return active


@inlined
def fetch(ranks: Ranks, feature: int, rows: np.ndarray, scratch: FeatureScratch, whole: bool) -> tuple[int, int, int]:
    """Fill `scratch.entries`; return their number and the least and greatest rank in the node.

    Unless `whole`, the zeros of a sparse feature are left out when nothing ranks below them and nothing is
    missing. Otherwise entry i is that of the node's row i.
    """
    entries, low, high = scratch.entries, signed(MOST_ROWS), signed(0)
    if not len(ranks.row_starts):
        column = ranks.dense[feature]
        for place in range(unsigned(len(rows))):
            rank = signed(column[rows[place]])
            entries[place] = rank << 32 | signed(place)
            low, high = min(low, rank), max(high, rank)
        return len(rows), low, high
    bucket, zero = (
        scratch.buckets[scratch.bucket_starts[feature] : scratch.bucket_ends[feature]],
        signed(ranks.zero[feature]),
    )
    for index in range(len(bucket)):
        entries[index] = bucket[index]
        low, high = min(low, bucket[index] >> 32), max(high, bucket[index] >> 32)
    if len(bucket) == len(rows):
        return len(rows), low, high
    if not whole and low > zero and high < missing_rank(ranks, feature):
        return len(bucket), zero, high
    for place in range(len(rows)):
        entries[place] = zero << 32 | place
    for entry in bucket:
        entries[entry & PLACE] = entry
    return len(rows), min(low, zero), max(high, zero)


@inlined
def missing_rank(ranks: Ranks, feature: int) -> int:
    return ranks.value_starts[feature + 1] - ranks.value_starts[feature]


@inlined
def sort_entries(scratch: FeatureScratch, count: int, low: int, high: int) -> None:
    """Sort the first `count` entries by rank into `scratch.ordered`, from index 1 on. Spoils the entries."""
    entries, ordered, keys = scratch.entries, scratch.ordered[1:], scratch.small_keys
    if count > 3 * SMALL // 4 or (count > 24 and high - low < count):
        _radix_sort(entries, ordered, scratch.digits, count, low, high)
        return
    for index in range(unsigned(count)):
        keys[index] = (entries[index] >> 32) << SMALL_BITS | signed(index)
    count_smaller(keys, count, SMALL)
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
