"""A data set with all that is known of it, from a cross-validation and a training run."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from smrf_cli.evaluation.metrics import DIRECTIONS
from smrf_cli.experiment.results import DatasetRecord, ModelRecord, Run
from smrf_cli.experiment.results_folder import FINDINGS_FOLDERS
from smrf_cli.models.description import FindingKind
from smrf_cli.models.registry import READABLE_KINDS
from smrf_cli.report.figure import file_stem
from smrf_cli.report.items import Filed, Group, Item, Remark
from smrf_cli.report.palette import YARDSTICK, Palette

# These bound a study's page, and the time that it takes.
MOST_OPEN = 3  # data sets; beyond, all but the first are folded, and only the best model gets the slower pictures
MOST_PICTURED = 10
MOST_ROWS = 5000  # of tables of targets, shared among the data sets
LEAST_ROWS = 50  # that a data set may have all the same


@dataclass
class Fit:
    """A model, as one run describes it."""

    command: str
    dataset: str
    model: str
    record: ModelRecord
    color: str

    @property
    def is_readable(self) -> bool:
        return self.record.settings["kind"] in READABLE_KINDS

    @property
    def fitted_on_all(self) -> bool:
        return self.command == "train" or self.record.fitted_on_all

    @property
    def leading_features(self) -> list[str]:
        """Those that it relies on, or else those of its ranking."""
        if self.record.reliance or not (ranking := self.record.findings.get(FindingKind.RANKING)):
            return list(self.record.reliance)
        return [name for name, importance, *_ in ranking.rows if importance and importance > 0]

    def finding_stem(self, name: str) -> str:
        return file_stem(FINDINGS_FOLDERS[self.command], self.dataset, f"{self.model}.{name}")


def fits_of(runs: Sequence[Run]) -> Iterator[tuple[Run, Fit]]:
    palette = Palette(runs)
    for run in runs:
        for name, model, record in run.models_to_show():
            yield run, Fit(run.command, name, model, record, palette.color(model))


@dataclass
class Subject:
    name: str
    record: DatasetRecord
    palette: Palette
    tested: DatasetRecord | None = None  # its record in the cross-validation
    interval: float | None = None  # the level at which that tested intervals
    fits: list[Fit] = field(default_factory=list)
    is_pictured: bool = True
    is_one_of_few: bool = True
    most_rows: int = MOST_ROWS  # in a table of targets

    @cached_property
    def finals(self) -> dict[str, Fit]:
        """Each model's trained fit, or else what its cross-validation kept. Baselines have learned nothing."""
        ordered = sorted(self.fits, key=lambda fit: fit.command == "train")
        return {fit.model: fit for fit in ordered if not fit.record.is_baseline}

    @cached_property
    def contenders(self) -> dict[str, ModelRecord]:
        """The cross-validated models but for baselines, the best first. Those without a score come last."""
        metric = self.record.metric

        def demerit(record: ModelRecord) -> float:
            score = record.score(metric)
            return float("inf") if score is None else -DIRECTIONS[metric] * score

        models = self.tested.models if self.tested else {}
        ranked = sorted(models.items(), key=lambda pair: demerit(pair[1]))
        return {model: record for model, record in ranked if not record.is_baseline}

    def pictures(self, model: str) -> bool:
        """Whether the model gets the pictures that a study cannot afford for all."""
        return self.is_pictured and (self.is_one_of_few or model in self.ranked_finals[:1])

    @cached_property
    def ranked_finals(self) -> list[str]:
        """The best first. Without scores, forests come before readable models, which they mostly beat."""
        untested = sorted(self.finals, key=lambda model: self.finals[model].is_readable)
        return list(dict.fromkeys(model for model in [*self.contenders, *untested] if model in self.finals))

    @cached_property
    def baseline(self) -> dict[str, ModelRecord]:
        """By its name. It is empty in results of release 0.1.0 whose spec had none."""
        if not self.tested:
            return {}
        for model, record in self.tested.models.items():
            if record.is_baseline:
                return {model: record}
        name = YARDSTICK if "baseline" in self.tested.models else "baseline"
        return {name: self.tested.baseline} if self.tested.baseline else {}


def subjects_of(runs: Sequence[Run]) -> list[Subject]:
    palette = Palette(runs)
    subjects: dict[tuple[Path | None, str], Subject] = {}
    for run in sorted(runs, key=lambda run: run.command != "cv"):
        for name, dataset in run.record.datasets.items():
            subject = subjects.setdefault((run.folder, name), Subject(name, dataset, palette))
            if run.command == "cv":
                subject.tested = dataset
                subject.interval = run.record.spec.get("evaluation", {}).get("interval")
    for run, fit in fits_of(runs):
        subjects[run.folder, fit.dataset].fits.append(fit)
    shown = [subject for subject in subjects.values() if subject.fits]
    for subject in subjects.values():
        subject.is_pictured = any(subject is each for each in shown[:MOST_PICTURED])
        subject.is_one_of_few = len(subjects) <= MOST_OPEN
        subject.most_rows = max(MOST_ROWS // max(len(shown), 1), LEAST_ROWS)
    return list(subjects.values())


def by_subject(subjects: Sequence[Subject], answer: Callable[[Subject], Iterable[Item]]) -> Iterator[Item]:
    """Each data set's answer, under its name where there are several."""
    answers = [(subject, list(answer(subject))) for subject in subjects if subject.fits]
    shown = 0
    for subject, items in answers:
        if len(subjects) == 1 or all(isinstance(item, Filed) for item in items):
            yield from items
        else:
            yield Group(subject.name, items, is_open=subject.is_one_of_few or not shown)
            shown += 1
    if shown > MOST_PICTURED:
        yield Remark(f"To keep this page small, only the first {MOST_PICTURED} data sets have every picture.")
