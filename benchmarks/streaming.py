"""`smrf predict` on long files, against a script of pandas and scikit-learn that does the same in chunks."""

import sys
from functools import partial

import joblib
import numpy as np
import pyarrow as pa
import yaml
from pyarrow import csv, parquet
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from benchmarks.commands import FOLDER, run, smrf
from benchmarks.measure import THREADS, Case
from smrf_cli.data.generators.tables import generate_table

TRAINING_ROWS = 20_000
DISTINCT_ROWS = 200_000  # of a long file, which repeats them under new keys
TREES = 100
MIN_LEAF = 2
TRIED_FEATURES = 4
SCRIPT = """
import sys, joblib, pandas as pd, pyarrow as pa, pyarrow.parquet as pq
model, targets = joblib.load("peer.joblib")
source, out = sys.argv[1:]

def predicted(chunk):
    rows = pd.DataFrame(model.predict(chunk[model.feature_names_in_]), chunk.index, targets)
    return pd.concat([chunk.filter(["plot"]), rows], axis=1)

if source.endswith(".csv"):
    with open(out, "w") as file:
        for number, chunk in enumerate(pd.read_csv(source, chunksize=100_000)):
            predicted(chunk).to_csv(file, index=False, header=number == 0)
else:
    tables = (pa.table(predicted(each.to_pandas())) for each in pq.ParquetFile(source).iter_batches(100_000))
    first = next(tables)
    with pq.ParquetWriter(out, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
"""


def tables(features, targets, mixed):
    """Rows to train on, and rows to predict. A mixed table also has a category and gaps."""
    table = generate_table("regression", TRAINING_ROWS + DISTINCT_ROWS, features, 5, targets, 0.5, 0).rows.round(5)
    names = list(table.filter(regex="^y"))
    if mixed:
        random = np.random.default_rng(0)
        table["signal_1"] = table["signal_1"].mask(random.random(len(table)) < 0.1)
        table["soil"] = random.choice(["clay", "loam", "sand", "peat"], len(table))
        table[names[0]] += table["soil"] == "peat"
    return table[:TRAINING_ROWS], table[TRAINING_ROWS:].drop(columns=names), names


def with_keys(table, first):
    return table.assign(plot=[f"p{row}" for row in range(first, first + len(table))])


def write_long(path, table, rows, keyed):
    def part(first):
        return pa.Table.from_pandas(with_keys(table, first) if keyed else table, preserve_index=False)

    plain_csv = partial(csv.CSVWriter, write_options=csv.WriteOptions(quoting_style="none"))
    with (plain_csv if path.suffix == ".csv" else parquet.ParquetWriter)(path, part(0).schema) as writer:
        for first in range(0, rows, len(table)):
            writer.write_table(part(first)[: rows - first])


def train_ours(training, mixed):
    (with_keys(training, 0) if mixed else training).to_csv(FOLDER / "long_training.csv", index=False)
    data = {"path": "long_training.csv", "targets": "y*"} | ({"key": "plot"} if mixed else {})
    forest = {"kind": "random_forest", "trees": TREES, "features": TRIED_FEATURES, "min_leaf": MIN_LEAF}
    (FOLDER / "long.yaml").write_text(yaml.safe_dump({"data": {"rows": data}, "models": {"forest": forest}}))
    smrf("train", "long.yaml", "--out", "long", "--jobs", THREADS)


def train_peer(training, names):
    coding = make_column_transformer((OrdinalEncoder(), list(training.filter(["soil"]))), remainder="passthrough")
    forest = RandomForestRegressor(
        TREES, max_features=TRIED_FEATURES, min_samples_leaf=MIN_LEAF, n_jobs=THREADS, random_state=0
    )
    model = make_pipeline(coding, forest).fit(training.drop(columns=names), training[names])
    joblib.dump((model, names), FOLDER / "peer.joblib")


def our_command(source):
    out = f"predicted_{source}"
    return partial(smrf, "predict", "long/models/rows/forest.smrf", source, "--out", out, "--jobs", THREADS)


def against_script(rows, features=10, targets=2, mixed=False, source="long.csv"):
    training, new, names = tables(features, targets, mixed)
    train_ours(training, mixed)
    train_peer(training, names)
    write_long(FOLDER / source, new, rows, keyed=mixed)
    peer = partial(run, [sys.executable, "-c", SCRIPT, source, f"predicted_{source}"])
    return Case("pandas and scikit-learn", our_command(source), peer)


def against_a_tenth(rows):
    """The peaks should be alike, and the ratio 0.1."""
    training, new, _ = tables(10, 2, mixed=False)
    train_ours(training, mixed=False)
    write_long(FOLDER / "long.csv", new, rows, keyed=False)
    write_long(FOLDER / "tenth.csv", new, rows // 10, keyed=False)
    return Case("a tenth of the rows", our_command("long.csv"), our_command("tenth.csv"))


CASES = {
    "command: predict 2 million rows": partial(against_script, 2_000_000),
    "command: predict 2 million mixed rows, 34 columns": partial(against_script, 2_000_000, 32, 4, mixed=True),
    "command: predict 2 million rows, Parquet": partial(against_script, 2_000_000, source="long.parquet"),
    "command: predict 400,000 rows, 30 targets": partial(against_script, 400_000, targets=30),
    "command: predict 20 million rows": partial(against_a_tenth, 20_000_000),
}
