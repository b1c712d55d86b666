"""Bagging, random forests and extra trees."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.engine.pct import importance
from smrf_cli.engine.pct.forest import Forest, grow_forest, tree_seeds
from smrf_cli.engine.pct.importance import Permutation
from smrf_cli.engine.pct.supervision.growing import FOR_FOREST
from smrf_cli.engine.pct.supervision.tuning import choose_for_forest
from smrf_cli.errors import InputError
from smrf_cli.evaluation.classes import auc_by_target, class_metrics, likeliest
from smrf_cli.evaluation.headline import headline_metrics
from smrf_cli.evaluation.tables import table_metrics
from smrf_cli.models.description import FindingKind
from smrf_cli.models.kinds.forest_settings import (
    DISHONEST_OUT_OF_BAG,
    BaggingSettings,
    EnsembleSettings,
    ExtraTreesSettings,
    RandomForestSettings,
)
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored
from smrf_cli.models.tables.channels import as_votes
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.held_out import by_refitting, out_of_bag
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.predictors import MeansOrMedoids
from smrf_cli.models.tables.problem import Problem
from smrf_cli.models.tables.supervision import (
    SemiSupervised,
    at_each_supervision,
    supervision_findings,
    supervision_statistics,
)

# Weighted rows are scored as copies. Both limits only bound the cost; more copies would round the weights more finely.
MOST_MEAN_COPIES = 256
MOST_COPIED_CELLS = 2**20
MOST_FOLD_TREES = 40  # in an inner fold: about as many as a row hears out of bag in a default forest


class StoredPermutation(Stored):
    """By feature: the relative rise in out-of-bag error when it is permuted."""

    importance: fields.Floats
    standard_error: fields.Floats
    by_target: fields.ShortFloatMatrix | None  # (features, targets); none for series

    @classmethod
    def of(cls, found: Permutation, schema: TargetSchema) -> Self:
        by_target = None
        if not schema.series:
            rises = np.zeros((len(schema.names), len(found.rises)))
            np.add.at(rises, schema.owners, found.rises.T)
            errors = np.bincount(schema.owners, found.errors)
            by_target = np.divide(rises.T, errors, out=np.zeros(rises.T.shape), where=errors > 0).astype(np.float32)
        return cls.model_construct(
            importance=found.importance, standard_error=found.standard_error, by_target=by_target
        )


class Ensemble(SemiSupervised):
    predictor: MeansOrMedoids
    permutation: StoredPermutation | None = None
    out_of_bag: Any = Field(None, exclude=True)  # the training rows' scores


class ForestModel(TableModel):
    takes_clustering = True

    settings: EnsembleSettings
    members: list[Ensemble]
    out_of_bag_metrics: dict[str, int | float] | None = None
    out_of_bag_scores: Any = Field(None, exclude=True)  # NaN for rows that every tree saw

    @classmethod
    def learn(cls, settings: Any, data: TableData, seed: int, jobs: int) -> Self:
        if settings.scores_out_of_bag and settings.top_features:
            raise InputError(DISHONEST_OUT_OF_BAG)
        model = super().learn(settings, data, seed, jobs)
        if settings.scores_out_of_bag:
            model._score_out_of_bag(data)
        return model

    @classmethod
    def learn_member(cls, settings: EnsembleSettings, problem: Problem) -> Ensemble:
        problems = at_each_supervision(problem, settings, FOR_FOREST)
        limits = problem.limits(settings, settings.subset_size(len(problem.features.names)), settings.random_tests)
        candidates = [each.training for each in problems.values()]
        comparison = choose_for_forest(candidates, limits, problem.seed, problem.threads)
        supervision = list(problems)[comparison.best]
        member = cls._learn_ensemble(settings, problems[supervision])
        member.record_choice(supervision, problems, comparison.errors)
        if member.held_out is None:
            trees = min(max(settings.trees), MOST_FOLD_TREES)
            smaller = settings.model_copy(update={"trees": [trees], "oob": False, "ranking": False})
            member.held_out = by_refitting(
                problems[supervision], lambda fold: cls._learn_ensemble(smaller, fold).predictor
            )
        return member

    @staticmethod
    def _learn_ensemble(settings: EnsembleSettings, problem: Problem) -> Ensemble:
        allowed = np.ones(problem.training.values.shape[1], bool)
        if not settings.top_features:
            return _grow(settings, problem, allowed, bool(settings.ranking))
        ranked = _grow(settings, problem, allowed, ranking=True)
        merits = ranked.permutation.importance if ranked.permutation else ranked.predictor.gains(len(allowed))
        allowed[np.argsort(-merits, kind="stable")[settings.top_features :]] = False
        member = _grow(settings, problem, allowed, ranking=False)
        if settings.ranking:  # ranked again on the rows that chose them, even features of noise would seem to matter
            member.permutation = ranked.permutation
        return member

    def _score_out_of_bag(self, data: TableData) -> None:
        scores = self.assemble([member.out_of_bag for member in self.members])
        for member in self.members:
            member.out_of_bag = None
        left_out = np.isnan(scores).all(axis=1) if self.targets.series else np.isnan(scores).any(axis=1)
        metrics = {}
        if not callable(data.distance):
            scored = _in_proportion(np.where(left_out, 0, data.row_weights()), scores.shape[1])
            metrics = _metrics(data.targets.take(scored), scores[scored], data.distance or "dtw")
        self.out_of_bag_scores = scores
        self.out_of_bag_metrics = {name: float(value) for name, value in metrics.items()}
        self.out_of_bag_metrics["rows_left_out"] = int(left_out.sum())

    @property
    def oob_metrics(self) -> dict[str, float]:
        if self.out_of_bag_metrics is None:
            raise AttributeError("Out-of-bag figures need oob_score=True.")
        return dict(self.out_of_bag_metrics)

    @property
    def oob_score(self) -> float:
        """R² for numeric targets, pooled average precision for labels, and accuracy for nominal targets."""
        metrics = self.oob_metrics
        return next((metrics[name] for name in ("r2", "pooled_ap", "accuracy") if name in metrics), np.nan)

    def _permutations(self) -> list[StoredPermutation]:
        """Of all members, or of none."""
        found = [member.permutation for member in self.members if member.permutation]
        return found if len(found) == len(self.members) else []

    @property
    def ranking(self) -> pd.DataFrame:
        """Features, best first: by the relative rise in out-of-bag error when permuted, and by variance reduction."""
        table = pd.DataFrame({"feature": self.features.names})
        if found := self._permutations():
            table["permutation"] = np.mean([each.importance for each in found], axis=0)
            table["standard_error"] = np.linalg.norm([each.standard_error for each in found], axis=0) / len(found)
        table["variance_reduction"] = self.feature_importances
        return table.sort_values(table.columns[1], ascending=False, kind="stable", ignore_index=True)

    @property
    def ranking_by_target(self) -> pd.DataFrame:
        """The permutation importance of each feature (rows) for each target (columns)."""
        rises = [each.by_target for each in self._permutations() if each.by_target is not None]
        if not rises:
            raise AttributeError(
                "A ranking by target needs ranking=True, bootstrap samples, two groups and targets that are not series."
            )
        names = [name for schema in self.member_schemas() for name in schema.names]
        return pd.DataFrame(np.hstack(rises), pd.Index(self.features.names, name="feature"), names)[self.targets.names]

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        statistics = super().statistics(trees) | supervision_statistics(self)
        if self.out_of_bag_metrics and trees in (None, max(self.settings.trees)):
            statistics |= {f"oob_{name}": value for name, value in self.out_of_bag_metrics.items()}
        return statistics

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        tables = {FindingKind.RANKING: self.ranking} if self.settings.ranking else {}
        if self._permutations() and not self.targets.series:
            tables[FindingKind.RANKING_BY_TARGET] = self.ranking_by_target.reset_index(allow_duplicates=True)
        if metrics := self.out_of_bag_metrics:
            leading = {name: metrics[name] for name in headline_metrics(self.targets, metrics)}
            tables[FindingKind.OUT_OF_BAG_SCORES] = pd.DataFrame([leading | metrics])
        return tables | supervision_findings(self)

    def printed_findings(self) -> dict[FindingKind, pd.DataFrame]:
        tables = self.findings()
        if metrics := self.out_of_bag_metrics:
            shown = [*headline_metrics(self.targets, metrics), "rows_left_out"]
            tables[FindingKind.OUT_OF_BAG_SCORES] = tables[FindingKind.OUT_OF_BAG_SCORES].filter(shown)
        return tables


class BaggingModel(ForestModel):
    settings: BaggingSettings


class RandomForestModel(ForestModel):
    settings: RandomForestSettings


class ExtraTreesModel(ForestModel):
    settings: ExtraTreesSettings


def _grow(settings: EnsembleSettings, problem: Problem, allowed: np.ndarray, ranking: bool) -> Ensemble:
    training, schema = replace(problem.training, allowed=allowed), problem.targets.schema
    limits = problem.limits(settings, settings.subset_size(int(allowed.sum())), settings.random_tests)
    seeds = tree_seeds(problem.seed, max(settings.trees))
    grow = partial(grow_forest, training, limits, seeds, settings.bootstrap, problem.threads)
    if (grown := problem.shared.data.grown) is None:
        forest = grow(problem.finisher())
    else:
        key = tuple(schema.names), training.weights.tobytes(), allowed.tobytes(), len(seeds)
        forest = grown[key] = grown[key] if key in grown else grow(problem.finisher())

    permutation = None
    if ranking and settings.bootstrap and training.group_count > 1:  # a lone group is in every sample
        # A medoid has no squared error, so series are ranked on the same trees with the means of their embedding.
        measured = grow(partial(Forest.of_means, training)) if schema.series else forest
        permutation = StoredPermutation.of(importance.permutation(measured, training, seeds, problem.threads), schema)
    if settings.vote == "majority" and not (problem.shared.data.targets.schema.hierarchy or schema.series):
        forest = replace(forest, leaves=as_votes(forest.leaves, schema))
    member = Ensemble.model_construct(predictor=problem.predictor(forest), permutation=permutation)
    has_bags = settings.bootstrap and training.group_count > 1
    if has_bags and problem.shared.data.dependence.bags_are_honest and not settings.top_features:
        member.held_out = out_of_bag(problem, member.predictor, seeds)
    if settings.scores_out_of_bag:
        voters = np.array([training.out_of_bag(seed) for seed in seeds])
        member.out_of_bag = member.predictor.predict(training.values, problem.threads, voters=voters)
    return member


def _metrics(truth: Targets, scores: np.ndarray, distance: str) -> dict[str, float]:
    """A hierarchy does without those of single classes, which would be slow among thousands."""
    metrics = table_metrics(truth, scores, distance).overall
    if len(truth) and truth.classes.shape[1] and not truth.schema.hierarchy:
        aucs = auc_by_target(truth.schema, [(truth, scores)])
        metrics |= class_metrics(truth, likeliest(truth.schema, scores), aucs).overall
    return metrics


def _in_proportion(weights: np.ndarray, width: int) -> np.ndarray:
    """Row numbers, each repeated in proportion to its weight, which makes any metric a weighted one."""
    rows = np.flatnonzero(weights)
    if len(np.unique(weights[rows])) < 2:
        return rows
    mean_copies = np.clip(MOST_COPIED_CELLS // (len(rows) * width), 1, MOST_MEAN_COPIES)
    # Rounding the running total, and not each count, keeps the share of the many rows that are due under one copy.
    ends = np.round(np.cumsum(weights[rows] / weights[rows].mean()) * mean_copies).astype(np.int64)
    return np.repeat(rows, np.diff(ends, prepend=0))
