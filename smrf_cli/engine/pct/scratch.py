"""The working memory of one grower. Kernels check no bounds, so every size here is an invariant of theirs."""

import math

import numpy as np

from smrf_cli.engine.aligned import aligned_zeros
from smrf_cli.engine.pct.kernels import layout, ordering
from smrf_cli.engine.pct.kernels.bounds import MOST_BINS
from smrf_cli.engine.pct.kernels.features import SHRINKAGE
from smrf_cli.engine.pct.kernels.lanes import LANES
from smrf_cli.engine.pct.kernels.layout import Channels, Ranks
from smrf_cli.engine.pct.kernels.pairs import MOST_PAIRED
from smrf_cli.engine.pct.kernels.statistics import DENSE_SHARE, FEW_COLUMNS
from smrf_cli.engine.pct.kernels.subsets import FEW_VALUES


def make_scratch(ranks: Ranks, channels: Channels) -> layout.Scratch:
    rows = len(channels.dense)
    copies = 1 if channels.plain else 2
    columns = copies * (channels.dense.shape[1] + len(channels.label_weights) + 2 * LANES) + 2 * LANES
    return layout.Scratch(
        _for_node(channels, copies, columns),
        _for_feature(ranks, rows),
        _for_pairs(columns),
        _for_bins(rows),
        _for_levels(int(ranks.value_counts[ranks.nominal].max(initial=FEW_VALUES)) + 2, columns),
    )


def _for_node(channels: Channels, copies: int, columns: int) -> layout.NodeScratch:
    rows = len(channels.dense)
    labels = len(channels.label_weights) + 1 + LANES
    label_cells = min(rows * labels, max(DENSE_SHARE * len(channels.labels), rows * FEW_COLUMNS))
    cells = copies * (rows * (channels.dense.shape[1] + 2 * LANES) + label_cells)
    cells += min(cells, MOST_BINS * columns)  # for the bins, which are fewer than the rows
    return layout.NodeScratch(
        weights=aligned_zeros(rows + MOST_BINS),
        block=aligned_zeros(cells, np.float32),
        means=aligned_zeros(columns),
        known=aligned_zeros(columns),
        entropy=aligned_zeros(columns),
        blank=aligned_zeros(columns, np.float32),
        tallies=aligned_zeros(labels, np.int32),
        totals=aligned_zeros(labels),
        present=aligned_zeros(labels, np.uint32),
        roles=aligned_zeros(labels, layout.ROLE),
        rare_starts=aligned_zeros(rows + 1, np.uint32),
        rare_labels=aligned_zeros(len(channels.labels) + (rows + 1) * LANES, np.uint32),
        rare_weights=aligned_zeros(labels),
        rare_totals=aligned_zeros(labels),
        self_products=aligned_zeros(rows),
        cross_products=aligned_zeros(rows),
        lone_products=aligned_zeros(rows),
        moved=aligned_zeros(columns, np.float32),
        moved_rare=aligned_zeros(labels),
    )


def _for_feature(ranks: Ranks, rows: int) -> layout.FeatureScratch:
    # Each set of buckets on the stack holds under a quarter of the cells of the one below it.
    features = len(ranks.nominal)
    stacked = len(ranks.sparse) * SHRINKAGE // (SHRINKAGE - 1) + 1
    buckets = min(stacked, features * (2 + int(math.log(stacked, SHRINKAGE)))) + 1
    return layout.FeatureScratch(
        candidates=aligned_zeros(max(features + 1, buckets), np.uint32),
        group=aligned_zeros(0 if len(ranks.row_starts) else rows * LANES, np.int32),
        group_starts=aligned_zeros(LANES, np.int64),
        lows=aligned_zeros(LANES, np.int32),
        highs=aligned_zeros(LANES, np.int32),
        entries=aligned_zeros(rows + 1, np.int64),
        ordered=aligned_zeros(rows + 2, np.int64),
        small_keys=aligned_zeros(2 * ordering.SMALL, np.int32),
        digits=aligned_zeros(1 << ordering.DIGIT_BITS, np.uint32),
        buckets=aligned_zeros(stacked, np.int64),
        bucket_starts=aligned_zeros(buckets, np.int64),
        bucket_features=aligned_zeros(buckets, np.uint32),
        cursors=aligned_zeros(features, np.int64),
        positions=aligned_zeros(rows if len(ranks.row_starts) else 0, np.int64),
    )


def _for_pairs(columns: int) -> layout.PairScratch:
    return layout.PairScratch(
        features=aligned_zeros(LANES, np.int32),
        missing=aligned_zeros(LANES, np.int32),
        keys=aligned_zeros(MOST_PAIRED * LANES, np.int32),
        weights=aligned_zeros(MOST_PAIRED * LANES, np.float32),
        columns=aligned_zeros(columns * MOST_PAIRED, np.float32),
        products=aligned_zeros(MOST_PAIRED**2, np.float32),
        gains=aligned_zeros(MOST_PAIRED * LANES, np.float32),
        cuts=aligned_zeros(2 * LANES, np.int32),
    )


def _for_bins(rows: int) -> layout.BinScratch:
    return layout.BinScratch(
        row_sizes=aligned_zeros(rows, np.complex128),
        sizes=aligned_zeros(MOST_BINS, np.complex128),
        **{
            name: aligned_zeros(MOST_BINS + 2 * LANES, np.float32)
            for name in ("squares", "balances", "lengths", "bounds")
        },
        open=aligned_zeros(MOST_BINS, bool),
    )


def _for_levels(levels: int, columns: int) -> layout.LevelScratch:
    return layout.LevelScratch(
        slots=np.full(levels, -1, np.int32),
        ranks=aligned_zeros(levels, np.int32),
        weights=aligned_zeros(levels),
        lone=aligned_zeros(levels),
        sums=aligned_zeros(levels * columns, np.float32),
        direction=aligned_zeros(2 * columns).reshape(2, columns),
        left=aligned_zeros(levels, bool),
        best_left=aligned_zeros(levels, bool),
        best_ranks=aligned_zeros(levels + 1, np.int32),
    )
