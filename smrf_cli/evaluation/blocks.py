"""Cutting time into periods, and space into regions. Equal times and equal places are never parted."""

from typing import NamedTuple

import numpy as np

# Judgements, not tuned on any score.
DIRECTIONS = 12  # in which a cut is tried
LEAST_SPREAD = 0.6  # along a direction, against the widest one's; it keeps regions from becoming strips
LEAST_SHARE = 1 / 3  # of its due number of examples, for either side of a cut
SIZE_TOLERANCE = 0.2  # in regions: a cut that misses its due place by this much needs a gap 1.6 times as wide


def periods(times: np.ndarray, sizes: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each example's period, from 0. They hold about these shares of the sizes, and are fewer only if times are."""
    codes = np.unique(times, return_inverse=True)[1]
    earlier = np.cumsum(np.bincount(codes, sizes))[:-1]  # the examples before each possible cut
    dues = sizes.sum() * np.cumsum(shares)[:-1] / shares.sum()
    if len(earlier) <= len(dues):
        return codes
    cuts = []
    first = 0
    for done, due in enumerate(dues, 1):
        end = len(earlier) - (len(dues) - done)  # leaves a time for each later period
        cuts.append(first + int(np.abs(earlier[first:end] - due).argmin()))
        first = cuts[-1] + 1
    return np.searchsorted(cuts, codes)


def regions(points: np.ndarray, sizes: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Each point's region, from 0: compact, of about equal size, and fewer than `count` only if the places are.

    Space is halved again and again by straight cuts. They seek gaps, so that a cluster of sites stays whole.
    """
    places, codes = np.unique(points, axis=0, return_inverse=True)
    place_sizes = np.bincount(codes, sizes)
    assignment = np.empty(len(places), np.int64)
    waiting = [(np.arange(len(places)), min(count, len(places)))]
    finished = 0
    while waiting:
        members, parts = waiting.pop()
        if parts == 1:
            assignment[members] = finished
            finished += 1
            continue
        cut = _best_cut(places[members], place_sizes[members], parts, random)
        waiting.append((members[cut.second], parts - cut.first_parts))
        waiting.append((members[cut.first], cut.first_parts))
    return assignment[codes]


class _Cut(NamedTuple):
    is_balanced: bool
    merit: float
    first: np.ndarray
    second: np.ndarray
    first_parts: int


def _best_cut(places: np.ndarray, sizes: np.ndarray, parts: int, random: np.random.Generator) -> _Cut:
    centred = places - places.mean(axis=0)
    _, axes = np.linalg.eigh(centred.T @ centred)
    plane = centred @ axes[:, -2:]  # of the two longest axes, since places on the globe have three
    angles = np.pi * (np.arange(DIRECTIONS) + random.random()) / DIRECTIONS
    directions = np.column_stack([np.cos(angles), np.sin(angles)])[:, : plane.shape[1]]
    positions = directions @ plane.T
    spreads = positions.std(axis=1)
    cuts = [_cut_along(each, sizes, parts) for each in positions[spreads >= LEAST_SPREAD * spreads.max()]]
    return max(cuts, key=lambda cut: (cut.is_balanced, cut.merit))


def _cut_along(positions: np.ndarray, sizes: np.ndarray, parts: int) -> _Cut:
    """At the widest gap, less a penalty for missing the place that gives each side its whole number of parts."""
    order = np.argsort(positions, kind="stable")
    first_places = np.arange(1, len(order))
    filled = parts * np.cumsum(sizes[order])[:-1] / sizes.sum()  # the first side's size, in regions
    fewest = np.maximum(parts - (len(order) - first_places), max(parts // 3, 1))
    most = np.minimum(first_places, parts - max(parts // 3, 1))
    first_parts = np.minimum(np.maximum(np.round(filled), fewest), most)
    gaps = np.maximum(np.diff(positions[order]), np.finfo(float).tiny)
    merits = np.log(gaps) - ((filled - first_parts) / SIZE_TOLERANCE) ** 2 / 2
    merits[fewest > most] = -np.inf
    balanced = (filled >= LEAST_SHARE * first_parts) & (parts - filled >= LEAST_SHARE * (parts - first_parts))
    balanced &= fewest <= most
    best = int(np.argmax(np.where(balanced, merits, -np.inf) if balanced.any() else merits))
    first, second = np.split(order, [best + 1])
    return _Cut(bool(balanced[best]), float(merits[best]), first, second, int(first_parts[best]))
