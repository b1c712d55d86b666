"""`smrf clus` from end to end."""

from pathlib import Path

import pandas as pd
import pytest

from tests.experiment.clus.helpers import arff
from tests.helpers import headline


@pytest.fixture(autouse=True)
def _files(folder):
    folder("d.arff", arff(80))
    folder("t.arff", arff(30, seed=1, first_id=100))
    folder("d.s", "[Attributes]\nTarget = 5\nDisable = 6-7\n[Data]\nXVal = 3\n[Ensemble]\nIterations = 5\n")


@pytest.mark.parametrize("model", ["tree", "forest", "rules", "beam"])
def test_the_folder_has_models_and_scores_that_its_spec_gives_again(smrf, model):
    smrf("clus", "-xval", *([f"-{model}"] if model != "tree" else []), "d.s", "--out", "out", "--jobs", 1)
    assert headline("out", "rrmse") < 0.4
    smrf("predict", f"out/models/d/{model}.smrf", "t.arff", "--out", "p.csv")
    assert pd.read_csv("p.csv").id[0] == "r100"
    smrf("cv", "out/spec.yaml", "--out", "again", "--jobs", 1)
    assert headline("again", "rrmse") == headline("out", "rrmse")


def test_scores_need_folds_or_a_test_set(smrf, folder):
    assert "a <= 0.5" in smrf("clus", "d")
    assert not Path("results/d/scores.csv").exists()
    folder("d.s", Path("d.s").read_text() + "[Data]\nTestSet = t.arff\n")
    smrf("clus", "d")
    assert len(pd.read_csv("results/d/predictions/d/tree.csv")) == 30
    assert Path("results/d/models/d/tree.smrf").exists()


def test_a_spec_of_the_users_is_kept(smrf, folder):
    folder("spec.yaml", "mine")
    assert "did not write this file" in smrf("clus", "d", "--out", ".", status=2)
    assert Path("spec.yaml").read_text() == "mine"


@pytest.mark.parametrize("command", ["train d.s", "cv -xval d.s", "init d.s", "report d.s", "d.s", "predict m d.s"])
def test_other_commands_point_here(smrf, command):
    assert "smrf clus d.s" in smrf(*command.split(), status=2)
