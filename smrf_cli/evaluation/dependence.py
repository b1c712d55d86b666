"""Why examples resemble each other, and so how they must be held out. Every fold and every bag comes from here."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from smrf_cli.engine.fold import Fold
from smrf_cli.evaluation.blocks import periods, regions
from smrf_cli.evaluation.folds import assign_folds

BLOCKS = 20  # of time or space, that bootstrap samples draw
# Of the examples, which inner folds in time only train on. A choice made on far fewer would not suit all of them.
INNER_LEAD = 0.5
LEAST_KEPT = 0.5  # of the earlier groups' examples, below which groups are taken to run side by side

# What an example without targets counts for in the size of a block. It is not 0, so that every place has some size.
UNLABELLED_SIZE = 1e-9
MOST_SHARE_REGIONS = 20  # of which a test share takes some, unless it is smaller than one

Strata: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True, eq=False)
class Dependence:
    """One value, or row, for each example. An example with a gap in its time or place is in no fold."""

    groups: np.ndarray | None = None
    order: np.ndarray | None = None  # floats
    coordinates: np.ndarray | None = None  # floats, between whose rows distances are Euclidean

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(**{name: None if each is None else each[rows] for name, each in vars(self).items()})

    @property
    def has_blocks(self) -> bool:
        return self.order is not None or self.coordinates is not None

    @property
    def bags_are_honest(self) -> bool:
        """Whether out-of-bag scores can stand in for `inner_folds`. Under `order`, trees have seen later rows."""
        return self.order is None

    def placed(self, count: int) -> np.ndarray:
        """Which of the examples have their time and place."""
        known = np.ones(count, bool)
        if self.order is not None:
            known &= ~np.isnan(self.order)
        if self.coordinates is not None:
            known &= ~np.isnan(self.coordinates).any(axis=1)
        return known

    def folds(
        self,
        strata: Strata,
        count: int,
        random: np.random.Generator,
        lead: float | None = None,
        labelled: np.ndarray | None = None,
    ) -> list[Fold]:
        """Fewer than `count` where the groups, times or places are too few. `strata` are balanced, except in blocks.

        Blocks hold equally many `labelled` examples. Under `order`, the earliest share `lead` is never tested; by
        default it is as large as a fold.
        """
        if not self.has_blocks:
            folds = _each_against_the_rest(assign_folds(strata, count, random, self.groups))
            return [fold for fold in folds if fold.train.any()]
        labelled = np.ones(strata.shape[0], bool) if labelled is None else labelled
        placed = self.placed(len(labelled))
        if not placed.any():
            return []
        sizes = np.where(labelled[placed], 1, UNLABELLED_SIZE)
        folds = _spread(self.take(placed)._blocked_folds(sizes, count, random, lead), placed)
        return [fold for fold in folds if labelled[fold.train].any() and labelled[fold.test].any()]

    def hold_out(self, share: float, random: np.random.Generator, labelled: np.ndarray) -> Fold | None:
        """One split in blocks: the latest share, or neighbouring regions. None if the blocks are too few."""
        strata = np.zeros(len(labelled))
        if self.order is not None:
            return next(iter(self.folds(strata, 1, random, 1 - share, labelled)), None)
        smaller = min(share, 1 - share)
        count = Fraction(smaller).limit_denominator(max(MOST_SHARE_REGIONS, round(1 / smaller))).denominator
        folds = self.folds(strata, count, random, labelled=labelled)
        if len(folds) < 2:
            return None
        tested = np.clip(round(share * len(folds)), 1, len(folds) - 1)
        chosen = [folds[place] for place in np.roll(np.arange(len(folds)), random.integers(len(folds)))[:tested]]
        return Fold(np.all([fold.train for fold in chosen], axis=0), np.any([fold.test for fold in chosen], axis=0))

    def inner_folds(
        self,
        weights: np.ndarray,
        count: int,
        seed: int,
        strata: Strata | None = None,
        labelled: np.ndarray | None = None,
    ) -> list[Fold]:
        """For a learner's own choices and estimates. Examples without weight are in none, and move no other.

        Where all are of one group, time or place, single examples are held out. One example gives no folds.
        The latest period comes first, for a learner that stops once it has held out enough.
        """
        usable = weights > 0
        rows = np.flatnonzero(usable)
        balanced = np.zeros(len(rows)) if strata is None else strata[rows]
        own = self.take(rows)
        counted = None if labelled is None else labelled[rows]
        for each in (own, Dependence(own.groups), Dependence()):
            if folds := each.folds(balanced, count, np.random.default_rng(seed), INNER_LEAD, counted):
                return _spread(folds if each.order is None else folds[::-1], usable)
        return []

    def blocks(self, weights: np.ndarray, seed: int) -> np.ndarray | None:
        """What bootstrap samples draw whole, and so what is out of bag together: regions, periods or groups.

        They are numbered from 0, and None means single examples. Examples without weight move no other.
        """
        if not self.has_blocks:
            return self.groups
        usable = self.placed(len(weights)) & (weights > 0)
        if not usable.any():
            return self.groups
        own = self.take(usable)
        sizes = np.ones(np.count_nonzero(usable))
        if own.coordinates is not None:
            found = own._regions(sizes, BLOCKS, np.random.default_rng(seed))
        else:
            found = periods(own._starts(), sizes, np.ones(BLOCKS))
        if not found.any():
            return self.groups
        blocks = np.full(len(weights), found.max() + 1)
        blocks[usable] = found
        if self.groups is not None:  # the others join their groups
            of_groups = pd.Series(found).groupby(own.groups).first()
            blocks = of_groups.reindex(self.groups, fill_value=found.max() + 1).to_numpy(copy=True)
        return blocks

    def _blocked_folds(
        self, sizes: np.ndarray, count: int, random: np.random.Generator, lead: float | None
    ) -> list[Fold]:
        if self.order is None:
            return _each_against_the_rest(self._regions(sizes, count, random))
        shares = np.ones(count + 1) if lead is None else np.append(lead, np.full(count, (1 - lead) / count))
        parts = max(count, 2)  # one to test, and one to train on
        if self.coordinates is not None:
            return _crossed(periods(self.order, sizes, shares), self._regions(sizes, parts, random), random)
        if (forward := self._forward(sizes, shares)) is not None:
            return forward
        of_groups = assign_folds(np.zeros(len(sizes)), parts, random, self.groups)
        return _crossed(periods(self.order, sizes, shares), of_groups, random)

    def _starts(self) -> np.ndarray:
        """When each example's group begins."""
        assert self.order is not None
        if self.groups is None:
            return self.order
        return pd.Series(self.order).groupby(self.groups).transform("min").to_numpy()

    def _forward(self, sizes: np.ndarray, shares: np.ndarray) -> list[Fold] | None:
        """A fold tests the groups that begin in its period, and trains on what came before that period.

        None where groups run side by side, so that little came before.
        """
        assert self.order is not None
        period = periods(self._starts(), sizes, shares)
        tests = [period == each for each in range(1, period.max() + 1)]
        folds = [Fold(self.order < self.order[test].min(), test) for test in tests]
        if self.groups is None:
            return folds
        kept = [fold.train.sum() / np.count_nonzero(period <= before) for before, fold in enumerate(folds)]
        return folds if kept and np.mean(kept) >= LEAST_KEPT else None

    def _regions(self, sizes: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """Groups that share a place are one unit, which lies at its examples' mean."""
        assert self.coordinates is not None
        if self.groups is None:
            return regions(self.coordinates, sizes, count, random)
        units = _linked(pd.factorize(self.groups)[0], np.unique(self.coordinates, axis=0, return_inverse=True)[1])
        centres = pd.DataFrame(self.coordinates).groupby(units).mean().to_numpy()
        return regions(centres, np.bincount(units, sizes), count, random)[units]


def _each_against_the_rest(assignment: np.ndarray) -> list[Fold]:
    return [Fold.testing(assignment == each) for each in np.unique(assignment)]


def _spread(folds: list[Fold], among: np.ndarray) -> list[Fold]:
    """From folds of the marked examples to folds of all."""

    def widened(mask: np.ndarray) -> np.ndarray:
        whole = np.zeros(len(among), bool)
        whole[among] = mask
        return whole

    return [Fold(widened(fold.train), widened(fold.test)) for fold in folds]


def _crossed(period: np.ndarray, part: np.ndarray, random: np.random.Generator) -> list[Fold]:
    """Each later period is tested in one part, by a model of the other parts' past. Parts take turns."""
    turns = random.permutation(part.max() + 1).tolist()
    folds = []
    for now in range(1, period.max() + 1):
        candidates = ((each, Fold((period < now) & (part != each), (period == now) & (part == each))) for each in turns)
        if found := next(((each, fold) for each, fold in candidates if fold.train.any() and fold.test.any()), None):
            tested, fold = found
            turns.remove(tested)
            turns.append(tested)
            folds.append(fold)
    return folds


def _linked(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each example's unit, where examples that share either code are of one."""
    from scipy.sparse.csgraph import connected_components  # slow to import, and seldom needed

    offset = first.max() + 1
    size = offset + second.max() + 1
    links = sparse.coo_array((np.ones(len(first)), (first, offset + second)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1][first])
