"""How `smrf init` knows the columns by which folds should be cut: dates and coordinates."""

from typing import Any

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.places import coordinate_pairs
from smrf_cli.data.typing.identifiers import name_words
from smrf_cli.experiment.dataset import Dataset

LEAST_FOLDS = 3
LEAST_PLACED = 0.9  # of the examples; the others would be in no fold
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob"}  # such a date describes a row, and does not place it


def suited_keys(features: Table) -> dict[str, Any]:
    """Coordinates come first: where sites have dates, those are mostly the days of one survey."""
    keys: dict[str, Any] = {}
    if pairs := coordinate_pairs([name for name in features.names if features.kind(name) == "numeric"]):
        keys["coordinates"] = pairs[0]
    dates = [name for name, kind in features.types.items() if kind == "date"]
    if dates := [name for name in dates if _BIRTH_WORDS.isdisjoint(name_words(name))]:
        keys["order"] = min(dates, key=lambda name: np.isnan(features.column(name)).sum())
    return keys


def possible_folds(dataset: Dataset, wanted: int) -> int:
    dependence = dataset.dependence
    if not dependence.has_blocks:
        return len(dataset) if dataset.groups is None else len(set(dataset.groups))
    while wanted > 1:
        random = np.random.default_rng(0)  # as the spec's seed does
        found = len(dependence.folds(dataset.strata(), wanted, random, labelled=dataset.labelled()))
        if found == wanted:
            break
        wanted = found
    return wanted


def is_workable(dataset: Dataset, wanted_folds: int) -> bool:
    placed = dataset.dependence.placed(len(dataset))
    return placed.mean() >= LEAST_PLACED and possible_folds(dataset, wanted_folds) >= LEAST_FOLDS
