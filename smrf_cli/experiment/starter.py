"""A first spec for a data file."""

import json
import os
import re
from pathlib import Path
from typing import Any

from smrf_cli.data.formats.arff.file import Arff
from smrf_cli.data.formats.graph_formats import is_tu
from smrf_cli.data.formats.opening import read_columns
from smrf_cli.data.formats.text import format_suffix
from smrf_cli.data.names import find_name, select_names
from smrf_cli.data.sheet import Sheet
from smrf_cli.data.typing.identifiers import is_identifier
from smrf_cli.errors import InputError, abridge
from smrf_cli.experiment.sources import load_datasets
from smrf_cli.experiment.spec import Spec
from smrf_cli.experiment.spec_file import SpecFile
from smrf_cli.experiment.spec_text import SpecText

Keys = dict[str, tuple[Any, str]]  # to a value and a comment
MODELS = {
    "graphs": """\
  tree: {kind: smrf_tree}  # one readable concept
  forest: {kind: smrf_forest}  # slower; more accurate where no crisp concept holds""",
    "tables": """\
  baseline: {kind: baseline}  # what any model has to beat
  tree: {kind: pct}  # one readable tree
  forest: {kind: random_forest}
  # auto: {kind: auto_forest}  # slower, and usually the most accurate""",
}


def data_name(data: Path) -> str:
    return re.sub(r"\W+", "_", data.resolve().name.partition(".")[0]).strip("_")[:80] or "data"


def starter_spec(data: Path, spec: Path, targets: list[str]) -> str:
    name = data_name(data)
    keys: Keys = {"path": (os.path.relpath(data, spec.parent), "relative to this file"), **_guess_keys(data, targets)}
    source = {key: value for key, (value, _) in keys.items()}
    if "labels" in keys:  # the file that it names is yet to be made
        holds, summary, size = "graphs", "images, each a graph of its boxes", 10
    else:
        checked = Spec.model_validate({"data": {name: source | {"path": str(data.resolve())}}})
        dataset = load_datasets(SpecFile(checked, SpecText(data)))[name]
        holds, summary, size = dataset.holds, dataset.summary(), len(dataset)
    # JSON is YAML, and quotes whatever a name may hold.
    lines = [
        f"    {key}: {json.dumps(value, ensure_ascii=False)}  # {comment}" for key, (value, comment) in keys.items()
    ]
    return "\n".join(
        [
            *(f"# {''.join(each if each.isprintable() else ' ' for each in part)}" for part in summary.split("; ")),
            "seed: 0",
            "data:",
            f"  {json.dumps(name, ensure_ascii=False)}:",
            *lines,
            "    # ignore: [notes]  # columns to leave out",
            "    # types: {zone: nominal}  # for numbers that stand for categories",
            "    # group: site  # a column whose equal values must stay in one fold",
            "    # test: later.csv  # score on this file, in place of cross-validation",
            "models:",
            MODELS[holds],
            f"evaluation: {{folds: {max(min(10, size), 2)}}}\n",
        ]
    )


def _guess_keys(data: Path, targets: list[str]) -> Keys:
    if format_suffix(data) == ".json":
        return {"labels": ("labels.csv", "MAKE THIS: a CSV with each image's id or file name, and a column `label`")}
    if is_tu(data) or (format_suffix(data) == ".arff" and Arff.holds_bags(data)):
        return {}
    columns = read_columns(data)
    if targets:
        select_names(targets, columns.names, data, "--targets")
        return {"targets": (targets, "the columns to predict; * matches any text")}
    if isinstance(columns, Arff) and (columns.of_kind("hierarchical", "timeseries") or columns.declared_labels(None)):
        return {}
    if isinstance(columns, Sheet) and (found := _graph_columns(columns)):
        return {
            "graph": (found[0], "rows that share this are the objects of one graph"),
            "label": (found[1], "each graph's class"),
        }
    if len(columns.names) < 2:
        raise InputError(f"{data}: there is only the column {abridge(columns.names)}. Check the file's separator.")
    return {
        "targets": (
            [name for name in columns.names if not name.startswith("Unnamed: ")][-1:],
            "A GUESS: list the columns to predict; * matches any text",
        )
    }


def _graph_columns(sheet: Sheet) -> tuple[str, str] | None:
    """A column that names groups of rows, and one of a few classes that is constant within each group."""
    graph, label = (find_name(name, sheet.names) for name in ("graph", "label"))
    if graph and label:
        return graph, label
    graph = graph or sheet.names[0]
    groups = sheet.frame.groupby(graph)
    named = (
        sheet.frame[graph].dtype.kind == "O"
        or is_identifier(graph, sheet.frame[graph])
        or graph.lower() == "graph"
        or label
    )
    if not named or not 10 <= groups.ngroups <= 0.8 * len(sheet):
        return None
    others = [label] if label else sheet.names[1:3] + sheet.names[-1:]
    return next(
        (
            (graph, name)
            for name in others
            if 1 < sheet.frame[name].nunique() <= 10 and groups[name].nunique().max() == 1
        ),
        None,
    )
