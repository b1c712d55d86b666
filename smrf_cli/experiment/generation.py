"""Synthetic data from a spec's recipe."""

import pandas as pd

from smrf_cli.data.generators.motion import STORIES, generate_story
from smrf_cli.data.generators.scenes import CONCEPTS, generate_scenes
from smrf_cli.data.generators.tables import Generated, generate_table
from smrf_cli.errors import InputError
from smrf_cli.experiment.spec import SceneRecipe, TableRecipe

MOST_CELLS = 5 * 10**8


def generate_objects(recipe: SceneRecipe, seed: int) -> pd.DataFrame:
    _check_size(10 * (recipe.positives + recipe.negatives) * (recipe.distractors + 2))
    seed = seed if recipe.seed is None else recipe.seed
    sizes = recipe.distractors, recipe.positives, recipe.negatives
    if recipe.concept in STORIES:
        return generate_story(STORIES[recipe.concept], *sizes, seed)
    return generate_scenes(CONCEPTS[recipe.concept], *sizes, seed)


def generate_rows(recipe: TableRecipe, seed: int) -> Generated:
    _check_size(recipe.rows * (recipe.features + recipe.targets))
    return generate_table(**recipe.model_dump(exclude={"seed"}), seed=seed if recipe.seed is None else recipe.seed)


def _check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"generate: {cells:,} cells are past the limit of {MOST_CELLS:,}. Ask for less data.")
