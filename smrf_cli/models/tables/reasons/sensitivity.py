"""Which features move each target's prediction, found by changing them. That works alike for every kind of model."""

import math

import numpy as np
import pandas as pd

from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.reasons.background import sample_rows

# These bound the cost, and are not tuned.
TRAINING_ROWS_PER_TRIAL = 4
LEAST_TRIALS = 2048
MOST_TRIALS = 2**14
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
    trials = int(np.clip(len(data.features) // TRAINING_ROWS_PER_TRIAL, LEAST_TRIALS, MOST_TRIALS))
    tried = list(model.reliance())[: trials // LEAST_FEATURE_TRIALS]
    feature_trials = min(trials // max(len(tried), 1), MOST_FEATURE_TRIALS)
    random = np.random.default_rng(model.seed)
    rows = sample_rows(data.row_weights(), PAIRS, random)
    donors = random.permutation(rows)
    values = data.features.values

    # Pairs with equal values change nothing, so they are counted and not tried.
    own = dense_rows(data.features.take(rows).select(tried).values, slice(None))
    given = dense_rows(data.features.take(donors).select(tried).values, slice(None))
    differs = (own != given) & ~(np.isnan(own) & np.isnan(given))
    differing = [np.flatnonzero(column) for column in differs.T]
    schema = model.targets
    moves = np.zeros((len(tried), len(schema.names)))
    if differs.any():
        changed = np.unique(np.concatenate([rows[pairs[:feature_trials]] for pairs in differing]))
        before = model.scores(values[changed], jobs=jobs)
    for place, pairs in enumerate(differing):
        if len(some := pairs[:feature_trials]):
            feature = data.features.positions[tried[place]]
            after = scores_with(model, values, rows[some], feature, given[some, place], jobs)
            by_output = np.abs(after - before[np.searchsorted(changed, rows[some])]).mean(axis=0)
            moves[place] = np.bincount(schema.owners, by_output) * len(pairs) / PAIRS
    moves[:, np.array(schema.kinds) == "nominal"] /= 2  # what one level gains, another loses
    return pd.DataFrame(moves, pd.Index(tried, name="feature"), pd.Index(schema.names, name="target"))


def leading_features(table: pd.DataFrame) -> pd.DataFrame:
    """For each target its first few, with their shares of its sensitivity to all."""
    moves = table.to_numpy().T
    ranked = np.argsort(-moves, kind="stable")[:, :MOST_LISTED]
    targets, ranks = np.nonzero(np.take_along_axis(moves, ranked, axis=1))
    features = ranked[targets, ranks]
    listed = moves[targets, features]
    shares = listed / moves.sum(axis=1)[targets]
    return pd.DataFrame(
        {"target": table.columns[targets], "feature": table.index[features], "sensitivity": listed, "share": shares}
    )
