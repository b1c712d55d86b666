"""The default learner's score of a threshold: each graph counts once, by its nearest binding."""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import subkernel, unsigned
from smrf_cli.engine.smrf.kernels.gaussians import Workspace

ROLES = 3
POSITIVE, NEGATIVE, DECOY = range(ROLES)
SCORE, GAIN, LAST_KEY, NEXT_KEY = range(4)  # the cells of an outcome, in the order of `Outcome`
BINS = 48  # a round figure whose tuning is not recorded


class Outcome(NamedTuple):
    """How a threshold fares. Kernels write these to an array."""

    score: float  # the gain against the negatives plus that against the decoys
    gain: float  # against the negatives alone
    last_key: float  # of the last positive taken
    next_key: float  # of the first negative after it


class Bags(NamedTuple):
    """The graphs that still have bindings: positives, then negatives, then decoys."""

    starts: np.ndarray  # int64 (bags + 1,), into the bindings
    firsts: np.ndarray  # int64 (ROLES + 1,): the bags of role r are firsts[r]:firsts[r + 1]
    positives: int  # graphs being scored, those without bindings too
    negatives: int
    x_log_x: np.ndarray  # by integer x


@subkernel
def gain_of(x_log_x: np.ndarray, hits: int, false_hits: int, positives: int, negatives: int) -> float:
    """The Bernoulli log-likelihood gained by setting apart some graphs, if they are the more positive."""
    if hits * negatives <= false_hits * positives:
        return 0.0
    misses = positives - hits
    rejections = negatives - false_hits
    cells = x_log_x[hits] + x_log_x[false_hits] + x_log_x[misses] + x_log_x[rejections]
    margins = x_log_x[hits + false_hits] + x_log_x[misses + rejections] + x_log_x[positives] + x_log_x[negatives]
    return cells - margins + x_log_x[positives + negatives]


@subkernel
def score_of(bags: Bags, hits: int, false_hits: int, decoy_hits: int) -> float:
    """The gain against the negatives, plus that against the decoys."""
    real = gain_of(bags.x_log_x, hits, false_hits, bags.positives, bags.negatives)
    return real + gain_of(
        bags.x_log_x, hits, decoy_hits, bags.firsts[NEGATIVE], bags.firsts[ROLES] - bags.firsts[DECOY]
    )


@subkernel
def sweep(bags: Bags, work: Workspace, zooms: int) -> tuple[float, float]:
    """The best score of taking the bags with keys up to some value, and that value.

    A histogram stands in for sorting; each zoom repeats it over the bins around the best cut. A far key squeezes
    the others into a bin or two, so a stretch that holds most of the positives is swept again by itself.
    """
    low, high = _positives_range(bags, work.keys, -math.inf, math.inf)
    best = 0.0
    best_cut = low
    while low <= high:
        step = _fill_histogram(bags, work, low, high)
        crowded = _crowded_bin(bags, work.histogram)
        score, cut = _zoom(bags, work, low, step, zooms)
        if score > best:
            best = score
            best_cut = cut
        if crowded < 0:
            break
        span = high - low
        # Two bins, and half a bin on either side against rounding.
        low, high = _positives_range(bags, work.keys, low + (crowded - 1.5) * step, low + (crowded + 1.5) * step)
        if not 0.0 < high - low < span:
            break
    return best, best_cut


@subkernel
def _positives_range(bags: Bags, keys: np.ndarray, above: float, below: float) -> tuple[float, float]:
    """The least and the greatest of the positives' keys between two values."""
    low = math.inf
    high = -math.inf
    for bag in range(bags.firsts[NEGATIVE]):
        if above < keys[bag] < below:
            low = min(low, keys[bag])
            high = max(high, keys[bag])
    return low, high


@subkernel
def _fill_histogram(bags: Bags, work: Workspace, low: float, high: float) -> float:
    """Bin b ends at `low + b * step`, and the outer two hold what lies beyond the range. Returns the step."""
    step = (high - low) / (BINS - 2) + 1e-12
    for role in range(ROLES):
        for slot in range(BINS + 1):
            work.histogram[role, slot] = 0
        for bag in range(bags.firsts[role], bags.firsts[role + 1]):
            place = (work.keys[bag] - low) / step + 1.0  # NaN where values overflow
            work.histogram[role, int(max(place, 0.0)) if place < BINS else BINS] += 1
    return step


@subkernel
def _crowded_bin(bags: Bags, histogram: np.ndarray) -> int:
    """The first of the two fullest neighbouring bins, if they hold most of the positives; otherwise -1."""
    crowded = -1
    most = bags.firsts[NEGATIVE] // 2
    for slot in range(1, BINS - 1):
        held = histogram[POSITIVE, slot] + histogram[POSITIVE, slot + 1]
        if held > most:
            crowded = slot
            most = held
    return crowded


@subkernel
def _zoom(bags: Bags, work: Workspace, low: float, step: float, zooms: int) -> tuple[float, float]:
    """The best score and cut, starting from the histogram in `work`."""
    histogram = work.histogram
    best = 0.0
    cut = low
    for zoom in range(zooms):
        if zoom:
            low = cut - 2 * step
            step = _fill_histogram(bags, work, low, cut + 2 * step)
        hits = false_hits = decoy_hits = 0
        for slot in range(BINS):
            hits += histogram[POSITIVE, slot]
            false_hits += histogram[NEGATIVE, slot]
            decoy_hits += histogram[DECOY, slot]
            if histogram[POSITIVE, slot]:
                score = score_of(bags, hits, false_hits, decoy_hits)
                if score > best:
                    best = score
                    cut = low + slot * step
    return best, cut


@subkernel
def score_cut(bags: Bags, keys: np.ndarray, cut: float, outcome: np.ndarray) -> None:
    """Write the `Outcome` of taking the positives with keys up to `cut`."""
    last = -math.inf
    following = math.inf
    hits = false_hits = decoy_hits = 0
    for bag in range(bags.firsts[NEGATIVE]):
        if keys[bag] <= cut:
            last = max(last, keys[bag])
            hits += 1
    for bag in range(bags.firsts[NEGATIVE], bags.firsts[DECOY]):
        if keys[bag] <= last:
            false_hits += 1
        else:
            following = min(following, keys[bag])
    for bag in range(bags.firsts[DECOY], bags.firsts[ROLES]):
        decoy_hits += keys[bag] <= last
    outcome[SCORE] = score_of(bags, hits, false_hits, decoy_hits)
    outcome[GAIN] = gain_of(bags.x_log_x, hits, false_hits, bags.positives, bags.negatives)
    outcome[LAST_KEY] = last
    outcome[NEXT_KEY] = following


@subkernel
def find_nearest(bags: Bags, distances: np.ndarray, keys: np.ndarray, squared: bool) -> None:
    for bag in range(bags.firsts[ROLES]):
        least = np.float32(math.inf)
        for binding in range(unsigned(bags.starts[bag]), unsigned(bags.starts[bag + 1])):
            least = distances[binding] if distances[binding] < least else least
        keys[bag] = math.sqrt(least) if squared else least
