"""A hash table with linear probing. pandas' and Arrow's take several times as long, and would slow saving a model."""

import numpy as np

from smrf_cli.engine.compiled import kernel, unsigned

GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Knuth's multiplicative hashing
HALF = np.uint64(32)  # of a hash's bits


@kernel
def number_distinct(keys: np.ndarray, slots: np.ndarray, table: np.ndarray, places: np.ndarray) -> int:
    """List the distinct keys in `table` as they come, and write each key's place there to `places`.

    `slots` are uint32 zeros, more than the table holds. Returns the number listed, or -1 if the table is too short.
    """
    count = 0
    size = unsigned(len(slots))
    for index in range(len(keys)):
        key = keys[index]
        mixed = unsigned(key) ^ (unsigned(key) >> HALF)  # round numbers differ only in their high bits
        slot = unsigned(((mixed * GOLDEN) >> HALF) * size >> HALF)
        while slots[slot] and table[slots[slot] - 1] != key:
            slot = slot + unsigned(1) if slot + unsigned(1) < size else unsigned(0)
        if not slots[slot]:
            if count == len(table):
                return -1
            table[count] = key
            count += 1
            slots[slot] = count
        places[index] = slots[slot] - 1
    return count
