"""What the models found in sentences, and their explained examples."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from smrf_cli.experiment.results import ModelRecord, Run
from smrf_cli.models.description import Verdict
from smrf_cli.report.figure import Picture, file_stem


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


def example_picture(run: Run, folder: str, name: str, model: str, record: ModelRecord) -> Picture:
    from smrf_cli.report.scene_picture import draw_explanations  # it imports matplotlib

    source = "training graphs" if run.command == "train" else "test graphs of the first split"
    return Picture(
        file_stem(folder, name, f"{model}.examples"),
        f"{name}, {model}: some {source}, explained",
        partial(draw_explanations, record.examples),
    )
