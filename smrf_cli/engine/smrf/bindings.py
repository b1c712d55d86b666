"""The bindings that follow a path: whether there are any, how many, which, and the best."""

from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import routing
from smrf_cli.engine.smrf.mappings import Mapping
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.tree import Path, Tree, variable_count


class Points(NamedTuple):
    """Bindings' images under one mapping: `origin + unit * standard[:, binding]`."""

    standard: np.ndarray  # float32 (width, bindings)
    origin: np.ndarray
    unit: np.ndarray
    varying: int  # dimensions


def map_bindings(scenes: Scenes, mapping: Mapping, bindings: np.ndarray) -> Points:
    standard = np.empty((mapping.width, len(bindings)), np.float32)
    origin, unit, point = np.zeros((3, mapping.width + 1))
    varying = routing.map_bindings(scenes.values, np.array(mapping.code), bindings, point, standard, origin, unit)
    return Points(standard, origin[:-1], unit[:-1], varying)


def reaches(scenes: Scenes, path: Path, graphs: np.ndarray) -> np.ndarray:
    """Whether each graph has a binding that follows the path."""
    return _walk(scenes, path, graphs, routing.ANY, 0)[1] > 0


def count(scenes: Scenes, path: Path, graphs: np.ndarray, variables: int = 0) -> np.ndarray:
    """How many bindings of each graph follow the path."""
    return _walk(scenes, path, graphs, routing.SAMPLE, 0, variables)[1].astype(np.int64)


def collect(
    scenes: Scenes, path: Path, graphs: np.ndarray, variables: int, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The bindings (rows of objects) that follow the path, at most `limit` a graph, and each graph's count."""
    limit = min(limit, max(int(scenes.sizes.max()), 1) ** variables)
    kept, counts = _walk(scenes, path, graphs, routing.SAMPLE, limit, variables)
    return kept, np.minimum(counts, limit).astype(np.int64)


def best(scenes: Scenes, path: Path, graphs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each graph's binding of smallest ratio, and that ratio: infinite where none comes anywhere near."""
    return _walk(scenes, path, graphs, routing.BEST, 1)


def trisc(scenes: Scenes, tree: Tree) -> float:
    """The total relative instantiation sequence count (Section V): complete bindings per object."""
    graphs = np.arange(len(scenes))
    complete = sum(count(scenes, tree.path(leaf), graphs).sum() for leaf in tree.leaf_addresses())
    return float(complete / max(len(scenes.values), 1))


def _walk(
    scenes: Scenes, path: Path, graphs: np.ndarray, mode: int, limit: int, variables: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    # A tree without questions still binds A, as in the paper's Figure 1.
    variables = max(variables, variable_count(path), 1)
    rows, offset = [], 0
    for question, answer in path:
        rows.append((*question.mapping.code, question.shape, offset, answer, question.last_variable))
        offset += len(question.parameters)
    tests = np.array(rows, np.int64).reshape(len(path), routing.LAST + 1)
    parameters = np.concatenate([*(step.question.parameters for step in path), np.zeros(1)])
    kept = np.empty((len(graphs) * limit, variables), np.int32)
    if mode == routing.BEST:
        kept.fill(routing.NO_OBJECT)
    found = np.full(len(graphs), np.inf)
    scratch = np.empty(variables, np.int32), np.empty(variables), np.empty(scenes.values.shape[1] + 2)
    size = routing.walk(scenes.values, scenes.starts, graphs, tests, parameters, mode, limit, *scratch, kept, found)
    return kept[:size], found
