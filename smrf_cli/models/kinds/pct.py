"""Single predictive clustering trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.pruning import TUNING_FOLDS, grow_pruned
from smrf_cli.evaluation.folds import inner_folds
from smrf_cli.models.tables.base import LimitedModel, Member, Problem, TableModel
from smrf_cli.models.tables.interfaces import Classifier, Regressor
from smrf_cli.models.settings import F_TEST_LEVELS, BaselineSettings, PCTSettings


def _member(tree: Grown, problem: Problem, **facts: float) -> Member:
    member = Member(problem.finish(tree), facts)
    if problem.structures:  # to draw each leaf's series
        member.extras["row_leaves"] = leaves = np.full(len(tree.weights), -1)
        for leaf, node in enumerate(tree.leaf_nodes()):
            leaves[tree.rows_of(node)] = leaf
    return member


@dataclass(repr=False, eq=False, kw_only=True)
class PCT(LimitedModel):
    """One tree for any targets, numeric and nominal mixed too. Its parameters are the settings of `kind: pct`."""

    settings_type = PCTSettings

    criterion: str = "gini"
    f_test: float | Sequence[float] = F_TEST_LEVELS

    def _learn(self, problem: Problem) -> Member:
        folds = inner_folds(problem.training.weights, TUNING_FOLDS, problem.seed, problem.training.groups)
        levels = self._settings(PCTSettings).f_test
        tree, level = grow_pruned(problem.training, self._limits(), levels, folds, problem.threads)
        return _member(tree, problem, f_test=level)

    def _titles(self, member: Member) -> list[str]:
        return [f"F-test at {member.facts['f_test']:g}" if member.facts["f_test"] < 1 else ""]


class PCTRegressor(Regressor, PCT):
    """`PCT` as a regressor."""


@dataclass(repr=False, eq=False, kw_only=True)
class PCTClassifier(Classifier, PCT):
    """`PCT` as a classifier."""


class Baseline(TableModel):
    """Predicts the training data's prototype: means, class frequencies, or the medoid."""

    settings_type = BaselineSettings

    def _learn(self, problem: Problem) -> Member:
        return _member(Grown.stump(problem.training.weights), problem)


class BaselineRegressor(Regressor, Baseline):
    """`Baseline` as a regressor."""


@dataclass(repr=False, eq=False, kw_only=True)
class BaselineClassifier(Classifier, Baseline):
    """`Baseline` as a classifier."""
