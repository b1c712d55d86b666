"""Leaf probabilities when graphs are scored, not bindings; and a graph's probability from its leaves."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.effort import Walk, refuse_long_walks
from smrf_cli.engine.smrf.groups import GroupedLabels
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.task import log_likelihood
from smrf_cli.engine.smrf.tree import Address, Leaf, Tree
from smrf_cli.engine.threads import Threads

# Round figures whose tuning is not recorded.
LEVEL_COST = 4.0  # nats that a leaf must gain to have a probability of its own
GRADING_POWER = 20.0  # a binding 10% inside a boundary has 89% of its leaf's lift
OBJECTS_PER_THREAD = 2000  # the least that are worth handing over

MOST_RATIO = 1e10  # its grading power still fits a float


class Ranking(NamedTuple):
    tree: Tree  # with its leaves filled in
    reached: dict[Address, np.ndarray]  # by which graphs
    accepting: list[Address]  # the leaves above the lowest probability, best first
    log_likelihood: float
    overcount: float  # the part of it that comes from counting a group's graphs as independent examples

    @property
    def evidence(self) -> float:
        return self.log_likelihood - self.overcount


class _Level(NamedTuple):
    """Leaves that share a probability."""

    leaves: list[Address]
    claim: np.ndarray  # how many positive and negative graphs have their best leaf among them


def rank_leaves(scenes: Scenes, labels: np.ndarray, tree: Tree, grouped: GroupedLabels | None = None) -> Ranking:
    """Give leaves probabilities such that each graph counts once, at the most probable leaf it reaches.

    The purest leaf claims its graphs first, then the purest among the rest, while that is significant.
    The other leaves, those that no training graph reaches too, share the rate of the unclaimed graphs.
    """
    # One walk for each question: that to an answer which no binding gives, usually Error, runs to its end.
    refuse_long_walks(scenes, [Walk(tree.path((*address, YES)), nearest=False) for address in tree.questions])
    graphs = np.arange(len(scenes))
    reached = {leaf: bindings.reaches(scenes, tree.path(leaf), graphs) for leaf in tree.leaf_addresses()}

    def tally(members: np.ndarray) -> np.ndarray:
        positives = np.count_nonzero(members & labels)
        return np.array([positives, np.count_nonzero(members) - positives])

    unclaimed = np.ones(len(scenes), bool)
    levels: list[_Level] = []
    while True:
        total = tally(unclaimed)
        claims = {leaf: tally(members & unclaimed) for leaf, members in reached.items()}
        worthy = [leaf for leaf, claim in claims.items() if _stands_out(claim, total)]
        if not worthy:
            break
        leaf = max(worthy, key=lambda each: _rate(claims[each]))
        unclaimed &= ~reached[leaf]
        levels.append(_Level([leaf], claims[leaf]))
        while len(levels) > 1 and _rate(levels[-1].claim) > _rate(levels[-2].claim):  # pool adjacent violators
            later = levels.pop()
            earlier = levels.pop()
            levels.append(_Level(earlier.leaves + later.leaves, earlier.claim + later.claim))

    rates = {leaf: _rate(claim) for members, claim in levels for leaf in members}
    leaves = {leaf: Leaf(rates.get(leaf, _rate(total)), *tally(members).tolist()) for leaf, members in reached.items()}
    likelihood = log_likelihood(*total) + sum(log_likelihood(*claim) for _, claim in levels)
    overcount = 0.0
    if grouped:
        by_leaf = [members * leaves[leaf].probability for leaf, members in reached.items()]
        overcount = grouped.overcount(np.max(by_leaf, axis=0))
    return Ranking(Tree(tree.questions, leaves), reached, list(rates), likelihood, overcount)


def _rate(tally: np.ndarray) -> float:
    positives, negatives = tally
    return float((positives + 0.5) / (positives + negatives + 1.0))  # Jeffreys' prior keeps it off 0 and 1


def _stands_out(claim: np.ndarray, total: np.ndarray) -> bool:
    rest = total - claim
    gain = log_likelihood(*claim) + log_likelihood(*rest) - log_likelihood(*total)
    return _rate(claim) > _rate(rest) and gain > LEVEL_COST


def probabilities(scenes: Scenes, tree: Tree, graded: bool, threads: Threads) -> np.ndarray:
    """Each graph's probability, from its best binding (Section III, "Graph Evaluation").

    Graded, a leaf's lift above the lowest leaf fades as a logistic function of the binding's log ratio,
    so that near misses rank above far ones.
    """
    floor = tree.floor
    raised = tree.raised_leaves()
    refuse_long_walks(scenes, [Walk(tree.path(address), nearest=graded) for address in raised])

    def score(graphs: np.ndarray) -> np.ndarray:
        lifts = np.zeros(len(graphs))
        for address in raised:
            if graded:
                ratios = np.minimum(bindings.best(scenes, tree.path(address), graphs).ratios, MOST_RATIO)
                shares = 1.0 / (1.0 + ratios**GRADING_POWER)
            else:
                shares = bindings.reaches(scenes, tree.path(address), graphs)
            lifts = np.maximum(lifts, (tree.leaves[address].probability - floor) * shares)
        return floor + lifts

    blocks = min(threads.count, 1 + len(scenes.values) // OBJECTS_PER_THREAD)
    return np.concatenate(threads.map(score, np.array_split(np.arange(len(scenes)), blocks)))
