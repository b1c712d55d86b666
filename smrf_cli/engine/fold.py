"""What a learner is told of a fold."""

from typing import NamedTuple

import numpy as np


class Fold(NamedTuple):
    """Two masks of the examples. Some may be in neither, such as those later than the tested ones."""

    train: np.ndarray
    test: np.ndarray

    @classmethod
    def testing(cls, test: np.ndarray) -> "Fold":
        """The fold that trains on all others."""
        return cls(~test, test)
