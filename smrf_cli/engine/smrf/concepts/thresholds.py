"""Moving a question's bounds and radii to where they score best.

As one region grows, each object enters or leaves the pattern once, at its critical ratio. Sorting those events gives
every graph's count, and so the score, for every size of the region.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.decimals import roundest_between
from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.candidates import MOST_SLACK
from smrf_cli.engine.smrf.concepts import answers
from smrf_cli.engine.smrf.concepts.judge import Judge, Slot, log_bayes_factor
from smrf_cli.engine.smrf.concepts.language import GraphQuestion
from smrf_cli.engine.smrf.kernels.walking import NO
from smrf_cli.engine.smrf.shapes import HALF_SPACE
from smrf_cli.engine.smrf.tree import Step, variable_count

TIE = 1e-9  # nats, or log ratios
GAP_MARGIN = 0.1  # of a gap, kept clear at each end, so that no training graph lies on a bound


class _Events(NamedTuple):
    objects: np.ndarray  # that fit the rest of the pattern
    ratios: np.ndarray  # at which the region takes each in
    entering: bool  # whether an object then fits, or stops fitting


def sharpened(judge: Judge, slot: Slot, question: GraphQuestion) -> GraphQuestion:
    """One bound after the other. Chains on more than two objects are refitted by their own search."""
    if variable_count(question.steps) > 2:
        return question
    scenes = judge.scenes
    graphs = np.flatnonzero(slot.undecided)
    for place, step in enumerate(question.pattern.own):
        if step.question.shape.scalable:
            objects = answers.fitting_objects(scenes, question.pattern.with_own(place), graphs)
            events = _Events(objects, bindings.best_from(scenes, (step,), objects).ratios, entering=True)
            moved = _moved(step, _best_gap(judge, slot, question, events))
            question = question._replace(pattern=question.pattern.with_own(place, moved))
    for index, neighbour in enumerate(question.pattern.neighbours):
        for place, step in enumerate(neighbour.path):
            if step.question.shape.scalable:
                path, present = question.pattern.neighbours[index]
                objects = answers.fitting_objects(scenes, question.pattern.but_for_neighbour(index), graphs)
                events = _Events(objects, bindings.best_from(scenes, path, objects, place).ratios, present)
                moved = _moved(step, _best_gap(judge, slot, question, events))
                changed = (*path[:place], moved, *path[place + 1 :])
                question = question._replace(pattern=question.pattern.with_neighbour(index, changed))
    return question


def _best_gap(judge: Judge, slot: Slot, question: GraphQuestion, events: _Events) -> tuple[float, float] | None:
    """The log ratios between which the boundary scores best. Of equals, the widest gap."""
    owners = judge.scenes.owners[events.objects]
    rivals = answers.count_fitting(judge.scenes, question.rival, judge.graphs)
    sizes = np.bincount(owners, minlength=len(judge.graphs))
    at_first = np.zeros_like(sizes) if events.entering else sizes
    direction = 1 if events.entering else -1

    by_graph = np.lexsort((events.ratios, owners))
    ratios = events.ratios[by_graph]
    owners = owners[by_graph]
    earlier = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    before = at_first[owners] + direction * earlier
    changes = question.holds(before + direction, rivals[owners]).astype(np.int64)
    changes -= question.holds(before, rivals[owners])
    telling = np.flatnonzero((changes != 0) & (ratios < np.inf))
    telling = telling[np.argsort(ratios[telling])]

    weights = changes[telling] * judge.weights[owners[telling]]
    labels = judge.labels[owners[telling]]
    start = judge.tally(slot.taken | (slot.undecided & question.holds(at_first, rivals)))
    positives = np.maximum(start.positives + np.cumsum(weights * labels), 0)
    negatives = np.maximum(start.negatives + np.cumsum(weights * ~labels), 0)
    logs = np.log(np.maximum(ratios[telling], np.finfo(float).tiny))
    widths = np.diff(logs)
    if not (widths > TIE).any():
        return None
    gains = np.where(widths > TIE, log_bayes_factor(positives, negatives, judge.total)[:-1], -np.inf)
    best = np.where(gains >= gains.max() - TIE, widths, 0).argmax()
    return logs[best], logs[best + 1]


def _moved(step: Step, gap: tuple[float, float] | None) -> Step:
    """A bound goes to the roundest number in the gap. A fitted radius that is in the gap stays."""
    if gap is None:
        return step
    low, high = (-gap[1], -gap[0]) if step.answer == NO else gap
    question = step.question
    if question.shape == HALF_SPACE:
        *normal, offset = question.parameters
        unit = max(normal, key=abs)
        margin = GAP_MARGIN * (high - low)
        bound = roundest_between(*sorted([(offset + low + margin) / unit, (offset + high - margin) / unit]))
        parameters = np.array([*normal, bound * unit])
    elif low < 0 < high:
        return step
    else:
        radius = (math.exp(low) + math.exp(high)) / 2
        if low > math.log(np.finfo(float).tiny):  # otherwise its members are all at the centre
            radius = min(radius, MOST_SLACK * math.exp(low))
        centre, whitening = np.split(question.parameters, [question.mapping.width])
        parameters = np.append(centre, whitening / radius)
    return step._replace(question=replace(question, parameters=parameters))
