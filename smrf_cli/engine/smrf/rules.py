"""Random one-path SMRF trees, each drawn around a binding of some training graph. They never see a label."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.bindings import Points
from smrf_cli.engine.smrf.effort import MOST_VISITS, Walk, most_visits, refuse_long_walks
from smrf_cli.engine.smrf.kernels.shapes import WIDE
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import Mapping, list_mappings
from smrf_cli.engine.smrf.scenes import Attribute, Scenes
from smrf_cli.engine.smrf.tree import Path, Step, used_variables
from smrf_cli.engine.threads import Threads

ARITY_SHARES = np.array([0.25, 0.6, 0.15])  # of the rules on 1, 2 and 3 objects
MOST_WALKED = 1e10  # bindings over all rules of one arity, if no question filtered any
COUNTED_SHARE = 0.4


class Rule(NamedTuple):
    path: Path
    counted: bool  # it tells how many bindings pass, in place of how near the best one comes

    @property
    def walk(self) -> Walk:
        return Walk(self.path, nearest=not self.counted)


def rule_values(scenes: Scenes, rules: list[Rule], threads: Threads) -> np.ndarray:
    """(graphs, rules), with more always meaning a better match."""
    refuse_long_walks(scenes, [rule.walk for rule in rules])
    graphs = np.arange(len(scenes))

    def measure(rule: Rule) -> np.ndarray:
        if rule.counted:
            return bindings.count(scenes, rule.path, graphs)
        return -np.log(np.clip(bindings.best(scenes, rule.path, graphs)[1], 1e-9, 1e9))

    batches = [rules[first : first + 20] for first in range(0, len(rules), 20)]
    return np.column_stack(
        [column for some in threads.map(lambda batch: list(map(measure, batch)), batches) for column in some]
    )


class RuleSampler:
    def __init__(
        self, scenes: Scenes, functions: tuple[str, ...], max_objects: int, random: np.random.Generator
    ) -> None:
        self.scenes, self.functions, self.max_objects, self.random = scenes, functions, max_objects, random
        self._spreads: dict[tuple[str, Attribute], Points] = {}

    def draw(self, count: int) -> list[Rule]:
        sizes, arities = self.scenes.sizes.astype(float), np.arange(1, 4)
        wide = any(attribute.width > WIDE for attribute in self.scenes.attributes)
        shares = ARITY_SHARES * (arities <= min(self.max_objects, self.scenes.largest)) * ([1, 0.02, 0] if wide else 1)
        shares[1:] = np.minimum(shares[1:], MOST_WALKED / count / (sizes[:, None] ** arities[1:]).sum(axis=0))
        rules: list[Rule] = []
        # The rules must never refuse a graph that they were drawn from, so each arity has a share of its limit.
        allowances = dict.fromkeys(arities, MOST_VISITS / len(arities))
        for arity in self.random.choice(arities, 3 * count, p=shares / shares.sum()):
            if len(rules) == count:
                break
            path = self._path(int(arity))
            visits = most_visits(self.scenes, Walk(path, nearest=False))
            if path and visits <= allowances[arity]:
                allowances[arity] -= visits
                # Bare categories are met or not, and a count says more.
                bare = all(step.question.mapping.categorical for step in path)
                rules.append(Rule(path, self.scenes.largest > 1 and (bare or self.random.random() < COUNTED_SHARE)))
        return rules

    @cached_property
    def _appeal(self) -> np.ndarray:
        """Objects of rare categories are drawn more often, or hydrogen would fill every rule."""
        appeal = np.ones(len(self.scenes.values))
        for attribute in self.scenes.attributes:
            if attribute.kind == "category":
                _, codes, counts = np.unique(
                    self.scenes.values[:, attribute.column], return_inverse=True, return_counts=True
                )
                appeal /= np.sqrt(counts[codes])
        return appeal

    def _binding(self, arity: int) -> np.ndarray:
        graph = self.random.choice(np.flatnonzero(self.scenes.sizes >= arity))
        objects = np.arange(self.scenes.starts[graph], self.scenes.starts[graph + 1])
        keys = self.random.exponential(size=len(objects)) / self._appeal[objects]
        return objects[np.argsort(keys)[:arity]].astype(np.int32)

    def _path(self, arity: int) -> Path:
        binding, chosen = self._binding(arity), []
        for variable in range(arity):
            options = list_mappings(self.scenes.attributes, self.functions, variable, 1)
            own = [mapping for mapping in options if len(mapping.variables) == 1]
            kinds = [mapping for mapping in own if mapping.categorical]
            relations = [mapping for mapping in options if mapping not in own]
            if arity == 1:
                chosen += [self._pick(own) for _ in range(1 + (self.random.random() < 0.3)) if own]
            elif own and self.random.random() < 0.9:
                chosen.append(self._pick(kinds if kinds and self.random.random() < 0.9 else own))
            if relations:  # a distance holds however the scene is turned, so it is the safest guess
                distances = [each for each in relations if each.function == "distance" and each.attribute.width > 1]
                chosen.append(self._pick(distances if distances and self.random.random() < 0.7 else relations))
        steps = tuple(filter(None, (self._step(mapping, binding) for mapping in chosen)))
        return steps if len(steps) == len(chosen) and len(used_variables(steps)) == arity else ()

    def _pick(self, mappings: list[Mapping]) -> Mapping:
        return mappings[self.random.integers(len(mappings))]

    def _spread(self, mapping: Mapping) -> Points:
        """The mapping's images of some bindings, which give its units."""
        key = mapping.function, mapping.attribute
        if key not in self._spreads:
            arity = len(mapping.variables)
            sample = np.array([self._binding(arity) for _ in range(150)])
            self._spreads[key] = bindings.map_bindings(
                self.scenes, mapping._replace(variables=tuple(range(arity))), sample
            )
        return self._spreads[key]

    def _step(self, mapping: Mapping, binding: np.ndarray) -> Step | None:
        image = bindings.map_bindings(self.scenes, mapping, binding[None])
        points, random = self._spread(mapping), self.random
        if image.standard.any():  # a lone image is its own origin, unless it is missing or too large to measure
            return None
        if mapping.categorical:
            return Step(regions.categories(mapping, image.origin), YES)
        centre, width = (image.origin - points.origin) / points.unit, mapping.width
        if not mapping.circular and random.random() < (0.6 if len(mapping.variables) == 1 else 0.2):
            normal = np.eye(width)[random.integers(width)] * random.choice([-1, 1])
            if width > 1 and random.random() < 0.4:  # along the line between two objects
                line = np.nan_to_num(centre - points.standard[:, random.integers(points.standard.shape[1])])
                normal = line / np.linalg.norm(line) if line.any() else normal
            return Step(regions.half_space(mapping, points, normal, float(normal @ centre), depth=2.0), YES)
        kept = width if width <= WIDE else round(np.exp(random.uniform(np.log(3), np.log(width))))
        weights = random.permutation(np.arange(width) < kept)
        radius = np.sqrt(kept) * np.exp(random.uniform(np.log(0.1 if kept == 1 else 0.4), np.log(1.3)))
        return Step(regions.ellipsoid(mapping, points, np.vstack([centre, np.diag(weights)]), radius), YES)
