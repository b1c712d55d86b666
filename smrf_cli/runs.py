"""Indices into arrays that hold runs of different lengths, end to end."""

import numpy as np


def runs(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges that start at `firsts`, one after another."""
    return np.repeat(firsts + lengths - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
