import errno
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from smrf_cli.cli.main import main
from smrf_cli.data.generators.scenes import CONCEPTS, generate_scenes
from smrf_cli.data.generators.tables import generate_table
from smrf_cli.experiment import runner

HOSTILE = "=cmd|'$x^$'<script>\\input{a} #"


def test_init_for_graphs_under_other_names(smrf):
    objects = generate_scenes(CONCEPTS["red_above_green"], 0, 40, 40, 0).rename(
        columns={"graph": "scene", "label": "ok"}
    )
    objects.to_csv("my scenes.csv", sep=";", decimal=",", index=False)
    assert 'graph: "scene"' in smrf("init", "my scenes.csv")
    assert "take an object A" in smrf("train", "my_scenes.yaml", "--set", "models.forest=")
    assert "exists already" in smrf("init", "my scenes.csv", status=2)


def test_init_for_a_table_whose_names_stay_text(smrf):
    rows = generate_table("regression", 200, 3, 1, 2, 0.1, 0).rows.rename(columns={"signal_1": HOSTILE, "y2": "@sum"})
    rows.to_csv("river.csv", index=False)
    assert "A GUESS" in smrf("init", "river.csv", "--out", "specs/river.yaml")
    smrf("train", "specs/river.yaml")
    smrf("report", "results/river")
    page = Path("results/river/report.html").read_text()
    assert "<script>" not in page
    assert pd.read_csv("results/river/findings/river/forest.ranking.csv").feature[0] == f"'{HOSTILE}"
    smrf("predict", "results/river/models/river/tree.smrf", "river.csv", "--out", "out.csv")
    assert Path("out.csv").read_text().startswith("'@sum,leaf\n")


def test_shipped_specs_by_name_and_their_completion(smrf):
    assert "light_on_right.csv" in smrf("generate", "light_on_right")
    assert "Did you mean 'light_on_right'" in smrf("cv", "light_on_rihgt", status=2)
    words = {"_SMRF_COMPLETE": "bash_complete", "COMP_WORDS": "smrf cv light", "COMP_CWORD": "2"}
    assert "light_on_right" in CliRunner().invoke(main, prog_name="smrf", env=words).output


@pytest.mark.parametrize("existing", [False, True])
def test_a_full_disk_leaves_no_half_written_model(smrf, monkeypatch, existing):
    arguments = "train", "light_on_right", "--set", "models.paper="
    if existing:
        smrf(*arguments)
    before = {path: path.read_bytes() for path in Path("results").glob("*/models/*/*")}

    def fill_disk(_, file):
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(runner, "write_model", fill_disk)
    assert "smrf.smrf: No space left" in smrf(*arguments, status=2)
    assert {path: path.read_bytes() for path in Path("results").glob("*/models/*/*")} == before


def test_a_second_file_is_told_its_option(smrf):
    assert "--target-file" in smrf("init", "sites.csv", "species.csv", status=2)


def test_init_knows_features_that_give_the_targets_away(smrf):
    random = np.random.default_rng(0)
    faults = pd.DataFrame(random.random((300, 3)) < 0.2, columns=["a", "b", "c"]).astype(int)
    failed = faults.max(axis=1)
    failed[0] = 1 - failed[0]
    faults.assign(load=random.normal(size=300), failed=failed, alarm=5 * faults.a).to_csv("t.csv", index=False)
    spec = smrf("init", "t.csv", "--targets", "a:c")
    assert 'ignore: ["failed"]' in spec
    assert "follow exactly from the targets: alarm." in spec
