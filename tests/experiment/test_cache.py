import os

import numpy as np
import pytest

from smrf_cli.experiment.cache import Cache

CHANGES = {
    "removed": lambda path: path.unlink(),
    "longer": lambda path: path.write_text("longer"),
    "of another time": lambda path: os.utime(path, (0, 0)),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_an_entry_holds_until_a_file_of_its_work_changes(tmp_path, change):
    (tmp_path / "made.csv").write_text("made")
    Cache(tmp_path).put("key", {"a": 1}, {"b": np.array([2])}, files=["made.csv"])
    entry = Cache(tmp_path).get("key")
    assert entry.document == {"a": 1}
    assert entry.arrays["b"].tolist() == [2]
    change(tmp_path / "made.csv")
    assert Cache(tmp_path).get("key") is None
