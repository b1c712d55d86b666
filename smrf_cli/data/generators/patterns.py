"""Labelled scenes of coloured shapes, for concepts that count and deny. docs/generated-data.md states the rules.

A scene starts from a stock of objects, drawn without regard to the label, that can be arranged to either label. So
the number of objects says nothing of the label, and nor does any count of values that the concept does not count.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from smrf_cli.data.generators.scenes import DECIMALS

Random = np.random.Generator

# All but the first four colours and three shapes serve `twins`, where a large scene needs many kinds of object.
COLORS = ("red", "blue", "green", "yellow", "purple", "orange", "brown", "pink", "cyan", "olive", "grey", "black")
SHAPES = (
    "circle", "square", "triangle", "diamond", "pentagon", "hexagon", "octagon", "star", "plus", "cross", "wedge",
    "arrow",
)  # fmt: skip
RED, BLUE, GREEN, YELLOW = USUAL_COLORS = range(4)
CIRCLE, SQUARE, TRIANGLE = USUAL_SHAPES = range(3)

KINDS_PER_OBJECT = 1.5  # for `twins`; with these colours and shapes, that allows the 96 objects that a spec may ask for
OBJECTS_PER_AREA = 8  # more objects get a larger square, or none would be alone or far from anything
SCARCE_OBJECTS = 2  # expected in a large scene, of a colour that would otherwise make a concept always or never hold
SIZES = (1, 5)
LARGE = 4
NEAR = 0.15
ALONE = 0.3
FAR = 0.4
SWAPPED_SHAPES = 4  # at most, for `twins`; with more, large scenes would always have some
ARRANGEMENTS = 40  # of a stock, after which it is taken to allow one label only


class Scene(NamedTuple):
    """Arrays go by object."""

    colors: np.ndarray
    shapes: np.ndarray
    sizes: np.ndarray
    positions: np.ndarray
    is_night: bool

    def count(self, color: int) -> int:
        return int(np.count_nonzero(self.colors == color))

    def has(self, color: int, shape: int) -> bool:
        return bool(((self.colors == color) & (self.shapes == shape)).any())

    def distances_from(self, color: int) -> np.ndarray:
        """From each object of the colour to every object. Its distance from itself is infinite."""
        from scipy.spatial.distance import cdist  # slow to import

        own = np.flatnonzero(self.colors == color)
        distances = cdist(self.positions[own], self.positions)
        distances[np.arange(len(own)), own] = np.inf
        return distances

    def has_near(self, color: int, other: int) -> bool:
        return bool((self.distances_from(color)[:, self.colors == other] <= NEAR).any())


def _draw_colors(count: int, scarce: tuple[int, ...], random: Random) -> np.ndarray:
    scarce_share = min(1 / len(USUAL_COLORS), SCARCE_OBJECTS / count)
    common_share = (1 - scarce_share * len(scarce)) / (len(USUAL_COLORS) - len(scarce))
    return random.choice(
        USUAL_COLORS, count, p=[scarce_share if each in scarce else common_share for each in USUAL_COLORS]
    )


def _draw_stock(count: int, scarce: tuple[int, ...], random: Random) -> Scene:
    side = max(math.sqrt(count / OBJECTS_PER_AREA), 1)
    return Scene(
        colors=_draw_colors(count, scarce, random),
        shapes=random.choice(USUAL_SHAPES, count),
        sizes=random.uniform(*SIZES, count).round(DECIMALS),
        positions=random.uniform(0, side, (count, 2)).round(DECIMALS),
        is_night=bool(random.integers(2)),
    )


def _draw_unlike_stock(count: int, scarce: tuple[int, ...], random: Random) -> Scene:
    """No two objects share both colour and shape."""
    palette = max(math.ceil(math.sqrt(KINDS_PER_OBJECT * count)), len(USUAL_COLORS))
    colors, shapes = np.divmod(random.choice(palette**2, count, replace=False), palette)
    return _draw_stock(count, scarce, random)._replace(colors=colors, shapes=shapes)


def _shuffle_colors(stock: Scene, scarce: tuple[int, ...], random: Random) -> Scene:
    return stock._replace(colors=random.permutation(stock.colors))


def _shuffle_colors_and_light(stock: Scene, scarce: tuple[int, ...], random: Random) -> Scene:
    return _shuffle_colors(stock, scarce, random)._replace(is_night=bool(random.integers(2)))


def _redraw_colors(stock: Scene, scarce: tuple[int, ...], random: Random) -> Scene:
    return stock._replace(colors=_draw_colors(len(stock.colors), scarce, random))


def _swap_shapes(stock: Scene, scarce: tuple[int, ...], random: Random) -> Scene:
    some = random.permutation(len(stock.shapes))[:SWAPPED_SHAPES]
    shapes = stock.shapes.copy()
    shapes[some] = stock.shapes[random.permutation(some)]
    return stock._replace(shapes=shapes)


class Pattern(NamedTuple):
    holds: Callable[[Scene], bool]
    scarce: tuple[int, ...] = ()  # colours
    arrange: Callable[[Scene, tuple[int, ...], Random], Scene] = _shuffle_colors
    draw_stock: Callable[[int, tuple[int, ...], Random], Scene] = _draw_stock


def _all_reds_round(scene: Scene) -> bool:
    return bool((scene.shapes[scene.colors == RED] == CIRCLE).all())


def _largest_is_red(scene: Scene) -> bool:
    return bool(RED in scene.colors[scene.sizes == scene.sizes.max()])


def _nearest_is_green(scene: Scene) -> bool:
    return bool(GREEN in scene.colors[scene.distances_from(RED).argmin(axis=1)])


def _red_alone(scene: Scene) -> bool:
    return bool((scene.distances_from(RED) > ALONE).all(axis=1).any())


def _red_far_from_blues(scene: Scene) -> bool:
    return bool((scene.distances_from(RED)[:, scene.colors == BLUE] > FAR).all(axis=1).any())


def _twins(scene: Scene) -> bool:
    return len(np.unique(scene.colors * len(SHAPES) + scene.shapes)) < len(scene.colors)


def _three_alternatives(scene: Scene) -> bool:
    has_large_blue = bool((scene.sizes[scene.colors == BLUE] > LARGE).any())
    return scene.has(RED, TRIANGLE) or has_large_blue or scene.has_near(GREEN, YELLOW)


PATTERNS = {
    "no_red_square": Pattern(lambda scene: not scene.has(RED, SQUARE), (RED,)),
    "all_reds_round": Pattern(_all_reds_round, (RED,)),
    "red_but_no_blue": Pattern(
        lambda scene: RED in scene.colors and BLUE not in scene.colors, (RED, BLUE), _redraw_colors
    ),
    "exactly_two_red": Pattern(lambda scene: scene.count(RED) == 2, (RED,), _redraw_colors),
    "at_least_three_red": Pattern(lambda scene: scene.count(RED) >= 3, (RED,), _redraw_colors),
    "more_red_than_blue": Pattern(lambda scene: scene.count(RED) > scene.count(BLUE), (), _redraw_colors),
    "largest_is_red": Pattern(_largest_is_red),
    "nearest_is_green": Pattern(_nearest_is_green, (RED,)),
    "red_beside_green": Pattern(lambda scene: scene.has_near(RED, GREEN), (RED,)),
    "red_alone": Pattern(_red_alone, (RED,)),
    "red_far_from_blues": Pattern(_red_far_from_blues, (RED,)),
    "twins": Pattern(_twins, (), _swap_shapes, _draw_unlike_stock),
    "red_square_at_night": Pattern(
        lambda scene: scene.is_night and scene.has(RED, SQUARE), (RED,), _shuffle_colors_and_light
    ),
    "three_alternatives": Pattern(_three_alternatives, (RED, BLUE, GREEN)),
}


def generate_patterns(pattern: Pattern, objects: range, positives: int, negatives: int, seed: int) -> pd.DataFrame:
    """One row per object, with graphs in random order. Each scene's number of objects is one of `objects`."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(positives + negatives) < positives)
    counts = random.choice(objects, len(labels))
    scenes = [_draw_scene(pattern, count, label, random) for count, label in zip(counts, labels, strict=True)]
    x, y = np.concatenate([scene.positions for scene in scenes]).T
    columns = {
        "graph": np.repeat([f"g{index}" for index in range(len(labels))], counts),
        "label": np.repeat(labels.astype(int), counts),
        "color": np.take(COLORS, np.concatenate([scene.colors for scene in scenes])),
        "shape": np.take(SHAPES, np.concatenate([scene.shapes for scene in scenes])),
        "size": np.concatenate([scene.sizes for scene in scenes]),
        "position_x": x,
        "position_y": y,
        "light": np.repeat(["night" if scene.is_night else "day" for scene in scenes], counts),
    }
    return pd.DataFrame(columns)


def _draw_scene(pattern: Pattern, count: int, label: bool, random: Random) -> Scene:
    """Whether a stock is kept does not depend on the label, so both classes have the same stocks."""
    while True:
        stock = pattern.draw_stock(count, pattern.scarce, random)
        first_by_label: dict[bool, Scene] = {}
        for _ in range(ARRANGEMENTS):
            scene = pattern.arrange(stock, pattern.scarce, random)
            first_by_label.setdefault(pattern.holds(scene), scene)
            if first_by_label.keys() == {False, True}:
                return first_by_label[label]
