"""`python -m benchmarks.categories`: the default random forest on categorical sets, with full and cut-back trees."""

from unittest import mock

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedKFold

from benchmarks.data import split
from benchmarks.measure import THREADS
from smrf_cli import PCTForest
from smrf_cli.engine.pct import forest
from smrf_cli.evaluation.tables import table_metrics

SETS = ["pheno_fun", "enron", "enron_hmc", "flags", "genbase", "medical", "sf1", "sf2", "osales"]
FOLDS = 5
REPEATS = 2


def mean_score(data, metric):
    scores = []
    for train, test in RepeatedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=0).split(range(len(data.X))):
        fitted = PCTForest(n_jobs=THREADS, random_state=0).fit(data.X.take(train), data.y.take(train))
        predicted = fitted.scores(data.X.take(test))
        scores.append(table_metrics(data.y.take(test), predicted, unscored=data.unscored).overall[metric])
    return np.mean(scores)


def main():
    rows = []
    for name in SETS:
        data = split(name)
        metric = "rrmse" if data.y.numbers.size else "pooled_ap"
        with mock.patch.object(forest, "_mostly_categorical", return_value=False):
            full = mean_score(data, metric)
        rows.append({"Set": name, "Metric": metric, "Full trees": full, "Cut back": mean_score(data, metric)})
    print(pd.DataFrame(rows).to_markdown(index=False, floatfmt=".3f"))


if __name__ == "__main__":
    main()
