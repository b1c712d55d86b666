import numpy as np
import pytest

from smrf_cli import PCTForestRegressor, PCTRegressor, load_model, save_model

X = np.random.default_rng(0).random((200, 3))


class Stump(PCTRegressor):
    def __init__(self, note=""):
        super().__init__(max_depth=1)
        self.note = note


def test_a_subclass_keeps_the_parameters_that_it_fixes(tmp_path):
    save_model(Stump("mine").fit(X, X[:, 0]), tmp_path / "stump.smrf")
    loaded = load_model(tmp_path / "stump.smrf")
    assert (loaded.max_depth, len(loaded.trees_[0])) == (1, 3)


def test_fitted_attributes_are_the_model_s_own():
    forest = PCTForestRegressor(n_estimators=3).fit(X, X[:, 0])
    assert {"feature_importances_", "trees_"} <= set(dir(forest))
    assert not any(hasattr(forest, name) for name in ("copy_", "schema_", "check_"))
    assert str(forest) == "PCTForestRegressor(n_estimators=3)"
    with pytest.raises(AttributeError, match="oob_score=True"):
        _ = forest.oob_prediction_
