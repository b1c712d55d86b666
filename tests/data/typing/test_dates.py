"""Dates and times, in the ways that people and programs write them."""

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, PCTRegressor, read_table


def column(folder, cells, **options):
    return read_table(folder("t.csv", "a,y\n" + "".join(f"{cell},1\n" for cell in cells)), targets="y", **options)[0]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["24-01-15", "23-12-25"], {"date_order": "ymd"}, ["2024-01-15", "2023-12-25"]),
        (["99-01-15", "98-12-25"], {}, ["1999-01-15", "1998-12-25"]),
        (["25/03/55", "13/01/69", "13/01/24"], {}, ["1955-03-25", "1969-01-13", "2024-01-13"]),
        (["13.3.24", "1.1.24"], {}, ["2024-03-13", "2024-01-01"]),
        (["1.3.24", "1.1.24"], {"date_order": "dmy"}, ["2024-03-01", "2024-01-01"]),
        (["2024-01-10 01:00:00 CET", "2024-01-10 19:00:00 EST"], {}, ["2024-01-10", "2024-01-11"]),
        (["June 2020", "Sept. 2020"], {}, ["2020-06-01", "2020-09-01"]),
    ],
)
def test_dates(folder, cells, options, expected):
    assert column(folder, cells, **options).series("a").tolist() == pd.to_datetime(expected).tolist()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["24-01-15", "23-12-25"], "the day or the year could come first"),
        (["25/03/38", "13/01/42"], "the century of '25/03/38'"),
        (["2024-01-10 01:00 CST"], "the time zone CST"),
    ],
)
def test_unclear_dates(folder, cells, message):
    with pytest.raises(InputError, match=message):
        column(folder, cells)


@pytest.mark.parametrize("cells", [["Junior 2020", "Marine 2020"], ["2001-02", "2002-03"], ["1.2.10", "1.3.11"]])
def test_codes_are_no_dates(folder, cells):
    assert column(folder, cells).levels == {"a": cells}


def test_a_negative_duration(folder):
    assert column(folder, ["-1 days +17:00:00", "0 days 01:30:00"]).column("a").tolist() == [-7, 1.5]


def test_parquet_keeps_what_pandas_knew(folder):
    days = pd.to_datetime(["1900-01-01", "2020-01-02", None])
    frame = pd.DataFrame({"day": days, "month": days.to_period("M"), "code": pd.Categorical([10, 20, None]), "y": 1.5})
    frame.to_parquet("t.parquet")
    X, _ = read_table("t.parquet", targets="y", missing=[{"day": "1900-01-01"}])
    assert (X.types, X.levels) == ({"day": "date", "month": "date"}, {"code": ["10", "20"]})
    np.testing.assert_array_equal(X.dense(), [[np.nan, -25567, 0], [18263, 18262, 1], [np.nan] * 3])


DAYS = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-03"])


@pytest.mark.parametrize(
    ("levels", "new"),
    [
        (DAYS, DAYS.strftime("%Y-%m-%d")),
        (DAYS.strftime("%Y-%m-%d"), DAYS),
        (DAYS.strftime("%Y-%m-%d"), DAYS.to_period("D")),
        (["01:00", "02:00", "18:30"], pd.to_timedelta([1, 2, 18.5], "h")),
        (["6.232,66", "1.000,5", "2.000,1"], pd.array([6232.66, 1000.5, 2000.1])),
        (["b'a'", "b'b'", "b'c'"], [b"a", b"b", b"c"]),
    ],
)
def test_categories_match_typed_values(levels, new):
    model = PCTRegressor().fit(pd.DataFrame({"a": pd.Categorical(list(levels) * 20)}), [0.0, 10.0, 20.0] * 20)
    assert model.predict(pd.DataFrame({"a": new})).tolist() == [0, 10, 20]
