"""Single trees, beam search, rules and series. Those without a working peer are set against a stated baseline."""

from functools import partial

from dtaidistance import dtw
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from benchmarks.data import as_matrix, split
from benchmarks.measure import THREADS, Case
from smrf_cli import PCT, BeamRegressor, PCTForestRegressor, PCTRegressor, RuleRegressor
from smrf_cli.data.generators.tables import generate_table


def tree():
    data = split("narrow")
    X = data.matrix
    Y = data.y.numbers / data.y.numbers.std(axis=0)
    return Case(
        "scikit-learn",
        lambda: PCTRegressor(f_test=1).fit(X, Y),
        lambda: DecisionTreeRegressor(min_samples_leaf=2).fit(X, Y),
    )


def sized_tree(name):
    data = split(name)
    levels = [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]
    return Case(
        "ours, with a tuned F-test",
        lambda: PCT(random_state=0, n_jobs=THREADS).fit(data.X, data.y),
        lambda: PCT(f_test=levels, random_state=0, n_jobs=THREADS).fit(data.X, data.y),
        lambda model: f"{model.statistics()['nodes']:,} nodes",
    )


def beam():
    data = split("wq")
    X = data.matrix
    Y = data.y.numbers / data.y.numbers.std(axis=0)

    def one_fit_for_each_test():
        """The same number of searches as 7 rounds of 10 trees: two new leaves a tree, a quarter of the rows in each."""
        for leaf in range(7 * 10 * 2):
            for feature in range(X.shape[1]):
                DecisionTreeRegressor(max_depth=1).fit(X[leaf % 4 :: 4, [feature]], Y[leaf % 4 :: 4])

    return Case(
        "a scikit-learn stump for each test",
        lambda: BeamRegressor(max_nodes=15, alpha=0.002).fit(X, Y),
        one_fit_for_each_test,
    )


def rules():
    data = split("wq")
    X = data.matrix
    Y = data.y.numbers
    return Case(
        "our random forest",
        lambda: RuleRegressor(n_jobs=THREADS, random_state=0).fit(X, Y),
        lambda: PCTForestRegressor(n_jobs=THREADS, random_state=0).fit(X, Y),
        lambda model: data.quality(model.predict(as_matrix(data.test_X))),
    )


def series(count=2000, length=50):
    features = 10
    rows = generate_table("series", count, features, 1, length, 0.5, 0).rows
    X = rows.iloc[:, :features]
    Y = rows.iloc[:, features:].to_numpy().copy(order="C")
    window = length // 2 + 1  # our band allows a shift of half the length, and a window one less than its size

    def distances_alone():
        with threadpool_limits(THREADS, "openmp"):
            return dtw.distance_matrix_fast(Y, window=window, compact=True, parallel=True)

    return Case(
        "dtaidistance, distances alone", lambda: PCTRegressor(distance="dtw", n_jobs=THREADS).fit(X, Y), distances_alone
    )


CASES = {
    "fit tree, narrow": tree,
    "fit beam of 10 to 15 nodes, wq": beam,
    "fit rules, wq": rules,
    "fit DTW tree, 2,000 series of 50": series,
}
CASES |= {
    f"choose a tree's size, {name}": partial(sized_tree, name)
    for name in ("wq", "oes10", "narrow", "wide", "tall", "bibtex", "cellcycle_go")
}
