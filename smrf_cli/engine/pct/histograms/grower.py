"""When forests are grown from histograms, and the grower that does it."""

import numpy as np

from smrf_cli.engine.aligned import aligned_zeros
from smrf_cli.engine.pct.grower import Grown, SubsetRoom, copy_records, make_buffers, with_slack
from smrf_cli.engine.pct.histograms.kernels import categories, growing, layout
from smrf_cli.engine.pct.kernels import ordering
from smrf_cli.engine.pct.kernels.lanes import LANES
from smrf_cli.engine.pct.kernels.layout import Limits, Ranks
from smrf_cli.engine.pct.training import Training, label_matrix

LEAST_ROWS = 5000  # below this, compiling a second grower would cost more time than it saves
WIDTHS = (2, 4, 8, 16)  # of a record. Each is compiled separately.
NULL_SHARE = 1e-12  # of the labels' greatest variance, up to which a direction's is rounding


def histogram_records(training: Training, limits: Limits) -> np.ndarray | None:
    """Each row's channels, after a cell for its weight. None where the exact grower is needed, or is as quick."""
    ranks = training.ranks
    channels = training.channels
    is_long = np.count_nonzero(training.weights) >= LEAST_ROWS
    plain_features = not (len(ranks.row_starts) or (ranks.nominal.any() and limits.random_tests))
    plain_channels = channels.plain and not (channels.negatives or len(channels.remainders))
    plain_tests = not (limits.least_f or training.other_grower)
    is_narrow = channels.dense.shape[1] + len(channels.label_weights) <= WIDTHS[-1]
    if not (is_long and plain_features and plain_channels and plain_tests and is_narrow):
        return None
    columns = np.hstack([channels.dense, _label_coordinates(training)])
    width = next((width for width in WIDTHS if width > columns.shape[1]), None)
    if width is None or (ranks.nominal.any() and width != categories.WIDTH):
        return None
    columns[training.weights == 0] = 0  # their values may be too large for single precision
    records = np.zeros((len(columns), width), np.float32)
    records[:, 1 : 1 + columns.shape[1]] = columns
    return records


def _label_coordinates(training: Training) -> np.ndarray:
    """The weighted labels along the directions in which they vary, which keeps all distances: two classes need one."""
    labels = label_matrix(training.channels)
    roots = np.sqrt(training.channels.label_weights)
    if not len(roots):
        return np.zeros((labels.shape[0], 0))
    usable = labels if training.weights.all() else labels[training.weights > 0]
    together = (usable.T @ usable).toarray()
    # In whole numbers, so that a direction without variance has none left by rounding.
    scatter = usable.shape[0] * together - np.outer(together.diagonal(), together.diagonal())
    variances, directions = np.linalg.eigh(scatter * np.outer(roots, roots))
    return np.asarray(labels @ (roots[:, None] * directions[:, variances > NULL_SHARE * variances[-1]]))


class HistogramGrower:
    """For one thread."""

    def __init__(self, ranks: Ranks, records: np.ndarray, limits: Limits) -> None:
        self._ranks = ranks
        self._records = records
        self._limits = with_slack(limits)
        rows, width = records.shape
        levels = int(ranks.value_counts[ranks.nominal].max(initial=0)) + 1
        self._tree = make_buffers(rows)
        self._subsets = SubsetRoom(ranks)
        self._room = layout.Room(
            rows=aligned_zeros(2 * (rows + 1), np.uint32).reshape(2, -1),
            records=aligned_zeros(2 * (rows + 1) * width, np.float32).reshape(2, -1),
            residuals=aligned_zeros(rows * width, np.int32),
            candidates=aligned_zeros(len(ranks.nominal) + 1, np.uint32),
            group=aligned_zeros(rows * LANES, np.int32),
            features=aligned_zeros(LANES, np.uint32),
            starts=aligned_zeros(LANES, np.int64),
            missing=aligned_zeros(LANES, np.int32),
            lows=aligned_zeros(LANES, np.int32),
            known_spans=aligned_zeros(LANES, np.float32),
            spans=aligned_zeros(LANES, np.int32),
            used=aligned_zeros(LANES, np.int32),
            bins=aligned_zeros(rows * LANES, np.uint8),
            histogram=aligned_zeros((layout.MOST_BINS + 1) * LANES * width, np.int32),
            gains=aligned_zeros(LANES, np.float32),
            edges=aligned_zeros(LANES, np.int32),
            thresholds=aligned_zeros(LANES),
            cuts=aligned_zeros(LANES, np.int32),
            gaps_left=aligned_zeros(LANES, np.int32),
            levels=aligned_zeros(levels, layout.LEVEL),
            orders=aligned_zeros(LANES * levels, np.int32).reshape(LANES, -1),
            best_left=aligned_zeros(levels, bool),
            best_ranks=aligned_zeros(levels + 1, np.int32),
            entries=aligned_zeros(max(rows, layout.GAP_BIN) + 1, np.int64),
            ordered=aligned_zeros(rows + 2, np.int64),
            small_keys=aligned_zeros(2 * ordering.SMALL, np.int32),
            digits=aligned_zeros(1 << ordering.DIGIT_BITS, np.uint32),
            sides=aligned_zeros(2 * rows + 1, layout.SIDES),
            pending=aligned_zeros(rows + 1, layout.PENDING),
        )

    def grow(self, weights: np.ndarray, seed: int = 0, allowed: np.ndarray | None = None) -> Grown:
        """The tree's rows and extents last only until the next is grown."""
        tree = self._tree
        usable = np.ones(len(self._ranks.nominal), bool) if allowed is None else allowed
        shape = (0,) * self._records.shape[1]

        def attempt(subsets: np.ndarray) -> tuple[int, int]:
            tree.random[0] = seed
            return growing.grow(
                self._ranks, self._records, weights, self._limits, usable, tree, self._room, subsets, shape
            )

        count, subsets = self._subsets.fill(attempt)
        return Grown(copy_records(tree.nodes[:count]), subsets, tree.extents[:count], tree.rows, weights)
