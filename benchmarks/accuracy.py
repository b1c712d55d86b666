"""`python -m benchmarks.accuracy`: 10-fold RRMSE of auto_forest and its rivals on the public regression sets."""

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from benchmarks.measure import THREADS
from smrf_cli import AutoForestRegressor, PCTForestRegressor, read_table
from smrf_cli.data.catalogue import catalogue, fetch
from smrf_cli.data.formats.opening import open_sheet

TREES = 300  # of every plain forest, ours or a peer's
OURS = {"auto_forest": AutoForestRegressor(random_state=0), "random_forest": PCTForestRegressor(TREES, random_state=0)}
PEERS = {"scikit-learn random forest": RandomForestRegressor, "scikit-learn extra trees": ExtraTreesRegressor}


def rrmse(model, X, Y):
    predicted = cross_val_predict(model, X, Y, cv=KFold(10, shuffle=True, random_state=0), n_jobs=THREADS)
    return np.sqrt(((predicted - Y) ** 2).mean(axis=0) / Y.var(axis=0)).mean()


def main():
    rows = {}
    for name, entry in catalogue().items():
        if entry.task == "multi-target regression":
            path = fetch(entry.train[0])
            table, targets = read_table(path, targets=open_sheet(path).names[-entry.last_targets :])
            X = pd.DataFrame(table.dense(), columns=table.names).astype(dict.fromkeys(table.levels, "category"))
            rows[name] = {title: rrmse(model, X, targets.numbers) for title, model in OURS.items()}
            for title, peer in PEERS.items():
                scaled = TransformedTargetRegressor(peer(TREES, random_state=0), transformer=StandardScaler())
                rows[name][title] = rrmse(scaled, pd.get_dummies(X), targets.numbers)
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
