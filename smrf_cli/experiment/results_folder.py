"""Keeping a results folder's files in step with its records.

The invariant is that a record never lists a result whose files are another's. So a result leaves its record before
its files are replaced, and enters once they are whole. Callers hold the folder's turn.
"""

import csv
import io
import re
from contextlib import suppress

from smrf_cli.errors import InputError
from smrf_cli.experiment.results import Record, read_record
from smrf_cli.files import OutputFolder
from smrf_cli.notices import notify

SCORE_FILES = ("scores.csv", "target_scores.csv")
FINDINGS_FOLDERS = {"cv": "fold_findings", "train": "findings"}
_TRAINING_PLOTS = ("plots/trees/", "plots/findings/")
# The names of one result's files, as made below. A finding's name holds no dot, though a model's may.
_RESULT = "(?P<dataset>[^/]+)/(?P<model>[^/]+)"
_RESULT_FILES = {
    "cv": [rf"predictions/{_RESULT}\.csv", rf"fold_findings/{_RESULT}\.[^./]+\.csv"],
    "train": [rf"models/{_RESULT}\.smrf", rf"findings/{_RESULT}\.[^./]+\.csv"],
}


def predictions_file(dataset: str, model: str) -> str:
    return f"predictions/{dataset}/{model}.csv"


def model_file(dataset: str, model: str) -> str:
    return f"models/{dataset}/{model}.smrf"


def finding_file(command: str, dataset: str, model: str, finding: str) -> str:
    return f"{FINDINGS_FOLDERS[command]}/{dataset}/{model}.{finding}.csv"


def outdated_copy(name: str) -> str:
    """Where a model file goes when it no longer holds. Unlike scores, it cannot be had again from `fits/`."""
    return f"outdated/{name.removeprefix('models/')}"


def stored_record(out: OutputFolder, command: str) -> Record | None:
    """The command's record, if it is ours to rewrite and this release can read it."""
    name = f"{command}.json"
    if name in out.names():
        with suppress(FileNotFoundError, InputError):
            return read_record(out.root / name)
    return None


def store_record(out: OutputFolder, command: str, record: Record) -> None:
    """Write the record, and remove what was made from an earlier one."""
    name = f"{command}.json"
    content = record.model_dump_json().encode()
    if out.holds(name, content):
        return
    if name in out.names():
        _remove_views(out, command)
    out.write(name, content)


def _remove_views(out: OutputFolder, command: str) -> None:
    if "report.html" in out.names() and (out.root / "report.html").exists():
        notify(f"Removed {out.root / 'report.html'}, which showed earlier results. `smrf report` makes a new one.")
    out.remove(["report.html", *out.names("tables/"), *plots_of(out, command)])


def plots_of(out: OutputFolder, command: str) -> list[str]:
    return [name for name in out.names("plots/") if _command_that_drew(name) == command]


def _command_that_drew(plot: str) -> str:
    return "train" if plot.startswith(_TRAINING_PLOTS) else "cv"


def sweep(out: OutputFolder, command: str, record: Record | None) -> list[str]:
    """Clear away the command's files and rows that its record does not list. Returns where model files went."""
    datasets = record.datasets if record else {}
    listed = {(name, model) for name, dataset in datasets.items() for model in dataset.models}
    strays = [name for name in out.names() if (result := _result_of(name, command)) and result not in listed]
    moved = []
    for name in strays:
        if name.startswith("models/") and (out.root / name).is_file():
            out.move(name, outdated_copy(name))
            moved.append(outdated_copy(name))
    out.remove(strays)
    if command == "cv":
        for name in SCORE_FILES:
            _keep_rows(out, name, listed)
    return moved


def _result_of(name: str, command: str) -> tuple[str, str] | None:
    for pattern in _RESULT_FILES[command]:
        if match := re.fullmatch(pattern, name):
            return match["dataset"], match["model"]
    return None


def _keep_rows(out: OutputFolder, name: str, listed: set[tuple[str, str]]) -> None:
    """The first two columns name the data set and the model."""
    path = out.root / name
    if name not in out.names() or not path.is_file():
        return
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        reader = csv.reader(file)
        header = next(reader, [])
        rows = list(reader)
    kept = [row for row in rows if tuple(row[:2]) in listed]
    if len(kept) == len(rows):
        return
    if kept:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([header, *kept])
        out.write(name, text.getvalue())
    else:
        out.remove([name])
