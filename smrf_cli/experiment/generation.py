"""Synthetic data from a spec's recipe."""

import numpy as np
import pandas as pd

from smrf_cli.data.generators.motion import STORIES, generate_story
from smrf_cli.data.generators.noise import flip_labels
from smrf_cli.data.generators.patterns import PATTERNS, generate_patterns
from smrf_cli.data.generators.scenes import CONCEPTS, generate_scenes
from smrf_cli.data.generators.survey import SPECIES, Survey, generate_survey
from smrf_cli.data.generators.tables import Generated, generate_table
from smrf_cli.errors import InputError
from smrf_cli.experiment.spec import USUAL_OBJECTS, SceneRecipe, SurveyRecipe, TableRecipe, halves

MOST_CELLS = 5 * 10**8
CELLS_PER_OBJECT = 10  # roughly
NOISE_STREAM = 1  # of random numbers, beside the seed's own
TEST_STREAM = 2


def generate_objects(recipe: SceneRecipe, seed: int) -> pd.DataFrame:
    """The training graphs. `noise` changes only their labels."""
    seed = seed if recipe.seed is None else recipe.seed
    objects = _generate(recipe, *recipe.class_sizes, seed)
    return flip_labels(objects, recipe.noise, np.random.default_rng([seed, NOISE_STREAM]))


def generate_test_objects(recipe: SceneRecipe, seed: int) -> pd.DataFrame:
    """Balanced, with true labels, and the same whatever the noise and the number of training graphs."""
    seed = seed if recipe.seed is None else recipe.seed
    own_seed = int(np.random.default_rng([seed, TEST_STREAM]).integers(2**63))
    objects = _generate(recipe, *halves(recipe.test_graphs), own_seed)
    return objects.assign(graph="test_" + objects["graph"])


def _generate(recipe: SceneRecipe, positives: int, negatives: int, seed: int) -> pd.DataFrame:
    if recipe.concept in PATTERNS:
        counts = recipe.objects or USUAL_OBJECTS
        _check_size(CELLS_PER_OBJECT * (positives + negatives) * max(counts))
        objects = range(min(counts), max(counts) + 1)
        return generate_patterns(PATTERNS[recipe.concept], objects, positives, negatives, seed)
    _check_size(CELLS_PER_OBJECT * (positives + negatives) * (recipe.distractors + 2))
    sizes = recipe.distractors, positives, negatives
    if recipe.concept in STORIES:
        return generate_story(STORIES[recipe.concept], *sizes, seed)
    return generate_scenes(CONCEPTS[recipe.concept], *sizes, seed)


def generate_files(recipe: SurveyRecipe, seed: int) -> Survey:
    return generate_survey(recipe.sites, recipe.cell, seed if recipe.seed is None else recipe.seed)


def generate_rows(recipe: TableRecipe | SurveyRecipe, seed: int) -> Generated:
    if isinstance(recipe, SurveyRecipe):
        survey = generate_files(recipe, seed)
        options: dict[str, object] = {"targets": SPECIES, "key": "site", "coordinates": ["x", "y"]}
        return Generated(survey.sites.merge(survey.species), options)
    _check_size(recipe.rows * (recipe.features + recipe.targets))
    return generate_table(**recipe.model_dump(exclude={"seed"}), seed=seed if recipe.seed is None else recipe.seed)


def _check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"generate: {cells:,} cells are past the limit of {MOST_CELLS:,}. Ask for less data.")
