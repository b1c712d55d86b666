"""Files as people and programs save them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, read_graphs, read_table
from smrf_cli.data.formats.opening import open_sheet

ROWS = [(f"{row % 7}.5", "ab"[row % 2], f"{row}.25") for row in range(30)]


def joined(separator, rows=ROWS, end="\n"):
    return "".join(separator.join(row) + end for row in rows)


CLEAN = "a,k,y\n" + joined(",")
NUMBERED = [(f'"{place + 1}"', a, f'"{k}"', y) for place, (a, k, y) in enumerate(ROWS)]
LAYOUTS = {
    "write.table": ('"a" "k" "y"\n' + joined(" ", NUMBERED), {}),
    "write.table with tabs": ("a\tk\ty\n" + joined("\t", NUMBERED), {}),
    "write.table with commas": ('"a","k","y"\n' + joined(",", NUMBERED), {}),
    "aligned columns": ("  a   k   y\n" + "".join(f"  {a}  {k}   {y}\n" for a, k, y in ROWS), {}),
    "a separator after each row": ("a,k,y\n" + joined(",", end=",\n"), {}),
    "a separator after some rows": (CLEAN.replace("3.25\n", "3.25,\n"), {}),
    "spaces before quotes": ('a, "k", y\n' + joined(", ", [row[1:] for row in NUMBERED]), {}),
    "old line ends": (CLEAN.replace("\n", "\r"), {}),
    "a title with commas": ("Plots, 2020, north\n" + CLEAN.replace(",", ";").replace(".", ","), {}),
    "an odd separator": (CLEAN.replace(",", "~"), {"separator": "~"}),
    "a named separator": (CLEAN.replace(",", "\t"), {"separator": "tab"}),
    "a title like a header": ("made,by,us\n\n" + CLEAN, {"header_row": 3}),
    "notes below": (CLEAN + "\nSource: us\nDo not cite\n", {"footer_rows": 2}),
    "UTF-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "cp1252": (("Größe\n" + CLEAN).encode("cp1252"), {"encoding": "cp1252"}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_read_as_the_clean_file(folder, layout):
    content, options = LAYOUTS[layout]
    X, y = read_table(folder("t.txt", content), targets="y", **options)
    assert (X.names, X.levels) == (["a", "k"], {"k": ["a", "b"]})
    assert np.column_stack([X.dense(), y.numbers]).tolist() == [[n % 7 + 0.5, n % 2, n + 0.25] for n in range(30)]


@pytest.mark.parametrize("header", ["site,reads,y", "site,16S_reads,y"])
def test_a_gap_in_the_first_row_is_data(folder, header):
    rows = "".join(f"{'ew'[row % 2]},{row * 7 % 11},{'uv'[row % 3 > 0]}\n" for row in range(50))
    X, _ = read_table(folder("t.csv", f"{header}\nnorth,NA,u\n{rows}"), targets="y")
    assert (X.names, len(X)) == (header.split(",")[:2], 51)


def test_semicolons_in_every_cell_are_no_separator(folder):
    X, y = read_table(folder("t.csv", "x,go\n" + "1.5,a;b\n2.5,b;c\n" * 9), hierarchy={"column": "go"})
    assert (len(X), y.schema.names) == (18, ["a", "b", "c"])


@pytest.mark.parametrize("note", ["one, two, three\nfour, five, six", "x" * 200_000, "y" * 3_000_000], ids=len)
def test_long_cells_and_cells_over_several_lines(folder, note):
    X, y = read_table(folder("t.csv", f'a,note,y\n1.5,"{note}",2\n2.5,ok,3\n3.5,ok,4\n'), targets="y")
    assert (set(X.levels["note"]), y.numbers.ravel().tolist()) == ({note, "ok"}, [2, 3, 4])
    with pytest.raises(InputError, match=f"line {4 + note.count(chr(10))}, column 'a'"):
        read_table(folder("t.csv", f'a,note,y\n1.5,"{note}",2\n2.5,ok,3\nx,ok,4\n'), targets="y")


@pytest.mark.parametrize("rest", ["3,4,ok\n4,5,ok\n", "5,,z\n5,6,z\n5,NA,z\n", "x,y\n"])
def test_a_quote_that_never_closes(folder, rest):
    with pytest.raises(InputError, match="line 3: a quote opens here"):
        read_table(folder("t.csv", f'a,y,note\n1,2,ok\n2,3,"big\n{rest}'), targets="y")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,a,y\n" + "".join(f"s{row},0.5,{row},ok\n" for row in range(9)), "line 2: the row has 4 cells"),
        ("a,y\n4.5,20,\n5.5,30,check\n7.5,40,\n6.0,50,\n", "line 3: the row has 3 cells"),
        ("a\ty\n4.5\t20\t\n5.5\t30\tcheck\n7.5\t40\t\n" + "1\t2\t\n" * 9, "line 3: the row has 3 cells"),
        ('"a" "when" "y"\n' + '"1" 6.1 2024-01-01 10:00:00 12.3\n' * 9, "line 2: the row has 5 cells"),
        (",a,y\ns,n.d.,u\n" + "".join(f"s{row},{row}.5,v\n" for row in range(9)), "lines 1 and 2: either"),
        ("a,10m_wind,y\nlow,calm,u\n" + "1.5,2.5,v\n" * 9, "lines 2 and 1: either"),
        ("site,a,y\n" + "".join(f"s{row},{row},{2 * row}\n" for row in range(9)) + ",36,72\n", "footer_rows: 1"),
    ],
)
def test_rows_that_could_be_misread_are_refused(folder, content, message):
    with pytest.raises(InputError, match=message):
        read_table(folder("t.csv", content), targets="y")


def test_one_column_whose_cells_hold_spaces(folder):
    assert open_sheet(Path(folder("t.csv", "a\n" + "0 days 01:00:00\n" * 9))).names == ["a"]


def test_one_column_beside_row_names(folder):
    sheet = open_sheet(Path(folder("t.csv", '"","a"\n"1",6.13\n"2",7.5\n"3",8.5\n')))
    assert (sheet.names, len(sheet)) == (["Unnamed: 0", "a"], 3)


@pytest.mark.parametrize("odd", ["n.d.", "0,5"])
def test_a_workbook_s_numbers_have_no_decimal_mark(folder, odd):
    pytest.importorskip("openpyxl")
    pd.DataFrame({"a": [1.234, 2.125, 850, odd], "y": [1, 2, 3, 4]}).to_excel("t.xlsx", index=False)
    X, _ = read_table("t.xlsx", targets="y", missing=["n.d."], decimal=",")
    assert X.column("a")[:3].tolist() == [1.234, 2.125, 850]


def test_workbooks(folder):
    pytest.importorskip("openpyxl")
    frame = pd.DataFrame({"a": [1.234, "NA", 2.345], "k": ["u", "NA", "v"], "n": ["1.5", "2", "3"], "y": [1, 2, 3]})
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"About": ["a survey"]}).to_excel(book, sheet_name="Notes", index=False)
        frame.to_excel(book, sheet_name="Plots", index=False, startrow=2, startcol=1)
    X, _ = read_table("t.xlsx", targets="y")
    np.testing.assert_array_equal(X.dense(), [[1.234, 0, 1.5], [np.nan, np.nan, 2], [2.345, 1, 3]])
    with pd.ExcelWriter("t.xlsx", mode="a") as book:
        frame.assign(y=[7, "x", 9]).to_excel(book, sheet_name="Later", index=False)
    with pytest.raises(InputError, match="sheets Plots, Later all hold tables.*`sheet:"):
        read_table("t.xlsx", targets="y")
    assert read_table("t.xlsx", targets="y", sheet=2, header_row=3)[1].numbers.ravel().tolist() == [1, 2, 3]
    with pytest.raises(InputError, match="t.xlsx, row 3, column 'y': 'x' is not a number"):
        read_table("t.xlsx", targets="y", sheet="later")
    with pytest.raises(InputError, match="no workbook"):
        read_table(folder("bad.xlsx", CLEAN), targets="y")


def test_parquet(folder):
    frame = pd.DataFrame({"site": ["s1", "s2"], "a": [0.5, 1.5], "year": [2020, 2021], "y": [1.5, 2.5]})
    frame.set_index("site", drop=False).assign(blob=[b"\xff", b"\xfe"]).to_parquet("t.parquet")
    frame.to_parquet("parts", partition_cols=["year"])
    for name in ("t.parquet", "parts"):
        assert read_table(name, targets="y", key="site")[0].dense().tolist() == [[0.5, 2020], [1.5, 2021]]
    frame.assign(y=[["A/x", "B"], []]).to_parquet("t.parquet")
    for options in ({"targets": "y"}, {"hierarchy": {"column": "y"}}):
        y = read_table("t.parquet", **options)[1]
        assert (y.schema.names, y.informative.tolist()) == (["A", "A/x", "B"], [True, False])


@pytest.mark.parametrize(
    ("levels", "rows", "expected"),
    [
        ("a b c", "1 a 2\n3\tc\t4", ["a", "c"]),
        ("'a b' 'c'", "1 'a b' 2\n3 , c 4", ["a b", "c"]),
        ("a b,c", "1,a b,2\n3,c,4", ["a b", "c"]),
        ("[0-5),[5-9]", "1,[0-5),2\n3,[5-9],4", ["[0-5)", "[5-9]"]),
        ("'?',c", "1,'?',2\n3,?,4", ["?", None]),
        ("a,c", "1,a,2 % was, {9}\n3,c,4", ["a", "c"]),
        ("'5%',c", "1,'5%',2\n{0 3 1 c 2 4}", ["5%", "c"]),
        ("c,a", "{0 1,1 a,2 2}\n{0 3,2 4}", ["a", "c"]),
    ],
)
def test_arff_as_weka_reads_it(folder, smrf, levels, rows, expected):
    name = folder(
        "t.arff", f"@relation r\n@attribute x real\n@attribute k {{{levels}}}\n@attribute y real\n@data {rows}"
    )
    X, y = read_table(name, targets="y")
    assert [None if np.isnan(code) else X.levels["k"][int(code)] for code in X.column("k")] == expected
    assert (X.column("x").tolist(), y.numbers.ravel().tolist()) == ([1, 3], [2, 4])


def test_arff_weights_repeats_and_meka(folder):
    header = "@relation 'r: -c -1'\n@attribute x real\n@attribute x real\n@attribute y {0,1}\n@data\n"
    name = folder("t.arff", header + "1,2,1 {3}\n3,4,0 % {9}\n{0 5} {2}\n")
    with pytest.warns(UserWarning, match=r"repeat a name are numbered: 'x \(2\)' \(line 3\)"):
        X, y = read_table(name)
        weights = open_sheet(Path(name)).weights
    assert (X.names, y.schema.names, weights.tolist()) == (["x", "x (2)"], ["y"], [3, 1, 2])
    bags = "@attribute i {p}\n@attribute b relational % bag\n@attribute f real\n@end b\n@attribute c {0,1}\n@data\n"
    assert len(read_graphs(folder("b.arff", bags + 'p,"1\\n2",1'))[0][0]) == 2


def test_every_label_column_of_a_tu_set(folder):
    for name, content in {"graph_indicator": "1\n2", "graph_labels": "0\n1", "node_labels": "1, 5\n1, 6"}.items():
        folder(f"X_{name}.txt", content)
    assert read_graphs(".")[0].objects[["type", "type (2)"]].to_numpy().tolist() == [["1", "5"], ["1", "6"]]


@pytest.mark.parametrize(
    ("box", "image", "message"),
    [
        ({"image_id": "7", "category_id": "3", "iscrowd": 1}, {}, None),
        ({"image_id": 9}, {}, "image_id 9, which `images` does not list"),
        ({"category_id": 4}, {}, "category_id 4, which `categories` does not list"),
        ({}, {"width": None}, "no width and height: 7"),
    ],
)
def test_coco_ids(folder, box, image, message):
    content = {
        "images": [{"id": 7, "width": 9, "height": 9} | image],
        "categories": [{"id": 3, "name": "cup"}],
        "annotations": [{"id": 1, "image_id": 7, "category_id": 3, "bbox": [1, 1, 2, 2]} | box],
    }
    files = folder("c.json", json.dumps(content)), folder("labels.csv", "image,label\n7,yes\n")
    if message:
        with pytest.raises(InputError, match=message):
            read_graphs(files[0], labels=files[1])
    else:
        objects = read_graphs(files[0], labels=files[1])[0].objects
        assert objects[["category", "crowd"]].to_numpy().tolist() == [["cup", "yes"]]
