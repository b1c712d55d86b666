"""From settings to specs. The expected roles and defaults are those that Clus reports when it is run."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml

from smrf_cli.experiment.dataset import Predicted
from smrf_cli.experiment.sources import load_datasets
from smrf_cli.experiment.spec_file import load_spec
from tests.experiment.clus.helpers import arff


def classes_arff(declared, cells):
    rows = "".join(f"{place},{cell}\n" for place, cell in enumerate(cells))
    return f"@relation h\n@attribute x numeric\n@attribute class hierarchical {declared}\n@data\n{rows}"


class Translated:
    def __init__(self, printed):
        self.printed = " ".join(printed.split())
        self.spec = yaml.safe_load(Path("out/spec.yaml").read_text("utf-8"))
        (self.data,) = self.spec["data"].values()
        (self.model,) = self.spec["models"].values()
        (self.dataset,) = load_datasets(load_spec(Path("out/spec.yaml"))).values()  # so the spec is valid
        self.table = self.dataset.table

    def under(self, heading):
        text = self.printed.partition(f"{heading}:")[2]
        return text.partition("Passed over:")[0].partition("Note:")[0]


@pytest.fixture
def translate(smrf, folder):
    """Semicolons stand for line ends."""
    folder("d.arff", arff())
    folder("other.arff", arff(20, seed=1, first_id=100))

    def run(settings, *switches, status=0):
        folder("d.s", settings.replace("; ", "\n"))
        printed = smrf("clus", *switches, "d", "--out", "out", "--spec-only", status=status)
        return printed if status else Translated(printed)

    return run


@pytest.mark.parametrize(
    ("attributes", "targets", "features", "clustered"),
    [
        ("", "k", "abcuv", None),
        ("Disable = 7", "v", "abcu", None),
        ("Disable = 5-7; Target = 6", "v", "abc", None),
        ("Target = 6, 5 - 6; Descriptive = 3,2", "uv", "ab", None),
        ("Target = 5; Clustering = 6; Disable = 6-7", "u", "abcv", "v"),
        ("Target = default; Disable = NONE; Key = Empty", "k", "abcuv", None),
        ("Target = 2; Target = 5", "u", "abcvk", None),
        ("Target = 2-3; Descriptive = 2-3; Clustering = 2-3", "ab", "ab", None),
        ("Target = 5; Descriptive = 2-5", "u", "abcu", None),
        ("Target = None; Clustering = 5-6; Descriptive = 2-3", "uv", "ab", None),
    ],
)
def test_roles(translate, attributes, targets, features, clustered):
    table = translate(f"[Attributes]; {attributes}").table
    assert "".join(table.targets.schema.names) == targets
    assert "".join(table.features.names) == features
    assert (table.clustered and "".join(table.clustered.schema.names)) == clustered
    assert table.keys[0] == "r0"


def test_a_few_rows_get_the_f_test(translate, folder):
    folder("d.arff", arff(6))
    done = translate("")
    assert done.model["f_test"] == 0.05
    assert "6 rows are too few" in done.under("Approximated")


def test_rules_do_without_clustering(translate):
    done = translate("[Attributes]; Target = 5; Clustering = 2-5", "-rules")
    assert done.table.clustered is None
    assert "Clustering = 2-5" in done.under("Passed over")


def test_switches_replace_ranges(translate):
    table = translate("[Attributes]; Target = 7", "-target", "5", "-disable", "6-7").table
    assert (table.targets.schema.names, table.features.names) == (["u"], ["a", "b", "c"])


def test_a_wide_file_gets_ranges_and_keeps_every_column(translate, folder):
    names = ["id", *(f"x{place}" for place in range(300)), "y"]
    values = np.random.default_rng(0).random((60, len(names)))
    values[:, 0] = np.arange(60)
    header = "".join(f"@attribute {name} numeric\n" for name in names)
    folder("d.arff", f"@relation w\n{header}@data\n" + "\n".join(",".join(map(str, row)) for row in values))
    done = translate("[Attributes]; Disable = 10")
    assert len(done.data["features"]) <= 3
    assert done.table.features.names == names[:9] + names[10:-1]


def test_a_key_that_repeats_is_left_out(translate):
    done = translate("[Attributes]; Key = 4")
    assert "key" not in done.data
    assert "c" not in done.table.features.names
    assert "Key = 4" in done.under("Approximated")


def test_old_and_loose_syntax(translate, folder):
    text = "a title\r\n[tree] % é\r\n ftest = {0.1 0.01,}\r\n[Model]\r\nParamTuneNumberFolds =\r\n[Attributes]\r\n"
    text += "ClusteringWeights =\r\n  TargetWeight = 1\r\n  NominalWeight = 1\r\nTarget = 5 % depth\r\n"
    done = translate(text)
    assert (done.model["f_test"], done.data["targets"]) == ([0.1, 0.01], ["u"])


def test_a_comment_in_another_encoding(smrf, folder):
    folder("d.arff", ("% Džeroski\n" + arff()).encode("cp1252"))
    folder("d.s", "[Attributes]\nTarget = 5 % Džeroski".encode("cp1252"))
    assert Translated(smrf("clus", "d.s", "--out", "out", "--spec-only")).data["targets"] == ["u"]


NUMERIC = "[Attributes]; Target = 5-6; "
PCT = {"kind": "pct", "min_leaf": 2}
FOREST = {"trees": 100, "min_leaf": 2, "oob": False, "ranking": False}


@pytest.mark.parametrize(
    ("settings", "switches", "model"),
    [
        ("", "", PCT | {"criterion": "entropy"}),
        ("[Tree]; FTest = 0.01; PruningMethod = None", "", PCT | {"criterion": "entropy", "f_test": 1}),
        ("[Tree]; Heuristic = SSReduction; FTest = 0.01; PruningMethod = None", "", PCT | {"f_test": 0.01}),
        (
            NUMERIC + "[Tree]; FTest = 0.01",
            "",
            PCT | {"f_test": 0.01, "grid": {"shrinkage": [0, 1, 4, 16]}, "tune": True},
        ),
        (NUMERIC + "[Ensemble]; Iterations = 5", "", PCT),
        ("[Attributes]; Target = 6-7", "", PCT | {"f_test": 1}),
        (NUMERIC + "[Model]; MinimalWeight = 0.5", "", PCT | {"min_leaf": 1}),
        (NUMERIC + "[Model]; MinimalWeight = 3; MinimalNumberExamples = 7", "", PCT | {"min_leaf": 7}),
        (NUMERIC + "[Constraints]; MaxDepth = 2; MaxSize = Infinity", "", PCT | {"max_depth": 2}),
        (NUMERIC + "[Constraints]; MaxDepth = -1; MaxSize = 8", "", PCT | {"max_leaves": 4, "f_test": 1}),
        (NUMERIC + "[Constraints]; MaxSize = [3, 7]", "", PCT | {"grid": {"max_leaves": [2, 4]}, "f_test": 1}),
        (NUMERIC + "[Constraints]; MaxSize = 7", "-tunesize", PCT | {"max_leaves": 4}),
        (
            NUMERIC + "[Tree]; FTest = [0.1, 1]; [Model]; ParamTuneNumberFolds = 5",
            "",
            PCT | {"grid": {"f_test": [0.1, 1]}, "tune": {"folds": 5}},
        ),
        (NUMERIC + "Weights = 1", "", PCT | {"scale_targets": False}),
        (NUMERIC + "Weights = [1,1,1,1,1,3,1]", "", PCT | {"scale_targets": False, "target_weights": {"v": 3}}),
        (NUMERIC + "ClusteringWeights = [9,9,9,9,2,1,9]", "", PCT | {"target_weights": {"u": 2}}),
        (NUMERIC, "-forest", FOREST | {"kind": "bagging"}),
        (
            NUMERIC + "[Ensemble]; EnsembleMethod = RForest; Iterations = [5,10]; OOBestimate = on; "
            "FeatureRanking = [Genie3, Symbolic]",
            "-forest",
            FOREST | {"kind": "random_forest", "trees": [5, 10], "features": "sqrt", "oob": True, "ranking": True},
        ),
        (
            NUMERIC + "[Ensemble]; EnsembleMethod = extratrees; SelectRandomSubspaces = 0.5; OOBestimate = Maybe",
            "-forest",
            FOREST | {"kind": "extra_trees", "features": 0.5, "bootstrap": False},
        ),
        (
            NUMERIC + "[Beam]; BeamWidth = 3; MaxSize = 7",
            "-forest -beam",
            {"kind": "beam", "min_leaf": 2, "width": 3, "alpha": 0.1, "max_nodes": 7},
        ),
        (NUMERIC + "[Rules]; MaxRulesNb = 5", "-rules", {"kind": "rules", "min_leaf": 2, "max_rules": 5}),
        (NUMERIC + "[Rules]; MaxRulesNb = 1000", "-rules", {"kind": "rules", "min_leaf": 2}),
        (
            "[SemiSupervised]; PossibleWeights = [0.5]; PercentageLabeled = 25",
            "-ssl",
            PCT | {"supervision": 0.5, "labelled_rows": 0.25},
        ),
    ],
)
def test_models(translate, settings, switches, model):
    assert translate(settings, *switches.split()).model == model


@pytest.mark.parametrize(("written", "tried"), [("1", 1), ("1.0", 4), ("2.0", 2), ("LOG", 2), ("0.3", 2), ("0", 2)])
def test_features_of_a_node(translate, written, tried):
    translate(NUMERIC + f"[Ensemble]; EnsembleMethod = RForest; SelectRandomSubspaces = {written}", "-forest")
    assert load_spec(Path("out/spec.yaml")).spec.models["forest"].subset_size(4) == tried


def test_each_setting_that_the_spec_does_not_follow_is_listed(translate):
    done = translate(
        NUMERIC + "[Tree]; PruningMethod = M5; Novel = 3; [Model]; MinimalWeight = 4; [Data]; XVal = 5; "
        "[Ensemble]; Iterations = 7; [Output]; ShowInfo = Key"
    )
    assert "PruningMethod = M5" in done.under("Approximated")
    for setting in ("Novel = 3", "XVal = 5", "Iterations = 7: no effect without -forest", "ShowInfo = Key"):
        assert setting in done.under("Passed over")
    assert "MinimalWeight" not in done.printed
    assert "#   [Tree] Novel = 3" in Path("out/spec.yaml").read_text()


@pytest.mark.parametrize(
    ("settings", "switches", "message"),
    [
        ("", "-relief", "-relief: smrf has no Relief"),
        ("", "-knn -forest", "no such learner"),
        ("", "-test model", "cannot read Clus's models"),
        ("", "-ssl -rules", "not -rules"),
        ("[Ensemble]; EnsembleMethod = Boosting", "-forest", "d.s, line 2: [Ensemble] EnsembleMethod = Boosting"),
        ("[Ensemble]; ROSAlgorithmType = FixedSubspaces", "-forest", "select targets at random"),
        ("[SemiSupervised]; SemiSupervisedMethod = SelfTraining", "-ssl", "SelfTraining"),
        ("[Tree]; Heuristic = GeneticDistance", "", "no such measure"),
        ("[Tree]; Heuristic = RDispersionMlt", "", "Give the switch -rules"),
        ("[Constraints]; Syntactic = top.tree", "", "from a given top"),
        ("[ILevelC]; NbRandomConstraints = 10", "", "must-link"),
        ("[Attributes]; Targets = 5", "", "Did you mean Target?"),
        ("[Atributes]; Target = 5", "", "Did you mean [Attributes]?"),
        ("[Data]; Target = 5", "", "belongs under [Attributes]"),
        ("[Attributes]; Target = 5-8", "", "columns 1 to 7"),
        ("[Attributes]; Target = depth", "", "like 1-5,7"),
        ("[Attributes]; Target = 1", "", "is text"),
        ("[Attributes]; Target = 2-7", "", "no column is left to test"),
        ("[Attributes]; Weights = [1, 2]", "", "2 weights for 7 columns"),
        ("[Model]; MinimalWeight = few", "", "no number"),
        ("[Tree]; FTest = 3", "", "from 0 to 1"),
        ("[Data]; XVal = 1", "-xval", "from 2 up"),
        ("[Data]; TestSet = 30", "", "fraction below 1"),
        ("[Data]; TestSet = gone.arff", "", "no file 'gone.arff'"),
        ("[Data]; File = /a/1/d.arff; TestSet = /a/2/d.arff", "", "stands for '/a/1/d.arff'"),
        ("[Data]; TestSet = ../fold2/d.arff", "", "stands for 'd.arff'"),
        ("[Attributes]; Target = 5-6; Weights = [1,1,1,1,0,0,1]", "", "no column would count"),
        ("[Data]; File d.arff", "", "line 2: 'File d.arff' is no setting"),
    ],
)
def test_refusals(translate, smrf, settings, switches, message):
    assert message in translate(settings, *switches.split(), status=2)
    assert not Path("out").exists()


@pytest.mark.parametrize("tree", ["", "FTest = [0.1, 0.01]"])
def test_a_test_set_that_also_prunes_is_not_trained_on(translate, tree):
    result = translate(
        f"[Data]; TestSet = other.arff; PruneSet = ./other.arff; [Attributes]; Target = 5; [Tree]; {tree}"
    )
    assert result.dataset.training_size == 40
    assert "it is the test set" in result.under("Approximated")


def test_a_training_file_that_is_tested_and_pruned_by_stays_the_prune_set(translate):
    result = translate(
        "[Data]; TestSet = d.arff; PruneSet = d.arff; [Attributes]; Target = 5; [Tree]; FTest = [0.1, 1]"
    )
    assert result.dataset.validation_size == 40


def test_remarks_hold_no_control_characters(translate):
    assert "Title = a ]0;b" in translate("[Output]; Title = a\x1b]0;b\x07").printed


def test_the_rule_for_tied_labels_is_that_of_clus(translate, folder):
    folder("d.arff", arff().replace("{p,q}", "{0,1}").replace(",p\n", ",0\n").replace(",q\n", ",1\n"))
    dataset = translate("", "-xval").dataset
    rows = dataset.table.targets.classes.nonzero()[0]
    tied = [Predicted(rows, np.full((len(rows), 1), 0.5))]
    assert dataset.assess(tied).metrics["accuracy"] == 1
    assert replace(dataset, ties_predicted=False).assess(tied).metrics["accuracy"] == 0


def test_sections_of_other_learners_refuse_nothing(translate):
    settings = "[Ensemble]; EnsembleMethod = Boosting; [SemiSupervised]; SemiSupervisedMethod = SelfTraining"
    assert translate(f"{settings}; [Constraints]; Syntactic = None").model["kind"] == "pct"


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        (r"C:\Users\me\My Data\Plots.arff", "Plots.arff"),
        ("/home/me/project/data/plots.arff", "data/plots.arff"),
        (r"..\elsewhere\PLOTS.ARFF", "plots.arff"),
        ("plots.arff", "plots.arff.zip"),
        ("plots.arff.zip", "plots.arff"),
        ("plots_5%_l=2.arff % a comment", "plots_5%_l=2.arff"),
    ],
)
def test_paths_from_another_disk(translate, written, stored):
    Path("data").mkdir()
    if stored.endswith(".zip"):
        with zipfile.ZipFile(stored, "w") as archive:
            archive.writestr("plots.arff", arff(13))
    else:
        Path(stored).write_text(arff(13))
    assert len(translate(f"[Data]; File = {written}").dataset) == 13


def test_data_without_settings_runs_on_the_defaults(smrf, folder):
    folder("d.arff", arff())
    assert "Clus's default" in smrf("clus", "d.arff", "--spec-only")
    assert "e.s: there is no such file" in smrf("clus", "e", status=2)


@pytest.mark.parametrize("first", [0, 1])
def test_sparse_rows_count_from_1_unless_they_cannot(translate, folder, first):
    header = "@relation s\n@attribute a numeric\n@attribute b numeric\n@attribute c numeric\n@attribute y numeric\n"
    folder("d.arff", f"{header}@data\n{{{first} 5, {first + 1} 2}}\n{{{first + 1} 3}}\n")
    assert translate("").table.features.dense().tolist() == [[5, 2, 0], [0, 3, 0]]


@pytest.mark.parametrize(
    ("settings", "switches", "training", "validating", "tested", "evaluation"),
    [
        ("TestSet = other.arff", "", 40, 0, 20, None),
        ("TestSet = other.arff; XVal = 4", "-xval", 40, 0, 0, {"folds": 4}),
        ("XVal = LOO", "-xval", 40, 0, 0, {"folds": 40}),
        ("XVal = 100", "-xval", 40, 0, 0, {"folds": 40}),
        ("TestSet = .25", "", 40, 0, 0, {"test_share": 0.25}),
        ("TestSet = d.arff", "", 40, 0, 40, None),
        ("PruneSet = other.arff; [Tree]; FTest = [0.1, 1]", "", 60, 20, 0, None),
        ("PruneSet = other.arff", "", 60, 0, 0, None),
        ("PruneSet = other.arff", "-forest", 40, 0, 0, None),
        ("PruneSet = 0.3; [Tree]; FTest = [0.1, 1]", "", 40, 0, 0, None),
        ("[SemiSupervised]; UnlabeledData = other.arff", "", 40, 0, 0, None),
        ("TestSet = other.arff; [SemiSupervised]; UnlabeledData = other.arff", "-ssl", 60, 0, 20, None),
    ],
)
def test_sets_of_rows(translate, settings, switches, training, validating, tested, evaluation):
    done = translate(f"{NUMERIC}[Data]; {settings}", *switches.split())
    dataset = done.dataset
    assert (dataset.training_size, dataset.validation_size, len(dataset)) == (training, validating, training + tested)
    assert done.spec.get("evaluation") == evaluation
    assert ("note" in done.spec) == ("TestSet = d.arff" in settings or switches == "-ssl")
    assert "labelled_rows" not in done.model


def test_a_file_of_folds(translate, folder):
    folder("folds", "\n".join(" ".join(map(str, range(first, 40, 2))) for first in (0, 1)))
    assert translate("[Data]; XVal = folds", "-xval").dataset.given_folds.tolist() == [0, 1] * 20


@pytest.mark.parametrize(
    ("settings", "declared", "cell", "held"),
    [
        ("Type = TREE; HSeparator = /", "a/b,a/c", "a/b", {"a", "a/b"}),
        ("Type = Tree", "a.b,a.c", "a.b", {"a", "a.b"}),
        ("Type = Tree", "a/b,a/c", "a/b", {"a/b"}),
        ("Type = DAG; HSeparator = /", "root/a,root/b,a/c,b/c", "c", {"a", "b", "c"}),
        ("Type = Tree; HSeparator = /", "a/b,a/c", "a/b/0/0", {"a", "a/b"}),
        ("", "root/a,a/c", "c", {"a", "c"}),
        ("Type = Tree; HSeparator = /; EmptySetIndicator = void", "a/b,a/c", "void", set()),
    ],
)
def test_hierarchies(translate, folder, settings, declared, cell, held):
    folder("d.arff", classes_arff(declared, [cell, declared.rpartition(",")[2]]))
    done = translate(f"[Hierarchical]; {settings}")
    targets = done.table.targets
    assert {name for name, value in zip(targets.schema.names, targets.dense()[0], strict=True) if value == 1} == held
    assert done.model == PCT | {"f_test": 1, "w0": 0.75, "parent_weights": "sum"}


def test_weights_and_scoring_of_classes(translate, folder):
    folder("d.arff", classes_arff("a,a/b,a/c", ["a/b", "a/c"]))
    folder("scored.txt", "a/b\na/c\n")
    done = translate(
        "[Tree]; FTest = [0.1, 1]; [Hierarchical]; Type = Tree; HSeparator = /; WType = ExpMinParentWeight; "
        "WParam = 0.5; EvalClasses = scored.txt; OptimizeErrorMeasure = AverageAUPRC"
    )
    assert done.table.unscored == ["a"]
    assert done.model.items() >= {"w0": 0.5, "parent_weights": "min", "tune": {"metric": "average_auprc"}}.items()


def test_top_terms_are_scored_as_in_clus(translate, folder):
    folder("d.arff", classes_arff("root/GO0003674,GO0003674/GO1,GO0003674/GO2", ["GO1", "GO2"]))
    assert translate("[Hierarchical]; Type = DAG").table.unscored == []
    folder("scored.txt", "GO1\nGO2\n")
    assert translate("[Hierarchical]; Type = DAG; EvalClasses = scored.txt").table.unscored == ["GO0003674"]


def test_classes_that_clus_drops_are_not_scored(translate, folder):
    folder("d.arff", classes_arff("1/0,1/1,1/10", ["1/0", "1/1"]))
    assert translate("[Hierarchical]; Type = Tree; HSeparator = /").table.unscored == ["1/0"]


def test_a_hierarchy_among_the_features(translate, folder):
    folder("d.arff", classes_arff("a.b,d.c", ["a.b", "d.c"]))
    assert translate("[Attributes]; Target = 1").table.features.names == ["class a", "class d"]


def test_series(translate, folder):
    folder("d.arff", "@relation t\n@attribute x numeric\n@attribute s timeseries\n@data\n1,[1,2,4]\n2,[3,1,2]\n")
    assert translate("[Tree]; Heuristic = SSPD; [TimeSeries]; DistanceMeasure = TSC").data["distance"] == "correlation"
