"""What graphs answer to a concept's questions: yes or no, or by how much.

Ratios extend those of `kernels.walking`: at most 1 means yes, a conjunction takes the largest, "at least k" the k-th
smallest, and a denial the reciprocal.
"""

from collections.abc import Iterator

import numpy as np

from smrf_cli.engine.smrf import bindings, effort
from smrf_cli.engine.smrf.concepts.language import (
    Alternative,
    Concept,
    Formula,
    GraphQuestion,
    Pattern,
    questions_of,
    shares,
)
from smrf_cli.engine.smrf.effort import Walk, refuse_long_walks
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.threads import Threads

# Round figures whose tuning is not recorded.
GRADING_POWER = 20.0  # a binding 10% inside a boundary has 89% of its leaf's lift
OBJECTS_PER_THREAD = 2000  # the least that are worth handing over

MOST_RATIO = 1e10  # its grading power still fits a float


def walks(formula: Formula, nearest: bool) -> Iterator[Walk]:
    """Those that answering takes."""
    for question in questions_of(formula):
        for pattern in filter(None, (question.pattern, question.rival)):
            for path in [neighbour.path for neighbour in pattern.neighbours] or [()]:
                yield Walk(pattern.own + path, nearest)


def is_affordable(scenes: Scenes, pattern: Pattern) -> bool:
    """Whether a search may ask for the objects that fit."""
    return all(effort.is_affordable(scenes, pattern.own + path) for path, _ in pattern.neighbours)


def fitting_objects(scenes: Scenes, pattern: Pattern, graphs: np.ndarray) -> np.ndarray:
    """In the order of the graphs."""
    objects = scenes.objects_of(graphs)
    if required := pattern.required:
        objects = objects[bindings.reaches_from(scenes, required, objects)]
    for path, present in pattern.neighbours:
        objects = objects[bindings.reaches_from(scenes, path, objects) == present]
    return objects


def count_fitting(scenes: Scenes, pattern: Pattern | None, graphs: np.ndarray) -> np.ndarray:
    """For each of the graphs. Nothing fits where there is no pattern."""
    if pattern is None:
        return np.zeros(len(graphs), np.int64)
    if not pattern.steps:
        return scenes.sizes[graphs]
    owners = scenes.owners[fitting_objects(scenes, pattern, graphs)]
    return np.bincount(owners, minlength=len(scenes))[graphs]


def holds(scenes: Scenes, question: GraphQuestion, graphs: np.ndarray) -> np.ndarray:
    if question.is_chain and question.steps:
        return bindings.reaches(scenes, question.steps, graphs) != question.negated
    counts = count_fitting(scenes, question.pattern, graphs)
    return question.holds(counts, count_fitting(scenes, question.rival, graphs))


def all_hold(scenes: Scenes, alternative: Alternative, graphs: np.ndarray) -> np.ndarray:
    return np.logical_and.reduce([holds(scenes, question, graphs) for question in alternative])


def any_holds(scenes: Scenes, formula: Formula, graphs: np.ndarray) -> np.ndarray:
    found = np.zeros(len(graphs), bool)
    for alternative in formula:
        found |= all_hold(scenes, alternative, graphs)
    return found


def object_ratios(scenes: Scenes, pattern: Pattern, objects: np.ndarray) -> np.ndarray:
    ratios = bindings.best_from(scenes, pattern.required, objects).ratios
    for path, present in pattern.neighbours:
        possible = np.flatnonzero(ratios < np.inf)
        nearest = bindings.best_from(scenes, path, objects[possible]).ratios
        ratios[possible] = np.maximum(ratios[possible], nearest if present else _denied(nearest))
    return ratios


def graph_ratios(scenes: Scenes, question: GraphQuestion, graphs: np.ndarray) -> np.ndarray:
    """`graphs` are in ascending order."""
    if question.share:
        with np.errstate(divide="ignore"):
            ratios = question.share / shares(count_fitting(scenes, question.pattern, graphs), scenes.sizes[graphs])
        return _denied(ratios) if question.negated else ratios
    if question.exact or question.rival is not None:  # no one boundary decides these
        return np.where(holds(scenes, question, graphs), 0.0, np.inf)
    if question.is_chain and question.steps:
        ratios = bindings.best(scenes, question.steps, graphs).ratios
    else:
        objects = scenes.objects_of(graphs)
        by_object = object_ratios(scenes, question.pattern, objects)
        ascending = scenes.sorted_within(by_object, objects)
        sizes = scenes.sizes[graphs]
        firsts = np.cumsum(sizes) - sizes
        enough = sizes >= question.least
        ratios = np.full(len(graphs), np.inf)
        ratios[enough] = ascending[firsts[enough] + question.least - 1]
    return _denied(ratios) if question.negated else ratios


def _denied(ratios: np.ndarray) -> np.ndarray:
    """The boundary belongs to yes."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.where(ratios == 1, np.nextafter(1.0, 2.0), 1 / ratios)


def _recentred(shares: np.ndarray, middle: float) -> np.ndarray:
    """With their odds scaled so that a half becomes `middle`."""
    return middle * shares / (middle * shares + (1 - middle) * (1 - shares))


def probabilities(scenes: Scenes, concept: Concept, graded: bool, threads: Threads) -> np.ndarray:
    """Each graph's probability, from the first branch that takes it (Section III, "Graph Evaluation").

    Graded, a branch's lift away from `otherwise` fades as a logistic function of its log ratio, so that near misses
    rank above far ones.
    """
    base = concept.otherwise.probability
    refuse_long_walks(scenes, list(walks(concept.formula, nearest=graded)))

    def score(graphs: np.ndarray) -> np.ndarray:
        lifts = np.zeros(len(graphs))
        for alternative, leaf in concept.branches:
            if graded:
                ratios = np.max([graph_ratios(scenes, question, graphs) for question in alternative], axis=0)
                shares = 1.0 / (1.0 + np.minimum(ratios, MOST_RATIO) ** GRADING_POWER)
                if concept.decisive and (base - 1 / 2) * (leaf.probability - 1 / 2) < 0:
                    shares = _recentred(shares, (1 / 2 - base) / (leaf.probability - base))
            else:
                shares = all_hold(scenes, alternative, graphs)
            lifts = np.maximum(lifts, abs(leaf.probability - base) * shares)
        return base - lifts if concept.inverted else base + lifts

    blocks = min(threads.count, 1 + len(scenes.values) // OBJECTS_PER_THREAD)
    return np.concatenate(threads.map(score, np.array_split(np.arange(len(scenes)), blocks)))
