"""The columns of graphs as a model file holds them."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field, ValidationInfo

from smrf_cli.engine.patterns.families import Family, Measure
from smrf_cli.engine.patterns.relations import LONGEST_PATH, MOST_LINKS, Along, Apart, Below, Relation, Within
from smrf_cli.engine.smrf.rules import Rule
from smrf_cli.models.graphs.storage import export_path, restore_path
from smrf_cli.models.patterns.columns import AnySummary, Columns
from smrf_cli.models.patterns.traits import Viewpoint
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require, stored_by


class StoredFamily(Stored):
    relation: Relation = Field(discriminator="name")
    lens: list[int]
    measure: Measure
    patterns: int = Field(ge=1)
    kinds: fields.ShortIndices  # by pattern, object and trait
    ties: fields.ShortIndices  # by pattern and tie

    def restore(self, viewpoint: Viewpoint) -> Family:
        relation = self.relation
        require(all(0 <= trait < len(viewpoint.traits) for trait in self.lens), "a trait is out of range")
        require(_suits(relation, viewpoint), "a relation is out of range")
        kinds = self.kinds.reshape(self.patterns, relation.size, len(self.lens))
        ties = self.ties.reshape(self.patterns, relation.tie_count(len(viewpoint.link_traits)))
        are_codes = np.array([viewpoint.traits[trait].form != "whole" for trait in self.lens], bool)
        require((kinds[..., are_codes] >= 0).all() and (ties >= 0).all(), "a code is out of range")
        return Family(relation, tuple(self.lens), self.measure, kinds, ties)


def _suits(relation: Relation, viewpoint: Viewpoint) -> bool:
    match relation:
        case Along(links=links):
            return 1 <= links <= MOST_LINKS
        case Apart(longest=longest):
            return 2 <= longest <= LONGEST_PATH
        case Within(radius=radius):
            return viewpoint.position is not None and 0 < radius < np.inf
        case Below(number=number):
            return 0 <= number < len(viewpoint.compared)
    return True


class StoredChain(Stored):
    steps: list[dict[str, Any]]
    counted: bool


class StoredColumns(Stored):
    viewpoint: Viewpoint
    families: list[StoredFamily]
    summaries: list[AnySummary]
    chains: list[StoredChain]


def _export(columns: Columns) -> dict[str, Any]:
    families = [
        StoredFamily.model_construct(
            relation=family.relation,
            lens=list(family.lens),
            measure=family.measure,
            patterns=len(family),
            kinds=family.kinds.ravel(),
            ties=family.ties.ravel(),
        )
        for family in columns.families
    ]
    chains = [StoredChain(steps=export_path(chain.path), counted=chain.counted) for chain in columns.chains]
    stored = StoredColumns.model_construct(
        viewpoint=columns.viewpoint, families=families, summaries=columns.summaries, chains=chains
    )
    return stored.model_dump()


def _restore(data: Any, info: ValidationInfo) -> Columns:
    schema = info.data["graph_schema"]
    stored = StoredColumns.model_validate(data)
    stored.viewpoint.check(schema)
    for summary in stored.summaries:
        summary.check(schema, stored.viewpoint)
    families = [family.restore(stored.viewpoint) for family in stored.families]
    chains = [Rule(restore_path(chain.steps, schema), chain.counted) for chain in stored.chains]
    return Columns(schema, stored.viewpoint, families, stored.summaries, chains)


# For a field that follows the model's `graph_schema`.
GraphColumns = Annotated[Columns, stored_by(_export, _restore)]
