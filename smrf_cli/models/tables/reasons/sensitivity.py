"""Which features move each target's prediction, found by changing them. That works alike for every kind of model."""

import math

import numpy as np
import pandas as pd

from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.reasons.background import sample_rows

# These bound the cost, and are not tuned. There are about as many trials as training rows, within these limits.
LEAST_TRIALS = 2048
MOST_TRIALS = 2**15
LEAST_FEATURE_TRIALS = 24  # so a wide table has only its leading features tried
MOST_FEATURE_TRIALS = 1024
PAIRS = 4096  # of rows, among which even a rare flag sometimes differs
BATCH_CELLS = 2**22
MOST_LISTED = 10  # features for each target


def scores_with(
    model: TableModel, values: Matrix, rows: np.ndarray, feature: int, cells: np.ndarray, jobs: int
) -> np.ndarray:
    """Of some rows, with these cells for one feature."""
    scores = []
    batches = min(math.ceil(len(rows) * values.shape[1] / BATCH_CELLS), len(rows))
    for some in np.array_split(np.arange(len(rows)), batches):
        changed = dense_rows(values, rows[some])
        changed[:, feature] = cells[some]
        scores.append(model.scores(changed, jobs=jobs))
    return np.concatenate(scores)


def sensitivities(model: TableModel, data: TableData, jobs: int) -> pd.DataFrame:
    """(features, targets): how far a prediction moves, on average, when a feature takes another row's value.

    For a nominal target that is the probability which passes from some levels to others.
    """
    trials = int(np.clip(len(data.features), LEAST_TRIALS, MOST_TRIALS))
    tried = list(model.reliance())[: trials // LEAST_FEATURE_TRIALS]
    feature_trials = min(trials // max(len(tried), 1), MOST_FEATURE_TRIALS)
    random = np.random.default_rng(model.seed)
    rows = sample_rows(data.row_weights(), PAIRS, random)
    donors = random.permutation(rows)
    values = data.features.values

    # Pairs with equal values change nothing, so they are counted and not tried.
    differing = {}
    for name in tried:
        column = data.features.column(name)
        is_same = (column[rows] == column[donors]) | (np.isnan(column[rows]) & np.isnan(column[donors]))
        differing[name] = np.flatnonzero(~is_same)
    schema = model.targets
    table = pd.DataFrame(0.0, pd.Index(tried, name="feature"), pd.Index(schema.names, name="target"))
    if not any(map(len, differing.values())):
        return table
    changed = np.unique(np.concatenate([rows[pairs[:feature_trials]] for pairs in differing.values()]))
    before = model.scores(values[changed], jobs=jobs)
    counted = np.where(np.array(schema.kinds) == "nominal", 2, 1)  # what one level gains, another loses
    for name, pairs in differing.items():
        if len(some := pairs[:feature_trials]):
            cells = data.features.column(name)[donors[some]]
            after = scores_with(model, values, rows[some], data.features.positions[name], cells, jobs)
            moves = np.abs(after - before[np.searchsorted(changed, rows[some])]).mean(axis=0)
            table.loc[name] = np.bincount(schema.owners, moves) / counted * len(pairs) / PAIRS
    return table


def leading_features(table: pd.DataFrame) -> pd.DataFrame:
    """For each target its first few, with their shares of its sensitivity to all."""
    listed = table.melt(value_name="sensitivity", ignore_index=False).reset_index()
    listed = listed[listed.sensitivity > 0]
    listed = listed.assign(
        share=listed.sensitivity / listed.target.map(table.sum()), place=table.columns.get_indexer(listed.target)
    )
    ranked = listed.sort_values(["place", "sensitivity"], ascending=[True, False])
    return ranked.groupby("place").head(MOST_LISTED)[["target", "feature", "sensitivity", "share"]]
