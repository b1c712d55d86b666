"""Growing one tree, depth first and from left to right."""

import numpy as np

from smrf_cli.engine.compiled import inlined, kernel_calling, signed, unsigned
from smrf_cli.engine.pct.histograms.kernels.categories import direct_gaps
from smrf_cli.engine.pct.histograms.kernels.layout import Room
from smrf_cli.engine.pct.histograms.kernels.records import load_record, weight_of, with_weight
from smrf_cli.engine.pct.histograms.kernels.residuals import write_residuals
from smrf_cli.engine.pct.histograms.kernels.searching import search
from smrf_cli.engine.pct.kernels.growing import PURE, list_subset, open_node
from smrf_cli.engine.pct.kernels.lanes import LANES, store
from smrf_cli.engine.pct.kernels.layout import LEAF, Limits, Ranks, TreeBuffers
from smrf_cli.engine.pct.kernels.thresholds import cut_between


@kernel_calling(open_node)
def grow(
    ranks: Ranks, records: np.ndarray, weights: np.ndarray, limits: Limits, allowed: np.ndarray, tree: TreeBuffers,
    room: Room, subsets: np.ndarray, shape: tuple[int, ...],
) -> tuple[int, int]:  # fmt: skip
    """As the exact grower's `grow`, whose counts of nodes and cells it returns too."""
    _open_root(records, weights, tree, room, shape)
    candidates = 0
    for feature in range(len(allowed)):
        room.candidates[candidates] = feature
        candidates += allowed[feature]
    waiting = 1
    node_count = 1
    leaf_count = 0
    subset_cells = 0
    while waiting:
        waiting -= 1
        task = room.pending[waiting]
        index = task["node"]
        test = tree.nodes[unsigned(index)]
        extent = tree.extents[unsigned(index)]
        start = signed(extent["start"])
        rows = room.rows[unsigned(task["half"])][start : extent["end"]]
        node_records = room.records[unsigned(task["half"])][start * len(shape) :]
        lane = -1
        if len(rows) > 1 and extent["weight"] >= 2 * limits.min_leaf and task["depth"] < limits.max_depth:
            units = write_residuals(node_records, len(rows), extent["weight"], limits.min_leaf, room.residuals, shape)
            extent["squares"] = units.squares
            if units.squares > PURE * extent["weight"]:
                lane = search(ranks, rows, units, limits, candidates, task, tree, room, shape)
        if lane < 0:
            test["child"] = leaf_count
            leaf_count += 1
            for place in range(len(rows)):
                tree.rows[unsigned(start + place)] = rows[unsigned(place)]
            continue
        test["child"] = node_count
        task["half"] = 1 - task["half"]  # `task` is still the top of the stack
        _partition(ranks, rows, node_records, lane, task, tree, room, shape)
        if test["nominal"]:
            if subset_cells + room.best_ranks[0] >= len(subsets):
                return node_count, -1
            direct_gaps(room, test, ranks.value_counts[test["feature"]])
            test["threshold"] = subset_cells
            subset_cells += list_subset(ranks, test, room, room.best_ranks, room.best_left, subsets[subset_cells:])
        task["node"] = node_count + 1
        task["depth"] += 1
        room.pending[waiting + 1] = task
        room.pending[waiting + 1]["node"] = node_count
        waiting += 2
        node_count += 2
    if not limits.random_tests:
        _write_thresholds(ranks, tree.nodes[:node_count], room.sides)
    return node_count, subset_cells


@inlined
def _open_root(records: np.ndarray, weights: np.ndarray, tree: TreeBuffers, room: Room, shape: tuple[int, ...]) -> None:
    count = 0
    total = 0.0
    for row in range(len(weights)):
        rounded = np.float32(weights[row])
        room.rows[0, unsigned(count)] = row
        store(room.records, count * len(shape), with_weight(load_record(records, row * len(shape), shape), rounded))
        count += weights[row] > 0.0
        total += np.float64(rounded)
    open_node(tree, 0, 0, count, total)
    task = room.pending[0]
    task["node"] = 0
    task["depth"] = 0
    task["varying"] = 0
    task["half"] = 0


@inlined
def _partition(
    ranks: Ranks, rows: np.ndarray, records: np.ndarray, lane: int, task: np.void, tree: TreeBuffers, room: Room,
    shape: tuple[int, ...],
) -> None:  # fmt: skip
    """Open the children in the task's half. The left's rows fill it from the start, and the right's from the end."""
    test = tree.nodes[unsigned(task["node"])]
    extent = tree.extents[unsigned(task["node"])]
    below = room.sides[unsigned(task["node"])]["below"]
    missing = ranks.value_counts[unsigned(test["feature"])]
    also_left = missing if test["missing_left"] else -1
    moved_rows = room.rows[unsigned(task["half"])]
    moved_records = room.records[unsigned(task["half"])]
    left = signed(extent["start"])
    right = signed(extent["end"]) - 1
    left_weight = 0.0
    right_weight = 0.0
    greatest = 0
    for place in range(len(rows)):
        rank = room.group[unsigned(place * LANES + lane)]
        record = load_record(records, place * len(shape), shape)
        greatest = max(greatest, rank)
        # By arithmetic, since a branch would be a guess.
        goes_left = signed((rank <= below) | (rank == also_left))
        target = right + ((left - right) & -goes_left)
        moved_rows[unsigned(target)] = rows[unsigned(place)]
        store(moved_records, target * len(shape), record)
        left += goes_left
        right += goes_left - 1
        left_share = weight_of(record) * np.float64(goes_left)
        left_weight += left_share
        right_weight += weight_of(record) - left_share
    if greatest < missing:  # nothing to learn from, so a missing value will follow the majority
        test["missing_left"] = left_weight >= right_weight
    open_node(tree, signed(test["child"]), signed(extent["start"]), left, left_weight)
    open_node(tree, test["child"] + 1, left, signed(extent["end"]), right_weight)


@inlined
def _write_thresholds(ranks: Ranks, nodes: np.ndarray, sides: np.ndarray) -> None:
    """All at once, since the values lie far apart, and so the waits for them overlap."""
    for index in range(len(nodes)):
        test = nodes[index]
        if test["feature"] != LEAF and not test["nominal"]:
            below = signed(sides[index]["below"])
            above = signed(sides[index]["above"])
            test["threshold"] = cut_between(ranks, signed(test["feature"]), 0.0, below, above, False).threshold
