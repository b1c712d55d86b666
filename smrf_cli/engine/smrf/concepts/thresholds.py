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
from smrf_cli.engine.smrf.concepts.judge import Judge, Slot, Tally, log_bayes_factor
from smrf_cli.engine.smrf.concepts.language import GraphQuestion, shares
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
        if step.question.shape.scalable and answers.is_affordable(scenes, question.pattern.with_own(place)):
            objects = answers.fitting_objects(scenes, question.pattern.with_own(place), graphs)
            events = _Events(objects, bindings.best_from(scenes, (step,), objects).ratios, entering=True)
            moved = _moved(step, _best_gap(judge, slot, question, events))
            question = question._replace(pattern=question.pattern.with_own(place, moved))
    for index, neighbour in enumerate(question.pattern.neighbours):
        for place, step in enumerate(neighbour.path):
            if step.question.shape.scalable and not scenes.is_crowded:  # every object would be its B
                path, present = question.pattern.neighbours[index]
                objects = answers.fitting_objects(scenes, question.pattern.but_for_neighbour(index), graphs)
                events = _Events(objects, bindings.best_from(scenes, path, objects, place).ratios, present)
                moved = _moved(step, _best_gap(judge, slot, question, events))
                changed = (*path[:place], moved, *path[place + 1 :])
                question = question._replace(pattern=question.pattern.with_neighbour(index, changed))
    return _levelled(judge, slot, question)


def _levelled(judge: Judge, slot: Slot, question: GraphQuestion) -> GraphQuestion:
    """With the roundest count or share in the best gap, where that is a number to fit."""
    is_least = question.least > 1 and not question.exact and question.rival is None
    if not judge.prices.fits_levels or not (is_least or question.share):
        return question
    graphs = np.flatnonzero(slot.undecided)
    values = answers.count_fitting(judge.scenes, question.pattern, graphs)
    if question.share:
        values = shares(values, judge.scenes.sizes[graphs])
    order = np.argsort(values if question.negated else -values)  # as they come inside
    values = values[order]
    widths = np.abs(np.diff(values))
    best = _best_cut(judge, judge.tally(slot.taken), graphs[order], np.ones(len(graphs)), widths)
    if best is None:
        return question
    low, high = sorted(values[best : best + 2].tolist())
    if question.share:
        margin = GAP_MARGIN * (high - low)
        return question._replace(share=roundest_between(low + margin, high - margin))
    return question._replace(least=math.ceil(roundest_between(low + 1, high + 1 / 2)))


def _best_gap(judge: Judge, slot: Slot, question: GraphQuestion, events: _Events) -> tuple[float, float] | None:
    """The log ratios between which the boundary scores best. Of equals, the widest gap."""
    owners = judge.scenes.owners[events.objects]
    rivals = answers.count_fitting(judge.scenes, question.rival, judge.graphs)
    sizes = np.bincount(owners, minlength=len(judge.graphs))
    at_first = np.zeros_like(sizes) if events.entering else sizes
    direction = 1 if events.entering else -1

    ratios = judge.scenes.sorted_within(events.ratios, events.objects)
    earlier = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    before = at_first[owners] + direction * earlier
    changes = question.holds(before + direction, rivals[owners]).astype(np.int64)
    changes -= question.holds(before, rivals[owners])
    telling = np.flatnonzero((changes != 0) & (ratios < np.inf))
    telling = telling[np.argsort(ratios[telling])]

    start = judge.tally(slot.taken | (slot.undecided & question.holds(at_first, rivals)))
    logs = np.log(np.maximum(ratios[telling], np.finfo(float).tiny))
    best = _best_cut(judge, start, owners[telling], changes[telling], np.diff(logs))
    return None if best is None else (logs[best], logs[best + 1])


def _best_cut(judge: Judge, start: Tally, graphs: np.ndarray, changes: np.ndarray, widths: np.ndarray) -> int | None:
    """Graphs enter (1) or leave (-1) in turn, with gaps between them. After which is it best to stop?"""
    if not (widths > TIE).any():
        return None
    weights = changes * judge.weights[graphs]
    labels = judge.labels[graphs]
    positives = np.maximum(start.positives + np.cumsum(weights * labels), 0)
    negatives = np.maximum(start.negatives + np.cumsum(weights * ~labels), 0)
    gains = np.where(widths > TIE, log_bayes_factor(positives, negatives, judge.total)[:-1], -np.inf)
    return int(np.where(gains >= gains.max() - TIE, widths, 0).argmax())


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
