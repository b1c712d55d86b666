"""The paper's question optimisation (Section IV-A), with its hidden variables h."""

import math
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.compiled import allocating_kernel, kernel, subkernel
from smrf_cli.engine.smrf.kernels.gaussians import Workspace, argmin, copy_gaussian, fit_gaussian, measure, place_sphere
from smrf_cli.engine.smrf.kernels.walking import ERROR, NO, YES

NEW_LEAVES = 3  # one for each answer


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
        top = -1.0
        sharers = 0.0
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
            work.members[count] = binding
            work.weights[count] = h[binding]
            count += 1
    if count == 0:
        return False
    fit_gaussian(points, count, 0.0, work)
    measure(points, work)
    inside = outside = 0
    limit = np.float32(sigmas * sigmas)
    for binding in range(len(answers)):
        is_inside = work.distances[binding] <= limit
        is_outside = work.distances[binding] > limit
        answers[binding] = YES if is_inside else NO if is_outside else ERROR
        inside += is_inside
        outside += is_outside
    expansion.sizes[YES] = inside
    expansion.sizes[NO] = outside
    expansion.sizes[ERROR] = len(answers) - inside - outside
    return True


@subkernel
def _tally(answers: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> None:
    for group in range(len(starts) - 1):
        counts[group, YES] = counts[group, NO] = counts[group, ERROR] = 0.0
        for binding in range(starts[group], starts[group + 1]):
            counts[group, answers[binding]] += 1.0


@subkernel
def _weigh_leaves(h: np.ndarray, answers: np.ndarray, mass: np.ndarray, sizes: np.ndarray, rates: np.ndarray) -> None:
    """Equation 2, once the new leaves' mass is brought up to date."""
    mass[YES] = mass[NO] = mass[ERROR] = 0.0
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
    starts = expansion.starts
    parents = expansion.parent_starts
    sizes = expansion.sizes
    graphs, leaves = expansion.counts.shape
    h = np.empty(starts[graphs])
    parent_h = np.empty(len(parents) - 1)
    mass = np.empty(leaves)
    rates = np.empty(leaves)
    family_counts = np.empty((len(parent_h), NEW_LEAVES))
    family_h = np.empty((len(parent_h), NEW_LEAVES))
    graph_h = np.empty((graphs, leaves))
    answers = np.empty(points.shape[1], np.int8)

    place_sphere(points, anchor, work.gaussian)
    measure(points, work)
    for leaf in range(leaves):
        mass[leaf] = expansion.mass[leaf]
    for binding in range(len(h)):
        h[binding] = 0.0
    parent = 0
    for graph in range(graphs):
        while parent < len(parent_h) and parents[parent] < starts[graph + 1]:
            h[argmin(work.distances, starts[graph], starts[graph + 1])] += expansion.parent_h[parent]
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
            assign_h(family_counts, rates[:NEW_LEAVES], family_h)
            for parent in range(len(parent_h)):
                for binding in range(parents[parent], parents[parent + 1]):
                    h[binding] = parent_h[parent] * family_h[parent, answers[binding]]
            _weigh_leaves(h, answers, mass, sizes, rates)
            previous = local_likelihood
            local_likelihood = _log_likelihood(mass, sizes)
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
        copy_gaussian(work.gaussian, best)
        for leaf in range(leaves):
            best_mass[leaf] = mass[leaf]
