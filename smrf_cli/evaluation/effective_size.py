"""What rows are worth that differ in weight, or resemble others of their group."""

import numpy as np
import pandas as pd


def effective_rows(values: np.ndarray, weights: np.ndarray, groups: np.ndarray | None) -> float:
    """Kish's (1965) effective size, by how alike the values' ranks are within groups.

    It is the variance of one rank over that of their mean, and lies between the numbers of groups and of rows.
    """
    weights = weights / weights.sum()
    of_rows = 1 / np.sum(weights**2)
    if groups is None or len(np.unique(groups)) < 2:
        return float(of_rows)
    of_groups = 1 / np.sum(np.bincount(groups, weights) ** 2)
    ranks = pd.Series(values).rank().to_numpy()
    deviations = ranks - weights @ ranks
    squares = np.sum(np.bincount(groups, weights * deviations) ** 2) * of_groups
    if not squares:
        return float(of_rows)
    # The squares have G - 1 degrees of freedom, and the mean of 1 / chi-squared is then 1 / (G - 3).
    return float(np.clip((of_groups - 3) * (weights @ deviations**2) / squares, of_groups, of_rows))
