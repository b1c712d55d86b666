"""Which metrics speak for which targets."""

from collections.abc import Collection

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.evaluation.metrics import METRICS


def main_metric(schema: TargetSchema) -> str:
    if schema.transform == "hellinger" and not schema.series:
        return "relative_error"  # in the RRMSE, a species seen once counts as much as the commonest
    if schema.numeric_count:
        return "distance" if schema.series else "rrmse"
    return "balanced_accuracy" if schema.levels else "pooled_ap"


def unshown_metrics(schema: TargetSchema) -> list[str]:
    """Those that would mislead or crowd a summary."""
    unshown = []
    if schema.numeric_count > 1 and not (schema.series or schema.transform == "hellinger"):
        unshown.append("rmse")  # a mean of errors in units that may differ
    if "label" in schema.kinds:
        unshown += ["accuracy", "balanced_accuracy_decided"]  # most cells of labels are 0
    if not schema.levels:
        unshown.append("balanced_accuracy")
    return [*unshown, "never_predicted" if schema.hierarchy else "pooled_auprc"]


def headline_metrics(schema: TargetSchema, measured: Collection[str]) -> list[str]:
    """Those that a summary shows, with the main one first."""
    unshown = unshown_metrics(schema)
    usual = [name for name, metric in METRICS.items() if not (metric.on_request or name in unshown)]
    return [name for name in dict.fromkeys([main_metric(schema), *usual]) if name in measured]
