"""How `smrf init` knows the columns by which folds should be cut: dates and coordinates."""

from contextlib import suppress
from typing import Any

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.places import coordinate_pairs
from smrf_cli.data.reading.new_data import ReadTable
from smrf_cli.data.typing.identifiers import name_words
from smrf_cli.engine.fold import Fold
from smrf_cli.errors import InputError
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.plan import LEAST_TESTED

LEAST_FOLDS = 3
LEAST_PLACED = 0.9  # of the examples; the others would be in no fold
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob"}  # such a date describes a row, and does not place it


def _suited_keys(features: Table) -> dict[str, Any]:
    """Coordinates come first: where sites have dates, those are mostly the days of one survey."""
    keys: dict[str, Any] = {}
    if pairs := coordinate_pairs([name for name in features.names if features.kind(name) == "numeric"]):
        keys["coordinates"] = pairs[0]
    dates = [name for name, kind in features.types.items() if kind == "date"]
    if dates := [name for name in dates if _BIRTH_WORDS.isdisjoint(name_words(name))]:
        keys["order"] = min(dates, key=lambda name: np.isnan(features.column(name)).sum())
    return keys


def keys_for_table(features: ReadTable, sheet: Sheet | None) -> dict[str, Any]:
    """The key may be a date too, as where two series of measurements are joined."""
    of_key = {}
    if sheet and (key := features.reading.key):
        with suppress(InputError):
            of_key = _suited_keys(sheet.table({key: None}, droppable=[key]))
    keys = _suited_keys(features)
    return keys | of_key


def keys_for_graphs(sheet: Sheet) -> dict[str, Any]:
    """Only a date, and by its name: coordinates are mostly those of objects, and other times those of tracks."""
    for name in sheet.names:
        if "date" in name_words(name):
            with suppress(InputError):
                if keys := _suited_keys(sheet.table({name: None})):
                    return keys
    return {}


def possible_folds(dataset: Dataset, wanted: int) -> int:
    if not dataset.dependence.has_blocks:
        return len(dataset) if dataset.groups is None else len(set(dataset.groups))
    while wanted > 1 and (found := len(_folds(dataset, wanted))) < wanted:
        wanted = found
    return wanted


def is_workable(dataset: Dataset, wanted_folds: int) -> bool:
    dependence = dataset.dependence
    count = possible_folds(dataset, wanted_folds)
    if dependence.placed(len(dataset)).mean() < LEAST_PLACED or count < LEAST_FOLDS:
        return False
    folds = _folds(dataset, count)
    if np.any([fold.test for fold in folds], axis=0).mean() < LEAST_TESTED:  # as where groups run side by side
        return False
    if not dataset.needs_each_class:
        return True
    classes = np.asarray(dataset.strata())
    return all(set(classes[fold.train]) == set(classes) for fold in folds)


def _folds(dataset: Dataset, count: int) -> list[Fold]:
    """As the spec's seed of 0 draws them."""
    return dataset.dependence.folds(dataset.strata(), count, np.random.default_rng(0), labelled=dataset.labelled())
