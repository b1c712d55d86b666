"""A few rows that stand for the training data."""

import numpy as np

from smrf_cli.engine.pct.forest import dense_rows
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.model import TableModel

# These bound the cost, and are not tuned.
POOL_ROWS = 256  # that are predicted, to choose among
DRAWS = 64
WALK_STEPS = 2048  # predictions that explain one row, as far as the next two allow
LEAST_WALKS = 8
MOST_WALKS = 32


def sample_rows(weights: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """In proportion to their weights, and in random order. None comes twice unless its weight calls for that."""
    shuffled = random.permutation(np.flatnonzero(weights))
    ends = np.cumsum(weights[shuffled])
    marks = (np.arange(count) + random.random()) / count * ends[-1]
    return random.permutation(shuffled[np.searchsorted(ends, marks).clip(max=len(shuffled) - 1)])


def typical_rows(model: TableModel, data: TableData, count: int, jobs: int) -> np.ndarray:
    """Of several random samples of the features, the one whose mean scores are nearest to those of all rows."""
    random = np.random.default_rng(model.seed)
    pool = data.features.values[sample_rows(data.row_weights(), max(POOL_ROWS, count), random)]
    scores = model.scores(pool, jobs=jobs)
    deviations = (scores - scores.mean(axis=0)) / np.where(scores.std(axis=0) > 0, scores.std(axis=0), 1)
    samples = [random.permutation(len(scores))[:count] for _ in range(DRAWS)]
    return dense_rows(pool, min(samples, key=lambda rows: np.square(deviations[rows].sum(axis=0)).sum()))


def walk_starts(model: TableModel, data: TableData, jobs: int) -> np.ndarray:
    """The background for sampled Shapley values. Wide tables get fewer walks, since theirs are longer."""
    values = data.features.values
    length = max((values != 0).sum() / values.shape[0], 1)
    pairs = int(np.clip(WALK_STEPS / length, LEAST_WALKS, MOST_WALKS)) // 2
    return typical_rows(model, data, 2 * pairs, jobs)
