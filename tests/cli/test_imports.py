"""Commands leave out the libraries that are slow to import."""

import subprocess
import sys

import pytest

from tests.helpers import ROOT

SCRIPT = """
import sys
from smrf_cli.cli.main import main

for arguments in sys.argv[1:]:
    main(arguments.split(), standalone_mode=False)
print(*sys.modules)
"""
DATA = {
    "tables": ("{task: mixed, rows: 100}", "{a: {kind: pct}, b: {kind: random_forest, trees: 5, ranking: true}}"),
    "graphs": ("{concept: red_above_green, positives: 20, negatives: 20}", "{b: {kind: smrf_tree}}"),
}


def imported_by(folder, *commands):
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r}){SCRIPT}"
    done = subprocess.run([sys.executable, "-c", script, *commands], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


@pytest.mark.parametrize("family", DATA)
def test_trees_and_forests_need_no_scikit_learn(family, smrf, tmp_path):
    recipe, models = DATA[family]
    spec = f"data: {{d: {{generate: {recipe}}}}}\nmodels: {models}\nevaluation: {{folds: 2}}\n"
    (tmp_path / "s.yaml").write_text(spec)
    smrf("generate", "s.yaml")
    predict = "predict results/s/models/d/b.smrf datasets/d.csv --out p.csv"
    modules = imported_by(tmp_path, "cv s.yaml", "train s.yaml", predict)
    assert "numba" in modules
    assert not modules & {"sklearn", "scipy.stats"}


def test_help_needs_no_arrays(tmp_path):
    assert not imported_by(tmp_path, "--help") & {"numpy", "pandas", "pydantic"}
