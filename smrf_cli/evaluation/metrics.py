"""What each metric is called, and which way is better."""

from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    direction: int  # 1 if higher is better, -1 if lower, 0 if neither
    style: str = ".3f"


# The metrics of summary tables, in the order of their columns. `scores.csv` may hold more.
METRICS = {
    "auc": Metric("AUC", 1),
    "accuracy": Metric("Accuracy", 1),
    "questions": Metric("Questions", 0, ".1f"),
    "trisc": Metric("TRISC", 0, ".2f"),
    "nodes": Metric("Nodes", 0, ",.0f"),
    "fit_seconds": Metric("Fit (s)", 0, ".3f"),
}
