"""Turning sorted values into ranks."""

import math

import numpy as np

from smrf_cli.engine.compiled import kernel, unsigned


@kernel
def rank_columns(
    values: np.ndarray, orders: np.ndarray, ranks: np.ndarray, distinct: np.ndarray, counts: np.ndarray, commons: np.ndarray
) -> None:
    """Given each feature's order, with NaN last, fill in its ranks, its distinct values and their count.

    A row of `commons` gets the commonest rank, its number of rows, and the number of missing values.
    """
    for feature in range(len(values)):
        column, own_ranks, own_distinct = values[feature], ranks[feature], distinct[feature]
        count, run, longest, commonest, gaps, previous = 0, 0, 0, 0, 0, math.nan
        for row in orders[feature]:
            value = column[unsigned(row)]
            if math.isnan(value):
                own_ranks[unsigned(row)] = count
                gaps += 1
                continue
            count, run, previous = count + (value != previous), run * (value == previous) + 1, value
            own_distinct[unsigned(count - 1)], own_ranks[unsigned(row)] = value, count - 1
            if run > longest:
                longest, commonest = run, count - 1
        counts[feature], commons[feature, 0], commons[feature, 1], commons[feature, 2] = count, commonest, longest, gaps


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
def list_distinct(cells: np.ndarray, columns: np.ndarray, ranks: np.ndarray, starts: np.ndarray, distinct: np.ndarray) -> None:
    for cell in range(len(cells)):
        if not math.isnan(cells[cell]):
            distinct[unsigned(starts[columns[cell]] + ranks[cell])] = cells[cell]
