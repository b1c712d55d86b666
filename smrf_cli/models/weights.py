"""The weights of training examples, of which only the ratios count."""

import numpy as np


def to_unit_mean(weights: np.ndarray, counted: np.ndarray | None = None) -> np.ndarray:
    """Scaled so that those `counted`, by default all, have a mean of 1, since they count as examples do."""
    mean = weights.mean() if counted is None else weights[counted].mean()
    # Single precision drops the last bits, in which two scales of the same weights differ, and which break ties.
    return (weights / mean).astype(np.float32).astype(np.float64)
