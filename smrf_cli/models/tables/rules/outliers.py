"""A sum has no leaf to keep a wild target value in: through the base and the effects, it would reach every row."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.pct.outliers import Fences
from smrf_cli.models.tables.problem import Problem


def without_stray_outliers(problem: Problem, is_predictable: Callable[[Problem], bool]) -> tuple[Problem, list[str]]:
    """With the nearest ordinary values in place of outliers that no term predicts, and the targets that had such."""
    targets = problem.targets
    usable = problem.training.weights > 0
    ordinary = targets.numbers.copy()
    ordinary[usable] = Fences.around(ordinary[usable]).winsorise(ordinary[usable])
    excess = targets.numbers - ordinary
    numbers = targets.numbers.copy()
    # `target_weights` may name other targets than the one that is looked at.
    unweighted = replace(problem.shared, settings=problem.shared.settings.model_copy(update={"target_weights": {}}))
    winsorised = []
    for column in np.flatnonzero(np.nan_to_num(excess).any(axis=0)):
        name = targets.schema.names[targets.schema.owners[column]]
        # By their side alone, since among few outliers the greatest would drown the others.
        sides = Targets.of_numbers(np.sign(excess[:, [column]]), [name])
        is_lone = np.count_nonzero(np.nan_to_num(excess[:, column])) == 1  # no fold could both learn and test it
        if is_lone or not is_predictable(unweighted.of(sides, problem.threads)):
            numbers[:, column] = ordinary[:, column]
            winsorised.append(name)
    if not winsorised:
        return problem, []
    return problem.shared.of(replace(targets, numbers=numbers), problem.threads), winsorised
