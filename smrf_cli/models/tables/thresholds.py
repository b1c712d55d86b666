"""Thresholds with no more digits than they need, whose text means exactly the number that is tested."""

import math

import numpy as np

from smrf_cli.data.typing.dates import MICROSECONDS, moment_text
from smrf_cli.engine.decimals import roundest_between

SECOND = 1e6  # microseconds
DAY = 86_400 * SECOND
CLOCK_STEPS = (DAY, 3_600 * SECOND, 60 * SECOND, *(SECOND / 10**places for places in range(7)))


def shortest_threshold(below: float, above: float, kind: str = "numeric") -> float:
    """The roundest t with below <= t < above; of several, the nearest to the middle. `kind` is the column's."""
    below = float(below)  # Python rounds to decimals exactly, and numpy does not
    above = float(above)
    if not below < above or math.isinf(below) or math.isinf(above):
        raise ValueError(f"No threshold lies between {below} and {above}.")
    middle = below / 2 + above / 2
    if kind in MICROSECONDS:
        return _roundest_moment(below, middle, above, MICROSECONDS[kind])
    return roundest_between(below, above)


def _roundest_moment(below: float, middle: float, above: float, unit: float) -> float:
    for step in CLOCK_STEPS:
        for near in (middle, below):
            candidate = round(near * unit / step) * step / unit  # as the readers work it out
            if below <= candidate < above:
                return candidate
    return below


def threshold_text(threshold: float, kind: str = "numeric") -> str:
    """Text that reads back as the threshold."""
    if kind not in MICROSECONDS:
        return repr(float(threshold)).removesuffix(".0")
    seconds, fraction = divmod(round(threshold * MICROSECONDS[kind]), round(SECOND))
    if not fraction:
        return moment_text(threshold, kind)
    if kind == "date":
        return f"{np.datetime64(seconds, 's')}.{fraction:06}".replace("T", " ").rstrip("0")
    minutes, seconds_left = divmod(abs(threshold) * 3600, 60)
    return f"{'-' * (threshold < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds_left:09.6f}".rstrip("0")


def rough_text(threshold: float, kind: str) -> str:
    """For a threshold that was never shortened, whose last digits are noise."""
    if kind in MICROSECONDS:
        return moment_text(threshold, kind)
    digits = 7 if abs(threshold) < 1e4 else 14  # coordinates differ only in their last digits
    return f"{threshold:.{digits}g}"
