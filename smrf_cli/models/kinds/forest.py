"""Bagging, random forests and extra trees."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.pct import importance
from smrf_cli.engine.pct.forest import Forest, grow_forest, tree_seeds
from smrf_cli.errors import InputError
from smrf_cli.evaluation.tables import table_metrics
from smrf_cli.models.tables.base import LimitedModel, Member, Problem
from smrf_cli.models.tables.channels import as_votes
from smrf_cli.models.tables.interfaces import Classifier, Regressor
from smrf_cli.models.settings import RandomForestSettings

# Weighted rows are scored as copies. Both limits only bound the cost; more copies would round the weights more finely.
MOST_MEAN_COPIES = 256
MOST_COPIED_CELLS = 2**20


@dataclass(repr=False, eq=False, kw_only=True)
class PCTForest(LimitedModel):
    """An ensemble for any targets. Its parameters are the settings of `kind: random_forest`.

    `max_features="all"` gives bagging, and `splitter="random"` with `bootstrap=False` extra trees.
    `oob_score=True` sets `oob_prediction_` (NaN for rows that every tree saw), `oob_metrics_` and `oob_score_`.
    `ranking=True` sets `ranking_` and `ranking_by_target_`.
    """

    settings_type = RandomForestSettings

    n_estimators: int = field(default=100, kw_only=False)
    max_features: str | float | None = "sqrt"
    criterion: str = "gini"
    splitter: str = "best"
    vote: str = "probability"
    bootstrap: bool = True
    oob_score: bool = False
    ranking: bool = False
    top_features: int | None = None

    def _learn(self, problem: Problem) -> Member:
        if self.splitter not in ("best", "random"):
            raise InputError(f"splitter={self.splitter!r}: give 'best' or 'random'.")
        if self.oob_score and (self.top_features or not self.bootstrap):
            raise InputError(
                "Honest out-of-bag scores need bootstrap samples and no `top_features`. Change one of them."
            )
        allowed = np.ones(problem.training.values.shape[1], bool)
        if not self.top_features:
            return self._grow(problem, allowed, self.ranking)
        ranked = self._grow(problem, allowed, ranking=True)
        merits = ranked.extras.get("rise", importance.variance_reduction(ranked.forest, len(allowed)))
        allowed[np.argsort(-merits, kind="stable")[self.top_features :]] = False
        member = self._grow(problem, allowed, ranking=False)
        if self.ranking:  # ranked again on the rows that chose them, even features of noise would seem to matter
            member.extras |= ranked.extras
        return member

    def _grow(self, problem: Problem, allowed: np.ndarray, ranking: bool) -> Member:
        settings, training = self._settings(RandomForestSettings), replace(problem.training, allowed=allowed)
        limits = self._limits(feature_count(settings.features, int(allowed.sum())), self.splitter == "random")
        seeds = tree_seeds(problem.seed, max(settings.trees))

        grow = partial(grow_forest, training, limits, seeds, bool(self.bootstrap), problem.threads)
        member = Member(grow(problem.finish))
        if ranking and self.bootstrap and training.group_count > 1:  # a lone group is in every sample
            # A medoid has no squared error, so series are ranked on the same trees with the means of their embedding.
            measured = grow(partial(Forest.of_means, training)) if problem.structures else member.forest
            member.extras |= _ranking(importance.permutation(measured, training, seeds, problem.threads), problem)
        if self.vote == "majority" and not (self.targets_.hierarchy or problem.structures):
            member.forest = replace(member.forest, leaves=as_votes(member.forest.leaves, problem.schema))
        if self.oob_score:
            voters = np.array([training.out_of_bag(seed) for seed in seeds])
            member.extras["oob_weights"] = training.weights
            member.extras["oob"] = self._predictor(member).predict(training.values, problem.threads, voters=voters)
        return member

    def _conclude(self, targets: Targets) -> None:
        if self.oob_score:
            scores = self._assemble([member.extras.pop("oob") for member in self.members_])
            weights = np.max([member.extras.pop("oob_weights") for member in self.members_], axis=0)
            left_out = np.isnan(scores).any(axis=1)
            metrics = {}
            if not callable(self.distance):
                scores = self.structures_.pick(scores[:, 0]) if self.structures_ else scores
                scored = _in_proportion(np.where(left_out, 0, weights), scores.shape[1])
                metrics = table_metrics(targets.take(scored), scores[scored], self.distance or "dtw").overall
            self.oob_prediction_ = scores[:, 0] if self._flat and scores.shape[1] == 1 else scores
            self.members_[0].facts["oob"] = {**metrics, "rows_left_out": int(left_out.sum())}

    @property
    def oob_metrics_(self) -> dict[str, float]:
        check_is_fitted(self, "members_")
        if "oob" not in self.members_[0].facts:
            raise AttributeError("Out-of-bag figures need oob_score=True.")
        return dict(self.members_[0].facts["oob"])

    @property
    def oob_score_(self) -> float:
        """R² for numeric targets, pooled average precision for labels, and accuracy for nominal targets."""
        metrics = self.oob_metrics_
        return next((metrics[name] for name in ("r2", "pooled_ap", "accuracy") if name in metrics), np.nan)

    @property
    def ranking_(self) -> pd.DataFrame:
        """Features, best first: by the relative rise in out-of-bag error when permuted, and by variance reduction."""
        table = pd.DataFrame({"feature": self.features_.names})
        if all("rise" in member.extras for member in self.members_):
            rises, errors = (np.array([each.extras[name] for each in self.members_]) for name in ("rise", "rise_error"))
            table = table.assign(
                permutation=rises.mean(axis=0), standard_error=np.linalg.norm(errors, axis=0) / len(errors)
            )
        table["variance_reduction"] = self.feature_importances_
        return table.sort_values(table.columns[1], ascending=False, kind="stable", ignore_index=True)

    @property
    def ranking_by_target_(self) -> pd.DataFrame:
        """The permutation importance of each feature (rows) for each target (columns)."""
        if not all("rise_by_target" in member.extras for member in self.members_):
            raise AttributeError(
                "A ranking by target needs ranking=True, bootstrap samples, two groups and targets that are not series."
            )
        names = [name for schema in self._member_schemas() for name in schema.names]
        rises = np.hstack([member.extras["rise_by_target"] for member in self.members_])
        return pd.DataFrame(rises, pd.Index(self.features_.names, name="feature"), names)[self.targets_.names]

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        whole = trees in (None, len(self.members_[0].forest))
        out_of_bag = self.members_[0].facts.get("oob", {}) if whole else {}
        return super().statistics(trees) | {f"oob_{name}": value for name, value in out_of_bag.items()}

    def findings(self) -> dict[str, pd.DataFrame]:
        tables = {"ranking": self.ranking_} if self.ranking else {}
        if hasattr(self, "ranking_by_target_"):
            tables["ranking_by_target"] = self.ranking_by_target_.reset_index(allow_duplicates=True)
        if hasattr(self, "oob_metrics_"):
            tables["out_of_bag_scores"] = pd.DataFrame([self.oob_metrics_])
        return tables

    def _titles(self, member: Member) -> list[str]:
        return []


def feature_count(setting: str | float, features: int) -> int:
    if isinstance(setting, str):
        return max(math.ceil({"log": math.log2, "sqrt": math.sqrt, "all": float}[setting](features)), 1)
    return min(setting, features) if isinstance(setting, int) else max(math.ceil(setting * features - 1e-9), 1)


def _in_proportion(weights: np.ndarray, width: int) -> np.ndarray:
    """Row numbers, each repeated in proportion to its weight, which makes any metric a weighted one."""
    rows = np.flatnonzero(weights)
    if len(np.unique(weights[rows])) < 2:
        return rows
    mean_copies = np.clip(MOST_COPIED_CELLS // (len(rows) * width), 1, MOST_MEAN_COPIES)
    # Rounding the running total, and not each count, keeps the share of the many rows that are due under one copy.
    ends = np.round(np.cumsum(weights[rows] / weights[rows].mean()) * mean_copies).astype(np.int64)
    return np.repeat(rows, np.diff(ends, prepend=0))


def _ranking(found: importance.Permutation, problem: Problem) -> dict[str, np.ndarray]:
    ranking = {"rise": found.importance, "rise_error": found.standard_error}
    if not problem.structures:
        owners, sums = problem.schema.owners, np.zeros((len(problem.schema.names), len(found.rises)))
        np.add.at(sums, owners, found.rises.T)
        errors = np.bincount(owners, found.errors)
        ranking["rise_by_target"] = np.divide(sums.T, errors, out=np.zeros(sums.T.shape), where=errors > 0).astype(
            np.float32
        )
    return ranking


class PCTForestRegressor(Regressor, PCTForest):
    """`PCTForest` as a regressor."""


@dataclass(repr=False, eq=False, kw_only=True)
class PCTForestClassifier(Classifier, PCTForest):
    """`PCTForest` as a classifier."""
