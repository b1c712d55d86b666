"""Validation sets, unlabelled files, listed folds and a test share."""

import numpy as np
import pandas as pd
import pytest

from smrf_cli.experiment.sources import load_datasets
from smrf_cli.experiment.spec_file import load_spec


def rows(count, seed, slope=1.0):
    random = np.random.default_rng(seed)
    x = random.random(count)
    return pd.DataFrame({"x": x, "z": random.random(count), "y": slope * x, "kind": np.where(x < 0.8, "a", "b")})


def spec(folder, keys, model="kind: baseline", evaluation=""):
    rows(100, 0).to_csv("train.csv", index=False)
    data = f"path: train.csv, features: [x, z], {keys}"
    return folder("s.yaml", f"data: {{d: {{{data}}}}}\nmodels: {{m: {{{model}}}}}\nevaluation: {{{evaluation}}}\n")


@pytest.mark.parametrize(("slope", "depth"), [(1, 3), (-1, 0)])
def test_tuning_chooses_on_the_validation_set_and_then_trains_on_it_too(smrf, folder, slope, depth):
    check = rows(20, 1, slope)
    check.to_csv("check.csv", index=False)
    tuned = "kind: pct, f_test: 1, grid: {max_depth: [0, 3]}, tune: true"
    output = smrf("train", spec(folder, "targets: y, validation: check.csv", tuned))
    assert f"Tuning chose max_depth={depth}" in output
    assert "120 rows" in output


@pytest.mark.parametrize("target", ["y", "kind"])
@pytest.mark.parametrize("has_targets", [True, False])
def test_the_targets_of_unlabelled_files_are_not_read(folder, tmp_path, target, has_targets):
    more = rows(30, 1).assign(kind="secret")
    more[list(more) if has_targets else ["x", "z"]].to_csv("more.csv", index=False)
    dataset = load_datasets(load_spec(tmp_path / spec(folder, f"targets: {target}, unlabelled: more.csv")))["d"]
    assert dataset.table.targets.informative.tolist() == [True] * 100 + [False] * 30
    assert "secret" not in dataset.table.targets.schema.levels.get("kind", [])
    assert dataset.table.features.column("x")[100:] == pytest.approx(more.x)


def test_the_test_rows_are_the_unlabelled_ones_only_if_allowed(smrf, folder):
    rows(30, 1, slope=50).to_csv("more.csv", index=False)
    keys = "targets: y, unlabelled: more.csv, test: more.csv"
    assert "the files share 30" in smrf("cv", spec(folder, keys), status=2)
    smrf("cv", spec(folder, f"{keys}, allow_overlap: true"))
    assert pd.read_csv("results/s/predictions/d/m.csv").y.to_numpy() == pytest.approx(rows(100, 0).y.mean())


def test_unlabelled_copies_of_the_rows_that_folds_test_on_are_refused(smrf, folder):
    pd.concat([rows(100, 0), rows(30, 1)])[["x", "z"]].to_csv("more.csv", index=False)
    assert "the files share 100" in smrf("cv", spec(folder, "targets: y, unlabelled: more.csv"), status=2)


def test_files_overlap_only_if_allowed(smrf, folder):
    assert "training data too" in smrf("cv", spec(folder, "targets: y, validation: train.csv"), status=2)
    assert "100 for testing" in smrf("cv", spec(folder, "targets: y, test: train.csv, allow_overlap: true"))


def test_listed_folds(smrf, folder):
    folder("folds.txt", "\n".join(", ".join(map(str, range(first, 100, 4))) for first in range(4)))
    smrf("cv", spec(folder, "targets: y, fold_file: folds.txt"))
    assert pd.read_csv("results/s/predictions/d/m.csv").fold.tolist() == [0, 1, 2, 3] * 25


@pytest.mark.parametrize(
    ("listed", "message"),
    [("0 1\n1", "line 2: row 1 is listed twice"), ("0\n100", "from 0 to 99"), ("0\n1", "row 2 is in no fold")],
)
def test_bad_lists_of_folds(smrf, folder, listed, message):
    folder("folds.txt", listed)
    assert message in smrf("cv", spec(folder, "targets: y, fold_file: folds.txt"), status=2)


def test_listed_folds_keep_groups_whole(smrf, folder):
    folder("folds.txt", "\n".join(" ".join(map(str, range(first, 100, 2))) for first in range(2)))
    assert "`group` or `fold_file`" in smrf(
        "cv", spec(folder, "targets: y, group: kind, fold_file: folds.txt"), status=2
    )


def test_a_test_share_is_balanced(smrf, folder):
    smrf("cv", spec(folder, "targets: kind", evaluation="test_share: 0.3"))
    tested = pd.read_csv("results/s/predictions/d/m.csv").row - 1
    rare = rows(100, 0).kind == "b"
    assert len(tested) == 30
    assert abs(rare[tested].sum() - 0.3 * rare.sum()) <= 1
