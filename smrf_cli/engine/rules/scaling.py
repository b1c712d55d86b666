"""The units in which the ridge penalty measures effects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.rules.terms import Linear, Term

# About what the middle 99% of a normal variable spans. A skewed term, such as a rare count, spans many more of its
# deviations, and would escape the penalty if it were measured in them.
DEVIATIONS_IN_RANGE = 5


class Scaling(NamedTuple):
    """A rule's unit is 1, so that the fewer rows it covers, the more it shrinks. A linear term's is its deviation."""

    means: np.ndarray
    units: np.ndarray

    @staticmethod
    def of(terms: Sequence[Term], values: np.ndarray, weights: np.ndarray) -> "Scaling":
        """`values` are (terms, rows)."""
        shares = weights / weights.sum()
        means = values @ shares
        linear = [place for place, term in enumerate(terms) if isinstance(term, Linear)]
        ranges = np.ptp(values[linear], axis=1)
        ranges[ranges == 0] = 1
        # As shares of the range, the squares neither overflow nor vanish.
        deviations = np.sqrt(((values[linear] - means[linear, None]) / ranges[:, None]) ** 2 @ shares)
        units = np.ones(len(terms))
        units[linear] = ranges * np.maximum(deviations, 1 / DEVIATIONS_IN_RANGE)
        return Scaling(means, units)

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.means[:, None]) / self.units[:, None]
