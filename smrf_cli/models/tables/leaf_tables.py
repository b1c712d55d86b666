"""A readable tree's leaves and splits in full, as tables. docs/leaves.md describes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.data.names import unused_name
from smrf_cli.data.typing.dates import MICROSECONDS, to_typed
from smrf_cli.models.description import FindingKind
from smrf_cli.models.tables.profiles import Clusters, Profile, ratio
from smrf_cli.models.tables.traits import MOST_NAMED, Traits, share_text
from smrf_cli.models.tables.tree_view import TreeView

_BRIEF_WIDTH = "brief_width"  # in a table's `attrs`: how many columns come before those of the targets


@dataclass(frozen=True, eq=False)
class ClusterTables:
    view: TreeView
    schema: TargetSchema
    clusters: Clusters
    per_target: bool  # it is one of a model's trees, whose tables are stacked

    def tables(self) -> dict[FindingKind, pd.DataFrame]:
        tables = {FindingKind.LEAVES: self._leaves()}
        if not self.view.holds_rows and not self.clusters.profile.equals(self._predictions):
            tables[FindingKind.LEAF_PREDICTIONS] = self._by_column({"leaf": self._numbers}, self._predictions)
        if not self._splits:
            return tables
        tables[FindingKind.SPLITS] = self._split_table()
        if not self.schema.series:
            tables[FindingKind.EXPLAINED] = self._explained()
        if (indicators := self._indicators()) is not None:
            tables[FindingKind.INDICATORS] = indicators
        return tables

    @cached_property
    def _places(self) -> np.ndarray:
        """Of the leaves, in the order of their numbers."""
        return np.argsort(self.view.first_numbers[self.view.lineage.leaf_nodes])

    @property
    def _numbers(self) -> np.ndarray:
        return np.arange(1, self.view.leaf_count + 1)

    @cached_property
    def _predictions(self) -> np.ndarray:
        return self.view.leaf_values()

    @cached_property
    def _splits(self) -> list[int]:
        """Their nodes, in the order in which they are printed. A parent's first leaf is that of its first child."""
        tests = [node for node in range(len(self.view)) if not self.view.is_leaf(node)]
        return sorted(tests, key=lambda node: self.view.first_numbers[node])

    @property
    def _tree(self) -> dict[str, Any]:
        return {"target": self.schema.names[0]} if self.per_target else {}

    def _leaves(self) -> pd.DataFrame:
        profile = self.clusters.profile
        leading = {
            "leaf": self._numbers,
            "rows": self.clusters.rows[self._places],
            **({} if self.clusters.labelled is None else {"labelled": self.clusters.labelled[self._places]}),
            "conditions": [self.view.in_words(steps) or "all rows" for _, steps in self.view.paths()],
        }
        if not self.schema.series:
            traits = Traits(profile, self.schema)
            leading["typical"] = [traits.describe(place, self._predictions[place]).text for place in self._places]
        return self._by_column(leading, None if self.view.holds_rows else profile.means)

    def _by_column(self, leading: dict[str, Any], by_place: np.ndarray | None) -> pd.DataFrame:
        """Our own columns, and then one for each column of scores."""
        values = pd.DataFrame()
        if by_place is not None:
            values = pd.DataFrame(by_place[self._places], columns=self._column_names())
            for name, kind in self.schema.types.items():
                if kind in MICROSECONDS:
                    values[name] = to_typed(values[name].to_numpy(), kind, "s")
        if self.per_target and not self.schema.levels and not self.schema.types:
            values.columns = pd.Index(["value"])  # or the stack would be a diagonal of thousands of columns
        if self.schema.transform:
            leading = leading | {"transform": self.schema.transform}
        own = pd.DataFrame({unused_name(name, values.columns): cells for name, cells in (self._tree | leading).items()})
        table = pd.concat([own, values], axis=1)
        table.attrs[_BRIEF_WIDTH] = own.shape[1]
        return table

    def _column_names(self) -> list[str]:
        names: list[str] = []
        for name in self.schema.columns:
            levels = self.schema.levels.get(name)
            names += [unused_name(f"{name}={level}", self.schema.columns) for level in levels] if levels else [name]
        return names

    def _by_target(self, squares: np.ndarray) -> np.ndarray:
        """Sums of squares by column become sums by target, in the order of `schema.columns`."""
        return np.add.reduceat(squares, [span.start for span in self.schema.columns.values()], axis=-1)

    @cached_property
    def _falls(self) -> np.ndarray:
        """(splits, columns)"""
        return self.clusters.profile.explained_squares(self.view.lineage)[self._splits]

    def _split_table(self) -> pd.DataFrame:
        sides = [[self.view.leaves_in_words(child) for child in self.view.children(node)] for node in self._splits]
        table = {
            "split": np.arange(1, len(self._splits) + 1),
            "condition": [self.view.condition(node).text for node in self._splits],
            "leaves_if_yes": [yes for yes, _ in sides],
            "leaves_if_no": [no for _, no in sides],
            "rows": self.view.lineage.totals(self.clusters.rows)[self._splits],
            "explained": self.clusters.explained[self._splits],
        }
        if len(self.schema.names) > 1 and not self.schema.series:
            falls = self._by_target(self._falls * self.clusters.column_weights)
            table["mostly_of"] = [self._largest_parts(each) for each in falls]
        return pd.DataFrame(self._tree | table)

    def _largest_parts(self, falls: np.ndarray) -> str:
        names = list(self.schema.columns)
        largest = [each for each in np.argsort(-falls, kind="stable")[:MOST_NAMED] if falls[each] > 0]
        return ", ".join(f"{names[each]} ({share_text(falls[each] / falls.sum())})" for each in largest)

    def _explained(self) -> pd.DataFrame:
        """All but `r2` are shares of all targets' variance together."""
        squares = self.clusters.profile.squares
        weights = self.clusters.column_weights
        whole = squares @ weights
        by_split = ratio(self._by_target(self._falls * weights), whole)
        table = {
            "target": list(self.schema.columns),
            "r2": ratio(self._by_target(self._falls.sum(axis=0)), self._by_target(squares), np.nan),
            "variance": ratio(self._by_target(squares * weights), whole),
            "explained": by_split.sum(axis=0),
        }
        return pd.DataFrame(table | {f"split_{number}": shares for number, shares in enumerate(by_split, 1)})

    def _indicators(self) -> pd.DataFrame | None:
        """Each leaf's targets that occur in it, the best indicator first."""
        if (indication := self.clusters.profile.indication(self.schema)) is None:
            return None
        values = indication.value[self._places]
        leaves, columns = np.nonzero(values)
        table = {
            "leaf": self._numbers[leaves],
            "target": np.array(self.schema.names, object)[columns],
            "indicator_value": values[leaves, columns],
            "specificity": indication.specificity[self._places[leaves], columns],
            "fidelity": indication.fidelity[self._places[leaves], columns],
            "is_best_leaf": values.argmax(axis=0)[columns] == leaves,
        }
        return pd.DataFrame(table).sort_values(["leaf", "indicator_value"], ascending=[True, False], ignore_index=True)


def join_tables(trees: Sequence[ClusterTables]) -> dict[FindingKind, pd.DataFrame]:
    parts: dict[FindingKind, list[pd.DataFrame]] = {}
    for tree in trees:
        for kind, table in tree.tables().items():
            parts.setdefault(kind, []).append(table)
    return {kind: pd.concat(tables, ignore_index=True) for kind, tables in parts.items()}


def untransformed_means(targets: Targets, weights: np.ndarray | None, leaves: np.ndarray) -> pd.DataFrame:
    """Of the amounts as they were read. `leaves` has each row's number."""
    weights = np.ones(len(targets)) if weights is None else weights
    means = Profile.of(targets, weights, leaves - 1, leaves.max()).means
    amounts = targets.schema.amounts
    table = pd.DataFrame(means[:, [targets.schema.columns[name].start for name in amounts]], columns=amounts)
    table.insert(0, unused_name("leaf", amounts), np.arange(1, len(table) + 1))
    return table


def in_brief(table: pd.DataFrame) -> pd.DataFrame:
    """Without any columns for each target."""
    return table.iloc[:, : table.attrs.get(_BRIEF_WIDTH)]
