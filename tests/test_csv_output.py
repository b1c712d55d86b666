import io

import numpy as np
import pandas as pd
import pytest

from smrf_cli.csv_output import as_cell, write_csv


def test_formulas_stay_text():
    assert [as_cell(each) for each in ("=1+1", "-1.5", "-a", "@x", "g1")] == ["'=1+1", "-1.5", "'-a", "'@x", "g1"]


@pytest.mark.parametrize("floats", [2, 9], ids=["narrow", "wide"])
@pytest.mark.parametrize("named", [True, False])
def test_wide_and_narrow_tables_are_spelled_as_by_pandas(floats, named):
    frame = pd.DataFrame(np.arange(3 * floats).reshape(3, floats) / 7).add_prefix("y")
    frame.iloc[1, 0] = np.nan
    expected = frame.copy()
    if named:
        frame.insert(0, "name", ["=a", 'b,"c"\nd', None])
        expected.insert(0, "name", ["'=a", 'b,"c"\nd', None])
    file = io.BytesIO()
    write_csv(frame, file)
    assert file.getvalue().decode() == expected.to_csv(index=False, lineterminator="\n")
