"""The forest that tunes itself."""

from typing import Literal, Self

import pandas as pd
from pydantic import Field

from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.auto import FOLDS, Choice, learn_blend
from smrf_cli.engine.pct.blend import Blend
from smrf_cli.engine.threads import serial_algebra
from smrf_cli.models.description import FindingKind
from smrf_cli.models.settings import (
    TableSettings,
    TreeCount,
    WeightedSettings,
)
from smrf_cli.models.tables.blend import Blended
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.held_out import FoldModel, by_folds
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.problem import Problem
from smrf_cli.models.tables.reasons.background import walk_starts


class AutoForestSettings(WeightedSettings):
    """A forest that chooses its own trees, projections and sharpening."""

    kind: Literal["auto_forest"] = "auto_forest"
    trees: TreeCount = Field(600, description="About how many trees to grow, over all styles.")


class ChosenBlend(Member):
    predictor: Blended
    choices: list[Choice]


def _fold(fold: Fold, blend: Blend) -> FoldModel:
    return FoldModel(fold.test, lambda _: Blended.model_construct(blend=blend))


class AutoForestModel(TableModel):
    takes_series = False

    settings: AutoForestSettings
    members: list[ChosenBlend]

    @classmethod
    def learn(cls, settings: TableSettings, data: TableData, seed: int, jobs: int) -> Self:
        with serial_algebra():
            model = super().learn(settings, data, seed, jobs)
            model.background = walk_starts(model, data, jobs)
        return model

    @classmethod
    def learn_member(cls, settings: AutoForestSettings, problem: Problem) -> ChosenBlend:
        training, seed = problem.training, problem.seed
        folds = problem.inner_folds(FOLDS)
        learned = learn_blend(
            training, problem.targets.schema.numeric_count, settings.trees, folds, seed, problem.threads
        )
        return ChosenBlend.model_construct(
            predictor=Blended.model_construct(blend=learned.blend),
            choices=learned.choices,
            held_out=by_folds(problem, map(_fold, learned.folds, learned.fold_blends)) if learned.folds else None,
        )

    @property
    def choices(self) -> pd.DataFrame:
        """Each style of tree and sharpening power in use, its share, and its own error against a random forest's."""
        tables = [pd.DataFrame(member.choices, columns=list(Choice._fields)) for member in self.members]
        if self.settings.per_target:
            return pd.concat(dict(zip(self.targets.columns, tables, strict=True)), names=["target"]).reset_index(0)
        return tables[0].sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return {FindingKind.CHOICES: self.choices}
