"""Growing one tree, depth first."""

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, signed, unsigned
from smrf_cli.engine.pct.kernels.features import SHRINKAGE, count_cells, list_bucket, nearest_copy, push_buckets
from smrf_cli.engine.pct.kernels.layout import (
    LEAF,
    Channels,
    FeatureScratch,
    LevelScratch,
    Limits,
    NodeScratch,
    Ranks,
    Scratch,
    TreeBuffers,
)
from smrf_cli.engine.pct.kernels.ordering import SortingRoom, sort_entries
from smrf_cli.engine.pct.kernels.searching import search, write_test
from smrf_cli.engine.pct.kernels.statistics import prepare, tally_afresh, tally_without
from smrf_cli.engine.pct.kernels.thresholds import Cut

PURE = 1e-24  # impurity per unit of weight, up to which it is rounding; the value's origin is not recorded


@kernel
def grow(
    ranks: Ranks, channels: Channels, weights: np.ndarray, limits: Limits, allowed: np.ndarray, tree: TreeBuffers,
    room: Scratch, subsets: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Grow on the rows of positive weight and the `allowed` features.

    Returns how many nodes and cells of `subsets` the tree took; -1 cells if they ran out.
    """
    node = room.node
    scratch = room.feature
    levels = room.levels
    _open_root(ranks, weights, allowed, tree, node, scratch)
    waiting = 1
    node_count = 1
    leaf_count = 0
    subset_cells = 0
    present = 0
    larger_child = -1
    sibling_rows = tree.rows[:0]
    while waiting:
        waiting -= 1
        task = tree.pending[waiting]
        index = task["node"]
        test = tree.nodes[index]
        extent = tree.extents[index]
        rows = tree.rows[extent["start"] : extent["end"]]
        chosen = 0
        below = 0
        if len(rows) > 1 and extent["weight"] >= 2 * limits.min_leaf and task["depth"] < limits.max_depth:
            if len(channels.labels) and index == larger_child:
                present = tally_without(channels, weights, sibling_rows, node, present)
            elif len(channels.labels):
                present = tally_afresh(channels, weights, rows, node, present)
            summary = prepare(channels, weights, rows, node, present)
            extent["squares"] = summary.squares
            if summary.squares > PURE * summary.weight:
                cells = count_cells(ranks, rows) if len(ranks.row_starts) else 0
                if len(ranks.row_starts) and (index == 0 or SHRINKAGE * cells < task["cells"]):
                    task["varying"] = task["candidates"]
                    task["cells"] = cells
                    task["candidates"] = push_buckets(ranks, rows, allowed, scratch, task["varying"])
                chosen, below = search(ranks, rows, summary, limits, task, tree, room)
        if test["feature"] == LEAF:
            test["child"] = leaf_count
            leaf_count += 1
            continue
        left_rows, left_weight = _partition(ranks, rows, chosen, below, index, tree, node, scratch, levels)
        if test["nominal"]:
            level_count = levels.best_ranks[0]
            if subset_cells + level_count >= len(subsets):
                return node_count, -1
            test["threshold"] = subset_cells
            subset_cells += list_subset(
                ranks, test, scratch, levels.best_ranks, levels.best_left, subsets[subset_cells:]
            )
        test["child"] = node_count
        middle = extent["start"] + left_rows
        open_node(tree, node_count, extent["start"], middle, left_weight)
        open_node(tree, node_count + 1, middle, extent["end"], extent["weight"] - left_weight)
        # The larger child goes first, since it can inherit the tallies.
        right_larger = 2 * left_rows < len(rows)
        larger_child = node_count + right_larger
        smaller_child = node_count + 1 - right_larger
        sibling_rows = rows[:left_rows] if right_larger else rows[left_rows:]
        task["node"] = smaller_child  # `task` is still the top of the stack
        task["depth"] += 1
        tree.pending[waiting + 1] = task
        tree.pending[waiting + 1]["node"] = larger_child
        waiting += 2
        node_count += 2
    return node_count, subset_cells


@inlined
def _open_root(
    ranks: Ranks,
    weights: np.ndarray,
    allowed: np.ndarray,
    tree: TreeBuffers,
    node: NodeScratch,
    scratch: FeatureScratch,
) -> None:
    row_count = 0
    total = 0.0
    candidates = 0
    for row in range(len(weights)):
        tree.rows[row_count] = row
        row_count += weights[row] > 0.0
        total += weights[row]
    if len(ranks.row_starts):
        for position in range(row_count):
            scratch.positions[tree.rows[position]] = position
    else:  # sparse features become candidates when their buckets are pushed
        for feature in range(len(allowed)):
            scratch.candidates[candidates] = feature
            candidates += allowed[feature]
    for label in range(len(node.tallies)):
        node.tallies[label] = 0
        node.totals[label] = 0.0
    open_node(tree, 0, 0, row_count, total)
    task = tree.pending[0]
    task["node"] = 0
    task["depth"] = 0
    task["varying"] = 0
    task["candidates"] = candidates


@inlined
def open_node(tree: TreeBuffers, index: int, start: int, end: int, weight: float) -> None:
    write_test(tree.nodes[index], LEAF, Cut(0.0, -1, 0.0, False), False)
    extent = tree.extents[index]
    extent["start"] = start
    extent["end"] = end
    extent["weight"] = weight
    extent["squares"] = 0.0


@inlined
def _partition(
    ranks: Ranks, rows: np.ndarray, candidate: int, below: int, index: int, tree: TreeBuffers, node: NodeScratch,
    scratch: FeatureScratch, levels: LevelScratch,
) -> tuple[int, float]:  # fmt: skip
    """Move the rows that go left to the front, keeping their order; return their number and weight."""
    test = tree.nodes[index]
    nominal = test["nominal"]
    missing_left = test["missing_left"]
    missing = ranks.value_counts[test["feature"]]
    sparse = len(ranks.row_starts) > 0
    left = 0
    right = 0
    left_weight = 0.0
    gaps = False
    dense, feature_step, row_step = nearest_copy(ranks, len(rows))
    if sparse:
        list_bucket(scratch, candidate, rows, signed(ranks.common[test["feature"]]), True)
    for place in range(unsigned(len(rows))):
        row = rows[place]
        rank = (
            scratch.entries[place] >> 32
            if sparse
            else signed(dense[unsigned(candidate * feature_step + row * row_step)])
        )
        gaps |= rank == missing
        goes_left = levels.best_left[rank] if nominal else (rank <= below) | ((rank == missing) & missing_left)
        # The row is written to both sides and kept by one, since a branch would be a guess.
        rows[unsigned(left)] = tree.spare_rows[unsigned(right)] = row
        left += goes_left
        right += 1 - goes_left
        left_weight += node.weights[place] * np.float64(signed(goes_left))
    for place in range(unsigned(right)):
        rows[unsigned(left) + place] = tree.spare_rows[place]
    if sparse:
        for place in range(len(rows)):
            scratch.positions[rows[place]] = tree.extents[index]["start"] + place
    if not gaps:  # nothing to learn from, so a missing value will follow the majority
        test["missing_left"] = 2 * left_weight >= tree.extents[index]["weight"]
    elif nominal:
        test["missing_left"] = levels.best_left[missing]
    return left, left_weight


@inlined
def list_subset(
    ranks: Ranks, test: np.void, scratch: SortingRoom, best_ranks: np.ndarray, best_left: np.ndarray, subset: np.ndarray
) -> int:
    """Write the count and codes of the levels that go the other way from a gap; return the cells taken."""
    listed = 0
    feature = test["feature"]
    for rank in best_ranks[1 : 1 + best_ranks[0]]:
        scratch.entries[listed] = signed(rank) << 32
        listed += best_left[rank] != test["missing_left"]
    sort_entries(scratch, listed, 0, ranks.value_counts[feature])
    for place in range(1, 1 + listed):
        subset[place] = ranks.values[ranks.value_starts[feature] + (scratch.ordered[place] >> 32)]
    subset[0] = listed
    return 1 + listed
