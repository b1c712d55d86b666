"""Bounds with no more digits than they need."""

import math
from itertools import count

import numpy as np

# Within these limits, scaling by a power of ten and rounding to a whole number gives what `round` does.
MOST_PLACES = 9
MOST_SCALED = 1e10
NEAR_A_HALF = 0.4999


def roundest_between(below: float, above: float) -> float:
    """The t of fewest digits with below <= t < above; of several, the nearest to the middle. Both are finite."""
    below = float(below)  # Python rounds to decimals exactly, and numpy does not
    above = float(above)
    if not below < above:
        return below
    if below <= 0 < above:
        return 0.0
    middle = below / 2 + above / 2
    first_digit = math.floor(math.log10(abs(middle or below)))
    for places in count(min(-first_digit, 0)):
        # Of two that are equally near the middle, rounding may pick `above`, and the other is then `below`.
        for candidate in (_rounded(middle, places), _rounded(below, places)):
            if below <= candidate < above:
                return candidate
    raise AssertionError("Enough places give `below` itself.")


def roundest_between_each(below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """`roundest_between` for arrays, which settles the usual cases all at once."""
    middle = below / 2 + above / 2
    found = np.full(len(middle), np.nan)
    # Bounds that are further apart may hold several whole numbers, of which one has fewer digits.
    waiting = np.flatnonzero((below < above) & (above / 2 - below / 2 < 0.5) & (np.abs(middle) < MOST_SCALED))
    for places in range(MOST_PLACES + 1):
        scaled = middle[waiting] * 10.0**places
        whole = np.round(scaled)
        candidates = whole / 10.0**places + 0.0  # without a negative zero
        is_sure = (np.abs(scaled - whole) < NEAR_A_HALF) & (np.abs(scaled) < MOST_SCALED)
        fits = (below[waiting] <= candidates) & (candidates < above[waiting])
        found[waiting[is_sure & fits]] = candidates[is_sure & fits]
        waiting = waiting[is_sure & ~fits]
    for index in np.flatnonzero(np.isnan(found)):
        found[index] = roundest_between(below[index], above[index])
    return found


def _rounded(value: float, places: int) -> float:
    try:
        return round(value, places)
    except OverflowError:
        return math.inf
