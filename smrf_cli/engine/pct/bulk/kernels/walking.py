"""Every sort of test as one comparison of integers, `key & mask > threshold`, so that a step has no branch.

A feature has a column of keys for each way in which it is tested. A number's key is its bits, made to sort as the
numbers do, and a gap's is the least or the greatest key. A category's key is one bit, and its test's mask has the bits
that go right. A leaf is its own child, which nothing can leave.
"""

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, signed, unsigned

GAPS_LEFT, GAPS_RIGHT, CATEGORIES = WAYS = range(3)
MOST_CODES = 62  # the next bit is for gaps and all other values, and the last is the sign
GREATEST = 2**63 - 1
LEAST = -(2**63)
# In a leaf, `mask` holds its number.
STEP = np.dtype([("mask", "<i8"), ("threshold", "<i8"), ("column", "<u4"), ("child", "<u4")])
LINE_KEYS = 8  # in a line of the cache
STEPS = 4  # that all rows take before those at a leaf are set aside; 2 to 6 were tried


@inlined
def _sortable(number: float) -> int:
    bits = np.float64(number + 0.0).view(np.int64)  # the sum turns -0 into 0
    return signed(bits ^ ((bits >> 63) & GREATEST))


@inlined
def _way(test: np.void) -> int:
    return CATEGORIES if test["nominal"] else GAPS_LEFT if test["missing_left"] else GAPS_RIGHT


@inlined
def _read_ahead(keys: np.ndarray) -> int:
    """Fetch a row's keys in order, which memory serves several times as fast as a tree's jumps among them.

    The sum means nothing, but storing it keeps the reads from being optimised away. Hints to prefetch did not help.
    """
    total = 0
    for column in range(0, len(keys), LINE_KEYS):
        total += keys[unsigned(column)]
    return total


@kernel
def mark_ways(nodes: np.ndarray, is_used: np.ndarray) -> None:
    """Mark in `is_used` (features + 1, ways) how each feature is tested. Leaves mark its first row."""
    for index in range(len(nodes)):
        is_used[unsigned(nodes[index]["feature"] + 1), unsigned(_way(nodes[index]))] = True


@kernel
def write_keys(values: np.ndarray, features: np.ndarray, ways: np.ndarray, keys: np.ndarray) -> None:
    """`features` and `ways` are by column of `keys`."""
    for row in range(len(keys)):
        for column in range(len(features)):
            value = values[row, features[column]]
            if ways[column] == CATEGORIES:
                is_code = 0 <= value < MOST_CODES and value == int(value)
                keys[row, column] = 1 << (int(value) if is_code else MOST_CODES)
            elif value == value:
                keys[row, column] = _sortable(value)
            else:
                keys[row, column] = LEAST if ways[column] == GAPS_LEFT else GREATEST


@kernel
def write_steps(
    nodes: np.ndarray, subsets: np.ndarray, first_leaf: int, columns: np.ndarray, steps: np.ndarray
) -> bool:
    """Of one tree. `columns` (features, ways) are places among the keys. False if a test has too high a code."""
    for index in range(len(nodes)):
        test = nodes[index]
        step = steps[index]
        is_leaf = test["feature"] < 0
        step["mask"] = first_leaf + test["child"] if is_leaf else -1
        step["threshold"] = GREATEST if is_leaf else _sortable(test["threshold"])
        step["column"] = columns[unsigned(max(test["feature"], 0)), unsigned(_way(test))]
        step["child"] = index if is_leaf else test["child"]
        if test["nominal"] and not is_leaf:
            first = int(test["threshold"]) + 1
            listed = 0
            for place in range(first, first + subsets[first - 1]):
                if not 0 <= subsets[place] < MOST_CODES:
                    return False
                listed |= 1 << signed(subsets[place])
            step["mask"] = listed if test["missing_left"] else GREATEST ^ listed
            step["threshold"] = 0
    return True


@kernel
def walk(steps: np.ndarray, keys: np.ndarray, at: np.ndarray, walking: np.ndarray, leaves: np.ndarray) -> None:
    """Write each row's leaf in one tree. `at` and `walking` are uint32: room for a tile's nodes and rows.

    A tile's keys stay in the nearest cache, and the tree in the next. All of a tile's rows take one step before any
    takes the next, so the processor overlaps their waits.
    """
    for first in range(0, len(keys), len(at)):
        count = min(len(at), len(keys) - first)
        for turn in range(count):
            at[turn] = 0
            leaves[unsigned(first + turn)] = _read_ahead(keys[unsigned(first + turn)])
            walking[turn] = first + turn
        while count:
            for _ in range(STEPS - 1):
                for turn in range(unsigned(count)):
                    step = steps[at[turn]]
                    key = keys[walking[turn], step["column"]]
                    at[turn] = step["child"] + ((key & step["mask"]) > step["threshold"])
            remaining = 0
            for turn in range(unsigned(count)):
                index = at[turn]
                row = walking[turn]
                step = steps[index]
                leaves[row] = step["mask"]  # overwritten later unless this is a leaf
                at[unsigned(remaining)] = step["child"] + (
                    (keys[row, step["column"]] & step["mask"]) > step["threshold"]
                )
                walking[unsigned(remaining)] = row
                remaining += step["child"] != index
            count = remaining
