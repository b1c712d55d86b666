"""Labelled scenes of coloured dots, for the paper's three concepts. docs/generated-data.md states the rules."""

from typing import NamedTuple

import numpy as np
import pandas as pd

ATTRIBUTES = {"position": slice(0, 2), "color": slice(2, 5)}
COLUMNS = ["position_x", "position_y", "color_r", "color_g", "color_b"]
DECIMALS = 4  # scenes are rounded before they are labelled, so the written file obeys the rule
NEAR_MISS_SHARE = 2 / 3


class Region(NamedTuple):
    """A ball (norm 2) or a box (norm infinity)."""

    centre: tuple[float, ...]
    radii: tuple[float, ...]
    norm: float = 2

    def contains(self, points: np.ndarray) -> np.ndarray:
        return np.linalg.norm((points - self.centre) / self.radii, self.norm, axis=-1) <= 1

    def draw(self, random: np.random.Generator) -> np.ndarray:
        """A normal point, with half the radius as its standard deviation, cut off at the boundary."""
        while not self.contains(point := random.normal(self.centre, np.divide(self.radii, 2))):
            pass
        return point


class Condition(NamedTuple):
    """An attribute of one object, less that of an earlier object if one is given, lies in a region."""

    attribute: str
    region: Region
    subject: int
    reference: int | None = None

    def holds(self, scene: np.ndarray, bindings: np.ndarray) -> np.ndarray:
        values = scene[:, ATTRIBUTES[self.attribute]]
        origins = 0 if self.reference is None else values[bindings[:, self.reference]]
        return self.region.contains(values[bindings[:, self.subject]] - origins)

    def plant(self, scene: np.ndarray, random: np.random.Generator) -> None:
        values = scene[:, ATTRIBUTES[self.attribute]]
        values[self.subject] = self.region.draw(random) + (0 if self.reference is None else values[self.reference])


Concept = tuple[Condition, ...]

RED = Region((0.8, 0.2, 0.2), (0.2, 0.2, 0.2))
GREEN = Region((0.2, 0.8, 0.2), (0.2, 0.2, 0.2))
NEAR = Region((0.0, 0.0), (0.2, 0.2))
BELOW = Region((0.0, -0.25), (0.1, 0.15), np.inf)
RIGHT = Region((0.3, 0.0), (0.2, 0.15), np.inf)
LIGHTER = Region((0.3, 0.3, 0.3), (0.2, 0.2, 0.2), np.inf)

_RED_AND_GREEN = (Condition("color", RED, subject=0), Condition("color", GREEN, subject=1))
CONCEPTS: dict[str, Concept] = {
    "red_above_green": (*_RED_AND_GREEN, Condition("position", BELOW, subject=1, reference=0)),
    "red_near_green": (*_RED_AND_GREEN, Condition("position", NEAR, subject=1, reference=0)),
    "light_on_right": (Condition("color", LIGHTER, 1, reference=0), Condition("position", RIGHT, 1, reference=0)),
}


def generate_scenes(concept: Concept, distractors: int, positives: int, negatives: int, seed: int) -> pd.DataFrame:
    """One row per object, with graphs and their objects in random order."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(positives + negatives) < positives)
    scenes = [random.permutation(_draw_scene(concept, distractors, label, random)) for label in labels]
    objects = pd.DataFrame(np.concatenate(scenes), columns=COLUMNS)
    objects.insert(0, "graph", np.repeat([f"g{index}" for index in range(len(labels))], len(scenes[0])))
    objects.insert(1, "label", np.repeat(labels.astype(int), len(scenes[0])))
    return objects


def find_matches(concept: Concept, scene: np.ndarray) -> np.ndarray:
    """Every list of distinct objects that meets all the conditions."""
    bindings = np.empty((1, 0), int)
    for variable in range(_object_count(concept)):
        parents, newcomers = np.nonzero((bindings[:, :, None] != np.arange(len(scene))).all(axis=1))
        bindings = np.column_stack([bindings[parents], newcomers])
        for condition in concept:
            if condition.subject == variable:
                bindings = bindings[condition.holds(scene, bindings)]
    return bindings


def _object_count(concept: Concept) -> int:
    return 1 + max(condition.subject for condition in concept)


def _draw_scene(concept: Concept, distractors: int, label: bool, random: np.random.Generator) -> np.ndarray:
    planted = list(concept)
    if not label:
        planted.pop(random.integers(len(planted)))
        if random.random() >= NEAR_MISS_SHARE:
            planted = []
    while True:
        core = random.random((_object_count(concept), len(COLUMNS)))
        for condition in planted:
            condition.plant(core, random)
        core = core.round(DECIMALS)
        if core.min() >= 0 and core.max() <= 1 and bool(len(find_matches(concept, core))) == label:
            break
    scene = np.concatenate([core, random.random((distractors, len(COLUMNS))).round(DECIMALS)])
    # Redrawing whole scenes would never end in a crowded one, so only the offending distractors go.
    while not label and len(matches := find_matches(concept, scene)):
        offenders = np.unique(matches.max(axis=1))
        scene[offenders] = random.random((len(offenders), len(COLUMNS))).round(DECIMALS)
    return scene
