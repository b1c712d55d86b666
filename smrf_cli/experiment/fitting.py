"""One fit: train a model on a split, and keep what scores and reports need of it."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from smrf_cli.engine.compiled import compiler_clock
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.plan import Fit
from smrf_cli.models.base import Model


@dataclass
class Outcome:
    scores: np.ndarray  # for the split's test rows
    statistics: dict[str, float]
    trees: dict[str, Any]  # title to description


def train(dataset: Dataset, fit: Fit, jobs: int) -> tuple[Model, float]:
    """The fitted model, and the seconds that fitting took without compilation."""
    model = dataset.estimator(fit.settings).set_params(n_jobs=jobs, random_state=fit.split.seed)
    compiled, started = compiler_clock.seconds(), time.perf_counter()
    dataset.fit(model, fit.split.train)
    return model, max(time.perf_counter() - started - (compiler_clock.seconds() - compiled), 0.0)


def evaluate(dataset: Dataset, fit: Fit, jobs: int) -> Outcome:
    model, seconds = train(dataset, fit, jobs)
    trees = {title: root.model_dump(exclude_defaults=True) for title, root in model.describe().items()}
    return Outcome(model.scores(dataset.inputs(fit.split.test)), {**model.statistics(), "fit_seconds": seconds}, trees)
