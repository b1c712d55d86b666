"""Turning sorted values into ranks."""

import math

import numpy as np

from smrf_cli.engine.compiled import kernel, signed, unsigned
from smrf_cli.engine.pct.kernels.layout import MOST_ROWS, PLACE

MAGNITUDE, INFINITY = 2**63 - 1, 0x7FF << 52  # in the bits of a float64
# Of a feature: its distinct and its missing values, its commonest rank with its rows, and whether its keys misled.
FACTS = np.dtype([(name, "<i4") for name in ("count", "gaps", "common", "holders", "disordered")])


@kernel
def pack_keys(bits: np.ndarray, row_mask: int, keys: np.ndarray) -> None:
    """Turn floats' bits into integers of the same order, with NaN last, and put each one's row in its lowest bits.

    Sorting those is twice as fast as an argsort, but may leave values that differ only there out of order.
    """
    for feature in range(len(bits)):
        for row in range(unsigned(bits.shape[1])):
            own = bits[feature, row]
            key = MAGNITUDE if own & MAGNITUDE > INFINITY else own ^ (own >> 63 & MAGNITUDE)
            keys[feature, row] = key & ~row_mask | signed(row)


@kernel
def rank_columns(
    values: np.ndarray, keys: np.ndarray, row_mask: int, ranks: np.ndarray, distinct: np.ndarray, facts: np.ndarray
) -> None:
    """Given each feature's sorted keys, fill in its ranks, its distinct values and its row of FACTS."""
    for feature in range(len(values)):
        column, own_ranks, own_distinct, own = values[feature], ranks[feature], distinct[feature], facts[feature]
        count, run, longest, gaps, previous, disordered = 0, 0, 0, 0, math.nan, False
        for place in range(unsigned(len(column))):
            row = unsigned(keys[feature, place] & row_mask)
            value = column[row]
            if math.isnan(value):
                own_ranks[row] = count
                gaps += 1
                continue
            disordered |= value < previous
            count, run, previous = count + (value != previous), run * (value == previous) + 1, value
            own_distinct[unsigned(count - 1)], own_ranks[row] = value, count - 1
            longest = max(longest, run << 32 | MOST_ROWS - count)
        own["count"], own["gaps"], own["disordered"] = count, gaps, disordered
        own["common"], own["holders"] = MOST_ROWS - 1 - (longest & PLACE), longest >> 32


@kernel
def rank_cells(
    cells: np.ndarray, columns: np.ndarray, order: np.ndarray, ranks: np.ndarray, counts: np.ndarray, last: np.ndarray
) -> None:
    """Rank the ordered cells within their columns, after the `counts` values that each has so far, up to `last`."""
    for cell in order:
        column, value = columns[unsigned(cell)], cells[unsigned(cell)]
        known = not math.isnan(value)
        counts[column] += known & (value != last[column])
        ranks[unsigned(cell)], last[column] = counts[column] - known, value


@kernel
def list_distinct(
    cells: np.ndarray, columns: np.ndarray, ranks: np.ndarray, starts: np.ndarray, distinct: np.ndarray
) -> None:
    for cell in range(len(cells)):
        if not math.isnan(cells[cell]):
            distinct[unsigned(starts[columns[cell]] + ranks[cell])] = cells[cell]
