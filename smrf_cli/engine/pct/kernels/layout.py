"""The arrays that the kernels share."""

from typing import NamedTuple

import numpy as np

PLACE = 0xFFFFFFFF  # the low half of an entry
SMALL_BITS = 7  # of a row's place in a small node; `ordering.py` and `pairs.py` take no larger nodes than this allows
MOST_TRAINING_ROWS = (1 << (31 - SMALL_BITS)) - 1  # in small nodes, a rank and a place share an int32

LEAF = -1
# An inner node's children are `child` and `child + 1`, counted from its tree's root; a leaf's `child` is its
# number among the tree's leaves. A numeric test sends values up to `threshold` left. For a nominal test,
# `threshold` is an offset into the tree's subsets, where a count precedes the sorted codes that go the
# other way from a missing value.
NODE = np.dtype(
    [
        ("threshold", "<f8"),
        ("feature", "<i4"),
        ("child", "<i4"),
        ("gain", "<f4"),  # the fall in the sum of squares
        ("missing_left", "?"),
        ("nominal", "?"),
    ],
    align=True,
)
# What growing knows of a node beyond that: its run of the reordered rows, their weight and sum of squares.
EXTENT = np.dtype([("start", "<i4"), ("end", "<i4"), ("weight", "<f8"), ("squares", "<f8")], align=True)
# What a label adds to each row of a node that has it. Zeros and a spare column spare the rows any branch.
ROLE = np.dtype(
    [
        ("column", "<i4"),  # of the block; beyond it if the label has none
        ("rare", "<i4"),  # its number among the rare labels, or -1
        ("residual", "<f8"),  # in that column
        ("weight", "<f8"),  # w, if it is rare or lone
        ("cross", "<f8"),  # w T, likewise
        ("lone", "<f8"),  # w, if it is lone
    ]
)
# A node that waits to be split. Its candidate features end at `candidates`, and those not known to be constant
# start at `varying`. `cells` counts the sparse cells that their buckets hold.
PENDING = np.dtype([(name, "<i8") for name in ("node", "depth", "varying", "candidates", "cells")])


class Ranks(NamedTuple):
    """Features as ranks among their distinct values; a missing value ranks after all. Dense or sparse."""

    rows: int
    by_feature: np.ndarray  # int32 (features, rows), flat; empty if sparse
    by_row: np.ndarray  # its transpose, for nodes whose rows lie far apart
    row_starts: np.ndarray  # int64 (rows + 1,), into the next two; empty if dense
    columns: np.ndarray  # uint32
    sparse: np.ndarray  # int32
    common: np.ndarray  # int32 (features,): a rank that many rows have; if sparse, that of the cells omitted
    skips: np.ndarray  # bool (features,): the search leaves those rows where they are, and need not list them
    value_starts: np.ndarray  # int64 (features,), into `values`
    value_counts: np.ndarray  # int64 (features,): also the rank of a missing value
    values: np.ndarray  # float64: each feature's distinct values, ascending
    nominal: np.ndarray  # bool (features,)


class Channels(NamedTuple):
    """The clustered columns, as the split search sees them."""

    dense: np.ndarray  # float64 (rows, channels); NaN is missing
    negatives: int  # how many of the last dense channels count against the others
    entropy: np.ndarray  # float64 (channels,): above 0, the weight of a class's entropy, used in place of variance
    plain: bool  # no gaps and no entropy
    label_starts: np.ndarray  # int64 (rows + 1,), into `labels`: the 0/1 channels that hold for each row
    labels: np.ndarray  # uint32
    label_weights: np.ndarray  # float64 (labels,)
    remainders: np.ndarray  # float64 (rows,): a row's squared length in a direction that no other row has


class Limits(NamedTuple):
    features: int  # that vary in the node
    min_leaf: float
    max_depth: int
    least_f: float  # a split's F statistic must exceed this
    random_tests: bool


class Summary(NamedTuple):
    """A node, once `statistics.prepare` has laid its rows out in the scratch arrays."""

    rows: int
    weight: float
    squares: float
    columns: int  # in use, of the positive channels and frequent labels
    positive_width: int  # those, padded to whole vectors; the negative channels follow, up to `width`
    width: int
    stride: int  # with gaps or entropy, twice `width`: the known weight of each channel follows
    rare: int  # labels kept in lists
    rare_squares: float  # the sum of w T^2 over rare and lone labels, with totals T
    lone_squares: float  # the lone labels' part of that
    dense: bool  # the block's rows are all there is to a gain: no gaps, entropy, negative channels or lists


class NodeScratch(NamedTuple):
    """A node's targets, by the row's place in the node."""

    weights: np.ndarray  # float64 (rows,)
    block: np.ndarray  # float32: weighted residuals from the node's mean
    means: np.ndarray  # float64, by column of `block`
    known: np.ndarray  # float64, likewise: the weight of the rows that have a value
    entropy: np.ndarray  # float64, likewise
    blank: np.ndarray  # float32, likewise: the residuals of a row without labels
    tallies: np.ndarray  # int32 (labels,): how many rows have each
    totals: np.ndarray  # float64 (labels,): their weight
    present: np.ndarray  # uint32 (labels,)
    roles: np.ndarray  # ROLE (labels,)
    rare_starts: np.ndarray  # uint32 (rows + 1,)
    rare_labels: np.ndarray  # uint32
    rare_weights: np.ndarray  # float64 (labels,)
    rare_totals: np.ndarray  # float64 (labels,)
    self_products: np.ndarray  # float64 (rows,): the sum of w m^2 over a row's rare and lone labels, at weight m
    cross_products: np.ndarray  # float64 (rows,): the sum of w m T over them
    lone_products: np.ndarray  # float64 (rows,): the lone labels' part of either
    moved: np.ndarray  # float32: the sum of the block rows that a scan has passed
    moved_rare: np.ndarray  # float64 (labels,): w times that sum, for rare labels


class FeatureScratch(NamedTuple):
    """One feature's values in a node. An *entry* is a rank in the high 32 bits and a row's place in the low."""

    candidates: np.ndarray  # uint32: features, or buckets if the ranks are sparse
    group: np.ndarray  # int32: the dense ranks of a group of candidates, a vector a row and a lane a candidate
    group_starts: np.ndarray  # int64, by lane: into the dense ranks
    lows: np.ndarray  # int32, by lane: the least rank in the node
    highs: np.ndarray  # int32, by lane: the greatest
    entries: np.ndarray  # int64 (rows + 1,)
    ordered: np.ndarray  # int64 (rows + 1,)
    small_keys: np.ndarray  # int32
    digits: np.ndarray  # uint32
    buckets: np.ndarray  # int64: a stack of sparse cells by feature, each a rank above a row as in an entry
    bucket_starts: np.ndarray  # int64 (buckets + 1,)
    bucket_features: np.ndarray  # uint32 (buckets + 1,)
    cursors: np.ndarray  # int64 (features,); zero except while buckets are filled
    positions: np.ndarray  # int64 (rows,): where each row is in the tree's list; empty if the ranks are dense


class PairScratch(NamedTuple):
    """A small node's features, a lane each."""

    features: np.ndarray  # int32, by lane
    missing: np.ndarray  # int32, by lane: the rank of a gap; -1 in a lane that takes no part
    keys: np.ndarray  # int32: a vector a row
    weights: np.ndarray  # float32: a vector a row
    columns: np.ndarray  # float32: the block, transposed
    products: np.ndarray  # float32: of the block's rows
    gains: np.ndarray  # float32: a vector a row
    cuts: np.ndarray  # int32: two vectors, of the keys either side of each best cut


class BinScratch(NamedTuple):
    """A large node's rows, in bins of one feature's ranks."""

    row_sizes: np.ndarray  # complex128, by place: a row's weight, and its length in the block, to be added at once
    sizes: np.ndarray  # complex128, by bin: the sum of those
    squares: np.ndarray  # float32, by edge between bins: |L|^2
    balances: np.ndarray  # float32, likewise: the product of the two sides' weights
    lengths: np.ndarray  # float32, by bin
    bounds: np.ndarray  # float32, by bin: on the gain of a cut
    open: np.ndarray  # bool, by bin: the best cut may be there


class LevelScratch(NamedTuple):
    """A nominal feature's levels in a node."""

    slots: np.ndarray  # int32 (levels + 1,), by rank; -1 between features
    ranks: np.ndarray  # int32, by slot
    weights: np.ndarray  # float64
    lone: np.ndarray  # float64
    sums: np.ndarray  # float32: a row for each slot
    direction: np.ndarray  # float64 (2, row)
    left: np.ndarray  # bool, by slot
    best_left: np.ndarray  # bool, by rank: for the node's best test so far
    best_ranks: np.ndarray  # int32: how many levels that test knows, then their ranks


class Scratch(NamedTuple):
    node: NodeScratch
    feature: FeatureScratch
    pairs: PairScratch
    bins: BinScratch
    levels: LevelScratch


class TreeBuffers(NamedTuple):
    """The tree being grown."""

    rows: np.ndarray  # uint32: each node's rows are adjacent, and ascend until it is split
    spare_rows: np.ndarray
    nodes: np.ndarray  # NODE
    extents: np.ndarray  # EXTENT
    pending: np.ndarray  # PENDING
    root_gains: np.ndarray  # float64 (features,); if not empty, each feature's best gain at the root
    random: np.ndarray  # uint64 (1,)


class Outputs(NamedTuple):
    """Values by row or by leaf: dense columns, then sparse ones."""

    dense: np.ndarray  # float64
    starts: np.ndarray  # int64, into the next two
    columns: np.ndarray  # uint32
    values: np.ndarray  # float32
