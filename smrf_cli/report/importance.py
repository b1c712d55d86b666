"""What matters: to each model, and for each target."""

from collections.abc import Iterator, Sequence

import pandas as pd

from smrf_cli.models.description import FindingKind
from smrf_cli.report.figure import file_stem
from smrf_cli.report.findings import finding_items
from smrf_cli.report.items import Filed, Item
from smrf_cli.report.subjects import Subject, by_subject
from smrf_cli.report.table import ReportTable
from smrf_cli.report.wording import percent

MOST_FEATURES = 15
MOST_MODELS = 8


def what_matters(subjects: Sequence[Subject]) -> Iterator[Item]:
    return by_subject(subjects, _of_subject)


def _of_subject(subject: Subject) -> Iterator[Item]:
    yield from _reliance_table(subject)
    for fit in subject.fits:
        items = list(finding_items(fit, [FindingKind.RANKING]))
        yield from items if fit is subject.finals.get(fit.model) else [Filed([*items])]
    for fit in subject.finals.values():
        if subject.is_one_of_few:
            yield from finding_items(fit, [FindingKind.SENSITIVITY, FindingKind.RESPONSES])
        elif fit.command == "train":  # which has drawn them
            yield Filed([*finding_items(fit, [FindingKind.RESPONSES])])


def _reliance_table(subject: Subject) -> Iterator[ReportTable]:
    reliances = {model: fit.record.reliance for model, fit in subject.finals.items() if fit.record.reliance}
    if not reliances:
        return
    shares = pd.DataFrame(reliances).iloc[:, :MOST_MODELS]
    shares = shares.loc[shares.sum(axis=1).nlargest(MOST_FEATURES).index]
    table = ReportTable(
        name=file_stem("reliance", subject.name),
        title="What each model relies on, over all targets",
        header=["Feature", *shares.columns],
        rows=[[name, *("" if pd.isna(share) else percent(share) for share in row)] for name, row in shares.iterrows()],
        label_columns=1,
        numbers=shares.rename_axis("feature").reset_index(allow_duplicates=True),
        note="Each feature's share of the variance reduction. It shows what a model uses, and not what causes what: "
        "features that go together share their credit, and those with many distinct values get more of it.",
        model_columns=range(1, 1 + shares.shape[1]),
    )
    for column, model in zip(table.model_columns, shares, strict=True):
        for row, share in enumerate(shares[model] / shares.max(axis=None)):
            table.shade(row, column, subject.palette.color(model), share)
    yield table
