"""Whether a distance is "at most b" or "between a and b"."""

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.concepts.judge import Judge, Slot
from smrf_cli.engine.smrf.concepts.language import GraphQuestion
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.shapes import ELLIPSOID, HALF_SPACE
from smrf_cli.engine.smrf.tree import Path, Question, Step

# Round figures.
LEAST_MATCHES = 50  # that can show where distances begin
EDGE_MATCHES = 10  # the nearest, whose spacing is looked at
EDGE_CHANCE = 0.1
EDGE_MARGIN = 0.1  # of the nearest match's distance, left below it


def opened(judge: Judge, slot: Slot, question: GraphQuestion) -> GraphQuestion:
    """Without the lower bounds on distances and angles that the labels do not pay for."""
    for index, neighbour in enumerate(question.pattern.neighbours):
        for place, (fitted, answer) in enumerate(neighbour.path):
            if fitted.shape == ELLIPSOID and fitted.mapping.descriptor.from_zero and answer == YES:
                centre, weight = fitted.parameters
                radius = 1 / abs(weight)
                bound = Step(Question(fitted.mapping, HALF_SPACE, np.array([1, centre + radius]) / radius), YES)
                path = question.pattern.neighbours[index].path
                pattern = question.pattern.with_neighbour(index, (*path[:place], bound, *path[place + 1 :]))
                options = question._replace(pattern=pattern), question
                question = max(options, key=lambda each: judge.judged(slot.filled(each)).evidence)
    return question


def closed(judge: Judge, slot: Slot, wanted: np.ndarray, chain: Path) -> Path:
    """With a lower bound where the matches stop well short of 0: being nearer than any of them is no reason for trust.

    Among points spread evenly in w dimensions, the least of k distances is as large as d_1 with the chance
    (1 - (d_1 / d_k)^w)^(k - 1).
    """
    matched = judge.matched(slot, wanted, chain)
    if len(matched) < LEAST_MATCHES:
        return chain
    matches = bindings.best(judge.scenes, chain, matched).objects
    for place, (question, answer) in enumerate(chain):
        mapping = question.mapping
        is_near = mapping.descriptor.nearness and mapping.attribute.is_position and mapping.attribute.kind != "track"
        if not is_near or question.shape != HALF_SPACE or answer != YES or question.parameters[0] < 0:
            continue
        first, *_, last = np.sort(bindings.images_of(judge.scenes, mapping, matches)[0])[:EDGE_MATCHES]
        if first and (1 - (first / last) ** mapping.attribute.width) ** (EDGE_MATCHES - 1) < EDGE_CHANCE:
            weight, offset = question.parameters
            low = (1 - EDGE_MARGIN) * first
            high = offset / weight
            between = Question(mapping, ELLIPSOID, np.array([(low + high) / 2, 2 / (high - low)]))
            chain = (*chain[:place], Step(between, YES), *chain[place + 1 :])
    return chain
