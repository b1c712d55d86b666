"""The conditions that patterns are made of. They are drawn up without the labels; `thresholds` moves their bounds."""

from collections.abc import Iterator

import numpy as np

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.kernels.codes import WIDE
from smrf_cli.engine.smrf.kernels.walking import ERROR, NO, YES
from smrf_cli.engine.smrf.mappings import Mapping, list_mappings
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import ANYWHERE, HALF_SPACE, SIGN
from smrf_cli.engine.smrf.tree import Question, Step

# Round figures, not tuned.
MOST_LOOKED_AT = 50_000  # objects or pairs
MOST_CATEGORIES = 40  # the commonest of an attribute
SHARES = (0.04, 0.15, 0.3, 0.5, 0.7, 0.85, 0.96)  # of the values, below each bound
NEAR_SHARES = (0.015, 0.05, 0.12, 0.25, 0.45, 0.7)  # likewise of distances
TAIL_STEP = 3  # in large graphs, each further bound cuts off so many times fewer
CLUSTER_SLACK = 1.3  # a sphere reaches at most so many times as far as its last member
BOUND_DEPTH = 0.25  # of the range between the quartiles; see `regions.half_space`
MOST_CLUSTERS = 8
CLUSTERED = 300  # objects among which clusters are looked for
CORE_SHARE = 0.06  # of them, that set a cluster's centre
MOST_CLUSTER_SHARE = 0.6


def on_objects(scenes: Scenes, functions: tuple[str, ...]) -> list[Step]:
    rows = _spaced(np.arange(len(scenes.values), dtype=np.int32)[:, None], MOST_LOOKED_AT)
    mappings = list_mappings(scenes.attributes, functions, 0, 1, of_patterns=True)
    return [step for mapping in mappings for step in _conditions(scenes, mapping, rows)]


def on_pairs(scenes: Scenes, functions: tuple[str, ...], pairs: np.ndarray) -> list[Step]:
    rows = _spaced(pairs, MOST_LOOKED_AT)
    mappings = list_mappings(scenes.attributes, functions, 1, 1, of_patterns=True)
    if scenes.has_many_tracks:  # some other track is nearly always the faster, or further to the left
        mappings = tuple(each for each in mappings if each.attribute.kind not in ("place", "measure", "summary"))
    return [step for mapping in mappings if _relates(mapping) for step in _conditions(scenes, mapping, rows)]


def _spaced(rows: np.ndarray, most: int) -> np.ndarray:
    """Not at even steps, since objects are sorted within graphs. The same rows always give the same sample."""
    return rows if len(rows) <= most else rows[np.random.default_rng(0).integers(len(rows), size=most)]


def _relates(mapping: Mapping) -> bool:
    """Whether patterns use it between two objects. The other relations have regions that only a chain can fit."""
    if len(mapping.variables) != 2:
        return False
    attribute = mapping.attribute
    if mapping.function == "order":  # its mirror image is the opposite sign
        return mapping.variables == (0, 1) and (attribute.width == 1 or attribute.is_position)
    if mapping.descriptor.contextual:
        return mapping.variables == (0, 1)
    if mapping.function == "distance":
        return attribute.width > 1 or attribute.is_position
    return mapping.width == 1 and mapping.function != "difference"


def _conditions(scenes: Scenes, mapping: Mapping, rows: np.ndarray) -> Iterator[Step]:
    if SIGN.suits(mapping):
        for axis, signs in enumerate(bindings.images_of(scenes, mapping, rows)):
            for sign in [each for each in SIGN.words if each in signs]:
                yield Step(Question(mapping, SIGN, np.array([axis, sign], np.float64)), YES)
        return
    if mapping.descriptor.denial:
        truths = [1] if mapping.descriptor.contextual else [1, 0]
        yield from (Step(regions.categories(mapping, np.array([truth])), YES) for truth in truths)
        return
    if ANYWHERE.suits(mapping) and mapping.attribute in scenes.incomplete:
        yield Step(Question(mapping, ANYWHERE, np.zeros(0)), ERROR)
    if mapping.width > WIDE:
        return
    images = bindings.images_of(scenes, mapping, rows)
    known = np.isfinite(images).all(axis=0)
    if not known.any():
        return
    if mapping.categorical:
        yield from _categories(mapping, images[0, known])
    elif mapping.width == 1 or mapping.attribute.is_position:
        for axis, values in enumerate(images[:, known]):
            yield from _bounds(mapping, axis, values, np.mean(scenes.sizes.astype(float) ** len(mapping.variables)))
    else:
        yield from _clusters(scenes, mapping, rows[known])


def _categories(mapping: Mapping, values: np.ndarray) -> Iterator[Step]:
    codes, counts = np.unique(values, return_counts=True)
    questions = [regions.categories(mapping, code[None]) for code in codes[np.argsort(-counts)[:MOST_CATEGORIES]]]
    yield from (Step(question, answer) for answer in (YES, NO) for question in questions)


def _tail(share: float, per_graph: float) -> list[float]:
    """Ever smaller shares, until most graphs have no binding among them: or "some object" would always hold."""
    shares = []
    while share * per_graph > 1:
        share /= TAIL_STEP
        shares.append(share)
    return shares


def _bounds(mapping: Mapping, axis: int, values: np.ndarray, per_graph: float) -> Iterator[Step]:
    """Each lies midway between two neighbouring values. A graph has `per_graph` bindings on average."""
    distinct = np.unique(values)
    if mapping.descriptor.counting:
        shares = [*SHARES, *_tail(SHARES[0], per_graph)]
    elif mapping.descriptor.from_zero:
        shares = [*NEAR_SHARES, *_tail(NEAR_SHARES[0], per_graph)]
    else:
        tail = _tail(SHARES[0], per_graph)
        shares = [*SHARES, *tail, *(1 - share for share in tail)]
    if len(distinct) <= len(SHARES) + 1:
        places = np.arange(len(distinct) - 1)
    else:
        quantiles = np.quantile(values, shares, method="lower")
        places = np.unique(np.minimum(np.searchsorted(distinct, quantiles), len(distinct) - 2))
    if not len(places):
        return
    spread = np.ptp(np.quantile(distinct, [0.25, 0.75]))
    # Nearly every pair lies beyond the distances of the tail.
    least_far = np.quantile(values, NEAR_SHARES[0], method="lower") if mapping.descriptor.from_zero else -np.inf
    normal = np.eye(mapping.width)[axis] / (BOUND_DEPTH * spread)
    for bound in (distinct[places] + distinct[places + 1]) / 2:
        parameters = np.append(normal, bound * normal[axis])
        if np.isfinite(parameters).all():
            yield Step(Question(mapping, HALF_SPACE, parameters), YES)
            # "Of unlike colours" is cheaper than "red and green", and would shadow it.
            is_shadow = mapping.function == "distance" and not mapping.attribute.is_position
            if not is_shadow and bound >= least_far:
                yield Step(Question(mapping, HALF_SPACE, -parameters), YES)


def _clusters(scenes: Scenes, mapping: Mapping, rows: np.ndarray) -> Iterator[Step]:
    """Spheres around the densest places, each out to the widest gap in the distances from there."""
    points = bindings.map_bindings(scenes, mapping, _spaced(rows, CLUSTERED))
    standard = points.standard.T.astype(np.float64)
    standard = standard[np.isfinite(standard).all(axis=1)]
    core = int(CORE_SHARE * len(standard)) + 1
    most = int(MOST_CLUSTER_SHARE * len(standard))
    if not points.varying or most <= core:
        return
    distances = np.linalg.norm(standard[:, None] - standard, axis=2)
    core_radii = np.partition(distances, core, axis=1)[:, core]
    for _ in range(MOST_CLUSTERS):
        densest = core_radii.argmin()
        if core_radii[densest] == np.inf:
            return
        centre = standard[distances[densest] <= core_radii[densest]].mean(axis=0)
        from_centre = np.linalg.norm(standard - centre, axis=1)
        ascending = np.sort(from_centre)[core - 1 : most + 1]
        gap = np.diff(ascending).argmax()
        radius = min(ascending[gap : gap + 2].mean(), CLUSTER_SLACK * ascending[gap] or np.inf)
        core_radii[densest] = np.inf
        core_radii[from_centre <= radius] = np.inf
        if radius > 0:
            sphere = regions.ellipsoid(mapping, points, np.vstack([centre, np.eye(mapping.width)]), radius)
            yield from (Step(sphere, YES), Step(sphere, NO))
