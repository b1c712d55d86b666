"""The default learner's search for the best region of each shape."""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, kernel, subkernel, unsigned
from smrf_cli.engine.smrf.kernels.gaussians import (
    Workspace,
    argmin,
    copy_gaussian,
    fit_gaussian,
    fit_selected,
    measure,
    place_sphere,
)
from smrf_cli.engine.smrf.kernels.scales import OUTLYING
from smrf_cli.engine.smrf.kernels.scoring import (
    DECOY,
    NEGATIVE,
    POSITIVE,
    Bags,
    find_nearest,
    gain_of,
    score_of,
    settle,
    sweep,
)

KEPT_SEEDS = 3
REFITS = 5
REFIT_REACH = 1.15  # a refit uses the positives within this many thresholds
WIDE = 12  # dimensions, beyond which a region selects among them


@subkernel
def _refine(points: np.ndarray, bags: Bags, work: Workspace, best: np.ndarray, outcome: np.ndarray) -> None:
    """Alternate between thresholding `work.gaussian` and refitting it to the positives' nearest bindings."""
    previous = -1
    for refit in range(REFITS + 1):
        measure(points, work)
        find_nearest(bags, work.distances, work.keys, True)
        score, cut = sweep(bags, work, 2)
        # A fitted Gaussian is centred on the concept; a seed is only somewhere inside it.
        if refit and score >= outcome[0]:
            settle(bags, work.keys, cut, outcome)
            copy_gaussian(work.gaussian, best)
        count = checksum = 0
        for bag in range(bags.ends[1]):
            if work.keys[bag] <= REFIT_REACH * cut:
                work.members[count] = argmin(work.distances, bags.starts[bag], bags.starts[bag + 1])
                work.weights[count] = 1.0
                checksum += work.members[count]
                count += 1
        if count == 0 or checksum == previous:
            return
        previous = checksum
        if len(points) > WIDE:
            fit_selected(points, count, work)
        else:
            fit_gaussian(points, count, min(1.0, 0.05 + 2.0 * len(points) / (count + len(points))), work)


@allocating_kernel
def fit_volume(
    points: np.ndarray,
    bags: Bags,
    seeds: np.ndarray,
    warm: bool,
    work: Workspace,
    best: np.ndarray,
    outcome: np.ndarray,
) -> None:
    """Find the Gaussian that scores best, starting from `best` if `warm`, and from spheres at `seeds`."""
    if warm:
        copy_gaussian(best, work.gaussian)
        _refine(points, bags, work, best, outcome)
    scores = np.empty(len(seeds))
    for index in range(len(seeds)):
        place_sphere(points, seeds[index], work.gaussian)
        measure(points, work)
        find_nearest(bags, work.distances, work.keys, True)
        scores[index] = sweep(bags, work, 1)[0]
    for _ in range(min(KEPT_SEEDS, len(seeds))):
        leader = 0
        for index in range(len(seeds)):
            leader = index if scores[index] > scores[leader] else leader
        if scores[leader] <= 0.4 * outcome[0]:
            break
        scores[leader] = 0.0
        place_sphere(points, seeds[leader], work.gaussian)
        _refine(points, bags, work, best, outcome)


@kernel
def fit_outside(points: np.ndarray, bags: Bags, work: Workspace, outcome: np.ndarray) -> None:
    """Leave in `work.gaussian` the bulk of the negatives' bindings, and score lying far from it.

    Keys are minus distances.
    """
    count = 0
    for binding in range(bags.starts[bags.ends[1]], bags.starts[bags.ends[2]]):
        in_bulk = True
        for coordinates in points:
            in_bulk &= abs(coordinates[binding]) <= OUTLYING
        if in_bulk:
            work.members[count] = binding
            work.weights[count] = 1.0
            count += 1
    if count > len(points):
        fit_gaussian(points, count, 0.05, work)
        measure(points, work)
        for binding in range(unsigned(points.shape[1])):
            work.distances[binding] = -math.sqrt(work.distances[binding])
        find_nearest(bags, work.distances, work.keys, False)
        settle(bags, work.keys, sweep(bags, work, 3)[1], outcome)


@subkernel
def _try_direction(points: np.ndarray, bags: Bags, work: Workspace, normal: np.ndarray, outcome: np.ndarray) -> None:
    for binding in range(unsigned(points.shape[1])):
        work.distances[binding] = 0.0
    for dimension in range(len(points)):
        weight, coordinates = np.float32(normal[dimension]), points[dimension]
        for binding in range(unsigned(points.shape[1] if weight else 0)):
            work.distances[binding] += weight * coordinates[binding]
    find_nearest(bags, work.distances, work.keys, False)
    settle(bags, work.keys, sweep(bags, work, 3)[1], outcome)


@kernel
def fit_bound(points: np.ndarray, bags: Bags, work: Workspace, normal: np.ndarray, outcome: np.ndarray) -> None:
    """Find the upper or lower bound on one dimension that scores best. `normal` starts as zeros."""
    best, best_side = 0.0, 0
    for side in range(2 * len(points)):
        normal[side // 2] = 1.0 - 2.0 * (side % 2)
        _try_direction(points, bags, work, normal, outcome)
        normal[side // 2] = 0.0
        if outcome[0] > best:
            best, best_side = outcome[0], side
    normal[best_side // 2] = 1.0 - 2.0 * (best_side % 2)
    _try_direction(points, bags, work, normal, outcome)


@kernel
def tilt_bound(points: np.ndarray, bags: Bags, work: Workspace, normal: np.ndarray, outcome: np.ndarray) -> None:
    """Turn a bound's normal by ever smaller steps, while that raises the score or widens the margin."""
    best, widest = outcome[0], outcome[3] - outcome[2]
    for step in (1.0, 0.5, 0.25, 0.1):
        for side in range(2 * len(points)):
            change = step * (1.0 - 2.0 * (side % 2))
            normal[side // 2] += change
            _try_direction(points, bags, work, normal, outcome)
            squares = 0.0
            for weight in normal:
                squares += weight * weight
            margin = (outcome[3] - outcome[2]) / math.sqrt(squares)
            if outcome[0] > best or (outcome[0] == best and margin > widest):
                best, widest = outcome[0], margin
            else:
                normal[side // 2] -= change
    _try_direction(points, bags, work, normal, outcome)


@kernel
def fit_box(points: np.ndarray, bags: Bags, work: Workspace, bounds: np.ndarray, outcome: np.ndarray) -> None:
    """Refit each side of a box in turn, given the others, and open those that keep no negative out.

    Side 2 d bounds dimension d from above, and side 2 d + 1 bounds its negative. Infinity is open.
    """
    for turn in range(3 * len(bounds)):
        side = turn % len(bounds)
        bounds[side] = math.inf
        for binding in range(unsigned(points.shape[1])):
            work.distances[binding] = (1 - 2 * (side % 2)) * points[side // 2, binding]
        for other in range(len(bounds)):
            sign, coordinates = np.float32(1 - 2 * (other % 2)), points[other // 2]
            for binding in range(unsigned(points.shape[1] if bounds[other] < math.inf else 0)):
                work.distances[binding] = (
                    work.distances[binding] if sign * coordinates[binding] <= bounds[other] else math.nan
                )
        find_nearest(bags, work.distances, work.keys, False)
        settle(bags, work.keys, sweep(bags, work, 3)[1], outcome)
        if outcome[0] > 0.0:
            bounds[side] = (outcome[2] + outcome[3]) / 2


@allocating_kernel
def fit_categories(
    codes: np.ndarray, bags: Bags, chosen: np.ndarray, most: int, cost: float, outcome: np.ndarray
) -> None:
    """Grow a set of categories greedily while each new one gains `cost`. A code of -1 is missing."""
    hits = np.empty((3, len(chosen)), np.int64)
    last_seen = np.empty(len(chosen), np.int64)
    for size in range(most):
        for code in range(len(chosen)):
            last_seen[code] = -1
        for role in range(3):
            taken = 0
            for code in range(len(chosen)):
                hits[role, code] = 0
            for bag in range(bags.ends[role], bags.ends[role + 1]):
                inside = False
                for binding in range(bags.starts[bag], bags.starts[bag + 1]):
                    inside |= codes[binding] >= 0 and chosen[codes[binding]]
                taken += inside
                for binding in range(bags.starts[bag], bags.starts[bag + 1]):
                    code = codes[binding]
                    if code >= 0 and not inside and last_seen[code] != bag:
                        last_seen[code] = bag
                        hits[role, code] += 1
            for code in range(len(chosen)):
                hits[role, code] += taken
        winner, best = -1, outcome[0] + (cost if size else 0.0)
        for code in range(len(chosen)):
            score = score_of(bags, hits[POSITIVE, code], hits[NEGATIVE, code], hits[DECOY, code])
            if score > best:
                winner, best = code, score
        if winner < 0:
            return
        chosen[winner] = True
        outcome[0] = best
        outcome[1] = gain_of(
            bags.x_log_x, hits[POSITIVE, winner], hits[NEGATIVE, winner], bags.positives, bags.negatives
        )
