import gzip

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, read_graphs
from smrf_cli.data.attributes import group_columns

CLEAN = "graph,label,pos_x,pos_y,größe,kind\n01,1,0.5,1.25,3,oak\n01,1,2.5,,4,elm\n1,0,1.5,0.75,5,\n"


def read(tmp_path, text, **options):
    path = tmp_path / "scenes.csv"
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_graphs(path, **options)


VARIANTS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": CLEAN.replace("0.5", '"0,5"').replace("2.5", '"2,5"').replace("1.5", '"1,5"'),
    "byte-order mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,\n"),
    "title": "Survey, spring 2020\n\n" + CLEAN,
    "padded title": "Survey,,,,,\nsite,north,,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("graph,label", "Graph,LABEL"),
    "missing words": CLEAN.replace(",,", ",NA,").replace("5,\n", "5,?\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "scattered rows": "\n".join(np.array(CLEAN.splitlines())[[0, 1, 3, 2]]),
    "label on one row": CLEAN.replace("01,1,2.5", "01,,2.5"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_as_the_clean_file(tmp_path, variant):
    graphs, labels = read(tmp_path, VARIANTS[variant])
    assert graphs.names.tolist() == ["01", "1"]
    assert labels.tolist() == [1, 0]
    assert list(map(len, graphs)) == [2, 1]
    np.testing.assert_array_equal(graphs.objects.iloc[:, :3], [[0.5, 1.25, 3], [2.5, np.nan, 4], [1.5, 0.75, 5]])
    assert graphs.objects["kind"].fillna("none").tolist() == ["oak", "elm", "none"]


def test_compressed(tmp_path):
    (tmp_path / "scenes.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert len(read_graphs(tmp_path / "scenes.csv.gz")[0]) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("01,1,2.5", "01,0,2.5"), "line 3, column 'label': graph '01' has two labels.*line 2"),
        ("title\n\n" + CLEAN.replace("2.5", "high"), "line 5, column 'pos_x': 'high' is not a number"),
        (CLEAN.replace("2.5", "inf"), "line 3.*infinite"),
        (CLEAN.replace("label", "lable"), "no column 'label'. Did you mean 'lable'"),
        (CLEAN.replace("pos_y", "pos_x"), "two columns are named 'pos_x'"),
        (CLEAN + "2,1,0.5\n", "line 5: the row has 3 cells"),
        (CLEAN + "2,1,1,1,1,oak,more\n", "line 5: the row has 7 cells"),
        (CLEAN.replace("\n1,0", "\n,0"), "line 4, column 'graph'"),
        (CLEAN.replace("\n1,0", "\n1,"), "graph '1' has no label"),
        (CLEAN.replace(",4,", ',"4,000",'), "decimals or thousands"),
        (CLEAN.replace("elm", "Oak") + "2,1,1,1,1,oak\n", "differ only in letter case"),
        (CLEAN.encode("latin-1"), "line 1: this is not UTF-8"),
        (CLEAN.splitlines()[0], "no data"),
    ],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_columns_form_attributes():
    names = ["pos_y", "Pos_X", "c_r", "c_b", "c_g", "s_10", "s_2", "lone_x", "object_id"]
    objects = pd.DataFrame(np.ones((2, len(names))), columns=names).assign(kind_x="a", kind_y="b")
    assert {group.name: group.columns for group in group_columns(objects)} == {
        "pos": ["Pos_X", "pos_y"],
        "c": ["c_r", "c_g", "c_b"],
        "s": ["s_2", "s_10"],
        "lone_x": ["lone_x"],
        "kind_x": ["kind_x"],
        "kind_y": ["kind_y"],
    }
    assert group_columns(objects, {"mix": ["c_r", "s_*"]})[0].columns == ["c_r", "s_10", "s_2"]
