"""The working memory of one grower. Kernels check no bounds, so every size here is an invariant of theirs."""

import math

import numpy as np

from smrf_cli.engine.pct.kernels import layout, ordering
from smrf_cli.engine.pct.kernels.bounds import MOST_BINS
from smrf_cli.engine.pct.kernels.features import SHRINKAGE
from smrf_cli.engine.pct.kernels.lanes import LANES
from smrf_cli.engine.pct.kernels.layout import Channels, Ranks
from smrf_cli.engine.pct.kernels.pairs import MOST_PAIRED
from smrf_cli.engine.pct.kernels.statistics import DENSE_SHARE, ROOMY


def make_scratch(ranks: Ranks, channels: Channels) -> layout.Scratch:
    rows, copies = len(channels.dense), 1 if channels.plain else 2
    columns = copies * (channels.dense.shape[1] + len(channels.label_weights) + 2 * LANES) + LANES
    return layout.Scratch(
        _for_node(channels, copies, columns),
        _for_feature(ranks, rows),
        _for_pairs(columns),
        _for_bins(rows),
        _for_levels(int(ranks.value_counts[ranks.nominal].max(initial=0)) + 2, columns),
    )


def _for_node(channels: Channels, copies: int, columns: int) -> layout.NodeScratch:
    rows, labels = len(channels.dense), len(channels.label_weights) + 1
    label_cells = min(rows * labels, max(DENSE_SHARE * len(channels.labels), rows * ROOMY))
    cells = copies * (rows * (channels.dense.shape[1] + 2 * LANES) + label_cells)
    cells += min(cells, MOST_BINS * columns)  # for the bins, which are fewer than the rows
    return layout.NodeScratch(
        weights=np.empty(rows + MOST_BINS),
        block=np.empty(cells, np.float32),
        means=np.empty(columns),
        known=np.empty(columns),
        entropy=np.empty(columns),
        blank=np.empty(columns, np.float32),
        tallies=np.zeros(labels, np.int32),
        totals=np.zeros(labels),
        present=np.empty(labels, np.uint32),
        roles=np.empty(labels, layout.ROLE),
        rare_starts=np.empty(rows + 1, np.uint32),
        rare_labels=np.empty(len(channels.labels) + 1, np.uint32),
        rare_weights=np.empty(labels),
        rare_totals=np.empty(labels),
        self_products=np.empty(rows),
        cross_products=np.empty(rows),
        lone_products=np.empty(rows),
        moved=np.empty(columns, np.float32),
        moved_rare=np.empty(labels),
    )


def _for_feature(ranks: Ranks, rows: int) -> layout.FeatureScratch:
    # Each set of buckets on the stack holds under a quarter of the cells of the one below it.
    features, stacked = len(ranks.nominal), len(ranks.sparse) * SHRINKAGE // (SHRINKAGE - 1) + 1
    buckets = min(stacked, features * (2 + int(math.log(stacked, SHRINKAGE)))) + 1
    return layout.FeatureScratch(
        candidates=np.empty(max(features + 1, buckets), np.uint32),
        group=np.empty(ranks.dense.shape[1] * LANES, np.int32),
        group_starts=np.empty(LANES, np.int64),
        lows=np.empty(LANES, np.int32),
        highs=np.empty(LANES, np.int32),
        entries=np.empty(rows + 1, np.int64),
        ordered=np.empty(rows + 2, np.int64),
        small_keys=np.zeros(2 * ordering.SMALL, np.int32),
        digits=np.empty(1 << ordering.DIGIT_BITS, np.uint32),
        buckets=np.empty(stacked, np.int64),
        bucket_starts=np.zeros(buckets, np.int64),
        bucket_features=np.empty(buckets, np.uint32),
        cursors=np.zeros(features, np.int64),
        positions=np.empty(rows if len(ranks.row_starts) else 0, np.int64),
    )


def _for_pairs(columns: int) -> layout.PairScratch:
    return layout.PairScratch(
        features=np.empty(LANES, np.int32),
        missing=np.empty(LANES, np.int32),
        keys=np.empty(MOST_PAIRED * LANES, np.int32),
        weights=np.empty(MOST_PAIRED * LANES, np.float32),
        columns=np.zeros(columns * MOST_PAIRED, np.float32),
        products=np.empty(MOST_PAIRED**2, np.float32),
        gains=np.empty(MOST_PAIRED * LANES, np.float32),
        cuts=np.empty(2 * LANES, np.int32),
    )


def _for_bins(rows: int) -> layout.BinScratch:
    return layout.BinScratch(
        row_sizes=np.empty(rows, np.complex128),
        sizes=np.empty(MOST_BINS, np.complex128),
        bounds=np.empty(MOST_BINS),
        open=np.empty(MOST_BINS, bool),
    )


def _for_levels(levels: int, columns: int) -> layout.LevelScratch:
    return layout.LevelScratch(
        slots=np.full(levels, -1, np.int32),
        ranks=np.empty(levels, np.int32),
        weights=np.empty(levels),
        lone=np.empty(levels),
        sums=np.empty(levels * columns, np.float32),
        direction=np.empty((2, columns)),
        left=np.empty(levels, bool),
        best_left=np.empty(levels, bool),
        best_ranks=np.empty(levels + 1, np.int32),
    )
