"""The bindings that follow a path: whether there are any, how many, which, and the best."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf.kernels import walking
from smrf_cli.engine.smrf.kernels.mapping import POINT_SCRATCH, POINT_WIDTH, SceneArrays, map_all
from smrf_cli.engine.smrf.kernels.scales import standardise
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, variable_count


class Points(NamedTuple):
    """Bindings' images under one mapping: `origin + unit * standard[:, binding]`."""

    standard: np.ndarray  # float32 (width, bindings)
    origin: np.ndarray
    unit: np.ndarray
    varying: int  # dimensions

    def codes(self) -> np.ndarray:
        """Under a categorical mapping, each binding's category; -1 where it is missing."""
        return np.nan_to_num(np.rint(self.origin + self.unit * self.standard[0]), nan=-1).astype(np.int64)


class BestBindings(NamedTuple):
    objects: np.ndarray  # (graphs, variables)
    ratios: np.ndarray  # infinite where no binding comes anywhere near


class _Walked(NamedTuple):
    kept: np.ndarray  # bindings
    found: np.ndarray  # for each graph, a count or a ratio


def images_of(scenes: Scenes, mapping: Mapping, bindings: np.ndarray) -> np.ndarray:
    """In the data's units: (width, bindings)."""
    images = np.empty((mapping.width, len(bindings)))
    point = np.empty(mapping.width + POINT_SCRATCH)
    map_all(_arrays(scenes, [mapping]), np.array(mapping.code), bindings, point, images)
    return images


def map_bindings(scenes: Scenes, mapping: Mapping, bindings: np.ndarray) -> Points:
    images = images_of(scenes, mapping, bindings)
    standard = np.empty(images.shape, np.float32)
    origin = np.empty(mapping.width)
    unit = np.empty(mapping.width)
    varying = standardise(images, standard, origin, unit)
    return Points(standard, origin, unit, varying)


def reaches(scenes: Scenes, path: Path, graphs: np.ndarray) -> np.ndarray:
    """Whether each graph has a binding that follows the path."""
    return _walk(scenes, path, graphs, walking.ANY, 0).found > 0


def count(scenes: Scenes, path: Path, graphs: np.ndarray, variables: int = 0) -> np.ndarray:
    """How many bindings of each graph follow the path."""
    return _walk(scenes, path, graphs, walking.SAMPLE, 0, variables).found.astype(np.int64)


def collect(
    scenes: Scenes, path: Path, graphs: np.ndarray, variables: int, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The bindings (rows of objects) that follow the path, at most `limit` a graph, and each graph's count."""
    limit = min(limit, max(scenes.largest, 1) ** variables)
    kept, counts = _walk(scenes, path, graphs, walking.SAMPLE, limit, variables)
    return kept, np.minimum(counts, limit).astype(np.int64)


def best(scenes: Scenes, path: Path, graphs: np.ndarray, variables: int = 0) -> BestBindings:
    """Each graph's binding of smallest ratio."""
    return BestBindings(*_walk(scenes, path, graphs, walking.BEST, 1, variables))


def reaches_from(scenes: Scenes, path: Path, roots: np.ndarray) -> np.ndarray:
    """Whether each of the objects `roots` is A in a binding that follows the path."""
    return _walk(scenes, path, scenes.owners[roots], walking.ANY, 0, roots=roots).found > 0


def best_from(scenes: Scenes, path: Path, roots: np.ndarray, only_step: int | None = None) -> BestBindings:
    """With each of the objects `roots` as A, the binding of smallest ratio.

    With `only_step`, the ratio is that step's, and the binding must pass the others.
    """
    return BestBindings(*_walk(scenes, path, scenes.owners[roots], walking.BEST, 1, roots=roots, only_step=only_step))


def ratios(scenes: Scenes, path: Path, rows: np.ndarray) -> np.ndarray:
    """Of given bindings, at each step: (bindings, steps)."""
    tests, parameters, point = _compile(path)
    found = np.empty((len(rows), len(path)))
    arrays = _arrays(scenes, (step.question.mapping for step in path))
    walking.path_ratios(arrays, tests, parameters, rows, point, found)
    return found


def trisc(scenes: Scenes, paths: Iterable[Path]) -> float:
    """The total relative instantiation sequence count (Section V): the bindings that the paths make, per object."""
    graphs = np.arange(len(scenes))
    return float(sum(count(scenes, path, graphs).sum() for path in paths) / max(len(scenes.values), 1))


def _arrays(scenes: Scenes, mappings: Iterable[Mapping]) -> SceneArrays:
    """Spacings take time quadratic in a graph's size, so they are found only for a question that needs them."""
    positions = frozenset(each.attribute for each in mappings if each.descriptor.contextual)
    return scenes.arrays_with_spacings(positions) if positions else scenes.arrays


def _walk(
    scenes: Scenes,
    path: Path,
    graphs: np.ndarray,
    mode: int,
    limit: int,
    variables: int = 0,
    roots: np.ndarray | None = None,
    only_step: int | None = None,
) -> _Walked:
    # A tree without questions still binds A, as in the paper's Figure 1.
    variables = max(variables, variable_count(path), 1)
    tests, parameters, point = _compile(path)
    if only_step is not None:
        tests[:, walking.STRICT] = np.arange(len(path)) != only_step
    # Of one type, since `walk` would be compiled again for another.
    roots = np.full(len(graphs), walking.NO_ROOT, np.int64) if roots is None else roots.astype(np.int64)
    arrays = _arrays(scenes, (step.question.mapping for step in path))
    kept = np.empty((len(graphs) * limit, variables), np.int32)
    if mode == walking.BEST:
        kept.fill(walking.NO_OBJECT)
    found = np.full(len(graphs), np.inf)
    room = variables, scenes.largest if variables > 1 else 0
    shortlists = walking.Shortlists(
        np.empty(room, np.int32), np.empty(room), np.empty(variables, np.int64), np.empty(variables, np.int64)
    )
    scratch = np.empty(variables, np.int32), np.empty(variables), point, shortlists
    size = walking.walk(arrays, scenes.starts, graphs, roots, tests, parameters, mode, limit, *scratch, kept, found)
    return _Walked(kept[:size], found)


def _compile(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The path's table of tests, their parameters, and room for a point."""
    rows = []
    offset = 0
    for question, answer in path:
        rows.append((*question.mapping.code, question.shape.code, offset, answer, False, question.last_variable))
        offset += len(question.parameters)
    tests = np.array(rows, np.int64).reshape(len(path), walking.LAST + 1)
    return (
        tests,
        np.concatenate([*(step.question.parameters for step in path), np.zeros(1)]),
        np.empty(POINT_SCRATCH + max((row[POINT_WIDTH] for row in rows), default=0)),
    )
