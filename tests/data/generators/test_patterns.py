from collections import Counter
from itertools import permutations
from math import dist
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind

from smrf_cli.data.generators.patterns import PATTERNS
from smrf_cli.experiment.generation import generate_objects, generate_test_objects
from smrf_cli.experiment.spec import PatternConcept, SceneRecipe


def of(color, scene):
    return [each for each in scene if each.color == color]


def apart(a, b):
    return dist((a.position_x, a.position_y), (b.position_x, b.position_y))


def others(own, scene):
    return [each for each in scene if each is not own]


def near(first, second, scene):
    return any(apart(a, b) <= 0.15 for a in of(first, scene) for b in of(second, scene))


# The rules as docs/generated-data.md states them.
RULES = {
    "no_red_square": lambda s: all(a.shape != "square" for a in of("red", s)),
    "all_reds_round": lambda s: all(a.shape == "circle" for a in of("red", s)),
    "red_but_no_blue": lambda s: len(of("red", s)) > 0 and not of("blue", s),
    "exactly_two_red": lambda s: len(of("red", s)) == 2,
    "at_least_three_red": lambda s: len(of("red", s)) > 2,
    "more_red_than_blue": lambda s: len(of("red", s)) > len(of("blue", s)),
    "largest_is_red": lambda s: any(all(b.size <= a.size for b in s) for a in of("red", s)),
    "nearest_is_green": lambda s: any(
        all(apart(a, b) <= apart(a, c) for c in others(a, s)) for a in of("red", s) for b in of("green", s)
    ),
    "red_beside_green": lambda s: near("red", "green", s),
    "red_alone": lambda s: any(all(apart(a, b) > 0.3 for b in others(a, s)) for a in of("red", s)),
    "red_far_from_blues": lambda s: any(all(apart(a, b) > 0.4 for b in of("blue", s)) for a in of("red", s)),
    "twins": lambda s: any(a.color == b.color and a.shape == b.shape for a, b in permutations(s, 2)),
    "red_square_at_night": lambda s: any(a.shape == "square" and a.light == "night" for a in of("red", s)),
    "three_alternatives": lambda s: (
        any(a.shape == "triangle" for a in of("red", s))
        or any(a.size > 4 for a in of("blue", s))
        or near("green", "yellow", s)
    ),
}
COUNTED_COLORS = ["red_but_no_blue", "exactly_two_red", "at_least_three_red", "more_red_than_blue"]


def generate(seed=0, **keys):
    return generate_objects(SceneRecipe(**keys), seed)


def scenes_of(objects):
    scenes = {}
    for row in objects.itertuples():
        scenes.setdefault(row.graph, []).append(row)
    return list(scenes.values())


def test_specs_name_every_concept():
    assert list(PATTERNS) == list(get_args(PatternConcept)) == list(RULES)


@pytest.mark.parametrize("objects", [[3], [5, 8], [80, 96]], ids=str)
@pytest.mark.parametrize("concept", RULES)
def test_labels_follow_the_rule(concept, objects):
    scenes = scenes_of(generate(concept=concept, objects=objects, graphs=40))
    assert [RULES[concept](scene) for scene in scenes] == [scene[0].label == 1 for scene in scenes]
    assert Counter(scene[0].label for scene in scenes) == {0: 20, 1: 20}
    assert all(objects[0] <= len(scene) <= objects[-1] for scene in scenes)


@pytest.mark.parametrize("concept", RULES)
def test_no_column_alone_gives_the_label_away(concept):
    objects = generate(concept=concept, objects=[4, 12], graphs=400)
    uncounted = ["shape"]
    if concept not in COUNTED_COLORS:
        uncounted.append("color")
    if concept != "red_square_at_night":
        uncounted.append("light")
    counts = pd.get_dummies(objects[uncounted]).assign(objects=1).groupby(objects.graph).sum()
    numbers = objects.groupby("graph")[["size", "position_x", "position_y"]].agg(["mean", "max", "std"])
    summaries = np.hstack([counts, numbers])
    labels = objects.groupby("graph").label.first().to_numpy()
    assert ttest_ind(summaries[labels == 1], summaries[labels == 0]).pvalue.min() > 1e-4


@pytest.mark.parametrize("concept", ["twins", "red_near_green", "red_moves_before_green"])
def test_noise_flips_a_share_of_each_class_and_changes_nothing_else(concept):
    keys = {"concept": concept, "positives": 20, "negatives": 40}
    clean = generate(**keys)
    noisy = generate(**keys, noise=0.25)
    assert clean.drop(columns="label").equals(noisy.drop(columns="label"))
    assert noisy.groupby("graph").label.nunique().max() == 1
    pairs = zip(*(each.groupby("graph").label.first() for each in (clean, noisy)), strict=True)
    assert Counter(pairs) == {(1, 1): 15, (1, 0): 5, (0, 0): 30, (0, 1): 10}


def test_test_graphs_are_new_and_have_true_labels():
    recipe = SceneRecipe(concept="largest_is_red", graphs=30, test_graphs=30, noise=0.4)
    test = generate_test_objects(recipe, 0)
    assert all(RULES["largest_is_red"](scene) == scene[0].label for scene in scenes_of(test))
    assert test.merge(generate_objects(recipe, 0), on=["position_x", "position_y"]).empty
    assert test.equals(generate_test_objects(recipe.model_copy(update={"graphs": 8, "noise": 0}), 0))
    assert not test.equals(generate_test_objects(recipe, 1))


def test_generate_writes_both_parts(smrf):
    Path("s.yaml").write_text("data: {d: {generate: {concept: twins, objects: 80, graphs: 6, test_graphs: 4}}}")
    smrf("generate", "s.yaml")
    assert len(pd.read_csv("datasets/d.csv")) == 6 * 80
    assert len(pd.read_csv("datasets/test/d.csv")) == 4 * 80
    assert Path("datasets/d.png").stat().st_size


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("concept: twins, distractors: 2", "Give the number of `objects`"),
        ("concept: red_near_green, objects: 4", "Give `distractors`"),
        ("concept: twins, objects: 2", "greater than or equal to 3"),
        ("concept: twins, graphs: 10, positives: 3", "either `graphs`"),
        ("concept: twins, noise: 20", "less than or equal to 0.5"),
    ],
)
def test_bad_recipes(smrf, keys, message):
    Path("s.yaml").write_text(f"data: {{d: {{generate: {{{keys}}}}}}}")
    assert message in smrf("generate", "s.yaml", status=2)
