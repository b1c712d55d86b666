"""Prediction intervals against quantile-forest's. `python -m benchmarks.intervals` compares their quality."""

from functools import partial

import numpy as np
import pandas as pd
from quantile_forest import RandomForestQuantileRegressor

from benchmarks.data import as_matrix, jittered, split
from benchmarks.forests import FITS, SHAPES, Settings, our_forest
from benchmarks.measure import THREADS, Case
from smrf_cli.data.catalogue import catalogue
from smrf_cli.data.containers.targets import Targets
from smrf_cli.evaluation.coverage import interval_metrics, overall_interval_metrics

LEVEL = 0.9
PREDICTED_ROWS = 10_000
FOLDS = 5
TRAINING_ROWS = 1000  # of generated data, in each repeat
TEST_ROWS = 4000
REPEATS = 10
GROUP_ROWS = 20


class Peer:
    """With the same trees as `forests.Peer`. `whole_leaves` keeps all rows of a leaf, where its default keeps one."""

    def __init__(self, settings, X, Y, whole_leaves=False):
        self.scale = np.where(Y.std(axis=0) > 0, Y.std(axis=0), 1)
        forest = RandomForestQuantileRegressor(
            settings.trees,
            max_features=settings.features,
            min_weight_fraction_leaf=(settings.min_leaf - 1e-6) / len(Y),
            max_samples_leaf=None if whole_leaves else 1,
            n_jobs=THREADS,
            random_state=0,
        )
        self.forest = forest.fit(X, (Y / self.scale).squeeze())

    def predict_interval(self, X, level):
        ends = self.forest.predict(X, quantiles=[(1 - level) / 2, (1 + level) / 2]).reshape(len(X), -1, 2)
        low, high = np.moveaxis(ends, 2, 0) * self.scale
        rounding = 1e-9 * self.scale  # an end is often a true value, which scaling must not shut out
        return low - rounding, high + rounding


def ours(settings, X, Y, groups=None):
    return our_forest(settings).fit(X, Targets.of_numbers(Y, names_for(Y)), groups=groups)


def names_for(Y):
    return [f"y{column}" for column in range(Y.shape[1])]


def measured(Y, low, high):
    by_target = interval_metrics(Targets.of_numbers(Y, names_for(Y)), np.asarray(low), np.asarray(high), LEVEL)
    return overall_interval_metrics(by_target)


def fit_and_predict(name, settings):
    """Our side includes the calibration, which the first intervals set off."""
    data = split(name)
    X = as_matrix(data.test_X)

    def run(learn):
        return learn(settings, data.matrix, data.y.numbers).predict_interval(X, LEVEL)

    def quality(ends):
        return "covers {:.3f}, width {:.2f}, score {:.2f}".format(*measured(data.test_y.numbers, *ends).values())

    return Case("quantile-forest", partial(run, ours), partial(run, Peer), quality)


def predict(name, settings):
    data = split(name)
    rows = data.test_X.take(np.arange(PREDICTED_ROWS) % len(data.test_X))
    X = as_matrix(jittered(rows, np.random.default_rng(0)))
    models = [learn(settings, data.matrix, data.y.numbers) for learn in (ours, Peer)]
    return Case("quantile-forest", *(partial(model.predict_interval, X, LEVEL) for model in models))


TIMED = {"wq": FITS["wq"], "narrow": SHAPES["narrow"], "wide": SHAPES["wide"]}
CASES = {
    **{f"fit and intervals, {name}": partial(fit_and_predict, name, settings) for name, settings in TIMED.items()},
    f"intervals of {PREDICTED_ROWS:,} rows, wq": partial(predict, "wq", TIMED["wq"]),
}


def both(X, Y, groups=None):
    """Default forests."""
    settings = Settings(trees=100, features=int(np.ceil(X.shape[1] ** 0.5)), min_leaf=2)
    return {"ours": ours(settings, X, Y, groups), "quantile-forest": Peer(settings, X, Y, whole_leaves=True)}


def on_public_set(name):
    """Of the rows that have every target, as the peer needs. Both sides get categories as codes."""
    data = split(name)
    X = np.vstack([data.matrix, as_matrix(data.test_X)])
    Y = np.vstack([data.y.numbers, data.test_y.numbers])
    is_whole = ~np.isnan(Y).any(axis=1)
    X = np.nan_to_num(X[is_whole])
    Y = Y[is_whole]
    folds = np.random.default_rng(0).permutation(len(Y)) % FOLDS
    ends = {}
    for held in (folds == fold for fold in range(FOLDS)):
        for side, model in both(X[~held], Y[~held]).items():
            ends.setdefault(side, np.zeros((2, *Y.shape)))[:, held] = model.predict_interval(X[held], LEVEL)
    return {side: measured(Y, *own) for side, own in ends.items()}


def uneven_noise(rows, random):
    """One feature makes the noise five times as large, and says nothing of the mean."""
    X = random.uniform(-1, 1, (rows, 8))
    is_noisy = X[:, 2] > 0
    y = 2 * X[:, 0] + np.sin(3 * X[:, 1]) + random.normal(size=rows) * np.where(is_noisy, 2, 0.4)
    return X, y[:, None], None, {"uneven noise, quiet half": ~is_noisy, "uneven noise, noisy half": is_noisy}


def grouped(rows, random):
    """A group's rows share their features, nearly, and an offset."""
    groups = np.arange(rows) // GROUP_ROWS
    X = random.normal(size=(rows, 8))[groups] + random.normal(0, 0.2, (rows, 8))
    y = X[:, 0] + random.normal(size=rows)[groups] + random.normal(0, 0.5, rows)
    return X, y[:, None], groups, {"new groups": np.ones(rows, bool)}


def on_generated(generate, seed):
    random = np.random.default_rng(seed)
    X, Y, groups, _ = generate(TRAINING_ROWS, random)
    test_X, test_Y, _, parts = generate(TEST_ROWS, random)
    for side, model in both(X, Y, groups).items():
        for part, rows in parts.items():
            yield {"data": part, "side": side, **measured(test_Y[rows], *model.predict_interval(test_X[rows], LEVEL))}


def main():
    public = [name for name, entry in catalogue().items() if entry.task == "multi-target regression"]
    rows = [
        {"data": f"{len(public)} public sets", "side": side, **metrics}
        for name in public
        for side, metrics in on_public_set(name).items()
    ]
    rows += [row for each in (uneven_noise, grouped) for seed in range(REPEATS) for row in on_generated(each, seed)]
    print(pd.DataFrame(rows).groupby(["data", "side"]).mean().round(3).to_string())


if __name__ == "__main__":
    main()
