import copy
import re

import numpy as np
import pandas as pd
import pytest

from smrf_cli import PatternTransformer, SMRFForestClassifier, SMRFForestRegressor, load_model, save_model
from smrf_cli.data.containers.graphs import Graphs
from smrf_cli.errors import InputError

SMALL = {"n_estimators": 5, "rules": 10, "random_state": 0}


def linked(*edges):
    return pd.DataFrame({"kind": ["oak", "pine"]}), pd.DataFrame(edges, columns=["source", "target", "flow"])


def stands(count=20):
    random = np.random.default_rng(0)
    return [pd.DataFrame({"kind": random.choice(["oak", "pine"], 5), "mass": random.random(5)}) for _ in range(count)]


def test_a_range_is_named_with_all_the_digits_that_it_needs():
    graphs = [graph[["mass"]] / 1000 + 1234.567 for graph in stands()]
    table = PatternTransformer(rules=0).fit_transform(graphs)
    (name,) = table.filter(regex="mass up to")
    cut = float(re.search(r"[\d.]+", name)[0])
    assert table[name].tolist() == [(graph.mass <= cut).sum() for graph in graphs]


@pytest.mark.parametrize(("directed", "links", "flows"), [(False, [2, 1], [11.5, 2.5]), (True, [2, 2], [11.5, 5])])
def test_loops_and_directions_count_as_links(directed, links, flows):
    graphs = [linked((0, 1, 1.5), (0, 0, 10)), linked((0, 1, 2.5), (1, 0, 2.5))]
    table = PatternTransformer(rules=0, directed=directed).fit_transform(graphs)
    assert table["count of links"].tolist() == links
    assert table["total link's flow"].tolist() == flows
    assert table["count of rings"].tolist() == [0, 0]


def test_graphs_without_objects_get_the_mean():
    graphs = [graph[:0] for graph in stands(4)]
    assert SMRFForestRegressor(**SMALL).fit(graphs, [1, 2, 3, 4]).predict(graphs) == pytest.approx(2.5, abs=0.5)


def test_the_transformer_keeps_an_index_and_names_a_bad_parameter():
    graphs = pd.Series(stands(), range(100, 120))
    transformer = PatternTransformer(rules=5, random_state=np.random.default_rng(0))
    assert transformer.fit_transform(graphs).index.equals(graphs.index)
    assert transformer.transform(graphs[5:]).index.equals(graphs.index[5:])
    with pytest.raises(InputError, match=r"PatternTransformer\(directed='up'\)"):
        PatternTransformer(directed="up").fit(graphs)


@pytest.fixture(scope="module")
def forest():
    return SMRFForestClassifier(**SMALL).fit(stands(), np.arange(20) % 3)


@pytest.mark.parametrize(
    ("array", "value"),
    [
        (lambda model: model.committee.resemblance.columns, -1),
        (lambda model: model.committee.overlap.columns, -1),
        (lambda model: model.committee.overlap.centres.data, -1),
        (lambda model: model.committee.overlap.dual, np.nan),
        (lambda model: model.trend.columns, -1),
        (lambda model: model.columns.families[0].kinds, -1),
        (lambda model: model.columns.viewpoint.traits[-1].cuts, 9.0),
    ],
)
def test_a_damaged_forest_is_refused_at_once(forest, array, value, tmp_path):
    damaged = copy.deepcopy(forest)
    array(damaged.model_)[0] = value
    save_model(damaged, tmp_path / "m.smrf")
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "m.smrf")


def test_grounds_among_three_classes_add_up_to_what_they_name(forest):
    graphs = stands()
    first, *others = forest.predict_proba(graphs)[0]
    grounds = forest.model_.grounds(forest.model_.encode(Graphs.of(graphs))[0], 0, 0)
    total = grounds.base + sum(each.effect for each in grounds.leading) + grounds.rest
    assert grounds.quantity == "mean log-odds of 0 against each other class"
    assert total == pytest.approx(np.log(first / others).mean(), abs=1e-4)
