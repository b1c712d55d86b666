"""Carrying out a plan, and writing its results."""

import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from smrf_cli.data.typing.categories import UnseenCategoryWarning
from smrf_cli.engine.compiler.ahead import compiling_ahead
from smrf_cli.engine.threads import Threads
from smrf_cli.experiment import fitting, scoring, workers
from smrf_cli.experiment.cluster import connect
from smrf_cli.experiment.compiling import announcing_compilation
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.plan import Trial, plan_evaluation, plan_training
from smrf_cli.experiment.results import DatasetRecord, Finding, ModelRecord, Record, score_table
from smrf_cli.experiment.results_folder import SCORE_FILES, finding_file, model_file, outdated_copy, predictions_file
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.experiment.split_wording import splits_in_words
from smrf_cli.experiment.store import Store, code_versions, digest, fit_key
from smrf_cli.experiment.succession import Succession
from smrf_cli.experiment.training import ClusterTraining, Trained, train_locally
from smrf_cli.files import OutputFolder
from smrf_cli.models.base import Model
from smrf_cli.models.description import FindingKind
from smrf_cli.models.storage.model_file import write_model
from smrf_cli.models.tables.leaf_tables import in_brief
from smrf_cli.notices import above_progress_bar, notify, progress_bar

MOST_REPORTED_LEAVES = 200  # longer tables only get their files


@dataclass
class Runner:
    file: SpecFile
    datasets: dict[str, Dataset]
    out: OutputFolder
    jobs: int
    failures: list[workers.Failure] = field(default_factory=list)
    leaf_files: dict[str, str] = field(default_factory=dict)  # by model file
    rule_files: dict[str, str] = field(default_factory=dict)  # likewise

    def __post_init__(self) -> None:
        self.record = self._new_record()
        self._store = Store(self.out.root)
        threadpool_limits(1)  # `jobs` is the whole budget, and linear algebra rounds alike on any machine

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        learners = [settings.learner_name for settings in self.file.spec.models.values()]
        with announcing_compilation(), compiling_ahead(learners, self.jobs):
            yield

    def train(self, scheduler: str | None = None) -> Iterator[tuple[str, fitting.Fitted]]:
        """Fit each model on all training data, and yield it with the name of its file."""
        with self._compiling(), connect(scheduler) if scheduler else nullcontext() as cluster:
            trials = plan_training(self.file, self.datasets)
            for name in ["train.json", *(model_file(trial.dataset, trial.model) for trial in trials)]:
                self.out.check(name)
            if cluster:
                trained = ClusterTraining(cluster, self.datasets, self.jobs).train(trials)
            else:
                trained = train_locally(self.datasets, trials, self.jobs)
            succession = Succession(self.out, "train", self.record, self.file)
            with self.out.turn():  # throughout, since each model is written as soon as it is fitted
                succession.begin()
                try:
                    yield from self._write_each(trained, len(trials))
                except BaseException:
                    succession.break_off()
                    raise
                self._order_models(trials)
                succession.finish()

    def _write_each(self, trained: Iterator[Trained], count: int) -> Iterator[tuple[str, fitting.Fitted]]:
        with progress_bar(total=count, unit="fit") as bar:
            for news in trained:
                if news is None:
                    bar.update(0)  # its clock moves on
                    continue
                trial, result = news
                if isinstance(result, workers.Failure):
                    self._fail(trial, result)
                else:
                    name = self._write_model(trial, result)
                    with above_progress_bar():
                        yield name, result
                bar.update()

    def _order_models(self, trials: list[Trial]) -> None:
        """As in the spec, whichever ended first."""
        for trial in trials:
            models = self.record.datasets[trial.dataset].models
            if trial.model in models:
                models[trial.model] = models.pop(trial.model)

    def _write_model(self, trial: Trial, fitted: fitting.Fitted) -> str:
        name = model_file(trial.dataset, trial.model)
        with self.out.open(name) as file:
            write_model(fitted.model, file)
        self.out.remove([outdated_copy(name)])
        responses = self.datasets[trial.dataset].responses(fitted.model, trial.splits[0].train, self.jobs)
        findings = {str(kind): Finding.of(table) for kind, table in (fitted.model.findings() | responses).items()}
        record = scoring.describe(trial, fitted.model.describe(), findings)
        record.fitted_on_all = True
        record.reliance = scoring.leading_shares([fitted.model.reliance()])
        record.verdicts = fitted.model.verdicts()
        record.examples = self.datasets[trial.dataset].explained(fitted.model, trial.splits[0].train)
        tables = self._write_leaves(trial, fitted.model)
        if thresholds := fitted.model.learned_thresholds():
            table = thresholds.table(self.datasets[trial.dataset].targets.schema).reset_index()
            if not table.empty:  # two common levels get no threshold
                record.findings[FindingKind.THRESHOLDS] = Finding.of(table)
        self._enter(trial, record, "train")
        for kind, table in tables.items():
            if kind.is_shown and len(table) <= MOST_REPORTED_LEAVES:
                record.findings[str(kind)] = Finding.of(in_brief(table))
        if FindingKind.LEAVES in tables:
            self.leaf_files[name] = finding_file("train", trial.dataset, trial.model, FindingKind.LEAVES)
        if FindingKind.RULES in findings:
            self.rule_files[name] = finding_file("train", trial.dataset, trial.model, FindingKind.RULES)
        return name

    def _write_leaves(self, trial: Trial, model: Model) -> dict[FindingKind, pd.DataFrame]:
        (split,) = trial.splits
        tables = model.leaf_tables | self.datasets[trial.dataset].leaf_tables(model, split.train)
        for kind, table in tables.items():
            self.out.write_csv(finding_file("train", trial.dataset, trial.model, kind), table)
        return tables

    def cross_validate(self, scheduler: str | None = None) -> None:
        with self._compiling():
            trials = plan_evaluation(self.file, self.datasets)
            for name in ("cv.json", *SCORE_FILES, *(name for trial in trials for name in _files(trial))):
                self.out.check(name)
            succession = Succession(self.out, "cv", self.record, self.file)
            with self.out.turn(wait=False) as ours:  # fits go only to the store, and need wait for no one
                if ours:
                    succession.begin()
            keys = {trial: self._fit_keys(trial) for trial in trials}
            unscored = {trial: keys[trial] for trial in trials if self._recall(trial, keys[trial]) is None}
            with warnings.catch_warnings():
                if all(len(each) == each.training_size for each in self.datasets.values()):  # no test file
                    warnings.simplefilter("ignore", UnseenCategoryWarning)  # some fold always lacks a rare one
                failed = self._fit_missing(unscored, scheduler)
            ready = [trial for trial in trials if failed.isdisjoint(keys[trial])]
            with self.out.turn(), Threads(self.jobs) as threads:
                succession.begin()  # again, since another run may have written meanwhile
                scored = threads.map(lambda trial: self._score(trial, keys[trial]), ready)
                self._write_scores(dict(zip(ready, scored, strict=True)))
                succession.finish()

    def _fit_keys(self, trial: Trial) -> list[str]:
        return [fit_key(self.datasets[trial.dataset], trial, split) for split in trial.fits]

    def _fit_missing(self, keys: dict[Trial, list[str]], scheduler: str | None) -> set[str]:
        """Returns the keys of the fits that failed."""
        jobs = {
            key: workers.Job(trial, split)
            for trial, trial_keys in keys.items()
            for key, split in zip(trial_keys, trial.fits, strict=True)
            if self._store.get(key) is None
        }
        if not jobs:
            return set()
        if scheduler:
            finished = workers.run_on_dask(self.datasets, jobs, scheduler)
        else:
            finished = workers.run_locally(self.datasets, jobs, self.jobs)
        failed = set()
        with progress_bar(total=len(jobs), unit="fit") as bar:
            for news in finished:
                if news is None:
                    bar.update(0)  # its clock moves on
                    continue
                key, result = news
                trial = jobs[key].trial
                bar.set_description(f"{trial.dataset}, {trial.model}", refresh=False)
                if isinstance(result, workers.Failure):
                    failed.add(key)
                    self._fail_all_that_need(key, keys, result)
                else:
                    self._store.put_outcome(key, result)
                bar.update(1)
        return failed

    def _fail_all_that_need(self, key: str, keys: dict[Trial, list[str]], failure: workers.Failure) -> None:
        """Models that differ only in name share their fits."""
        for trial, trial_keys in keys.items():
            if key in trial_keys and not trial.is_yardstick:
                self._fail(trial, failure)

    def _fail(self, trial: Trial, failure: workers.Failure) -> None:
        absent = self.record.datasets[trial.dataset].absent
        if trial.model not in absent:  # the other folds would say the same
            absent[trial.model] = f"failed: {failure.message}"
            self.failures.append(failure)
            notify(f"Error: {trial.dataset}, {trial.model}: {failure.message}")

    def _score(self, trial: Trial, keys: list[str]) -> scoring.Scored:
        if recalled := self._recall(trial, keys):
            return scoring.Scored.model_validate_json(recalled)
        dataset = self.datasets[trial.dataset]
        outcomes = [each for key in keys if (each := self._store.get_outcome(key))]
        final = outcomes.pop() if trial.final else None
        scored = scoring.score(dataset, trial, outcomes, final)
        for name in _files(trial):
            self.out.write_csv(name, scoring.predictions(dataset, trial, outcomes))
        document = {"scored": scored.model_dump_json()}
        self._store.put(self._score_key(trial, keys), document, files=_files(trial))
        return scored

    def _recall(self, trial: Trial, keys: list[str]) -> str | None:
        """An earlier run's scoring as JSON, if the predictions that it wrote are still in place."""
        entry = self._store.get(self._score_key(trial, keys))
        return entry.document["scored"] if entry else None

    @staticmethod
    def _score_key(trial: Trial, keys: list[str]) -> str:
        names = [split.name for split in trial.splits]
        return digest(keys, trial.dataset, trial.model, trial.family, names, trial.is_yardstick)

    def _write_scores(self, scored: dict[Trial, scoring.Scored]) -> None:
        by_fold: list[tuple[Any, ...]] = []
        by_target = []
        for trial, each in scored.items():
            dataset = self.record.datasets[trial.dataset]
            source = self.file.spec.data[trial.dataset]
            dataset.testing = splits_in_words(source, self.datasets[trial.dataset], trial.splits)
            each.record.fold_scores = each.fold_scores(dataset.metric)
            each.record.by_target = each.by_target
            if trial.is_yardstick:
                dataset.baseline = each.record
                continue
            self._enter(trial, each.record, "cv")
            by_fold += [(trial.dataset, trial.model, *row, None) for row in each.by_fold]
            if each.by_target:
                names = pd.DataFrame({"dataset": trial.dataset, "model": trial.model}, range(len(each.by_target.rows)))
                by_target.append(pd.concat([names, each.by_target.frame()], axis=1))
        self.out.write_csv("scores.csv", pd.concat([self.record.headline(), score_table(by_fold)]))
        if by_target:
            self.out.write_csv("target_scores.csv", pd.concat(by_target))

    def _enter(self, trial: Trial, record: ModelRecord, command: str) -> None:
        for name, finding in record.findings.items():
            self.out.write_csv(finding_file(command, trial.dataset, trial.model, name), finding.frame())
        record.findings = {name: each for name, each in record.findings.items() if FindingKind(name).is_shown}
        self.record.datasets[trial.dataset].models[trial.model] = record

    def _new_record(self) -> Record:
        spec = self.file.spec
        datasets = {
            name: DatasetRecord(
                summary=("synthetic; " if spec.data[name].generate else "") + dataset.summary(),
                training_data=f"{dataset.training_size:,} {dataset.examples}",
                digest=dataset.digest,
                metric=spec.evaluation.metric or dataset.main_metric,
                unshown=dataset.unshown_metrics(),
                published=spec.data[name].published,
                absent={
                    model: f"left out: {each.skip[name]}" for model, each in spec.models.items() if name in each.skip
                },
            )
            for name, dataset in self.datasets.items()
        }
        for name, point in self.file.grid_points.items():
            datasets[name].family = point.family
            datasets[name].grid = {key: str(value) for key, value in point.chosen.items()}
        return Record(
            spec_name=self.file.path.name,
            spec=spec.model_dump(mode="json"),
            note=spec.note,
            compare_at=spec.evaluation.compare_at,
            versions={**code_versions(), "python": platform.python_version()},
            datasets=datasets,
            reconciled=True,
        )


def _files(trial: Trial) -> list[str]:
    """Of its held-out predictions."""
    return [] if trial.is_yardstick else [predictions_file(trial.dataset, trial.model)]
