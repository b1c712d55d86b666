import gzip
import json

import numpy as np
import pandas as pd
import pytest

from smrf_cli import InputError, read_graphs
from smrf_cli.data.reading.attributes import group_columns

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
        (CLEAN + "Total,2,4.5,2,12,\n", "line 5, column 'graph': 'Total' marks a summary"),
        (CLEAN.splitlines()[0], "no data"),
    ],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_columns_form_attributes():
    names = ["pos_y", "Pos_X", "c_r", "c_b", "c_g", "s_10", "s_2", "lone_x"]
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


def test_edge_tables(tmp_path):
    (tmp_path / "bonds.csv").write_text("graph,Source,Target,order\nb,1,2,2\nother,7,8,1\n")
    graphs, _ = read(
        tmp_path, "graph,label,atom,mass\na,1,1,12\nb,0,1,14\nb,0,2,16\n", object="atom", edges=tmp_path / "bonds.csv"
    )
    assert [edges.to_dict("records") for _, edges in graphs] == [[], [{"order": 2, "source": "1", "target": "2"}]]
    with pytest.raises(InputError, match="bonds.csv, line 2, column 'Target': graph 'b' has no object '2'"):
        read(tmp_path, "graph,label,object,mass\nb,0,1,14\n", edges=tmp_path / "bonds.csv")


def test_times(tmp_path):
    text = "graph,label,Time,wind\na,1,2020-01-01 06:00,5\na,1,2020-01-02 00:00,6\n"
    assert read(tmp_path, text)[0].objects["time"].tolist() == [0, 18]
    with pytest.raises(InputError, match="line 3, column 'Time': this track has two rows"):
        read(tmp_path, text.replace("02 00", "01 06"))


def test_tu_folder(tmp_path):
    parts = {
        "graph_indicator": "1\n1\n2",
        "graph_labels": "-1\n1",
        "A": "1, 2\n2, 1",
        "node_labels": "6\n8\n6",
        "node_attributes": "0,1\n2,3\n4,5",
    }
    for name, content in parts.items():
        (tmp_path / f"X_{name}.txt").write_text(content)
    graphs, labels = read_graphs(tmp_path)
    assert labels.tolist() == [-1, 1]
    assert graphs[0][0][["type", "position_y"]].to_numpy().tolist() == [["6", 1], ["8", 3]]
    assert [len(edges) for _, edges in graphs] == [2, 0]
    (tmp_path / "X_node_labels.txt").write_text("6")
    with pytest.raises(InputError, match="X_node_labels.txt: there are 1 lines where 3"):
        read_graphs(tmp_path)


def test_multi_instance_arff(tmp_path):
    header = "@attribute id {p,q}\n@attribute bag relational\n@attribute f numeric\n"
    header += "@attribute k {u,v}\n@end bag\n@attribute c {0,1}\n@data\n"
    (tmp_path / "bags.arff").write_text(header + 'p,"1,u\\n2,v",1\nq,"?,v",0\n')
    graphs, labels = read_graphs(tmp_path / "bags.arff")
    assert (graphs.names.tolist(), labels.tolist(), graphs[0].to_numpy().tolist()) == (
        ["p", "q"],
        [1, 0],
        [[1, "u"], [2, "v"]],
    )


def test_coco(tmp_path):
    images = [
        {"id": 7, "file_name": "a.jpg", "width": 200, "height": 100},
        {"id": 8, "file_name": "b.jpg", "width": 9, "height": 9},
    ]
    boxes = [{"id": 1, "image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 20]}]
    (tmp_path / "c.json").write_text(
        json.dumps({"images": images, "annotations": boxes, "categories": [{"id": 3, "name": "cup"}]})
    )
    (tmp_path / "labels.csv").write_text("image,label\nb.jpg,no\n7,yes\n")
    graphs, labels = read_graphs(tmp_path / "c.json", labels=tmp_path / "labels.csv")
    assert labels.tolist() == ["yes", "no"]
    assert graphs[0].iloc[0].to_dict() == pytest.approx(
        {
            "category": "cup",
            "crowd": "no",
            "position_x": 0.2,
            "position_y": 0.8,
            "size_x": 0.2,
            "size_y": 0.2,
            "object": "1",
        }
    )


@pytest.mark.parametrize(
    "text", ["graph,source,target", "graph;source;target;order\r\n;;;\r\n", "Bonds\n\ngraph,source,target,order\n\n"]
)
def test_an_edge_table_of_only_a_header_means_no_edges(tmp_path, text):
    (tmp_path / "bonds.csv").write_text(text)
    graphs, _ = read(tmp_path, "graph,label,object,mass\na,1,1,12\nb,0,1,14\n", edges=tmp_path / "bonds.csv")
    assert [len(edges) for _, edges in graphs] == [0, 0]
