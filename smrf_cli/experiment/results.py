"""A results folder, as `train` and `cv` write it and `report` reads it. docs/formats.md describes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from smrf_cli.errors import InputError
from smrf_cli.models.description import Node

FORMAT = 1
SCORE_COLUMNS = ["dataset", "model", "trees", "fold", "metric", "value", "sd"]


class Curve(BaseModel):
    x: list[float]
    y: list[float]
    sd: list[float] = []


class ModelRecord(BaseModel):
    trees: dict[str, Node] = {}  # by title; after cross-validation, those of the first fold
    curves: dict[str, Curve] = {}


class DatasetRecord(BaseModel):
    summary: str
    digest: str
    published: dict[str, list[float]] = {}
    models: dict[str, ModelRecord] = {}


class Record(BaseModel):
    """What `cv.json` or `train.json` holds."""

    format: int = FORMAT
    spec_name: str
    spec: dict[str, Any]
    versions: dict[str, str]
    datasets: dict[str, DatasetRecord]


@dataclass
class Run:
    name: str
    command: str
    record: Record
    scores: pd.DataFrame  # empty after `train`


def read_runs(folder: Path) -> list[Run]:
    """The folder's cross-validation and its training run, whichever it holds."""
    commands = [command for command in ("cv", "train") if (folder / f"{command}.json").is_file()]
    if not commands:
        raise InputError(f"{folder}: there are no results here. Name a folder that `smrf cv` or `smrf train` wrote.")
    return [read_run(folder, command) for command in commands]


class _Header(BaseModel):
    format: int


def read_run(folder: Path, command: str) -> Run:
    path = folder / f"{command}.json"
    try:
        content = path.read_bytes()
        if _Header.model_validate_json(content).format <= FORMAT:
            record = Record.model_validate_json(content)
            path = folder / "scores.csv"
            scores = read_scores(path) if command == "cv" else pd.DataFrame(columns=SCORE_COLUMNS)
            return Run(folder.resolve().name, command, record, scores)
    except (ValueError, KeyError, FileNotFoundError) as error:
        raise InputError(f"{path}: the file is missing or damaged. Run `smrf {command}` again.") from error
    raise InputError(f"{path}: these results come from a newer smrf. Upgrade smrf to open them.")


def read_scores(path: Path) -> pd.DataFrame:
    numbers = {"trees": "Int64", "value": float, "sd": float}
    types = dict.fromkeys(SCORE_COLUMNS, str) | numbers
    return pd.read_csv(path, dtype=types, keep_default_na=False, na_values={name: [""] for name in numbers})[
        SCORE_COLUMNS
    ]
