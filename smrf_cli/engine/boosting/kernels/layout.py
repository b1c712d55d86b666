"""The arrays that the kernels share."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.kernels.lanes import LANES

WEIGHT_LANE = LANES - 1  # of a histogram's vectors; the lanes before it hold sketched gradients
SLOT_BITS = 5
SLOTS = 1 << SLOT_BITS  # of a numeric feature, at most; and the codes in each
NONE = -1
PENALTY = 5.0  # rows without any gradient, that join each side of a cut

# A feature's values have *codes*, in order, and `code >> shift` is their *slot* in a histogram. The slot after the
# last is that of missing values.
FEATURE = np.dtype(
    [
        ("column", "<i8"),  # in the table
        ("first_slot", "<i8"),
        ("slots", "<i8"),
        ("shift", "<i8"),
        ("omitted_slot", "<i8"),  # which most rows have, and so do not list; or NONE
        ("first_edge", "<i8"),
        ("first_code", "<i8"),
        ("end_code", "<i8"),
        ("omitted_code", "<i8"),  # of the rows that a sparse column does not list
        ("nominal", "<i8"),
    ]
)
# A leaf of the tree being grown, and the best test found for it.
OPEN_LEAF = np.dtype(
    [
        ("node", "<i8"),
        ("levels_left", "<i8"),  # that the tree may still grow below it
        ("start", "<i8"),  # of its run of the sample
        ("end", "<i8"),
        ("histogram", "<i8"),
        ("gain", "<f8"),
        ("feature", "<i8"),
        ("slot", "<i8"),  # the last that goes left
        ("missing_left", "<i8"),
    ]
)
# A tree that is to be grown.
TREE_PLAN = np.dtype([("first_term", "<i8"), ("end_term", "<i8"), ("depth", "<i8"), ("rate", "<f8")])
# One output's part in a tree's sketch.
TERM = np.dtype([("output", "<i8"), ("lane", "<i8"), ("factor", "<f8")])


class Bins(NamedTuple):
    """The features of the rows that have weight."""

    features: np.ndarray  # FEATURE
    row_starts: np.ndarray  # int64 (rows + 1,), into `slots`
    slots: np.ndarray  # uint16 or uint32: each row's slots, counted over all features
    codes: np.ndarray  # uint16, column after column
    code_rows: np.ndarray  # uint32: the rows of those; empty if the columns are dense
    edges: np.ndarray  # float64, by code: the threshold above it, or the category that it stands for


class Residuals(NamedTuple):
    """Truth less prediction, and NaN at a gap. Outputs go in blocks of a vector: numbers first, then classes."""

    cells: np.ndarray  # float32 (blocks, rows, LANES)
    numeric_blocks: int
    weights: np.ndarray  # float32 (rows,); 0 for the rows held out
    squares: np.ndarray  # float32 (outputs,): the weighted mean of r^2
    curvatures: np.ndarray  # float32 (outputs,): that of the loss's second derivative
    taken_shares: np.ndarray  # float64 (blocks,): of the recent trees that were offered to it, those that it took from
    importances: np.ndarray  # float32 (outputs,): what each counts in a test's recorded gain; 0 once it has stopped


class TreeLimits(NamedTuple):
    leaves: int  # at most 256, since a row's leaf is a byte
    min_leaf: float
    row_share: float  # of the rows, on which a tree's tests are chosen


class TreeScratch(NamedTuple):
    random: np.ndarray  # uint64 (1,)
    sample: np.ndarray  # uint32 (rows + 1,): each open leaf's rows are adjacent
    spare: np.ndarray  # uint32 (rows + 1,)
    sketch: np.ndarray  # float32 (rows, LANES)
    leaf_of: np.ndarray  # uint8 (rows,)
    column: np.ndarray  # uint16 (rows,): a sparse column, written out
    open_leaves: np.ndarray  # OPEN_LEAF
    histograms: np.ndarray  # float32 (leaves, slots + 1, LANES); the last vector is the total
    fine: np.ndarray  # float32 (2 SLOTS + 1, LANES): a histogram of codes, or of groups of categories
    groups: np.ndarray  # uint8, by category: its slot in `fine`
    gradients: np.ndarray  # float32 (nodes, LANES), for one block of outputs
    curvatures: np.ndarray  # likewise
    is_sketched: np.ndarray  # bool (blocks,)
    sizes: np.ndarray  # float32 (leaves,): the weight of their rows
    steps: np.ndarray  # float32 (nodes, LANES), for one block of outputs
    values: np.ndarray  # float32 (leaves, outputs)


class NewTrees(NamedTuple):
    """Room for the trees of a round, in the layout of a `Forest`."""

    nodes: np.ndarray
    subsets: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray
    leaf_starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    evidence: np.ndarray  # float32 (trees, outputs): by how much the tree's tests beat chance
