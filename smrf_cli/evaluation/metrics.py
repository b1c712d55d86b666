"""What each metric is called, and which way is better."""

from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    direction: int  # 1 if higher is better, -1 if lower, 0 if neither
    style: str = ".3f"
    on_request: bool = False  # summary tables show it only where models are compared by it


DECIDED = "_decided"  # ends the name of a metric that uses a model's own thresholds

# The metrics of summary tables, in the order of their columns. `scores.csv` may hold more.
METRICS = {
    "auc": Metric("AUC", 1),
    "average_precision": Metric("AP", 1),
    "brier": Metric("Brier", -1),
    "distance": Metric("Distance", -1, ".4g"),
    "relative_error": Metric("Relative error", -1, on_request=True),
    "rrmse": Metric("RRMSE", -1),
    "rmse": Metric("RMSE", -1, ".4g"),
    "correlation": Metric("Correlation", 1),
    "interval_coverage": Metric("Covered", 0),
    "relative_width": Metric("Width (sd)", 0, ".2f"),
    "pooled_ap": Metric("Pooled AP", 1),
    "pooled_auprc": Metric("Pooled AUPRC", 1),
    "average_auprc": Metric("Mean AUPRC", 1),
    "accuracy": Metric("Accuracy", 1, ".4f"),
    "balanced_accuracy": Metric("Balanced accuracy", 1),
    "balanced_accuracy_decided": Metric("Balanced accuracy, decided", 1),
    "never_predicted": Metric("Never predicted", 0, ",.0f"),
    "macro_f1": Metric("Macro F1", 1),
    "macro_f1_decided": Metric("Macro F1, decided", 1),
    "micro_f1": Metric("Micro F1", 1),
    "micro_f1_decided": Metric("Micro F1, decided", 1),
    "planted_found": Metric("Planted found", 1, ".2f"),
    "diversity": Metric("Diversity", 0),
    "supervision": Metric("Supervision", 0, ".2f"),
    "questions": Metric("Questions", 0, ".1f"),
    "trisc": Metric("TRISC", 0, ".2f"),
    "rules": Metric("Rules", 0, ".1f"),
    "nodes": Metric("Nodes", 0, ",.0f"),
    "fit_seconds": Metric("Fit (s)", 0, ".3f"),
}
_LOWER_IS_BETTER = ("mae", "hamming_loss", "ranking_loss", "coverage", "one_error")
_HIGHER_IS_BETTER = (
    "r2", "weighted_auprc", "subset_accuracy", "micro_precision", "micro_recall", "example_f1", "jaccard", "ranking_ap",
    "subset_accuracy_decided", "micro_precision_decided", "micro_recall_decided", "example_f1_decided",
    "jaccard_decided",
)  # fmt: skip
# The metrics that models can be tuned for and compared by.
DIRECTIONS = {
    **{name: metric.direction for name, metric in METRICS.items() if metric.direction},
    **dict.fromkeys(_LOWER_IS_BETTER, -1),
    **dict.fromkeys(_HIGHER_IS_BETTER, 1),
}


def title_of(metric: str) -> str:
    return METRICS[metric].title if metric in METRICS else metric
