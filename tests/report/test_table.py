import numpy as np
import pandas as pd
import pytest

from smrf_cli.report.table import ReportTable


def table(rows, best=(), note=""):
    return ReportTable("t", "T", ["name", "x"], rows, 1, pd.DataFrame(), set(best), note)


def unpadded(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_cells_of_numbers():
    numbers = pd.DataFrame({"data_set": ["a", None], "count": [1200, 3], "p": [0.012345, np.nan], "x": [12345.6, 2.0]})
    made = ReportTable.of("t", "T", numbers)
    assert made.header == ["Data set", "Count", "P", "X"]
    assert made.rows == [["a", "1200", "0.0123", "12,346"], ["", "3", "", "2"]]


def test_names_stand_left_and_figures_right_and_neither_is_read_as_a_number():
    assert table([["007", "0.500"], ["1e3", "12.250"]], best=[(0, 1)]).text().splitlines() == [
        "name         x",
        "------  ------",
        "007      0.500",
        "1e3     12.250",
    ]


def test_markdown():
    assert table([["a", "1"], ["b", "2"]], best=[(1, 1)], note="A *note*.").markdown().splitlines() == [
        "| name   |     x |",
        "|:-------|------:|",
        "| a      |     1 |",
        "| b      | **2** |",
        "",
        r"A \*note\*.",
    ]


def test_latex():
    assert unpadded(table([["a", "1 ± 2"]], best=[(0, 1)]).latex()) == [
        r"\begin{tabular}{lr}",
        r"\hline",
        r"name & x \\",
        r"\hline",
        r"a & \textbf{1 $\pm$ 2} \\",
        r"\hline",
        r"\end{tabular}",
    ]


@pytest.mark.parametrize(
    ("name", "markdown", "latex"),
    [
        ("a_b|c", r"a_b\|c", r"a\_b\textbar{}c"),
        ("_a_", r"\_a\_", r"\_a\_"),
        ("<i>&", r"\<i\>\&", r"\textless{}i\textgreater{}\&"),
        (r"\input{x}%", r"\\input{x}%", r"\textbackslash{}input\{x\}\%"),
        ("[a](b)*", r"\[a\](b)\*", "{[}a{]}(b){*}"),
        ("$a^2$ ~#", r"\$a^2\$ \~#", r"\$a\textasciicircum{}2\$ \textasciitilde{}\#"),
        ("two\nlines", "two lines", "two lines"),
    ],
)
def test_names_stay_text(name, markdown, latex):
    made = table([[name, "1"]])
    assert f"| {markdown} | 1 |" in unpadded(made.markdown())
    assert rf"{latex} & 1 \\" in unpadded(made.latex())


def test_a_table_without_rows_keeps_its_columns():
    assert table([]).latex().startswith(r"\begin{tabular}{lr}")
    assert unpadded(table([]).markdown())[0] == "| name | x |"
