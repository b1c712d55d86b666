"""The predictor that sums boosted trees."""

from typing import Annotated, Literal, Self

import numpy as np
from scipy import sparse

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.engine.boosting.sums import BoostedTrees, Link, value_matrix
from smrf_cli.engine.pct.importance import variance_reduction
from smrf_cli.engine.pct.kernels.routing import FIRST_LEAF
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.threads import Threads
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require, stored_as
from smrf_cli.models.storage.forests import Trees
from smrf_cli.models.tables.predictors import Predictor, count_nodes, require_features, tested_features
from smrf_cli.models.tables.tree_view import TreeView


def link_of(schema: TargetSchema) -> Link:
    return Link(schema.numeric_count, [span for name, span in schema.columns.items() if name in schema.levels])


class StoredBoostedTrees(Stored):
    trees: Trees  # whose leaves add to the base: a number, or a class's log odds
    base: fields.Floats
    numeric_count: int
    nominal: list[tuple[int, int]]  # the first column of each nominal target's levels, and the column after its last

    @classmethod
    def of(cls, boosted: BoostedTrees) -> Self:
        nominal = [(span.start, span.stop) for span in boosted.link.nominal]
        return cls.model_construct(
            trees=boosted.trees, base=boosted.base, numeric_count=boosted.link.numeric_count, nominal=nominal
        )

    def restore(self) -> BoostedTrees:
        return BoostedTrees(self.trees, self.base, Link(self.numeric_count, [slice(*span) for span in self.nominal]))


class Boosted(Predictor):
    form: Literal["boosted"] = "boosted"
    boosted: Annotated[BoostedTrees, stored_as(StoredBoostedTrees)]

    @property
    def obeys_hierarchy(self) -> bool:
        return False

    def predict(self, values: Matrix, threads: Threads, trees: int | None = None) -> np.ndarray:
        return self.boosted.predict(values, threads)

    def check(self, features: int, schema: TargetSchema) -> None:
        require_features(self.boosted.trees, features)
        is_as_wide = self.boosted.trees.width == len(self.boosted.base) == len(schema.owners)
        require(is_as_wide and self.boosted.link == link_of(schema), "the leaves do not suit the targets")

    def inputs(self, features: int) -> np.ndarray:
        return tested_features(self.boosted.trees)

    def gains(self, features: int) -> np.ndarray:
        return variance_reduction(self.boosted.trees, features)

    def node_count(self, trees: int | None = None) -> int:
        return count_nodes(self.boosted.trees, len(self.boosted.trees))

    def tree_counts(self, schema: TargetSchema) -> np.ndarray:
        """By target: the trees that add to it."""
        trees = self.boosted.trees
        values = value_matrix(trees.leaves, trees.width)
        starts = values.indptr[trees.structure.starts[:, FIRST_LEAF]]
        cells = np.ones(values.nnz, bool), schema.owners[values.indices], starts
        adds = sparse.csr_array(cells, (len(trees), len(schema.names)))
        adds.sum_duplicates()
        return adds.sum(axis=0)

    def views(self, features: Table) -> list[TreeView]:
        return [TreeView(self.boosted.trees, tree, features) for tree in range(len(self.boosted.trees))]
