"""The forest that tunes itself."""

from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from smrf_cli.engine.auto.learning import Choice, Mix, fold_count, learn_mix
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.threads import serial_algebra
from smrf_cli.models.description import FindingKind
from smrf_cli.models.settings import (
    TableSettings,
    TreeCount,
    WeightedSettings,
)
from smrf_cli.models.tables.blend import Blended
from smrf_cli.models.tables.boosted import Boosted, link_of
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.held_out import FoldModel, by_folds
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.problem import Problem
from smrf_cli.models.tables.reasons.background import walk_starts


class AutoForestSettings(WeightedSettings):
    """A blend of boosting and forests that chooses its own trees, projections and sharpening."""

    kind: Literal["auto_forest"] = "auto_forest"
    trees: TreeCount = Field(
        600, description="About how many trees to grow, over all styles of forest; fewer past 33,000 rows."
    )


class ChosenBlend(Member):
    predictor: Annotated[Blended | Boosted, Field(discriminator="form")]
    choices: list[Choice]


def _predictor(mix: Mix) -> Blended | Boosted:
    if mix.blend is None:
        return Boosted.model_construct(boosted=mix.boosted)
    if mix.boosted is None:
        return Blended.model_construct(blend=mix.blend)
    boosted = Boosted.model_construct(boosted=mix.boosted)
    return Blended.model_construct(blend=mix.blend, boosted=boosted, boosted_shares=mix.boosted_shares)


def _fold(fold: Fold, mix: Mix) -> FoldModel:
    return FoldModel(fold.test, lambda _: _predictor(mix))


class AutoForestModel(TableModel):
    takes_series = False

    settings: AutoForestSettings
    members: list[ChosenBlend]

    @classmethod
    def learn(cls, settings: TableSettings, data: TableData, seed: int, jobs: int) -> Self:
        with serial_algebra():
            model = super().learn(settings, data, seed, jobs)
            if any(isinstance(member.predictor, Blended) for member in model.members):
                model.background = walk_starts(model, data, jobs)
        return model

    @classmethod
    def learn_member(cls, settings: AutoForestSettings, problem: Problem) -> ChosenBlend:
        training = problem.training
        folds = problem.inner_folds(fold_count(int(np.count_nonzero(training.weights))))
        link = link_of(problem.targets.schema)
        learned = learn_mix(training, link, settings.trees, folds, problem.seed, problem.threads)
        return ChosenBlend.model_construct(
            predictor=_predictor(learned.mix),
            choices=learned.choices,
            held_out=by_folds(problem, map(_fold, learned.folds, learned.fold_mixes)) if learned.folds else None,
        )

    @property
    def choices(self) -> pd.DataFrame:
        """Each style of tree and sharpening power in use, its share, and its own error against the first style's."""
        tables = [pd.DataFrame(member.choices, columns=list(Choice._fields)) for member in self.members]
        if self.settings.per_target:
            return pd.concat(dict(zip(self.targets.columns, tables, strict=True)), names=["target"]).reset_index(0)
        return tables[0].sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return {FindingKind.CHOICES: self.choices}
