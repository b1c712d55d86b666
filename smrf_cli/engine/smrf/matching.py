"""Bindings that match a chain, and where a missing object would have to be."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.attributes import ANGLE_WIDTH, ORIENTATION_WIDTH, TURNING
from smrf_cli.engine.smrf.effort import Walk, refuse_long_walks
from smrf_cli.engine.smrf.kernels.walking import ERROR, NO_OBJECT
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, renamed, variable_count

# The search for a missing object's values. Round figures whose tuning is not recorded.
GENERATIONS = 40
TRIALS_PER_ELITE = 8
SPREAD_DECAY = 0.9
DEEP_ENOUGH = 0.6  # a ratio; nothing is gained by going ever deeper into a one-sided bound


class Match(NamedTuple):
    path: Path
    objects: np.ndarray  # rows of the scenes' values, by variable
    ratio: float  # at most 1 if they pass every question


class Gap(NamedTuple):
    """A match that lacks one variable's object."""

    match: Match
    variable: int
    values: np.ndarray  # what that object should be


def trial_ratios(scenes: Scenes, match: Match, variable: int, trials: np.ndarray) -> np.ndarray:
    """Each step's ratio, (trials, steps), were one variable's object replaced by each row of `trials`.

    Which object is the nearest is no matter of the match alone, so such a step always passes.
    """
    present = match.objects != NO_OBJECT
    rows = np.tile(np.where(present, np.cumsum(present) - 1, NO_OBJECT).astype(np.int32), (len(trials), 1))
    rows[:, variable] = present.sum() + np.arange(len(trials))
    values = np.vstack([scenes.values[match.objects[present]], trials])
    trial_scenes = replace(scenes, values=values, starts=np.array([0, len(values)]))
    asked = [place for place, step in enumerate(match.path) if not step.question.mapping.descriptor.contextual]
    ratios = np.zeros((len(trials), len(match.path)))
    ratios[:, asked] = bindings.ratios(trial_scenes, tuple(match.path[place] for place in asked), rows)
    return ratios


def best_gaps(scenes: Scenes, chains: list[Path]) -> list[tuple[Match, int] | None]:
    """For each graph, the match that comes nearest with one variable left out, and that variable."""
    graphs = np.arange(len(scenes))
    gaps: list[tuple[Match, int] | None] = [None] * len(scenes)
    least = np.full(len(scenes), np.inf)
    for path in chains:
        count = variable_count(path)
        for variable in reversed(range(count)):
            rest = tuple(step for step in path if variable not in step.question.mapping.variables)
            others = [other for other in range(count) if other != variable]
            rest = renamed(rest, others)
            refuse_long_walks(scenes, [Walk(rest, nearest=True)])
            found, ratios = bindings.best(scenes, rest, graphs, len(others))
            for graph, objects, ratio in zip(graphs, found, ratios, strict=True):
                if ratio < least[graph]:
                    least[graph] = ratio
                    with_gap = np.insert(objects[: len(others)], variable, NO_OBJECT)
                    gaps[graph] = Match(path, with_gap, float(ratio)), variable
    return gaps


def fill_gap(scenes: Scenes, match: Match, variable: int, starts: np.ndarray) -> np.ndarray:
    """The row of values that lies deepest in all of the variable's regions; NaN in columns that none asks about.

    It is found by the cross-entropy method, from the rows `starts`.
    """
    # No value passes an Error step: leaving the attribute out does.
    steps = (step for step in match.path if variable in step.question.mapping.variables and step.answer != ERROR)
    match = match._replace(path=tuple(steps))
    asked, coded, turning = _asked_columns(match.path, variable, scenes.values.shape[1])
    floors = np.array([DEEP_ENOUGH if step.open_ended else 0.0 for step in match.path])
    random = np.random.default_rng(0)
    trials = starts.copy()
    for _ in range(GENERATIONS):
        for columns in turning:
            trials[:, columns] = nearest_rotations(trials[:, columns])
        depth = np.clip(trial_ratios(scenes, match, variable, trials), floors, 1e6)
        elite = trials[np.argsort((depth**2).sum(axis=1), kind="stable")[: len(starts) // TRIALS_PER_ELITE]]
        trials = elite[random.integers(len(elite), size=len(starts))]
        trials[1:, ~coded] += (
            SPREAD_DECAY * elite.std(axis=0)[~coded] * random.normal(size=(len(starts) - 1, np.count_nonzero(~coded)))
        )
        trials[0] = elite[0]
    return np.where(asked, elite[0], np.nan)


def _asked_columns(path: Path, variable: int, width: int) -> tuple[np.ndarray, np.ndarray, list[slice]]:
    """Masks of the columns that the path asks about and of those that hold categories, and the runs that turn."""
    asked, coded = np.zeros((2, width), bool)
    turning = []
    mappings = [step.question.mapping for step in path]
    for attribute in {mapping.attribute for mapping in mappings}:
        asked[attribute.columns] = True
        coded[attribute.columns] = attribute.kind == "category"
        if attribute.kind in TURNING:
            turning.append(attribute.columns)
    for _, attribute, variables in mappings:
        if attribute.kind == "pose" and variables[1] == variable:  # this object sets the frame
            frame_width = ANGLE_WIDTH if attribute.width == 2 else ORIENTATION_WIDTH
            turning.append(slice(attribute.partner, attribute.partner + frame_width))
            asked[turning[-1]] = True
    return asked, coded, turning


def nearest_rotations(rows: np.ndarray) -> np.ndarray:
    """Of rows that hold a cosine and a sine, or a 3 x 3 matrix."""
    if rows.shape[1] == ANGLE_WIDTH:
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)
    left, _, right = np.linalg.svd(rows.reshape(-1, 3, 3))
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    return (left @ right).reshape(-1, ORIENTATION_WIDTH)
