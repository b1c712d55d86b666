import pandas as pd

from smrf_cli.csv_output import as_cell
from smrf_cli.report.table import Table


def test_names_stay_text():
    table = Table("t", "T", ["name", "x"], [["a_b|<i>\\input{x}%", "1 ± 2"]], 1, pd.DataFrame(), {(0, 1)})
    assert r"| a_b\|\<i\>\\input{x}% | **1 ± 2** |" in table.markdown()
    assert r"\textbackslash{}input\{x\}\% & \textbf{1 $\pm$ 2}" in table.latex()
    assert [as_cell(each) for each in ("=1+1", "-1.5", "-a", "@x", "g1")] == ["'=1+1", "-1.5", "'-a", "'@x", "g1"]
