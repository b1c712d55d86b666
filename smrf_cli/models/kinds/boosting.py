"""Gradient-boosted PCTs."""

import math
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt

from smrf_cli.engine.boosting import importance, learning
from smrf_cli.engine.boosting.sums import BoostedTrees
from smrf_cli.engine.fold import Fold
from smrf_cli.errors import InputError
from smrf_cli.models.description import FindingKind
from smrf_cli.models.settings import OutOfBagSettings, TreeCount
from smrf_cli.models.tables.boosted import Boosted, link_of
from smrf_cli.models.tables.held_out import FoldModel, by_folds
from smrf_cli.models.tables.out_of_bag import OutOfBagMember, OutOfBagModel, StoredPermutation
from smrf_cli.models.tables.problem import Problem


class BoostingSettings(OutOfBagSettings):
    """Small trees that each mend the errors of those before, until held-out rows show no more gain."""

    kind: Literal["boosting"] = "boosting"
    trees: TreeCount = Field(
        learning.MOST_TURNS, description="About the most trees for each target, in each of the folds that are boosted."
    )
    rate: float | None = Field(
        None, gt=0, le=1, description="The share of a tree's step that is taken. By default it rises from 0.04 to 0.3."
    )
    max_depth: PositiveInt | None = Field(
        None, description="The most tests on a path; 1 allows no interactions. By default it varies from tree to tree."
    )
    min_leaf: PositiveFloat = Field(
        learning.MIN_LEAF,
        description="About the fewest rows in a leaf, or below 1 their share. Uncertain rows count more for classes.",
    )


class BoostedMember(OutOfBagMember):
    predictor: Boosted


def _fold(fold: Fold, boosted: BoostedTrees) -> FoldModel:
    return FoldModel(fold.test, lambda _: Boosted.model_construct(boosted=boosted))


class BoostingModel(OutOfBagModel):
    takes_series = False

    settings: BoostingSettings
    members: list[BoostedMember]

    @classmethod
    def learn_member(cls, settings: BoostingSettings, problem: Problem) -> BoostedMember:
        training = problem.training
        rows = int(np.count_nonzero(training.weights))
        if rows * training.width > learning.MOST_CELLS:
            raise InputError(
                f"{rows:,} rows of {training.width:,} targets and classes are past boosting's limit of "
                f"{learning.MOST_CELLS:,} cells. Use random_forest, or take a sample."
            )
        min_leaf = settings.min_leaf if settings.min_leaf >= 1 else math.ceil(settings.min_leaf * rows)
        options = learning.BoostingOptions(settings.trees, settings.rate, settings.max_depth, min_leaf)
        folds = learning.enough_folds(training, problem.inner_folds(learning.fold_count(rows)))
        learned = learning.boost(
            training, link_of(problem.targets.schema), folds, options, problem.seed, problem.threads
        )
        member = BoostedMember.model_construct(
            predictor=Boosted.model_construct(boosted=learned.model),
            held_out=by_folds(problem, map(_fold, learned.folds, learned.fold_models)),
        )
        if settings.ranking and (found := importance.permutation(learned, training, problem.seed, problem.threads)):
            member.permutation = StoredPermutation.of(found, problem.targets.schema)
        if settings.oob:
            member.out_of_bag = _held_out_scores(learned, problem)
        return member

    @property
    def trees_by_target(self) -> pd.DataFrame:
        """How many trees add to each target. One with none is predicted by a constant."""
        members = zip(self.members, self.member_schemas(), strict=True)
        counts = [pd.Series(member.predictor.tree_counts(schema), schema.names) for member, schema in members]
        return pd.concat(counts)[self.targets.names].rename_axis("target").reset_index(name="trees")

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return super().findings() | {FindingKind.TREES_BY_TARGET: self.trees_by_target}


def _held_out_scores(learned: learning.BoostedFolds, problem: Problem) -> np.ndarray:
    """NaN for the rows that all trees saw."""
    training = problem.training
    scores = np.full((len(training.weights), training.width), np.nan)
    unseen = [*(fold.test for fold in learned.folds), training.weights == 0]
    for is_unseen, model in zip(unseen, [*learned.fold_models, learned.model], strict=True):
        rows = np.flatnonzero(is_unseen)
        scores[rows] = model.predict(training.values[rows], problem.threads)
    return scores
