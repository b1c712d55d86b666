"""What a picture shows of relations that have no region: two tracks over time, and an object's surroundings."""

from collections.abc import Iterator, Sequence

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.kernels.walking import NO_OBJECT
from smrf_cli.engine.smrf.matching import Match
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import HALF_SPACE
from smrf_cli.engine.smrf.tree import Path, Step
from smrf_cli.models.description import DrawnObject, Region, Rung
from smrf_cli.models.graphs.schema import GraphSchema
from smrf_cli.models.graphs.words import subject_name

RUNGS = 8  # between two tracks, besides the one that decides
MOST_CIRCLES = 40  # in a scene; more would hide it
CIRCLE_POINTS = 48
# The rung that decides, by function: its name, and how it is found among the distances.
DECIDING = {"greatest_distance": ("farthest", np.argmax), "closest": ("closest", np.argmin)}


def _over_time(match: Match) -> Iterator[tuple[Step, np.ndarray]]:
    """The steps that relate two tracks of the match, each with those objects."""
    for step in match.path:
        mapping = step.question.mapping
        if mapping.attribute.kind == "track" and step.question.last_variable < len(match.objects):
            objects = match.objects[list(mapping.variables)]
            if NO_OBJECT not in objects:
                yield step, objects


def measurements(scenes: Scenes, match: Match, schema: GraphSchema, letters: str) -> Iterator[str]:
    """The value of each relation over time."""
    for (question, _), _ in _over_time(match):
        mapping = question.mapping
        value = bindings.images_of(scenes, mapping, match.objects[None].astype(np.int32)).item()
        named = [letters[variable] for variable in mapping.variables]
        subject = mapping.descriptor.subject.format(subject_name(question, schema), *named)
        yield f"{subject} is {'unknown' if np.isnan(value) else f'{value:.3g}'}"


def rungs(match: Match, drawn: Sequence[DrawnObject], first: int, plane: str) -> list[Rung]:
    """Between the tracks that the match relates in the plane. `first` is the row of the first drawn object."""
    found: list[Rung] = []
    for (question, _), objects in _over_time(match):
        pair = [drawn[each - first] for each in objects]
        if question.mapping.attribute.name != plane or not all(each.times for each in pair):
            continue
        times = np.union1d(*(each.times for each in pair))
        times = times[(times >= max(each.times[0] for each in pair)) & (times <= min(each.times[-1] for each in pair))]
        if not len(times):
            continue
        starts, ends = (_places_at(each, times) for each in pair)
        shown = dict.fromkeys(np.linspace(0, len(times) - 1, RUNGS).round().astype(int).tolist(), "")
        if question.mapping.function in DECIDING:
            name, find = DECIDING[question.mapping.function]
            index = int(find(np.linalg.norm(starts - ends, axis=1)))
            shown[index] = f"{name}, at time {times[index]:.3g}"
        found += [Rung(start=starts[at].tolist(), end=ends[at].tolist(), note=note) for at, note in shown.items()]
    return found


def _places_at(drawn: DrawnObject, times: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(times, drawn.times, axis) for axis in np.transpose(drawn.path)])


def circles(own: Path, centres: Sequence[DrawnObject]) -> Iterator[Region]:
    """Around each of the objects, the distances within which their own steps count neighbours."""
    places = np.array([each.path[-1] for each in centres if each.path])
    if not 0 < len(places) <= MOST_CIRCLES:
        return
    turns = np.linspace(0, 2 * np.pi, CIRCLE_POINTS)
    circle = np.column_stack([np.cos(turns), np.sin(turns)])
    for question, _ in own:
        if question.mapping.descriptor.counting and question.shape == HALF_SPACE:
            weight, offset = question.parameters
            radius = offset / weight
            yield Region(caption=f"within {radius:.3g}", outlines=(places[:, None] + radius * circle).tolist())
