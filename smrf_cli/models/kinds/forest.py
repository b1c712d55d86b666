"""Bagging, random forests and extra trees."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from smrf_cli.engine.pct import importance
from smrf_cli.engine.pct.forest import Forest, grow_forest, tree_seeds
from smrf_cli.engine.pct.supervision.growing import FOR_FOREST
from smrf_cli.engine.pct.supervision.tuning import choose_for_forest
from smrf_cli.errors import InputError
from smrf_cli.models.description import FindingKind
from smrf_cli.models.kinds.forest_settings import (
    DISHONEST_OUT_OF_BAG,
    BaggingSettings,
    EnsembleSettings,
    ExtraTreesSettings,
    RandomForestSettings,
)
from smrf_cli.models.tables.channels import as_votes
from smrf_cli.models.tables.data import TableData
from smrf_cli.models.tables.held_out import by_refitting, out_of_bag
from smrf_cli.models.tables.out_of_bag import OutOfBagMember, OutOfBagModel, StoredPermutation
from smrf_cli.models.tables.predictors import MeansOrMedoids
from smrf_cli.models.tables.problem import Problem
from smrf_cli.models.tables.supervision import (
    SemiSupervised,
    at_each_supervision,
    supervision_findings,
    supervision_statistics,
)

MOST_FOLD_TREES = 40  # in an inner fold: about as many as a row hears out of bag in a default forest


class Ensemble(SemiSupervised, OutOfBagMember):
    predictor: MeansOrMedoids


class ForestModel(OutOfBagModel):
    takes_clustering = True

    settings: EnsembleSettings
    members: list[Ensemble]

    @classmethod
    def learn(cls, settings: Any, data: TableData, seed: int, jobs: int) -> Self:
        if settings.scores_out_of_bag and settings.top_features:
            raise InputError(DISHONEST_OUT_OF_BAG)
        return super().learn(settings, data, seed, jobs)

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

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return super().statistics(trees) | supervision_statistics(self)

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return super().findings() | supervision_findings(self)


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
