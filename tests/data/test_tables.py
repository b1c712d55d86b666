import gzip

import numpy as np
import pandas as pd
import pytest

from smrf_cli import Hierarchy, InputError, read_table
from tests.helpers import classes_of

HEADER = "%\n@RELATION r\n@attribute 'wet mass' numeric\n@Attribute soil{clay,'dry, sand'}\n@attribute y real\n@DATA\n"


def read(tmp_path, text, name="data.arff", **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(tmp_path / name, **options)


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,clay,0\n?,'dry, sand',2\n0,?,3\n",
        '1.5, "clay", 0 % note\r\n\r\n% note\r\n? ,"dry, sand",2,{1}\r\n0,?,3',
        "{0 1.5}\n{0 ?, 1 'dry, sand', 2 2}\n{2 3,1 ?}\n",
        "1.5,clay,0\n{0 ?, 1 'dry, sand', 2 2}\n0,?,3\n",
    ],
)
def test_dense_sparse_and_quoted_rows(tmp_path, rows):
    X, y = read(tmp_path, gzip.compress((HEADER + rows).encode()), "data.ARFF.gz", targets="y")
    assert (X.names, X.levels) == (["wet mass", "soil"], {"soil": ["clay", "dry, sand"]})
    np.testing.assert_array_equal(X.dense(), [[1.5, 0], [np.nan, 1], [0, np.nan]])
    assert y.numbers.ravel().tolist() == [0, 2, 3]


def test_sparse_indices_from_one(tmp_path):
    text = HEADER + "{1 1.5, 2 clay, 3 7}\n"
    with pytest.raises(InputError, match="line 7.*count from 1, as in Clus.*sparse_index: 1"):
        read(tmp_path, text, targets="y")
    assert read(tmp_path, text, targets="y", sparse_index=1)[1].numbers.item() == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,clay,2\n1,clay\n", "line 8: the row has 2 values for 3"),
        (HEADER + "1,cley,2\n", "line 7: 'cley' is no value of the attribute 'soil'. Did you mean 'clay'"),
        (HEADER + "one,clay,2\n", "line 7: 'one' is no value of the attribute 'wet mass'"),
        (HEADER + "1,'clay,2\n", "line 7: a quote is not closed"),
        (HEADER + "{0 1, 9 2}\n", "index 9 is out of range"),
        (HEADER + "{0 1, 0 2}\n", "index 0 is given twice"),
        (HEADER + "{0 1, 2\n", "malformed"),
        (HEADER + "1,clay,2,{-1}\n", "weight"),
        (HEADER.replace("real", "tuple"), "line 5: 'y' has the unsupported type 'tuple'"),
        (HEADER, "no rows"),
        (
            "@attribute a numeric\n@attribute c hierarchical root/a,a/b,b/c,c/a\n@data\n1,a\n",
            "line 2.*cycle: a -> b -> c -> a",
        ),
        (
            "@attribute a numeric\n@attribute c hierarchical a,a/b\n@data\n1,a/c\n",
            "line 4, column 'c': 'a/c' is not in the",
        ),
    ],
    ids=lambda value: value[-22:],
)
def test_malformed_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **({"targets": "y"} if "@DATA" in text else {}))


def test_targets_come_from_the_spec_then_the_xml_then_meka(tmp_path):
    text = (
        "@relation 'r: -C {}'\n" + "".join(f"@attribute {name} {{{{0,1}}}}\n" for name in "abcd") + "@data\n1,0,1,0\n"
    )
    assert read(tmp_path, text.format(2))[1].schema.names == ["a", "b"]
    assert read(tmp_path, text.format(-1))[1].schema.names == ["d"]
    (tmp_path / "data.xml").write_text('<labels xmlns="urn:x"><label name="c"><label name="b"/></label></labels>')
    assert read(tmp_path, text.format(2))[1].schema.of_kind("label") == ["b", "c"]
    assert read(tmp_path, text.format(2), targets="a")[1].schema.names == ["a"]


def test_both_hierarchical_forms(tmp_path):
    text = "@attribute name key\n@attribute x numeric\n@attribute class hierarchical {}\n@data\ng1,1,{}\ng2,2,?\n"
    X, y = read(tmp_path, text.format("01/0,01,02/1/3", "01/0@02/1"))
    assert X.names == ["x"]
    assert classes_of(y) == [{"01", "01/0", "02", "02/1"}, set()]
    assert y.informative.tolist() == [True, False]
    assert classes_of(read(tmp_path, text.format("root/a,root/b,a/c,b/c", "c"))[1])[0] == {"a", "b", "c"}
    assert classes_of(read(tmp_path, text.format("a/c,b/c", "a/c"), hierarchy={"form": "tree"})[1])[0] == {"a", "a/c"}


@pytest.mark.parametrize(("combination", "weight"), [("mean", 0.375), ("sum", 0.75), ("min", 0.25), ("max", 0.5)])
def test_class_weights(combination, weight):
    hierarchy = Hierarchy.from_edges([("root", "a"), ("a", "b"), ("a", "c"), ("b", "c")])
    assert hierarchy.weights(0.5, combination).tolist() == [1, 0.5, weight]


OBO = """format-version: 1.2
data-version: 2020-01-01
ontology: x
""" + "".join(
    f"\n[Term]\nid: X:{number}\nname: t{number}\nnamespace: {space}\n{more}\n"
    for number, space, more in [
        (1, "p", ""),
        (2, "p", "is_a: X:1 ! t1\nalt_id: X:20"),
        (3, "p", "relationship: part_of X:2\nrelationship: regulates X:7\nrelationship: part_of X:4"),
        (4, "f", ""),
        (5, "p", "is_obsolete: true\nreplaced_by: X:3"),
        (6, "p", "is_obsolete: true\nconsider: X:7"),
        (7, "p", ""),
    ]
)


def test_hierarchies_for_csv(tmp_path):
    y = read(tmp_path, "x,go\n1,a/x;b/x\n2,b\n", "t.csv", hierarchy={"column": "go"})[1]
    assert classes_of(y) == [{"a", "a/x", "b", "b/x"}, {"b"}]
    (tmp_path / "edges.csv").write_text("Child,Parent\nx,a\nx,b\n")
    y = read(tmp_path, "x,go\n1,x\n2,b\n", "t.csv", targets="go", hierarchy={"edges": str(tmp_path / "edges.csv")})[1]
    assert classes_of(y) == [{"a", "b", "x"}, {"b"}]


def test_hierarchy_from_an_ontology(tmp_path):
    pytest.importorskip("obonet")
    (tmp_path / "x.obo").write_text(OBO)
    (tmp_path / "terms.csv").write_text("gene,term\ng1,X:5\ng2,X:20\ng2,X:6\n")
    options = {"column": "gene", "obo": str(tmp_path / "x.obo"), "annotations": str(tmp_path / "terms.csv")}
    with pytest.warns(UserWarning, match="1 annotations to obsolete terms"):
        y = read(tmp_path, "gene,x\ng1,1\ng2,2\n", "t.csv", hierarchy=options)[1]
    assert classes_of(y) == [{"X:1", "X:2", "X:3"}, {"X:1", "X:2"}]


def test_types_ids_and_parquet(tmp_path):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(
        {
            "plot": [f"p{row}" for row in range(24)],
            "sample": range(1024, 1000, -1),
            "x": [0.5, 2.5] * 12,
            "zone": [1, 7, 9] * 8,
        }
        | {"bod5": [1.5, 2] * 12, "present": [0, 1] * 12, "grade": ["a", "b", "c"] * 8, "wet": ["Yes", "no", "NO"] * 8}
    )
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv", index=False)
    for name in ("t.parquet", "t.csv"):
        X, y = read_table(
            tmp_path / name, targets=["grade", "BOD*", "present"], types={"zone": "nominal"}, ignore="wet"
        )
        assert (X.names, X.levels) == (["x", "zone"], {"zone": ["1", "7", "9"]})
        assert y.schema.kinds == ["nominal", "numeric", "label"]
        assert read_table(tmp_path / name, targets=["present", "wet"])[1].dense()[:3].tolist() == [
            [0, 1],
            [1, 0],
            [0, 0],
        ]


def test_joined_files_match_categories_by_name(tmp_path):
    (tmp_path / "a.csv").write_text("soil,y\nsand,1.5\nloam,2\n")
    (tmp_path / "b.csv").write_text("y,soil\n3,clay\n4,sand\n")
    X, _ = read_table(tmp_path / "a.csv", tmp_path / "b.csv", targets="y")
    assert [X.levels["soil"][int(code)] for code in X.dense()[:, 0]] == ["sand", "loam", "clay", "sand"]


def test_series_attribute(tmp_path):
    y = read(tmp_path, "@attribute x numeric\n@attribute s timeseries\n@data\n1,[1,2,4]\n2,[3, 1]\n")[1]
    np.testing.assert_array_equal(y.numbers, [[1, 2, 4], [3, 1, np.nan]])
    with pytest.raises(InputError, match="differ in length"):
        read_table(tmp_path / "data.arff", distance="qdm")


ROWS = "".join(f"{row % 7}.5,{row % 5}.25\n" for row in range(50))


@pytest.mark.parametrize(
    "text",
    [
        "a,y,,\n" + ROWS.replace("\n", ",,\n").replace("6.5,0.25,,", "6.5,0.25,outlier,check"),
        ",,a,y\n" + "".join(f"{index},{index},{row}\n" for index, row in enumerate(ROWS.split())),
        "Exported,2020-01-01\na,y\n" + ROWS,
        "no,a,y\n" + "".join(f"{7 * index % 53},{row}\n" for index, row in enumerate(ROWS.split())),
    ],
    ids=["a note beside the table", "two indices", "a wide title", "a shuffled counter with gaps"],
)
def test_what_surrounds_a_table(tmp_path, text):
    X, y = read(tmp_path, text, "t.csv", targets="y")
    assert (X.names, len(X), y.numbers[1, 0]) == (["a"], 50, 1.25)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,y\nmg,cm\n" + ROWS, "lines 1 and 2: either could be the header"),
        (ROWS.replace("\n", ",u\n"), "looks like data"),
        ('a,note,y\n1,"big,1\n2,ok,2\n3,5",3\n4,ok,4\n', "line 2: a quote opens here"),
        ("a;y\n1.200;1\n850;2\n12.500;3\n", "decimals or thousands"),
        ('a,b,y\n"1,200","1,2",1\n850,3,2\n', "decimals or thousands"),
        ("y,b,a\n" + ROWS.replace("\n", ",3.25%\n"), "'3.25%' is not a number"),
    ],
    ids=lambda value: value[:14],
)
def test_ambiguous_tables(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, "t.csv", targets="y")


def test_later_files_and_paths_may_spell_differently(tmp_path):
    (tmp_path / "a.csv").write_text("zone,y\n1,High\n2,Low\n")
    (tmp_path / "b.csv").write_text("zone,y\n2.0,low\n1.0,HIGH\n")
    X, y = read_table(tmp_path / "a.csv", tmp_path / "b.csv", targets="y", types={"zone": "nominal"})
    assert X.dense().ravel().tolist() == y.dense()[:, 1].tolist() == [0, 1, 1, 0]
    y = read(tmp_path, "x,y\n1,An/Dog; Pl / Oak/\n2,an/dog\n", "t.csv", hierarchy={"column": "y"})[1]
    assert classes_of(y) == [{"An", "An/Dog", "Pl", "Pl/Oak"}, {"An", "An/Dog"}]


PLOTS = "plot,cover,rain,y\nnorth,1.5,10,3\nsouth,2.25,40,4\neast,4,20,9\n"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (PLOTS + "Total,7.75,70,16\n", 5),
        (PLOTS + "\nmean,2.58,23,5.3\nsd,1.28,15,3.2\n", 6),
        (PLOTS + "max,4,40,9\nAverage:,2.583333,23.33333,\n", 6),
        ((PLOTS + "Grand total,7.75,70,16\n").replace(",", ";").replace(".", ","), 5),
        ("id,rain,y\n1,10,3\n2,40,4\n3,20,9\nSUM,70,16\n", 5),
    ],
)
def test_a_summary_row_is_refused(tmp_path, text, line):
    with pytest.raises(InputError, match=f"data.csv, line {line}, .*summary of the rows above.*Delete this row"):
        read(tmp_path, text, "data.csv", targets="y")


@pytest.mark.parametrize("text", [PLOTS + "total,3.5,70,6.5\n", PLOTS.replace("south", "average") + "average,3,23,5\n"])
def test_a_category_named_like_a_summary_is_data(tmp_path, text):
    assert len(read(tmp_path, text, "data.csv", targets="y")[0]) == 4


def test_an_empty_column_takes_its_type_from_a_later_file(tmp_path):
    paths = [tmp_path / f"{number}.csv" for number in range(3)]
    for path, note in zip(paths, ["", "wet", "7"], strict=True):
        path.write_text(f"a,note,y\n1.5,{note},2\n")
    X, _ = read_table(*paths, targets="y")
    assert X.levels == {"note": ["wet", "7"]}
    np.testing.assert_array_equal(X.dense()[:, 1], [np.nan, 0, 1])
