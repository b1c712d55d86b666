"""The classifier for tables, which keeps scikit-learn's shapes and types of classes."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

from smrf_cli.data.containers.hierarchy import Hierarchy
from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import Targets
from smrf_cli.data.formats.frames import as_pandas
from smrf_cli.errors import InputError
from smrf_cli.models.estimators.inputs import target_names
from smrf_cli.models.estimators.scoring import subset_accuracy
from smrf_cli.models.estimators.tables import TableEstimator
from smrf_cli.models.storage.model_file import SavedEstimator


class Classifier(ClassifierMixin, TableEstimator):
    """`y` is one nominal target, a matrix of them, or a 0/1 matrix of labels, dense or sparse.

    `hierarchy` arranges the labels: a `Hierarchy` in the order of their columns, or a list of (parent, child)
    pairs of column names or positions.
    """

    data_parameters = {"distance": None, "hierarchy": None}  # noqa: RUF012
    hierarchy: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _read_targets(self, y: Any) -> Targets:
        targets = super()._read_targets(y)
        return targets if self.hierarchy is None else self._arranged(targets)

    def _read_plain_targets(self, y: Any) -> Targets:
        if sparse.issparse(y):
            cells = sparse.csr_array(y, dtype=np.float64, copy=True)
            cells.sum_duplicates()
            if not _is_binary(cells.data):
                raise InputError("A sparse y must hold only 0 and 1.")
            return _labels(cells, target_names(y, y.shape[1]))
        cells = np.asarray(y)
        self.is_flat_ = cells.ndim == 1
        cells = cells.reshape(len(cells), -1)
        names = target_names(y, cells.shape[1])
        if not self.is_flat_ and _is_binary(cells):
            if cells.dtype == bool:
                self._classes = [np.array([False, True])] * len(names)
            return _labels(np.where(pd.isna(cells), np.nan, cells).astype(np.float64), names)
        codes = np.full(cells.shape, np.nan)
        for column, own in zip(cells.T, codes.T, strict=True):
            known = ~pd.isna(column)
            values = pd.Series(column[known]).infer_objects().to_numpy() if column.dtype == object else column[known]
            check_classification_targets(values)
            classes, own[known] = np.unique(values, return_inverse=True)
            self._classes.append(classes)
        levels = {name: [str(each) for each in classes] for name, classes in zip(names, self._classes, strict=True)}
        return Targets.of(Table(codes, names, levels), ())

    def _arranged(self, targets: Targets) -> Targets:
        hierarchy = self.hierarchy
        names = targets.schema.names
        if targets.schema.hierarchy and targets.schema.hierarchy == hierarchy:
            return targets
        if targets.schema.hierarchy or set(targets.schema.kinds) != {"label"}:
            raise InputError("`hierarchy` arranges a 0/1 matrix of labels that has none yet. Leave it out for this y.")
        if not isinstance(hierarchy, Hierarchy):
            pairs = [[each if isinstance(each, str) else names[each] for each in pair] for pair in hierarchy]
            hierarchy = Hierarchy.from_edges([(parent, child) for parent, child in pairs], names)
        if len(hierarchy.names) != len(names) or targets.unknown.nnz:
            raise InputError("y needs one column for each class of the hierarchy, and rows that are whole or all NaN.")
        return Targets.of_hierarchy(hierarchy, hierarchy.close(targets.classes), targets.unclassed)

    @property
    def classes_(self) -> Any:
        """One nominal target's classes, or a list of each one's. For labels, a row of false and true for each."""
        classes = self._each_classes()
        return (
            classes[0] if self._has_one_nominal_target else classes if self.model_.targets.levels else np.array(classes)
        )

    @property
    def _has_one_nominal_target(self) -> bool:
        return self.model_.targets.kinds == ["nominal"]

    def _each_classes(self) -> list[np.ndarray]:
        schema = self.model_.targets
        return self._classes or [
            schema.classes_of(name) if name in schema.levels else np.arange(2) for name in schema.names
        ]

    def predict_proba(self, X: Any) -> Any:
        """(rows, classes) for one nominal target and a list of those for several; (rows, labels) for labels."""
        scores = self.scores(X)
        if self._has_one_nominal_target or not self.model_.targets.levels:
            return scores
        return [scores[:, self.model_.targets.columns[name]] for name in self.model_.targets.names]

    def _decisions(self, scores: np.ndarray) -> np.ndarray:
        return self._predictions(self.model_.deciding_thresholds().decided_scores(self.model_.targets, scores))

    def _predictions(self, scores: np.ndarray) -> np.ndarray:
        if not self.model_.targets.levels:
            return (scores > 0.5).astype(self._classes[0].dtype if self._classes else int)
        spans = [self.model_.targets.columns[name] for name in self.model_.targets.names]
        chosen = [
            classes[
                scores[:, span].argmax(axis=1)
                if name in self.model_.targets.levels
                else (scores[:, span.start] > 0.5) * 1
            ]
            for name, classes, span in zip(self.model_.targets.names, self._each_classes(), spans, strict=True)
        ]
        if len({each.dtype.kind for each in chosen}) > 1:  # numpy would turn Booleans and numbers into text
            chosen = [each.astype(object) for each in chosen]
        return chosen[0] if self.is_flat_ else np.column_stack(chosen)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of rows in which every known target is predicted."""
        return subset_accuracy(self.predict(X), as_pandas(y), sample_weight)

    def adopt(self, model: Any, saved: SavedEstimator) -> None:
        super().adopt(model, saved)
        if isinstance(self.hierarchy, dict):
            self.hierarchy = Hierarchy(**self.hierarchy)


def _labels(cells: np.ndarray | sparse.csr_array, names: list[str]) -> Targets:
    return Targets.of(Table(cells, names), set(names))


def _is_binary(cells: np.ndarray) -> bool:
    known = cells[~pd.isna(cells)]
    return cells.dtype.kind not in "US" and bool(((known == 0) | (known == 1)).all())
