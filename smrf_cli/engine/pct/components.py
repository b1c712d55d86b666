"""The principal components of a matrix that may be too large to decompose whole."""

from typing import Any

import numpy as np

POWER_ITERATIONS = 2  # how the value was found is not recorded
OVERSAMPLING = 10  # spare directions: scikit-learn's default


def principal_scores(matrix: Any, count: int) -> np.ndarray:
    """U S of the first `count` singular triples, by a randomised SVD (Halko, Martinsson and Tropp, 2011).

    The matrix is dense, sparse or a linear operator.
    """
    sketch = matrix @ np.random.default_rng(0).normal(size=(matrix.shape[1], count + OVERSAMPLING))
    for _ in range(POWER_ITERATIONS):
        sketch = matrix @ (matrix.T @ sketch)
    basis = np.linalg.qr(sketch)[0]
    left, sizes, _ = np.linalg.svd((matrix.T @ basis).T, full_matrices=False)
    return basis @ (left * sizes)[:, :count]
