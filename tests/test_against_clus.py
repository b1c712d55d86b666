"""On complete data, an unpruned tree reaches the training error of Clus's; and settings mean what they do there."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest

from benchmarks import clus, clus_settings
from smrf_cli import PCT, read_table
from smrf_cli.data.formats.opening import open_sheet
from smrf_cli.data.generators.tables import generate_table
from tests.experiment.clus.helpers import arff
from tests.helpers import outside_data

# Not on Java too: whoever has asked for the comparison must not get a skip.
pytestmark = pytest.mark.skipif(not os.environ.get("CLUS_JAR"), reason="run `make clus`, or set CLUS_JAR")


@pytest.mark.parametrize(("name", "targets"), [("jura.arff", 3), ("wq.arff", 14), ("derisi_FUN.valid.arff", 0)])
def test_public_data(tmp_path, name, targets):
    assert_same_training_error(tmp_path, outside_data(name), targets)


def test_generated_data(tmp_path):
    """This one runs without the public sets."""
    rows = generate_table("regression", 300, 6, 3, 4, 0.5, 0).rows
    attributes = "".join(f"@ATTRIBUTE {name} numeric\n" for name in rows)
    path = tmp_path / "made.arff"
    path.write_text(f"@RELATION made\n{attributes}@DATA\n{rows.to_csv(header=False, index=False)}")
    assert_same_training_error(tmp_path, path, targets=4)


@pytest.mark.parametrize(
    ("settings", "switches"),
    [
        ("[Attributes]\nDisable = 5-7\nTarget = 6\nClustering = 5-6\n[Constraints]\nMaxSize = 7", []),
        ("[Attributes]\nKey = 1\nDisable = 5\n[Ensemble]\nEnsembleMethod = RForest\nIterations = 20", ["-forest"]),
    ],
)
def test_a_settings_file_gives_the_same_roles_and_error(tmp_path, settings, switches):
    path = tmp_path / "given/made.s"
    path.parent.mkdir()
    path.write_text(settings)
    path.with_suffix(".arff").write_text(arff(200))
    outcome = clus_settings.compare(path, switches, 0, tmp_path)
    assert outcome.same_roles
    assert outcome.ours == pytest.approx(outcome.theirs, abs=0.03)


def assert_same_training_error(tmp_path, path, targets):
    """`targets` counts the last columns, and is 0 for a hierarchy."""
    names = open_sheet(path).names
    X, y = read_table(path, targets=names[len(names) - targets :])
    target_settings = (
        {"Attributes": {"Target": f"{len(names) - targets + 1}-{len(names)}"}}
        if targets
        else {"Hierarchical": clus.hierarchy("Tree")}
    )
    settings = {
        "Model": {"MinimalWeight": 5},
        "Tree": {"PruningMethod": "None"},
        "Output": {"WritePredictions": "[Train]"},
    }
    subprocess.run(
        clus.command(tmp_path, [], Data={"File": path.resolve()}, **target_settings, **settings),
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    header, _, rows = next(tmp_path.glob("*.pred.arff")).read_text().partition("@DATA")
    columns = [line.split()[1] for line in header.splitlines() if line.upper().startswith("@ATTRIBUTE")]
    predicted = pd.DataFrame([row.split(",") for row in rows.split()], columns=columns)
    theirs = predicted[[f"Original-p-{target}" for target in y.schema.names]].to_numpy(float)

    weights = 1 / y.numbers.var(axis=0) if targets else y.schema.hierarchy.weights(clus.W0, "mean")
    ours = PCT(f_test=1, min_samples_leaf=5).fit(X, y).scores(X)
    assert np.sum((ours - y.dense()) ** 2 * weights) == pytest.approx(
        np.sum((theirs - y.dense()) ** 2 * weights), rel=1e-3
    )
