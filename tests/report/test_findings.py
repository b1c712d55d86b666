from smrf_cli.experiment.results import Finding
from smrf_cli.models.description import Node
from smrf_cli.report.findings import findings
from tests.report.helpers import dataset, lines, model, run, texts


def found(**content):
    return list(findings([run({"d": dataset({"m": model(**content)})}, command="train")]))


def test_a_ranking_draws_its_top_twenty_and_files_all():
    rows = [[f"f{place}", 30 - place, 0.5] for place in range(25)]
    (picture,) = found(findings={"ranking": Finding(columns=["feature", "permutation", "standard_error"], rows=rows)})
    (panel,) = picture.draw().axes
    assert [bar.get_width() for bar in panel.patches] == list(range(30, 10, -1))
    assert texts(panel.get_yticklabels()) == [f"f{place}" for place in range(20)]
    assert panel.yaxis_inverted()
    assert panel.collections[0].get_segments()[0].tolist() == [[29.5, 0], [30.5, 0]]
    assert picture.points.to_numpy().tolist() == rows


def test_other_findings_are_tables():
    (table,) = found(findings={"out_of_bag": Finding(columns=["metric", "value"], rows=[["rrmse", 0.12345]])})
    assert table.name == "findings/d/m.out_of_bag"
    assert table.rows == [["rrmse", "0.123"]]
    assert table.label_columns == 1


def test_each_leaf_shows_its_path_its_members_and_then_its_prototype():
    yes = Node(role="leaf", text="", detail="2 rows", answer="yes", series=[[1, 2], [3, 4]])
    no = Node(role="leaf", text="", detail="3 rows", answer="no", series=[[5, 6], [7, 8]])
    (picture,) = found(trees={"": Node(role="question", text="x > 1", children=[yes, no])})
    assert {panel.get_title(): lines(panel) for panel in picture.draw().axes} == {
        "x > 1: yes\n2 rows": [[[0, 3], [1, 4]], [[0, 1], [1, 2]]],
        "x > 1: no\n3 rows": [[[0, 7], [1, 8]], [[0, 5], [1, 6]]],
    }
