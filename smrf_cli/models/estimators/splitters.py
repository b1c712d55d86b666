"""The folds of `order` and `coordinates`, for scikit-learn's `cv=`."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from smrf_cli.data.formats.frames import as_pandas
from smrf_cli.errors import InputError
from smrf_cli.evaluation.dependence import Dependence
from smrf_cli.models.base import group_codes
from smrf_cli.models.estimators.inputs import times_and_places


class BlockFolds(BaseCrossValidator):
    """Folds that test on later rows, on regions, or on both, as those of `smrf cv` do.

    `order` and `coordinates` are a value and a pair for each example, or else the names of columns of a DataFrame `X`.
    An `X` from `read_table` brings its own.
    """

    n_splits: int
    order: Any
    coordinates: Any
    random_state: int
    __metadata_request__split = {"groups": True}  # noqa: RUF012 (scikit-learn routes them here, unasked)

    def __init__(self, n_splits: int = 5, *, order: Any = None, coordinates: Any = None, random_state: int = 0) -> None:
        if not isinstance(n_splits, Integral) or n_splits < 2:
            raise InputError(f"n_splits is {n_splits!r}. Give a whole number from 2 up.")
        self.n_splits = n_splits
        self.order = order
        self.coordinates = coordinates
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        count = X.shape[0] if hasattr(X, "shape") else len(X)
        order, coordinates = times_and_places(X, _named_in(X, self.order), _named_in(X, self.coordinates), count)
        groups = getattr(X, "groups", None) if groups is None and not hasattr(X, "columns") else groups
        dependence = Dependence(group_codes(groups, count), order, coordinates)
        if not dependence.has_blocks:
            raise InputError("BlockFolds has nothing to cut by. Give it order or coordinates.")
        folds = dependence.folds(np.zeros(count), self.n_splits, np.random.default_rng(self.random_state))
        if len(folds) < self.n_splits:
            raise InputError(f"The times, places and groups allow {len(folds)} folds only. Lower n_splits.")
        for fold in folds:
            yield np.flatnonzero(fold.train), np.flatnonzero(fold.test)


def _named_in(X: Any, given: Any) -> Any:
    is_pair = isinstance(given, list | tuple) and len(given) == 2
    names = list(given) if is_pair else [given]
    if not all(isinstance(name, str) for name in names):
        return given
    frame = as_pandas(X)
    if absent := [name for name in names if name not in getattr(frame, "columns", ())]:
        raise InputError(f"X has no column '{absent[0]}'. Pass a DataFrame that has it, or give the values themselves.")
    return frame[names]
