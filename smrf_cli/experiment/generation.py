"""Synthetic data from a spec's recipe."""

import pandas as pd

from smrf_cli.data.scene_generator import CONCEPTS, generate_scenes
from smrf_cli.experiment.spec import SceneRecipe


def generate_objects(recipe: SceneRecipe, seed: int) -> pd.DataFrame:
    seed = seed if recipe.seed is None else recipe.seed
    return generate_scenes(CONCEPTS[recipe.concept], recipe.distractors, recipe.positives, recipe.negatives, seed)
