"""What was learned: each final model in a sentence and a picture."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import pandas as pd

from smrf_cli.models.description import FindingKind, Node
from smrf_cli.report.figure import Picture, named_bars
from smrf_cli.report.findings import finding_items, series_pictures
from smrf_cli.report.items import Filed, Group, Item, Remark, Statement, grouped
from smrf_cli.report.subjects import Fit, Subject, by_subject
from smrf_cli.report.tree_picture import example_pictures, size_pictures, trees_of
from smrf_cli.report.wording import counted, listed, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_NAMED = 3  # features in a sentence
MOST_DRAWN = 10
KINDS_IN_WORDS = {
    "pct": "decision tree",
    "beam": "decision tree, from a beam search",
    "rules": "sum of rules",
    "smrf_tree": "concept",
    "random_forest": "random forest",
    "bagging": "bagged ensemble",
    "extra_trees": "forest of extra trees",
    "auto_forest": "self-tuning forest",
    "smrf_forest": "forest over patterns of objects",
}
_OF_THE_FOLDS = (FindingKind.CONCEPTS, FindingKind.TUNING)  # training has nothing to put in their place
_ELSEWHERE = (FindingKind.RANKING, FindingKind.OUT_OF_BAG_SCORES, FindingKind.SENSITIVITY, FindingKind.RESPONSES)


def what_was_learned(subjects: Sequence[Subject]) -> Iterator[Item]:
    return by_subject(subjects, _of_subject)


def _of_subject(subject: Subject) -> Iterator[Item]:
    yield Remark(f"The data: {subject.record.summary}.")
    if not subject.finals:
        yield Statement("Only a baseline was fitted, which learns nothing from the features.")
    readable_first = sorted(subject.finals.values(), key=lambda fit: not _is_readable(fit))
    for fit in readable_first:
        yield _portrait(subject, fit)
    for fit in subject.fits:
        if fit is not subject.finals.get(fit.model):
            kinds = [kind for kind in fit.record.findings if kind not in _OF_THE_FOLDS + _ELSEWHERE]
            pictures = [*trees_of(fit), *example_pictures(fit), *series_pictures(fit), *size_pictures(fit)]
            yield Filed([*pictures, *finding_items(fit, kinds)])


def _is_readable(fit: Fit) -> bool:
    return bool(fit.record.trees) or FindingKind.RULES_IN_BRIEF in fit.record.findings


def _portrait(subject: Subject, fit: Fit) -> Group:
    folds = next((each for each in subject.fits if each.model == fit.model and each.command == "cv"), None)
    items: list[Item] = [*_statements(fit, folds)]
    items += [*trees_of(fit), *finding_items(fit, [FindingKind.RULES_IN_BRIEF]), *example_pictures(fit)]
    is_best = fit.model == next(iter(subject.contenders), fit.model)
    if not _is_readable(fit) and fit.record.reliance and subject.is_pictured and (subject.is_one_of_few or is_best):
        items.append(_reliance_picture(fit))
    placed = (FindingKind.RULES_IN_BRIEF, *_OF_THE_FOLDS, *_ELSEWHERE)
    more: list[Item] = [*finding_items(fit, [kind for kind in fit.record.findings if kind not in placed])]
    more += [*series_pictures(fit), *size_pictures(fit), *finding_items(folds or fit, _OF_THE_FOLDS)]
    items += grouped(f"More about {fit.model}", more, is_open=False)
    kind = fit.record.settings["kind"]
    caption = f"a {KINDS_IN_WORDS.get(kind, kind)}, {_origin(subject, fit)}"
    return Group(fit.model, items, model=fit.model, caption=caption)


def _origin(subject: Subject, fit: Fit) -> str:
    if fit.fitted_on_all:
        return f"fitted on all {subject.record.training_data or 'training data'}"
    return "fitted on the first split" if _is_readable(fit) else "as fitted in the folds"


def _statements(fit: Fit, folds: Fit | None) -> Iterator[Statement]:
    record = fit.record
    if record.verdicts:
        yield from _concepts(fit, folds)
    elif rules := record.findings.get(FindingKind.RULES_IN_BRIEF):
        yield _of_rules(fit, rules.frame())
    elif record.trees:
        yield _of_tree(fit, next(iter(record.trees.values())))
    else:
        yield _of_forest(fit)


def _concepts(fit: Fit, folds: Fit | None) -> Iterator[Statement]:
    """The final model's, each with how it fared in the folds."""
    final = fit.record.final_verdicts or fit.record.verdicts
    commonest = list(folds.record.verdicts.values()) if folds else []
    for place, (title, verdict) in enumerate(final.items()):
        details = verdict.details
        if len(commonest) == len(final) and commonest[place].recurrence and not verdict.recurrence:
            usual = commonest[place]
            outcome, _, _ = usual.recurrence.partition(". ")  # the rest is about figures that are not shown
            wording = f", as: {usual.sentence}" if usual.found and usual.sentence != verdict.sentence else "."
            details.append(outcome + wording)
        if fit.record.settings["kind"] == "smrf_forest":
            details.insert(0, f"The forest is too large to read. This is {title or 'its best single tree'}.")
        yield Statement(verdict.sentence, details, fit.model, verdict.swatches)


def _of_rules(fit: Fit, table: pd.DataFrame) -> Statement:
    terms = table[table["term"] != "(base)"]
    if terms.empty:
        return Statement("No rule predicts better than the mean.", model=fit.model)
    first = terms.iloc[0]
    details = [f"The strongest is “{first['term']}”, which adds {first['effects']}".rstrip(",. ") + "."]
    if fit.record.settings.get("per_target"):
        return Statement(f"Each target has rules of its own{_relying(fit)}.", model=fit.model)
    return Statement(f"The prediction is a sum of {counted(len(terms), 'term')}{_relying(fit)}.", details, fit.model)


def _of_tree(fit: Fit, root: Node) -> Statement:
    if fit.record.settings.get("per_target"):
        return Statement(f"Each target has a tree of its own{_relying(fit)}.", ["The first is drawn."], fit.model)
    if not root.children:
        return Statement("No split predicts better than none, so the tree is a single leaf.", model=fit.model)
    leaves = sum(not node.children for node in root.descendants())
    share = f", which alone explains {root.explained} of the variance" if root.explained else ""
    details = [f"Its first question is “{root.text}”{share}."]
    return Statement(f"The tree sorts the data into {leaves:,} groups{_relying(fit)}.", details, fit.model)


def _of_forest(fit: Fit) -> Statement:
    settings = fit.record.settings
    trees = settings.get("trees")
    size = f"{max(trees):,}" if isinstance(trees, list) else f"about {trees:,}" if trees else "many"
    each = " for each target" if settings.get("per_target") else ""
    return Statement(f"The forest averages {size} trees{each}{_relying(fit)}.", model=fit.model)


def _relying(fit: Fit) -> str:
    shares = fit.record.reliance
    named = list(islice(shares, MOST_NAMED))
    if len(shares) < 2:
        return "".join(f", and relies on {name} alone" for name in shares)
    return f", and relies {'most ' if len(shares) > MOST_NAMED else ''}on {listed(named)}"


def _reliance_picture(fit: Fit) -> Picture:
    shares = pd.Series(fit.record.reliance, name="share").rename_axis("feature")
    note = "A forest is too large to draw. These are the features whose splits do the most, over all its trees"
    note += "." if fit.fitted_on_all else " and all folds."
    draw = partial(_draw_reliance, shares.head(MOST_DRAWN), fit.color)
    return Picture(fit.finding_stem("reliance"), f"What {fit.model} relies on", draw, note, shares.reset_index())


def _draw_reliance(shares: pd.Series, color: str) -> Figure:
    figure, panel = named_bars(shares, color, list(map(percent, shares)))
    panel.set_xlabel("Share of the variance reduction")
    panel.set_xticks([])
    panel.spines["bottom"].set_visible(False)
    return figure
