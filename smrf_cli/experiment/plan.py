"""From a spec to the list of fits that it asks for. Bad input stops here, before any work is done."""

from dataclasses import dataclass

import numpy as np

from smrf_cli.evaluation.folds import deal_folds
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.graph_dataset import load_graphs
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.models.settings import KINDS, ModelSettings


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    train: np.ndarray
    test: np.ndarray
    seed: int


@dataclass(frozen=True, eq=False)
class Fit:
    dataset: str
    model: str
    settings: ModelSettings
    split: Split


def load_datasets(file: SpecFile) -> dict[str, Dataset]:
    return {name: load_graphs(file, name) for name in file.spec.data}


def plan_training(file: SpecFile, datasets: dict[str, Dataset]) -> list[Fit]:
    def splits(dataset: Dataset) -> list[Split]:
        return [Split("all", np.arange(dataset.training_size), np.arange(0), file.spec.seed)]

    return _plan(file, datasets, {name: splits(dataset) for name, dataset in datasets.items()})


def plan_evaluation(file: SpecFile, datasets: dict[str, Dataset]) -> list[Fit]:
    return _plan(file, datasets, {name: _splits(file, name, dataset) for name, dataset in datasets.items()})


def _plan(file: SpecFile, datasets: dict[str, Dataset], splits: dict[str, list[Split]]) -> list[Fit]:
    if not file.spec.models:
        raise file.error(("models",), "the spec has no models. Add one, such as `models: {tree: {kind: smrf_tree}}`.")
    fits = []
    for name, dataset in datasets.items():
        for model, settings in file.spec.models.items():
            if settings.reads != dataset.holds:
                suitable = ", ".join(kind for kind, each in KINDS.items() if each.reads == dataset.holds)
                raise file.error(
                    ("models", model),
                    f"{settings.kind} learns from {settings.reads}, but '{name}' holds {dataset.holds}. "
                    f"Use one of: {suitable}.",
                )
            fits += [Fit(name, model, settings, split) for split in splits[name]]
    return fits


def _splits(file: SpecFile, name: str, dataset: Dataset) -> list[Split]:
    seed, rows, folds = file.spec.seed, np.arange(len(dataset)), file.spec.evaluation.folds
    if dataset.training_size < len(dataset):
        return [Split("test", rows[: dataset.training_size], rows[dataset.training_size :], seed)]
    if folds > len(dataset):
        raise file.error(
            ("evaluation", "folds"),
            f"{folds} folds are more than the {len(dataset)} {dataset.examples} of '{name}'. Use fewer folds.",
        )
    strata = dataset.strata()
    if dataset.holds == "graphs" and np.unique(strata, return_counts=True)[1].min() < 2:
        raise file.error(("data", name), "a class has one graph, so one fold could not learn it. Add more graphs.")
    assignment = deal_folds(strata, folds, np.random.default_rng(seed))
    seeds = np.random.SeedSequence(seed).generate_state(folds).tolist()
    return [Split(str(fold), rows[assignment != fold], rows[assignment == fold], seeds[fold]) for fold in range(folds)]
