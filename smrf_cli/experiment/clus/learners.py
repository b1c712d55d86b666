"""The learner that the switches choose, and its settings, as a spec's model."""

from dataclasses import dataclass, field
from typing import Any

from smrf_cli.experiment.clus.data import DataSection, names_rows
from smrf_cli.experiment.clus.settings_file import Setting, SettingsFile
from smrf_cli.experiment.clus.switches import Switches
from smrf_cli.experiment.clus.weights import weight_keys
from smrf_cli.experiment.table_dataset import TableDataset
from smrf_cli.models.kinds.rules import MOST_RULES

# Clus's defaults.
MINIMAL_WEIGHT = 2
TUNING_FOLDS = 3
TREES = 100
BEAM_WIDTH = 10
SIZE_PENALTY = 0.1
PERCENTAGE_LABELLED = 5
SUPERVISIONS = [step / 10 for step in range(11)]
F_TEST_LEVELS = [0.001, 0.005, 0.01, 0.05, 0.1, 0.125]  # those that its users tune over
SHRINKAGES = [0, 1, 4, 16]  # in rows; a coarse scale, since each costs three fits
LEAST_ROWS_TO_CHOOSE_BY = 10  # two in each of five folds; with fewer, no split could show its worth
SMALL_SAMPLE_LEVEL = 0.05  # the conventional one

_ENSEMBLES = {"Bagging": "bagging", "RForest": "random_forest", "ExtraTrees": "extra_trees"}
_VOTES = {"ProbabilityDistribution": "probability", "Majority": "majority"}
_RANKINGS = {
    "genie3": "Genie3 is the ranking's variance_reduction, which is on scaled targets and sums to 1",
    "rforest": "RForest is the ranking's permutation, the rise in squared error",
    "symbolic": "Symbolic is not computed",
}
_HIERARCHY_METRICS = {
    "PooledAUPRC": "pooled_auprc",
    "AverageAUPRC": "average_auprc",
    "WeightedAverageAUPRC": "weighted_auprc",
}
_VARIANCE = ("variancereduction", "ssreduction", "ss-reduction")
_BY_VALIDATION = ("reducederrorvsb", "garofalakisvsb", "cartvsb")


@dataclass
class ModelSection:
    settings: SettingsFile
    switches: Switches
    data: DataSection
    keys: dict[str, Any] = field(default_factory=dict)
    _uses_prune_set: bool = False

    @property
    def name(self) -> str:
        return self.switches.learner if self.switches.learner in ("forest", "rules", "beam") else "tree"

    def translate(self) -> None:
        for other in self.switches.learners[1:]:
            self.settings.pass_over(f"-{other}", f"-{self.switches.learner} wins, as in Clus")
        {"tree": self._tree, "forest": self._forest, "rules": self._rules, "beam": self._beam}[self.name]()
        if self.switches.semi_supervised:
            self._add_supervision()
        self.keys |= weight_keys(self.data)
        prune_set = self.settings.take("Data", "PruneSet")
        if self._has_prune_set and not self._uses_prune_set:
            self.settings.pass_over(prune_set, "Clus would only score the model on it")

    def _add_limits(self) -> None:
        weight = self.settings.take("Model", "MinimalWeight").number(MINIMAL_WEIGHT)
        least = self.settings.take("Model", "MinimalNumberExamples").count(0) or weight
        self.keys["min_leaf"] = max(int(least) if least % 1 == 0 else least, 1)  # below 1, ours would be a share
        depth = self.settings.take("Constraints", "MaxDepth") or self.settings.take("Tree", "MaxDepth")
        if depth.is_limit:
            self.keys["max_depth"] = depth.count(0)

    def _add_criterion(self) -> None:
        setting = self.settings.take("Tree", "Heuristic")
        heuristic = setting.word or "default"
        only_classes = {self.data.attributes[name].kind for name in self.data.roles.clustering} == {"nominal"}
        if self.switches.semi_supervised and heuristic in ("default", "gain", "gainratio"):
            if heuristic != "default":
                self.settings.approximate(setting, "with unlabelled rows, tests reduce variance")
        elif heuristic in ("default", "gain", "gainratio"):
            if only_classes:
                self.keys["criterion"] = "entropy"
            if heuristic == "gainratio":
                self.settings.approximate(setting, "tests are chosen by their gain")
            if heuristic != "default" and not only_classes:
                self.settings.approximate(setting, "not all columns are nominal, so tests reduce variance")
        elif heuristic == "reducederror":
            self.settings.approximate(setting, "tests reduce variance")
        elif heuristic.startswith(("rdispersion", "dispersion")):
            raise setting.error("this heuristic is for rules. Give the switch -rules, or leave it out.")
        elif heuristic not in ("default", *_VARIANCE) and (heuristic, self.data.target_kinds) != (
            "sspd",
            {"timeseries"},
        ):
            raise setting.error("smrf has no such measure of a split. Use VarianceReduction or Gain.")

    def _tree(self) -> None:
        self.keys["kind"] = "pct"
        self._add_limits()
        self._add_criterion()
        levels = self._f_test_levels()
        pruning = self.settings.take("Tree", "PruningMethod")
        size = self.settings.take("Constraints", "MaxSize")
        tunes_size = self.switches.learner == "tunesize" or pruning.word in _BY_VALIDATION
        if size.is_limit:
            self._vary("max_leaves", [(nodes + 1) // 2 for nodes in size.counts(least=1)])
        if len(levels) > 1 or levels[0] < 1:
            self._stop_by_f_test(levels)
            if self._is_pruned(pruning) and not size.is_limit:
                self._shrink_in_place_of(pruning, levels)
        elif tunes_size or (self._is_pruned(pruning) and not size.is_limit):
            self._use_prune_set("path")
        else:
            self.keys["f_test"] = 1

    def _shrink_in_place_of(self, pruning: Setting, levels: list[float]) -> None:
        """A tuned level has done pruning's job. A fixed one may overfit. Series cannot be shrunk."""
        if len(levels) > 1 or "timeseries" in self.data.target_kinds:
            self.settings.approximate(pruning, "the F-test alone decides the size; no pruning follows it")
            return
        self.settings.approximate(pruning, "the F-test decides the size, and leaves are shrunk in place of pruning")
        self.keys |= {"grid": {"shrinkage": SHRINKAGES}, "tune": True}
        self._use_prune_set("validation")

    def _f_test_levels(self) -> list[float]:
        setting = self.settings.take("Tree", "FTest")
        levels = list(dict.fromkeys(setting.numbers(most=1))) or [1.0]
        if 0 in levels:
            raise setting.error("no split passes at the level 0. Give a higher one; 1 turns the test off.")
        if self.switches.learner == "tuneftest" and len(levels) == 1:
            self.settings.approximate("-tuneftest", "FTest is no list, so the customary levels are tried")
            return F_TEST_LEVELS
        if levels != [1] and "criterion" in self.keys:
            self.settings.pass_over(setting, "information gain ignores it, as in Clus")
            return [1.0]
        return levels

    def _is_pruned(self, pruning: Setting) -> bool:
        """By default Clus prunes trees of numbers, or of classes, but not of both or of structures."""
        if pruning.word not in ("", "default"):
            return bool(pruning)
        kinds = self.data.target_kinds
        return kinds in ({"numeric"}, {"nominal"}) or (self._has_prune_set and kinds != {"hierarchical"})

    @property
    def _has_prune_set(self) -> bool:
        return names_rows(self.settings.peek("Data", "PruneSet"))

    def _use_prune_set(self, key: str) -> bool:
        """Whether it is a file, which then stands under this key of the data set."""
        setting = self.settings.peek("Data", "PruneSet")
        self._uses_prune_set = True
        if not self._has_prune_set:
            return False
        if setting.is_number or self.switches.cross_validates:
            self.settings.approximate(setting, "inner folds of the training rows take its place")
            return False
        if self.data.is_held_out(setting):  # Clus only prunes by it, whereas the model would be trained on it
            self.settings.approximate(setting, "it is the test set, so inner folds of the training rows take its place")
            return False
        self.data.add_prune_set(key, setting)
        if key == "path":
            self.settings.approximate(setting, "its rows join the training rows, and so the inner folds")
        return True

    def _stop_by_f_test(self, levels: list[float]) -> None:
        if len(levels) == 1:
            self.keys["f_test"] = levels[0]
            return
        if "grid" in self.keys:  # each size is a model of its own, whereas `tune` would choose among them
            self.keys["f_test"] = levels
            self._use_prune_set("path")
            self.settings.approximate(self.settings.peek("Tree", "FTest"), "3 inner folds choose by squared error")
            return
        tuning = self._tuning_metric()
        validates = self._use_prune_set("validation")
        if not validates and (folds := self.settings.take("Model", "ParamTuneNumberFolds")):
            tuning["folds"] = folds.count(TUNING_FOLDS, least=2)
        if validates or tuning not in ({}, {"folds": TUNING_FOLDS}):
            if self.data.target_kinds == {"nominal"}:
                tuning["metric"] = "accuracy"
            self.keys |= {"grid": {"f_test": levels}, "tune": tuning or True}
        else:
            self.keys["f_test"] = levels

    def _tuning_metric(self) -> dict[str, Any]:
        if self.data.target_kinds != {"hierarchical"}:
            return {}
        setting = self.settings.take("Hierarchical", "OptimizeErrorMeasure")
        if setting.word == "averageauroc":
            self.settings.approximate(setting, "the mean area under the precision-recall curves takes its place")
            return {"metric": "average_auprc"}
        return {"metric": setting.choice(_HIERARCHY_METRICS, "PooledAUPRC")}

    def _vary(self, key: str, values: list[int]) -> None:
        distinct = list(dict.fromkeys(values))
        self.keys |= {key: distinct[0]} if len(distinct) == 1 else {"grid": {key: distinct}}

    def _forest(self) -> None:
        kind = self.settings.take("Ensemble", "EnsembleMethod").choice(_ENSEMBLES, "Bagging")
        self.keys["kind"] = kind
        sizes = self.settings.take("Ensemble", "Iterations").counts(least=1) or [TREES]
        self.keys["trees"] = sizes if len(sizes) > 1 else sizes[0]
        if kind != "bagging":
            self.keys["features"] = self._subset()
        if kind == "extra_trees":  # Clus bootstraps the others, whatever this says
            self.keys["bootstrap"] = self.settings.take("Ensemble", "EnsembleBootstrapping").is_yes
        self._add_limits()
        self._add_criterion()
        if vote := self.settings.take("Ensemble", "VotingType"):
            self.keys["vote"] = vote.choice(_VOTES, "ProbabilityDistribution")
        out_of_bag = self.settings.take("Ensemble", "OOBestimate")
        self.keys["oob"] = out_of_bag.is_yes
        if out_of_bag.is_yes and self.keys.get("bootstrap") is False:
            self.settings.pass_over(out_of_bag, "without EnsembleBootstrapping, no row is out of bag")
        self._add_ranking()
        f_test = self.settings.take("Tree", "FTest")
        if any(level < 1 for level in f_test.numbers()):
            self.settings.pass_over(f_test, "a forest's trees are grown without the F-test")

    def _subset(self) -> str | float:
        setting = self.settings.take("Ensemble", "SelectRandomSubspaces")
        if not setting.is_number:
            return setting.choice({"SQRT": "sqrt", "LOG": "log"}, "SQRT")
        size = setting.number(0)
        if size == 0:
            return "sqrt"
        return size if size <= 1 and not setting.text.isdigit() else setting.count(0)

    def _add_ranking(self) -> None:
        setting = self.settings.take("Ensemble", "FeatureRanking")
        methods = [word for word in setting.words() if word not in ("none", "no")]
        self.keys["ranking"] = bool(methods)
        if not methods:
            return
        per_target = self.settings.take("Ensemble", "FeatureRankingPerTarget")
        if self.keys.get("bootstrap") is False:
            self.settings.approximate(setting, "without EnsembleBootstrapping, there is only variance_reduction")
            if per_target.is_yes:
                self.settings.pass_over(per_target, "it needs EnsembleBootstrapping")
            return
        reasons = [_RANKINGS.get(method, f"{method} is not computed") for method in methods]
        self.settings.approximate(setting, "; ".join(reasons))
        if per_target.is_yes:
            self.settings.approximate(per_target, "each target's ranking is by permutation")

    def _rules(self) -> None:
        self.keys["kind"] = "rules"
        self.settings.approximate(
            "-rules", "a few rules and linear terms add up to the prediction; they are not found by covering"
        )
        self._add_limits()
        if self.keys.get("max_depth") == 0:
            raise self.settings.peek("Constraints", "MaxDepth").error("a rule needs a condition. Give 1 or more.")
        for key in ("MaxRulesNb", "OptGDMaxNbWeights"):
            setting = self.settings.take("Rules", key)
            limit = setting.count(0) if setting.is_limit else 0
            if limit > MOST_RULES:
                self.settings.approximate(setting, "that is more than can be read, so `max_rules` keeps its default")
            elif limit:
                self.keys["max_rules"] = min(limit, self.keys.get("max_rules", limit))
        if linear_terms := self.settings.take("Rules", "OptAddLinearTerms"):
            self.keys["linear_terms"] = linear_terms.word.startswith("yes") or linear_terms.is_yes  # or YesSaveMemory

    def _beam(self) -> None:
        self.keys["kind"] = "beam"
        self._add_limits()
        self.keys["width"] = self.settings.take("Beam", "BeamWidth").count(BEAM_WIDTH, least=1)
        penalty = self.settings.take("Beam", "SizePenalty")
        self.keys["alpha"] = penalty.number(SIZE_PENALTY)
        if not penalty:
            self.settings.note(penalty, "by Clus's default, a split must explain a fifth of all the variance")
        sizes = [self.settings.take(section, "MaxSize") for section in ("Beam", "Constraints")]
        if size := next((each for each in sizes if each.is_limit), None):
            self._vary("max_nodes", size.counts(least=1))
        else:
            self.settings.approximate(sizes[0], "the search needs a limit, and takes the default of `max_nodes`")
        similarity = self.settings.take("Beam", "BeamSimilarity")
        if similarity.number(0):
            self.keys["beta"] = similarity.number(0)
            self.settings.approximate(similarity, "trees' distances are on another scale")
        if self.settings.take("Beam", "BeamToForest").is_yes:
            self.keys["predict_with"] = "vote"

    def _add_supervision(self) -> None:
        self.settings.take("SemiSupervised", "SemiSupervisedMethod").choice({"PCT": True}, "PCT")
        weights = self.settings.take("SemiSupervised", "PossibleWeights").numbers(most=1) or SUPERVISIONS
        self.keys["supervision"] = weights if len(weights) > 1 else weights[0]

    def complete(self, dataset: TableDataset) -> None:
        """With what depends on the rows."""
        labelled = dataset.table.targets.informative[: dataset.training_size]
        if self.name == "tree" and "f_test" not in self.keys and "f_test" not in self.keys.get("grid", {}):
            self._choose_size(labelled.sum())
        if self.switches.semi_supervised and labelled.all():
            self._hide_labels()

    def _choose_size(self, rows: int) -> None:
        pruning = self.settings.peek("Tree", "PruningMethod")
        if rows >= LEAST_ROWS_TO_CHOOSE_BY:
            self.settings.approximate(pruning, "cross-validation chooses the tree's size and shrinkage in its place")
        else:
            self.keys["f_test"] = SMALL_SAMPLE_LEVEL
            self.settings.approximate(pruning, f"{rows} rows are too few for inner folds, so an F-test takes its place")

    def _hide_labels(self) -> None:
        """Given no unlabelled rows, Clus makes some."""
        setting = self.settings.take("SemiSupervised", "PercentageLabeled")
        percentage = setting.number(PERCENTAGE_LABELLED, most=100)
        if percentage == 0:
            raise setting.error("no row would keep its targets. Give a number above 0.")
        if percentage < 100:
            self.keys["labelled_rows"] = percentage / 100
            self.settings.note(setting, f"all rows are labelled, so as in Clus only {percentage:g}% keep their targets")
