"""Telling amounts of species, with zeros where one was not found, from other numbers."""

import numpy as np

# Judgements, not tuned. The Doubs fish, the mites and the Vltava plants have over half of their cells at zero.
LEAST_SPECIES = 5
LEAST_ABSENT = 0.2  # as a share of all cells
LEAST_PATCHY = 0.5  # the share of the species that are absent somewhere


def are_abundances(amounts: np.ndarray, least_species: int = LEAST_SPECIES) -> bool:
    if amounts.shape[1] < least_species or (amounts < 0).any():
        return False
    absent = amounts == 0
    is_patchy = absent.any(axis=0).mean() >= LEAST_PATCHY
    return bool(is_patchy and absent.sum() >= LEAST_ABSENT * np.count_nonzero(~np.isnan(amounts)))
