"""From a trial's outcomes to its scores, curves and predictions."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from smrf_cli.evaluation.classes import confusion_table
from smrf_cli.evaluation.coverage import interval_metrics, overall_interval_metrics
from smrf_cli.experiment import diagnostics
from smrf_cli.experiment.dataset import Assessment, Dataset, Predicted
from smrf_cli.experiment.fitting import Outcome, sizes_of
from smrf_cli.experiment.plan import Split, Trial
from smrf_cli.experiment.recurrence import FoldVerdict, alike, commonest, concept_table, with_recurrence
from smrf_cli.experiment.results import Curve, Finding, ModelRecord, Score
from smrf_cli.models.bounds import Bounds
from smrf_cli.models.decisions import Thresholds
from smrf_cli.models.description import Explanation, FindingKind, Verdict
from smrf_cli.models.predictions import beside

MOST_SHARES = 100  # of features, in a model's record


class Scored(BaseModel):
    record: ModelRecord
    by_fold: list[tuple[int | None, str, str, float | None]]  # trees, fold, metric, value
    by_target: Finding | None

    def fold_scores(self, wanted: str) -> list[float | None]:
        """At the largest size, which comes last."""
        return list({fold: value for _, fold, metric, value in self.by_fold if metric == wanted}.values())


def score(dataset: Dataset, trial: Trial, outcomes: Sequence[Outcome], final: Outcome | None = None) -> Scored:
    names = [split.name for split in trial.splits]
    headline = []
    by_fold = []
    for index, size in enumerate(sizes_of(trial)):
        folds = [
            Predicted(split.test, outcome.scores[index]) for split, outcome in zip(trial.splits, outcomes, strict=True)
        ]
        whole = dataset.assess(folds)
        metrics = [dataset.assess([fold]).metrics for fold in folds] if len(folds) > 1 else [whole.metrics]
        if size == sizes_of(trial)[-1] and (bounds := _bounds(outcomes)):
            _warn_of_unbounded(trial, bounds)
            whole = _with_intervals(whole, _interval_metrics(dataset, trial, trial.splits, bounds))
            metrics = [
                own | overall_interval_metrics(_interval_metrics(dataset, trial, [split], [ends]))
                for own, split, ends in zip(metrics, trial.splits, bounds, strict=True)
            ]
        decided = _decided(dataset, folds, outcomes) if size == sizes_of(trial)[-1] else []
        if decided:
            of_decisions = dataset.assess_decisions(*Predicted.pool(decided))
            whole = whole.with_more(of_decisions.metrics, of_decisions.by_target)
            metrics = [
                own | dataset.assess_decisions(*fold).metrics for own, fold in zip(metrics, decided, strict=True)
            ]
        each = pd.DataFrame(
            [own | outcome.statistics[index] for own, outcome in zip(metrics, outcomes, strict=True)],
            names,
            dtype=float,
        )
        means = each.mean()
        with np.errstate(invalid="ignore"):  # the width of an unbounded interval is infinite
            sds = each.std()
        for metric, values in each.items():
            # With one example a fold, no fold has an AUC of its own.
            pooled = metric in whole.metrics and (dataset.pools_folds or np.isnan(means[metric]))
            value, sd = (whole.metrics[metric], np.nan) if pooled else (means[metric], sds[metric])
            headline.append(Score(trees=size, metric=metric, value=_defined(value), sd=_defined(sd)))
            by_fold += [(size, name, metric, _defined(value)) for name, value in values.items()]
    described = final or outcomes[0]
    record = describe(trial, described.trees, _merge_findings(trial, outcomes, described))
    record.fitted_on_all = len(trial.described.train) == dataset.training_size
    record.examples_are_tested = final is None
    record.reliance = leading_shares([each.reliance for each in ([final] if final else outcomes)])
    record.scores = headline
    record.examples = [Explanation.model_validate(each) for each in described.examples]
    _enter_verdicts(record, names, outcomes, final)
    record.curves = {name: Curve.model_validate(points) for name, points in whole.curves.items()}
    by_target = None if whole.by_target is None else Finding.of(whole.by_target.rename_axis("target").reset_index())
    _enter_diagnostics(record, dataset, folds, whole.by_target)
    _enter_confusions(record, dataset, folds, decided)
    return Scored(record=record, by_fold=by_fold, by_target=by_target)


def _decided(dataset: Dataset, folds: Sequence[Predicted], outcomes: Sequence[Outcome]) -> list[Predicted]:
    """Each fold's classes by its own model's thresholds, if the models have any."""
    decided = []
    for fold, outcome in zip(folds, outcomes, strict=True):
        if outcome.thresholds is None:
            return []
        thresholds = Thresholds.model_construct(values=np.array(outcome.thresholds, float))
        decided.append(Predicted(fold.rows, thresholds.decide(dataset.targets.schema, fold.scores)))
    return decided


def _enter_confusions(
    record: ModelRecord, dataset: Dataset, folds: Sequence[Predicted], decided: Sequence[Predicted]
) -> None:
    if not dataset.targets.classes.shape[1]:
        return
    rows, scores = Predicted.pool(folds)
    choices = {"count": dataset.likeliest(scores)}
    if decided:
        choices["count_decided"] = Predicted.pool(decided).scores
    table = confusion_table(dataset.targets.take(rows), choices, dataset.unscored)
    record.findings[FindingKind.CONFUSION] = Finding.of(table)
    record.confusions = diagnostics.confusions(table, dataset.targets.schema)
    record.never_predicted = diagnostics.never_chosen(table, "count", dataset.targets.schema)
    if decided:
        record.never_found = diagnostics.never_chosen(table, "count_decided", dataset.targets.schema, rightly=True)


def _bounds(outcomes: Sequence[Outcome]) -> list[np.ndarray]:
    return [each.bounds for each in outcomes if each.bounds is not None]


def _warn_of_unbounded(trial: Trial, bounds: list[np.ndarray]) -> None:
    if count := sum(np.isinf(each).any() for each in bounds):
        warnings.warn(
            f"'{trial.dataset}': {count} of {len(bounds)} splits train on too few independent rows, groups or times "
            f"for intervals of {trial.interval:g}. Theirs are unbounded, which flatters the coverage and leaves no "
            "width. Lower `evaluation.interval`, or add data.",
            stacklevel=2,
        )


def _interval_metrics(dataset: Dataset, trial: Trial, splits: list[Split], bounds: list[np.ndarray]) -> pd.DataFrame:
    low, high = np.concatenate(bounds, axis=1)
    truth = dataset.targets.take(np.concatenate([split.test for split in splits]))
    return interval_metrics(truth, low, high, trial.interval)


def _with_intervals(whole: Assessment, by_target: pd.DataFrame) -> Assessment:
    return whole.with_more(overall_interval_metrics(by_target), by_target)


def leading_shares(fits: Sequence[dict[str, float]]) -> dict[str, float]:
    """The largest of the features' mean shares."""
    return pd.DataFrame(fits, dtype=float).fillna(0).mean().nlargest(MOST_SHARES).to_dict()


def _enter_diagnostics(
    record: ModelRecord, dataset: Dataset, folds: list[Predicted], by_target: pd.DataFrame | None
) -> None:
    pooled = Predicted.pool(folds)
    truth = dataset.targets.take(pooled.rows)
    if (places := dataset.places()) is not None:
        splits = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
        record.error_map = diagnostics.error_map(truth, pooled.scores, places.iloc[pooled.rows], splits)
    if by_target is not None and "r2" in by_target:
        record.scatters = diagnostics.scatters(truth, pooled.scores, by_target["r2"])
    scored = truth.schema.names if by_target is None else by_target.index
    record.calibrations = diagnostics.calibrations(truth, pooled.scores, scored)


def describe(trial: Trial, trees: dict[str, Any], findings: dict[str, Any]) -> ModelRecord:
    variant = trial.variants[0]
    grid = {} if trial.tuning else {key: str(value) for key, value in variant.chosen.items()}
    settings = variant.settings.model_dump(mode="json", exclude={"grid", "skip"})
    return ModelRecord(
        family=trial.family,
        grid=grid,
        settings=settings,
        trees=trees,
        findings=findings,
    )


def _verdicts_of(fold: str, outcome: Outcome) -> list[tuple[str, FoldVerdict]]:
    """With their titles."""
    return [
        (title, FoldVerdict(fold, Verdict.model_validate(verdict), np.array(list(answers)) == "1"))
        for (title, verdict), answers in zip(outcome.verdicts.items(), outcome.verdict_answers, strict=True)
    ]


def _enter_verdicts(record: ModelRecord, folds: list[str], outcomes: Sequence[Outcome], final: Outcome | None) -> None:
    """Each class's commonest and its final one, and where the folds disagree, a table of all."""
    by_fold = [_verdicts_of(fold, outcome) for fold, outcome in zip(folds, outcomes, strict=True) if outcome.verdicts]
    for place, (title, verdict) in enumerate(_verdicts_of("all", final) if final else []):
        record.final_verdicts[title] = with_recurrence(verdict, [each for _, each in (own[place] for own in by_fold)])
    tables = []
    for of_class in zip(*by_fold, strict=True):
        titles = {each.fold: title for title, each in of_class}
        groups = alike([each for _, each in of_class])
        record.verdicts[titles[groups[0][0].fold]] = commonest(groups)
        if len(groups) > 1:
            tables.append(concept_table(groups))
    if tables:
        record.findings[FindingKind.CONCEPTS] = Finding.of(pd.concat(tables))


def _defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def _merge_findings(trial: Trial, outcomes: Sequence[Outcome], described: Outcome) -> dict[str, Any]:
    findings = dict(described.findings)
    for name in (name for name in outcomes[0].findings if FindingKind(name).is_averaged):
        tables = pd.concat([Finding(**each.findings[name]).frame() for each in outcomes if name in each.findings])
        means = tables.iloc[:, 1:].astype(float).groupby(tables.iloc[:, 0], sort=False).mean()
        means = (
            means.sort_values(means.columns[0], ascending=False, kind="stable")
            if name == FindingKind.RANKING
            else means
        )
        findings[name] = Finding.of(means.reset_index(allow_duplicates=True))
    if trial.tuning:
        chosen = {"fold": [split.name for split in trial.splits], "chosen": [outcome.chosen for outcome in outcomes]}
        findings[FindingKind.TUNING] = Finding.of(pd.DataFrame(chosen))
    return findings


def predictions(dataset: Dataset, trial: Trial, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Of the whole model, in the data's order."""
    pooled = Predicted.pool(
        [Predicted(split.test, each.scores[-1]) for split, each in zip(trial.splits, outcomes, strict=True)]
    )
    order = np.argsort(pooled.rows, kind="stable")
    names = np.repeat([split.name for split in trial.splits], [len(split.test) for split in trial.splits])
    frame = dataset.predictions(Predicted(pooled.rows[order], pooled.scores[order]), names[order])
    if bounds := _bounds(outcomes):
        return beside(frame, Bounds(*np.concatenate(bounds, axis=1)[:, order]).frame(dataset.targets.schema))
    return frame
