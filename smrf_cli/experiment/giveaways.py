"""How `smrf init` knows features that were worked out from the targets, and so give them away."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets

# Shares of a feature's variance. These are judgements.
EXACT = 0.9999  # but for rounding
NEARLY = 0.9  # a flag that is kept by hand has its slips
ROWS_PER_COLUMN = 10  # of the targets, below which they could fit a feature by chance
LEAST_VARYING = 10  # rows that carry a feature's variance; a rare word meets a rare label by chance
MOST_ROWS = 20_000
MOST_CELLS = 2**23  # of the features and targets that are compared


class Giveaways(NamedTuple):
    summaries: list[str]  # whether a row has any of the labels, or how many
    exact: list[str]  # other linear functions of the targets, which may also be their honest causes


def find_giveaways(features: Table, targets: Targets) -> Giveaways:
    schema = targets.schema
    width = len(schema.owners)
    rows = np.flatnonzero(targets.informative)
    most = min(MOST_ROWS, MOST_CELLS // (len(features.names) + width))
    if len(rows) > most:
        rows = np.random.default_rng(0).choice(rows, most, replace=False)
    if schema.stand_ins or len(rows) < ROWS_PER_COLUMN * (width + 1):
        return Giveaways([], [])
    truth = targets.take(rows).dense()
    columns = _standardised(features.take(rows).dense())
    is_summary = np.zeros(len(features.names), bool)
    if labels := schema.of_kind("label"):
        is_summary = _summarise(columns, truth[:, [schema.columns[name].start for name in labels]])
    is_spread = (columns**4).sum(axis=0) <= 1 / LEAST_VARYING  # n equal cells sum to 1 / n
    is_exact = (_explained(columns, truth) > EXACT) & is_spread & ~is_summary
    names = np.array(features.names, object)
    return Giveaways(names[is_summary].tolist(), names[is_exact].tolist())


def _summarise(columns: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A column that follows one common label follows `any` too, and is merely a good feature."""
    counts = np.nansum(labels, axis=1, keepdims=True)
    follows_all = (_explained(columns, np.minimum(counts, 1)) > NEARLY) | (_explained(columns, counts) > EXACT)
    follows_one = ((_standardised(labels).T @ columns) ** 2).max(axis=0) > NEARLY
    return np.asarray(follows_all & ~follows_one)


def _explained(columns: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Each standardised column's R² in a linear regression."""
    return np.asarray(((linalg.orth(_standardised(by)).T @ columns) ** 2).sum(axis=0))


def _standardised(values: np.ndarray) -> np.ndarray:
    """Columns with a mean of 0 and a length of 1. Gaps, and columns that never vary, are 0."""
    known = np.isfinite(values)
    shifted = np.where(known, values - np.fmax.reduce(values, axis=0), 0)  # a constant is exactly 0
    centred = known * (shifted - shifted.sum(axis=0) / np.maximum(known.sum(axis=0), 1))
    lengths = np.linalg.norm(centred, axis=0)
    return np.asarray(centred / np.where(lengths > 0, lengths, 1))
