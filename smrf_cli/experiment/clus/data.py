"""[Data], [Attributes] and [Hierarchical] as a spec's data set and evaluation."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from smrf_cli.data.formats.arff.header import ArffAttribute, parse_header, strip_comment
from smrf_cli.data.formats.text import format_suffix, read_text
from smrf_cli.data.reading.overlap import SharedExamples
from smrf_cli.errors import Doubt, InputError, abridge
from smrf_cli.experiment.clus.paths import Finder
from smrf_cli.experiment.clus.roles import Roles, as_patterns, without
from smrf_cli.experiment.clus.settings_file import Setting, SettingsFile
from smrf_cli.experiment.clus.switches import Switches
from smrf_cli.experiment.sources import load_unwritten
from smrf_cli.experiment.table_dataset import TableDataset

FOLDS = 10  # Clus's default
FILE_KEYS = ("path", "validation", "unlabelled", "test", "fold_file")
OVERLAP = "The files share rows, so training may have seen the tested ones, as it does in Clus."
_DISTANCES = {"DTW": "dtw", "QDM": "qdm", "TSC": "correlation"}
_UNTESTABLE = ("string", "timeseries", "relational")


@dataclass
class DataSection:
    """`keys` are those of the data set, with whole paths."""

    settings: SettingsFile
    switches: Switches
    keys: dict[str, Any] = field(default_factory=dict)
    evaluation: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._finder = Finder(self.settings)
        default = f"{self.settings.path.stem}.arff"
        self.keys["path"] = self._arff(self.settings.take("Data", "File"), default)
        self.attributes = {each.name: each for each in self._read_header(self.keys["path"])}
        self.roles = Roles.of(self.settings, list(self.attributes.values()))

    @property
    def target_kinds(self) -> set[str]:
        return {self.attributes[name].kind for name in self.roles.targets}

    @property
    def is_scored(self) -> bool:
        return self.switches.cross_validates or bool(self.evaluation) or "test" in self.keys

    def is_held_out(self, setting: Setting) -> bool:
        """Whether it names the test set, and that is not the training file anyway."""
        test_set = self.settings.peek("Data", "TestSet")
        if not test_set or test_set.is_number:
            return False
        path = self._finder.find(setting)
        return path == self._finder.find(test_set) and path != self.keys["path"]

    def add_prune_set(self, key: str, setting: Setting) -> None:
        path = self._arff(setting)
        self.keys[key] = [self.keys[key], path] if key in self.keys else path

    def translate(self) -> TableDataset:
        """Complete the keys, and read the data by them."""
        self._add_test_set()
        self._add_unlabelled()
        self._add_targets()
        self._add_features()
        self._add_key()
        dataset = self._settle()
        self._add_folds(dataset)
        self._add_scored_classes(dataset)
        self._remark_on_rows(dataset)
        return dataset

    def _arff(self, setting: Setting, default: str = "") -> Path:
        path = self._finder.find(setting, default)
        if format_suffix(path) != ".arff":
            raise setting.error("smrf knows ARFF by its ending. Rename the file to end in .arff, or .arff.zip.")
        text = self._text(path)
        if re.search(r"(?m)^[ \t]*\{", text) and "sparse_index" not in self.keys:
            from_zero = re.search(r"(?m)^[ \t]*\{\s*0\s", text)
            self.keys["sparse_index"] = 0 if from_zero else 1
            if from_zero:
                self.settings.note(path.name, "its sparse rows have an index 0, so they are read as Weka counts them")
        return path

    def _text(self, path: Path) -> str:
        try:
            return read_text(path, encoding=self.keys.get("encoding", "utf-8"))
        except Doubt as doubt:
            if "encoding" in self.keys:
                raise
            self.keys |= doubt.keys
            self.settings.note(path.name, f"this is not UTF-8, so the data is read as {self.keys['encoding']}")
            return self._text(path)

    def _read_header(self, path: Path) -> list[ArffAttribute]:
        with warnings.catch_warnings(action="ignore"):  # the run gives them
            return parse_header(path, self._text(path).split("\n")).attributes

    def _patterns(self, chosen: list[str]) -> list[str]:
        return as_patterns(chosen, list(self.attributes))

    def _add_test_set(self) -> None:
        setting = self.settings.take("Data", "TestSet")
        if not names_rows(setting):
            return
        if self.switches.cross_validates:
            self.settings.pass_over(setting, "cross-validation takes its place, as in Clus")
        elif not setting.is_number:
            self.keys["test"] = self._arff(setting)
        elif setting.number(0) < 1:
            self.evaluation["test_share"] = setting.number(0)
            self.settings.approximate(setting, "other rows are drawn, and the saved model is trained on all rows")
        else:
            raise setting.error("this leaves nothing to train on. Give a file, or a fraction below 1.")

    def _add_unlabelled(self) -> None:
        if self.switches.semi_supervised and (setting := self.settings.take("SemiSupervised", "UnlabeledData")):
            self.keys["unlabelled"] = self._arff(setting)

    @property
    def _clusters_rows(self) -> bool:
        """Where Clus tests the very columns that it predicts and makes alike, a spec has no targets."""
        roles = self.roles
        if self.switches.learner == "rules":
            return False
        if not roles.targets:
            return bool(roles.clustering)
        overlaps = not set(roles.targets).isdisjoint(roles.descriptive)
        is_flat = self.target_kinds <= {"numeric", "nominal"}
        return overlaps and is_flat and roles.clustering == roles.targets and not self.switches.semi_supervised

    def _add_targets(self) -> None:
        targets = self.roles.targets
        setting = self.settings.peek("Attributes", "Target")
        if texts := [name for name in targets if self.attributes[name].kind in ("string", "relational")]:
            raise setting.error(f"the target '{texts[0]}' is text. Name other columns, or declare its values.")
        if self._clusters_rows:
            self.keys |= {"targets": [], "clustering": self._patterns(self.roles.clustering)}
            self.settings.note(setting, "no target is kept from the tests, so the rows are clustered, as in Clus")
            return
        if not targets:
            raise setting.error("no column is a target. Name some.")
        self.keys["targets"] = self._patterns(targets)
        if "hierarchical" in self.target_kinds:
            self._add_hierarchy(self.attributes[targets[0]])
        if "timeseries" in self.target_kinds:
            given = self.settings.take("TimeSeries", "DistanceMeasure") or self.settings.take("Tree", "TSDistance")
            self.keys["distance"] = given.choice(_DISTANCES, "DTW")
        self._add_clustering()

    def _add_clustering(self) -> None:
        roles = self.roles
        if roles.clustering == roles.targets:
            return
        setting = self.settings.peek("Attributes", "Clustering")
        if not roles.clustering:
            raise setting.error("splits would have nothing to make alike. Name columns, or leave it out.")
        if self.switches.semi_supervised and {*roles.clustering} == {*roles.targets, *roles.descriptive}:
            return  # which `supervision` weighs against each other
        if self.switches.learner == "rules":
            self.settings.pass_over(setting, "rules are fitted to the targets alone")
        else:
            self.keys["clustering"] = self._patterns(roles.clustering)

    def _add_hierarchy(self, attribute: ArffAttribute) -> None:
        form = self.settings.take("Hierarchical", "Type")
        separator = self.settings.take("Hierarchical", "HSeparator")
        hierarchy = {"form": form.choice({"Tree": "tree", "DAG": "dag"}, "Tree")} if form else {}
        has_slashes = any("/" in item for item in attribute.items)
        if hierarchy.get("form") != "dag" and (separator or form or not has_slashes):
            hierarchy["separator"] = separator.text or "."
            if has_slashes and not separator:
                self.settings.note(separator, "as in Clus, a/b is one class, and not b below a. Is / meant?")
        if hierarchy:
            self.keys["hierarchy"] = hierarchy
        empty = self.settings.take("Hierarchical", "EmptySetIndicator")
        if empty.text not in ("", "n", "?"):
            self.keys["missing"] = [{attribute.name: [empty.text]}]

    def _add_features(self) -> None:
        descriptive = self.roles.descriptive
        setting = self.settings.peek("Attributes", "Descriptive")
        untestable = [name for name in descriptive if self.attributes[name].kind in _UNTESTABLE]
        if untestable:
            self.settings.approximate(setting, f"text and series cannot be tested: {abridge(untestable)}")
        features = without(descriptive, untestable)
        if not self._clusters_rows and (both := without(features, without(features, self.roles.targets))):
            self.settings.approximate(setting, f"targets are not tested, though Clus would: {abridge(both)}")
            features = without(features, both)
        if not features:
            raise setting.error("no column is left to test. Name some that are no targets.")
        self.keys["features"] = self._patterns(features)
        if hierarchy := next((name for name in features if self.attributes[name].kind == "hierarchical"), None):
            self._add_hierarchy(self.attributes[hierarchy])
            self.settings.approximate(setting, f"of the hierarchy '{hierarchy}', the top classes are tested")

    def _add_key(self) -> None:
        roles = self.roles
        setting = self.settings.peek("Attributes", "Key")
        testable = [name for name in roles.descriptive if self.attributes[name].kind not in _UNTESTABLE]
        free = without(roles.keys, roles.targets, roles.clustering, testable)
        if free:
            self.keys["key"] = free[0]
        if others := without(roles.keys, free[:1]):
            reason = f"one column without another role names the rows, so predictions do not show {abridge(others)}"
            self.settings.approximate(setting, reason)

    def _settle(self) -> TableDataset:
        """Clus takes files that a spec must say more about."""
        try:
            dataset = self._load()
        except SharedExamples as error:
            self.keys["allow_overlap"] = True
            self.settings.note(OVERLAP.removesuffix("."), str(error).partition(". ")[0].removeprefix("this spec: "))
            return self._settle()
        except InputError as error:
            key = self.keys.pop("key", None)
            if key is None:
                raise
            dataset = self._settle()  # which raises again, unless the key was at fault
            reason = f"predictions do not show '{key}', which does not tell rows apart ({str(error).split('. ')[0]})"
            self.settings.approximate(self.settings.peek("Attributes", "Key"), reason)
            return dataset
        if unnamed := without(dataset.table.left_out, self.keys["features"]):  # taken for ids, inside a range
            self.keys["features"] = self.keys["features"] + unnamed
            return self._settle()
        return dataset

    def _load(self) -> TableDataset:
        with warnings.catch_warnings(action="ignore"):  # the run gives them
            dataset = load_unwritten(self.with_paths(str))
        assert isinstance(dataset, TableDataset)
        return dataset

    def with_paths(self, spell: Callable[[Path], str]) -> dict[str, Any]:
        """The keys, with the files first."""
        files = {key: self.keys[key] for key in FILE_KEYS if key in self.keys}
        spelt = {key: list(map(spell, each)) if isinstance(each, list) else spell(each) for key, each in files.items()}
        return spelt | {key: value for key, value in self.keys.items() if key not in files}

    def _add_folds(self, dataset: TableDataset) -> None:
        setting = self.settings.take("Data", "XVal")
        if not self.switches.cross_validates:
            if setting:
                self.settings.pass_over(setting, "without -xval it has no effect, as in Clus")
            return
        if "fold" in self.switches.given:
            self.settings.approximate("-fold", "all folds run, and scores.csv has each one's scores")
        if setting and setting.word != "loo" and not setting.is_number:
            self.keys["fold_file"] = self._finder.find(setting)
            return
        folds = len(dataset) if setting.word == "loo" else setting.count(FOLDS, least=2)
        if folds > len(dataset):
            self.settings.approximate(setting, f"{len(dataset)} rows make only {len(dataset)} folds, and not {folds}")
        self.evaluation["folds"] = max(min(folds, len(dataset)), 2)

    def _add_scored_classes(self, dataset: TableDataset) -> None:
        hierarchy = dataset.table.targets.schema.hierarchy
        if not hierarchy:
            return
        setting = self.settings.take("Hierarchical", "EvalClasses")
        separator = self.keys.get("hierarchy", {}).get("separator", "/")
        padded = [name for name in hierarchy.names if "0" in name.split(separator)[1:]]
        if padded:
            self.settings.approximate(f"Classes such as {padded[0]}", "Clus drops them; here they are only not scored")
        scored = without(hierarchy.names, padded)
        if setting:
            scored = _classes_listed(self._finder.find(setting), scored, separator)
            if not scored:
                raise setting.error("the file lists no class of the hierarchy. Give one on each line.")
        if others := without(hierarchy.names, scored):
            self.keys.setdefault("hierarchy", {})["leave_out"] = others
        if top_terms := [name for name in dataset.table.unscored if name in scored]:
            self.keys.setdefault("hierarchy", {})["score_top_terms"] = True
            self.settings.note(setting, f"as in Clus, terms that always hold count in the scores: {abridge(top_terms)}")

    def _remark_on_rows(self, dataset: TableDataset) -> None:
        targets = dataset.table.targets
        setting = self.settings.take("Data", "RemoveMissingTarget")
        has_gaps = targets.class_gaps or np.isnan(targets.numbers[targets.informative]).any()
        if setting.is_yes and has_gaps and not targets.schema.series:
            self.settings.approximate(setting, "a row that lacks only some targets still counts for the others")
        if "label" in targets.schema.kinds and not targets.schema.hierarchy and self.is_scored:
            self.keys["ties_predicted"] = True
        if dataset.table.weights is not None:
            self.settings.approximate("Rows' weights", "they are scaled to a mean of 1 before MinimalWeight applies")


def names_rows(setting: Setting) -> bool:
    """Whether TestSet or PruneSet is a file, or a fraction above 0."""
    return bool(setting) and not (setting.is_number and setting.number(0) == 0)


def _classes_listed(path: Path, names: list[str], separator: str) -> list[str]:
    """In a graph of classes, a path stands for its last class."""
    listed = [line for line in map(strip_comment, read_text(path).split("\n")) if line]
    known = set(names)
    return [name for line in listed if (name := line if line in known else line.rpartition(separator)[2]) in known]
