"""Which examples are tested together."""

import numpy as np


def deal_folds(strata: np.ndarray, folds: int, random: np.random.Generator) -> np.ndarray:
    """Each example's fold. Dealing like cards balances sizes and strata, however small a stratum is."""
    assignment = np.empty(len(strata), np.int64)
    assignment[np.lexsort((random.random(len(strata)), strata))] = np.arange(len(strata)) % folds
    return assignment
