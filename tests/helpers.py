import os
from pathlib import Path

import pytest

from smrf_cli.data.scene_generator import COLUMNS, CONCEPTS, generate_scenes

ROOT = Path(__file__).parent.parent


def scenes(concept="red_above_green", distractors=2, each=60, seed=0):
    groups = generate_scenes(CONCEPTS[concept], distractors, each, each, seed).groupby("graph", sort=False)
    return [graph[COLUMNS].reset_index(drop=True) for _, graph in groups], groups["label"].first().to_numpy()


def outside_data(relative):
    """A file in or beside the folder SMRF_DATA; the test is skipped without it."""
    path = Path(os.environ.get("SMRF_DATA", "no folder"), relative)
    if not path.exists():
        pytest.skip(f"{relative} is not in SMRF_DATA")
    return path
