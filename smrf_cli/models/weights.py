"""The weights of training examples, of which only the ratios count."""

import numpy as np


def to_unit_mean(weights: np.ndarray) -> np.ndarray:
    """Scaled so that the positive ones have a mean of 1, since they count as examples do."""
    # Single precision drops the last bits, in which two scales of the same weights differ, and which break ties.
    return (weights / weights[weights > 0].mean()).astype(np.float32).astype(np.float64)
