"""A first spec for a data file, with the keys that settle each doubt about it."""

import json
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.formats.sdf import is_sdf
from smrf_cli.data.formats.sheet import Sheet
from smrf_cli.data.formats.text import format_suffix, require_file
from smrf_cli.data.options import FileOptions
from smrf_cli.errors import Doubt, InputError, abridge, merge_keys
from smrf_cli.experiment import blocking, graph_guessing, guessing, species
from smrf_cli.experiment.dataset import Dataset
from smrf_cli.experiment.giveaways import find_giveaways
from smrf_cli.experiment.graph_dataset import GraphDataset
from smrf_cli.experiment.sources import load_unwritten
from smrf_cli.experiment.spec import can_name_file
from smrf_cli.experiment.spec_text import comment, relative_path
from smrf_cli.experiment.table_dataset import TableDataset
from smrf_cli.models.registry import learns_from, settings_type

GRAPH_MODELS = {
    "baseline": "  baseline: {kind: baseline}  # what any model has to beat",
    "smrf_tree": "  tree: {kind: smrf_tree}  # one readable concept",
    "rules": "  rules: {kind: rules}  # at most 20 patterns whose effects add up",
    "smrf_forest": "  forest: {kind: smrf_forest}  # the most accurate, where no crisp concept holds",
}
TABLE_MODELS = """\
  baseline: {kind: baseline}  # what any model has to beat
  tree: {kind: pct}  # one readable tree
  rules: {kind: rules}  # at most 20 lines that add up; often as accurate as a forest
  forest: {kind: random_forest}
  auto: {kind: auto_forest}  # boosting and forests, blended: the most accurate at any size, and the slowest"""
COMMENTS = {
    "path": "relative to this file",
    "targets": "the columns to predict; * matches any text, and a:b is a range",
    "target_file": "its columns are predicted; `targets` picks some",
    "join": "more columns",
    "graph": "rows that share this are the objects of one graph",
    "smiles": "each row is a molecule; its other columns are no features",
    "edges": "links between the objects",
    "object": "names the objects of a graph",
    "time": "makes each object a track",
    "label": "each graph's class",
    "labels": "MAKE THIS: a CSV with each image's id or file name, and a column `label`",
    "key": "names the rows, and stands first in predictions",
    "group": "equal values stay in one fold",
    "order": "CHECK: folds test only on later examples than they train on; it is no feature",
    "coordinates": "CHECK: folds are blocks in space, and `predict` can draw maps; they are no features",
    "transform": "CHECK: the targets look like species; this compares sites by their shares of each",
    "missing": "CHECK: these values count as missing",
}
OFFERS = {
    "ignore": "[notes]  # columns to leave out",
    "types": "{zone: nominal}  # for numbers that stand for categories",
    "group": "site  # a column whose equal values must stay in one fold",
    "test": "later.csv  # score on this file, in place of cross-validation",
}
SPECIES_OFFERS = {"ignore": "[richness]  # leave out any column that was worked out from the species"}
MOST_FOLDS = 10


def data_name(data: Path) -> str:
    name = re.sub(r"\W+", "_", data.resolve().name.partition(".")[0]).strip("_")[:80] or "data"
    return name if can_name_file(name) else f"{name}_data"


@dataclass
class Starter:
    data: Path
    targets: list[str]
    target_file: Path | None
    joined: list[Path]
    keys: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what was in doubt, and what is still wrong
    offered: dict[str, Any] = field(default_factory=dict)  # keys that suit the data, but are left to the user
    _warnings: list[warnings.WarningMessage] = field(default_factory=list)
    _sheet: Sheet | None = None
    _edges: Path | None = None

    def spec_text(self, spec: Path) -> str:
        for path in filter(None, [self.target_file, *self.joined]):
            if not path.is_dir():
                require_file(path)
        self.keys = {"targets": self.targets} if self.targets else {}
        dataset = self._settle()
        for warning in self._warnings:
            warnings.warn(warning.message, stacklevel=2)
        keys = self._files(spec.parent) | self.keys
        holds_graphs = dataset.holds == "graphs" if dataset else self._names_graphs(keys)
        summary = dataset.summary().split("; ") if dataset else []
        models = _graph_models(dataset) if holds_graphs else TABLE_MODELS
        offers = OFFERS
        if dataset and "transform" in keys:
            models = species.suited_models(models, len(dataset))
            offers = OFFERS | SPECIES_OFFERS
        offers = offers | {
            key: f"{_yaml(value)}  # {COMMENTS[key].removeprefix('CHECK: ')}" for key, value in self.offered.items()
        }
        count = blocking.possible_folds(dataset, MOST_FOLDS) if dataset else MOST_FOLDS
        if dataset and dataset.needs_each_class and "group" in keys:
            count = min(count, _fewest_groups(dataset))
        return "\n".join(
            [
                *map(comment, summary),
                *map(comment, self.notes),
                "seed: 0",
                "data:",
                f"  {_yaml(data_name(self.data))}:",
                *(f"    {key}: {_yaml(value)}  # {self._explain(key)}" for key, value in keys.items()),
                *(f"    # {key}: {offer}" for key, offer in offers.items() if key not in keys),
                "models:",
                models,
                f"evaluation: {{folds: {max(min(MOST_FOLDS, count), 2)}}}\n",
            ]
        )

    def _names_graphs(self, keys: dict[str, Any]) -> bool:
        names_targets = "targets" in keys or "target_file" in keys
        return is_sdf(self.data) or "smiles" in keys or "graph" in keys or not names_targets

    def _explain(self, key: str) -> str:
        if key == "targets" and not self.targets:
            guess = f"A GUESS: list {COMMENTS[key]}"
            return guess if self._names_graphs(self.keys) else f"{guess}; [] clusters the rows"
        return COMMENTS.get(key, "CHECK: a guess that settles a doubt above")

    def _files(self, start: Path | None) -> dict[str, Any]:
        files: dict[str, Any] = {"path": relative_path(self.data, start)}
        if self._edges:
            files["edges"] = relative_path(self._edges, start)
        if self.joined:
            files["join"] = [relative_path(path, start) for path in self.joined]
        if self.target_file:
            files["target_file"] = relative_path(self.target_file, start)
        return files

    def _settle(self) -> Dataset | None:
        """Read the data until it raises no new doubt. A fault that no key settles is noted, once the file opens."""
        roles = None
        while True:
            try:
                if roles is None:
                    roles = self._guess_roles()
                    self.keys |= roles
                if "labels" in self.keys:  # the file that it names is yet to be made
                    return None
                dataset = self._load()
                if self._adopt(guessing.further_keys(dataset, self._sheet)):
                    continue
                if isinstance(dataset, TableDataset) and self._know_species(dataset, "targets" in roles):
                    continue
                if isinstance(dataset, TableDataset) and self._know_giveaways(dataset):
                    continue
                if isinstance(dataset, TableDataset) and species.has_blanks_for_absences(dataset.table.targets):
                    self.notes.append(species.BLANKS)
                dataset = self._blocked(dataset)
                if isinstance(dataset, GraphDataset) and (shared := dataset.shared_columns()):
                    self.notes.append(
                        f"CHECK: the models see these too, though each has one value a graph: {abridge(shared)}. If "
                        "they are outcomes, or were worked out from one, list them under `targets` or `ignore`."
                    )
                return dataset
            except InputError as error:
                settled = isinstance(error, Doubt) and self._adopt(error.keys)
                if not settled and roles is None:
                    raise
                self.notes += [f"{'CHECK' if settled else 'TO MEND'}: {line}" for line in str(error).splitlines()]
                if not settled:
                    return None

    def _blocked(self, dataset: Dataset) -> Dataset:
        """With the first of `coordinates` and `order` that gives enough folds. Both at once would test few rows."""
        if isinstance(dataset, TableDataset):
            suited = self.offered = blocking.keys_for_table(dataset.table.features, self._sheet)
        else:
            suited = blocking.keys_for_graphs(self._sheet) if self._sheet else {}
        plain_warnings = self._warnings
        for key, value in suited.items():
            with suppress(InputError):
                blocked = self._load({key: value})
                if blocking.is_workable(blocked, MOST_FOLDS):
                    self.keys[key] = value
                    return blocked
        self._warnings = plain_warnings
        return dataset

    def _know_species(self, dataset: TableDataset, targets_are_guessed: bool) -> bool:
        """Whether that changed any key."""
        targets = dataset.table.targets
        if species.are_species(targets):
            if (summaries := species.summary_columns(targets)) and self._adopt({"ignore": summaries}):
                self.notes.append(f"CHECK: left out as worked out from the species: {abridge(summaries)}.")
                return True
            return self._adopt({"transform": "hellinger"})
        if not (targets_are_guessed and self._sheet):
            return False
        before = self.keys
        self.keys = before | species.guess_species(dataset.table, self._sheet)
        return self.keys != before

    def _know_giveaways(self, dataset: TableDataset) -> bool:
        """Whether that changed any key."""
        features = dataset.table.features
        summaries, exact = find_giveaways(features, dataset.targets)
        if 0 < len(summaries) < len(features.names) and self._adopt({"ignore": summaries}):
            self.notes.append(f"CHECK: left out as summing up the labels, which they give away: {abridge(summaries)}.")
            return True
        if exact:
            self.notes.append(
                f"CHECK: these features follow exactly from the targets: {abridge(exact)}. If they were worked out "
                "from them, the scores will mean nothing: list them under `ignore`."
            )
        return False

    def _adopt(self, keys: dict[str, Any]) -> bool:
        """Whether any was new. A key that is set stays, so that two doubts cannot undo each other."""
        open_keys = {key: each for key, each in keys.items() if key not in self.keys or isinstance(each, list | dict)}
        if "footer_rows" in keys:
            open_keys["footer_rows"] = max(keys["footer_rows"], self.keys.get("footer_rows", 0))
        before, self.keys = self.keys, merge_keys(self.keys, open_keys)
        return self.keys != before

    def _guess_roles(self) -> dict[str, Any]:
        options = FileOptions.model_validate({key: self.keys[key] for key in self.keys.keys() - {"targets"}})
        if format_suffix(self.data) == ".json":
            require_file(self.data)
            return {"labels": "labels.csv"}
        if guessing.declares_graphs(self.data, options):
            return {}
        self._sheet = sheet = open_sheet(self.data, options)
        targets = [] if self.target_file or self.joined else sheet.select(self.targets, "--targets")
        if not self.joined and (found := self._graph_roles(sheet, targets, options)) is not None:
            return found
        return {} if self.target_file or self.targets else guessing.table_roles(sheet)

    def _graph_roles(self, sheet: Sheet, targets: list[str], options: FileOptions) -> dict[str, Any] | None:
        """None for a table. A file of edges stands for the file of their objects."""
        if not (targets or self.target_file) and (objects := graph_guessing.objects_beside(self.data, sheet, options)):
            self.notes.append(f"{self.data.name} holds the edges of the graphs in {objects.name}.")
            self._edges = self.data
            self.data = objects
            self._sheet = sheet = open_sheet(objects, options)
        found = guessing.graph_roles(sheet, targets, bool(self.target_file))
        if "graph" in found and not self._edges:
            self._edges = graph_guessing.edges_beside(self.data, sheet, found, options)
        return found if found or is_sdf(self.data) else None

    def _load(self, tried: dict[str, Any] | None = None) -> Dataset:
        """Only the last reading's warnings are kept, since the keys may have settled the others."""
        with warnings.catch_warnings(record=True) as self._warnings:
            return load_unwritten(self._files(None) | self.keys | (tried or {}))


def _graph_models(dataset: Dataset | None) -> str:
    """Those that can learn from it."""
    has_classes = dataset is None or dataset.needs_each_class
    kinds = (kind for kind in GRAPH_MODELS if learns_from(kind, "graphs"))
    return "\n".join(GRAPH_MODELS[kind] for kind in kinds if has_classes or not settings_type(kind).needs_classes)


def _fewest_groups(dataset: Dataset) -> int:
    """That have any one class. With more folds than that, some would lack the class, and have no AUC."""
    return int(pd.Series(dataset.groups).groupby(dataset.strata()).nunique().min())


def _yaml(value: Any) -> str:
    """JSON is YAML, and quotes whatever a name may hold."""
    return json.dumps(value, ensure_ascii=False)
