"""Records with figures chosen by hand, so that no test of a report fits a model."""

from smrf_cli.experiment.results import DatasetRecord, ModelRecord, Record, Run, Score


def scores(trees=None, **metrics):
    """Each metric is a value, or a value and its sd."""
    pairs = {metric: given if isinstance(given, tuple) else (given, None) for metric, given in metrics.items()}
    return [Score(trees=trees, metric=metric, value=value, sd=sd) for metric, (value, sd) in pairs.items()]


def model(scores=(), family="", settings=None, **more):
    return ModelRecord(family=family, settings=settings or {"kind": "pct"}, scores=scores, **more)


def dataset(models, metric="rrmse", **more):
    """A model without a family is one of its own."""
    models = {name: each.model_copy(update={"family": each.family or name}) for name, each in models.items()}
    return DatasetRecord(summary="", digest="", metric=metric, models=models, **more)


def run(datasets, name="run", command="cv", **more):
    return Run(name, command, Record(spec_name="spec.yaml", spec={}, versions={}, datasets=datasets, **more))


def lines(panel):
    """The points of each line that a panel shows."""
    return [line.get_xydata().tolist() for line in panel.lines]


def texts(artists):
    return [each.get_text() for each in artists]
