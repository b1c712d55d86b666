"""From the trials to the blend."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.auto.contest import Contest
from smrf_cli.engine.auto.outliers import winsorise
from smrf_cli.engine.auto.racing import race, survivors
from smrf_cli.engine.auto.styles import (
    POWERS,
    RANDOM_FOREST,
    STYLES,
    Style,
    StyleGrower,
    affordable,
    grow_style,
    most_tried,
)
from smrf_cli.engine.auto.trials import Shares, choose_shares, held_out_rows, try_styles
from smrf_cli.engine.boosting import learning as boosting
from smrf_cli.engine.boosting.sums import BoostedTrees, Link
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.blend import Blend, Part, Vote
from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.projections import MOST_DIRECT_OUTPUTS
from smrf_cli.engine.pct.training import Training
from smrf_cli.engine.threads import Threads

# How these five were found is not recorded, so they may owe something to the public sets.
FOLDS = 5
ENOUGH_HELD_OUT = 900  # rows, after which the remaining folds are not run
LEAST_ROWS = 10  # below which there is nothing to choose by
LEAST_TREES = 0.1  # a chosen style gets this share of the trees,
TREES_PER_SHARE = 0.7  # and this times its share of the blend

EXCESS_SHARE = 1 / 6  # of the trees: by default 100, as in a plain random forest
RACED_FROM_ROWS = 10_000
# With fewer rows, boosting added nothing in cross-validation on the public sets' training rows.
NUMBERS_BOOSTED_FROM_ROWS = 100
CLASSES_BOOSTED_FROM_ROWS = 500
BOOSTING = "boosting"


class Choice(NamedTuple):
    style: str
    power: float
    share: float  # the mean over outputs
    held_out_error: float  # relative to the first that was tried on all rows: the plain random forest, unless dropped


class Mix(NamedTuple):
    """Either part may be missing."""

    blend: Blend | None
    boosted: BoostedTrees | None
    boosted_shares: np.ndarray  # for each output


class LearnedMix(NamedTuple):
    mix: Mix
    choices: list[Choice]
    folds: Sequence[Fold]  # those that were run
    fold_mixes: list[Mix]  # the chosen votes, from the trees that each fold tried


class _Verdict(NamedTuple):
    styles: Sequence[Style]
    shares: Shares
    products: np.ndarray  # as in a `StyleTrial`
    folds: Sequence[Fold]
    fold_mixes: list[Mix]


def fold_count(rows: int) -> int:
    return boosting.fold_count(rows) if rows >= RACED_FROM_ROWS else FOLDS


def learn_mix(real: Training, link: Link, trees: int, folds: Sequence[Fold], seed: int, threads: Threads) -> LearnedMix:
    """The blend models winsorised targets, and a plain random forest adds the outliers' excess.

    The two parts sum to the real targets, so nothing is biased, and an outlier reaches only the rows that it would
    reach in a plain forest. The channels must be those of the outputs, since some styles make them anew from these.
    """
    training, excess = winsorise(real, link.numeric_count)
    contest = Contest(training, link, seed, threads)
    rows = int(np.count_nonzero(training.weights))
    styles: Sequence[Style] = [style for style in STYLES if contest.is_numeric or style.part != Part.RESIDUALS]
    folds = [fold for fold in folds if fold.train.sum() > 1 and rows >= LEAST_ROWS]
    is_boosted = bool(folds) and _is_worth_boosting(rows, training.width, contest.is_numeric)
    boosted: boosting.BoostedFolds | None
    if is_boosted and rows >= RACED_FROM_ROWS:
        boosted = contest.boost(boosting.enough_folds(training, folds))
        styles = race(contest, styles, trees, folds[0])
        verdict, final = _judge_survivors(contest, styles, affordable(trees, rows), boosted)
    else:
        boosted = contest.boost(folds) if is_boosted else None
        verdict, final = _judge_all(contest, styles, affordable(trees, rows), _enough(folds), boosted)

    trees = affordable(trees, rows)
    forests, votes = _grow_chosen(verdict, final, trees, threads)
    if excess.size:
        first = sum(map(len, forests))
        tried = most_tried(real.values.shape[1])  # the more features, the sooner an outlier is set apart
        forests.append(grow_style(real, RANDOM_FOREST, tried, math.ceil(EXCESS_SHARE * trees), seed, threads))
        votes.append(Vote(range(first, first + len(forests[-1])), 1.0, Part.EXCESS, np.ones(training.width)))
    blend = final.blend(Forest.join(forests, len(forests)), votes, excess) if forests else None
    mix = _mix(blend, boosted.model if boosted else None, verdict.shares)
    return LearnedMix(mix, _choices(verdict), verdict.folds, verdict.fold_mixes)


def _is_worth_boosting(rows: int, width: int, is_numeric: bool) -> bool:
    least = NUMBERS_BOOSTED_FROM_ROWS if is_numeric else CLASSES_BOOSTED_FROM_ROWS
    if width > MOST_DIRECT_OUTPUTS:  # it would take longer than all the forests
        least = RACED_FROM_ROWS
    return rows >= least and rows * width <= boosting.MOST_CELLS


def _enough(folds: Sequence[Fold]) -> Sequence[Fold]:
    held_out = np.cumsum([fold.test.sum() for fold in folds])
    return folds[: int(np.searchsorted(held_out, ENOUGH_HELD_OUT)) + 1]


def _judge_all(
    contest: Contest, styles: Sequence[Style], trees: int, folds: Sequence[Fold], boosted: boosting.BoostedFolds | None
) -> tuple[_Verdict, StyleGrower]:
    """Also returns the grower of all rows, whose projections are fitted beside the folds'."""
    weights = contest.training.weights
    bags = [*(weights * fold.train for fold in folds), weights]
    growers = contest.threads.map(lambda bag: contest.grower(bag, styles), bags)
    final = growers.pop()
    return _judge(contest, styles, growers, trees, folds, boosted), final


def _judge_survivors(
    contest: Contest, styles: Sequence[Style], trees: int, boosted: boosting.BoostedFolds
) -> tuple[_Verdict, StyleGrower]:
    """The race's last round. The grower of all rows comes after it, since it may need no projections."""
    weights = contest.training.weights
    folds = _enough(boosted.folds) if styles else []
    growers = contest.threads.map(lambda fold: contest.grower(weights * fold.train, styles), folds)
    verdict = _judge(contest, styles, growers, trees, folds, boosted)
    if not survivors(styles, verdict.products):
        verdict = _boosting_alone(boosted, contest.training.width)
    chosen = [style for style, shares in zip(verdict.styles, verdict.shares.styles, strict=True) if shares.any()]
    return verdict, contest.grower(weights, chosen)


def _judge(
    contest: Contest, styles: Sequence[Style], growers: list[StyleGrower], trees: int, folds: Sequence[Fold],
    boosted: boosting.BoostedFolds | None,
) -> _Verdict:  # fmt: skip
    """It takes each fold's grower from the list, to let its memory go. Without folds, the first vote gets all."""
    fold_models = boosted.fold_models if boosted else [None] * len(folds)
    votes = len(styles) * len(POWERS) + bool(boosted)
    products = np.zeros((contest.link.numeric_count + 1, votes, votes))
    random = np.random.default_rng(contest.seed)
    trials = []
    for fold, model in zip(folds, fold_models, strict=False):
        scored = held_out_rows(fold, random)
        trials.append(try_styles(contest, growers.pop(0), trees, model, scored))
        products += trials[-1].products
    shares = choose_shares(products, len(styles), contest.training.width)
    fold_mixes = [
        _mix(_with_shares(trial.blends, styles, shares.styles), model, shares)
        for trial, model in zip(trials, fold_models, strict=False)
    ]
    return _Verdict(styles, shares, products, folds, fold_mixes)


def _boosting_alone(boosted: boosting.BoostedFolds, width: int) -> _Verdict:
    shares = Shares(np.zeros((0, len(POWERS), width)), np.ones(width))
    fold_mixes = [_mix(None, model, shares) for model in boosted.fold_models]
    return _Verdict([], shares, np.ones((1, 1, 1)), boosted.folds, fold_mixes)


def _mix(blend: Blend | None, boosted: BoostedTrees | None, shares: Shares) -> Mix:
    return Mix(blend, boosted if shares.boosting.any() else None, shares.boosting)


def _with_shares(blends: list[Blend], styles: Sequence[Style], shares: np.ndarray) -> Blend | None:
    """One blend from one for each style. `shares` is (styles, powers, outputs)."""
    used = np.flatnonzero(shares.any(axis=(1, 2))).tolist()
    if not len(used):
        return None
    trees = len(blends[0].forest)
    votes = [
        Vote(range(turn * trees, (turn + 1) * trees), power, styles[place].part, share.copy())
        for turn, place in enumerate(used)
        for power, share in zip(POWERS, shares[place], strict=True)
        if share.any()
    ]
    return replace(blends[0], forest=Forest.join((blends[place].forest for place in used), len(used)), votes=votes)


def _grow_chosen(
    verdict: _Verdict, grower: StyleGrower, trees: int, threads: Threads
) -> tuple[list[Forest], list[Vote]]:
    forests: list[Forest] = []
    votes = []
    for style, by_power in zip(verdict.styles, verdict.shares.styles, strict=True):
        if not by_power.any():
            continue
        first = sum(map(len, forests))
        tree_share = LEAST_TREES + TREES_PER_SHARE * by_power.sum(axis=0).mean()
        forests.append(grower.grow(style, math.ceil(trees * tree_share), threads))
        own_trees = range(first, first + len(forests[-1]))
        for power, share in zip(POWERS, by_power, strict=True):
            if share.any():
                votes.append(Vote(own_trees, power, style.part, share.copy()))
    return forests, votes


def _choices(verdict: _Verdict) -> list[Choice]:
    errors = verdict.products.sum(axis=0).diagonal()
    relative_errors = errors / errors[0] if errors[0] else np.ones(len(errors))
    votes = [(style.name, power) for style in verdict.styles for power in POWERS] + [(BOOSTING, 1.0)]
    shares = [*verdict.shares.styles.reshape(-1, len(verdict.shares.boosting)), verdict.shares.boosting]
    return [
        Choice(name, power, share.mean(), error)
        for (name, power), share, error in zip(votes, shares, relative_errors, strict=False)
        if share.any()
    ]
