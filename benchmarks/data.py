"""Inputs for the benchmarks. Public sets are downloaded if they are absent."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from smrf_cli.data.catalogue import catalogue, fetch
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.frames import frame_table
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.generators.tables import generate_table
from smrf_cli.data.options import ColumnOptions
from smrf_cli.data.reading.parts import Parts
from smrf_cli.data.reading.tables import read_parts
from smrf_cli.evaluation.tables import table_metrics

GENERATED = {"tall": (60_607, 160, 11), "narrow": (6_000, 20, 8), "wide": (500, 2_000, 8), "gappy": (3_000, 40, 8)}


@dataclass
class Split:
    X: Table
    y: Targets
    test_X: Table
    test_y: Targets
    unscored: list

    def quality(self, scores):
        metrics = table_metrics(self.test_y, scores, unscored=self.unscored).overall
        return f"RRMSE {metrics['rrmse']:.3f}" if "rrmse" in metrics else f"AP {metrics['pooled_ap']:.3f}"


@cache
def split(name, times=1):
    """A public set grows by repeating its rows with jitter, and a generated one by more rows."""
    random = np.random.default_rng(0)
    if name in GENERATED:
        usual, features, targets = GENERATED[name]
        rows = int(usual * times)
        frame = generate_table("regression", rows + 1000, features, 10, targets, 0.5, 7).rows
        X, y = frame_table(frame.iloc[:, :features]), Targets.of(frame_table(frame.iloc[:, features:]), ())
        if name == "gappy":
            X = Table(np.where(random.random(X.values.shape) < 0.2, np.nan, X.values), X.names)
        train, test = np.arange(rows), np.arange(rows, len(X))
        return Split(X.take(train), y.take(train), X.take(test), y.take(test), [])
    entry = catalogue()[name]
    for file in entry.beside:
        fetch(file)
    parts = [open_sheet(fetch(file)) for file in entry.train + entry.test]
    targets = parts[0].names[-entry.last_targets :] if entry.last_targets else []
    table = read_parts(Parts(parts, ColumnOptions(targets=targets), Path))
    rows = np.arange(len(table.features))
    held = rows >= len(rows) - len(parts[-1]) if entry.test else rows % 10 == 0
    train = np.tile(rows[~held], times)
    X = table.features.take(train)
    if times > 1:
        X = jittered(X, random)
    return Split(
        X, table.targets.take(train), table.features.take(rows[held]), table.targets.take(rows[held]), table.unscored
    )


def jittered(X, random):
    """Exact copies would give no larger a tree: a tenth of the cells are dropped or taken from other rows."""
    values = X.values.copy()
    if isinstance(values, np.ndarray):
        values = np.where(random.random(values.shape) < 0.1, random.permuted(values, axis=0), values)
    else:
        values.data *= random.random(values.nnz) > 0.1
        values.eliminate_zeros()
    return Table(values, X.names, X.levels)
