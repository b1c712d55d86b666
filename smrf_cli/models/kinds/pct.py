"""One predictive clustering tree, stopped by an F-test."""

from typing import Annotated, Literal

from pydantic import Field

from smrf_cli.engine.pct.pruning import TUNING_FOLDS, grow_pruned
from smrf_cli.evaluation.folds import inner_folds
from smrf_cli.models.settings import GreedySettings
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.predictors import MeansOrMedoids
from smrf_cli.models.tables.problem import Problem
from smrf_cli.sections import AsList

Level = Annotated[float, Field(gt=0, le=1)]
F_TEST_LEVELS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.125)  # those that Clus's users tune over


class PCTSettings(GreedySettings):
    """One predictive clustering tree."""

    kind: Literal["pct"] = "pct"
    f_test: Annotated[tuple[Level, ...], AsList, Field(min_length=1)] = Field(
        F_TEST_LEVELS,
        description="The F-test's level, or several for 3-fold cross-validation to choose from; 1 turns it off.",
    )


class PrunedTree(Member):
    predictor: MeansOrMedoids
    f_test: float  # the level chosen

    def titles(self) -> list[str]:
        return [f"F-test at {self.f_test:g}" if self.f_test < 1 else ""]


class PCTModel(TableModel):
    settings: PCTSettings
    members: list[PrunedTree]

    @classmethod
    def learn_member(cls, settings: PCTSettings, problem: Problem) -> PrunedTree:
        training = problem.training
        folds = inner_folds(training.weights, TUNING_FOLDS, problem.seed, training.groups)
        tree, level = grow_pruned(training, problem.limits(settings), settings.f_test, folds, problem.threads)
        return PrunedTree.model_construct(predictor=problem.single_tree(tree), f_test=level)
