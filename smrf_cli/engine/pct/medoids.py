"""Trees for targets known only by their distances.

A node's impurity, sum over pairs of w_i w_j d(i, j) / W, is the sum of squares of any points whose squared
distances are d. Classical scaling finds such points, with negative channels where d is not Euclidean.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Channels, Outputs
from smrf_cli.engine.pct.kernels.medoids import find_medoids
from smrf_cli.engine.pct.training import make_channels, make_outputs

# These bound the cost. How their values were found is not recorded.
EXACT_ROWS = 128  # up to which every direction is kept
KEPT_DIRECTIONS = 64  # beyond that; each row's remainder counts as a direction of its own
SUBSPACE_STEPS = 3

LEAST_EIGENVALUE = 1e-9  # as a share of the greatest, below which it is rounding


def embed(distances: np.ndarray, weights: np.ndarray) -> tuple[Channels, Outputs]:
    """The channels, and their positive part as outputs, on which errors can be measured.

    Where not all directions are kept, the rows' weights decide which are.
    """
    usable = weights > 0
    places = np.maximum(np.cumsum(usable) - 1, 0)  # the other rows weigh nothing, so any point will do
    distances = distances if usable.all() else distances[np.ix_(usable, usable)]
    count = len(distances)
    means = distances.mean(axis=1)
    gram = distances - means
    gram -= (means - means.mean())[:, None]
    gram *= -0.5 / (means.mean() or 1.0)
    squared_lengths = gram.diagonal().copy()
    exact = count <= EXACT_ROWS
    roots = np.ones(count) if exact else np.sqrt(weights[usable], dtype=np.float64)
    gram *= roots
    gram *= roots[:, None]
    basis = np.eye(count) if exact else _leading_subspace(gram)
    eigenvalues, vectors = np.linalg.eigh(basis.T @ gram @ basis)
    kept = np.flatnonzero(np.abs(eigenvalues) > LEAST_EIGENVALUE * np.abs(eigenvalues).max())[::-1]
    signs = np.sign(eigenvalues[kept])
    points = basis @ vectors[:, kept] * np.sqrt(np.abs(eigenvalues[kept]))
    points /= roots[:, None]
    # Equal targets get equal points, to the bit, so that a node of them counts as pure.
    twins = (distances == 0).argmax(axis=1)
    points = points[twins]

    outputs = make_outputs(points[places][:, signs > 0])
    channels = make_channels(points[places], outputs, np.zeros(0), int((signs < 0).sum()))
    if exact:
        return channels, outputs
    remainders = squared_lengths - points**2 @ signs
    remainders[np.bincount(twins)[twins] > 1] = 0  # twins share their direction, so it is no row's alone
    return channels._replace(remainders=remainders[places]), outputs


def _leading_subspace(gram: np.ndarray) -> np.ndarray:
    """An orthonormal basis, by subspace iteration."""
    basis = np.random.default_rng(0).normal(size=(len(gram), KEPT_DIRECTIONS))
    for _ in range(SUBSPACE_STEPS):
        basis = np.linalg.qr(gram @ basis)[0]
    return basis


def leaf_medoids(tree: Grown, distances: np.ndarray) -> Outputs:
    """Each leaf's medoid, as its row's number."""
    extents = tree.extents[tree.leaf_nodes()]
    medoids = np.empty(tree.leaf_count, np.int64)
    starts = extents["start"].astype(np.int64)
    ends = extents["end"].astype(np.int64)
    find_medoids(distances, tree.rows.astype(np.int64), starts, ends, tree.weights, medoids)
    return make_outputs(medoids[:, None])


def with_medoids(distances: np.ndarray, tree: Grown) -> Forest:
    return Forest.of(tree, leaf_medoids(tree, distances), 1)


@dataclass(eq=False)
class MedoidForest(Forest):
    """Predicts a training row's number: the medoid of its trees' medoids."""

    averages: ClassVar[bool] = False

    measure: Callable[[], np.ndarray]  # the distances between training rows, asked for when first needed

    @cached_property
    def _distances(self) -> np.ndarray:
        return self.measure()

    def combine(self, reached: np.ndarray, out: np.ndarray) -> None:
        votes = self.leaves.dense[reached.T[reached.T >= 0], 0].astype(np.int64)
        counts = (reached >= 0).sum(axis=0)
        if len(reached) > 1:
            ends = np.cumsum(counts)
            medoids = np.empty(len(out), np.int64)
            find_medoids(self._distances, votes, ends - counts, ends, np.ones(len(self._distances)), medoids)
            votes = medoids[counts > 0]
        out[:, 0] = np.nan
        out[counts > 0, 0] = votes
