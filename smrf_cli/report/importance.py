"""What matters: to each model, and for each target."""

from collections.abc import Iterator, Sequence

import pandas as pd

from smrf_cli.models.description import FindingKind
from smrf_cli.report.figure import file_stem
from smrf_cli.report.findings import finding_items
from smrf_cli.report.items import Filed, Item, Statement, grouped
from smrf_cli.report.quality import lead_of
from smrf_cli.report.subjects import Fit, Subject, by_subject
from smrf_cli.report.table import ReportTable
from smrf_cli.report.targets import POOR, poorly_predicted, target_scores
from smrf_cli.report.wording import counted, heading, listed, listed_names, percent, quoted, score_text

MOST_FEATURES = 15
MOST_MODELS = 8  # in a table
MOST_NAMED = 3  # targets or features in a sentence
PLACES = ("First", "Second", "Third")


def what_matters(subjects: Sequence[Subject]) -> Iterator[Item]:
    return by_subject(subjects, _of_subject)


def _of_subject(subject: Subject) -> Iterator[Item]:
    """The best model speaks for the targets. The others have curves only where training has drawn them."""
    best_first = [subject.finals[model] for model in subject.ranked_finals]
    best = next((fit for fit in best_first if FindingKind.SENSITIVITY in fit.record.findings), None)
    if (lead := lead_of(subject)) and lead.baseline is not None and not lead.is_clear:
        yield Statement("No model clearly beats the baseline, so what seems to matter may be chance.", is_warning=True)
    if best:
        table = best.record.findings[FindingKind.SENSITIVITY].frame()
        yield _statement(subject, best, table)
        yield _target_table(subject, best, table)
    elif best_first:
        yield _overall_statement(best_first[0])
    drawn = best if subject.is_pictured else None
    if drawn:
        yield from finding_items(drawn, [FindingKind.RESPONSES])
        if subject.is_one_of_few:
            yield from grouped("More features of each target", finding_items(drawn, [FindingKind.SENSITIVITY]), False)
    yield from _reliance_table(subject)
    trained = [fit for fit in best_first if fit.command == "train" and fit is not drawn]
    curves: list[Item] = [item for fit in trained for item in finding_items(fit, [FindingKind.RESPONSES])]
    yield from grouped("The other models' response curves", curves, False) if subject.is_one_of_few else [Filed(curves)]
    for fit in subject.fits:
        ranking: list[Item] = [*finding_items(fit, [FindingKind.RANKING])]
        yield from ranking if fit is subject.finals.get(fit.model) else [Filed(ranking)]


def _statement(subject: Subject, fit: Fit, table: pd.DataFrame) -> Statement:
    """A target that is poorly predicted mostly follows the features that the other targets chose."""
    firsts = table.drop_duplicates("target").set_index("target")["feature"].map(quoted)
    origin = "all training data" if fit.fitted_on_all else "the first split"
    details = [f"This is according to the model {fit.model}, fitted on {origin}."]
    tested = subject.contenders.get(fit.model)
    is_poor = firsts.index.isin(poorly_predicted(tested) if tested else [])
    if is_poor.all():
        details.append(f"It says little, since no target has a held-out R² or gain of {POOR}.")
    elif is_poor.any():
        details.append(f"It leaves out {counted(is_poor.sum(), 'target')} with a held-out R² or gain below {POOR}.")
        firsts = firsts[~is_poor]
    if len(firsts) <= MOST_NAMED:
        by_feature = firsts.groupby(firsts, sort=False)
        parts = [f"{feature} for {listed(list(targets.index))}" for feature, targets in by_feature]
        sentence = f"What matters most is {'; '.join(parts)}."
    else:
        (feature, count), *others = firsts.value_counts().head(MOST_NAMED).items()
        parts = [f"{feature} for {count:,} of {counted(len(firsts), 'target')}"]
        sentence = f"What matters most is {listed(parts + [f'{name} for {own:,}' for name, own in others])}."
    return Statement(sentence, [" ".join(details)], fit.model)


def _overall_statement(fit: Fit) -> Statement:
    """Of a model that has no figures for each target."""
    if names := fit.leading_features[:MOST_NAMED]:
        return Statement(f"The model {fit.model} relies most on {listed_names(names)}.", model=fit.model)
    nodes = (node for root in fit.record.trees.values() for node in root.descendants())
    if questions := list(dict.fromkeys(node.text for node in nodes if node.role == "question")):
        return Statement(
            f"What matters to the model {fit.model} is what it asks:", questions[:MOST_FEATURES], fit.model
        )
    return Statement(f"These results name no feature that the model {fit.model} relies on.", model=fit.model)


def _target_table(subject: Subject, fit: Fit, sensitivities: pd.DataFrame) -> ReportTable:
    """The best predicted targets come first, since the reasons for a poor prediction say little."""
    ranked = sensitivities.assign(place=sensitivities.groupby("target").cumcount())
    ranked = ranked[ranked["place"] < len(PLACES)]
    texts = ranked.assign(text=ranked["feature"] + " (" + ranked["share"].map(percent) + ")")
    cells = texts.pivot(index="target", columns="place", values="text").fillna("")
    tested = subject.contenders.get(fit.model)
    scores = target_scores(tested) if tested else {}
    order = pd.Index([name for own in scores.values() for name in own.index] or ranked["target"].unique())
    cells = cells.loc[order[order.isin(cells.index)]]
    header = ["Target", *PLACES[: cells.shape[1]]]
    note = "In brackets is a feature's share of how far the prediction moves, when features take other rows' values."
    if scores:
        note += " Where the held-out score is poor, the reasons say little."
    if len(cells) > subject.most_rows:
        note += f" These are the first {subject.most_rows:,} of {len(cells):,} targets."
    cells = cells.head(subject.most_rows)
    columns = [own.reindex(cells.index).map(score_text) for own in scores.values()]
    return ReportTable(
        name=file_stem("leading_features", subject.name),
        title="The features that matter most to each target",
        header=[*header, *map(heading, scores)],
        rows=pd.concat([cells, *columns], axis=1).reset_index().to_numpy().tolist(),
        label_columns=len(header),
        numbers=ranked.drop(columns="place"),
        note=note,
    )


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
        note="Each feature's share of the variance reduction, or in smrf_forest of the evidence. It shows what a model "
        "uses, and not what causes what: features that go together share their credit, and those with many distinct "
        "values get more of it. A cell is empty where the model makes little or no use of the feature.",
        model_columns=range(1, 1 + shares.shape[1]),
    )
    for column, model in zip(table.model_columns, shares, strict=True):
        for row, share in enumerate(shares[model] / shares.max(axis=None)):
            table.shade(row, column, subject.palette.color(model), share)
    yield table
