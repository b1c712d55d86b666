import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from smrf_cli import (
    PatternTransformer,
    RuleRegressor,
    SMRFForest,
    SMRFForestClassifier,
    SMRFForestRegressor,
    load_model,
    read_smiles,
    save_model,
)
from smrf_cli.models.graphs.calibration import calibrate
from smrf_cli.models.graphs.explanation import explain

SMALL = {"n_estimators": 20, "rules": 40, "random_state": 0}
PARTS = ["C", "CC", "C(Cl)", "C(O)", "N", "C(=O)", "c1ccc(cc1)", "O"]


def molecules(count, seed):
    """A molecule's value is 2 for each chlorine, less 1 for each N that is bonded to a carbonyl."""
    random = np.random.default_rng(seed)
    smiles = pd.Series(["C" + "".join(random.choice(PARTS, 5)) + "C" for _ in range(count)])
    amides = smiles.str.count(r"(?<=C\(=O\))N|N(?=C\(=O\))")
    return smiles, (2.0 * smiles.str.count("Cl") - amides).to_numpy()


def scenes(count, seed):
    random = np.random.default_rng(seed)
    graphs = [
        pd.DataFrame(random.random((6, 3)), columns=["x", "y", "mass"]).assign(kind=random.choice(["oak", "pine"], 6))
        for _ in range(count)
    ]
    return graphs, np.array([graph.mass[graph.kind == "oak"].sum() for graph in graphs])


def test_the_columns_say_what_they_count():
    table = PatternTransformer().fit_transform(read_smiles(["Clc1ccncc1", "Clc1ccncc1Cl", "CCO", "NCCO", "CCCl"]))
    assert table["count of Cl"].tolist() == [1, 2, 0, 0, 1]
    assert table["count of rings"].tolist() == [1, 1, 0, 0, 0]
    assert table.columns.is_unique


def test_the_table_is_the_same_for_new_data_in_any_order():
    graphs, _ = scenes(30, seed=0)
    transformer = PatternTransformer(rules=50, random_state=0)
    table = transformer.fit_transform(graphs)
    reordered = [graph.iloc[::-1, ::-1] for graph in graphs[::-1]]
    np.testing.assert_allclose(transformer.transform(reordered)[::-1], table)


def test_without_world_coordinates_turning_the_scenes_changes_nothing():
    graphs, _ = scenes(30, seed=0)
    new, _ = scenes(10, seed=1)
    turned = [graph.assign(x=8 - graph.y, y=graph.x) for graph in new]
    free = PatternTransformer(rules=50, random_state=0).fit(graphs)
    bound = clone(free).set_params(world_coordinates=False).fit(graphs)
    np.testing.assert_allclose(bound.transform(turned), bound.transform(new))
    assert not np.allclose(free.transform(turned), free.transform(new), equal_nan=True)


def test_a_crowd_gets_shares_within_a_radius():
    random = np.random.default_rng(0)
    cells = partial(pd.DataFrame, columns=["x", "y"])
    crowds = [cells(100 * random.random((100, 2))).assign(type=random.choice(["T", "beta"], 100)) for _ in range(4)]
    table = PatternTransformer(rules=0).fit_transform(crowds)
    name = next(name for name in table if name.startswith("share of beta that have T within"))
    beta, t_cells = (crowds[0].loc[crowds[0].type == kind, ["x", "y"]].to_numpy() for kind in ("beta", "T"))
    nearest = np.linalg.norm(beta[:, None] - t_cells, axis=2).min(axis=1)
    assert table[name][0] == pytest.approx(np.mean(nearest <= float(name.split()[-1])))


@pytest.mark.parametrize(
    "model", [SMRFForestRegressor(**SMALL), make_pipeline(PatternTransformer(rules=0), RuleRegressor(random_state=0))]
)
def test_a_sum_over_some_objects_is_learned(model):
    assert model.fit(*scenes(100, seed=0)).score(*scenes(50, seed=1)) > 0.9


def test_the_forest_takes_mixed_targets_with_gaps_and_outlasts_saving(tmp_path):
    smiles, values = molecules(120, seed=0)
    y = pd.DataFrame(
        {"value": np.where(np.arange(120) % 3, values, np.nan), "sign": np.where(values > 0, "up", "down")}
    )
    model = SMRFForest(**SMALL).fit(read_smiles(smiles), y)
    new_smiles, new_values = molecules(40, seed=1)
    new = read_smiles(new_smiles)
    predicted = model.predict(new)
    assert np.corrcoef(predicted.value, new_values)[0, 1] > 0.9
    assert np.mean((predicted.sign == "up") == (new_values > 0)) > 0.85
    save_model(model, tmp_path / "m.smrf")
    for other in (
        load_model(tmp_path / "m.smrf"),
        pickle.loads(pickle.dumps(model)),
        clone(model).set_params(n_jobs=2).fit(read_smiles(smiles), y),
    ):
        np.testing.assert_allclose(other.scores(new), model.scores(new), atol=1e-6)
    sums = model.explain(new[:2]).groupby(["row", "target"], sort=False, observed=True).contribution.sum()
    np.testing.assert_allclose(sums, model.scores(new[:2]).ravel(), atol=1e-5)


def test_a_forests_grounds_add_up_to_its_own_log_odds():
    smiles, values = molecules(80, seed=0)
    graphs = read_smiles(smiles)
    labels = values + np.random.default_rng(0).normal(size=80) > 1
    model = SMRFForestClassifier(**SMALL).fit(graphs, labels)
    encoded, _ = model.model_.encode(graphs)
    for graph, (against, chance) in enumerate(model.predict_proba(graphs[:3])):
        grounds = model.model_.grounds(encoded, graph, 1)
        total = grounds.base + sum(each.effect for each in grounds.leading) + grounds.rest
        assert total == pytest.approx(np.log(chance / against), abs=1e-4)
    (scene,) = explain(model.model_, graphs[:1])
    assert any(line.startswith("log-odds of") for line in scene.conditions)


def test_rules_on_molecules_from_the_command_line(smrf):
    smiles, values = molecules(150, seed=0)
    pd.DataFrame({"smiles": smiles, "value": values}).to_csv("m.csv", index=False)
    Path("m.yaml").write_text("data: {m: {path: m.csv, smiles: smiles, targets: value}}\nmodels: {r: {kind: rules}}")
    assert "for each Cl" in smrf("train", "m.yaml")
    Path("new.csv").write_text("smiles\nCC(Cl)C(Cl)C\nnonsense\nCC(=O)NC\n")
    model = "results/m/models/m/r.smrf"
    smrf("predict", model, "new.csv", "--out", "out.csv", "--interval", "0.8")
    predicted = pd.read_csv("out.csv")
    np.testing.assert_allclose(predicted.value, [4, np.nan, -1], atol=0.4)
    assert predicted.value_low[0] <= predicted.value[0] <= predicted.value_high[0]
    assert load_model(model).predict(read_smiles(["CC(Cl)C(Cl)C"]))[0] == pytest.approx(predicted.value[0])
    smrf("explain", model, "new.csv", "--out", "why.csv")
    np.testing.assert_allclose(pd.read_csv("why.csv").groupby("row").contribution.sum(), predicted.value.dropna())
    assert "[#1]" in smrf("explain", model, "new.csv", "--out", "why.png")


def test_a_few_donors_do_not_outvote_the_forest():
    """The second source is right about every graph, but the graphs are only four donors'."""
    classes = np.repeat([0, 1, 0, 1], 25)
    logits = np.zeros((100, 2, 2))
    logits[np.arange(100), classes, 1] = 1
    of_graphs, _ = calibrate(logits, classes, np.ones(100), None)
    of_donors, _ = calibrate(logits, classes, np.ones(100), np.repeat(np.arange(4), 25))
    assert of_graphs[1] > of_graphs[0]
    assert of_donors[1] < of_donors[0]
