"""Growing one tree, depth first."""

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel, signed, unsigned
from smrf_cli.engine.pct.kernels.features import SHRINKAGE, count_cells, feature_of, fetch, push_buckets
from smrf_cli.engine.pct.kernels.layout import LEAF, Channels, FeatureScratch, Growth, LevelScratch, Limits, NodeScratch, Ranks, Summary
from smrf_cli.engine.pct.kernels.ordering import sort_entries
from smrf_cli.engine.pct.kernels.sampling import uniform
from smrf_cli.engine.pct.kernels.statistics import prepare, tally_afresh, tally_without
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
    _open_root(ranks, weights, allowed, tree, node, scratch)
    waiting, node_count, leaf_count, subset_cells = 1, 1, 0, 0
    present, heir, departed = 0, -1, tree.rows[:0]
    while waiting:
        waiting -= 1
        task = tree.pending[waiting]
        index, test, extent = task["node"], tree.nodes[task["node"]], tree.extents[task["node"]]
        rows, chosen, below = tree.rows[extent["start"] : extent["end"]], 0, 0
        if len(rows) > 1 and extent["weight"] >= 2 * limits.min_leaf and task["depth"] < limits.max_depth:
            if len(channels.labels) and index == heir:
                present = tally_without(channels, weights, departed, node, present)
            elif len(channels.labels):
                present = tally_afresh(channels, weights, rows, node, present)
            summary = prepare(channels, weights, rows, node, present)
            extent["squares"] = summary.squares
            if summary.squares > PURE * summary.weight:
                cells = count_cells(ranks, rows) if len(ranks.row_starts) else 0
                if len(ranks.row_starts) and (index == 0 or SHRINKAGE * cells < task["cells"]):
                    task["varying"], task["cells"] = task["candidates"], cells
                    task["candidates"] = push_buckets(ranks, rows, allowed, scratch, task["varying"])
                chosen, below = _search(ranks, rows, summary, limits, task, tree, node, scratch, levels)
        if test["feature"] == LEAF:
            test["child"] = leaf_count
            leaf_count += 1
            continue
        left_rows, left_weight = _partition(ranks, rows, chosen, below, index, tree, node, scratch, levels)
        if test["nominal"]:
            if subset_cells + levels.best_ranks[0] >= len(subsets):
                return node_count, -1
            test["threshold"] = subset_cells
            subset_cells += _list_subset(ranks, test, scratch, levels, subsets[subset_cells:])
        test["child"], middle = node_count, extent["start"] + left_rows
        _open(tree, node_count, extent["start"], middle, left_weight)
        _open(tree, node_count + 1, middle, extent["end"], extent["weight"] - left_weight)
        # The larger child goes first, since it can inherit the tallies.
        right_larger = 2 * left_rows < len(rows)
        heir, departed = node_count + right_larger, rows[:left_rows] if right_larger else rows[left_rows:]
        task["node"], task["depth"] = node_count + 1 - right_larger, task["depth"] + 1
        tree.pending[waiting + 1] = task
        tree.pending[waiting + 1]["node"] = heir
        waiting, node_count = waiting + 2, node_count + 2
    return node_count, subset_cells


@inlined
def _open_root(
    ranks: Ranks, weights: np.ndarray, allowed: np.ndarray, tree: Growth, node: NodeScratch, scratch: FeatureScratch
) -> None:
    row_count, total, candidates = 0, 0.0, 0
    for row in range(len(weights)):
        tree.rows[row_count] = row
        row_count += weights[row] > 0.0
        total += weights[row]
    for position in range(row_count if len(scratch.positions) else 0):
        scratch.positions[tree.rows[position]] = position
    for feature in range(0 if len(ranks.row_starts) else len(allowed)):
        scratch.candidates[candidates] = feature
        candidates += allowed[feature]
    for label in range(len(node.tallies)):
        node.tallies[label], node.totals[label] = 0, 0.0
    _open(tree, 0, 0, row_count, total)
    task = tree.pending[0]
    task["node"], task["depth"], task["varying"], task["candidates"] = 0, 0, 0, candidates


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
    ranks: Ranks, rows: np.ndarray, summary: Summary, limits: Limits, task: np.void, tree: Growth,
    node: NodeScratch, scratch: FeatureScratch, levels: LevelScratch,
) -> tuple[int, int]:  # fmt: skip
    """Write the node's best test, if any. Returns its candidate and its last rank on the left.

    `scratch.candidates` holds the features known to be constant, then those tried, then the rest. Nodes below
    reorder only what follows their constants, so a waiting sibling still finds its own at the front.
    """
    test, order, record = tree.nodes[task["node"]], scratch.candidates, task["node"] == 0 and len(tree.root_gains) > 0
    # F = df gain / (squares - gain), solved for the gain.
    least = summary.squares * limits.least_f / (limits.least_f + max(summary.weight - 2.0, 1e-9))
    least = max(least, summary.squares * (LEAST_GAIN if summary.stride == summary.width else LEAST_GENERAL_GAIN))
    best, chosen, below, varying, drawn, end = least, 0, 0, task["varying"], task["varying"], task["candidates"]
    while drawn < end and drawn - varying < limits.features:
        pick = drawn + int(uniform(tree.random) * (end - drawn))
        candidate = signed(order[pick])
        order[pick], order[drawn] = order[drawn], candidate
        drawn += 1
        feature = feature_of(ranks, scratch, candidate)
        count, low, high = fetch(ranks, candidate, rows, scratch, not ranks.skips[feature])
        if count == 0 or (count == len(rows) and low == high):
            order[drawn - 1], order[varying] = order[varying], candidate
            varying += 1
            continue
        bar = least if record else best
        if ranks.nominal[feature]:
            gain = best_subset(
                node, summary, scratch, levels, count, ranks.common[feature], limits.min_leaf, bar, limits.random_tests, tree.random
            )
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
            best, chosen, below = cut.gain, candidate, cut.below
            test["feature"], test["threshold"], test["gain"] = feature, cut.threshold, cut.gain
            test["missing_left"], test["nominal"] = cut.missing_left, ranks.nominal[feature]
    task["varying"] = varying
    return chosen, below


@inlined
def _partition(
    ranks: Ranks, rows: np.ndarray, candidate: int, below: int, index: int, tree: Growth, node: NodeScratch,
    scratch: FeatureScratch, levels: LevelScratch,
) -> tuple[int, float]:  # fmt: skip
    """Move the rows that go left to the front, keeping their order; return their number and weight."""
    test = tree.nodes[index]
    nominal, missing_left, missing = test["nominal"], test["missing_left"], ranks.value_counts[test["feature"]]
    _, _, high = fetch(ranks, candidate, rows, scratch, True)
    left, right, left_weight = 0, 0, 0.0
    for place in range(unsigned(len(rows))):
        rank, row = scratch.entries[place] >> 32, rows[place]
        goes_left = levels.best_left[rank] if nominal else (rank <= below) | ((rank == missing) & missing_left)
        rows[unsigned(left)] = tree.spare_rows[unsigned(right)] = row
        left, right = left + goes_left, right + 1 - goes_left
        left_weight += node.weights[place] * np.float64(signed(goes_left))
    for place in range(unsigned(right)):
        rows[unsigned(left) + place] = tree.spare_rows[place]
    for place in range(len(rows) if len(scratch.positions) else 0):
        scratch.positions[rows[place]] = tree.extents[index]["start"] + place
    if high < missing:  # nothing to learn from, so a missing value will follow the majority
        test["missing_left"] = 2 * left_weight >= tree.extents[index]["weight"]
    elif nominal:
        test["missing_left"] = levels.best_left[missing]
    return left, left_weight


@inlined
def _list_subset(ranks: Ranks, test: np.void, scratch: FeatureScratch, levels: LevelScratch, subset: np.ndarray) -> int:
    """Write the count and the codes of the levels that go the other way from a missing value; return the cells taken."""
    listed, feature = 0, test["feature"]
    for rank in levels.best_ranks[1 : 1 + levels.best_ranks[0]]:
        scratch.entries[listed] = signed(rank) << 32
        listed += levels.best_left[rank] != test["missing_left"]
    sort_entries(scratch, listed, 0, ranks.value_counts[feature])
    for place in range(1, 1 + listed):
        subset[place] = ranks.values[ranks.value_starts[feature] + (scratch.ordered[place] >> 32)]
    subset[0] = listed
    return 1 + listed
