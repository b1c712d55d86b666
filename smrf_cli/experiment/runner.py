"""Carrying out a plan, and storing its results."""

import platform
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from itertools import groupby
from typing import TypeVar

import numpy as np
import pandas as pd
from tqdm import tqdm

import smrf_cli
from smrf_cli.experiment import fitting
from smrf_cli.experiment.dataset import Dataset, Predicted
from smrf_cli.experiment.plan import Fit, plan_evaluation, plan_training
from smrf_cli.experiment.results import SCORE_COLUMNS, Curve, DatasetRecord, ModelRecord, Record
from smrf_cli.experiment.scoring import pool, score_rows
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.files import OutputFolder
from smrf_cli.models.base import Model
from smrf_cli.models.model_file import write_model

Result = TypeVar("Result")


def train(file: SpecFile, datasets: dict[str, Dataset], out: OutputFolder, jobs: int) -> Iterator[tuple[str, Model]]:
    """Fit each model on all training data, and yield it with the name of its file."""
    fits, record = plan_training(file, datasets), _new_record(file, datasets)
    names = {fit: f"models/{fit.dataset}/{fit.model}.smrf" for fit in fits}
    for name in ["train.json", *names.values()]:
        out.check(name)
    for fit in _progress(fits):
        model, _ = fitting.train(datasets[fit.dataset], fit, jobs)
        with out.open(names[fit]) as model_file:
            write_model(model, model_file)
        record.datasets[fit.dataset].models[fit.model] = ModelRecord(trees=model.describe())
        with tqdm.external_write_mode():
            yield names[fit], model
    out.write("train.json", record.model_dump_json())


def cross_validate(file: SpecFile, datasets: dict[str, Dataset], out: OutputFolder, jobs: int) -> None:
    fits, record = plan_evaluation(file, datasets), _new_record(file, datasets)
    for name in ("cv.json", "scores.csv"):
        out.check(name)
    outcomes = _run(fits, lambda fit, threads: fitting.evaluate(datasets[fit.dataset], fit, threads), jobs)
    scores = []
    for (name, model), group in groupby(outcomes, lambda pair: (pair[0].dataset, pair[0].model)):
        dataset, done = datasets[name], list(group)
        fold_names = [fit.split.name for fit, _ in done]
        folds = [Predicted(fit.split.test, outcome.scores) for fit, outcome in done]
        rows = score_rows(dataset, fold_names, folds, [outcome.statistics for _, outcome in done])
        scores.append(rows.assign(dataset=name, model=model, trees=None))
        curves = {curve: Curve.model_validate(points) for curve, points in dataset.curves(folds).items()}
        record.datasets[name].models[model] = ModelRecord(trees=done[0][1].trees, curves=curves)
        pooled = pool(folds)
        predictions = dataset.predictions(pooled)
        predictions.insert(0, "fold", np.repeat(fold_names, [len(fold.rows) for fold in folds]), allow_duplicates=True)
        out.write_csv(f"predictions/{name}/{model}.csv", predictions.iloc[np.argsort(pooled.rows, kind="stable")])
    out.write_csv("scores.csv", pd.concat(scores)[SCORE_COLUMNS])
    out.write("cv.json", record.model_dump_json())


def _run(fits: list[Fit], work: Callable[[Fit, int], Result], jobs: int) -> Iterator[tuple[Fit, Result]]:
    """One budget of threads: for separate fits where there are enough of them, and otherwise within each."""
    workers = jobs if len(fits) >= 2 * jobs else 1
    pool = ThreadPoolExecutor(workers)
    try:
        yield from zip(_progress(fits), pool.map(lambda fit: work(fit, jobs // workers), fits), strict=True)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _progress(fits: list[Fit]) -> Iterator[Fit]:
    with tqdm(fits, unit="fit", leave=False, delay=0.5, mininterval=0.2 if sys.stderr.isatty() else 10) as bar:
        for fit in bar:
            bar.set_description(f"{fit.dataset}, {fit.model}", refresh=False)
            yield fit


def _new_record(file: SpecFile, datasets: dict[str, Dataset]) -> Record:
    libraries = {name: version(name) for name in ("numpy", "scipy", "numba", "pandas", "scikit-learn")}
    return Record(
        spec_name=file.path.name,
        spec=file.spec.model_dump(mode="json"),
        versions={"smrf": smrf_cli.__version__, "python": platform.python_version(), **libraries},
        datasets={
            name: DatasetRecord(summary=each.summary(), digest=each.digest, published=file.spec.data[name].published)
            for name, each in datasets.items()
        },
    )
