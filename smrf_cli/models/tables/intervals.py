"""Prediction intervals: conformal prediction with normalised errors (Papadopoulos et al., 2002; Lei et al., 2018).

A row's *nonconformity* is its error over the error that `Noise` expects of it, with a unit for each side of the
prediction. An interval holds the values whose nonconformity is within a quantile of the held-out rows'.
"""

import math
import warnings
from numbers import Real
from typing import NamedTuple, Self

import numpy as np

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError, abridge
from smrf_cli.evaluation.effective_size import effective_rows
from smrf_cli.models.bounds import Bounds
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.models.tables.held_out import HeldOut
from smrf_cli.models.tables.noise import Noise

# At which the quantiles of nonconformity are kept. Model files depend on them.
PROBABILITIES = np.concatenate([np.linspace(0, 0.98, 99), 1 - np.geomspace(0.016, 1e-4, 20), [1]])
# Round figures. They shape the width, not the coverage.
SIDE_TAIL = 0.05  # beyond the quantile that is each side's unit
LEAST_SIDE = 0.05  # of the two sides' mean
EVEN_SIDE_ROWS = 80  # at which the sides are halfway from equal to what the errors say
LEAST_PILE = 5  # rows at the least or greatest value, from which that is taken for a limit,
LEAST_PILE_SHARE = 0.02  # if they are also this share of all


class TooFewRowsWarning(UserWarning):
    pass


class Intervals(Stored):
    """Arrays are by numeric target."""

    noise: Noise
    below: fields.Floats  # the unit of nonconformity on each side, in expected errors
    above: fields.Floats
    quantiles: fields.FloatMatrix  # (targets, PROBABILITIES)
    effective_rows: fields.Floats  # as many independent rows of equal weight would tell as much as the held-out ones
    least: fields.Floats  # that a value can be; perhaps infinite
    greatest: fields.Floats

    @classmethod
    def of(cls, held_out: HeldOut, seed: int, is_even: bool = False, jobs: int = 1) -> Self:
        """`is_even` gives all rows one width."""
        truth = held_out.targets.numbers
        errors = truth - held_out.scores[:, : truth.shape[1]]
        with Threads(jobs) as threads:
            noise, expected = Noise.learn(held_out, np.abs(errors), seed, is_even, threads)
        by_target = [_calibrate(own, held_out.weights, held_out.groups) for own in (errors / expected).T]
        calibrated = _Calibrated(*map(np.array, zip(*by_target, strict=True)))
        least, greatest = np.array([_limits(own[~np.isnan(own)]) for own in held_out.training_numbers.T]).T
        return cls.model_construct(noise=noise, least=least, greatest=greatest, **calibrated._asdict())

    def bounds(self, values: Matrix, scores: np.ndarray, level: float, threads: Threads) -> Bounds:
        """Around a model's scores for rows with these features. Too few rows for the level give the limits."""
        # Of n values, a new one lies below the k-th with the probability k / (n + 1).
        needed = level * (1 + 1 / np.maximum(self.effective_rows, 1e-9))
        quantiles = np.array(
            [np.interp(at, PROBABILITIES, own) for at, own in zip(needed, self.quantiles, strict=True)]
        )
        reach = self.noise.expected_errors(values, scores, threads) * quantiles
        reach[:, self._lacking(level)] = np.inf
        centres = scores[:, : len(quantiles)].clip(self.least, self.greatest)
        low = np.maximum(centres - reach * self.below, self.least)
        high = np.minimum(centres + reach * self.above, self.greatest)
        return Bounds(low, high)

    def _lacking(self, level: float) -> np.ndarray:
        return self.effective_rows < level / (1 - level) * (1 - 1e-9)  # 9 rows do for 0.9, however that rounds

    def warn_of_few_rows(self, level: float, schema: TargetSchema) -> None:
        if (lacking := self._lacking(level)).any():
            names = np.array(schema.of_kind("numeric"))[lacking].tolist()
            warnings.warn(
                f"An interval of {level:g} needs {math.ceil(level / (1 - level) - 1e-6):,} independent training rows "
                f"or groups, and {abridge(names)} had the worth of {int(self.effective_rows[lacking].min() + 1e-6):,}. "
                "Such intervals hold every possible value. Ask for a lower level, or train on more.",
                TooFewRowsWarning,
                stacklevel=3,
            )

    def check(self, features: int, targets: int) -> None:
        self.noise.check(features, targets)
        by_target = (self.below, self.above, self.effective_rows, self.least, self.greatest)
        require(all(len(each) == targets for each in by_target), "sizes disagree")
        require(self.quantiles.shape == (targets, len(PROBABILITIES)), "sizes disagree")


def require_level(level: object) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"An interval cannot have the level {level}. Give a share between 0 and 1, such as 0.9.")


class _Calibrated(NamedTuple):
    below: float | np.ndarray
    above: float | np.ndarray
    quantiles: np.ndarray
    effective_rows: float | np.ndarray


def _calibrate(ratios: np.ndarray, weights: np.ndarray, groups: np.ndarray | None) -> _Calibrated:
    """From one target's signed errors over the expected ones."""
    known = ~np.isnan(ratios)
    if not known.any():
        return _Calibrated(1.0, 1.0, np.zeros(len(PROBABILITIES)), 0.0)
    ratios = ratios[known]
    weights = weights[known] / weights[known].sum()
    groups = None if groups is None else groups[known]
    below, above = _sides(ratios, weights, effective_rows(ratios, weights, groups))
    nonconformity = np.maximum(-ratios / below, ratios / above)
    quantiles = _quantiles(nonconformity, weights, PROBABILITIES)
    return _Calibrated(below, above, quantiles, effective_rows(nonconformity, weights, groups))


def _quantiles(values: np.ndarray, weights: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The weights sum to 1. Of n equal ones, the k-th value is the quantile k / n."""
    order = np.argsort(values, kind="stable")
    return np.asarray(np.interp(probabilities, np.cumsum(weights[order]), values[order]))


def _sides(ratios: np.ndarray, weights: np.ndarray, rows: float) -> np.ndarray:
    """Skewed errors reach further on one side. Sides that few rows chose would fit those rows too well."""
    sides = np.array([_quantiles(each, weights, np.array(1 - SIDE_TAIL)) for each in (-ratios, ratios)]).clip(0)
    if not sides.any():
        return np.ones(2)
    trust = rows**2 / (rows**2 + EVEN_SIDE_ROWS**2)
    return np.asarray(np.maximum(sides / sides.mean(), LEAST_SIDE) ** trust)


def _limits(values: np.ndarray) -> tuple[float, float]:
    """Amounts keep their sign, shares stay within 1, and a scale ends where values pile up at its extreme."""
    if not len(values):
        return -np.inf, np.inf
    least = values.min()
    greatest = values.max()
    pile = max(LEAST_PILE, LEAST_PILE_SHARE * len(values))
    lower = 0.0 if least >= 0 else -np.inf
    upper = 1.0 if least >= 0 and greatest <= 1 else 0.0 if greatest <= 0 else np.inf
    if np.count_nonzero(values == least) >= pile:
        lower = least
    if np.count_nonzero(values == greatest) >= pile:
        upper = greatest
    return lower, upper
