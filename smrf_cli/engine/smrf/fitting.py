"""Kernels that place a region among the images of bindings, for both learners.

Points are float32 (width, bindings) in standard units, with each graph's bindings adjacent. A binding
without an image is NaN, which fails every comparison and so is never nearest and never inside.
"""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, kernel, subkernel, unsigned

POSITIVE, NEGATIVE, DECOY = range(3)
BINS = 48
KEPT_SEEDS = 3
REFITS = 5
REFIT_REACH = 1.15  # a refit uses the positives within this many thresholds
MOST_SLACK = 1.2  # a threshold lies at most this many times as far as the last positive
LEAST_VARIANCE = 1e-5


class Bags(NamedTuple):
    """The graphs that still have bindings: positives, then negatives, then decoys."""

    starts: np.ndarray  # int64 (bags + 1,), into the bindings
    ends: np.ndarray  # int64 (4,): bags of role r are ends[r]:ends[r + 1]
    positives: int  # graphs being scored, those without bindings too
    negatives: int
    x_log_x: np.ndarray  # by integer x


class Workspace(NamedTuple):
    distances: np.ndarray  # float32 (bindings,)
    line: np.ndarray  # float32 (bindings,)
    weights: np.ndarray  # float64 (bindings,)
    members: np.ndarray  # int64 (bindings,)
    keys: np.ndarray  # float64 (bags,): how far each bag's nearest binding is
    histogram: np.ndarray  # int64 (3, BINS + 1)
    gaussian: np.ndarray  # float64 (width + 1, width): the mean, then the whitening matrix
    factor: np.ndarray  # float64 (width, width)


# Scoring graphs


@subkernel
def _gain(x_log_x: np.ndarray, hits: int, false_hits: int, positives: int, negatives: int) -> float:
    """The Bernoulli log-likelihood gained by setting apart some graphs, if they are the more positive."""
    if hits * negatives <= false_hits * positives:
        return 0.0
    misses, rejections = positives - hits, negatives - false_hits
    cells = x_log_x[hits] + x_log_x[false_hits] + x_log_x[misses] + x_log_x[rejections]
    margins = x_log_x[hits + false_hits] + x_log_x[misses + rejections] + x_log_x[positives] + x_log_x[negatives]
    return cells - margins + x_log_x[positives + negatives]


@subkernel
def _score(bags: Bags, hits: int, false_hits: int, decoy_hits: int) -> float:
    """The gain against the negatives, plus that against the decoys."""
    real = _gain(bags.x_log_x, hits, false_hits, bags.positives, bags.negatives)
    return real + _gain(bags.x_log_x, hits, decoy_hits, bags.ends[1], bags.ends[3] - bags.ends[2])


@subkernel
def _sweep(bags: Bags, work: Workspace, zooms: int) -> tuple[float, float]:
    """The best score of taking the bags with keys up to some value, and that value.

    A histogram stands in for sorting; each zoom repeats it over the bins around the best cut.
    """
    keys, histogram = work.keys, work.histogram
    low, high = math.inf, -math.inf
    for bag in range(bags.ends[1]):
        if keys[bag] < math.inf:
            low, high = min(low, keys[bag]), max(high, keys[bag])
    best, cut = 0.0, low
    if low > high:
        return best, cut
    for _ in range(zooms):
        step = (high - low) / (BINS - 2) + 1e-12
        for role in range(3):
            for slot in range(BINS + 1):
                histogram[role, slot] = 0
            for bag in range(bags.ends[role], bags.ends[role + 1]):
                histogram[role, int(min(max((keys[bag] - low) / step + 1.0, 0.0), BINS))] += 1
        hits = false_hits = decoy_hits = 0
        for slot in range(BINS):
            hits += histogram[POSITIVE, slot]
            false_hits += histogram[NEGATIVE, slot]
            decoy_hits += histogram[DECOY, slot]
            if histogram[POSITIVE, slot]:
                score = _score(bags, hits, false_hits, decoy_hits)
                if score > best:
                    best, cut = score, low + slot * step
        low, high = cut - 2 * step, cut + 2 * step
    return best, cut


@subkernel
def _settle(bags: Bags, keys: np.ndarray, cut: float, outcome: np.ndarray) -> None:
    """Write to `outcome`: the score, the real gain, the last positive's key, the next negative's, and
    the mean and the least key of the positives taken."""
    first, last, following, total = math.inf, -math.inf, math.inf, 0.0
    hits = false_hits = decoy_hits = 0
    for bag in range(bags.ends[1]):
        if keys[bag] <= cut:
            first, last = min(first, keys[bag]), max(last, keys[bag])
            total += keys[bag]
            hits += 1
    for bag in range(bags.ends[1], bags.ends[2]):
        if keys[bag] <= last:
            false_hits += 1
        else:
            following = min(following, keys[bag])
    for bag in range(bags.ends[2], bags.ends[3]):
        decoy_hits += keys[bag] <= last
    outcome[0] = _score(bags, hits, false_hits, decoy_hits)
    outcome[1] = _gain(bags.x_log_x, hits, false_hits, bags.positives, bags.negatives)
    outcome[2], outcome[3], outcome[4], outcome[5] = last, following, total / max(hits, 1), first


@subkernel
def _nearest(bags: Bags, distances: np.ndarray, keys: np.ndarray, squared: bool) -> None:
    for bag in range(bags.ends[3]):
        least = np.float32(math.inf)
        for binding in range(unsigned(bags.starts[bag]), unsigned(bags.starts[bag + 1])):
            least = distances[binding] if distances[binding] < least else least
        keys[bag] = math.sqrt(least) if squared else least


# Gaussians


@subkernel
def _fit_gaussian(points: np.ndarray, count: int, shrinkage: float, work: Workspace) -> None:
    """Equation 1, over the first `count` of `work.members` with `work.weights`, shrunk towards a sphere."""
    width = len(points)
    mean, whitening, factor = work.gaussian[0], work.gaussian[1:], work.factor
    mass = trace = 0.0
    for k in range(count):
        mass += work.weights[k]
    for i in range(width):
        total = 0.0
        for k in range(count):
            total += work.weights[k] * points[i, work.members[k]]
        mean[i] = total / mass
        for j in range(i + 1):
            total = 0.0
            for k in range(count):
                member = work.members[k]
                total += work.weights[k] * (points[i, member] - mean[i]) * (points[j, member] - mean[j])
            factor[i, j] = (1.0 - shrinkage) * total / mass
        trace += total / mass
    for i in range(width):  # Cholesky's factor in place, and its inverse, a row at a time
        factor[i, i] += shrinkage * trace / width + LEAST_VARIANCE
        for j in range(i + 1):
            total = factor[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total / factor[j, j] if j < i else math.sqrt(max(total, LEAST_VARIANCE))
        for j in range(i + 1):
            total = 1.0 if j == i else 0.0
            for k in range(j, i):
                total -= factor[i, k] * whitening[k, j]
            whitening[i, j] = total / factor[i, i]


@subkernel
def _measure(points: np.ndarray, work: Workspace) -> None:
    """Squared Mahalanobis distances from `work.gaussian`, in loops that vectorise over bindings."""
    width, count = points.shape
    distances, line = work.distances, work.line
    for binding in range(count):
        distances[binding] = 0.0
    for i in range(width):
        offset, started = 0.0, False
        for j in range(i + 1):
            offset += work.gaussian[i + 1, j] * work.gaussian[0, j]
        shift = np.float32(offset)
        for j in range(i + 1):
            weight, coordinates = np.float32(work.gaussian[i + 1, j]), points[j]
            if j == i:
                for binding in range(count):
                    whitened = weight * coordinates[binding] - shift + (line[binding] if started else np.float32(0))
                    distances[binding] += whitened * whitened
            elif weight != 0.0:
                for binding in range(count):
                    line[binding] = weight * coordinates[binding] + (line[binding] if started else np.float32(0))
                started = True


@subkernel
def _place_sphere(points: np.ndarray, binding: int, gaussian: np.ndarray) -> None:
    for i in range(len(points)):
        gaussian[0, i] = points[i, binding]
        for j in range(len(points)):
            gaussian[i + 1, j] = i == j


@subkernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]


@subkernel
def _argmin(distances: np.ndarray, start: int, end: int) -> int:
    nearest, least = start, np.float32(math.inf)
    for binding in range(start, end):
        if distances[binding] < least:
            nearest, least = binding, distances[binding]
    return nearest


# The default learner's regions


@subkernel
def _refine(points: np.ndarray, bags: Bags, work: Workspace, best: np.ndarray, outcome: np.ndarray) -> None:
    """Alternate between thresholding `work.gaussian` and refitting it to the positives' nearest bindings."""
    previous = -1
    for refit in range(REFITS + 1):
        _measure(points, work)
        _nearest(bags, work.distances, work.keys, True)
        score, cut = _sweep(bags, work, 2)
        # A fitted Gaussian is centred on the concept; a seed is only somewhere inside it.
        if refit and score >= outcome[0]:
            _settle(bags, work.keys, cut, outcome)
            _copy(work.gaussian, best)
        count = checksum = 0
        for bag in range(bags.ends[1]):
            if work.keys[bag] <= REFIT_REACH * cut:
                work.members[count] = _argmin(work.distances, bags.starts[bag], bags.starts[bag + 1])
                work.weights[count] = 1.0
                checksum += work.members[count]
                count += 1
        if count == 0 or checksum == previous:
            return
        previous = checksum
        _fit_gaussian(points, count, min(1.0, 0.05 + 2.0 * len(points) / (count + len(points))), work)


@allocating_kernel
def fit_volume(
    points: np.ndarray, bags: Bags, seeds: np.ndarray, work: Workspace, best: np.ndarray, outcome: np.ndarray
) -> None:
    """Find the Gaussian that scores best, starting from `best` if it holds one and from spheres at `seeds`."""
    if best[1, 0] != 0.0:
        _copy(best, work.gaussian)
        _refine(points, bags, work, best, outcome)
    scores = np.empty(len(seeds))
    for index in range(len(seeds)):
        _place_sphere(points, seeds[index], work.gaussian)
        _measure(points, work)
        _nearest(bags, work.distances, work.keys, True)
        scores[index] = _sweep(bags, work, 1)[0]
    for _ in range(min(KEPT_SEEDS, len(seeds))):
        leader = 0
        for index in range(len(seeds)):
            leader = index if scores[index] > scores[leader] else leader
        if scores[leader] <= 0.4 * outcome[0]:
            break
        scores[leader] = 0.0
        _place_sphere(points, seeds[leader], work.gaussian)
        _refine(points, bags, work, best, outcome)


@kernel
def fit_bound(points: np.ndarray, bags: Bags, work: Workspace, normal: np.ndarray, outcome: np.ndarray) -> None:
    """Find the upper or lower bound on one dimension that scores best."""
    for dimension in range(len(points)):
        for sign in (1.0, -1.0):
            for binding in range(points.shape[1]):
                work.distances[binding] = sign * points[dimension, binding]
            _nearest(bags, work.distances, work.keys, False)
            score, cut = _sweep(bags, work, 3)
            if score > outcome[0]:
                _settle(bags, work.keys, cut, outcome)
                for i in range(len(points)):
                    normal[i] = sign if i == dimension else 0.0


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
            score = _score(bags, hits[POSITIVE, code], hits[NEGATIVE, code], hits[DECOY, code])
            if score > best:
                winner, best = code, score
        if winner < 0:
            return
        chosen[winner] = True
        outcome[0] = best
        outcome[1] = _gain(bags.x_log_x, hits[POSITIVE, winner], hits[NEGATIVE, winner], bags.positives, bags.negatives)


# The paper's question optimisation (Section IV-A)


class Expansion(NamedTuple):
    """A leaf's bindings after an expansion, and what Equation 3 needs of the rest of the tree.

    Positive graphs come first. Leaves 0 to 2 are the new Yes, No and Error; the others follow.
    """

    starts: np.ndarray  # int64 (positives + 1,), into the bindings
    parent_starts: np.ndarray  # int64: the same for the positives' bindings before the expansion
    parent_h: np.ndarray  # float64: h of those bindings
    counts: np.ndarray  # float64 (positives, leaves): bindings of each positive graph in each leaf
    sizes: np.ndarray  # float64 (leaves,): bindings of all graphs in each leaf
    mass: np.ndarray  # float64 (leaves,): the sum of h in each leaf


@subkernel
def _log_likelihood(mass: np.ndarray, sizes: np.ndarray) -> float:
    """The logarithm of Equation 3, with leaf probabilities from Equation 2."""
    total = 0.0
    for leaf in range(len(mass)):
        if 1e-12 < mass[leaf] < sizes[leaf] - 1e-12:
            probability = mass[leaf] / sizes[leaf]
            total += mass[leaf] * math.log(probability) + (sizes[leaf] - mass[leaf]) * math.log(1.0 - probability)
    return total


@kernel
def assign_h(counts: np.ndarray, probabilities: np.ndarray, h: np.ndarray) -> None:
    """Solve Equation 3's linear programme: `h[g, k]` is the h of each binding of graph g in leaf k.

    log L is linear in h with slope logit Pr(k), and only the sum over a graph is constrained, so each
    graph's unit goes to the most probable leaf that it reaches. Ties share it equally.
    """
    for graph in range(len(counts)):
        top, sharers = -1.0, 0.0
        for leaf in range(len(probabilities)):
            if counts[graph, leaf] > 0.0 and probabilities[leaf] >= top:
                sharers = counts[graph, leaf] + (sharers if probabilities[leaf] == top else 0.0)
                top = probabilities[leaf]
        for leaf in range(len(probabilities)):
            h[graph, leaf] = 1.0 / sharers if counts[graph, leaf] > 0.0 and probabilities[leaf] == top else 0.0


@subkernel
def _sort_into_leaves(
    points: np.ndarray,
    h: np.ndarray,
    sigmas: float,
    expansion: Expansion,
    work: Workspace,
    answers: np.ndarray,
) -> bool:
    """Equation 1, then each binding's answer and the new leaves' sizes; False if no image has weight."""
    count = 0
    for binding in range(len(h)):
        if h[binding] > 0.0 and points[0, binding] == points[0, binding]:
            work.members[count], work.weights[count] = binding, h[binding]
            count += 1
    if count == 0:
        return False
    _fit_gaussian(points, count, 0.0, work)
    _measure(points, work)
    inside = outside = 0
    limit = np.float32(sigmas * sigmas)
    for binding in range(len(answers)):
        is_inside, is_outside = work.distances[binding] <= limit, work.distances[binding] > limit
        answers[binding] = 2 - 2 * is_inside - is_outside
        inside += is_inside
        outside += is_outside
    expansion.sizes[0], expansion.sizes[1], expansion.sizes[2] = (
        inside,
        outside,
        len(answers) - inside - outside,
    )
    return True


@subkernel
def _tally(answers: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> None:
    for group in range(len(starts) - 1):
        counts[group, 0] = counts[group, 1] = counts[group, 2] = 0.0
        for binding in range(starts[group], starts[group + 1]):
            counts[group, answers[binding]] += 1.0


@subkernel
def _weigh_leaves(h: np.ndarray, answers: np.ndarray, mass: np.ndarray, sizes: np.ndarray, rates: np.ndarray) -> None:
    """Equation 2, once the new leaves' mass is brought up to date."""
    mass[0] = mass[1] = mass[2] = 0.0
    for binding in range(len(h)):
        mass[answers[binding]] += h[binding]
    for leaf in range(len(mass)):
        rates[leaf] = mass[leaf] / max(sizes[leaf], 1.0)


@allocating_kernel
def optimise_question(
    points: np.ndarray, anchor: int, sigmas: float, tolerance: float, expansion: Expansion,
    work: Workspace, best: np.ndarray, best_mass: np.ndarray,
) -> float:  # fmt: skip
    """OptimizeQuestion. Returns log L, and writes the Gaussian and each leaf's sum of h.

    At the start, each graph's h in the leaf lies on its binding nearest to the binding `anchor`.
    """
    starts, parents, sizes = expansion.starts, expansion.parent_starts, expansion.sizes
    graphs, leaves = expansion.counts.shape
    h, parent_h = np.empty(starts[graphs]), np.empty(len(parents) - 1)
    mass, rates = np.empty(leaves), np.empty(leaves)
    family_counts, family_h = np.empty((len(parent_h), 3)), np.empty((len(parent_h), 3))
    graph_h, answers = np.empty((graphs, leaves)), np.empty(points.shape[1], np.int8)

    _place_sphere(points, anchor, work.gaussian)
    _measure(points, work)
    for leaf in range(leaves):
        mass[leaf] = expansion.mass[leaf]
    for binding in range(len(h)):
        h[binding] = 0.0
    parent = 0
    for graph in range(graphs):
        while parent < len(parent_h) and parents[parent] < starts[graph + 1]:
            h[_argmin(work.distances, starts[graph], starts[graph + 1])] += expansion.parent_h[parent]
            parent += 1

    best_likelihood = -math.inf
    while True:
        for parent in range(len(parent_h)):
            parent_h[parent] = 0.0
            for binding in range(parents[parent], parents[parent + 1]):
                parent_h[parent] += h[binding]
        local_likelihood = -math.inf
        while True:  # h local to the question: each parent deals its own h among its children
            if not _sort_into_leaves(points, h, sigmas, expansion, work, answers):
                return best_likelihood
            _weigh_leaves(h, answers, mass, sizes, rates)
            _tally(answers, parents, family_counts)
            assign_h(family_counts, rates[:3], family_h)
            for parent in range(len(parent_h)):
                for binding in range(parents[parent], parents[parent + 1]):
                    h[binding] = parent_h[parent] * family_h[parent, answers[binding]]
            _weigh_leaves(h, answers, mass, sizes, rates)
            previous, local_likelihood = local_likelihood, _log_likelihood(mass, sizes)
            if local_likelihood - previous <= tolerance:
                break
        _tally(answers, starts, expansion.counts)  # all h
        assign_h(expansion.counts, rates, graph_h)
        for leaf in range(leaves):
            mass[leaf] = 0.0
        for graph in range(graphs):
            for leaf in range(leaves):
                mass[leaf] += graph_h[graph, leaf] * expansion.counts[graph, leaf]
            for binding in range(starts[graph], starts[graph + 1]):
                h[binding] = graph_h[graph, answers[binding]]
        likelihood = _log_likelihood(mass, sizes)
        if likelihood - best_likelihood <= tolerance:
            return best_likelihood
        best_likelihood = likelihood
        _copy(work.gaussian, best)
        for leaf in range(leaves):
            best_mass[leaf] = mass[leaf]
