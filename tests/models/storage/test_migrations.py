"""Files of format 1 predict what release 0.1.0 did, from which the expected figures come."""

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, load_model, save_model
from smrf_cli.models.storage.archive import read_archive, write_archive
from tests.helpers import ROOT

STORED = ROOT / "tests/stored/1"
AUTO = STORED / "tables/models/mixed/auto.smrf"


def test_far_out_rows_meet_no_fence(tmp_path):
    rows = pd.read_csv(STORED / "mixed.csv").head(3).assign(signal_1=[-9999, 40, 1e6])
    save_model(load_model(AUTO), tmp_path / "again.smrf")
    assert read_archive(tmp_path / "again.smrf")[0]["format"] == 2
    for model in map(load_model, (AUTO, tmp_path / "again.smrf")):
        np.testing.assert_allclose(model.scores(rows)[:, 0], [-0.7939932349212099, 0.3519088388124751, 2.0564015625])
        projected = model.members_[0].predictor.blend.projection.apply(np.array([[0, 0, -9999.0, 0]]))
        assert projected[0, 0] == pytest.approx(-6615.942310958781)


@pytest.mark.parametrize("number", [0, 1.5, 2])
def test_a_wrong_format_number_is_damage(number, tmp_path):
    document, arrays = read_archive(AUTO)
    with (tmp_path / "wrong.smrf").open("wb") as file:
        write_archive(file, {**document, "format": number}, arrays)
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "wrong.smrf")
