"""The attributes by which an object's neighbours are counted, as in "at least 2 T cells within 20"."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.surroundings import ranked_distances
from smrf_cli.models.graphs.schema import AttributeSchema, GraphSchema

# Round figures, not tuned.
LEAST_MEAN_SIZE = 8  # objects a graph; among fewer, a chain binds the neighbours one by one
RANKS = (1, 2, 3, 5, 4, 8)  # the numbers of neighbours that can be asked for; large data gets the first few
LEAST_RANKS = 3
MOST_KINDS = 24  # the commonest categories
MOST_CELLS = 15_000_000  # objects times attributes: 120 MB


def with_surroundings(schema: GraphSchema, scenes: Scenes) -> tuple[GraphSchema, Scenes]:
    """Both with the new attributes, if objects have a position. Edges and tracks relate them better, but in crowds."""
    places = [each.name for each in scenes.attributes if each.is_position and each.kind in ("vector", "place")]
    places = [name for name in places if not schema[name].of_scene]
    is_related = schema.timed or len(scenes.links) > 0
    if not places or scenes.sizes.mean() < LEAST_MEAN_SIZE or (is_related and not scenes.is_crowded):
        return schema, scenes
    kinds = [([], []), *_commonest_kinds(schema, scenes)]
    ranks = sorted(RANKS[: max(MOST_CELLS // (len(kinds) * len(scenes.values)), LEAST_RANKS)])
    added = [
        AttributeSchema(
            name=f"distance to {rank} {' '.join(['objects', *parts, *levels])} nearby",
            kind="surroundings",
            parts=[places[0], *parts],
            categories=levels,
            rank=rank,
        )
        for parts, levels in kinds
        for rank in ranks
    ]
    added = list({each.name: each for each in added if each.name not in schema.layout}.values())
    wider = GraphSchema(attributes=schema.attributes + added, **schema.model_dump(exclude={"attributes"}))
    own, pointers = np.hsplit(scenes.values, [schema.width])
    values = np.empty((len(own), scenes.values.shape[1] + len(added)))
    values[:, : schema.width] = own
    values[:, wider.width :] = pointers
    fill_surroundings(wider, added, values, scenes.owners)
    return wider, replace(scenes, values=values, attributes=tuple(wider.layout.values()))


def _commonest_kinds(schema: GraphSchema, scenes: Scenes) -> list[tuple[list[str], list[str]]]:
    """Each is an attribute's name and one of its categories, as `parts` and `categories` list them."""
    counts = {}
    for each in scenes.attributes:
        if each.kind == "category" and not each.of_scene:
            codes = scenes.values[:, each.column]
            levels = schema[each.name].categories
            for code, count in enumerate(np.bincount(codes[~np.isnan(codes)].astype(int))):
                if 0 < count < len(codes):
                    counts[each.name, levels[code]] = count
    return [([name], [level]) for name, level in sorted(counts, key=lambda kind: -counts[kind])[:MOST_KINDS]]


def fill_surroundings(
    schema: GraphSchema, attributes: Iterable[AttributeSchema], values: np.ndarray, owners: np.ndarray
) -> None:
    """Write the columns of those among the attributes, from the columns of their parts."""
    by_kind = defaultdict(list)
    for each in attributes:
        if each.kind == "surroundings":
            by_kind[tuple(each.parts), tuple(each.categories)].append(each)
    layout = schema.layout
    for ((place, *parts), levels), ranked in by_kind.items():
        members = np.ones(len(values), bool)
        for name, level in zip(parts, levels, strict=True):
            members = values[:, layout[name].column] == schema[name].categories.index(level)
        distances = ranked_distances(values[:, layout[place].columns], owners, members, [each.rank for each in ranked])
        values[:, [layout[each.name].column for each in ranked]] = distances
