"""The outputs as boosting sees them: numbers of unit variance, and classes that each have log odds of their own.

A number that its outliers drown is the sum of two outputs: its winsorised values, and the outliers' excess. The excess
starts from 0, so only as much of it is predicted as held-out rows bear out.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from smrf_cli.engine.aligned import aligned_zeros
from smrf_cli.engine.boosting.kernels.layout import NONE
from smrf_cli.engine.boosting.sums import Link
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.kernels.lanes import LANES
from smrf_cli.engine.pct.outliers import drowned_columns
from smrf_cli.engine.pct.training import Training, sparse_part, weighted_means, weighted_variances

PRIOR_ROWS = 0.5  # with and without each class, so that its log odds are finite (Jeffreys' prior)
IMPORTANCE_RANGE = 1e20  # either side of 1, for single precision; so a target of weight 0 is predicted too


class ScaledOutputs:
    """Of some rows, by *place* in the blocks of `Residuals`. A place that only pads a block has no importance."""

    def __init__(self, training: Training, link: Link, rows: np.ndarray) -> None:
        self.link = link
        self._width = training.width
        # The first of two levels mirrors the second, and needs no trees.
        self._mirrored = np.array([span.start for span in link.nominal if span.stop - span.start == 2], np.int64)
        drowned, ordinary = drowned_columns(training.outputs.dense[rows, : link.numeric_count], training.weights[rows])
        numbers = _padded(np.append(np.arange(link.numeric_count), drowned))
        labels = sparse_part(training.outputs, self._width)[rows].tocsc()
        # Commonest first: rare classes then share blocks, which can be passed over together.
        counts = np.append(np.count_nonzero(training.outputs.dense[rows] > 0, axis=0), np.diff(labels.indptr))
        classes = np.setdiff1d(np.arange(link.numeric_count, self._width), self._mirrored)
        classes = _padded(classes[np.argsort(-counts[classes], kind="stable")])
        self.columns = np.concatenate([numbers, classes])  # of the scores, or NONE
        self.numeric_blocks = len(numbers) // LANES
        self.is_class = np.arange(len(self.columns)) >= len(numbers)
        self.importances = np.zeros(len(self.columns))  # each one's variance, times what its squared error counts
        self.rarer_shares = np.zeros(len(self.columns))  # of the rows with a class or those without, whichever is less
        self._centres = np.zeros(len(self.columns))
        self._units = np.ones(len(self.columns))
        self._truth = np.zeros((len(self.columns) // LANES, len(rows), LANES), np.float32)
        self.is_excess = np.isin(range(len(self.columns)), link.numeric_count + np.arange(len(drowned)))
        self._read(training, rows, labels, dict(zip(drowned.tolist(), ordinary.T, strict=True)))

    def _read(
        self, training: Training, rows: np.ndarray, labels: sparse.csc_array, winsorised: dict[int, np.ndarray]
    ) -> None:
        weights = training.weights[rows]
        dense = training.outputs.dense
        for block, padded in enumerate(self.columns.reshape(-1, LANES)):
            columns = padded[padded != NONE]
            places = block * LANES + np.arange(len(columns))
            is_dense = columns[0] < dense.shape[1]
            values = dense[np.ix_(rows, columns)] if is_dense else labels[:, columns - dense.shape[1]].toarray()
            varies = np.fmax.reduce(values) > np.fmin.reduce(values)
            variances = weighted_variances(values, weights) * varies
            importances = (training.error_weights[columns] * variances).clip(1 / IMPORTANCE_RANGE, IMPORTANCE_RANGE)
            self.importances[places] = importances * (variances > 0)
            for lane in np.flatnonzero(np.isin(columns, list(winsorised))):
                ordinary = winsorised[columns[lane]]
                values[:, lane] = values[:, lane] - ordinary if self.is_excess[places[lane]] else ordinary
                variances[lane] = weighted_variances(values[:, [lane]], weights)[0]
            means = weighted_means(values, weights) * ~self.is_excess[places]
            if block < self.numeric_blocks:
                self._centres[places] = means
                self._units[places] = np.sqrt(variances)
                values = (values - means) / np.where(variances > 0, self._units[places], 1)
            else:
                self.rarer_shares[places] = np.minimum(means, 1 - means)
            self._truth[block, :, : len(columns)] = values

    def untested_by(self, folds: Sequence[Fold]) -> np.ndarray:
        """Marks those that vary, but have values on both sides of none of these folds of the rows."""
        is_tested = np.zeros((len(self._truth), LANES), bool)
        for block, truth in enumerate(self._truth):
            is_known = ~np.isnan(truth)
            if is_known.all():
                is_tested[block] = True
                continue
            for fold in folds:
                is_tested[block] |= is_known[fold.train].any(axis=0) & is_known[fold.test].any(axis=0)
        return ~is_tested.ravel() & (self.importances > 0)

    def start(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best constant on these rows, as a number or as log odds; and the residuals that it leaves."""
        base = np.zeros((len(self._truth), LANES))
        residuals = aligned_zeros(self._truth.shape, np.float32)
        for block, truth in enumerate(self._truth):
            means = weighted_means(truth, weights) * ~self.is_excess.reshape(-1, LANES)[block]
            base[block] = means
            if block >= self.numeric_blocks:
                known = np.einsum("i,ij->j", weights, ~np.isnan(truth))
                means = (means * known + PRIOR_ROWS) / (known + 2 * PRIOR_ROWS)
                base[block] = np.log(means / (1 - means))
            np.subtract(truth, means.astype(np.float32), out=residuals[block])
        return base.ravel(), residuals

    @cached_property
    def to_columns(self) -> sparse.csr_array:
        """(places, columns of the scores): it restores the units, and mirrors the first of two levels."""
        places = np.flatnonzero(self.columns != NONE)
        seconds = np.flatnonzero(np.isin(self.columns, self._mirrored + 1))
        factors = np.append(self._units[places], -np.ones(len(seconds)))
        cells = np.append(places, seconds), np.append(self.columns[places], self._mirrored)
        return sparse.csr_array((factors, cells), (len(self.columns), self._width))

    def in_columns(self, sums: np.ndarray) -> np.ndarray:
        is_used = self.columns != NONE
        return sums @ self.to_columns + np.bincount(self.columns[is_used], self._centres[is_used], self._width)


def _padded(columns: np.ndarray) -> np.ndarray:
    return np.append(columns, np.full(-len(columns) % LANES, NONE))
