"""From graphs with named columns to the engine's arrays, and back."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from smrf_cli.data.containers.graphs import SOURCE, TARGET, Graphs
from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.frames import frame_sheet
from smrf_cli.data.names import find_name
from smrf_cli.data.options import FileOptions
from smrf_cli.data.typing.categories import Matcher, UnseenCategoryWarning, category_name
from smrf_cli.data.typing.columns import ColumnType
from smrf_cli.data.typing.dates import moment_text
from smrf_cli.engine.patterns.rings import ring_sizes
from smrf_cli.engine.smrf.attributes import ORIENTATION_WIDTH
from smrf_cli.engine.smrf.matching import nearest_rotations
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.errors import InputError, abridge, suggest
from smrf_cli.models.graphs.schema import (
    DEGREE,
    FROM_LINKS,
    ID,
    LINKS,
    ON_LINKS,
    POINTERS,
    RING,
    SAMPLES,
    AttributeSchema,
    GraphSchema,
)
from smrf_cli.models.graphs.surroundings import fill_surroundings
from smrf_cli.models.graphs.tracks import VIEWS, Course, Tracks

UNSEEN = "(not in training)"


def encode(
    schema: GraphSchema, graphs: Graphs, needed: Sequence[str] | None = None, reading: FileOptions | None = None
) -> tuple[Scenes, Tracks]:
    """Match columns by name. Only the `needed` attributes are read."""
    tracks = Tracks(graphs, schema.timed)
    wanted = schema.attributes if needed is None else schema.with_parts(needed)
    values = np.zeros((len(tracks), schema.width + POINTERS))
    values[:, : schema.width] = np.nan
    values[:, ID] = np.arange(len(tracks))
    values[:, SAMPLES] = _runs(tracks.starts)
    edge_rows = np.zeros(0, int)
    sources = np.zeros(0, int)
    targets = np.zeros(0, int)
    if any(each.kind in ON_LINKS or each.view in FROM_LINKS for each in wanted):
        edge_rows, sources, targets = _links(graphs, tracks, schema.directed)
        values[:, LINKS] = _runs(np.searchsorted(sources, np.arange(len(tracks) + 1)))
    links = _blank_columns(targets, schema, ON_LINKS)
    samples = _blank_columns(tracks.times, schema, ("track",))
    for attribute in wanted:
        if attribute.kind in ("pose", "links", "surroundings") or not len(tracks):  # nothing to read
            continue
        columns = schema.layout[attribute.name].columns
        if attribute.view == DEGREE:
            values[:, columns] = np.diff(values[:, LINKS])
        elif attribute.view == RING:
            values[:, columns] = ring_sizes(sources, targets, len(tracks))[:, None]
        elif attribute.kind in ON_LINKS:
            if graphs.edges and len(links):
                links[:, columns] = _read(graphs.edges.objects, attribute, reading, schema.tells_unseen)[edge_rows]
        elif attribute.kind == "track":
            samples[:, columns] = _read(graphs.objects, attribute, reading, schema.tells_unseen)[tracks.order]
        else:
            cells = _read(graphs.objects, attribute, reading, schema.tells_unseen)
            values[:, columns] = (
                VIEWS[attribute.view or "start"].compute(Course(tracks, cells)) if schema.timed else cells
            )
        if attribute.of_scene:
            values[:, columns] = _filled_within_graphs(values[:, columns], tracks.owners)
    fill_surroundings(schema, wanted, values, tracks.owners)
    return Scenes(values, tracks.graph_starts.astype(np.int64), tuple(schema.layout.values()), links, samples), tracks


def _filled_within_graphs(cells: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """An object that lacks a value of its scene has that of another."""
    by_graph = pd.DataFrame(cells).groupby(owners).transform("first").to_numpy()
    return np.where(np.isnan(cells), by_graph, cells)


def _blank_columns(first: np.ndarray, schema: GraphSchema, kinds: Sequence[str]) -> np.ndarray:
    """A first column, and missing values for the attributes of some kinds."""
    width = sum(each.width for each in schema.attributes if each.kind in kinds)
    return np.column_stack([first, np.full((len(first), width), np.nan)])


def _runs(starts: np.ndarray) -> np.ndarray:
    return np.column_stack([starts[:-1], starts[1:]])


def column_type(attribute: AttributeSchema) -> ColumnType:
    if attribute.categories:
        return ColumnType("nominal", attribute.categories)
    return ColumnType(attribute.temporal or "numeric")


def _read(
    rows: pd.DataFrame, attribute: AttributeSchema, reading: FileOptions | None, tells_unseen: bool
) -> np.ndarray:
    found = [name if name in rows.columns else find_name(name, rows.columns) for name in attribute.columns]
    if None in found:
        name = attribute.columns[found.index(None)]
        raise InputError(f"The graphs have no column '{name}'. {suggest(name, rows.columns)}")
    sheet = frame_sheet(rows[found], "The graphs", reading)
    table = sheet.table(dict.fromkeys(sheet.names, column_type(attribute)))
    levels = dict.fromkeys(table.levels, attribute.categories)
    if tells_unseen:
        levels = {name: _with_unseen(name, attribute.categories, table) for name in levels}
    cells = table.recoded(levels).dense()
    if attribute.kind == "angle":
        radians = np.radians(cells) if attribute.unit == "degrees" else cells
        return np.hstack([np.cos(radians), np.sin(radians)])
    if attribute.kind == "orientation":
        matrices = np.full((len(cells), ORIENTATION_WIDTH), np.nan)
        known = np.linalg.norm(cells, axis=1) > 0
        if known.any():
            from scipy.spatial.transform import Rotation  # slow to import

            rotations = Rotation.from_quat(np.roll(cells[known], -1, axis=1))  # scipy puts w last
            matrices[known] = rotations.as_matrix().reshape(-1, ORIENTATION_WIDTH)
        return matrices
    return cells


def _with_unseen(column: str, categories: list[str], table: Table) -> list[str]:
    """The categories of training, and then the column's others: a star is no circle, though training had no star."""
    given = table.levels[column]
    places = Matcher(categories).places(given)
    present = np.isin(np.arange(len(given)), table.column(column))
    unseen = [level for level, place, found in zip(given, places, present, strict=True) if found and not place >= 0]
    if unseen:
        warnings.warn(
            f"'{column}' holds categories that were not in training: {abridge(unseen)}.",
            UnseenCategoryWarning,
            stacklevel=2,
        )
    return categories + unseen


def _links(graphs: Graphs, tracks: Tracks, directed: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each link's row among the edges, its source and its target, in order of source."""
    edges = graphs.edges
    if edges is None or not {SOURCE, TARGET} <= set(edges.objects.columns):
        raise InputError("The model asks about edges, with the columns source and target. Give them too (--edges).")
    known = pd.MultiIndex.from_arrays([tracks.owners, tracks.names])
    if not known.is_unique:
        raise InputError("Two objects of a graph share a name, which edges cannot tell apart. Rename one.")
    ends = [
        known.get_indexer(pd.MultiIndex.from_arrays([edges.owners, edges.objects[end].map(category_name)]))
        for end in (SOURCE, TARGET)
    ]
    if (strange := np.minimum(*ends) < 0).any():
        raise InputError(
            f"An edge of graph {graphs.names[edges.owners[strange.argmax()]]} names no object of it. Correct it."
        )
    sources, targets = ends if directed else (np.concatenate(ends), np.concatenate(ends[::-1]))
    _, first = np.unique(sources * len(tracks) + targets, return_index=True)
    return first % max(len(edges.objects), 1), sources[first], targets[first]


def decode(attribute: AttributeSchema, cells: np.ndarray) -> list[Any]:
    """One object's stored values, as the data's columns."""
    if attribute.kind in ("category", "link_category"):
        code = int(cells[0])
        return [attribute.categories[code] if code < len(attribute.categories) else UNSEEN]
    if attribute.kind == "angle":
        cosine, sine = cells
        radians = np.arctan2(sine, cosine) % (2 * np.pi)
        return [np.degrees(radians) if attribute.unit == "degrees" else radians]
    if attribute.kind == "orientation":
        matrix = nearest_rotations(cells[None]).reshape(3, 3)
        from scipy.spatial.transform import Rotation  # slow to import

        return np.roll(Rotation.from_matrix(matrix).as_quat(canonical=True), 1).tolist()
    return [moment_text(cells[0], attribute.temporal)] if attribute.temporal else cells.tolist()
