"""Growing one tree, depth first."""

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, signed, unsigned
from smrf_cli.engine.pct.kernels.layout import (
    LEAF,
    Channels,
    FeatureScratch,
    Growth,
    LevelScratch,
    Limits,
    NodeScratch,
    Ranks,
    Summary,
)  # fmt: skip
from smrf_cli.engine.pct.kernels.ordering import bucket_sparse_rows, fetch, missing_rank, sort_entries
from smrf_cli.engine.pct.kernels.sampling import uniform
from smrf_cli.engine.pct.kernels.statistics import prepare
from smrf_cli.engine.pct.kernels.subsets import best_subset
from smrf_cli.engine.pct.kernels.thresholds import Cut, best_cut, random_cut

# Shares of the node's impurity below which a gain is float32 rounding.
LEAST_GAIN, LEAST_GENERAL_GAIN = 1e-9, 1e-6
PURE = 1e-24  # impurity per unit of weight


@kernel
def grow(
    ranks: Ranks, channels: Channels, weights: np.ndarray, limits: Limits, allowed: np.ndarray, tree: Growth,
    node: NodeScratch, scratch: FeatureScratch, levels: LevelScratch, subsets: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Grow on the rows of positive weight and the `allowed` features.

    Returns how many nodes and cells of `subsets` the tree took; -1 cells if they ran out.
    """
    row_count, total = 0, 0.0
    for row in range(len(weights)):
        tree.rows[row_count] = row
        row_count += weights[row] > 0.0
        total += weights[row]
    candidates = 0
    for feature in range(len(allowed)):
        scratch.candidates[candidates], scratch.bucket_ends[feature] = feature, 0
        candidates += allowed[feature]
    _open(tree, 0, 0, row_count, total)
    tree.pending[0, 0] = tree.pending[0, 1] = tree.pending[0, 2] = 0
    waiting, node_count, leaf_count, subset_cells = 1, 1, 0, 0
    while waiting:
        waiting -= 1
        index, depth, constants = tree.pending[waiting, 0], tree.pending[waiting, 1], signed(tree.pending[waiting, 2])
        test, extent = tree.nodes[index], tree.extents[index]
        rows, below = tree.rows[extent["start"] : extent["end"]], 0
        if len(rows) > 1 and extent["weight"] >= 2 * limits.min_leaf and depth < limits.max_depth:
            summary = prepare(channels, weights, rows, node)
            extent["squares"] = summary.squares
            if summary.squares > PURE * summary.weight:
                if len(ranks.row_starts):
                    candidates, constants = bucket_sparse_rows(ranks, rows, scratch, candidates), 0
                below, constants = _search(
                    ranks, rows, summary, limits, allowed, candidates, constants, index, tree, node, scratch, levels
                )
        if test["feature"] == LEAF:
            test["child"] = leaf_count
            leaf_count += 1
            continue
        if test["nominal"] and subset_cells + missing_rank(ranks, test["feature"]) >= len(subsets):
            return node_count, -1
        left_rows, left_weight, cells = _partition(
            ranks, rows, below, index, tree, node, scratch, levels, subsets, subset_cells
        )
        subset_cells += cells
        test["child"], middle = node_count, extent["start"] + left_rows
        _open(tree, node_count, extent["start"], middle, left_weight)
        _open(tree, node_count + 1, middle, extent["end"], extent["weight"] - left_weight)
        for child in range(node_count + 1, node_count - 1, -1):
            tree.pending[waiting, 0], tree.pending[waiting, 1], tree.pending[waiting, 2] = child, depth + 1, constants
            waiting += 1
        node_count += 2
    return node_count, subset_cells


@inlined
def _open(tree: Growth, index: int, start: int, end: int, weight: float) -> None:
    test, extent = tree.nodes[index], tree.extents[index]
    test["feature"], test["threshold"], test["gain"], test["missing_left"], test["nominal"] = (
        LEAF,
        0.0,
        0.0,
        False,
        False,
    )
    extent["start"], extent["end"], extent["weight"], extent["squares"] = start, end, weight, 0.0


@inlined
def _search(
    ranks: Ranks, rows: np.ndarray, summary: Summary, limits: Limits, allowed: np.ndarray, candidates: int,
    constants: int, index: int, tree: Growth, node: NodeScratch, scratch: FeatureScratch, levels: LevelScratch,
) -> tuple[int, int]:  # fmt: skip
    """Write the node's best test, if any. Returns its last rank on the left, and the new count of constants.

    `scratch.candidates` holds the features known to be constant, then those tried, then the rest. Nodes below
    reorder only what follows their constants, so a waiting sibling still finds its own at the front.
    """
    test, order = tree.nodes[index], scratch.candidates
    # F = df gain / (squares - gain), solved for the gain.
    least = summary.squares * limits.least_f / (limits.least_f + max(summary.weight - 2.0, 1e-9))
    least = max(least, summary.squares * (LEAST_GAIN if summary.stride == summary.width else LEAST_GENERAL_GAIN))
    best, below, drawn, record = least, 0, constants, index == 0 and len(tree.root_gains) > 0
    while drawn < candidates and drawn - constants < limits.features:
        pick = drawn + int(uniform(tree.random) * (candidates - drawn))
        feature = signed(order[pick])
        order[pick], order[drawn] = order[drawn], feature
        drawn += 1
        count, low, high = fetch(ranks, feature, rows, scratch, ranks.nominal[feature])
        if low == high or not allowed[feature]:
            order[drawn - 1], order[constants] = order[constants], feature
            constants += 1
            continue
        bar = least if record else best
        if ranks.nominal[feature]:
            gain = best_subset(node, summary, scratch, levels, limits.min_leaf, bar, limits.random_tests, tree.random)
            cut = Cut(gain, 0 if gain else -1, 0.0, False)
        elif limits.random_tests:
            cut = random_cut(
                ranks, feature, node, summary, scratch, count, low, high, limits.min_leaf, bar, tree.random
            )
        else:
            cut = best_cut(ranks, feature, node, summary, scratch, count, low, high, limits.min_leaf, bar)
        if cut.below >= 0 and record:
            tree.root_gains[feature] = cut.gain
        elif cut.below >= 0:
            best, below = cut.gain, cut.below
            test["feature"], test["threshold"], test["gain"] = feature, cut.threshold, cut.gain
            test["missing_left"], test["nominal"] = cut.missing_left, ranks.nominal[feature]
    return below, constants


@inlined
def _partition(
    ranks: Ranks, rows: np.ndarray, below: int, index: int, tree: Growth, node: NodeScratch, scratch: FeatureScratch,
    levels: LevelScratch, subsets: np.ndarray, offset: int,
) -> tuple[int, float, int]:  # fmt: skip
    """Move the rows that go left to the front, keeping their order, and finish the test.

    Returns their number and weight, and the cells of `subsets` taken.
    """
    test = tree.nodes[index]
    feature, nominal, missing_left = signed(test["feature"]), test["nominal"], test["missing_left"]
    _, low, high = fetch(ranks, feature, rows, scratch, True)
    missing, left, right, left_weight = missing_rank(ranks, feature), 0, 0, 0.0
    for place in range(unsigned(len(rows))):
        rank, row = scratch.entries[place] >> 32, rows[place]
        goes_left = levels.best_left[rank] if nominal else (rank <= below) | ((rank == missing) & missing_left)
        rows[unsigned(left)] = tree.spare_rows[unsigned(right)] = row
        left, right = left + goes_left, right + 1 - goes_left
        left_weight += node.weights[place] * np.float64(signed(goes_left))
    for place in range(unsigned(right)):
        rows[unsigned(left) + place] = tree.spare_rows[place]
    if high < missing:  # nothing to learn from, so a missing value will follow the majority
        test["missing_left"] = 2 * left_weight >= tree.extents[index]["weight"]
    elif nominal:
        test["missing_left"] = levels.best_left[missing]
    if not nominal:
        return left, left_weight, 0
    sort_entries(scratch, len(rows), low, high)
    listed, previous = 0, -1
    for place in range(len(rows)):
        rank = scratch.ordered[1 + place] >> 32
        if rank != previous and rank != missing and levels.best_left[rank] != test["missing_left"]:
            listed += 1
            subsets[offset + listed] = ranks.values[ranks.value_starts[feature] + rank]
        previous = rank
    subsets[offset], test["threshold"] = listed, offset
    return left, left_weight, listed + 1
