"""How good the models are, beside the baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from smrf_cli.errors import abridge
from smrf_cli.evaluation.metrics import DIRECTIONS, METRICS
from smrf_cli.experiment.results import ModelRecord, Run
from smrf_cli.models.description import FindingKind
from smrf_cli.report.comparison import comparisons
from smrf_cli.report.curves import curve_pictures
from smrf_cli.report.figure import Picture, file_stem, named_bars, panels, shortened
from smrf_cli.report.items import Item, Remark, Statement, grouped
from smrf_cli.report.palette import BASELINE, Palette
from smrf_cli.report.ratios import ratios
from smrf_cli.report.subjects import Subject, by_subject
from smrf_cli.report.summary import TIE_DECIMALS, absences, empty_summary, summary_tables
from smrf_cli.report.table import ReportTable
from smrf_cli.report.trends import data_curves, grid_curves, saturation_curves
from smrf_cli.report.wording import counted, figure_of, heading, meaning, metric_name, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A lead over the baseline is called clear from these. They are round figures, and no test of significance.
LEAST_GAIN = 0.02  # of the way from the baseline to a perfect score
LEAST_WINS = 0.75  # of the folds in which the two differ
# What stays legible in one picture.
MOST_MODELS = 20
MOST_DATASETS = 40
WHAT_A_BASELINE_IS = "The baseline ignores the features, and predicts what is typical of the training data."
WHAT_OUT_OF_BAG_IS = (
    "Each training row is predicted by the trees that did not see it. With order, those have seen later rows, so "
    "trust held-out scores more."
)
WHAT_OUT_OF_BAG_IS_IN_BOOSTING = (
    "The training rows that stopped the boosting are predicted by the trees that did not see them. They chose the "
    "number of trees, so trust held-out scores more."
)


class Lead(NamedTuple):
    """A data set's best model against its baseline."""

    model: str
    score: float
    baseline: float | None
    gain: float  # the share of the way from the baseline to a perfect score
    wins: int  # folds
    losses: int

    @property
    def is_clear(self) -> bool:
        return self.gain >= LEAST_GAIN and self.wins >= LEAST_WINS * (self.wins + self.losses)


def lead_of(subject: Subject) -> Lead | None:
    metric = subject.record.metric
    model, best = next(iter(subject.contenders.items()), ("", None))
    if best is None or (score := best.score(metric)) is None:
        return None
    baseline = next(iter(subject.baseline.values()), None)
    if baseline is None or (reference := baseline.score(metric)) is None:
        return Lead(model, score, None, 0.0, 0, 0)
    direction = DIRECTIONS[metric]
    room = (1.0 if direction > 0 else 0.0) - reference
    margins = (direction * (_by_fold(best) - _by_fold(baseline))).round(TIE_DECIMALS)
    gain = (score - reference) / room if room else 0.0
    return Lead(model, score, reference, gain, int((margins > 0).sum()), int((margins < 0).sum()))


def _by_fold(record: ModelRecord) -> pd.Series:
    return pd.Series(record.fold_scores, dtype=float)


def how_good(runs: list[Run], subjects: Sequence[Subject]) -> Iterator[Item]:
    scored = [run for run in runs if run.command == "cv" and run.record.datasets]
    tested = [subject for subject in subjects if subject.tested]
    if not tested:
        details = ["Run smrf cv on the same spec and folder, and then smrf report."]
        yield Statement("The models have not been tested on held-out data.", details, is_warning=True)
    elif tested[0].is_one_of_few:
        for subject in tested:
            yield from grouped(subject.name, _of_one(subject)) if len(tested) > 1 else _of_one(subject)
    else:
        yield from _of_study(tested)
    yield from list(summary_tables(scored)) or empty_summary(runs)
    yield from absences(runs)
    yield from by_subject(subjects, _out_of_bag)
    yield from grouped("Rank tests", comparisons(scored) if scored else ())
    yield from grouped("Curves", curves(scored))
    yield from grouped("Size and time", ratios(scored))


def curves(scored: list[Run]) -> Iterator[Picture]:
    return chain(saturation_curves(scored), grid_curves(scored), data_curves(scored), curve_pictures(scored))


def _out_of_bag(subject: Subject) -> Iterator[Item]:
    for fit in subject.fits:
        if not (finding := fit.record.findings.get(FindingKind.OUT_OF_BAG_SCORES)):
            continue
        scores = finding.frame()
        usual = {name for name, metric in METRICS.items() if not metric.on_request} - set(subject.record.unshown)
        shown = [name for name in scores.columns if name in {*usual, subject.record.metric, "rows_left_out"}]
        stem = fit.finding_stem(FindingKind.OUT_OF_BAG_SCORES)
        note = WHAT_OUT_OF_BAG_IS_IN_BOOSTING if fit.record.settings["kind"] == "boosting" else WHAT_OUT_OF_BAG_IS
        table = ReportTable.of(stem, f"{fit.model}: out-of-bag scores", scores[shown], 0, note)
        yield replace(table, header=list(map(heading, shown)), numbers=scores)


def _of_one(subject: Subject) -> Iterator[Item]:
    metric = subject.record.metric
    if lead := lead_of(subject):
        yield _statement(subject, lead)
    if subject.record.testing:
        yield Remark(subject.record.testing)
    scores = _scores(subject).dropna()
    if len(scores):
        draw = partial(_draw_bars, scores, metric, subject)
        note = f"{meaning(metric)} {WHAT_A_BASELINE_IS if subject.baseline else ''}".strip()
        points = scores.rename(metric).rename_axis("model").reset_index()
        yield Picture(file_stem("scores", subject.name), f"{heading(metric)} on held-out data", draw, note, points)


def _statement(subject: Subject, lead: Lead) -> Statement:
    metric = subject.record.metric
    score = f"{metric_name(metric)} on held-out data is {figure_of(metric, lead.score)}"
    subject_words = f"The best model, {lead.model}," if len(subject.contenders) > 1 else f"The model {lead.model}"
    if lead.baseline is None:
        return Statement(f"{subject_words} has no baseline's score to beat. Its {score}.", model=lead.model)
    figures = f"{score}, against {figure_of(metric, lead.baseline)}"
    if lead.is_clear:
        sentence = f"{subject_words} beats the baseline: its {figures}."
    else:
        verdict = "clearly beats" if lead.gain > 0 else "beats"
        sentence = f"No model {verdict} the baseline. The best is {lead.model}, whose {figures}."
    details = []
    if lead.is_clear and DIRECTIONS[metric] < 0:
        details.append(f"That is an error {percent(lead.gain)} lower.")
    if (folds := len(subject.contenders[lead.model].fold_scores)) > 1 and lead.wins + lead.losses:
        details.append(f"It is ahead of the baseline in {lead.wins} of {folds} splits.")
    details += _of_classes(subject, lead.model)
    details += _of_intervals(subject, lead.model)
    if never := len(subject.contenders[lead.model].never_predicted):
        details.append(f"It never predicts {never:,} of the classes, which the next section names.")
    return Statement(sentence, [" ".join(details)] if details else [], lead.model, is_warning=not lead.is_clear)


def _of_classes(subject: Subject, model: str) -> Iterator[str]:
    """Beside numeric targets, which are all that the headline is about."""
    record = subject.contenders[model]
    if record.score("rrmse") is None or DIRECTIONS[subject.record.metric] > 0:
        return
    for baseline in subject.baseline.values():
        own = record.score("auc")
        reference = baseline.score("auc")
        if own is not None and reference is not None:
            yield f"That error is of the numbers alone; on the classes, its AUC is {own:.3f} against {reference:.3f}."


def _of_intervals(subject: Subject, model: str) -> Iterator[str]:
    record = subject.contenders[model]
    coverage = record.score("interval_coverage")
    if coverage is None or not subject.interval:
        return
    intervals = f"{100 * subject.interval:g}% prediction intervals"
    if record.score("relative_width") is None:
        yield f"Some of its {intervals} have no finite width, so their coverage says nothing."
    else:
        yield f"Its {intervals} held {percent(coverage)} of the held-out values."


def _scores(subject: Subject) -> pd.Series:
    records = dict(islice(subject.contenders.items(), MOST_MODELS)) | subject.baseline
    return pd.Series({model: record.score(subject.record.metric) for model, record in records.items()}, dtype=float)


def _axis_label(metric: str) -> str:
    return f"{heading(metric)} ({'higher' if DIRECTIONS[metric] > 0 else 'lower'} is better)"


def _draw_bars(scores: pd.Series, metric: str, subject: Subject) -> Figure:
    colors = [subject.palette.color(model) for model in scores.index]
    figure, panel = named_bars(scores, colors, [figure_of(metric, score) for score in scores])
    for model in scores.index.intersection(list(subject.baseline)):
        panel.axvline(scores[model], color=BASELINE, linewidth=0.9, linestyle="--", zorder=0)
    panel.set_xlabel(_axis_label(metric))
    return figure


def _of_study(subjects: Sequence[Subject]) -> Iterator[Item]:
    leads = [(subject, lead) for subject in subjects if (lead := lead_of(subject))]
    if not leads:
        return
    yield _study_statement(leads)
    for metric in dict.fromkeys(subject.record.metric for subject, _ in leads):
        own = [subject for subject, _ in leads if subject.record.metric == metric]
        scores = pd.DataFrame([_scores(subject) for subject in own], [subject.name for subject in own])
        note = f"{meaning(metric)} {WHAT_A_BASELINE_IS}"
        if len(scores) > MOST_DATASETS:
            note += f" These are the first {MOST_DATASETS} of {len(scores)} data sets."
        draw = partial(_draw_dots, scores.iloc[:MOST_DATASETS, -MOST_MODELS - 1 :], metric, subjects[0].palette)
        points = scores.rename_axis("dataset").reset_index(allow_duplicates=True)
        yield Picture(f"scores_{metric}", f"{heading(metric)} on held-out data", draw, note, points)
    yield from grouped("Each data set against its baseline", [_lead_table(leads)], is_open=False)


def _study_statement(leads: list[tuple[Subject, Lead]]) -> Statement:
    wins = Counter(
        model
        for subject, lead in leads
        for model, record in subject.contenders.items()
        if record.score(subject.record.metric) == lead.score
    )
    ((model, count), *others) = wins.most_common()
    compared = [(subject, lead) for subject, lead in leads if lead.baseline is not None]
    unclear = [subject.name for subject, lead in compared if not lead.is_clear]
    sentences = []
    if any(len(subject.contenders) > 1 for subject, _ in leads):
        sentences.append(f"The model {model} has the best score on {count} of {counted(len(leads), 'data set')}.")
    if compared:
        clear = len(compared) - len(unclear)
        sentences.append(f"The best model clearly beats the baseline on {clear} of {len(compared)}.")
    details = [f"Also best, or tied for it: {abridge(f'{name} on {own}' for name, own in others)}."] if others else []
    if unclear:
        details.append(f"No model clearly beats it on {abridge(unclear, 10)}.")
    return Statement(" ".join(sentences) or f"{model} was tested on {len(leads)} data sets.", details, model)


def _lead_table(leads: list[tuple[Subject, Lead]]) -> ReportTable:
    rows = [
        {
            "dataset": subject.name,
            "model": lead.model,
            "metric": heading(subject.record.metric),
            "score": lead.score,
            "baseline": lead.baseline,
            "folds_ahead": lead.wins,
            "folds_behind": lead.losses,
        }
        for subject, lead in leads
    ]
    note = " ".join(dict.fromkeys(subject.record.testing for subject, _ in leads)).strip()
    return ReportTable.of("best_models", "The best model on each data set", pd.DataFrame(rows), 3, note)


def _draw_dots(scores: pd.DataFrame, metric: str, palette: Palette) -> Figure:
    figure, (panel,) = panels(1, 7.5, 0.7 + 0.24 * len(scores))
    styles = palette.styles(scores.columns, marked=True, linestyle="none", markersize=6, fillstyle="none")
    marks = [panel.plot(scores[model], range(len(scores)), markeredgewidth=1.4, **styles[model])[0] for model in styles]
    panel.set_yticks(range(len(scores)), [shortened(name, lines=1) for name in scores.index])
    panel.set(xlabel=_axis_label(metric), ylim=(len(scores) - 0.5, -0.5))
    panel.grid(axis="y", color="0.92")
    figure.legend(marks, [shortened(model, lines=1) for model in styles], loc="outside lower center", ncols=4)
    return figure
