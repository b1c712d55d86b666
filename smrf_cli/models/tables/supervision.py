"""What the kinds that learn from unlabelled rows share."""

from dataclasses import replace

from smrf_cli.engine.pct.supervision.growing import Mixture, Use
from smrf_cli.models.settings import SemiSupervisedSettings
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.problem import Problem


def at_each_supervision(problem: Problem, settings: SemiSupervisedSettings, use: Use) -> dict[float, Problem]:
    """From the highest down, so that a tie goes to the targets."""
    if problem.shared.all_rows is None:
        return {1.0: problem}
    mixture = Mixture(problem.training, problem.shared.all_rows)
    values = sorted(set(settings.supervision), reverse=True)
    return {value: replace(problem, training=mixture.at(value, use)) for value in values}


def supervision_statistics(model: TableModel) -> dict[str, float]:
    """Of a model whose members have a `supervision`."""
    if not model.settings.heeds_features:
        return {}
    return {"supervision": sum(member.supervision for member in model.members) / len(model.members)}
