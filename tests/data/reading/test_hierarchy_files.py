import pytest

from smrf_cli import InputError, read_table
from tests.helpers import classes_of

GAF = "!gaf-version: 2.2\n" + "".join(
    f"DB\tP{gene}\t{gene}\t{qualifier}\t{term}\tREF\tIDA\n"
    for gene, qualifier, term in [("g1", "enables", "X:1"), ("g1", "NOT|enables", "X:2"), ("g2", "", "X:2")]
)


@pytest.mark.parametrize(
    "annotations",
    [
        "gene,term\ng1,X:1\ng2,X:2\n",
        "g1\tX:1\ng2\tX:2\n",
        "Annotations\n\ngene\tterm\tqualifier\ng1\tX:1\tenables\ng1\tX:2\tNOT|enables\nG2\tX:2\t\n",
        GAF,
    ],
)
def test_annotations(folder, annotations):
    options = {"column": "gene", "annotations": folder("terms.txt", annotations)}
    y = read_table(folder("t.csv", "gene,x\ng1,1\ng2,2\n"), hierarchy=options)[1]
    assert classes_of(y) == [{"X:1"}, {"X:2"}]


def test_annotations_of_other_keys_are_named(folder):
    options = {"column": "gene", "annotations": folder("terms.txt", "g9\tX:1\ng2\tX:2\n")}
    with pytest.warns(UserWarning, match="1 keys match no row: g9"):
        read_table(folder("t.csv", "gene,x\ng1,1\ng2,2\n"), hierarchy=options)
    with pytest.raises(InputError, match=r"terms.txt: none of its keys \(g9, g2\)"):
        read_table(folder("t.csv", "gene,x\nh1,1\nh2,2\n"), hierarchy=options)


def test_lineages_and_words_for_missing(folder):
    name = folder("t.tsv", "x\ttaxon\n1\tk; p; c\n2\tk; q; c|m\n3\tN/A\n4\tnull\n5\tunknown\n")
    y = read_table(name, hierarchy={"column": "taxon", "separator": ";"}, missing="unknown")[1]
    assert classes_of(y) == [{"k", "k;p", "k;p;c"}, {"k", "k;q", "k;q;c", "m"}, set(), set(), set()]


def test_nested_mulan_labels_are_a_hierarchy(folder):
    folder("t.xml", '<labels><label name="a"><label name="b"/></label><label name="c"/></labels>')
    labels = "".join(f"@attribute {name} {{0,1}}\n" for name in "abc")
    y = read_table(folder("t.arff", f"@attribute x real\n{labels}@data\n1,0,1,0\n2,0,0,1\n"))[1]
    assert (y.schema.hierarchy.parents, classes_of(y)) == ([[], [0], []], [{"a", "b"}, {"c"}])


def test_an_ontologys_defaults_and_chains(folder):
    pytest.importorskip("obonet")
    terms = {
        1: "namespace: p",
        2: "relationship: BFO:0000050 X:1",
        3: "is_obsolete: true\nreplaced_by: X:2",
        4: "is_obsolete: true\nreplaced_by: X:3\nalt_id: X:40",
    }
    text = "format-version: 1.2\nontology: x\ndefault-namespace: p\n"
    text += "".join(f"\n[Term]\nid: X:{number}\n{facts}\n" for number, facts in terms.items())
    options = {"column": "go", "obo": folder("x.obo", text)}
    assert (
        classes_of(read_table(folder("t.csv", "x,go\n1,X:4\n2,X:40\n"), hierarchy=options)[1]) == [{"X:1", "X:2"}] * 2
    )


def test_a_lineage_ends_where_its_ranks_do(folder):
    content = "x,c\n1.5,A/b/NA\n2.5,A/NA/NA\n3.5,NA/NA/NA\n4.5,B/NA/d\n"
    y = read_table(folder("t.csv", content), hierarchy={"column": "c"})[1]
    assert y.schema.names == ["A", "A/b", "B", "B/NA", "B/NA/d"]
    assert y.classes.sum(axis=1).tolist() == [2, 1, 0, 3]


@pytest.mark.parametrize("denial", ["NOT enables", "not", "NOT|enables"])
def test_a_qualifier_before_the_term_denies_it(folder, denial):
    notes = folder("a.csv", f'gene,qualifier,term\ng1,enables,"GO:1, GO:2"\ng2,{denial},GO:1\ng2,,GO:2\n')
    y = read_table(folder("t.csv", "gene,x\ng1,1.5\ng2,2.5\n"), hierarchy={"column": "gene", "annotations": notes})[1]
    assert (y.schema.names, y.classes.toarray().tolist()) == (["GO:1", "GO:2"], [[1, 1], [0, 1]])
