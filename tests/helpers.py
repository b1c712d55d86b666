import os
from pathlib import Path

import pandas as pd
import pytest

from smrf_cli import read_table
from smrf_cli.data.catalogue import catalogue
from smrf_cli.data.formats.frames import frame_sheet
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.generators.scenes import COLUMNS, CONCEPTS, generate_scenes
from smrf_cli.data.generators.tables import generate_table
from smrf_cli.data.options import ColumnOptions
from smrf_cli.data.reading.parts import Parts
from smrf_cli.data.reading.tables import read_parts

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


def table(task="regression", rows=300, features=6, targets=4, seed=0, noise=0.5):
    """Features as a DataFrame, and targets in the form that the estimators take from `read_table`."""
    frame, options = generate_table(task, rows, features, 3, targets, noise, seed)
    read = read_parts(Parts([frame_sheet(frame)], ColumnOptions(**options), Path))
    return frame[read.features.names], read.targets


def public(name):
    entry = catalogue()[name]
    paths = [outside_data(file.name) for file in entry.train]
    return read_table(*paths, targets=open_sheet(paths[0]).names[-entry.last_targets :] if entry.last_targets else [])


def classes_of(y):
    return [{name for name, held in zip(y.schema.names, row, strict=True) if held == 1} for row in y.dense()]


def headline(folder, metric):
    """Of the only model."""
    scores = pd.read_csv(f"{folder}/scores.csv", dtype={"fold": str})
    return scores[(scores.fold == "all") & (scores.metric == metric)].value.item()
