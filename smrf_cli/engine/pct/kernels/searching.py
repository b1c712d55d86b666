"""Drawing a node's features, and handing each to the search that suits it."""

import numpy as np

from smrf_cli.engine.compiled import inlined, signed, unsigned
from smrf_cli.engine.pct.kernels.bounds import LEAST_BINNED, measure_rows
from smrf_cli.engine.pct.kernels.features import feature_of, list_bucket, list_lane, prefetch_values, read_group
from smrf_cli.engine.pct.kernels.lanes import LANES, spread, store
from smrf_cli.engine.pct.kernels.layout import Limits, Ranks, Scratch, Summary, TreeBuffers
from smrf_cli.engine.pct.kernels.pairs import best_lane, prepare_pairs, suits_pairs
from smrf_cli.engine.pct.kernels.random_cuts import FEW_ENTRIES, random_cut
from smrf_cli.engine.pct.kernels.sampling import draw_to_front
from smrf_cli.engine.pct.kernels.subsets import FEW_VALUES, ROWS_PER_VALUE, best_subset, ranks_beside
from smrf_cli.engine.pct.kernels.thresholds import Cut, best_cut, cut_between

# Shares of the node's impurity below which a gain is float32 rounding; their origin is not recorded.
LEAST_GAIN, LEAST_GENERAL_GAIN = 1e-9, 1e-6


@inlined
def search(
    ranks: Ranks, rows: np.ndarray, summary: Summary, limits: Limits, task: np.void, tree: TreeBuffers, room: Scratch
) -> tuple[int, int]:
    """Write the node's best test, if any. Returns its candidate and its last rank on the left.

    The candidates are the features known to be constant, then those tried, then the rest. Nodes below
    reorder only what follows their constants, so a waiting sibling still finds its own at the front.
    """
    scratch = room.feature
    order = room.feature.candidates
    sparse = len(ranks.row_starts) > 0
    test = tree.nodes[task["node"]]
    keep_gains = task["node"] == 0 and len(tree.root_gains) > 0
    varying = task["varying"]
    tried = task["varying"]
    end = task["candidates"]
    best = _least_gain(summary, limits)
    chosen = 0
    below = 0
    paired = suits_pairs(summary, min(limits.features, end - varying), limits.min_leaf)
    paired &= not (limits.random_tests or keep_gains or sparse)
    if paired:
        prepare_pairs(room.node, summary, room.pairs)
    elif summary.dense and summary.rows >= LEAST_BINNED and not limits.random_tests:
        measure_rows(room.node.block, room.node.weights, summary.rows, summary.stride, room.bins.row_sizes)
    while tried < end and tried - varying < limits.features:
        # Each constant met so far earns a spare feature, since there will be more.
        size = min(LANES, end - tried, limits.features - (tried - varying) + (varying - task["varying"]))
        draw_to_front(tree.random, order[tried:end], size)
        if not sparse:
            read_group(ranks, order[tried : tried + size], rows, scratch)
            if limits.random_tests and len(rows) <= FEW_ENTRIES:
                prefetch_values(ranks, order[tried : tried + size], len(rows), scratch)
        store(room.pairs.missing, 0, spread(np.int32(-1)))
        sides = 0  # that the paired lanes' gaps may go to
        for lane in range(size):
            if tried - varying == limits.features:
                break
            candidate = signed(order[unsigned(tried)])
            feature = unsigned(feature_of(ranks, scratch, candidate))
            tried += 1
            count = 0
            low = signed(scratch.lows[unsigned(lane)])
            high = signed(scratch.highs[unsigned(lane)])
            if sparse:
                count, low, high = list_bucket(
                    scratch, candidate, rows, signed(ranks.common[feature]), not ranks.skips[feature]
                )
            if low == high:
                order[unsigned(tried - 1)] = order[unsigned(varying)]
                order[unsigned(varying)] = candidate
                varying += 1
                continue
            if paired and not ranks.nominal[feature]:
                room.pairs.features[unsigned(lane)] = feature
                room.pairs.missing[unsigned(lane)] = ranks.value_counts[feature]
                has_gaps = high == ranks.value_counts[feature]
                sides = max(sides, 2 if has_gaps else 1)
                continue
            if not sparse:
                count = list_lane(scratch, lane, len(rows), ranks.common[feature] if ranks.skips[feature] else -1)
            cut = _try_feature(ranks, signed(feature), summary, limits, room, count, low, high, best, tree.random)
            if cut.below >= 0 and keep_gains:
                tree.root_gains[feature] = cut.gain
            elif cut.below >= 0:
                best = cut.gain
                chosen = candidate
                below = cut.below
                write_test(test, signed(feature), cut, ranks.nominal[feature])
        for side in range(sides):
            gain, lane, last, above = best_lane(scratch.group, summary, room.pairs, limits.min_leaf, side == 1)
            if gain > best:
                best = gain
                chosen = signed(room.pairs.features[lane])
                below = last
                write_test(test, chosen, cut_between(ranks, chosen, best, below, above, side == 1), False)
    task["varying"] = varying
    return chosen, below


@inlined
def _least_gain(summary: Summary, limits: Limits) -> float:
    # F = df gain / (squares - gain), solved for the gain.
    significant = limits.least_f / (limits.least_f + max(summary.weight - 2.0, 1e-9))
    return summary.squares * max(significant, LEAST_GAIN if summary.stride == summary.width else LEAST_GENERAL_GAIN)


@inlined
def _try_feature(
    ranks: Ranks, feature: int, summary: Summary, limits: Limits, room: Scratch,
    count: int, low: int, high: int, best: float, random: np.ndarray,
) -> Cut:  # fmt: skip
    node = room.node
    scratch = room.feature
    min_leaf = limits.min_leaf
    values = ranks.value_counts[feature]
    # Where nothing is listed by row, `best_cut` has quicker means of its own.
    in_order = summary.rare_squares != 0.0 and high < values <= FEW_VALUES and count >= ROWS_PER_VALUE * values
    in_order &= not (ranks.nominal[feature] or limits.random_tests)
    if ranks.nominal[feature] or in_order:
        common = ranks.common[feature]
        gain = best_subset(
            node, summary, scratch, room.levels, count, common, min_leaf, best, limits.random_tests, random, in_order
        )
        if gain and in_order:
            below, above = ranks_beside(room.levels)
            return cut_between(ranks, feature, gain, below, above, False)
        return Cut(gain, 0 if gain else -1, 0.0, False)
    if limits.random_tests:
        return random_cut(ranks, feature, node, summary, scratch, count, low, high, min_leaf, best, random)
    return best_cut(ranks, feature, node, summary, scratch, room.bins, count, low, high, min_leaf, best)


@inlined
def write_test(test: np.void, feature: int, cut: Cut, nominal: bool) -> None:
    test["feature"] = feature
    test["threshold"] = cut.threshold
    test["gain"] = cut.gain
    test["missing_left"] = cut.missing_left
    test["nominal"] = nominal
