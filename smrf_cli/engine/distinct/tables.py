"""Numbers as places in a table of the distinct ones."""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.distinct.kernels.hashing import number_distinct

LONG = 2**16  # numbers, from which a look at a sample costs less than a table that is given up
SAMPLED = 2**13
SLOTS_PER_ENTRY = 3  # at least, so that few probes meet another key
MOST_ENTRIES = 2**30  # which keeps the slots' number within 32 bits


class Tabulated(NamedTuple):
    table: np.ndarray
    places: np.ndarray  # uint32


def tabulate(numbers: np.ndarray, most: int) -> Tabulated | None:
    """None if more than so many are distinct, or seem to be. Their bits count: a NaN equals itself, and -0 is not 0."""
    bits = np.require(numbers.view(f"u{numbers.itemsize}"), requirements=["C", "W"])
    most = min(most, MOST_ENTRIES)
    if len(bits) > LONG and _distinct_at_least(bits) > most:
        return None
    table = np.empty(most, bits.dtype)
    places = np.empty(len(bits), np.uint32)
    count = number_distinct(bits, np.zeros(SLOTS_PER_ENTRY * most + 1, np.uint32), table, places)
    return None if count < 0 else Tabulated(table[:count].view(numbers.dtype), places)


def _distinct_at_least(bits: np.ndarray) -> float:
    """From a sample of the share q, of whose numbers f1 come once and f2 twice, by the estimate of Chao and Lin.

    f1^2 / (2 f2 + f1 q / (1 - q)) or more are unseen.
    """
    step = math.ceil(len(bits) / SAMPLED)
    _, counts = np.unique(bits[::step], return_counts=True)
    once = np.count_nonzero(counts == 1)
    twice = np.count_nonzero(counts == 2)
    return len(counts) + (once**2 / (2 * twice + once / (step - 1)) if once else 0)
