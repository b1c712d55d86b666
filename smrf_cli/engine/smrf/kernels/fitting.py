"""The default learner's search for the best region of each shape."""

import math

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, inlined, kernel, subkernel, unsigned
from smrf_cli.engine.smrf.kernels.codes import WIDE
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
    GAIN,
    LAST_KEY,
    NEGATIVE,
    NEXT_KEY,
    POSITIVE,
    ROLES,
    SCORE,
    Bags,
    find_nearest,
    gain_of,
    score_cut,
    score_of,
    sweep,
)

# These three come from a prototype that was tried on generated scenes.
KEPT_SEEDS = 3
REFITS = 5
REFIT_REACH = 1.15  # a refit uses the positives within this many thresholds
# Round figures whose tuning is not recorded.
LEAST_SEED_SHARE = 0.4  # of the best score so far; a seed that scores less is not refined
LEAST_SHRINKAGE = 0.05  # of a covariance, towards a sphere
SHRINKAGE_RATE = 2.0  # how much more it is shrunk, times width / (members + width)
TILTS = (1.0, 0.5, 0.25, 0.1)  # the steps by which a bound's normal is turned
BOX_ROUNDS = 3
SEED_ZOOMS, VOLUME_ZOOMS, BOUND_ZOOMS = 1, 2, 3  # how finely `sweep` places a threshold


@inlined
def _sign(side: int) -> int:
    """Side 2 d bounds dimension d from above, and side 2 d + 1 bounds its negative."""
    return 1 - 2 * (side % 2)


@subkernel
def _score_distances(bags: Bags, work: Workspace, outcome: np.ndarray) -> None:
    """The outcome of the best upper bound on `work.distances`."""
    find_nearest(bags, work.distances, work.keys, False)
    _, cut = sweep(bags, work, BOUND_ZOOMS)
    score_cut(bags, work.keys, cut, outcome)


@subkernel
def _refine(points: np.ndarray, bags: Bags, work: Workspace, best: np.ndarray, outcome: np.ndarray) -> None:
    """Alternate between thresholding `work.gaussian` and refitting it to the positives' nearest bindings."""
    previous = -1
    for refit in range(REFITS + 1):
        measure(points, work)
        find_nearest(bags, work.distances, work.keys, True)
        score, cut = sweep(bags, work, VOLUME_ZOOMS)
        # A fitted Gaussian is centred on the concept; a seed is only somewhere inside it.
        if refit and score >= outcome[SCORE]:
            score_cut(bags, work.keys, cut, outcome)
            copy_gaussian(work.gaussian, best)
        count = checksum = 0
        for bag in range(bags.firsts[NEGATIVE]):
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
            shrinkage = LEAST_SHRINKAGE + SHRINKAGE_RATE * len(points) / (count + len(points))
            fit_gaussian(points, count, min(1.0, shrinkage), work)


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
        scores[index], _ = sweep(bags, work, SEED_ZOOMS)
    for _rank in range(min(KEPT_SEEDS, len(seeds))):
        leader = 0
        for index in range(len(seeds)):
            leader = index if scores[index] > scores[leader] else leader
        if scores[leader] <= LEAST_SEED_SHARE * outcome[SCORE]:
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
    for binding in range(bags.starts[bags.firsts[NEGATIVE]], bags.starts[bags.firsts[DECOY]]):
        in_bulk = True
        for coordinates in points:
            in_bulk &= abs(coordinates[binding]) <= OUTLYING
        if in_bulk:
            work.members[count] = binding
            work.weights[count] = 1.0
            count += 1
    if count > len(points):
        fit_gaussian(points, count, LEAST_SHRINKAGE, work)
        measure(points, work)
        for binding in range(unsigned(points.shape[1])):
            work.distances[binding] = -math.sqrt(work.distances[binding])
        _score_distances(bags, work, outcome)


@subkernel
def _try_direction(points: np.ndarray, bags: Bags, work: Workspace, normal: np.ndarray, outcome: np.ndarray) -> None:
    for binding in range(unsigned(points.shape[1])):
        work.distances[binding] = 0.0
    for dimension in range(len(points)):
        weight = np.float32(normal[dimension])
        coordinates = points[dimension]
        if weight == 0:
            continue
        for binding in range(unsigned(points.shape[1])):
            work.distances[binding] += weight * coordinates[binding]
    _score_distances(bags, work, outcome)


@kernel
def fit_bound(points: np.ndarray, bags: Bags, work: Workspace, normal: np.ndarray, outcome: np.ndarray) -> None:
    """Find the upper or lower bound on one dimension that scores best. `normal` starts as zeros."""
    best = 0.0
    best_side = 0
    for side in range(2 * len(points)):
        normal[side // 2] = _sign(side)
        _try_direction(points, bags, work, normal, outcome)
        normal[side // 2] = 0.0
        if outcome[SCORE] > best:
            best = outcome[SCORE]
            best_side = side
    normal[best_side // 2] = _sign(best_side)
    _try_direction(points, bags, work, normal, outcome)


@kernel
def tilt_bound(points: np.ndarray, bags: Bags, work: Workspace, normal: np.ndarray, outcome: np.ndarray) -> None:
    """Turn a bound's normal by ever smaller steps, while that raises the score or widens the margin."""
    best = outcome[SCORE]
    widest = outcome[NEXT_KEY] - outcome[LAST_KEY]
    for step in TILTS:
        for side in range(2 * len(points)):
            change = step * _sign(side)
            normal[side // 2] += change
            _try_direction(points, bags, work, normal, outcome)
            squares = 0.0
            for weight in normal:
                squares += weight * weight
            margin = (outcome[NEXT_KEY] - outcome[LAST_KEY]) / math.sqrt(squares)
            if outcome[SCORE] > best or (outcome[SCORE] == best and margin > widest):
                best = outcome[SCORE]
                widest = margin
            else:
                normal[side // 2] -= change
    _try_direction(points, bags, work, normal, outcome)


@kernel
def fit_box(points: np.ndarray, bags: Bags, work: Workspace, bounds: np.ndarray, outcome: np.ndarray) -> None:
    """Refit each side of a box in turn, given the others, and open those that keep no negative out.

    `bounds` has a cell for each side (see `_sign`), and infinity is open.
    """
    for turn in range(BOX_ROUNDS * len(bounds)):
        side = turn % len(bounds)
        bounds[side] = math.inf
        for binding in range(unsigned(points.shape[1])):
            work.distances[binding] = _sign(side) * points[side // 2, binding]
        for other in range(len(bounds)):
            if not bounds[other] < math.inf:
                continue
            sign = np.float32(_sign(other))
            coordinates = points[other // 2]
            for binding in range(unsigned(points.shape[1])):
                work.distances[binding] = (
                    work.distances[binding] if sign * coordinates[binding] <= bounds[other] else math.nan
                )
        _score_distances(bags, work, outcome)
        if outcome[SCORE] > 0.0:
            bounds[side] = (outcome[LAST_KEY] + outcome[NEXT_KEY]) / 2


@allocating_kernel
def fit_categories(
    codes: np.ndarray, bags: Bags, chosen: np.ndarray, most: int, cost: float, outcome: np.ndarray
) -> None:
    """Grow a set of categories greedily while each new one gains `cost`. A code of -1 is missing."""
    hits = np.empty((ROLES, len(chosen)), np.int64)
    last_seen = np.empty(len(chosen), np.int64)
    for size in range(most):
        for code in range(len(chosen)):
            last_seen[code] = -1
        for role in range(ROLES):
            taken = 0
            for code in range(len(chosen)):
                hits[role, code] = 0
            for bag in range(bags.firsts[role], bags.firsts[role + 1]):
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
        winner = -1
        best = outcome[SCORE] + (cost if size else 0.0)
        for code in range(len(chosen)):
            score = score_of(bags, hits[POSITIVE, code], hits[NEGATIVE, code], hits[DECOY, code])
            if score > best:
                winner = code
                best = score
        if winner < 0:
            return
        chosen[winner] = True
        outcome[SCORE] = best
        outcome[GAIN] = gain_of(
            bags.x_log_x, hits[POSITIVE, winner], hits[NEGATIVE, winner], bags.positives, bags.negatives
        )
