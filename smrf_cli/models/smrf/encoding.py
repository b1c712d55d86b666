"""From graphs with named columns to the engine's arrays."""

from collections.abc import Collection, Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, Field

from smrf_cli.data.attributes import group_columns
from smrf_cli.data.categories import category_codes, list_categories, warn_of_unseen
from smrf_cli.data.graphs import Graphs
from smrf_cli.data.names import find_name
from smrf_cli.engine.smrf.scenes import Attribute, AttributeKind, Scenes
from smrf_cli.errors import InputError, suggest


class AttributeSchema(BaseModel):
    name: str
    kind: AttributeKind
    columns: list[str] = Field(min_length=1)
    categories: list[str] = []


class GraphSchema(BaseModel):
    """The attributes that training saw."""

    attributes: list[AttributeSchema]
    graph_column: str = "graph"

    @classmethod
    def infer(cls, graphs: Graphs, declared: Mapping[str, Sequence[str]] | None) -> Self:
        attributes = []
        for name, kind, columns in sorted(group_columns(graphs.objects, declared)):  # whatever the columns' order
            categories = list_categories(graphs.objects[columns[0]]) if kind == "category" else []
            attributes.append(AttributeSchema(name=name, kind=kind, columns=columns, categories=categories))
        if not attributes:
            raise InputError("The objects have no attributes. Add columns that describe them.")
        return cls(attributes=attributes)

    def __getitem__(self, name: str) -> AttributeSchema:
        return next(attribute for attribute in self.attributes if attribute.name == name)

    @property
    def layout(self) -> tuple[Attribute, ...]:
        widths = [len(attribute.columns) for attribute in self.attributes]
        starts = np.cumsum([0, *widths]).tolist()
        return tuple(Attribute(each.name, each.kind, starts[i], widths[i]) for i, each in enumerate(self.attributes))

    def encode(self, graphs: Graphs, needed: Collection[str] | None = None) -> Scenes:
        """Match columns by name. Only the `needed` attributes are read."""
        layout, objects = self.layout, graphs.objects
        values = np.full((len(objects), sum(attribute.width for attribute in layout)), np.nan)
        unseen: dict[str, int] = {}
        for attribute, place in zip(self.attributes, layout, strict=True):
            if (needed is not None and attribute.name not in needed) or not len(objects):
                continue
            for column, name in enumerate(attribute.columns, place.column):
                found = name if name in objects.columns else find_name(name, objects.columns)
                if found is None:
                    raise InputError(f"The graphs have no column '{name}'. {suggest(name, objects.columns)}")
                if attribute.kind == "category":
                    values[:, column] = category_codes(objects[found], attribute.categories, unseen)
                    continue
                try:
                    values[:, column] = objects[found].to_numpy(np.float64, na_value=np.nan)
                except (TypeError, ValueError) as error:
                    raise InputError(f"Column '{found}' must hold numbers, as in training: {error}.") from error
                if np.isinf(values[:, column]).any():
                    raise InputError(f"Column '{found}' holds an infinite value. Use NaN for a missing one.")
        warn_of_unseen(unseen)
        return Scenes(values, graphs.starts.astype(np.int64), layout)
