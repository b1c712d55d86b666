"""The forest that tunes itself."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.engine.pct.auto import FOLDS, Choice, learn_blend
from smrf_cli.engine.pct.blend import Blend, Part, Vote
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.threads import serial_algebra
from smrf_cli.evaluation.folds import inner_folds
from smrf_cli.models.base import require
from smrf_cli.models.tables import storage
from smrf_cli.models.tables.base import Member, Problem, WeightedModel
from smrf_cli.models.tables.interfaces import Classifier, Regressor
from smrf_cli.models.settings import AutoForestSettings


@dataclass(repr=False, eq=False, kw_only=True)
class AutoForest(WeightedModel):
    """A blend of tree styles, chosen on held-out training rows, for any targets but series. `choices_` lists it."""

    settings_type = AutoForestSettings
    takes_structures = False

    n_estimators: int = 600

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        with serial_algebra():
            return super().fit(X, y, sample_weight, groups)

    def _learn(self, problem: Problem) -> Member:
        folds = inner_folds(problem.training.weights, FOLDS, problem.seed, problem.training.groups)
        blend, choices = learn_blend(
            problem.training, problem.schema.numeric_count, int(self.n_estimators), folds, problem.seed, problem.threads
        )
        extras = {
            **storage.export_projection(blend.projection),
            **storage.export_outputs(blend.outputs, "outputs"),
            **storage.export_outputs(blend.residuals, "residuals"),
            "means": blend.means,
            "units": blend.units,
            "excess": blend.excess,
            "weights": blend.weights,
            "shares": np.array([vote.shares for vote in blend.votes]),
            "votes": np.array(
                [(vote.trees.start, vote.trees.stop, vote.power, vote.part) for vote in blend.votes], float
            ),
        }
        return Member(blend.forest, {"choices": [list(choice) for choice in choices]}, extras)

    def _predictor(self, member: Member) -> Any:
        return _blend(member.forest, member.extras)

    @property
    def choices_(self) -> pd.DataFrame:
        """Each style of tree and sharpening power in use, its share, and its own error against a random forest's."""
        tables = [pd.DataFrame(member.facts["choices"], columns=list(Choice._fields)) for member in self.members_]
        if self.per_target:
            return pd.concat(dict(zip(self.targets_.columns, tables, strict=True)), names=["target"]).reset_index(0)
        return tables[0].sort_values("share", ascending=False, kind="stable", ignore_index=True)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's share of the variance reduction, counting what it gives through the projections."""
        check_is_fitted(self, "members_")
        with serial_algebra():
            gains = sum(self._predictor(member).gains(self.n_features_in_) for member in self.members_)
        return np.asarray(gains / (np.sum(gains) or 1.0))

    def findings(self) -> dict[str, pd.DataFrame]:
        return {"choices": self.choices_}

    def _inputs_of(self, member: Member) -> np.ndarray:
        return np.union1d(super()._inputs_of(member), storage.projection_in(member.extras).columns)

    def _titles(self, member: Member) -> list[str]:
        return []

    def _restore_forest(
        self, arrays: dict[str, np.ndarray], prefix: str, schema: TargetSchema, extras: dict[str, np.ndarray]
    ) -> Forest:
        width = len(schema.owners)
        outputs, residuals = (storage.restore_outputs(extras, name, width) for name in ("outputs", "residuals"))
        projection, rows = storage.projection_in(extras), len(outputs.dense)
        extra_features = projection.apply(np.zeros((1, self.n_features_in_))).shape[1]
        forest = storage.restore_forest(arrays, prefix, self.n_features_in_ + extra_features, rows)
        require(
            forest.leaves.dense.shape[1] == 0 and (forest.leaves.values >= 0).all(), "a leaf's weights are negative"
        )
        require(storage.typed(extras, "means", np.float64).shape == outputs.dense.shape[1:], "sizes disagree")
        require(
            storage.typed(extras, "shares", np.float64, 2).shape[1] == width and len(extras["votes"]), "sizes disagree"
        )
        require(storage.typed(extras, "weights", np.float64).shape == (rows,), "sizes disagree")
        require((extras["weights"][forest.leaves.columns] > 0).all(), "a leaf holds a row without weight")
        excess = storage.typed(extras, "excess", np.float64, 2)
        for vote in _blend(forest, extras).votes:
            require(0 <= vote.trees.start < vote.trees.stop <= len(forest), "a vote's trees are out of range")
            fits = residuals.dense.shape == outputs.dense.shape and len(extras["units"]) == width <= extra_features
            require(fits or vote.part != Part.RESIDUALS, "sizes disagree")
            require(excess.shape == outputs.dense.shape or vote.part != Part.EXCESS, "sizes disagree")
        return forest


def _blend(forest: Forest, extras: dict[str, np.ndarray]) -> Blend:
    outputs, residuals = (storage.outputs_in(extras, name) for name in ("outputs", "residuals"))
    rows = zip(extras["votes"].tolist(), extras["shares"], strict=True)
    votes = [
        Vote(range(int(first), int(end)), power, Part(int(part)), shares) for (first, end, power, part), shares in rows
    ]
    arrays = {name: extras[name] for name in ("means", "units", "excess", "weights")}
    return Blend(forest, storage.projection_in(extras), outputs, residuals=residuals, votes=votes, **arrays)


class AutoForestRegressor(Regressor, AutoForest):
    """`AutoForest` as a regressor."""


@dataclass(repr=False, eq=False, kw_only=True)
class AutoForestClassifier(Classifier, AutoForest):
    """`AutoForest` as a classifier."""
