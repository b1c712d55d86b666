"""On pure noise in groups of near-copies, every score of every kind of model is at chance.

A model that sees a row's group scores near 1. The bounds are three standard errors of a score on `GROUPS` coin tosses.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from smrf_cli.models.registry import KINDS, settings_type

GROUPS, COPIES = 60, 5
MOST_ACCURACY = 0.5 + 3 * 0.5 / GROUPS**0.5
MOST_AUC = 0.5 + 3 / (3 * GROUPS) ** 0.5
MOST_CORRELATION = 3 / GROUPS**0.5
BOUNDS = {
    "accuracy": (0, MOST_ACCURACY),
    "auc": (0, MOST_AUC),
    "correlation": (-1, MOST_CORRELATION),
    "r2": (-np.inf, MOST_CORRELATION**2),
    "rrmse": ((1 - MOST_CORRELATION**2) ** 0.5, np.inf),
}
# Settings that keep a kind quick, and a grid for it to tune. A kind that is not listed runs with its defaults.
SETTINGS = {
    "smrf_tree": ({"max_objects": 1, "max_questions": 3}, {"beam_width": [1, 2]}),
    "smrf_forest": ({"trees": 40, "rules": 60, "max_objects": 1}, {}),
    "pct": ({"f_test": 1}, {"min_leaf": [1, 40]}),
    "bagging": ({"trees": 40, "oob": True}, {"min_leaf": [1, 40]}),
    "random_forest": ({"trees": 100, "top_features": 2}, {"min_leaf": [1, 40]}),
    "extra_trees": ({"trees": 40, "bootstrap": True, "oob": True}, {"min_leaf": [1, 40]}),
    "auto_forest": ({"trees": 80}, {}),
    "boosting": ({"oob": True}, {"min_leaf": [1, 40]}),
    "beam": ({"width": 2, "max_nodes": 7}, {"min_leaf": [1, 40]}),
}


def near_copies(random, objects):
    """A row for each object of each copy."""
    centres = random.normal(size=(GROUPS, 1, objects, 5))
    values = centres + 0.02 * random.normal(size=(GROUPS, COPIES, objects, 5))
    site = np.arange(GROUPS).repeat(COPIES * objects)
    labels = random.permutation(np.arange(GROUPS) % 2)
    return pd.DataFrame(values.reshape(-1, 5), columns=list("abcde")).assign(site=site, label=labels[site])


def write_data(reads):
    random = np.random.default_rng(0)
    if reads == "graphs":
        objects = near_copies(random, 2)
        objects.assign(graph=objects.index // 2).to_csv("noise.csv", index=False)
        return {"path": "noise.csv", "graph": "graph", "group": "site"}
    rows = near_copies(random, 1)
    rows = rows.assign(label=rows.label.map({0: "u", 1: "v"}), amount=random.normal(size=GROUPS)[rows.site])
    rows.to_csv("noise.csv", index=False)
    return {"path": "noise.csv", "targets": ["label", "amount"], "group": "site"}


def stored(pattern):
    return [pd.read_csv(path) for path in sorted(Path("out").rglob(pattern))]


def assert_at_chance(scores):
    judged = [(name.removeprefix("oob_"), value) for name, value in scores if name.removeprefix("oob_") in BOUNDS]
    assert judged
    for name, value in judged:
        assert np.isnan(value) or BOUNDS[name][0] <= value <= BOUNDS[name][1], name


@pytest.mark.parametrize("kind", KINDS)
def test_every_score_on_grouped_noise_is_at_chance(smrf, kind):
    settings, grid = SETTINGS.get(kind, ({}, {}))
    models = {"plain": {"kind": kind, **settings}}
    if grid:
        models["tuned"] = {"kind": kind, **settings, "grid": grid, "tune": True}
    spec = {"data": {"noise": write_data(settings_type(kind).reads)}, "models": models, "evaluation": {"folds": 3}}
    Path("noise.yaml").write_text(yaml.safe_dump(spec))
    for command in ("cv", "train"):
        smrf(command, "noise.yaml", "--out", "out", "--jobs", 1)

    headline = pd.read_csv("out/scores.csv", dtype={"fold": str}).query("fold == 'all'")
    assert set(headline.model) == set(models)
    assert_at_chance(zip(headline.metric, headline.value, strict=True))
    if settings.get("oob"):
        assert stored("*out_of_bag_scores.csv")
    for table in stored("*out_of_bag_scores.csv"):
        assert_at_chance(table.mean(numeric_only=True).items())

    rankings = [table for table in stored("*ranking.csv") if "permutation" in table]
    assert bool(rankings) == ("ranking" in settings_type(kind).model_fields)
    for table in rankings:
        assert (table.permutation <= 3 * table.standard_error).all()  # both are 0 for a constant
        assert (table.permutation < 0.3).all()

    # These errors are relative to a random forest's. On noise that is at most twice the variance, and none is below it.
    assert stored("*choices.csv") or kind != "auto_forest"
    for table in stored("*choices.csv"):
        assert (table.held_out_error > 0.5).all()

    if kind == "smrf_forest":  # it alone claims calibrated probabilities
        probabilities = pd.read_csv("out/predictions/noise/plain.csv").probability
        assert np.abs(probabilities - 0.5).mean() < MOST_ACCURACY - 0.5
