"""Graphs take the targets of tables, and are scored as tables are."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, read_graphs, read_table
from smrf_cli.experiment.dataset import Predicted
from smrf_cli.experiment.sources import load_unwritten

COUNT = 12


@pytest.fixture
def files(folder):
    """The same targets in a table, and on the shuffled objects of graphs."""
    random = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "scene": [f"s{each}" for each in range(COUNT)],
            "a": random.random(COUNT).round(2),
            "b": [None, *random.random(COUNT - 1).round(2)],
            "t1": [0, 1] * 6,
            "t2": [0, 0, 1] * 4,
            "sort": ["oak", "elm", "ash"] * 4,
            "patchy": ["oak", "elm", None] * 4,
            "path": ["x/y", "x/z@v", "v"] * 4,
            "site": list("pq") * 6,
            "w": range(1, COUNT + 1),
        }
    )
    rows.assign(size=random.random(COUNT)).to_csv("table.csv", index=False)
    objects = pd.concat([rows, rows.iloc[::-1]]).assign(size=random.random(2 * COUNT))
    objects.to_csv("objects.csv", index=False)
    objects[["scene", "size"]].to_csv("bare.csv", index=False)
    rows.iloc[::-1].to_csv("truth.csv", index=False)
    return objects


def graphs(path="objects.csv", **keys):
    return load_unwritten({"path": path, "graph": "scene", **keys})


@pytest.mark.parametrize(
    "keys",
    [
        {"targets": "a"},
        {"targets": "a:b", "transform": "log1p"},
        {"targets": "t?"},
        {"targets": ["b", "sort", "t1"]},
        {"targets": "patchy"},
        {"hierarchy": {"column": "path"}},
        {"series": ["a", "w"], "distance": "euclidean"},
    ],
)
@pytest.mark.parametrize("where", [{}, {"path": "bare.csv", "target_file": "truth.csv"}])
def test_targets_and_scores_are_those_of_a_table(files, keys, where):
    table = load_unwritten({"path": "table.csv", "key": "scene", **keys})
    own = graphs(**keys, **where)
    assert own.data.classes is None
    assert own.targets.schema.names == table.targets.schema.names
    np.testing.assert_array_equal(own.targets.dense(), table.targets.dense())
    assert not {*own.targets.schema.names} & {*own.data.graphs.objects}
    assert "path" not in own.data.graphs.objects or "hierarchy" not in keys

    predicted = Predicted(np.arange(COUNT), np.random.default_rng(1).random(table.targets.dense().shape))
    assert own.main_metric == table.main_metric
    np.testing.assert_equal(own.assess([predicted]).metrics, table.assess([predicted]).metrics)
    written = own.predictions(predicted, np.zeros(COUNT))
    assert list(written)[:2] == ["fold", "graph"]
    pd.testing.assert_frame_equal(written.iloc[:, 2:], table.predictions(predicted, np.zeros(COUNT)).iloc[:, 3:])


@pytest.mark.parametrize("name", ["sort", "t1"])
def test_one_class_each_is_a_label(files, name):
    as_target = graphs(targets=name)
    assert as_target.main_metric == "auc"
    assert as_target.digest == graphs(label=name).digest
    assert as_target.data.classes.tolist() == sorted(set(files[name]))


@pytest.mark.parametrize("where", [{}, {"path": "bare.csv", "labels": "truth.csv"}])
def test_groups_folds_and_weights(files, where):
    own = graphs(targets="a", group="site", fold="t1", weight="w", **where)
    assert own.groups.tolist() == list("pq") * 6
    assert own.given_folds.tolist() == ["0", "1"] * 6
    assert own.data.weights.tolist() == list(range(1, COUNT + 1))
    assert not {"site", "t1", "w"} & {*own.data.graphs.objects}
    assert own.training_data(np.arange(3)).weights.tolist() == [0.5, 1, 1.5]


def test_a_target_may_stand_on_any_row_but_must_agree(folder):
    folder("a.csv", "graph,size,y\ng,1,NA\ng,2,1.50\ng,3,1.5\nh,1,\nh,4,\ni,2,3\n")
    np.testing.assert_array_equal(read_graphs("a.csv", targets="y")[1], [1.5, np.nan, 3])
    folder("a.csv", "graph,size,y\ng,1,1\nh,2,2\ng,3,1.5\n")
    with pytest.raises(InputError, match=r"line 4, column 'y': graph 'g' has two values, '1.5' here and '1' on line 2"):
        read_graphs("a.csv", targets="y")


def test_lists_of_classes_in_parquet(files):
    files.assign(path=files.path.str.split("@")).to_parquet("objects.parquet")
    _, own = read_graphs("objects.parquet", graph="scene", targets="path")
    np.testing.assert_array_equal(own.dense(), read_table("table.csv", hierarchy={"column": "path"})[1].dense())


def test_a_test_file(files):
    files.assign(size=files["size"] + 1, a=files.a + 1).to_csv("test.csv", index=False)
    own = graphs(targets="a", test="test.csv")
    np.testing.assert_allclose(own.targets.numbers[own.training_size :], own.targets.numbers[:COUNT] + 1)
    files.iloc[::-1].to_csv("test.csv", index=False)
    with pytest.raises(InputError, match="this example is also in"):
        graphs(targets="a", test="test.csv")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("targets: a", "smrf_tree needs one class for each graph.*smrf_forest or rules"),
        ("targets: a, label: sort", "`label` or targets, not both"),
        ("targets: a, positive: oak", "`positive` needs one of two labels"),
        ("targets: a, features: size", "this key is for tables"),
        ("label: t1, key: scene", "`graph` names these graphs"),
        ("label: t1, transform: log1p", "for numeric targets"),
    ],
)
def test_refusals(files, smrf, keys, message):
    data = f"{{path: objects.csv, graph: scene, {keys}}}"
    Path("spec.yaml").write_text(f"data: {{d: {data}}}\nmodels: {{m: {{kind: smrf_tree}}}}\nevaluation: {{folds: 2}}")
    assert re.search(message, smrf("cv", "spec.yaml", status=2))
