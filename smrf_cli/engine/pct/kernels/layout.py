"""The arrays that the kernels share."""

from typing import NamedTuple

import numpy as np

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


class Ranks(NamedTuple):
    """Features as ranks among their distinct values; a missing value ranks after all. Dense or sparse."""

    dense: np.ndarray  # int32 (features, rows); empty if sparse
    row_starts: np.ndarray  # int64 (rows + 1,), into the next two; empty if dense
    columns: np.ndarray  # uint32
    sparse: np.ndarray  # int32
    zero: np.ndarray  # int32 (features,): the rank of the cells that `sparse` omits
    value_starts: np.ndarray  # int64 (features + 1,), into `values`
    values: np.ndarray  # float64: each feature's distinct values, ascending
    nominal: np.ndarray  # bool (features,)


class Channels(NamedTuple):
    """The targets, as the split search sees them."""

    dense: np.ndarray  # float64 (rows, channels); NaN is missing
    negatives: int  # how many of the last dense channels count against the others
    entropy: np.ndarray  # float64 (channels,): above 0, the weight of a class's entropy, used in place of variance
    plain: bool  # no gaps and no entropy
    label_starts: np.ndarray  # int64 (rows + 1,), into `labels`: the 0/1 channels that hold for each row
    labels: np.ndarray  # uint32
    label_weights: np.ndarray  # float64 (labels,)
    own: np.ndarray  # float64 (rows,): a row's squared length in a direction that no other row has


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


class NodeScratch(NamedTuple):
    """A node's targets, by the row's place in the node."""

    weights: np.ndarray  # float64 (rows,)
    block: np.ndarray  # float32: weighted residuals from the node's mean
    means: np.ndarray  # float64, by column of `block`
    known: np.ndarray  # float64, likewise: the weight of the rows that have a value
    entropy: np.ndarray  # float64, likewise
    blank: np.ndarray  # float32, likewise: the residuals of a row without labels
    tallies: np.ndarray  # int32 (labels,); zero between nodes
    totals: np.ndarray  # float64 (labels,); zero between nodes
    present: np.ndarray  # uint32 (labels,)
    places: np.ndarray  # int32 (labels,)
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

    candidates: np.ndarray  # uint32 (features,)
    entries: np.ndarray  # int64 (rows + 1,)
    ordered: np.ndarray  # int64 (rows + 1,)
    small_keys: np.ndarray  # int32
    digits: np.ndarray  # uint32
    bucket_starts: np.ndarray  # int64 (features,): a sparse node's entries by feature
    bucket_ends: np.ndarray  # int64 (features,)
    buckets: np.ndarray  # int64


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


class Growth(NamedTuple):
    """The tree being grown."""

    rows: np.ndarray  # uint32: each node's rows are adjacent, and ascend until it is split
    spare_rows: np.ndarray
    nodes: np.ndarray  # NODE
    extents: np.ndarray  # EXTENT
    pending: np.ndarray  # int32 (rows, 3): node, depth, features known to be constant
    root_gains: np.ndarray  # float64 (features,); if not empty, each feature's best gain at the root
    random: np.ndarray  # uint64 (1,)


class Outputs(NamedTuple):
    """Values by row or by leaf: dense columns, then sparse ones."""

    dense: np.ndarray  # float64
    starts: np.ndarray  # int64, into the next two
    columns: np.ndarray  # uint32
    values: np.ndarray  # float32
