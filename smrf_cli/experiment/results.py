"""The record of a run, as `train` and `cv` write it and `report` reads it. docs/formats.md describes it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel

from smrf_cli.errors import InputError, abridge
from smrf_cli.experiment.freshness import Basis, without_outdated
from smrf_cli.models.description import Explanation, Node, Verdict

FORMAT = 1
COMMANDS = ("cv", "train")  # each has a record
SCORE_COLUMNS = ["dataset", "model", "trees", "fold", "metric", "value", "sd"]


class Score(BaseModel):
    trees: int | None
    metric: str
    value: float | None
    sd: float | None


class Curve(BaseModel):
    x: list[float]
    y: list[float]
    sd: list[float] = []


class Finding(BaseModel):
    """A table."""

    columns: list[str]
    rows: list[list[Any]]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        cells = table.to_numpy(object, copy=True)
        cells[pd.isna(cells)] = None
        return cls.model_construct(columns=[str(name) for name in table.columns], rows=cells.tolist())

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows, columns=self.columns)


class Scatter(BaseModel):
    """A sample of a numeric target's held-out predictions."""

    target: str
    observed: list[float]
    predicted: list[float]
    is_date: bool = False  # then they count days from 1970


class Calibration(BaseModel):
    """For each bin of held-out probabilities: their mean, the share that came true, and their number."""

    predicted: list[float]
    observed: list[float]
    counts: list[int]


class ErrorMap(BaseModel):
    """A sample of the held-out rows that have coordinates."""

    places: dict[str, list[float]]  # by coordinate
    splits: list[int]  # that tested each, from 0 as in held-out predictions
    errors: list[float]  # the mean absolute error: of a number in its standard deviations, or of a probability


class Confusion(BaseModel):
    """Held-out examples by their true level (rows) and their predicted one (columns). A label's are 0 and 1."""

    levels: list[str]
    counts: list[list[int]]
    decided: list[list[int]] = []  # the same by the model's thresholds


class ModelRecord(BaseModel):
    family: str  # the model's name in the spec
    grid: dict[str, str] = {}  # what it took from that model's grid
    settings: dict[str, Any]
    scores: list[Score] = []  # the headline figures
    curves: dict[str, Curve] = {}
    # Trees, examples and the findings that are not averaged describe one fit. After cross-validation, it is the first
    # split's, unless this is true.
    fitted_on_all: bool = False
    trees: dict[str, Node] = {}  # by title
    findings: dict[str, Finding] = {}
    verdicts: dict[str, Verdict] = {}  # by title; after cross-validation, the commonest
    final_verdicts: dict[str, Verdict] = {}  # after cross-validation, those of the fit on all training data
    examples: list[Explanation] = []
    examples_are_tested: bool = False  # and not training graphs
    reliance: dict[str, float] = {}  # the leading features' shares of the variance reduction, largest first
    # From held-out predictions, at the model's largest size:
    fold_scores: list[float | None] = []  # by the data set's `metric`
    by_target: Finding | None = None
    scatters: list[Scatter] = []
    calibrations: dict[str, Calibration] = {}  # by target; or all pooled, without a name
    never_predicted: list[str] = []  # the classes that occur and are never the likeliest, the commonest first
    never_found: list[str] | None = None  # those that its thresholds, if it has any, never pick rightly
    error_map: ErrorMap | None = None
    confusions: dict[str, Confusion] = {}  # of a few targets; the finding `confusion` has all

    def score(self, metric: str) -> float | None:
        """At the model's largest size."""
        return next((score.value for score in reversed(self.scores) if score.metric == metric), None)

    @property
    def is_baseline(self) -> bool:
        return self.settings.get("kind") == "baseline"


class DatasetRecord(BaseModel):
    summary: str
    digest: str
    metric: str  # what models are compared by
    unshown: list[str] = []  # metrics that summaries leave out, unless they are published or compared by
    published: dict[str, list[float]] = {}
    models: dict[str, ModelRecord] = {}
    baseline: ModelRecord | None = None  # only for reports, where the spec names none
    training_data: str = ""  # in words, such as "30 rows"
    testing: str = ""  # how the held-out data was chosen, in a sentence
    absent: dict[str, str] = {}  # model to the reason: skipped or failed
    family: str = ""  # its name in the spec, if a grid made it
    grid: dict[str, str] = {}  # what it took from that grid

    @property
    def grid_numbers(self) -> dict[str, float]:
        numbers = {key: pd.to_numeric(value, errors="coerce") for key, value in self.grid.items()}
        return {key: float(number) for key, number in numbers.items() if pd.notna(number)}


class _Header(BaseModel):
    format: int = FORMAT


class Record(_Header):
    """What `cv.json` or `train.json` holds."""

    spec_name: str
    spec: dict[str, Any]
    note: str = ""
    compare_at: int | None = None
    versions: dict[str, str]
    datasets: dict[str, DatasetRecord]
    outdated: dict[str, dict[str, str]] = {}  # data set to model to why a later run took its results out
    reconciled: bool = False  # whether the run took what it outdated out of the other record; 0.1.0 did not

    def headline(self) -> pd.DataFrame:
        rows = [
            (name, model, score.trees, "all", score.metric, score.value, score.sd)
            for name, dataset in self.datasets.items()
            for model, record in dataset.models.items()
            for score in record.scores
        ]
        return score_table(rows)


def score_table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=SCORE_COLUMNS).astype({"trees": "Int64", "value": float, "sd": float})


@dataclass
class Run:
    name: str
    command: str
    record: Record
    folder: Path | None = None  # that it was read from

    def digest(self) -> str:
        return hashlib.sha256(self.record.model_dump_json().encode()).hexdigest()

    def outdated_results(self) -> Iterator[tuple[str, str, str]]:
        """Data set, model and reason."""
        for name, reasons in self.record.outdated.items():
            for model, reason in reasons.items():
                yield name, model, reason

    def outdated_notices(self) -> Iterator[str]:
        """A line for each reason."""
        by_reason: dict[str, list[str]] = {}
        for name, model, reason in self.outdated_results():
            by_reason.setdefault(reason, []).append(f"{model} on {name}")
        for reason, results in by_reason.items():
            yield (
                f"Left out of the folder '{self.name}', since {reason}: the {self.command} results of "
                f"{abridge(results)}. `smrf {self.command}` brings the folder up to date."
            )

    def models_to_show(self) -> Iterator[tuple[str, str, ModelRecord]]:
        """Data set, model and record. A cross-validated grid is shown by its first model only.

        Likewise, the first stands for the data sets of a grid that differ only in numbers.
        """
        shown = set()
        for name, dataset in self.record.datasets.items():
            numbers = dataset.grid_numbers
            series = (dataset.family or name, *(value for key, value in dataset.grid.items() if key not in numbers))
            if series in shown and self.command == "cv":
                continue
            shown.add(series)
            families = set()
            for model, record in dataset.models.items():
                if record.family not in families or self.command == "train":
                    yield name, model, record
                families.add(record.family)


def read_runs(folder: Path) -> list[Run]:
    """The folder's cross-validation and its training run, whichever it holds."""
    paths = [path for command in COMMANDS if (path := folder / f"{command}.json").is_file()]
    if not paths:
        raise InputError(f"{folder}: there are no results here. Name a folder that `smrf cv` or `smrf train` finished.")
    records = {path: read_record(path) for path in paths}
    if len(records) == 2 and not all(record.reconciled for record in records.values()):
        earlier, later = sorted(paths, key=lambda path: (records[path].reconciled, path.stat().st_mtime_ns))
        # Whether a name that the later run lacks was removed, or only left out by `--set`, is not recorded.
        own = Basis.of(records[earlier])
        latest = Basis.of(records[later]).completed_by(own.digests, own.models)
        records[earlier] = without_outdated(records[earlier], latest)
    return [Run(folder.resolve().name, path.stem, record, folder) for path, record in records.items()]


def read_record(path: Path) -> Record:
    content = path.read_bytes()
    try:
        if _Header.model_validate_json(content).format <= FORMAT:
            return Record.model_validate_json(content)
    except ValueError as error:
        raise InputError(f"{path}: the file is damaged. Run `smrf {path.stem}` again.") from error
    raise InputError(f"{path}: these results come from a newer smrf. Upgrade smrf to open them.")
