"""What a column's cells are taken for."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from smrf_cli import BaselineRegressor, InputError, read_graphs, read_table
from smrf_cli.data.typing.dates import moment_text
from smrf_cli.data.typing.identifiers import names_a_group


@pytest.fixture
def column(folder):
    """Reads cells as the only feature of a table."""

    def read(cells, between=";", **options):
        rows = "".join(f"{cell}{between}{row}.5\n" for row, cell in enumerate(cells))
        return read_table(folder("t.csv", f"a{between}y\n{rows}"), targets="y", **options)[0]

    return read


@pytest.mark.parametrize(
    ("cells", "options", "numbers"),
    [
        (["6.232,66", "12,5", "1.000"], {}, [6232.66, 12.5, 1000]),
        (["6,232.66", "12.5", "1,000"], {}, [6232.66, 12.5, 1000]),
        (["1 234,5", "2\N{NO-BREAK SPACE}000", "\N{MINUS SIGN}3"], {}, [1234.5, 2000, -3]),
        (["1'234.5", "7"], {}, [1234.5, 7]),
        (["1.234.567", "850", "1.200"], {}, [1234567, 850, 1200]),
        (["1.200", "850"], {"decimal": ","}, [1200, 850]),
        (["1.200", "850"], {"decimal": "."}, [1.2, 850]),
        (["1,234", "850"], {"decimal": "."}, [1234, 850]),
        (["1,5e-3", "NA", " 2 "], {}, [0.0015, np.nan, 2]),
        (["-200", "-200.0", "n.d.", "3"], {"missing": [-200, "n.d."]}, [np.nan, np.nan, np.nan, 3]),
        (["0", "3"], {"missing": [{"a": 0}, {"y": 3}]}, [np.nan, 3]),
        (["yes", "no"], {"types": {"a": "numeric"}}, [1, 0]),
    ],
)
def test_numbers(column, cells, options, numbers):
    table = column(cells, **options)
    assert table.kind("a") == "numeric"
    np.testing.assert_array_equal(table.column("a"), numbers)


@pytest.mark.parametrize(
    ("cells", "options", "moments"),
    [
        (["2021-04-01", "2021-04-01T10:30", "NA"], {}, ["2021-04-01", "2021-04-01 10:30"]),
        (["2021-04-01T10:30:00+02:00", "2021-04-01 10:30:15Z"], {}, ["2021-04-01 08:30", "2021-04-01 10:30:15"]),
        (["2021-04-01 10:30-03:30"], {}, ["2021-04-01 14:00"]),
        (["1/2/2021", "25/2/2021"], {}, ["2021-02-01", "2021-02-25"]),
        (["1/2/2021 3:05 PM", "2/25/21 12:10 AM"], {}, ["2021-01-02 15:05", "2021-02-25 00:10"]),
        (["01/02/2021"], {"date_order": "mdy"}, ["2021-01-02"]),
        (["01.02.2021", "03.04.2021"], {}, ["2021-02-01", "2021-04-03"]),
        (["1 Apr 2021", "02-Sep-21", "April 3, 2021"], {}, ["2021-04-01", "2021-09-02", "2021-04-03"]),
        (["2021/4/1", "2021-05"], {}, ["2021-04-01", "2021-05-01"]),
        (["20210401", "18990228"], {"types": {"a": "date"}}, ["2021-04-01", "1899-02-28"]),
        (["9:05", "18:00:30", "6 pm", "1 days 02:00:00"], {}, ["09:05", "18:00:30", "18:00", "26:00"]),
        (["18.00.00", "23.00.00"], {}, ["18:00", "23:00"]),
    ],
)
def test_dates_and_times(column, cells, options, moments):
    table = column(cells, **options)
    assert [moment_text(each, table.kind("a")) for each in table.column("a") if each == each] == moments


@pytest.mark.parametrize(
    ("cells", "options", "levels"),
    [
        (["T", "F", "N"], {}, ["F", "N", "T"]),
        (["Yes", "no", "Yes", "YES", "1"], {}, ["no", "Yes"]),
        (["TRUE", "", "true"], {}, ["False", "True"]),
        (["EU", "NA", "?"], {}, ["EU"]),
        (["EU", "NA", "?"], {"types": {"a": "nominal"}}, ["EU", "NA"]),
        (["1", "2", "NA"], {"types": {"a": "nominal"}}, ["1", "2"]),
        (["01", "1", "9.0"], {"types": {"a": "nominal"}, "missing": 9}, ["01", "1"]),
        (["1.2.10", "1.3.11"], {}, ["1.2.10", "1.3.11"]),
        (["'+ve", "'-ve", "''=x", "'tis"], {}, ["'=x", "'tis", "+ve", "-ve"]),
    ],
)
def test_categories(column, cells, options, levels):
    assert column(cells, **options).levels == {"a": levels}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2021", "03/04/2021"], "line 2, column 'a': in '01/02/2021', either the day or the month"),
        ([*(f"2021-01-0{day}" for day in range(1, 8)), "2021-02-30"], "line 9, .*'2021-02-30' is not a date"),
        (["1", "2", "<0.1", "4", "n.d.", "<0.1"], r"line 4, .*'<0.1' is not a number, nor 'n.d.' \(line 6\), '<0.1'"),
        (["(1.5)", "(2.5)", "3"], "'.1.5.' is not a number"),
        (["1.5-", "2.5 mg", "3"], "'1.5-' is not a number, nor '2.5 mg'"),
        (["1.5", "2.25", "3,5"], "'3,5' is not a number"),
        (["1,234", "2,345"], "could mark decimals or thousands.*`decimal:"),
    ],
)
def test_doubts(column, cells, message):
    with pytest.raises(InputError, match=message):
        column(cells)


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx"])
def test_typed_files_keep_their_categories(folder, name):
    pytest.importorskip("openpyxl")
    frame = pd.DataFrame({"code": ["01", "1", "01"], "region": ["NA", "EU", None], "y": [1.234, 2.5, 3.5]})
    frame.to_parquet(name) if name.endswith("parquet") else frame.to_excel(name, index=False)
    assert read_table(name, targets="y")[0].levels == {"code": ["01", "1"], "region": ["EU", "NA"]}


def test_later_files_may_spell_truth_and_dates_as_they_like(folder):
    first = folder("a.csv", "day,flag,y\n25/01/2020,1,yes\n02/03/2020,0,no\n")
    X, y = read_table(first, folder("b.csv", "day,flag,y\n01/02/2020,True,0\n01/02/2020,False,1\n"), targets="y")
    assert (y.schema.levels, y.dense()[:, 1].tolist()) == ({"y": ["no", "yes"]}, [1, 0, 0, 1])
    assert (moment_text(X.column("day")[2], "date"), X.column("flag").tolist()) == ("2020-02-01", [1, 0, 1, 0])


def test_three_letters_are_three_classes(folder):
    assert read_graphs(folder("g.csv", "graph,label,x\na,T,1\nb,F,2\nc,N,3\n"))[1].tolist() == ["T", "F", "N"]
    y = read_table(folder("t.csv", "a,y1,y2\n1,T,N\n2,F,F\n3,N,T\n"), targets="y*")[1]
    assert y.schema.levels == dict.fromkeys(["y1", "y2"], ["F", "N", "T"])  # noqa: RUF024


def test_columns_named_together_are_of_one_kind(folder):
    name = folder("t.csv", "a,sp1,sp2,wet\n1.5,0,7,1\n2.5,1,0,0\n")
    for targets in (["sp*", "wet"], ["sp1:sp2", "wet"], ["2..3", "wet"], ["2-3", "wet"]):
        assert read_table(name, targets=targets)[1].schema.kinds == ["numeric", "numeric", "label"]
    with pytest.raises(InputError, match="A range ends in names.*not in 'sp3'"):
        read_table(name, targets="sp1:sp3")


def test_ignore_is_obeyed_against_a_pattern_and_refused_against_a_name(folder):
    name = folder("t.csv", "a,y1,y2\n1.5,2.5,3.5\n")
    X, y = read_table(name, targets="y*", ignore="y2")
    assert (X.names, y.schema.names) == (["a"], ["y1"])
    with pytest.raises(InputError, match="'y2', which is also ignored"):
        read_table(name, targets="y2", ignore="y2")


RANDOM = np.random.default_rng(0)
RISING = np.sort(RANDOM.choice(4000, 300, replace=False))


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("sample_no", RISING, True),
        ("ID No", RISING, True),
        ("sample_no", RANDOM.permutation(RISING), True),
        ("Nr.", RISING, True),
        ("entry", np.sort(RANDOM.choice(400, 300, replace=False)), True),
        ("patient_id", np.arange(300) // 50, True),
        ("visit_id", np.arange(300) // 5, True),
        ("altitude", RISING, False),
        ("uric_acid", RANDOM.permutation(RISING), False),
        ("cell_number", RANDOM.permutation(RISING), False),
        ("year", np.arange(300) + 1700, False),
        ("row", np.arange(300) // 10, False),
        ("class_id", RANDOM.integers(0, 40, 300), False),
        ("video_id", RANDOM.integers(0, 2, 300), False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ids(folder, recwarn, name, values, is_id):
    pd.DataFrame({"a": np.linspace(0.1, 0.9, 300), name: values, "y": 1.5}).to_csv("t.csv", index=False)
    assert (name not in read_table("t.csv", targets="y")[0].names) == is_id
    assert any(f"Left out as ids or text: {name}" in str(each.message) for each in recwarn) == is_id
    assert name in read_table("t.csv", targets="y", types={name: "numeric"})[0].names


def test_words_in_a_bag_of_words_are_features(folder):
    words = "".join(f"@attribute {word} {{0,1}}\n" for word in ("id", "key", "index", "y"))
    assert read_table(folder("t.arff", words + "@data\n0,1,0,1\n1,0,1,0\n"), targets="y")[0].shape == (2, 3)


def test_a_target_of_many_levels_takes_linear_memory(folder):
    name = folder("t.csv", "a,name\n" + "".join(f"{row}.5,plot{row}\n" for row in range(30_000)))
    tracemalloc.start()
    targets = read_table(name, targets="name")[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (targets.classes.shape, peak < 50e6) == ((30_000, 30_000), True)


def test_each_level_is_folded_once_when_files_are_joined(folder, monkeypatch):
    from smrf_cli.data.typing import categories

    calls = []
    monkeypatch.setattr(categories.unicodedata, "normalize", lambda _, name: calls.append(name) or name)
    names = [folder(f"{part}.csv", "n,y\n" + "".join(f"{part}{row},1.5\n" for row in range(500))) for part in "ab"]
    assert len(read_table(*names, targets="y", types={"n": "nominal"})[0].levels["n"]) == 1000
    assert 0 < len(calls) < 5000


def test_grades_among_numbers_are_offered_as_categories(folder):
    with pytest.raises(InputError) as refusal:
        read_table(folder("t.csv", "a,y\n" + "1.5,1\n2.5,2\n3.5,3\n4.5,4a\n5.5,4b\n" * 4), targets="y")
    assert refusal.value.keys == {"types": {"y": "nominal"}}


def test_a_sorted_measurement_is_no_id(folder):
    rows = "".join(f"{row % 3},{row * row // 9},{2 * row},{row % 2}.5\n" for row in range(60))
    assert read_table(folder("t.csv", f"a,uric_acid,mass,y\n{rows}"), targets="y")[0].names == [
        "a",
        "uric_acid",
        "mass",
    ]


def test_a_code_that_fixes_the_graphs_labels_is_left_out():
    codes = np.arange(100.0) % 10 + 1
    classes = np.array([0, 1, 1, 0, 1, 0, 0, 1, 0, 1])[codes.astype(int) - 1]
    assert names_a_group("herd", codes, False, classes)
    assert not names_a_group("rings", codes, False, codes > 4)


def test_read_table_carries_weights_and_groups(folder):
    name = folder("t.csv", "a,g,w,y\n1.5,u,1,0\n2.5,u,1,0\n3.5,v,99,10\n4.5,v,99,10\n")
    X, y = read_table(name, targets="y", weight="w", group="g")
    assert X[1:3].groups.tolist() == ["u", "v"]
    assert BaselineRegressor().fit(X, y).predict(X).ravel() == pytest.approx([9.9] * 4)
