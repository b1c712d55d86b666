"""The SMRF tree as a scikit-learn classifier."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from smrf_cli.data.delimited import read_delimited
from smrf_cli.data.graph_csv import graphs_of
from smrf_cli.data.graphs import Graphs
from smrf_cli.data.labels import obvious_positive
from smrf_cli.engine.smrf import bindings, leaves
from smrf_cli.engine.smrf.default_learner import DefaultLearner
from smrf_cli.engine.smrf.mappings import FUNCTIONS
from smrf_cli.engine.smrf.paper_learner import PaperLearner
from smrf_cli.errors import InputError, abridge
from smrf_cli.models.base import Model, State, require
from smrf_cli.models.description import Node
from smrf_cli.models.settings import SMRFTreeSettings
from smrf_cli.models.smrf.encoding import GraphSchema
from smrf_cli.models.smrf.storage import export_tree, restore_tree
from smrf_cli.models.smrf.words import describe_tree


@dataclass(repr=False, eq=False)
class SMRFTreeClassifier(ClassifierMixin, Model):
    """Learns which objects, attributes and relations make a graph positive.

    `X` is a list of graphs, each a DataFrame with one row per object. `attributes` maps a name to the
    columns of a vector attribute, where their names do not show it. `positive` is the label of the graphs
    that hold the concept: by default 1, true or yes, or else the greater label. The other parameters are
    the settings of `kind: smrf_tree`. Printing a fitted tree shows it in words.
    """

    settings_type = SMRFTreeSettings

    learner: str = "default"
    _: KW_ONLY
    mappings: Sequence[str] | None = None
    max_objects: int = 4
    max_questions: int = 12
    beam_width: int = 4
    graded: bool = True
    candidate_leaves: int = 3
    mapping_samples: int = 12
    restarts: int = 10
    sigmas: float = 4.0
    alpha: float = 0.05
    tolerance: float = 0.01
    attributes: Mapping[str, Sequence[str]] | None = None
    positive: Any = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    def fit(self, X: Iterable[pd.DataFrame], y: Any) -> Self:
        settings, graphs = self._settings(SMRFTreeSettings), Graphs.of(X)
        labels = self._learn_classes(y, len(graphs))
        self.schema_ = GraphSchema.infer(graphs, self.attributes)
        scenes = self.schema_.encode(graphs).in_canonical_order()
        with self._threads() as threads:
            shared: dict[str, Any] = {
                **settings.model_dump(include={"max_objects", "max_questions"}),
                "functions": settings.mappings or tuple(FUNCTIONS),
                "random": np.random.default_rng(self._seed()),
                "threads": threads,
            }
            if settings.learner == "paper":
                own = {"candidate_leaves", "mapping_samples", "restarts", "sigmas", "alpha", "tolerance"}
                self.tree_ = PaperLearner(scenes, labels, **shared, **settings.model_dump(include=own)).learn()
            else:
                self.tree_ = DefaultLearner(scenes, labels, **shared, beam_width=settings.beam_width).learn()
        self.trisc_ = bindings.trisc(scenes, self.tree_)
        return self

    def _learn_classes(self, y: Any, count: int) -> np.ndarray:
        labels = np.asarray(y)
        if labels.shape != (count,) or pd.isna(labels).any():
            raise InputError(f"Expected one label for each of the {count} graphs, and no gaps.")
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(f"An SMRF tree needs graphs of two classes, but the labels are: {abridge(self.classes_)}.")
        if self.positive is None:
            self.positive_index_ = 0 if obvious_positive(self.classes_.tolist()) == 0 else 1
        elif self.positive in self.classes_.tolist():
            self.positive_index_ = self.classes_.tolist().index(self.positive)
        else:
            raise InputError(f"positive={self.positive!r} is not among the labels: {abridge(self.classes_)}.")
        return codes == self.positive_index_

    def predict_proba(self, X: Iterable[pd.DataFrame]) -> np.ndarray:
        """One column for each of `classes_`."""
        check_is_fitted(self)
        scenes = self.schema_.encode(Graphs.of(X), self._used_attributes())
        with self._threads() as threads:
            positive = leaves.probabilities(scenes, self.tree_, self.graded and self.learner != "paper", threads)
        return np.column_stack([1 - positive, positive] if self.positive_index_ else [positive, 1 - positive])

    def scores(self, X: Iterable[pd.DataFrame], trees: int | None = None) -> np.ndarray:
        return self.predict_proba(X)

    def predict(self, X: Iterable[pd.DataFrame]) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def predict_file(self, path: Path) -> pd.DataFrame:
        sheet = read_delimited(path)
        used = [self.schema_[name] for name in self._used_attributes()]
        kinds = {"vector": "numeric", "category": "nominal"}
        columns = {name: kinds[each.kind] for each in used for name in each.columns}
        graphs = graphs_of(sheet, sheet.require(self.schema_.graph_column, "It names each object's graph."), columns)
        probabilities = self.predict_proba(graphs)
        predictions = self.classes_[probabilities.argmax(axis=1)]
        return pd.DataFrame(
            {
                "graph": graphs.names,
                "probability": probabilities[:, self.positive_index_],
                "prediction": predictions,
            }
        )

    def statistics(self, trees: int | None = None) -> dict[str, float]:
        return {"questions": len(self.tree_.questions), "trisc": self.trisc_, "nodes": self.tree_.node_count}

    def describe(self) -> dict[str, Node]:
        return {"": describe_tree(self.tree_, self.schema_)}

    def _used_attributes(self) -> list[str]:
        return sorted({question.mapping.attribute.name for question in self.tree_.questions.values()})

    def _export(self) -> State:
        check_is_fitted(self)
        facts = {
            "classes": self.classes_,
            "positive": self.positive_index_,
            "schema": self.schema_.model_dump(),
        }
        return {**facts, "tree": export_tree(self.tree_), "trisc": self.trisc_}, {}

    def _restore(self, facts: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self.classes_, self.positive_index_ = np.array(facts["classes"]), int(facts["positive"])
        require(self.classes_.shape == (2,) and self.positive_index_ in (0, 1), "wrong number of classes")
        self.schema_ = GraphSchema.model_validate(facts["schema"])
        self.tree_, self.trisc_ = restore_tree(facts["tree"], self.schema_), float(facts["trisc"])
