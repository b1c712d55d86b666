import io

import numpy as np
import pandas as pd
import pytest

from smrf_cli.csv_cells import can_spell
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


@pytest.mark.parametrize("separator", [",", "\t"])
def test_every_sort_of_cell_is_spelled_as_by_pandas(separator):
    random = np.random.default_rng(0)
    count = 300
    floats = random.normal(size=(count, 2)) * 10.0 ** random.integers(-8, 20, (count, 2))
    floats[:8, 0] = [0, -0.0, 1e-4, 1e16, np.inf, -np.inf, np.nan, 9999999999999998]
    texts = np.array(["a", "", "-1.5", "-a", "'=b", "x,y", "x\ty", 'q"', "l\nm", "é", None], object)
    words = random.choice(texts, count)
    columns = {
        "text": words,
        "a": floats[:, 0],
        "b": floats[:, 1],
        "leaf": random.integers(-5, 5, count),
        "level": pd.Categorical(words),
        "id": pd.Series(range(count), dtype="Int64").mask(floats[:, 1] > 0),
        "truth": floats[:, 1] > 0,
    }
    frame = pd.DataFrame(columns)
    expected = frame.assign(text=frame.text.map(as_cell), level=frame.text.map(as_cell))
    assert can_spell(frame)
    for names in (list(frame), ["text"], ["a"]):
        file = io.BytesIO()
        write_csv(frame[names], file, separator)
        assert file.getvalue().decode() == expected[names].to_csv(sep=separator, index=False, lineterminator="\n")


def test_blocks_leave_no_trace(monkeypatch):
    frame = pd.DataFrame({"key": ["a", "=b", None, "c,d", "e"], "y": [1.0, 0.25, None, 1e-9, 3.0], "row": range(5)})
    frame["when"] = pd.to_datetime(["2024-01-01", "2024-01-02", None, "2024-01-03 06:00", None], format="ISO8601")
    write_csv(frame, whole := io.BytesIO())
    monkeypatch.setattr("smrf_cli.csv_output.BLOCK_CELLS", 1)
    monkeypatch.setattr("smrf_cli.csv_output.LEAST_BLOCK_ROWS", 2)
    write_csv(frame, in_blocks := io.BytesIO())
    assert in_blocks.getvalue() == whole.getvalue()
