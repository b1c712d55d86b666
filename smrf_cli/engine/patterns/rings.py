"""Rings of linked objects. The links' directions are passed over."""

import numpy as np
from scipy import sparse

from smrf_cli.engine.patterns.kernels.rings import smallest_rings


def undirected(sources: np.ndarray, targets: np.ndarray, count: int) -> sparse.csr_array:
    """Which of `count` objects are linked to which others."""
    apart = sources != targets
    forwards = sparse.csr_array((np.ones(apart.sum(), bool), (sources[apart], targets[apart])), (count, count))
    return forwards + forwards.T


def ring_sizes(sources: np.ndarray, targets: np.ndarray, count: int) -> np.ndarray:
    """Of the smallest ring through each object, or 0."""
    linked = undirected(sources, targets, count)
    sizes = np.empty(count, np.int64)
    smallest_rings(linked.indptr.astype(np.int64), linked.indices.astype(np.int64), np.full((4, count), -1), sizes)
    return sizes
