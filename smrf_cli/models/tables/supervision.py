"""What the kinds that learn from unlabelled rows share: a problem for each supervision, and which one won."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from smrf_cli.engine.pct.supervision.growing import Mixture, Use
from smrf_cli.models.description import FindingKind
from smrf_cli.models.settings import SemiSupervisedSettings
from smrf_cli.models.storage.fields import Stored
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.problem import Problem


class Attempt(Stored):
    supervision: float
    held_out_error: float  # relative to that of the highest supervision


class SemiSupervised(Member):
    supervision: float = 1.0  # the value chosen
    attempts: list[Attempt] = []  # noqa: RUF012 (pydantic copies it)

    def record_choice(self, chosen: float, values: Iterable[float], errors: list[float]) -> None:
        """`errors` are those of `values`, or none where nothing could be held out."""
        self.supervision = chosen
        if len(errors) > 1 and 0 < errors[0] < float("inf"):
            pairs = zip(values, errors, strict=True)
            self.attempts = [Attempt(supervision=value, held_out_error=error / errors[0]) for value, error in pairs]


def at_each_supervision(problem: Problem, settings: SemiSupervisedSettings, use: Use) -> dict[float, Problem]:
    """From the highest down, so that a tie goes to the targets."""
    if problem.shared.all_rows is None:
        return {1.0: problem}
    mixture = Mixture(problem.training, problem.shared.all_rows)
    values = sorted(set(settings.supervision), reverse=True)
    return {value: replace(problem, training=mixture.at(value, use)) for value in values}


def supervision_statistics(model: TableModel) -> dict[str, float]:
    """Of a model whose members are `SemiSupervised`."""
    if not model.settings.heeds_features:
        return {}
    return {"supervision": sum(member.supervision for member in model.members) / len(model.members)}


def supervision_findings(model: TableModel) -> dict[FindingKind, pd.DataFrame]:
    """Likewise. With `per_target`, a first column names the target."""
    rows = [
        {"target": name, **attempt.model_dump(), "chosen": attempt.supervision == member.supervision}
        for name, member in zip(model.targets.columns, model.members, strict=False)
        for attempt in member.attempts
    ]
    if not rows:
        return {}
    table = pd.DataFrame(rows)
    return {FindingKind.SUPERVISION: table if model.settings.per_target else table.drop(columns="target")}
