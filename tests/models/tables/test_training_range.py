import numpy as np
import pandas as pd
import pytest

from smrf_cli import PCTForestRegressor


@pytest.mark.filterwarnings("ignore:.*training never saw")
def test_a_row_outside_names_its_features():
    soils = pd.Categorical(["clay", "sand"] * 100, ["clay", "sand", "peat"])
    X = pd.DataFrame({"height": np.arange(200.0), "soil": soils, "unused": 1.0})
    weights = np.arange(200) < 199
    model = PCTForestRegressor(10, random_state=0).fit(X, X.height + 50 * (X.soil == "clay"), weights)
    heights = [0, np.nan, 199, -1, 5]
    new = pd.DataFrame({"height": heights, "soil": ["Clay", None, "sand", "loam", "peat"], "unused": 7.0})
    expected = ["", "", "height is above 198", "soil is unseen: loam; height is below 0", "soil is unseen: peat"]
    assert model.outside_range(new).tolist() == expected


def test_among_hundreds_of_features_only_a_real_departure_is_flagged():
    X = np.random.default_rng(0).normal(size=(1200, 300))
    model = PCTForestRegressor(50, random_state=0).fit(X[:200], X[:200, 0])
    new = X[200:]
    assert ((new > X[:200].max(axis=0)) | (new < X[:200].min(axis=0))).any(axis=1).mean() > 0.9
    assert (model.outside_range(new) != "").mean() < 0.1
    new[0, 0] = 9
    new[1] = 9
    first, second = model.outside_range(new[:2])
    assert first.startswith("x0 is above")
    assert second.count("is above") == 3 and second.endswith(" more")
