"""What the models found in sentences, for the terminal."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from smrf_cli.experiment.results import Run
from smrf_cli.models.description import Verdict


class TitledVerdict(NamedTuple):
    title: str
    verdict: Verdict


def verdicts(runs: Sequence[Run]) -> Iterator[TitledVerdict]:
    for run in runs:
        for name, model, record in run.models_to_show():
            for title, verdict in record.verdicts.items():
                origin = "cross-validated" if run.command == "cv" else "trained"
                yield TitledVerdict(
                    ", ".join(filter(None, [name, model, title, origin if len(runs) > 1 else ""])), verdict
                )
