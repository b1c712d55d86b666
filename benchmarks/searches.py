"""Single trees, beam search and series. The last two have no working peer, and are set against stated baselines."""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from benchmarks.data import split
from benchmarks.measure import THREADS, Case
from smrf_cli import BeamRegressor, PCTRegressor
from smrf_cli.data.generators.tables import generate_table


def tree():
    data = split("narrow")
    X, Y = data.X.values, data.y.numbers / data.y.numbers.std(axis=0)
    return Case(
        "scikit-learn",
        lambda: PCTRegressor(f_test=1).fit(X, Y),
        lambda: DecisionTreeRegressor(min_samples_leaf=2).fit(X, Y),
    )


def beam():
    data = split("wq")
    X, Y = data.X.values, data.y.numbers / data.y.numbers.std(axis=0)

    def one_fit_for_each_test():
        """The same number of searches as 7 rounds of 10 trees: two new leaves a tree, a quarter of the rows in each."""
        for leaf in range(7 * 10 * 2):
            for feature in range(X.shape[1]):
                DecisionTreeRegressor(max_depth=1).fit(X[leaf % 4 :: 4, [feature]], Y[leaf % 4 :: 4])

    return Case(
        "a scikit-learn stump for each test", lambda: BeamRegressor(max_nodes=15).fit(X, Y), one_fit_for_each_test
    )


def series():
    rows = generate_table("series", 2000, 10, 1, 50, 0.5, 0).rows
    X, Y = rows.iloc[:, :10], rows.iloc[:, 10:].to_numpy()

    def warp_with_numpy():
        """The distances alone, vectorised over pairs, within the same band."""
        for row in range(0, len(Y), 50):
            costs = np.full((51, 50, len(Y) - row), np.inf, np.float32)
            costs[0] = 0
            for i in range(50):
                diagonal, costs[0] = costs[0].copy(), np.inf
                for j in range(max(i - 25, 0), min(i + 26, 50)):
                    step = np.abs(Y[row : row + 50, i, None] - Y[row:, j])
                    best = np.minimum(np.minimum(costs[j], costs[j + 1]), diagonal + step)
                    diagonal, costs[j + 1] = costs[j + 1].copy(), best + step

    return Case(
        "DTW distances alone in numpy", lambda: PCTRegressor(distance="dtw", n_jobs=THREADS).fit(X, Y), warp_with_numpy
    )


CASES = {"fit tree, narrow": tree, "fit beam of 10 to 15 nodes, wq": beam, "fit DTW tree, 2,000 series of 50": series}
