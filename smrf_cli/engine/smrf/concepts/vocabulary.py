"""The parts that patterns are put together from, each with its plane and its price."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf.concepts import conditions
from smrf_cli.engine.smrf.concepts.language import Neighbour, Pattern
from smrf_cli.engine.smrf.concepts.planes import MOST_PAIR_WORDS, MOST_PAIRS, Planes
from smrf_cli.engine.smrf.kernels.walking import ERROR
from smrf_cli.engine.smrf.prices import FURTHER_OBJECT, Prices
from smrf_cli.engine.smrf.shapes import DENIAL
from smrf_cli.engine.smrf.tree import Path, Step, renamed

# Bounds on time and memory.
MOST_RELATIONS = 1000
MOST_RELATED_PAIRS = 80 * MOST_PAIRS  # asked, over all relations
MOST_RELATION_WORDS = 80 * MOST_PAIR_WORDS
# Neighbours beyond these are reached by refining the others.
MOST_NEIGHBOUR_KINDS = 3000
MOST_NEIGHBOUR_WORDS = 1e8  # read in finding them
MOST_WEIGHED_PAIRS = 2_000_000  # of parts, in looking for the cheapest


class Conditions(NamedTuple):
    """Cheapest first. The first has no step, and everything passes it."""

    paths: list[Path]
    planes: np.ndarray  # uint64 (conditions, words)
    prices: np.ndarray


class Patterns(NamedTuple):
    """There are too many to build before one is wanted."""

    pattern: Callable[[int], Pattern]
    planes: np.ndarray  # uint64 (patterns, slots)
    prices: np.ndarray


def cheapest_pairs(firsts: np.ndarray, seconds: np.ndarray, most: int) -> np.ndarray:
    """Rows of two indices into two ascending lists of prices, by ascending sum."""
    seconds = seconds[: max(MOST_WEIGHED_PAIRS // len(firsts), 1)]
    sums = np.add.outer(firsts, seconds).ravel()
    return np.column_stack(np.divmod(np.argsort(sums, kind="stable")[:most], len(seconds)))


class Vocabulary:
    def __init__(self, planes: Planes, prices: Prices, functions: tuple[str, ...], max_objects: int) -> None:
        self.planes = planes
        self.prices = prices
        self.has_neighbours = max_objects > 1 and planes.has_pairs
        steps = conditions.on_objects(planes.scenes, functions)
        if self.has_neighbours and "distance" in functions:  # they say "some" and "no", and of more kinds
            steps = [step for step in steps if step.question.mapping.attribute.rank != 1]
        of_scenes = [step for step in steps if step.question.mapping.attribute.of_scene]
        of_objects = [step for step in steps if not step.question.mapping.attribute.of_scene]
        self.of_scenes = self.unary(self._distinct(of_scenes, planes.of_objects))
        self.of_objects = self.unary(self._distinct(of_objects, planes.of_objects))
        if self.has_neighbours:
            # Where a graph has no second object, a walk says that B lacks every attribute; a plane would not.
            known = tuple(step for step in of_objects if step.answer != ERROR)
            known = tuple(step for step in known if not step.question.mapping.descriptor.counting)
            self.kinds = self._distinct(renamed(known, [0], first=1), planes.of_objects)
            self.relations = self._distinct(self._affordable_relations(functions), planes.of_pairs)
            # For each relation, the objects that have the values it needs.
            self.relatable = np.array([planes.of_objects(Neighbour(path).known) for path in self.relations.paths])
            self.neighbours, self.is_related = self._neighbours()

    def _affordable_relations(self, functions: tuple[str, ...]) -> list[Step]:
        """The cheapest. Among many tracks, keeping company says most, and a further bound takes little time."""
        planes = self.planes
        between = sorted(conditions.on_pairs(planes.scenes, functions, planes.pairs), key=self.prices.of_step)
        most = min(MOST_RELATIONS, MOST_RELATION_WORDS // len(planes.every_pair))
        if planes.scenes.has_many_tracks:
            return sorted(between, key=lambda step: not step.question.mapping.descriptor.lasting)[:most]
        return between[: min(most, MOST_RELATED_PAIRS // len(planes.pairs))]

    def _distinct(self, steps: Sequence[Step], plane_of: Callable[[Path], np.ndarray]) -> Conditions:
        """Of steps that the same bindings pass, the cheapest. Those that none passes are left out."""
        by_plane: dict[bytes, Path] = {plane_of(()).tobytes(): ()}
        planes = {step: plane_of((step,)) for step in sorted(steps, key=lambda step: step.question.mapping.code)}
        for step in sorted(steps, key=self.prices.of_step):
            if planes[step].any():
                by_plane.setdefault(planes[step].tobytes(), (step,))
        paths = list(by_plane.values())
        prices = [sum(map(self.prices.of_step, path)) for path in paths]
        return Conditions(paths, np.array([plane_of(path) for path in paths]), np.array(prices, np.float64))

    @staticmethod
    def unary(own: Conditions) -> Patterns:
        return Patterns(lambda index: Pattern(own.paths[index]), own.planes, own.prices)

    def _neighbours(self) -> tuple[Patterns, np.ndarray]:
        """Some or no neighbour, of one relation and one kind or of two relations, cheapest first.

        Also says which of them have a relation at all.
        """
        relations = self.relations
        kinds = self.kinds
        most = min(MOST_NEIGHBOUR_KINDS, int(MOST_NEIGHBOUR_WORDS / relations.planes.shape[1]))
        relation, kind = cheapest_pairs(relations.prices, kinds.prices, most)[1:].T
        first, second = np.add(np.triu_indices(len(relations.paths) - 1, 1), 1)
        single = np.column_stack([relation, np.zeros_like(relation), kind])
        double = np.column_stack([first, second, np.zeros_like(first)])
        choices = np.concatenate([single, double])
        first, second, kind = choices.T
        prices = relations.prices[first] + relations.prices[second] + kinds.prices[kind] + FURTHER_OBJECT
        cheapest = np.argsort(prices, kind="stable")[:most]
        found = self.planes.neighboured(relations.planes, kinds.planes, choices[cheapest])
        possible = found.any(axis=1)
        found = found[possible]
        choices = choices[cheapest[possible]]
        prices = prices[cheapest[possible]]
        prices = np.concatenate([prices, prices + DENIAL])
        order = np.argsort(prices, kind="stable")

        def pattern(index: int) -> Pattern:
            absent, row = divmod(int(order[index]), len(choices))
            one, other, of_kind = choices[row]
            path = kinds.paths[of_kind] + relations.paths[one] + relations.paths[other]
            return Pattern((), (Neighbour(path, present=not absent),))

        firsts, seconds, _ = choices.T
        lacking = self.relatable[firsts] & self.relatable[seconds] & ~found
        planes = np.concatenate([found, lacking])
        return Patterns(pattern, planes[order], prices[order]), np.tile(firsts > 0, 2)[order]
