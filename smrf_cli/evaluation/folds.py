"""Which examples are tested together."""

import numpy as np
import pandas as pd
from scipy import sparse


def assign_folds(
    strata: np.ndarray | sparse.csr_array, folds: int, random: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each example's fold, balancing one class an example or a matrix of labels. A group stays in one fold."""
    if isinstance(strata, np.ndarray):
        classes = np.unique(strata, return_inverse=True)[1]
        if groups is None:  # dealing like cards balances sizes and classes, however small a class is
            assignment = np.empty(len(strata), np.int64)
            assignment[np.lexsort((random.random(len(strata)), classes))] = np.arange(len(strata)) % folds
            return assignment
        strata = _membership(classes).T.tocsr()
    units = np.arange(strata.shape[0]) if groups is None else pd.factorize(groups)[0]
    return _stratify_iteratively(_membership(units) @ strata.astype(float), np.bincount(units), folds, random)[units]


def _membership(owners: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))


def _stratify_iteratively(
    counts: sparse.csr_array, sizes: np.ndarray, folds: int, random: np.random.Generator
) -> np.ndarray:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011), over units of one or more examples.

    Large units go first, then those with the rarest labels; each to the fold with least of its rarest label
    among those that have room.
    """
    totals = counts.sum(axis=0)
    spans = [slice(start, end) for start, end in zip(counts.indptr[:-1], counts.indptr[1:], strict=True)]
    labels = [counts.indices[span] for span in spans]
    rarest = np.array([each[totals[each].argmin()] if len(each) else len(totals) for each in labels])
    order = np.lexsort((random.random(len(sizes)), rarest, np.append(totals, np.inf)[rarest], -sizes))
    held = np.zeros((len(totals) + 1, folds))
    filled = np.zeros(folds)
    assignment = np.empty(len(sizes), np.int64)
    for turn, unit in enumerate(order):
        overflow = np.maximum(filled + sizes[unit] - np.ceil(sizes.sum() / folds), 0)
        # The last units go to any folds that are still empty.
        avoided = (filled > 0) & (len(order) - turn <= np.count_nonzero(filled == 0))
        fold = np.lexsort((filled, held[rarest[unit]], overflow, avoided))[0]  # the last key counts first
        assignment[unit] = fold
        held[labels[unit], fold] += counts.data[spans[unit]]
        filled[fold] += sizes[unit]
    return assignment
