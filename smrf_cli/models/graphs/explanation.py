"""What `smrf explain` draws: a scene, the objects that matched, and the regions that the tree sets for them."""

from collections.abc import Callable, Iterator
from string import ascii_uppercase as VARIABLES

import numpy as np

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.engine.smrf import matching
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.kernels.walking import NO_OBJECT
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.matching import Gap, Match
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.description import Explanation, Region
from smrf_cli.models.graphs.encoding import encode
from smrf_cli.models.graphs.model import GraphModel
from smrf_cli.models.graphs.schema import LINKS, ON_LINKS, SAMPLES, AttributeSchema
from smrf_cli.models.graphs.words import describe_path

GRID = 200


def explain(model: GraphModel, graphs: Graphs, locate: bool) -> Iterator[Explanation]:
    """With `locate`, show where a missing object belongs, in place of the best match."""
    view = _View(model, graphs)
    probabilities = model.probabilities(view.scenes, Threads())
    matches = model.matches(view.scenes, probabilities.argmax(axis=1))
    gaps = model.gaps(view.scenes) if locate else [None] * len(graphs)
    for graph, (own, match, gap) in enumerate(zip(probabilities, matches, gaps, strict=True)):
        if gap:
            match, state = gap.match, f"where {VARIABLES[gap.variable]} belongs"
        else:
            state = "no match" if not match else "match" if match.ratio <= 1 else "nearest miss"
        title = f"{graphs.names[graph]}: label {model.classes[own.argmax()]} (p = {own.max():.3f}), {state}"
        yield view.explanation(graph, title, match, gap)


class _View:
    """Graphs, encoded with every attribute that helps to draw them."""

    def __init__(self, model: GraphModel, graphs: Graphs) -> None:
        self.schema = model.graph_schema
        present = set(graphs.objects.columns)
        on_objects = [each for each in self.schema.attributes if each.columns and each.kind not in ON_LINKS]
        self.readable = [each for each in on_objects if set(each.columns) <= present]
        links = [each for each in self.schema.attributes if each.kind == "links" and graphs.edges]
        needed = [*model.used_attributes(), *(each.name for each in self.readable + links)]
        self.scenes, self.tracks = encode(self.schema, graphs, needed, model.reading)
        self.plane = _plane(self.readable)

    def explanation(self, graph: int, title: str, match: Match | None, gap: Gap | None) -> Explanation:
        scenes, place = self.scenes, self.schema.layout[self.plane.name]
        first = int(scenes.starts[graph])
        rows = scenes.values[first : scenes.starts[graph + 1]]
        if self.plane.kind == "track":
            paths = [_points(scenes.samples[int(start) : int(end)], place) for start, end in rows[:, SAMPLES]]
        else:
            paths = list(_points(rows, place)[:, None])
        stars = [_points(gap.values[None], place)] if gap else []
        marked = [(VARIABLES[variable], each) for variable, each in enumerate(match.objects if match else [])]
        return Explanation(
            title=title,
            conditions=describe_path(match.path, self.schema) if match else [],
            axes=[*self.plane.columns, ""][:2],
            paths=paths,
            colors=self._cells(rows, lambda each: each.kind == "vector" and _endings(each) == "rgb"),
            categories=self._categories(rows),
            headings=self._cells(rows, lambda each: each.kind == "angle"),
            links=[
                (source, int(target) - first)
                for source, (start, end) in enumerate(rows[:, LINKS])
                for target in scenes.links[int(start) : int(end), 0]
            ],
            marks={
                int(each - first): f"{name} ({self.tracks.names[each]})" for name, each in marked if each != NO_OBJECT
            },
            regions=list(_regions(scenes, match, place, paths + stars, gap)) if match and place.kind != "track" else [],
            star=stars[0][0] if stars else None,
        )

    def _cells(self, rows: np.ndarray, wanted: Callable[[AttributeSchema], bool]) -> np.ndarray | None:
        """Of the first such attribute."""
        place = next((self.schema.layout[each.name] for each in self.readable if wanted(each)), None)
        return None if place is None else rows[:, place.columns]

    def _categories(self, rows: np.ndarray) -> list[str]:
        for each in self.readable:
            if each.kind == "category":
                return [
                    "" if np.isnan(code) else each.categories[int(code)]
                    for code in rows[:, self.schema.layout[each.name].column]
                ]
        return []


def _endings(attribute: AttributeSchema) -> str:
    return "".join(column[-1] for column in attribute.columns).lower()


def _plane(attributes: list[AttributeSchema]) -> AttributeSchema:
    """The attribute that is most like a position."""
    vectors = [each for each in attributes if each.kind in ("vector", "track")]
    if not vectors:
        raise InputError("The objects have no numeric attribute to draw them by. `smrf predict` names the matches.")
    return min(
        vectors,
        key=lambda each: ("pos" not in each.name.lower(), each.width < 2, _endings(each)[0] != "x"),
    )


def _points(values: np.ndarray, place: Attribute) -> np.ndarray:
    return np.pad(values[:, place.column : place.column + min(place.width, 2)], ((0, 0), (0, max(2 - place.width, 0))))


def _regions(
    scenes: Scenes, match: Match, place: Attribute, paths: list[np.ndarray], gap: Gap | None
) -> Iterator[Region]:
    """For each variable, where in the plane it passes its questions, while the others stay as they are."""
    points = np.concatenate([*paths, np.full((1, 2), np.nan)])
    if np.isnan(points).any(axis=1).all() or place.width < 2:
        return
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    margin = 0.6 * ((high - low).max() or 1.0)
    x, y = np.linspace(low - margin, high + margin, GRID).T
    for variable in [gap.variable] if gap else np.flatnonzero(match.objects != NO_OBJECT):
        mappings = [step.question.mapping for step in match.path]
        spatial = [
            each.attribute.column == place.column and each.attribute.kind in ("vector", "pose") for each in mappings
        ]
        owned = [variable in each.variables if gap else variable == _drawn_for(each) for each in mappings]
        if (steps := np.logical_and(spatial, owned)).any():
            trials = np.tile(gap.values if gap else scenes.values[match.objects[variable]], (GRID**2, 1))
            trials[:, place.column : place.column + 2] = np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2)
            ratios = matching.trial_ratios(scenes, match, int(variable), trials)[:, steps].max(axis=1)
            yield Region(VARIABLES[variable], x, y, np.minimum(ratios, 9).reshape(GRID, GRID))


def _drawn_for(mapping: Mapping) -> int:
    """A relation's region is drawn for the object placed in a frame, and otherwise for the one bound last."""
    return mapping.variables[0] if mapping.descriptor.axes else max(mapping.variables)
