"""Boosting in several inner folds at once. Their held-out rows stop them together, and the model is their mean."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.boosting.bins import bin_features
from smrf_cli.engine.boosting.booster import Booster
from smrf_cli.engine.boosting.kernels.layout import TreeLimits
from smrf_cli.engine.boosting.outputs import ScaledOutputs
from smrf_cli.engine.boosting.schedule import HeldOutputs, Pace, Plan, Schedule
from smrf_cli.engine.boosting.sharpening import sharpening_factors
from smrf_cli.engine.boosting.sums import BoostedTrees, Link
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.forest import tree_seeds
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

# docs/boosting.md says how these were chosen.
FOLDS_FROM_ROWS = {0: 5, 2000: 10, 100_000: 20}
LEAST_BOOSTERS = 2
MOST_BOOSTERS = 5
ENOUGH_ROWS = 1000  # held out, after which no more folds are boosted,
ENOUGH_GROUPS = 20  # if they are of this many groups
LEAST_SEEN = 0.7  # of the rows, by the mean booster; with fewer the trees are grown again on all
DEPTHS = (3, 4, 5, 8)
DEEP = 16  # where held-out rows favour it
LEAVES = 32
DEEPER_FROM_ROWS = 200_000  # by one level, with twice the leaves
MOST_ROW_SHARE = 0.75
SHARE_FALLS_FROM_ROWS = 25_000  # beyond which it halves with each tenfold
MIN_LEAF = 5
MOST_TURNS = 500
MOST_CELLS = 2**29  # rows times outputs; each booster and the truth hold them in single precision


class BoostingOptions(NamedTuple):
    """None leaves a choice to the learner."""

    most_turns: int = MOST_TURNS
    rate: float | None = None
    max_depth: int | None = None
    min_leaf: float = MIN_LEAF


class BoostedFolds(NamedTuple):
    model: BoostedTrees
    folds: Sequence[Fold]  # those that were boosted
    fold_models: list[BoostedTrees]


def fold_count(rows: int) -> int:
    """Of which `enough_folds` takes some. The more rows there are, the smaller a share need be held out."""
    return max(count for least, count in FOLDS_FROM_ROWS.items() if rows >= least)


def enough_folds(training: Training, folds: Sequence[Fold]) -> Sequence[Fold]:
    held_out = np.zeros(len(training.weights), bool)
    for count, fold in enumerate(folds[:MOST_BOOSTERS], 1):
        held_out |= fold.test
        groups = np.count_nonzero(np.bincount(training.row_groups[held_out]))
        if count >= LEAST_BOOSTERS and held_out.sum() >= ENOUGH_ROWS and groups >= ENOUGH_GROUPS:
            return folds[:count]
    return folds[:MOST_BOOSTERS]


def boost(
    training: Training, link: Link, folds: Sequence[Fold], options: BoostingOptions, seed: int, threads: Threads,
    is_trial: bool = False,
) -> BoostedFolds:  # fmt: skip
    """Without folds nothing vouches for any tree, and the model is a constant. A trial needs only its folds' models."""
    rows = np.flatnonzero(training.weights)
    weights = training.weights[rows]
    limits, pace = _suited(options, len(rows))
    bins = bin_features(training.ranks, rows, max(options.min_leaf / weights.max(), 1), threads)
    outputs = ScaledOutputs(training, link, rows)

    def start(bags: list[np.ndarray]) -> list[Booster]:
        seeds = tree_seeds(seed, len(bags))
        return threads.map(lambda place: Booster(bins, outputs, bags[place], limits, seeds[place]), range(len(bags)))

    own_folds = [Fold(fold.train[rows], fold.test[rows]) for fold in folds]
    boosters = start([weights * fold.train for fold in own_folds])
    plans, kept_rounds = _grow_until_stopped(boosters, own_folds, weights, outputs, pace, seed, threads)
    fold_models = threads.map(lambda booster: booster.finish(kept_rounds), boosters)
    factors = sharpening_factors(training, link, folds, fold_models, threads)
    fold_models = [model.scaled(factors) for model in fold_models]
    if folds and (is_trial or _have_seen_enough(own_folds, outputs)):
        return BoostedFolds(BoostedTrees.mean(fold_models), folds, fold_models)
    del boosters

    def replay(booster: Booster) -> BoostedTrees:
        for plan in plans[: kept_rounds.max()]:
            booster.grow(plan)
        return booster.finish(kept_rounds).scaled(factors)

    return BoostedFolds(BoostedTrees.mean(threads.map(replay, start([weights] * LEAST_BOOSTERS))), folds, fold_models)


def _suited(options: BoostingOptions, rows: int) -> tuple[TreeLimits, Pace]:
    deeper = int(rows >= DEEPER_FROM_ROWS)
    halvings = math.log10(max(rows / SHARE_FALLS_FROM_ROWS, 1))
    limits = TreeLimits(LEAVES << deeper, float(options.min_leaf), MOST_ROW_SHARE / 2**halvings)
    depths = (
        [depth + deeper for depth in DEPTHS] if options.max_depth is None else [min(options.max_depth, limits.leaves)]
    )
    deep = DEEP if options.max_depth is None else max(depths)
    return limits, Pace(depths, deep, options.rate, options.most_turns)


def _have_seen_enough(folds: Sequence[Fold], outputs: ScaledOutputs) -> bool:
    """Folds in time never train on the latest rows, and those of few groups on too few. One may lack a whole target."""
    seen = np.array([fold.train for fold in folds])
    return bool(seen.any(axis=0).all() and seen.mean() >= LEAST_SEEN and not outputs.untested_by(folds).any())


def _grow_until_stopped(
    boosters: list[Booster], folds: Sequence[Fold], weights: np.ndarray, outputs: ScaledOutputs, pace: Pace,
    seed: int, threads: Threads,
) -> tuple[list[Plan], np.ndarray]:  # fmt: skip
    """The rounds that were grown, and how many of them each output keeps."""
    if not boosters:
        return [], np.zeros(len(outputs.columns), np.int64)
    held_out = [np.flatnonzero(fold.test) for fold in folds]
    held_weights = [weights[rows].astype(np.float32) for rows in held_out]

    def errors_of(place: int) -> np.ndarray:
        return boosters[place].errors(held_out[place], held_weights[place])

    def grow(place: int) -> tuple[np.ndarray, np.ndarray]:
        return boosters[place].grow(plans[-1]), errors_of(place)

    places = range(len(boosters))
    first_errors = np.sum(threads.map(errors_of, places), axis=0)
    schedule = Schedule(
        outputs, pace, HeldOutputs(sum(map(len, held_out)), first_errors, outputs.untested_by(folds)), seed
    )
    plans: list[Plan] = []
    while not schedule.is_done:
        plans.append(schedule.plan())
        evidence, errors = zip(*threads.map(grow, places), strict=True)
        schedule.record(np.mean(evidence, axis=0), np.sum(errors, axis=0))
    return plans, schedule.kept_rounds
