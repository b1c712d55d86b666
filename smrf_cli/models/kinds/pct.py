"""One predictive clustering tree, of a size that cross-validation or an F-test chooses."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Literal

import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt

from smrf_cli.engine.pct.grower import Grown
from smrf_cli.engine.pct.kernels.layout import Limits
from smrf_cli.engine.pct.pruning import TUNING_FOLDS, grow_pruned
from smrf_cli.engine.pct.subtrees import best_subtree
from smrf_cli.engine.pct.supervision.growing import FOR_SINGLE_TREE
from smrf_cli.engine.pct.ties import break_ties
from smrf_cli.models.description import FindingKind
from smrf_cli.models.settings import SemiSupervisedSettings
from smrf_cli.models.tables.held_out import FoldModel, by_folds
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.predictors import MeansOrMedoids, Predictor
from smrf_cli.models.tables.problem import UNLIMITED, Problem
from smrf_cli.models.tables.sizes import (
    Sizes,
    by_sizing_folds,
    choose_size,
    shrinkages_to_try,
    size_findings,
    size_in_words,
)
from smrf_cli.models.tables.supervision import (
    SemiSupervised,
    at_each_supervision,
    supervision_findings,
    supervision_statistics,
)
from smrf_cli.sections import AsList

Level = Annotated[float, Field(gt=0, le=1)]


class PCTSettings(SemiSupervisedSettings):
    """One predictive clustering tree. Cross-validation chooses its size and shrinkage, unless `f_test` is given."""

    kind: Literal["pct"] = "pct"
    max_leaves: PositiveInt | None = Field(
        None, description="The most leaves. With `f_test: 1`, the tree is the best subtree of just this size."
    )
    shrinkage: NonNegativeFloat | None = Field(
        None,
        description="In rows: how far leaves are drawn towards each other. 0 gives plain means, as `f_test` does.",
    )
    f_test: Annotated[tuple[Level, ...], AsList, Field(min_length=1)] | None = Field(
        None,
        description="Stop by an F-test at this level, or at the best of several in 3 folds. 1 grows the whole tree.",
    )


class PrunedTree(SemiSupervised):
    predictor: MeansOrMedoids
    f_test: float = 1.0  # the level chosen
    shrinkage: float = 0.0
    sizes: Sizes | None = None

    def titles(self) -> list[str]:
        parts = [f"F-test at {self.f_test:g}"] if self.f_test < 1 else []
        parts += size_in_words(len(self.predictor.trees.sizes), self.sizes is not None, self.shrinkage)
        if self.supervision < 1:
            parts.append(f"supervision {self.supervision:g}")
        return [", ".join(parts)]


class PCTModel(TableModel):
    has_clusters = True
    takes_clustering = True

    settings: PCTSettings
    members: list[PrunedTree]

    @classmethod
    def learn_member(cls, settings: PCTSettings, problem: Problem) -> PrunedTree:
        most_leaves = settings.max_leaves or UNLIMITED
        limits = problem.limits(settings)
        limits = limits._replace(max_depth=min(limits.max_depth, most_leaves - 1))
        problems = at_each_supervision(problem, settings, FOR_SINGLE_TREE)
        supervision = max(problems)
        trees = {}
        if settings.f_test is None or len(problems) > 1:
            for value, each in problems.items():
                trees[value] = choose_size(
                    each, limits, most_leaves, settings.shrinkage, seeks_elbow=not settings.max_leaves
                )
            supervision = min(trees, key=lambda value: trees[value].held_out_error)
        if settings.f_test is None:
            sized = trees[supervision]
            # Under supervision, rows without targets have had their say in the tests.
            tree = sized.tree if supervision < 1 else break_ties(problem.training, sized.tree, limits)
            predictor = problem.single_tree(tree, sized.shrinkage)
            member = PrunedTree.model_construct(predictor=predictor, shrinkage=sized.shrinkage, sizes=Sizes.of(sized))
            member.held_out = by_sizing_folds(problem, sized)
        else:
            member = _stopped_by_f_test(settings, settings.f_test, problems[supervision], limits)
        member.record_choice(supervision, trees, [each.held_out_error for each in trees.values()])
        return member

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return super().statistics(trees) | supervision_statistics(self)

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return super().findings() | size_findings(self) | supervision_findings(self)

    def check(self) -> None:
        super().check()
        for member in self.members:
            if member.sizes:
                member.sizes.check()


def _stopped_by_f_test(settings: PCTSettings, levels: Sequence[float], problem: Problem, limits: Limits) -> PrunedTree:
    (shrinkage,) = shrinkages_to_try(problem, settings.shrinkage or 0.0)
    folds = problem.inner_folds(TUNING_FOLDS)
    pruned = grow_pruned(problem.training, limits, levels, folds, problem.threads)

    def finish(tree: Grown, whole: Problem) -> Predictor:
        return whole.single_tree(best_subtree(tree, settings.max_leaves or UNLIMITED), shrinkage)

    predictor = finish(pruned.tree, problem)
    member = PrunedTree.model_construct(predictor=predictor, f_test=pruned.level, shrinkage=shrinkage)
    if pruned.by_fold:
        tuned = (FoldModel(fold.test, partial(finish, tree)) for fold, tree in pruned.by_fold)
        member.held_out = by_folds(problem, tuned)
    return member
