"""What linear and kernel ridge regressions predict for the targets, as features or evidence for another model."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from sklearn.utils.extmath import randomized_svd

from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.training import Training, sparse_part

MOST_ROWS, TUNING_ROWS = 5000, 600  # the kernel's cost is cubic in these
MOST_INPUTS, MOST_LEVELS = 1000, 12
COMPONENTS, KEPT_COMPONENTS, OWN_COLUMNS = 64, 24, 100
PENALTIES = 10.0 ** np.arange(-4, 2.5, 0.5)
KERNELS = [(0.1, 1), (0.5, 1), (2, 1), (5, 1), (2, 0.5)]  # exp(-a (d^2 / its mean)^b)
CLIP = 4  # standard deviations, beyond which an input says no more to the kernel


class Projection(NamedTuple):
    """Its features are the linear model's, which start with the widest outputs in order, then the kernel's."""

    columns: np.ndarray  # int64 (inputs,): the feature behind each input
    scaling: np.ndarray  # (3, inputs): the level that it marks or NaN, its mean, and 1 over its spread
    linear: np.ndarray  # (inputs, features)
    centres: np.ndarray  # (rows, inputs)
    kernel: np.ndarray  # (2,)
    dual: np.ndarray  # (rows, features)

    def apply(self, values: Matrix) -> np.ndarray:
        blocks = []
        for first in range(0, values.shape[0], 512):
            inputs = _standardise(dense_rows(values, slice(first, first + 512)), self.columns, self.scaling)
            similarities = _kernel(_squared_distances(inputs.clip(-CLIP, CLIP), self.centres), *self.kernel)
            blocks.append(np.hstack([inputs @ self.linear, similarities @ self.dual]))
        return np.concatenate(blocks)


def fit_projection(training: Training, random: np.random.Generator) -> tuple[Projection, np.ndarray]:
    """The projection, fitted to rows of positive weight, and every row's features.

    A row that took part gets its leave-one-out prediction. Its fitted value would hold its own target, and
    trees would learn to trust the feature more than any new row deserves.
    """
    rows = random.permutation(np.flatnonzero(training.weights))[:MOST_ROWS]
    columns, scaling = _choose_inputs(training, rows)
    inputs = _standardise(_columns_of(training.values[rows], columns), np.arange(len(columns)), scaling)
    own, components = _targets(training, rows)
    targets = np.hstack([own, components])

    linear, left_out = _ridge(inputs, targets)
    centres = inputs.clip(-CLIP, CLIP)
    kernel, dual, kernel_left_out = _kernel_ridge(centres, targets, own.shape[1])
    mixes = [_mix(each, own.shape[1]) for each in (left_out, kernel_left_out)]
    projection = Projection(columns, scaling, linear @ mixes[0], centres, kernel, dual @ mixes[1])
    left_out = np.hstack([left_out @ mixes[0], kernel_left_out @ mixes[1]])
    return projection, _all_features(projection, training.values, rows, left_out)


def fit_kernel(values: np.ndarray, targets: np.ndarray, rows: np.ndarray) -> tuple[Projection, np.ndarray]:
    """Kernel ridge alone, from numbers without gaps to centred targets, and every row's held-out prediction."""
    columns, spreads = np.arange(values.shape[1]), values.std(axis=0)
    factors = np.divide(1, spreads, out=np.zeros(len(columns)), where=spreads > 1e-9)
    scaling = np.array([np.full(len(columns), np.nan), values.mean(axis=0), factors])
    centres = _standardise(values[rows], columns, scaling).clip(-CLIP, CLIP)
    kernel, dual, left_out = _kernel_ridge(centres, targets[rows], 0)
    projection = Projection(columns, scaling, np.zeros((len(columns), 0)), centres, kernel, dual)
    return projection, _all_features(projection, values, rows, left_out)


def _all_features(projection: Projection, values: Matrix, rows: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    features = np.empty((values.shape[0], left_out.shape[1]))
    features[rows] = left_out
    if len(others := np.setdiff1d(np.arange(len(features)), rows)):
        features[others] = projection.apply(values[others])
    return features


def _columns_of(values: Matrix, columns: np.ndarray) -> np.ndarray:
    return dense_rows(values[:, columns], slice(None))


def _choose_inputs(training: Training, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fullest columns, with one input for each of a nominal feature's commonest levels."""
    values = training.values[rows]
    fullest = np.sort(np.argsort(-np.asarray((values != 0).sum(axis=0)), kind="stable")[:MOST_INPUTS])
    inputs = []
    for column, cells in zip(fullest, _columns_of(values, fullest).T, strict=True):
        known = cells[~np.isnan(cells)]
        levels, counts = np.unique(known, return_counts=True)
        if training.ranks.nominal[column]:
            inputs += [(column, levels[at], counts[at] / len(known), 2) for at in np.argsort(-counts)[:MOST_LEVELS]]
        elif len(levels) > 1:  # scaled by its deviation, a rare flag would drown all else
            inputs.append((column, np.nan, known.mean(), 2 / np.ptp(levels) if len(levels) == 2 else 1 / known.std()))
    table = np.array(inputs or [(0, np.nan, 0, 0)], float).T
    return table[0].astype(np.int64), table[1:]


def _standardise(values: np.ndarray, columns: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    levels, means, factors = scaling
    cells = values[:, columns]
    return np.where(np.isnan(cells), 0, (np.where(np.isnan(levels), cells, cells == levels) - means) * factors)


def _targets(training: Training, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The widest weighted and centred outputs, and the principal components of all."""
    dense = sparse.csr_array(np.nan_to_num(training.outputs.dense[rows] - training.means))
    labels = sparse_part(training.outputs, training.width)[rows]
    outputs = (sparse.hstack([dense, labels]) * np.sqrt(training.error_weights)).tocsc()
    widest = np.sort(np.argsort(outputs.mean(axis=0) ** 2 - outputs.power(2).mean(axis=0), kind="stable")[:OWN_COLUMNS])
    own = components = outputs[:, widest].toarray()
    if training.width > OWN_COLUMNS:
        left, sizes, _ = randomized_svd(outputs, COMPONENTS, n_iter=2, random_state=0)
        components = left * sizes
    return own - own.mean(axis=0), components - components.mean(axis=0)


def _mix(predictions: np.ndarray, own: int) -> np.ndarray:
    """Keeps the own columns, and of the components the directions that are best predicted."""
    directions = np.linalg.svd(predictions[:, own:], full_matrices=False)[2][:KEPT_COMPONENTS].T
    mix = np.eye(predictions.shape[1], own + directions.shape[1])
    mix[own:, own:] = directions
    return mix


def _best_penalty(vectors: np.ndarray, eigenvalues: np.ndarray, targets: np.ndarray) -> tuple[float, float, np.ndarray]:
    """Ridge's least leave-one-out error on a Gram matrix with this spectrum, its penalty, and those residuals."""
    coordinates, squares, options = vectors.T @ targets, vectors**2, []
    for penalty in PENALTIES:
        kept = eigenvalues / (eigenvalues + penalty)
        residuals = (targets - vectors @ (kept[:, None] * coordinates)) / np.maximum(1 - squares @ kept, 1e-9)[:, None]
        options.append((float((residuals**2).sum()), penalty, residuals))
    return min(options, key=lambda option: option[0])


def _ridge(inputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients, and leave-one-out predictions."""
    unit = 2 * inputs.var(axis=0).sum() or 1.0
    eigenvalues, axes = np.linalg.eigh(inputs.T @ inputs / unit)
    used = eigenvalues > 1e-9 * eigenvalues.max()
    eigenvalues, axes = eigenvalues[used], axes[:, used]
    vectors = inputs @ axes / np.sqrt(eigenvalues * unit)
    # The intercept is one more direction, which is never shrunk.
    basis = np.hstack([vectors, np.full((len(inputs), 1), len(inputs) ** -0.5)])
    _, penalty, residuals = _best_penalty(basis, np.append(eigenvalues, 1e30), targets)
    gains = np.sqrt(eigenvalues / unit) / (eigenvalues + penalty)
    return axes @ (gains[:, None] * (vectors.T @ targets)), targets - residuals


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = first @ (-2 * second.T)
    distances += (first**2).sum(axis=1)[:, None]
    distances += (second**2).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def _kernel(distances: np.ndarray, rate: float, exponent: float) -> np.ndarray:
    """Overwrites the distances."""
    if exponent != 1:
        np.sqrt(distances, out=distances)
    distances *= -rate
    return np.exp(distances, out=distances)


def _kernel_ridge(centres: np.ndarray, targets: np.ndarray, own: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kernel that does best on a sample, dual coefficients, and leave-one-out predictions."""
    distances = _squared_distances(centres, centres)
    mean, sample, options = distances.mean() or 1.0, slice(TUNING_ROWS), []
    for rate, exponent in KERNELS:
        kernel = rate / mean**exponent, exponent
        eigenvalues, vectors = np.linalg.eigh(_kernel(distances[sample, sample].copy(), *kernel))
        options.append((*_best_penalty(vectors, np.maximum(eigenvalues, 0), targets[sample, own:])[:2], kernel))
    _, penalty, kernel = min(options)
    gram = _kernel(distances, *kernel)
    gram[np.diag_indices_from(gram)] += penalty
    # With gram = L L^T and R the inverse of L, gram's inverse is R^T R.
    root = lapack.dtrtri(np.linalg.cholesky(gram).T, overwrite_c=True)[0].T
    dual = root.T @ (root @ targets)
    return np.array(kernel), dual, targets - dual / np.einsum("ij,ij->j", root, root)[:, None]
