"""A model's scores for training rows that it did not see, from which intervals and thresholds are calibrated."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.engine.fold import Fold
from smrf_cli.engine.pct.ranks import Matrix, ranked_values
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.models.tables.predictors import Predictor, Voting
from smrf_cli.models.tables.problem import Problem, Problems

# These bound the cost, and are round figures. With 2,000 rows, a 90% interval's coverage is known to 0.7 points.
MOST_ROWS = 10_000
ENOUGH_ROWS = 2000  # which wide data keeps, and after which no more inner folds are fitted,
ENOUGH_UNITS = 100  # if they are of this many groups, regions or times; a level of 0.99 needs 99
ENOUGH_CLASSED_ROWS = 500  # which a large hierarchy keeps, since it needs no intervals
MOST_CELLS = 2**22  # of the rows' features and scores
FOLDS = 5


class Sample(NamedTuple):
    """The training rows that are to be scored."""

    rows: np.ndarray
    values: Matrix
    units: np.ndarray  # rows with equal ones may be worth no more than one

    def is_enough(self, scored: np.ndarray) -> bool:
        units = self.units[scored]
        return len(units) >= ENOUGH_ROWS and len(np.unique(units)) >= ENOUGH_UNITS


def _units(problems: Problems) -> np.ndarray:
    dependence = problems.data.dependence
    choices = [problems.groups] if dependence.order is None else [dependence.groups, dependence.order]
    return next((each for each in choices if each is not None), np.arange(len(problems.weights)))


def _sampled_rows(problems: Problems) -> np.ndarray:
    ranks = problems.ranks
    features = (len(ranks.by_row) + len(ranks.sparse)) // ranks.rows  # that a row holds
    schema = problems.data.targets.schema
    least = ENOUGH_ROWS if schema.numeric_count else ENOUGH_CLASSED_ROWS
    most = np.clip(MOST_CELLS // (features + len(schema.owners)), least, MOST_ROWS)
    rows = np.flatnonzero(problems.weights)
    if len(rows) > most:
        rows = np.sort(np.random.default_rng(problems.seed).choice(rows, most, replace=False))
    return rows


# One member's scores for a sample, with NaN in the rows that it cannot score honestly.
Scorer = Callable[[Sample, Threads], np.ndarray]


class FoldModel(NamedTuple):
    test: np.ndarray  # marks the rows that its predictor has not seen
    predictor: Callable[[Problem], Predictor]  # makes it


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Rows that have a target, a weight and an out-of-sample score. With `per_target`, single scores may be NaN."""

    features: Table
    targets: Targets
    scores: np.ndarray  # as `Model.scores` gives them
    weights: np.ndarray
    groups: np.ndarray | None  # numbered
    training_numbers: np.ndarray  # the numeric targets of all training rows, held out or not

    def take(self, rows: np.ndarray) -> "HeldOut":
        groups = None if self.groups is None else self.groups[rows]
        return replace(
            self,
            features=self.features.take(rows),
            targets=self.targets.take(rows),
            scores=self.scores[rows],
            weights=self.weights[rows],
            groups=groups,
        )


def held_out_later(
    problems: Problems, scorers: list[Scorer], assemble: Callable[[list[np.ndarray]], np.ndarray], jobs: int
) -> Callable[[], HeldOut]:
    """The data's owner may change it meanwhile. So the targets are copied at once, and features come from ranks."""
    rows = _sampled_rows(problems)
    known = problems.data.features
    targets = problems.data.targets.take(rows)
    weights = problems.weights[rows]
    groups = None if problems.groups is None else problems.groups[rows]
    units = _units(problems)[rows]
    numbers = problems.data.targets.numbers[problems.weights > 0]
    seed = problems.seed
    dependence = problems.data.dependence.take(rows)

    def score() -> HeldOut:
        sample = Sample(rows, ranked_values(problems.ranks, rows), units)
        features = Table(sample.values, known.names, known.levels, known.types)
        with serial_algebra(), Threads(jobs) as threads:
            scores = assemble([scorer(sample, threads) for scorer in scorers])
        is_scored = ~np.isnan(scores).all(axis=1)
        # Folds in time score only the last few periods, which are too few to calibrate on. So those are cut anew.
        blocks = groups if dependence.order is None else dependence.blocks(is_scored, seed)
        everything = HeldOut(features, targets, scores, weights, blocks, numbers)
        return everything if is_scored.all() else everything.take(np.flatnonzero(is_scored))

    return score


def out_of_bag(problem: Problem, predictor: Voting, seeds: list[int]) -> Scorer:
    """Each row hears the trees whose samples hold nothing of its group."""
    training = problem.training

    def score(sample: Sample, threads: Threads) -> np.ndarray:
        voters = np.array([training.out_of_bag(seed)[sample.rows] for seed in seeds])
        return predictor.predict(sample.values, threads, voters=voters)

    return score


def by_folds(problem: Problem, folds: Iterable[FoldModel], trees: int | None = None) -> Scorer:
    """Each row is scored in the first fold that holds it out. `trees` limits an ensemble to its first so many."""
    width = len(problem.targets.schema.owners)
    listed = list(folds)

    def score(sample: Sample, threads: Threads) -> np.ndarray:
        training = replace(problem.training, values=ranked_values(problem.training.ranks, slice(None)))
        restored = replace(problem, training=training, threads=threads)
        scores = np.full((len(sample.rows), width), np.nan)
        is_waiting = np.ones(len(sample.rows), bool)
        for fold in listed:
            places = np.flatnonzero(fold.test[sample.rows] & is_waiting)
            if len(places):
                scores[places] = fold.predictor(restored).predict(sample.values[places], threads, trees)
                is_waiting[places] = False
            if sample.is_enough(~is_waiting):
                break
        return scores

    return score


def by_refitting(problem: Problem, learn: Callable[[Problem], Predictor], trees: int | None = None) -> Scorer:
    """For a learner that holds no rows out itself: it learns again in inner folds."""

    def refitted(fold: Fold) -> FoldModel:
        def predictor(whole: Problem) -> Predictor:
            seen = replace(whole.training, weights=whole.training.weights * fold.train)
            return learn(replace(whole, training=seen))

        return FoldModel(fold.test, predictor)

    def score(sample: Sample, threads: Threads) -> np.ndarray:
        return by_folds(problem, map(refitted, problem.inner_folds(FOLDS)), trees)(sample, threads)

    return score
