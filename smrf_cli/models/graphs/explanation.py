"""What `smrf explain` draws: a scene, what it answers to the concept, and the objects and regions that decide it."""

from collections.abc import Iterator
from string import ascii_uppercase as VARIABLES

import numpy as np

from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.engine.smrf.concepts.accounts import Account, accounts
from smrf_cli.engine.smrf.concepts.language import Neighbour
from smrf_cli.engine.smrf.kernels.walking import NO_OBJECT
from smrf_cli.engine.smrf.matching import Gap, Match
from smrf_cli.engine.smrf.rings import ring_size
from smrf_cli.engine.threads import Threads
from smrf_cli.models.description import MOST_NAMED, TALLIES, Explanation, Region
from smrf_cli.models.graphs.appearance import Appearance
from smrf_cli.models.graphs.base import GraphReadingModel
from smrf_cli.models.graphs.encoding import encode
from smrf_cli.models.graphs.encounters import circles, measurements, rungs
from smrf_cli.models.graphs.grounds import Grounds
from smrf_cli.models.graphs.model import GraphModel
from smrf_cli.models.graphs.outlines import region_outlines
from smrf_cli.models.graphs.schema import FROM_LINKS, LINKS, ON_LINKS
from smrf_cli.models.graphs.sentences import clause, letters_from, percentage, possession
from smrf_cli.models.graphs.structures import structure_scene
from smrf_cli.models.graphs.words import describe_step

MOST_EXAMPLE_OBJECTS = 200  # in a graph that is stored for the report
EXAMPLE_CANDIDATES = 500  # graphs among which those are picked
EXAMPLES = 3


def explain(
    model: GraphModel, graphs: Graphs, truth: np.ndarray | None = None, locate: bool = False
) -> Iterator[Explanation]:
    """`truth` holds each graph's true label. With `locate`, show where a missing object belongs."""
    view = SceneView(model, graphs)
    probabilities = model.probabilities(view.scenes, Threads())
    concepts = model.concepts()
    gaps = model.gaps(view.scenes) if locate else [None] * len(graphs)
    for graph, (own, gap) in enumerate(zip(probabilities, gaps, strict=True)):
        title = f"{graphs.names[graph]}: predicted label {model.classes[own.argmax()]} (p = {own.max():.3f})"
        known = "" if truth is None else f"; true label {truth[graph]}"
        if gap:
            yield view.of_gap(graph, f"{title}, where {VARIABLES[gap.variable]} belongs{known}", gap)
            continue
        concept = concepts[model.explaining_class(own[None]).item()] if concepts else None
        told = accounts(view.scenes, concept, graph) if concept else []
        grounds = model.grounds(view.scenes, graph, int(own.argmax()))
        if grounds and not grounds.rest_on_concept:
            yield view.of_grounds(graph, title + known, grounds)
            continue
        state = _state(told, inverted=bool(concept and concept.inverted))
        scene = view.of_accounts(graph, f"{title}, {state}{known}", told)
        scene.conditions += grounds.in_brief() if grounds else []
        yield scene


def example_candidates(graphs: Graphs) -> np.ndarray:
    small = np.flatnonzero(np.diff(graphs.starts) <= MOST_EXAMPLE_OBJECTS)
    return small[:: 1 + len(small) // EXAMPLE_CANDIDATES]


def examples(model: GraphModel, graphs: Graphs, classes: np.ndarray) -> list[Explanation]:
    """For the report: the first graph that gets each label rightly, and the first that is misclassified."""
    small = example_candidates(graphs)
    if not model.used_attributes() or not len(small):
        return []
    right = model.scores(graphs.take(small)).argmax(axis=1) == classes[small]
    _, firsts = np.unique(classes[small[right]], return_index=True)
    wrong = small[~right][:1]
    chosen = np.concatenate([small[right][firsts[::-1]][: EXAMPLES - len(wrong)], wrong])
    return list(explain(model, graphs.take(chosen), np.array(model.classes)[classes[chosen]]))


def _state(told: list[Account], inverted: bool) -> str:
    holds = bool(told) and all(each.holds for each in told)
    if inverted:
        return "an exception" if holds else "no exception"
    if holds:
        return "match"
    return "nearest miss" if any(each.failed for each in told) else "no match"


class SceneView:
    """Graphs, encoded with every attribute that helps to draw them."""

    def __init__(self, model: GraphReadingModel, graphs: Graphs) -> None:
        self.schema = model.graph_schema
        self._structures = graphs.structures
        used = {each.name for each in self.schema.with_parts(model.used_attributes())}
        concepts = model.concepts() if isinstance(model, GraphModel) else {}
        explained = {step.question.mapping.attribute.name for each in concepts.values() for step in each.steps}
        self._explained = {each.name for each in self.schema.with_parts(sorted(explained))}
        present = set(graphs.objects.columns)
        on_objects = [each for each in self.schema.attributes if each.kind not in (*ON_LINKS, "pose", "surroundings")]
        readable = [
            each
            for each in on_objects
            if set(each.columns) <= present and (each.view not in FROM_LINKS or each.name in used)
        ]
        links = [each for each in self.schema.attributes if each.kind == "links" and graphs.edges]
        needed = [*used, *(each.name for each in readable + links)]
        self.scenes, self.tracks = encode(self.schema, graphs, needed, model.reading)
        self.appearance = Appearance(self.schema, self.scenes, readable, self._explained)

    def of_accounts(self, graph: int, title: str, told: list[Account]) -> Explanation:
        scene = self._scene(graph, title)
        bound = 0
        for account in told:
            letters = letters_from(bound)
            scene.conditions += self._lines(account, letters, graph)
            if account.match and not account.question.is_of_scene:
                self._mark(scene, graph, account.match, letters)
                barred = not all(each.present for each in account.question.pattern.neighbours)
                shows_absent = barred and account.match.path != account.question.pattern.witness
                demand = "where one is needed" if account.question.negated else "where none may be"
                scene.regions += self._regions(
                    scene, account.match, letters, of_neighbour=demand if shows_absent else ""
                )
                bound += max(len(account.match.objects) - account.question.witnesses, 0)
            for mark, objects in zip(TALLIES, (account.counted, account.rivals), strict=True):
                for each in objects:
                    drawn = scene.objects[each - self.scenes.starts[graph]]
                    drawn.mark = drawn.mark or f"{mark} ({self.tracks.names[each]})"
            self._relate(scene, graph, account, letters)
            bound += account.question.witnesses
        return scene

    def _relate(self, scene: Explanation, graph: int, account: Account, letters: str) -> None:
        """Add what shows relations over time, and counts of neighbours."""
        first = int(self.scenes.starts[graph])
        match = account.match
        plane = self.appearance.plane
        if match:
            scene.conditions += [f"  here: {each}" for each in measurements(self.scenes, match, self.schema, letters)]
        if plane is None:
            return
        if match:
            scene.rungs += rungs(match, scene.objects, first, plane.name)
        if plane.kind == "vector":
            centres = match.objects[:1] if match else account.counted
            scene.regions += circles(account.question.pattern.own, [scene.objects[each - first] for each in centres])

    def of_grounds(self, graph: int, title: str, grounds: Grounds) -> Explanation:
        scene = self._scene(graph, title)
        if not scene.structure:
            grounds = grounds.marking_at_most(MOST_NAMED)
        scene.conditions = grounds.lines()
        for mark, ground in grounds.marked():
            for drawn in (scene.objects[each] for each in ground.objects if mark):
                drawn.mark = f"{drawn.mark}, {mark}" if drawn.mark else mark
        return scene

    def of_gap(self, graph: int, title: str, gap: Gap) -> Explanation:
        scene = self._scene(graph, title)
        scene.conditions = [" ".join(describe_step(step, self.schema)).strip() for step in gap.match.path]
        self._mark(scene, graph, gap.match, VARIABLES)
        if self.appearance.plane:
            x, y = self.appearance.in_plane(gap.values[None])[0].tolist()
            scene.star = (x, y) if np.isfinite([x, y]).all() else None
        scene.regions = self._regions(scene, gap.match, VARIABLES, gap)
        return scene

    def _scene(self, graph: int, title: str) -> Explanation:
        if self._structures is not None:
            return structure_scene(self._structures[graph], title)
        scenes = self.scenes
        plane = self.appearance.plane
        first = int(scenes.starts[graph])
        runs = scenes.values[first : scenes.starts[graph + 1], LINKS].astype(int)
        return Explanation(
            title=title,
            conditions=[],
            axes=[*plane.columns, ""][:2] if plane else [],
            sized_by=self.appearance.size.name if self.appearance.size else "",
            objects=self.appearance.objects(graph),
            links=[
                (source, int(target) - first)
                for source, (start, end) in enumerate(runs)
                for target in scenes.links[start:end, 0]
            ],
            link_notes=self.appearance.link_notes(graph),
        )

    def _mark(self, scene: Explanation, graph: int, match: Match, letters: str) -> None:
        for letter, each in zip(letters, match.objects, strict=False):
            if each != NO_OBJECT:
                drawn = scene.objects[each - self.scenes.starts[graph]]
                drawn.mark = f"{letter}, {drawn.mark}" if drawn.mark else f"{letter} ({self.tracks.names[each]})"

    def _lines(self, account: Account, letters: str, graph: int) -> Iterator[str]:
        question = account.question
        yield f"{'holds' if account.holds else 'fails'}: {clause(question, self.schema, letters)}"
        attributes = dict.fromkeys(step.question.mapping.attribute for step in question.steps)
        of_scene = [self.schema[each.name] for each in attributes if each.of_scene and self.scenes.sizes[graph]]
        yield from (f"  here: {self.appearance.value_words(each, self.scenes.starts[graph])}" for each in of_scene)
        if question.share:
            size = self.scenes.sizes[graph]
            yield f"  here: {len(account.counted):,} of {size:,}, or {percentage(len(account.counted) / max(size, 1))}"
        elif question.rival is not None:
            yield f"  here: {len(account.counted)} against {len(account.rivals)}"
        elif question.counts:
            yield f"  here: {len(account.counted)}"
        elif isinstance(account.failed, Neighbour):
            present = possession(account.failed._replace(present=True), self.schema, letters)
            yield f"  the nearest miss, {letters[0]}, has {present}"
        elif account.failed and len(question.steps) > len(of_scene) and not ring_size(question.steps):
            wording = " ".join(describe_step(account.failed, self.schema, letters)).rstrip()
            yield f"  the nearest miss lacks only this: {wording}"
        elif account.match and question.negated and not of_scene:
            yield f"  {self.schema.noun} {letters[0]} breaks it"
        elif not account.holds and not account.failed and len(question.steps) > 1 and not ring_size(question.steps):
            yield f"  every {self.schema.noun} misses two conditions or more"

    def _regions(
        self, scene: Explanation, match: Match, letters: str, gap: Gap | None = None, of_neighbour: str = ""
    ) -> list[Region]:
        plane = self.appearance.plane
        points = [point for each in scene.objects for point in each.path] + ([scene.star] if scene.star else [])
        if scene.structure or plane is None or plane.kind == "track" or plane.width < 2 or not points:
            return []
        found = region_outlines(self.scenes, match, self.schema.layout[plane.name], np.array(points), gap)
        return [
            Region(
                caption=of_neighbour if of_neighbour and variable else f"region of {letters[variable]}",
                outlines=outlines,
            )
            for variable, outlines in found
        ]
