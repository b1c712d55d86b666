"""The features and the targets as a few dense columns each, so that a split's cost does not grow with their number."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from smrf_cli.engine.pct.components import principal_scores
from smrf_cli.engine.pct.kernels.layout import Channels
from smrf_cli.engine.pct.outliers import Fences
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.training import label_matrix, weighted_variances

FEATURE_DIRECTIONS = 16
TARGET_DIRECTIONS = 32
CONSTANT = 1e-14  # a variance below this share of the mean square is rounding


class Columns(NamedTuple):
    values: np.ndarray  # (rows, columns), with NaN for gaps
    variance: float  # in total, before any direction was dropped


def feature_columns(values: Matrix, nominal: np.ndarray, weights: np.ndarray) -> Columns:
    """Each numeric feature counts by its variance, and each nominal one by its Gini index. A gap counts as the mean."""
    numbers = values[:, np.flatnonzero(~nominal)]
    codes = values[:, np.flatnonzero(nominal)]
    codes = codes if isinstance(codes, np.ndarray) else codes.toarray()
    blocks = [_standardised(numbers, weights), *(_indicators(column, weights) for column in codes.T)]
    if len(blocks) == 1:
        return _principal(blocks[0], weights, FEATURE_DIRECTIONS)
    return _principal(
        sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr"), weights, FEATURE_DIRECTIONS
    )


def target_columns(channels: Channels, rows: np.ndarray, weights: np.ndarray) -> Columns:
    """Of these rows, which have these weights. Up to `TARGET_DIRECTIONS` columns stay as they are, gaps and all."""
    dense = channels.dense[rows, : channels.dense.shape[1] - channels.negatives]
    labels = sparse.csr_array(label_matrix(channels)[rows] * np.sqrt(channels.label_weights))
    if dense.shape[1] + labels.shape[1] <= TARGET_DIRECTIONS:
        values = np.hstack([dense, labels.toarray()])
        return Columns(values, float(weighted_variances(values, weights).sum()))
    filled = _filled(dense, weights)
    return _principal(
        sparse.hstack([filled, labels], format="csr") if labels.shape[1] else filled, weights, TARGET_DIRECTIONS
    )


def _standardised(values: Matrix, weights: np.ndarray) -> Matrix:
    if isinstance(values, np.ndarray):  # an outlier would hold all of its feature's variance
        values = Fences.around(values).winsorise(values)
    filled = _filled(values, weights)
    variances = _variances(filled, weights)
    scaled = filled * np.divide(1, np.sqrt(variances), out=np.zeros(len(variances)), where=variances > 0)
    return scaled if isinstance(scaled, np.ndarray) else sparse.csr_array(scaled)


def _indicators(codes: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """A column for each level, with a total variance of 1. Gaps are one more level."""
    _, levels = np.unique(codes, return_inverse=True)
    shares = np.bincount(levels, weights) / weights.sum()
    scale = 1 / np.sqrt(shares @ (1 - shares)) if len(shares) > 1 else 0.0
    return sparse.csr_array((np.full(len(codes), scale), (np.arange(len(codes)), levels)))


def _filled(values: Matrix, weights: np.ndarray) -> Matrix:
    """With each column's mean in its gaps."""
    gaps = values != values  # NaN, in a dense or a sparse array
    filled = values.copy()
    rows, columns = gaps.nonzero()
    if len(rows):
        filled[rows, columns] = 0
        known = weights.sum() - weights @ gaps
        filled[rows, columns] = np.divide(weights @ filled, known, out=np.zeros(len(known)), where=known > 0)[columns]
    return filled


def _variances(values: Matrix, weights: np.ndarray) -> np.ndarray:
    shares = weights / weights.sum()
    squares = shares @ values**2
    if isinstance(values, np.ndarray):
        variances = weighted_variances(values, weights)
        return np.where(variances > CONSTANT**2 * squares, variances, 0)
    variances = squares - (shares @ values) ** 2
    return np.where(variances > CONSTANT * squares, variances, 0)


def _principal(values: Matrix, weights: np.ndarray, count: int) -> Columns:
    """Of a matrix without gaps. A sparse one is centred only in products, and so stays sparse."""
    from scipy.sparse.linalg import aslinearoperator  # slow to import

    variance = float(_variances(values, weights).sum())
    means = weights @ values / weights.sum()
    roots = np.sqrt(weights)[:, None]
    if isinstance(values, np.ndarray):
        centred = (values - means) * roots
    else:
        centred = aslinearoperator(sparse.csr_array(values * roots)) - aslinearoperator(roots) @ aslinearoperator(
            means[None]
        )
    return Columns(principal_scores(centred, count) / roots, variance)
