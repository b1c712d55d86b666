"""The embedding of distances, against the distances themselves."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from smrf_cli.engine.pct.grower import Grower
from smrf_cli.engine.pct.kernels.layout import LEAF, Limits
from smrf_cli.engine.pct.medoids import EXACT_ROWS, embed
from smrf_cli.engine.pct.ranks import rank_features
from smrf_cli.engine.threads import Threads


def test_the_embedding_keeps_the_directions_of_the_heavy_rows():
    points = np.random.default_rng(0).normal(size=(200, 150))
    distances, weights = cdist(points, points, "sqeuclidean"), np.where(np.arange(200) % 5, 1e-4, 5)
    heavy = embed(distances, weights)[0].dense[::5]
    expected = distances[::5, ::5] / distances.mean()
    np.testing.assert_allclose(cdist(heavy, heavy, "sqeuclidean"), expected, atol=0.01)


def test_many_rows_keep_their_distances_where_few_directions_hold_them():
    """The second term makes the distances non-Euclidean, which takes negative channels."""
    random = np.random.default_rng(0)
    points = random.normal(size=(EXACT_ROWS + 72, 13))
    distances = cdist(points[:, :10], points[:, :10], "sqeuclidean")
    distances -= 0.01 * cdist(points[:, 10:], points[:, 10:], "sqeuclidean")
    channels, _ = embed(distances, random.uniform(0.5, 2, len(points)))
    assert channels.negatives == 3
    positive, negative = np.split(channels.dense, [-3], axis=1)
    found = cdist(positive, positive, "sqeuclidean") - cdist(negative, negative, "sqeuclidean")
    np.testing.assert_allclose(found, distances / distances.mean(), atol=1e-8)
    np.testing.assert_allclose(channels.remainders, 0, atol=1e-8)


def test_many_rows_give_each_node_the_impurity_of_its_pairs():
    """These distances need every direction, so without the remainders small nodes would seem far too pure."""
    random = np.random.default_rng(0)
    points = random.normal(size=(300, 5))
    distances = cdist(points, points) + 2 * (1 - np.eye(300))
    weights = random.uniform(0.5, 2, 300)
    channels, _ = embed(distances, weights)
    ranks = rank_features(points, np.zeros(5, bool), Threads())
    tree = Grower(ranks, channels, Limits(5, 5.0, 100, 0.0, False)).grow(weights)
    inner = np.flatnonzero(tree.nodes["feature"] != LEAF)
    assert len(inner) > 20
    for node in inner:
        rows = tree.rows_of(node)
        impurity = weights[rows] @ distances[np.ix_(rows, rows)] @ weights[rows] / (2 * weights[rows].sum())
        assert tree.extents["squares"][node] == pytest.approx(impurity / distances.mean(), rel=0.05)
