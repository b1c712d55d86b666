"""The size of model files, training on a Dask cluster, and whole commands on a long table."""

import atexit
import shutil
import sys
from functools import cache, partial

import pyarrow as pa
import yaml
from pyarrow import csv

from benchmarks.commands import FOLDER, run, smrf
from benchmarks.forests import Settings, save_and_load
from benchmarks.measure import THREADS, Case
from smrf_cli.data.generators.tables import generate_table

DEFAULT_FOREST = Settings(trees=100, features=7, min_leaf=2)
FEW_TREES = 4
FOLDS = 3
# What a user of scikit-learn would write, for the same forest. It neither ranks features nor gives intervals.
PEER = f"""
import pickle, sys
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import KFold, cross_val_predict
table = pd.read_csv("long.csv")
y = table.filter(regex="^y")
X = table.drop(columns=y.columns)
forest = RandomForestRegressor({FEW_TREES}, max_features=7, min_samples_leaf=2, n_jobs={THREADS})
if sys.argv[1] == "train":
    pickle.dump(forest.fit(X, y), open("peer.pickle", "wb"))
else:
    pd.DataFrame(cross_val_predict(forest, X, y, cv=KFold({FOLDS}, shuffle=True))).to_csv("peer.csv")
"""


def afresh(command, spec, *options):
    shutil.rmtree(FOLDER / "out", ignore_errors=True)
    return smrf(command, spec, "--out", "out", "--jobs", THREADS, *options)


def write_spec(data, forest):
    spec = {"data": {"set": data}, "models": {"forest": forest}, "evaluation": {"folds": FOLDS}}
    (FOLDER / "files.yaml").write_text(yaml.safe_dump(spec))
    return "files.yaml"


def on_a_long_table(command, rows):
    table = generate_table("regression", rows, 20, 5, 4, 0.5, 0).rows
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), FOLDER / "long.csv")
    forest = {"kind": "random_forest", "trees": FEW_TREES, "features": 7}
    spec = write_spec({"path": "long.csv", "targets": "y*"}, forest)
    peer = partial(run, [sys.executable, "-c", PEER, command])
    return Case("pandas and scikit-learn", partial(afresh, command, spec), peer)


@cache
def scheduler():
    """Of a cluster on this machine, with a process for each of the benchmark's threads."""
    from distributed import LocalCluster

    cluster = LocalCluster(n_workers=THREADS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    atexit.register(cluster.close)
    return cluster.scheduler_address


def train_on_dask(rows):
    """With as many cores on either side, the ratio shows what spreading costs."""
    recipe = {"task": "regression", "rows": rows, "features": 20, "targets": 4}
    spec = write_spec({"generate": recipe}, {"kind": "random_forest", "ranking": False})
    train = partial(afresh, "train", spec)
    return Case("this machine's threads", partial(train, "--scheduler", scheduler()), train)


CASES = {
    "save and load, 20,000 rows, one target": partial(save_and_load, "one target", DEFAULT_FOREST),
    "save and load, 20,000 rows, 8 targets": partial(save_and_load, "8 targets", DEFAULT_FOREST),
    "command: train --scheduler, 100,000 rows": partial(train_on_dask, 100_000),
    "command: train, a million rows": partial(on_a_long_table, "train", 1_000_000),
    "command: cv, a million rows": partial(on_a_long_table, "cv", 1_000_000),
}
