"""What leaves predict, and its error.

A leaf's prototype is sum(w y) / sum(w) over its rows that have a value, and a forest's is the mean of its trees'.
For a label y of 0 or 1, a score s has the squared error y + s (s - 2 y), so only the labels listed need a visit.
"""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, kernel, unsigned
from smrf_cli.engine.pct.kernels.lanes import LANES, load_first, prefetch, spread, store, where
from smrf_cli.engine.pct.kernels.layout import LEAF, Outputs

AHEAD = 8  # leaves, whose rows are asked for early; how the value was found is not recorded
MOST_FETCHED = 16  # of such a leaf's rows: in a longer run, the waits overlap by themselves


@kernel
def weigh_leaves(nodes: np.ndarray, extents: np.ndarray, weights: np.ndarray) -> None:
    for index in range(len(nodes)):
        if nodes[index]["feature"] == LEAF:
            weights[nodes[index]["child"]] = extents[index]["weight"]


@allocating_kernel
def average_leaves(
    nodes: np.ndarray, extents: np.ndarray, rows: np.ndarray, weights: np.ndarray, outputs: Outputs,
    leaves: Outputs, totals: np.ndarray,
) -> bool:  # fmt: skip
    """Fill `leaves` with each leaf's weighted mean. `totals` has a zero for each sparse column, and one more.

    A dense column that no row of the leaf has stays NaN; returns whether there is any.
    """
    leaf_count = len(leaves.dense)
    starts = np.empty(leaf_count, np.int64)
    ends = np.empty(leaf_count, np.int64)
    for index in range(len(nodes)):
        if nodes[index]["feature"] == LEAF:
            starts[nodes[index]["child"]] = extents[index]["start"]
            ends[nodes[index]["child"]] = extents[index]["end"]
    width = outputs.dense.shape[1]
    filled = 0
    gaps = False
    means = np.empty(LANES)
    for leaf in range(leaf_count):
        members = rows[starts[leaf] : ends[leaf]]
        later = min(leaf + AHEAD, leaf_count - 1)
        for row in rows[starts[later] : min(ends[later], starts[later] + MOST_FETCHED)]:
            prefetch(weights, row)
            if width:
                prefetch(outputs.dense, row * width)
                prefetch(outputs.dense, row * width + width - 1)
            if len(outputs.columns):
                prefetch(outputs.starts, row)
        for first in range(0, width, LANES):
            sums = spread(0.0)
            known = spread(0.0)
            for row in members:
                values = load_first(outputs.dense, row * width + first, width - first)
                sums += where(values >= values, values * weights[row], 0)  # false of NaN
                known += where(values >= values, spread(weights[row]), 0)
            store(means, 0, sums / known)
            for lane in range(min(LANES, width - first)):
                leaves.dense[leaf, first + lane] = means[lane]
                gaps |= math.isnan(means[lane])
        leaves.starts[leaf] = filled
        if not len(outputs.columns):
            continue
        weight = 0.0
        for row in members:
            weight += weights[row]
            for at in range(unsigned(outputs.starts[row]), unsigned(outputs.starts[row + 1])):
                label = outputs.columns[at]
                leaves.columns[unsigned(filled)] = label
                filled += totals[label] == 0.0
                totals[label] += weights[row]
        for at in range(leaves.starts[leaf], filled):
            leaves.values[at] = totals[leaves.columns[at]] / weight
            totals[leaves.columns[at]] = 0.0
    leaves.starts[leaf_count] = filled
    return gaps


@allocating_kernel
def inherit_means(
    nodes: np.ndarray, extents: np.ndarray, rows: np.ndarray, weights: np.ndarray, dense: np.ndarray, means: np.ndarray
) -> None:
    """Give each leaf's missing means the value of its nearest ancestor that has one."""
    sums = np.empty(len(nodes))
    known = np.empty(len(nodes))
    for column in range(dense.shape[1]):
        for index in range(len(nodes) - 1, -1, -1):  # children follow their parents
            child = nodes[index]["child"]
            if nodes[index]["feature"] != LEAF:
                sums[index] = sums[child] + sums[child + 1]
                known[index] = known[child] + known[child + 1]
                continue
            sums[index] = known[index] = 0.0
            for row in rows[extents[index]["start"] : extents[index]["end"]]:
                if not math.isnan(dense[row, column]):
                    sums[index] += weights[row] * dense[row, column]
                    known[index] += weights[row]
        for index in range(len(nodes)):
            child = nodes[index]["child"]
            if nodes[index]["feature"] == LEAF:
                means[child, column] = sums[index] / known[index]
                continue
            for each in range(child, child + 2):
                if known[each] == 0.0:
                    sums[each] = sums[index]
                    known[each] = known[index]


@kernel
def average_prototypes(reached: np.ndarray, leaves: Outputs, sums: np.ndarray) -> None:
    """Write to each zeroed row of `sums` the mean prototype of the leaves that it reached.

    `reached` is (trees, rows), with -1 where a tree does not vote.
    """
    width = leaves.dense.shape[1]
    if width:
        for tree in range(len(reached)):
            for row in range(reached.shape[1]):
                if reached[tree, row] >= 0:
                    total = sums[row]
                    prototype = leaves.dense[reached[tree, row]]
                    for column in range(unsigned(width)):
                        total[column] += prototype[column]
    for row in range(reached.shape[1]):
        total = sums[row][width:]
        votes = 0
        for tree in range(len(reached)):
            leaf = reached[tree, row]
            votes += leaf >= 0
            if leaf >= 0 and len(total):
                for at in range(unsigned(leaves.starts[leaf]), unsigned(leaves.starts[leaf + 1])):
                    total[leaves.columns[at]] += leaves.values[at]
        for column in range(sums.shape[1]):
            sums[row, column] /= votes


@allocating_kernel
def add_errors(
    leaves: Outputs, outputs: Outputs, reached: np.ndarray, rows: np.ndarray, bins: np.ndarray,
    weights: np.ndarray, error_weights: np.ndarray, errors: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Add the squared error of leaf `reached[i]` on row `rows[i]`, times `weights[i]`, to `errors[bins[i]]`.

    Returns what each i added, summed over the columns by their `error_weights`.
    """
    losses = np.zeros(len(rows))
    width = leaves.dense.shape[1]
    holds = np.empty(errors.shape[1] - width, np.int64)
    for label in range(len(holds)):
        holds[label] = -1
    for index in range(len(rows)):
        leaf = reached[index]
        row = rows[index]
        error = errors[bins[index]]
        weight = weights[index]
        for column in range(width):
            if not math.isnan(outputs.dense[row, column]):
                square = weight * (leaves.dense[leaf, column] - outputs.dense[row, column]) ** 2
                error[column] += square
                losses[index] += square * error_weights[column]
        for at in range(outputs.starts[row], outputs.starts[row + 1]):
            holds[outputs.columns[at]] = index
            error[width + outputs.columns[at]] += weight
            losses[index] += weight * error_weights[width + outputs.columns[at]]
        for at in range(leaves.starts[leaf], leaves.starts[leaf + 1]):
            label = leaves.columns[at]
            score = leaves.values[at]
            truth = 1.0 if holds[label] == index else 0.0
            change = weight * score * (score - 2.0 * truth)
            error[width + label] += change
            losses[index] += change * error_weights[width + label]
    return losses
