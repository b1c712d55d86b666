from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, read_table
from smrf_cli.data.options import NewDataOptions
from smrf_cli.data.reading.new_files import NewData

SITES = "site,x,rain\n001,5.10,10.5\n002,6,20.5\nS3,7,30.5\n"
SPECIES = "plot;x;oak;elm\ns3;7;3;0\n1;5,1;1;1\n2.0;6;2;0\n".replace("5,1", "5.1")


def test_a_target_file_is_matched_on_keys_not_on_order(folder):
    files = folder("sites.csv", SITES), folder("species.csv", SPECIES)
    X, y = read_table(files[0], target_file=files[1])
    assert (X.names, y.schema.names, y.numbers.tolist()) == (["x", "rain"], ["oak", "elm"], [[1, 1], [2, 0], [3, 0]])
    X, y = read_table(files[0], target_file=files[1], targets="oak", key="site")
    assert (X.names, y.schema.names) == (["x", "rain"], ["oak"])
    assert read_table(files[0], join=files[1], targets="rain")[0].names == ["x", "oak", "elm"]


def test_two_sheets_of_one_workbook(folder):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"site": [1, 2], "rain": [1.5, 2.5]}).to_excel(book, sheet_name="sites", index=False)
        pd.DataFrame({"site": [2, 1], "oak": [7, 4]}).to_excel(book, sheet_name="species", index=False)
    y = read_table("t.xlsx", sheet="sites", target_file={"path": "t.xlsx", "sheet": "species"})[1]
    assert y.numbers.ravel().tolist() == [4, 7]


def test_unmatched_keys_are_named(folder):
    files = folder("sites.csv", SITES), folder("species.csv", SPECIES.replace("s3", "s4"))
    with pytest.warns(UserWarning) as caught:
        y = read_table(files[0], target_file=files[1])[1]
    assert [str(each.message).partition("csv: ")[2][:44] for each in caught] == [
        "1 keys match no row of species.csv: S3. Thos",
        "1 keys match no row of sites.csv: s4.",
        "columns that sites.csv has too are features:",
    ]
    np.testing.assert_array_equal(y.numbers[:, 0], [1, 2, np.nan])


@pytest.mark.parametrize(
    ("sites", "species", "message"),
    [
        (SITES, SPECIES + "1;5.1;0;0\n", "species.csv, line 5, column 'plot': these keys are repeated: 1"),
        (SITES + "S3,7,1\n", SPECIES, "sites.csv, line 5, column 'site': these keys are repeated: S3"),
        (SITES, "plot,oak\nu,1\nv,2\n", r"none of its keys in 'plot' \(u, v\)"),
        (SITES, SPECIES.replace(";6;", ";9;"), "line 3, column 'x': the cell holds '6', but species.csv has '9'"),
        (SITES, SPECIES.replace(";3;", ";many;"), "species.csv, line 2, column 'oak': 'many' is not a number"),
    ],
)
def test_refusals(folder, sites, species, message):
    with pytest.raises(InputError, match=message):
        read_table(folder("sites.csv", sites), target_file=folder("species.csv", species))


def test_rows_of_a_group_may_share_its_row(folder):
    files = folder("samples.csv", "site,y\na,1.5\nb,2.5\na,3.5\n"), folder("sites.csv", "site,rain\nb,20\na,10\n")
    assert read_table(files[0], join=files[1], group="site", targets="y")[0].dense().ravel().tolist() == [10, 20, 10]


def test_a_column_of_a_later_file_only(folder):
    files = folder("a.csv", "a,y\n1.5,2\n"), folder("b.csv", "a,b,y\n2.5,1,3\n")
    with pytest.raises(InputError, match="b.csv: it has columns that a.csv lacks: b"):
        read_table(*files, targets="y")
    assert read_table(*files, targets="y", ignore="b")[0].shape == (2, 1)


def test_measurements_are_no_keys(folder):
    files = folder("a.csv", "depth,a\n0,1.5\n1,2.5\n2,3.5\n"), folder("b.csv", "s1,s2\n2,5\n0,6\n1,7\n")
    with pytest.raises(InputError, match="seem to share no key"):
        read_table(files[0], target_file=files[1])
    assert read_table(files[0], target_file=files[1], key="depth")[1].numbers.ravel().tolist() == [6, 7, 5]


def test_an_empty_row_keeps_its_place_beside_a_joined_file(folder):
    rows, more = folder("a.csv", "site,a,y\ns1,1.5,1\n,,\ns2,2.5,2\n"), folder("b.csv", "site,b\ns2,7\ns1,6\n")
    X, _ = read_table(rows, targets="y", join=more)
    (new,) = NewData(X.reading, Path(rows), NewDataOptions(join=more), X, lambda: X.names)
    np.testing.assert_array_equal(new.features.dense(), [[1.5, 6], [np.nan, np.nan], [2.5, 7]])
