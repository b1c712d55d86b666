"""One fit: train a model on a split, and keep what scores and reports need of it."""

import time
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from smrf_cli.engine.compiled import compiler_clock
from smrf_cli.engine.fold import Fold
from smrf_cli.evaluation.metrics import DECIDED, DIRECTIONS
from smrf_cli.experiment.dataset import Dataset, Predicted
from smrf_cli.experiment.plan import Split, Trial
from smrf_cli.experiment.recurrence import compared_rows
from smrf_cli.experiment.results import Finding
from smrf_cli.experiment.spec_file import Variant
from smrf_cli.experiment.table_dataset import TableDataset
from smrf_cli.models import registry
from smrf_cli.models.base import Model
from smrf_cli.models.decisions import Thresholds
from smrf_cli.models.settings import Tuning

MOST_RELIED_ON = 500  # features that a fit stores; the shares of the rest are too small to move a mean over folds far


@dataclass
class Outcome:
    scores: list[np.ndarray]  # for the split's test rows, at each size of the model
    statistics: list[dict[str, float]]  # likewise
    trees: dict[str, Any]  # title to description; only for a trial's `described` split
    findings: dict[str, Any]  # name to table
    chosen: str  # by tuning
    verdicts: dict[str, Any]  # title to verdict
    verdict_answers: list[str]  # for each, a 0 or 1 for each of `compared_rows`
    examples: list[Any]  # explained; only for a trial's `described` split
    reliance: dict[str, float]
    thresholds: list[float | None] | None = None  # of the whole model, for each class
    bounds: np.ndarray | None = None  # low and high, around the whole model's scores: (2, test rows, numeric targets)


@dataclass
class Fitted:
    model: Model
    variant: Variant
    tuned: bool
    seconds: float  # of processor time, over all its threads


def train(dataset: Dataset, trial: Trial, split: Split, jobs: int) -> Fitted:
    if (kept := trial.variants[0].settings.labelled_rows) and isinstance(dataset, TableDataset):
        dataset = dataset.with_few_labels(split.train, kept, split.seed)  # before tuning, which must not see more
    started = _processor_seconds(jobs)
    variant = _tune(dataset, trial.variants, trial.tuning, split, jobs) if trial.tuning else trial.variants[0]
    model = _fit(dataset, variant, split, jobs)
    return Fitted(model, variant, bool(trial.tuning), _processor_seconds(jobs) - started)


def _processor_seconds(jobs: int) -> float:
    """The time that a fit's threads have worked, without compilation. Waiting, for whatever reason, is no work.

    A fit on one thread may have others beside it. One on several has the process to itself: see `run_locally`.
    """
    if jobs == 1:
        return time.thread_time() - compiler_clock.thread_seconds
    return time.process_time() - compiler_clock.process_seconds


def _fit(dataset: Dataset, variant: Variant, split: Split, jobs: int) -> Model:
    return registry.learn(variant.settings, dataset.training_data(split.train), split.seed, jobs)


def _tune(dataset: Dataset, variants: list[Variant], tuning: Tuning, split: Split, jobs: int) -> Variant:
    """Only the split's training rows take part."""
    metric = tuning.metric or dataset.main_metric
    rows = split.train
    folds = _tuning_folds(dataset, tuning, split)
    inner = [replace(split, train=rows[fold.train], test=rows[fold.test]) for fold in folds]

    def held_out(variant: Variant, fold: Split) -> Predicted:
        model = _fit(dataset, variant, fold, jobs)
        scores = model.scores(dataset.inputs(fold.test), jobs=jobs)
        if metric.endswith(DECIDED):
            schema = dataset.targets.schema
            scores = (model.learned_thresholds() or Thresholds.at_half(schema)).decide(schema, scores)
        return Predicted(fold.test, scores)

    def merit(variant: Variant) -> float:
        folds = [held_out(variant, each) for each in inner]
        assessed = (
            dataset.assess_decisions(*Predicted.pool(folds)) if metric.endswith(DECIDED) else dataset.assess(folds)
        )
        return float(np.nan_to_num(DIRECTIONS[metric] * assessed.metrics[metric], nan=-np.inf))

    return max(variants, key=merit) if inner else variants[0]


def _tuning_folds(dataset: Dataset, tuning: Tuning, split: Split) -> list[Fold]:
    """Of the split's training rows: the validation set, or else each inner fold."""
    rows = split.train
    validating = rows >= dataset.training_size - dataset.validation_size
    if validating.any() and not validating.all():
        return [Fold.testing(validating)]
    dependence = dataset.dependence.take(rows)
    return dependence.inner_folds(
        np.ones(len(rows)), tuning.folds, split.seed, dataset.strata()[rows], dataset.labelled()[rows]
    )


def sizes_of(trial: Trial) -> list[int | None]:
    """Where the grid varies the number of trees, tuning decides it fold by fold."""
    sizes = trial.variants[0].settings.sizes
    return sizes if all(variant.settings.sizes == sizes for variant in trial.variants) else [None]


def evaluate(dataset: Dataset, trial: Trial, split: Split, jobs: int) -> Outcome:
    fitted = train(dataset, trial, split, jobs)
    model = fitted.model
    sizes = sizes_of(trial)
    inputs = dataset.inputs(split.test)
    checks = dataset.check(model)
    # The first trees of an ensemble are charged their share of its time.
    seconds = [fitted.seconds * (size or 1) / (sizes[-1] or 1) for size in sizes]
    is_described = split is trial.described
    described = model.describe() if is_described else {}
    examples = dataset.explained(model, split.test) if is_described else []
    responses = dataset.responses(model, split.train, jobs) if is_described and trial.has_responses else {}
    verdicts = model.verdicts()
    answers = model.verdict_answers(dataset.inputs(compared_rows(len(dataset)))) if verdicts else {}
    scores = [model.scores(inputs, size, jobs) for size in sizes]
    bounds = None
    if trial.interval and model.has_intervals and split is not trial.final:
        bounds = np.array(model.bounds(inputs, scores[-1], trial.interval, jobs))
    thresholds = None if split is trial.final else model.learned_thresholds()
    return Outcome(
        scores=scores,
        bounds=bounds,
        thresholds=thresholds.values.tolist() if thresholds else None,
        statistics=[
            {**checks, **model.statistics(size), "fit_seconds": own} for size, own in zip(sizes, seconds, strict=True)
        ],
        trees={title: root.model_dump(exclude_defaults=True) for title, root in described.items()},
        findings={name: Finding.of(table).model_dump() for name, table in (model.findings() | responses).items()},
        chosen=fitted.variant.label if fitted.tuned else "",
        verdicts={title: verdict.model_dump() for title, verdict in verdicts.items()},
        verdict_answers=["".join(map(str, each.astype(int))) for each in answers.values()],
        examples=[each.model_dump() for each in examples],
        reliance=dict(islice(model.reliance().items(), MOST_RELIED_ON)),
    )
