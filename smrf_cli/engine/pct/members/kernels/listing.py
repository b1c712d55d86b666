"""Listing each leaf's rows, and averaging them.

Model files rely on these averages to the last bit, so their arithmetic and order are part of the format. That
is why they stand apart from the grower's `average_leaves`, which is free to change.
"""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, kernel, unsigned
from smrf_cli.engine.pct.kernels.layout import LEAF, Outputs


class Members(NamedTuple):
    counts: np.ndarray  # int32, by leaf: how many of the next two are its own
    rows: np.ndarray  # uint32
    draws: np.ndarray  # uint8: how often the tree's sample holds that row


@allocating_kernel
def list_members(nodes: np.ndarray, starts: np.ndarray, rows: np.ndarray, draws: np.ndarray, members: Members) -> None:
    """Of one tree, in which each node's `rows` begin at its `starts`. `draws` is by training row."""
    ends = np.empty(len(nodes), np.int32)
    firsts = np.empty(len(members.counts), np.int32)
    ends[0] = len(rows)
    for index in range(len(nodes)):  # children follow their parents
        child = nodes[index]["child"]
        if nodes[index]["feature"] == LEAF:
            firsts[child] = starts[index]
            members.counts[child] = ends[index] - starts[index]
        else:
            ends[child] = starts[child + 1]
            ends[child + 1] = ends[index]
    filled = 0
    for leaf in range(len(firsts)):
        for place in range(firsts[leaf], firsts[leaf] + members.counts[leaf]):
            members.rows[filled] = rows[place]
            members.draws[filled] = draws[rows[place]]
            filled += 1


@kernel
def average_dense(members: Members, weights: np.ndarray, dense: np.ndarray, known: np.ndarray, out: np.ndarray) -> None:
    """Write each leaf's sum(w y) / sum(w), over its rows that have a value. `known` is room for one row."""
    width = unsigned(dense.shape[1])
    first = 0
    for leaf in range(len(out)):
        sums = out[leaf]
        for column in range(width):
            sums[column] = 0.0
            known[column] = 0.0
        for place in range(first, first + members.counts[leaf]):
            row = members.rows[place]
            weight = weights[row] * members.draws[place]
            values = dense[row]
            for column in range(width):
                is_known = values[column] == values[column]
                sums[column] += values[column] * weight if is_known else 0.0
                known[column] += weight if is_known else 0.0
        for column in range(width):
            sums[column] /= known[column]
        first += members.counts[leaf]


@kernel
def average_labels(
    members: Members, weights: np.ndarray, outputs: Outputs, totals: np.ndarray, leaves: Outputs
) -> bool:
    """Write each label's share of its leaf's weight, in the order in which the leaf's rows first have them.

    `totals` has a zero for each label. `leaves` has one cell to spare; returns False if that is not enough.
    """
    first = 0
    filled = 0
    for leaf in range(len(members.counts)):
        leaves.starts[leaf] = filled
        total = 0.0
        for place in range(first, first + members.counts[leaf]):
            row = members.rows[place]
            weight = weights[row] * members.draws[place]
            total += weight
            for at in range(unsigned(outputs.starts[row]), unsigned(outputs.starts[row + 1])):
                if filled == len(leaves.columns):
                    return False
                label = outputs.columns[at]
                leaves.columns[unsigned(filled)] = label
                filled += totals[label] == 0.0
                totals[label] += weight
        for at in range(unsigned(leaves.starts[leaf]), unsigned(filled)):
            leaves.values[at] = totals[leaves.columns[at]] / total
            totals[leaves.columns[at]] = 0.0
        first += members.counts[leaf]
    leaves.starts[len(members.counts)] = filled
    return True
