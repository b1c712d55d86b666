"""How many bindings the walks over one graph will visit, and the refusal of a graph that would take too long."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, renamed, variable_count
from smrf_cli.errors import InputError

# These three were set by timing forests' rules on random scenes, molecules, wide attributes and tracks.
MOST_VISITS = 4e9  # for one graph: about a minute of one core
COLUMNS_PER_VISIT = 15  # a question on so many columns takes as long as a plain visit
SAMPLES_PER_VISIT = 6  # and so does one on tracks of so many samples
PROBED = 4000  # bindings tried for each variable of a walk whose visits are estimated; not tuned
# What a search may spend on one walk. Round figures.
MOST_SEARCH_VISITS = 500_000  # in a graph: the triples of 79 objects
MOST_CROWD_VISITS = 30  # for each object of a crowd
# Tracks have several times as many relations to fit, and patterns try each on every pair.
MOST_TRACK_VISITS = 10  # for each track
LEAST_TRACK_VISITS = 2500  # allowed in any graph: the pairs of 50 tracks, or the triples of 13


class Walk(NamedTuple):
    path: Path
    nearest: bool  # it looks for the best binding, even among those that fail; otherwise for all that pass
    least_variables: int = 0  # bound even if no question asks about them

    @property
    def variables(self) -> int:
        return max(variable_count(self.path), self.least_variables)


def is_affordable(scenes: Scenes, path: Path, variables: int = 0) -> bool:
    """Whether a search may count the path's bindings: their visits are few, or grow only as the objects do."""
    variables = max(variables, variable_count(path))
    allowed = _allowed_visits(scenes)
    if variables < 2 or len(scenes) * float(scenes.largest) ** variables <= allowed:
        return True
    graphs = np.arange(len(scenes))
    for variable in range(1, variables):  # each count is affordable, or the one before would have said no
        earlier = tuple(step for step in path if step.question.last_variable < variable)
        alone = tuple(step for step in path if step.question.mapping.variables == (variable,))
        shortlisted = bindings.count(scenes, renamed(alone, [variable]), graphs)
        if bindings.count(scenes, earlier, graphs, variable) @ shortlisted.astype(float) > allowed:
            return False
    return True


def _allowed_visits(scenes: Scenes) -> int:
    """For one walk of a search, over all graphs."""
    if scenes.is_crowded:
        return MOST_CROWD_VISITS * len(scenes.values)
    if scenes.has_moving_objects:
        return max(MOST_TRACK_VISITS * len(scenes.values), LEAST_TRACK_VISITS * len(scenes))
    return MOST_SEARCH_VISITS * len(scenes)


def most_visits(scenes: Scenes, walk: Walk) -> float:
    """On the largest graph, if no question but a link filtered any binding."""
    return _ceiling(scenes, walk, scenes.largest)


def _ceiling(scenes: Scenes, walk: Walk, size: int) -> float:
    """An object that an earlier one must be linked to is one of few. The last variable tries all, whatever it is."""
    along_links = {
        question.last_variable
        for question, answer in walk.path
        if question.mapping.function == "linked"
        and answer == YES
        and question.parameters[1:].all()
        and question.mapping.variables[1] == question.last_variable
    }
    few = len(along_links - {walk.variables - 1})
    most_links = max(scenes.degrees.max(initial=0), 1) if few else 1
    return _visit_weight(scenes, walk.path) * float(size) ** (walk.variables - few) * most_links**few


def refuse_long_walks(scenes: Scenes, walks: Sequence[Walk], graphs: np.ndarray | None = None) -> None:
    """Stop before walks that together would pass the limit on any one of the graphs, by default all.

    The number of graphs is never a reason.
    """
    if not len(scenes) or sum(most_visits(scenes, walk) for walk in walks) <= MOST_VISITS:
        return
    if graphs is None:
        graphs = np.arange(len(scenes))
    for graph in graphs[np.argsort(-scenes.sizes[graphs])]:
        size = scenes.sizes[graph]
        if _passes_limit(scenes, graph, walks, np.array([_ceiling(scenes, walk, size) for walk in walks])):
            raise InputError(
                f"Graphs of {size:,} objects would need more than the limit of {MOST_VISITS:,.0f} bindings for one "
                "graph. Split them into smaller graphs, drop objects, or train with a lower `max_objects`."
            )


def _passes_limit(scenes: Scenes, graph: int, walks: Sequence[Walk], ceilings: np.ndarray) -> bool:
    """Replace each walk's ceiling by an estimate, the highest first, only until the answer is plain."""
    estimated = 0.0
    unexamined = ceilings.sum()
    for index in np.argsort(-ceilings):
        if estimated > MOST_VISITS or estimated + unexamined <= MOST_VISITS:
            break
        estimated += _visit_weight(scenes, walks[index].path) * estimate_visits(scenes, graph, walks[index])
        unexamined -= ceilings[index]
    return estimated > MOST_VISITS


def estimate_visits(scenes: Scenes, graph: int, walk: Walk) -> float:
    """By Knuth's method for a backtracking search: extend a sample of each depth's survivors, and scale up.

    A walk for the best binding drops what cannot beat the best so far, for which a quick dive's best stands in.
    """
    objects = np.arange(scenes.starts[graph], scenes.starts[graph + 1], dtype=np.int32)
    breadth = max(PROBED // len(objects), 1)
    bound = np.nextafter(_dive(scenes, walk.path, objects, breadth), 0) if walk.nearest else 1.0
    random = np.random.default_rng(0)  # the same graph is always refused, or never
    rows = np.empty((1, 0), np.int32)
    survivors = 1.0
    visits = float(len(objects))
    for _ in range(walk.variables - 1):
        extended, ratios = _extend(scenes, walk.path, rows, objects)
        passing = extended[ratios <= bound]
        if not len(passing):
            break
        survivors *= len(passing) / len(rows)
        visits += survivors * len(objects)
        rows = passing[random.permutation(len(passing))[:breadth]]
    return visits


def _dive(scenes: Scenes, path: Path, objects: np.ndarray, breadth: int) -> float:
    """The least ratio that a beam search finds, which is never below that of the best binding."""
    rows = np.empty((1, 0), np.int32)
    least = np.inf
    for _ in range(variable_count(path)):
        extended, ratios = _extend(scenes, path, rows, objects)
        rows = extended[np.argsort(ratios)[:breadth]]
        least = ratios.min(initial=np.inf)
    return least


def _extend(scenes: Scenes, path: Path, rows: np.ndarray, objects: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each partial binding with each further object, and their ratios on the steps that they can answer."""
    extended = np.column_stack([np.repeat(rows, len(objects), axis=0), np.tile(objects, len(rows))])
    extended = extended[(extended[:, :-1] != extended[:, -1:]).all(axis=1)]
    asked = tuple(step for step in path if step.question.last_variable < extended.shape[1])
    return extended, bindings.ratios(scenes, asked, extended).max(axis=1, initial=0.0)


def _visit_weight(scenes: Scenes, path: Path) -> float:
    """How many plain visits one on this path is worth."""
    weight = 1.0
    for step in path:
        attribute = step.question.mapping.attribute
        if attribute.kind == "track":
            weight = max(weight, len(scenes.samples) / max(len(scenes.values), 1) / SAMPLES_PER_VISIT)
        else:
            weight = max(weight, attribute.width / COLUMNS_PER_VISIT)
    return weight
