"""Bounds with no more digits than they need."""

import math
from itertools import count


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


def _rounded(value: float, places: int) -> float:
    try:
        return round(value, places)
    except OverflowError:
        return math.inf
