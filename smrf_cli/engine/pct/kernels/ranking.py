"""Turning sorted values into ranks."""

import math

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, signed, unsigned
from smrf_cli.engine.pct.kernels.layout import MOST_TRAINING_ROWS, PLACE

# In the bits of a float64.
MAGNITUDE = 2**63 - 1
INFINITY = 0x7FF << 52
# Of a feature: its distinct and its missing values, its commonest rank with its rows, and whether its keys misled.
COLUMN_SUMMARY = np.dtype([(name, "<i4") for name in ("count", "gaps", "common", "holders", "disordered")])


@kernel
def pack_keys(bits: np.ndarray, row_mask: int, keys: np.ndarray) -> None:
    """Turn floats' bits into integers of the same order, with NaN last, and put each one's row in its lowest bits.

    Sorting those is twice as fast as an argsort, but may leave values that differ only there out of order.
    """
    for feature in range(len(bits)):
        for row in range(unsigned(bits.shape[1])):
            cell = bits[feature, row]
            key = MAGNITUDE if cell & MAGNITUDE > INFINITY else cell ^ (cell >> 63 & MAGNITUDE)
            keys[feature, row] = key & ~row_mask | signed(row)


@kernel
def rank_columns(
    values: np.ndarray, keys: np.ndarray, row_mask: int, ordered: np.ndarray, ranks: np.ndarray, distinct: np.ndarray,
    summaries: np.ndarray,
) -> None:  # fmt: skip
    """Given each feature's sorted keys, fill in its ranks, its distinct values and its row of COLUMN_SUMMARY.

    `ordered` is room for one feature's values.
    """
    for feature in range(len(values)):
        column_ranks = ranks[feature]
        column_distinct = distinct[feature]
        summary = summaries[feature]
        summary["disordered"] = not _put_in_order(values[feature], keys[feature], row_mask, ordered)
        count = 0
        run = 0
        longest = 0
        gaps = 0
        previous = math.nan
        for place in range(unsigned(len(ordered))):
            row = unsigned(keys[feature, place] & row_mask)
            value = ordered[place]
            if math.isnan(value):
                column_ranks[row] = count
                gaps += 1
                continue
            count += value != previous
            run = run * (value == previous) + 1  # by arithmetic, since a branch would be a guess
            previous = value
            column_distinct[unsigned(count - 1)] = value
            column_ranks[row] = count - 1
            # A run's length above its rank, reversed: the greatest is the longest run, and the first of equals.
            longest = max(longest, run << 32 | MOST_TRAINING_ROWS - count)
        summary["count"] = count
        summary["gaps"] = gaps
        summary["common"] = MOST_TRAINING_ROWS - 1 - (longest & PLACE)
        summary["holders"] = longest >> 32


@inlined
def _put_in_order(column: np.ndarray, keys: np.ndarray, row_mask: int, ordered: np.ndarray) -> bool:
    """List the values by their keys, and mend both by insertion. Gives up after as many moves as there are rows."""
    for place in range(unsigned(len(keys))):
        ordered[place] = column[unsigned(keys[place] & row_mask)]
    moves = 0
    for place in range(1, len(keys)):
        at = place
        while at and ordered[unsigned(at)] < ordered[unsigned(at - 1)]:
            ordered[at], ordered[at - 1] = ordered[at - 1], ordered[at]
            keys[at], keys[at - 1] = keys[at - 1], keys[at]
            at -= 1
            moves += 1
            if moves > len(keys):
                return False
    return True


@kernel
def rank_cells(
    cells: np.ndarray, columns: np.ndarray, order: np.ndarray, ranks: np.ndarray, counts: np.ndarray, last: np.ndarray
) -> None:
    """Rank the ordered cells within their columns, after the `counts` values that each has so far, up to `last`."""
    for cell in order:
        column = columns[unsigned(cell)]
        value = cells[unsigned(cell)]
        known = not math.isnan(value)
        counts[column] += known & (value != last[column])
        ranks[unsigned(cell)] = counts[column] - known
        last[column] = value


@kernel
def list_distinct(
    cells: np.ndarray, columns: np.ndarray, ranks: np.ndarray, starts: np.ndarray, distinct: np.ndarray
) -> None:
    for cell in range(len(cells)):
        if not math.isnan(cells[cell]):
            distinct[unsigned(starts[columns[cell]] + ranks[cell])] = cells[cell]
