"""Which objects a tree matched, and where a missing one would have to be."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.kernels.walking import BOX, HALF_SPACE, NO_OBJECT, YES
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, Tree, variable_count


class Match(NamedTuple):
    path: Path
    objects: np.ndarray  # rows of the scenes' values, by variable
    ratio: float  # at most 1 if they pass every question


class Gap(NamedTuple):
    """A match that lacks one variable's object."""

    match: Match
    variable: int
    values: np.ndarray  # what that object should be


def best_matches(scenes: Scenes, tree: Tree) -> list[Match | None]:
    """Each graph's binding in the best leaf that it reaches, or else its nearest miss of any raised leaf."""
    matches: list[Match | None] = [None] * len(scenes)
    for leaf in tree.raised_leaves():
        path = tree.path(leaf)
        for graph, (objects, ratio) in enumerate(
            zip(*bindings.best(scenes, path, np.arange(len(scenes))), strict=True)
        ):
            if (held := matches[graph]) is None or ratio < held.ratio > 1:
                matches[graph] = Match(path, objects, float(ratio))
    return matches


def trial_ratios(scenes: Scenes, match: Match, variable: int, trials: np.ndarray) -> np.ndarray:
    """Each step's ratio, (trials, steps), were one variable's object replaced by each row of `trials`."""
    present = match.objects != NO_OBJECT
    rows = np.tile(np.where(present, np.cumsum(present) - 1, NO_OBJECT).astype(np.int32), (len(trials), 1))
    rows[:, variable] = present.sum() + np.arange(len(trials))
    return bindings.ratios(
        replace(scenes, values=np.vstack([scenes.values[match.objects[present]], trials])), match.path, rows
    )


def best_gaps(scenes: Scenes, tree: Tree) -> list[tuple[Match, int] | None]:
    """For each graph, the match that comes nearest with one variable left out, and that variable."""
    graphs = np.arange(len(scenes))
    gaps: list[tuple[Match, int] | None] = [None] * len(scenes)
    for path in map(tree.path, tree.raised_leaves()):
        count = variable_count(path)
        for variable in reversed(range(count)):
            names = {later: later - 1 for later in range(variable + 1, count)}
            rest = tuple(
                step._replace(question=step.question.renamed(names))
                for step in path
                if variable not in step.question.mapping.variables
            )
            found, ratios = bindings.best(scenes, rest, graphs, count - 1)
            for graph, objects, ratio in zip(graphs, found, ratios, strict=True):
                if ratio < (held[0].ratio if (held := gaps[graph]) else np.inf):
                    gaps[graph] = (
                        Match(path, np.insert(objects[: count - 1], variable, NO_OBJECT), float(ratio)),
                        variable,
                    )
    return gaps


def fill_gap(scenes: Scenes, match: Match, variable: int, starts: np.ndarray) -> np.ndarray:
    """The row of values that lies deepest in all of the variable's regions; NaN in columns that none asks about.

    It is found by the cross-entropy method, from the rows `starts`.
    """
    random, steps = np.random.default_rng(0), [variable in step.question.mapping.variables for step in match.path]
    asked, coded = np.zeros((2, scenes.values.shape[1]), bool)
    turning = []
    for attribute in {step.question.mapping.attribute for step, own in zip(match.path, steps, strict=True) if own}:
        columns = slice(attribute.column, attribute.column + attribute.width)
        asked[columns], coded[columns] = True, attribute.kind == "category"
        turning += [columns] if attribute.kind in ("angle", "orientation") else []
        for step in match.path if attribute.kind == "pose" else ():
            if step.question.mapping.attribute == attribute and step.question.mapping.variables[1] == variable:
                turning.append(slice(attribute.partner, attribute.partner + (2 if attribute.width == 2 else 9)))
                asked[turning[-1]] = True
    open_ended = [step.question.shape in (HALF_SPACE, BOX) or step.answer != YES for step in match.path]
    floors, trials = 0.6 * np.array(open_ended)[steps], starts.copy()
    for _ in range(40):
        for columns in turning:
            trials[:, columns] = _nearest_rotations(trials[:, columns])
        # Nothing is gained by going ever deeper into a one-sided bound.
        depth = np.clip(trial_ratios(scenes, match, variable, trials)[:, steps], floors, 1e6)
        elite = trials[np.argsort((depth**2).sum(axis=1), kind="stable")[: len(starts) // 8]]
        trials = elite[random.integers(len(elite), size=len(starts))]
        trials[1:, ~coded] += (
            0.9 * elite.std(axis=0)[~coded] * random.normal(size=(len(starts) - 1, np.count_nonzero(~coded)))
        )
        trials[0] = elite[0]
    return np.where(asked, elite[0], np.nan)


def _nearest_rotations(rows: np.ndarray) -> np.ndarray:
    if rows.shape[1] == 2:
        return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)
    left, _, right = np.linalg.svd(rows.reshape(-1, 3, 3))
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    return (left @ right).reshape(-1, 9)
