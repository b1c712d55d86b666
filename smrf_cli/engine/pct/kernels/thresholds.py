"""The best threshold on a numeric feature."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import inlined, unsigned
from smrf_cli.engine.pct.kernels.bounds import condense, suits_bins
from smrf_cli.engine.pct.kernels.layout import BinScratch, FeatureScratch, NodeScratch, Ranks, Summary
from smrf_cli.engine.pct.kernels.ordering import sort_entries
from smrf_cli.engine.pct.kernels.scanning import scan


class Cut(NamedTuple):
    gain: float
    below: int  # the greatest rank that goes left; -1 if nothing beat the gain asked for
    threshold: float
    missing_left: bool


@inlined
def best_cut(
    ranks: Ranks, feature: int, node: NodeScratch, summary: Summary, scratch: FeatureScratch, bins: BinScratch,
    count: int, low: int, high: int, min_leaf: float, best: float,
) -> Cut:  # fmt: skip
    ordered = scratch.ordered
    missing = ranks.value_counts[feature]
    skipped = count < summary.rows
    if suits_bins(summary, count, low, high):
        entries = scratch.entries[:count]
        gaps = high == missing
        count, best = condense(entries, node, bins, summary, low, high, gaps, min_leaf, best)
        if not count:
            return Cut(best, -1, 0.0, False)
    if skipped and high == 1:  # all entries have that rank
        for index in range(unsigned(count)):
            ordered[index + unsigned(1)] = scratch.entries[index]
    else:
        sort_entries(scratch, count, low, high)
    ordered[0] = 0  # stands for any rows that were left out, which have the least rank
    known = count
    while ordered[known] >> 32 == missing:
        known -= 1
    found = -1
    missing_left = False
    # Upwards, missing values stay on the right. Downwards they stay on the left, as do rows left out.
    # The two directions share one call, since each call would be compiled to another copy of the scan.
    # The two directions share one call, since each call would be compiled to another copy of the scan.
    for downwards in range(2):
        needed = (skipped or known < count) if downwards else not skipped
        if not needed:
            continue
        begin, end = (known, int(not skipped)) if downwards else (1, min(known + 1, count))
        gain, index = scan(node, summary, ordered, begin, end, min_leaf, best)
        if index >= 0:
            best = gain
            found = index
            missing_left = downwards == 1
    if found < 0:
        return Cut(best, -1, 0.0, False)
    return cut_between(ranks, feature, best, ordered[found] >> 32, ordered[found + 1] >> 32, missing_left)


@inlined
def cut_between(ranks: Ranks, feature: int, gain: float, below: int, above: int, missing_left: bool) -> Cut:
    if above == ranks.value_counts[feature]:
        return Cut(gain, below, np.inf, False)
    lower, upper = ranks.values[ranks.value_starts[feature] + below], ranks.values[ranks.value_starts[feature] + above]
    middle = lower / 2 + upper / 2
    return Cut(gain, below, middle if middle < upper else lower, missing_left)
