"""Random one-path SMRF trees, each drawn around a binding of some training graph. They never see a label."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from smrf_cli.engine.smrf import bindings, regions
from smrf_cli.engine.smrf.attributes import Attribute
from smrf_cli.engine.smrf.bindings import Points
from smrf_cli.engine.smrf.effort import MOST_VISITS, Walk, most_visits, refuse_long_walks
from smrf_cli.engine.smrf.kernels.codes import WIDE
from smrf_cli.engine.smrf.kernels.walking import YES
from smrf_cli.engine.smrf.mappings import Mapping, list_mappings
from smrf_cli.engine.smrf.scenes import Scenes
from smrf_cli.engine.smrf.shapes import HALF_SPACE
from smrf_cli.engine.smrf.tree import Path, Step, used_variables
from smrf_cli.engine.threads import Threads

# Round figures whose tuning is not recorded; nor is whether the public sets had a part in it.
ARITY_SHARES = np.array([0.25, 0.6, 0.15])  # of the rules on 1, 2 and 3 objects
WIDE_ARITY_FACTORS = np.array([1, 0.02, 0])  # on those shares, where an attribute is wide
MOST_RULE_VISITS = 1e10  # bindings over all rules of one arity, if no question filtered any
MOST_TRIPLES = 80**2  # of the average object; in larger graphs no rule is on three, and in crowds none on two
MOST_UNFILTERED_TRIPLES = 30**2  # likewise, where no category keeps most objects out
MOST_TRACK_BINDINGS = 30  # of an arity, for the average track; beyond, rules of that arity are fewer in proportion
ATTEMPTS_PER_RULE = 3
SPREAD_BINDINGS = 150  # that give a mapping its units
RULES_PER_JOB = 20
# The chance that...
COUNTED_CHANCE = 0.4  # a rule counts its bindings
SECOND_QUESTION_CHANCE = 0.3  # a rule on one object asks two questions
UNARY_CHANCE = 0.9  # a rule on several asks about a given one by itself
CATEGORY_CHANCE = 0.9  # that question is on a category
NEARNESS_CHANCE = 0.7  # a relation is a distance
UNARY_BOUND_CHANCE = 0.6  # a region on one object is a half-space
RELATION_BOUND_CHANCE = 0.2  # a region on several is
TILT_CHANCE = 0.4  # a half-space is tilted
# An ellipsoid's dimensions and its radius, in standard units for each dimension, are log-uniform within these.
LEAST_DIMENSIONS = 3  # of a wide attribute
LEAST_INTERVAL_RADIUS = 0.1
LEAST_RADIUS = 0.4
MOST_RADIUS = 1.3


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
        return -np.log(np.clip(bindings.best(scenes, rule.path, graphs).ratios, 1e-9, 1e9))

    batches = [rules[first : first + RULES_PER_JOB] for first in range(0, len(rules), RULES_PER_JOB)]
    return np.column_stack(
        [column for some in threads.map(lambda batch: list(map(measure, batch)), batches) for column in some]
    )


class RuleSampler:
    def __init__(
        self, scenes: Scenes, functions: tuple[str, ...], max_objects: int, random: np.random.Generator
    ) -> None:
        self.scenes = scenes
        self.functions = functions
        self.max_objects = max_objects
        self.random = random
        self._spreads: dict[tuple[str, Attribute], Points] = {}

    def draw(self, count: int) -> list[Rule]:
        sizes = self.scenes.sizes.astype(float)
        arities = np.arange(1, len(ARITY_SHARES) + 1)
        shares = np.where(arities <= min(self.max_objects, self.scenes.largest), ARITY_SHARES, 0.0)
        if any(attribute.width > WIDE for attribute in self.scenes.attributes):
            shares *= WIDE_ARITY_FACTORS
        if self.scenes.is_crowded:
            shares[1:] = 0
        is_filtered = any(attribute.kind == "category" for attribute in self.scenes.attributes)
        if (sizes**3).sum() > (MOST_TRIPLES if is_filtered else MOST_UNFILTERED_TRIPLES) * sizes.sum():
            shares[2:] = 0
        if self.scenes.has_moving_objects:
            unthinned = shares.sum()
            bindings_per_track = (sizes[:, None] ** arities).sum(axis=0) / sizes.sum()
            shares *= np.minimum(MOST_TRACK_BINDINGS / bindings_per_track, 1)
            # So that the rules on one track, which say little among many, do not take their place.
            count = math.ceil(count * shares.sum() / unthinned)
        shares[1:] = np.minimum(shares[1:], MOST_RULE_VISITS / count / (sizes[:, None] ** arities[1:]).sum(axis=0))
        rules: list[Rule] = []
        # The rules must never refuse a graph that they were drawn from, so each arity has a share of its limit.
        allowances = dict.fromkeys(arities, MOST_VISITS / len(arities))
        for arity in self.random.choice(arities, ATTEMPTS_PER_RULE * count, p=shares / shares.sum()):
            if len(rules) == count:
                break
            path = self._path(int(arity))
            visits = most_visits(self.scenes, Walk(path, nearest=False))
            if path and visits <= allowances[arity]:
                allowances[arity] -= visits
                # Bare categories are met or not, and a count says more.
                bare = all(step.question.mapping.categorical for step in path)
                rules.append(Rule(path, self.scenes.largest > 1 and (bare or self.random.random() < COUNTED_CHANCE)))
        return rules

    @cached_property
    def _draw_weights(self) -> np.ndarray:
        """Objects of rare categories are drawn more often, or hydrogen would fill every rule."""
        weights = np.ones(len(self.scenes.values))
        for attribute in self.scenes.attributes:
            if attribute.kind == "category":
                _, codes, counts = np.unique(
                    self.scenes.values[:, attribute.column], return_inverse=True, return_counts=True
                )
                weights /= np.sqrt(counts[codes])
        return weights

    def _binding(self, arity: int) -> np.ndarray:
        graph = self.random.choice(np.flatnonzero(self.scenes.sizes >= arity))
        objects = np.arange(self.scenes.starts[graph], self.scenes.starts[graph + 1])
        keys = self.random.exponential(size=len(objects)) / self._draw_weights[objects]
        return objects[np.argsort(keys)[:arity]].astype(np.int32)

    def _path(self, arity: int) -> Path:
        binding = self._binding(arity)
        chosen = []
        for variable in range(arity):
            # In crowds, counting an object's neighbours stands in for binding them.
            options = list_mappings(self.scenes.attributes, self.functions, variable, 1, self.scenes.is_crowded)
            if self.scenes.doubts_world_coordinates:  # they must earn their place, and no label is seen here
                options = tuple(mapping for mapping in options if not mapping.in_world_coordinates)
            unary = [mapping for mapping in options if len(mapping.variables) == 1]
            categorical = [mapping for mapping in unary if mapping.categorical]
            relations = [mapping for mapping in options if mapping not in unary]
            if arity == 1:
                questions = 2 if self.random.random() < SECOND_QUESTION_CHANCE else 1
                if self.scenes.is_crowded and categorical:  # among thousands, some object meets any one bound
                    chosen += [self._pick(categorical), *(self._pick(unary) for _ in range(questions - 1))]
                elif unary:
                    chosen += [self._pick(unary) for _ in range(questions)]
            elif unary and self.random.random() < UNARY_CHANCE:
                chosen.append(self._pick_preferring(categorical, CATEGORY_CHANCE, unary))
            if relations:  # a distance holds however the scene is turned, so it is the safest guess
                distances = [each for each in relations if each.descriptor.nearness and each.attribute.width > 1]
                chosen.append(self._pick_preferring(distances, NEARNESS_CHANCE, relations))
        steps = tuple(filter(None, (self._step(mapping, binding) for mapping in chosen)))
        return steps if len(steps) == len(chosen) and len(used_variables(steps)) == arity else ()

    def _pick(self, mappings: list[Mapping]) -> Mapping:
        return mappings[self.random.integers(len(mappings))]

    def _pick_preferring(self, preferred: list[Mapping], chance: float, mappings: list[Mapping]) -> Mapping:
        if preferred and self.random.random() < chance:
            return self._pick(preferred)
        return self._pick(mappings)

    def _log_uniform(self, low: float, high: float) -> float:
        return np.exp(self.random.uniform(np.log(low), np.log(high)))

    def _spread(self, mapping: Mapping) -> Points:
        """The mapping's images of some bindings, which give its units."""
        key = mapping.function, mapping.attribute
        if key not in self._spreads:
            arity = len(mapping.variables)
            if self.scenes.is_crowded and arity == 1:  # drawing a binding looks at all of a graph's objects
                sample = self.random.integers(len(self.scenes.values), size=(SPREAD_BINDINGS, 1), dtype=np.int32)
            else:
                sample = np.array([self._binding(arity) for _ in range(SPREAD_BINDINGS)])
            self._spreads[key] = bindings.map_bindings(
                self.scenes, mapping._replace(variables=tuple(range(arity))), sample
            )
        return self._spreads[key]

    def _step(self, mapping: Mapping, binding: np.ndarray) -> Step | None:
        image = bindings.map_bindings(self.scenes, mapping, binding[None])
        points = self._spread(mapping)
        random = self.random
        if image.standard.any():  # a lone image is its unary origin, unless it is missing or too large to measure
            return None
        if mapping.categorical:
            return Step(regions.categories(mapping, image.origin), YES)
        centre = (image.origin - points.origin) / points.unit
        width = mapping.width
        bound_chance = UNARY_BOUND_CHANCE if len(mapping.variables) == 1 else RELATION_BOUND_CHANCE
        if HALF_SPACE.suits(mapping) and (mapping.descriptor.counting or random.random() < bound_chance):
            normal = np.eye(width)[random.integers(width)] * random.choice([-1, 1])
            if width > 1 and random.random() < TILT_CHANCE:  # along the line between two objects
                line = np.nan_to_num(centre - points.standard[:, random.integers(points.standard.shape[1])])
                normal = line / np.linalg.norm(line) if line.any() else normal
            return Step(regions.half_space(mapping, points, normal, float(normal @ centre), regions.OPEN_DEPTH), YES)
        kept = width if width <= WIDE else round(self._log_uniform(LEAST_DIMENSIONS, width))
        weights = random.permutation(np.arange(width) < kept)
        radius = np.sqrt(kept) * self._log_uniform(LEAST_INTERVAL_RADIUS if kept == 1 else LEAST_RADIUS, MOST_RADIUS)
        return Step(regions.ellipsoid(mapping, points, np.vstack([centre, np.diag(weights)]), radius), YES)
