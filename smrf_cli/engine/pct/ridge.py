"""Weighted linear and kernel ridge regression, with the residuals that leaving out each group would give.

For a hat matrix H and fitted residuals e, a group g that is left out has the residuals r = (I - H[g, g])^-1 e[g].
The fit without it is the whole fit less that of the targets r on g and 0 elsewhere. So neither needs a new fit.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.groups import members

# How these three were found is not recorded, so they may owe something to the public sets.
TUNING_ROWS = 600  # the cost of trying a kernel is cubic in these
PENALTIES = 10.0 ** np.arange(-4, 2.5, 0.5)
KERNELS = [(0.1, 1), (0.5, 1), (2, 1), (5, 1), (2, 0.5)]  # exp(-a (d^2 / its mean)^b)

# Guards against rounding; the origin of their values is not recorded.
LEAST_VARIANCE = 1e-9  # along an axis of the inputs, as a share of the greatest
LEAST_SLACK = 1e-9  # of 1 - H, which rounding could take to 0


class Sample(NamedTuple):
    """The rows of a fit, in random order."""

    inputs: np.ndarray  # (rows, inputs), with a weighted mean of 0
    targets: np.ndarray  # (rows, targets), likewise
    weights: np.ndarray  # with a mean of 1
    groups: np.ndarray | None  # None where rows are left out one by one


class Ridge(NamedTuple):
    coefficients: np.ndarray  # (inputs, targets); of a kernel, (rows, targets)
    left_out: np.ndarray  # (rows, targets): each row's prediction by the fit without its group
    # From a group's rows, what the coefficients and the intercepts lose when it is left out.
    influence: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Penalty(NamedTuple):
    error: float
    penalty: float
    residuals: np.ndarray


def linear_ridge(sample: Sample) -> Ridge:
    roots = np.sqrt(sample.weights)[:, None]
    inputs = roots * sample.inputs
    targets = roots * sample.targets
    unit = 2 * (inputs**2).mean(axis=0).sum() or 1.0
    eigenvalues, axes = np.linalg.eigh(inputs.T @ inputs / unit)
    used = eigenvalues > LEAST_VARIANCE * eigenvalues.max()
    eigenvalues = eigenvalues[used]
    axes = axes[:, used]
    vectors = inputs @ axes / np.sqrt(eigenvalues * unit)
    # The intercept is one more direction, which is never shrunk.
    basis = np.hstack([vectors, roots * len(inputs) ** -0.5])
    best = _best_penalty(basis, np.append(eigenvalues, 1e30), targets, sample.groups)
    gains = np.sqrt(eigenvalues / unit) / (eigenvalues + best.penalty)

    def fit(rows: np.ndarray | slice, weighted_targets: np.ndarray) -> np.ndarray:
        return axes @ (gains[:, None] * (vectors[rows].T @ weighted_targets))

    def influence(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        residuals = best.residuals[rows]
        return fit(rows, residuals), roots[rows, 0] @ residuals / len(roots)

    return Ridge(fit(slice(None), targets), sample.targets - best.residuals / roots, influence)


def kernel_ridge(sample: Sample, first_judged: int = 0) -> tuple[np.ndarray, Ridge]:
    """The kernel that does best on some of the rows, for the targets from `first_judged` on, and its fit."""
    distances = squared_distances(sample.inputs, sample.inputs)
    penalty, kernel = best_kernel(distances, sample._replace(targets=sample.targets[:, first_judged:]))
    return np.array(kernel), gram_ridge(similarities(distances, *kernel), penalty, sample)


def gram_ridge(gram: np.ndarray, penalty: float, sample: Sample) -> Ridge:
    """It overwrites the Gram matrix."""
    from scipy.linalg import lapack  # slow to import, and only this fit needs it

    gram[np.diag_indices_from(gram)] += penalty / sample.weights
    # With gram = L L^T and R the inverse of L, gram's inverse is R^T R. Then r = (R^T R)[g, g]^-1 dual[g].
    root = lapack.dtrtri(np.linalg.cholesky(gram).T, overwrite_c=True)[0].T
    dual = root.T @ (root @ sample.targets)
    if sample.groups is None:
        residuals = dual / np.einsum("ij,ij->j", root, root)[:, None]
    else:
        residuals = np.empty_like(dual)
        for rows in members(sample.groups):
            columns = root[:, rows]
            residuals[rows] = np.linalg.solve(columns.T @ columns, dual[rows])

    def influence(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return root.T @ (root[:, rows] @ residuals[rows]), np.zeros(dual.shape[1])

    return Ridge(dual, sample.targets - residuals, influence)


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = first @ (-2 * second.T)
    distances += (first**2).sum(axis=1)[:, None]
    distances += (second**2).sum(axis=1)
    return np.maximum(distances, 0, out=distances)


def similarities(distances: np.ndarray, rate: float, exponent: float) -> np.ndarray:
    """The kernel's values, which overwrite the squared distances."""
    if exponent != 1:
        np.sqrt(distances, out=distances)
    distances *= -rate
    return np.exp(distances, out=distances)


def best_kernel(distances: np.ndarray, sample: Sample) -> tuple[float, tuple[float, float]]:
    """Its penalty, and its rate and exponent."""
    mean = distances.mean() or 1.0
    options = []
    for rate, exponent in KERNELS:
        kernel = rate / mean**exponent, exponent
        best = tuned_penalty(similarities(distances[:TUNING_ROWS, :TUNING_ROWS].copy(), *kernel), sample)
        options.append((best.error, best.penalty, kernel))
    _, penalty, kernel = min(options)
    return penalty, kernel


def tuned_penalty(gram: np.ndarray, sample: Sample) -> Penalty:
    """The best on the first rows."""
    some = slice(TUNING_ROWS)
    roots = np.sqrt(sample.weights[some])[:, None]
    groups = None if sample.groups is None else sample.groups[some]
    eigenvalues, vectors = np.linalg.eigh(roots * gram[some, some] * roots.T)
    return _best_penalty(vectors, np.maximum(eigenvalues, 0), roots * sample.targets[some], groups)


def _best_penalty(
    vectors: np.ndarray, eigenvalues: np.ndarray, targets: np.ndarray, groups: np.ndarray | None
) -> Penalty:
    """The one with the least left-out error, on a Gram matrix with this spectrum."""
    coordinates = vectors.T @ targets
    squares = vectors**2
    blocks = [] if groups is None else members(groups)

    def attempt(penalty: float) -> Penalty:
        kept = eigenvalues / (eigenvalues + penalty)
        residuals = targets - vectors @ (kept[:, None] * coordinates)
        if groups is None:
            residuals /= np.maximum(1 - squares @ kept, LEAST_SLACK)[:, None]
        for rows in blocks:
            residuals[rows] = _leave_out(vectors[rows] * np.sqrt(kept), residuals[rows])
        return Penalty(float((residuals**2).sum()), penalty, residuals)

    return min(map(attempt, PENALTIES), key=lambda each: each.error)


def _leave_out(factor: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(I - F F^T)^-1 e. For more rows than directions, by Woodbury's identity: e + F (I - F^T F)^-1 F^T e."""
    rows, directions = factor.shape
    if rows <= directions:
        return np.linalg.solve((1 + LEAST_SLACK) * np.eye(rows) - factor @ factor.T, residuals)
    inner = (1 + LEAST_SLACK) * np.eye(directions) - factor.T @ factor
    return residuals + factor @ np.linalg.solve(inner, factor.T @ residuals)
