"""What a forest keeps of its trees' samples, which costs the fit no more than a few copies."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Outputs

# In a model file, roughly. They only decide which form the leaves take there.
MEMBER_BYTES = 3
LABEL_BYTES = 2
LEAST_SAVING = 2  # times, for which the samples are worth their memory


class Sample(NamedTuple):
    """One tree's."""

    starts: np.ndarray  # int32, by node: its first of `rows`
    rows: np.ndarray  # uint32
    draws: np.ndarray  # uint8, by training row


class Population(NamedTuple):
    """The training rows, from which all samples are drawn."""

    outputs: Outputs
    weights: np.ndarray


def stored_bytes(rows: Outputs) -> int:
    return rows.dense.nbytes + LABEL_BYTES * len(rows.columns)


def sample_worth_keeping(tree: Grown, leaves: Outputs, inverse_weights: np.ndarray) -> list[Sample]:
    """The tree's sample, or none. `inverse_weights` are those of the population, and 0 for a weight of 0."""
    rows = tree.rows[: tree.extents[0]["end"]]
    if stored_bytes(leaves) < LEAST_SAVING * MEMBER_BYTES * len(rows):
        return []
    rounded = (tree.weights * inverse_weights + 0.5).astype(np.uint8)
    return [Sample(tree.extents["start"].copy(), rows.copy(), rounded)]
