"""Inputs for the benchmarks. Public sets are downloaded if they are absent."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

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


class Shape(NamedTuple):
    rows: int
    features: int
    targets: int
    gaps: float = 0  # the share of cells that are missing


GENERATED = {
    "tall": Shape(60_607, 160, 11),
    "narrow": Shape(6_000, 20, 8),
    "wide": Shape(500, 2_000, 8),
    "one target": Shape(20_000, 20, 1),
    "8 targets": Shape(20_000, 20, 8),
    "gappy": Shape(3_000, 40, 8, gaps=0.2),
}
GENERATED_TEST_ROWS = 1000
HELD_OUT_EVERY = 10  # rows, in a public set without a test part
JITTERED_SHARE = 0.1  # of the cells


@dataclass
class TrainAndTest:
    X: Table
    y: Targets
    test_X: Table
    test_y: Targets
    unscored: list

    @cached_property
    def matrix(self):
        return as_matrix(self.X)

    def quality(self, scores):
        metrics = table_metrics(self.test_y, scores, unscored=self.unscored).overall
        return f"RRMSE {metrics['rrmse']:.3f}" if "rrmse" in metrics else f"AP {metrics['pooled_ap']:.3f}"


def as_matrix(X):
    """The array that a user of scikit-learn would hold, with categories as their codes."""
    values = X.values
    if sparse.issparse(values):  # scikit-learn takes only 32-bit indices
        return sparse.csr_array(
            (values.data, values.indices.astype(np.int32), values.indptr.astype(np.int32)), values.shape
        )
    return values


@cache
def split(name, times=1):
    """A public set grows by repeating its rows with jitter, and a generated one by more rows."""
    random = np.random.default_rng(0)
    if name in GENERATED:
        return _generated(GENERATED[name], times, random)
    return _public(catalogue()[name], times, random)


def _generated(shape, times, random):
    rows = int(shape.rows * times)
    frame = generate_table("regression", rows + GENERATED_TEST_ROWS, shape.features, 10, shape.targets, 0.5, 7).rows
    X = frame_table(frame.iloc[:, : shape.features])
    y = Targets.of(frame_table(frame.iloc[:, shape.features :]), ())
    if shape.gaps:
        X = Table(np.where(random.random(X.values.shape) < shape.gaps, np.nan, X.values), X.names)
    train = np.arange(rows)
    test = np.arange(rows, len(X))
    return TrainAndTest(X.take(train), y.take(train), X.take(test), y.take(test), [])


def _public(entry, times, random):
    for file in entry.beside:
        fetch(file)
    parts = [open_sheet(fetch(file)) for file in entry.train + entry.test]
    targets = parts[0].names[-entry.last_targets :] if entry.last_targets else []
    table = read_parts(Parts(parts, ColumnOptions(targets=targets), Path))
    rows = np.arange(len(table.features))
    held = rows >= len(rows) - len(parts[-1]) if entry.test else rows % HELD_OUT_EVERY == 0
    train = np.tile(rows[~held], times)
    test = rows[held]
    X = table.features.take(train)
    if times > 1:
        X = jittered(X, random)
    y = table.targets
    return TrainAndTest(X, y.take(train), table.features.take(test), y.take(test), table.unscored)


def jittered(X, random):
    """Exact copies would give no larger a tree: some cells are dropped or taken from other rows."""
    values = X.values.copy()
    if isinstance(values, np.ndarray):
        values = np.where(random.random(values.shape) < JITTERED_SHARE, random.permuted(values, axis=0), values)
    else:
        values.data *= random.random(values.nnz) > JITTERED_SHARE
        values.eliminate_zeros()
    return Table(values, X.names, X.levels)
