"""On complete data, an unpruned tree reaches the training error of Clus's."""

import subprocess

import numpy as np
import pandas as pd
import pytest

from benchmarks import clus
from smrf_cli import PCT, read_table
from smrf_cli.data.formats.opening import open_sheet
from tests.helpers import outside_data


@pytest.mark.skipif(not clus.available(), reason="needs Java and CLUS_JAR")
@pytest.mark.parametrize(("name", "targets"), [("jura.arff", 3), ("wq.arff", 14), ("derisi_FUN.valid.arff", 0)])
def test_training_error(tmp_path, name, targets):
    path = outside_data(name)
    names = open_sheet(path).names
    X, y = read_table(path, targets=names[len(names) - targets :])
    own = (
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
        clus.command(tmp_path, [], Data={"File": path.resolve()}, **own, **settings),
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    header, _, rows = next(tmp_path.glob("*.pred.arff")).read_text().partition("@DATA")
    columns = [line.split()[1] for line in header.splitlines() if line.upper().startswith("@ATTRIBUTE")]
    predicted = pd.DataFrame([row.split(",") for row in rows.split()], columns=columns)
    theirs = predicted[[f"Original-p-{target}" for target in y.schema.names]].to_numpy(float)

    weights = 1 / y.numbers.var(axis=0) if targets else y.schema.hierarchy.weights(0.75, "mean")
    ours = PCT(f_test=1, min_samples_leaf=5).fit(X, y).scores(X)
    assert np.sum((ours - y.dense()) ** 2 * weights) == pytest.approx(
        np.sum((theirs - y.dense()) ** 2 * weights), rel=1e-3
    )
