"""What `smrf explain` draws: a scene, the objects that matched, and the regions that the tree sets for them."""

from collections.abc import Iterator
from string import ascii_uppercase as VARIABLES

import numpy as np

from smrf_cli.data.graphs import Graphs
from smrf_cli.engine.smrf import matching
from smrf_cli.engine.smrf.kernels.walking import NO_OBJECT
from smrf_cli.engine.smrf.matching import Match
from smrf_cli.engine.smrf.scenes import Attribute, Scenes
from smrf_cli.engine.threads import Threads
from smrf_cli.errors import InputError
from smrf_cli.models.description import Explanation, Region
from smrf_cli.models.smrf.base import GraphModel
from smrf_cli.models.smrf.encoding import encode
from smrf_cli.models.smrf.schema import ON_LINKS, AttributeSchema
from smrf_cli.models.smrf.words import describe_path

GRID = 200


def explain(model: GraphModel, graphs: Graphs, locate: bool) -> Iterator[Explanation]:
    """With `locate`, show where a missing object belongs, in place of the best match."""
    schema, present = model.schema_, set(graphs.objects.columns)
    readable = [
        each.name
        for each in schema.attributes
        if set(each.columns) <= present and each.columns and each.kind not in ON_LINKS
    ]
    links = [each.name for each in schema.attributes if each.kind == "links" and graphs.edges]
    scenes, tracks = encode(schema, graphs, [*model._used_attributes(), *readable, *links])
    usable, layout = [schema[name] for name in readable], {each.name: each for each in schema.layout}
    plane = _plane(usable)
    place, probabilities = layout[plane.name], model._probabilities(scenes, Threads())
    gaps = model._gaps(scenes) if locate else [None] * len(scenes)

    def of_kind(kind: str, ending: str = "") -> tuple[AttributeSchema, np.ndarray] | None:
        found = next((each for each in usable if each.kind == kind and each.columns[0].lower().endswith(ending)), None)
        return found and (found, scenes.values[:, layout[found.name].column :][:, : found.width])

    colors, categories, headings = of_kind("vector", "r"), of_kind("category"), of_kind("angle")
    for graph, (match, gap) in enumerate(zip(model._matches(scenes, probabilities.argmax(axis=1)), gaps, strict=True)):
        objects, match = np.arange(scenes.starts[graph], scenes.starts[graph + 1]), gap[0] if gap else match
        if plane.kind == "track":
            paths = [
                _points(scenes.samples[int(first) : int(end)], place) for first, end in scenes.values[objects, -2:]
            ]
        else:
            paths = list(_points(scenes.values[objects], place)[:, None])
        star = _points(gap[2][None], place)[0] if gap else None
        predicted = int(probabilities[graph].argmax())
        verdict = (
            f"{graphs.names[graph]}: label {model.classes_[predicted]} (p = {probabilities[graph, predicted]:.3f})"
        )
        state = (
            f"where {VARIABLES[gap[1]]} belongs"
            if gap
            else "no match"
            if not match
            else "match"
            if match.ratio <= 1
            else "nearest miss"
        )
        yield Explanation(
            title=f"{verdict}, {state}",
            conditions=describe_path(match.path, schema) if match else [],
            axes=[*plane.columns, ""][:2],
            paths=paths,
            colors=colors[1][objects] if colors and colors[0].width == 3 else None,
            categories=[
                "" if np.isnan(code) else categories[0].categories[int(code)] for code in categories[1][objects, 0]
            ]
            if categories
            else [],
            headings=headings[1][objects] if headings else None,
            links=[
                (at, int(target) - objects[0])
                for at, (first, end) in enumerate(scenes.values[objects, -5:-3])
                for target in scenes.links[int(first) : int(end), 0]
            ],
            marks={
                int(each - objects[0]): f"{VARIABLES[variable]} ({tracks.names[each]})"
                for variable, each in enumerate(match.objects if match else [])
                if each != NO_OBJECT
            },
            regions=list(_regions(scenes, match, place, [*paths, *([star[None]] if star is not None else [])], gap))
            if match and plane.kind != "track"
            else [],
            star=star,
        )


def _plane(attributes: list[AttributeSchema]) -> AttributeSchema:
    """The attribute that is most like a position."""
    vectors = [each for each in attributes if each.kind in ("vector", "track")]
    if not vectors:
        raise InputError("The objects have no numeric attribute to draw them by. `smrf predict` names the matches.")
    return min(
        vectors,
        key=lambda each: ("pos" not in each.name.lower(), each.width < 2, not each.columns[0].lower().endswith("x")),
    )


def _points(values: np.ndarray, place: Attribute) -> np.ndarray:
    return np.pad(values[:, place.column : place.column + min(place.width, 2)], ((0, 0), (0, max(2 - place.width, 0))))


def _regions(
    scenes: Scenes, match: Match, place: Attribute, paths: list[np.ndarray], gap: tuple[Match, int, np.ndarray] | None
) -> Iterator[Region]:
    """For each variable, where in the plane it passes its questions, while the others stay as they are."""
    points = np.concatenate([*paths, np.full((1, 2), np.nan)])
    if np.isnan(points).any(axis=1).all() or place.width < 2:
        return
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    margin = 0.6 * ((high - low).max() or 1.0)
    x, y = np.linspace(low - margin, high + margin, GRID).T
    for variable in [gap[1]] if gap else np.flatnonzero(match.objects != NO_OBJECT):
        mappings = [step.question.mapping for step in match.path]
        spatial = [
            each.attribute.column == place.column and each.attribute.kind in ("vector", "pose") for each in mappings
        ]
        # A relation is drawn for its first object if it has a frame, and otherwise for its last.
        owned = [
            variable in each.variables
            if gap
            else variable == (each.variables[0] if "frame" in each.function else max(each.variables))
            for each in mappings
        ]
        if (steps := np.logical_and(spatial, owned)).any():
            trials = np.tile(gap[2] if gap else scenes.values[match.objects[variable]], (GRID**2, 1))
            trials[:, place.column : place.column + 2] = np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2)
            ratios = matching.trial_ratios(scenes, match, int(variable), trials)[:, steps].max(axis=1)
            yield Region(VARIABLES[variable], x, y, np.minimum(ratios, 9).reshape(GRID, GRID))
