"""What was learned: each final model in a sentence and a picture."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import pandas as pd

from smrf_cli.models.description import BASE, FindingKind, Node
from smrf_cli.report.figure import Picture, named_bars
from smrf_cli.report.findings import finding_items, series_pictures
from smrf_cli.report.items import Filed, Group, Item, Remark, Statement, grouped
from smrf_cli.report.rules_picture import rules_pictures
from smrf_cli.report.subjects import Fit, Subject, by_subject
from smrf_cli.report.tree_picture import example_pictures, outline_pictures, size_pictures, trees_of
from smrf_cli.report.wording import counted, listed_names, percent, quoted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_NAMED = 3  # features in a sentence
MOST_DRAWN = 10
MOST_VERDICTS = 50  # one for each class
KINDS_IN_WORDS = {
    "pct": "decision tree",
    "beam": "decision tree, from a beam search",
    "rules": "sum of rules",
    "smrf_tree": "concept",
    "random_forest": "random forest",
    "bagging": "bagged ensemble",
    "extra_trees": "forest of extra trees",
    "boosting": "sum of boosted trees",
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
    readable_first = sorted(subject.finals.values(), key=lambda fit: not fit.is_readable)
    for fit in readable_first:
        yield _portrait(subject, fit)
    for fit in subject.fits:
        if fit is not subject.finals.get(fit.model):
            kinds = [kind for kind in fit.record.findings if kind not in _OF_THE_FOLDS + _ELSEWHERE]
            pictures = [*trees_of(fit), *example_pictures(fit), *series_pictures(fit), *size_pictures(fit)]
            yield Filed([*pictures, *finding_items(fit, kinds)])


def _portrait(subject: Subject, fit: Fit) -> Group:
    folds = next((each for each in subject.fits if each.model == fit.model and each.command == "cv"), None)
    items: list[Item] = [*_statements(fit, folds)]
    is_pictured = subject.pictures(fit.model)
    if is_pictured and fit.record.reliance and not fit.is_readable:
        items.append(_reliance_picture(fit))
    if is_pictured and (outlines := list(outline_pictures(fit))):
        items += [*outlines, *grouped("The whole tree", trees_of(fit), is_open=False)]
    else:
        items += trees_of(fit)
    if is_pictured:
        items += rules_pictures(fit)
    items += [*finding_items(fit, [FindingKind.RULES_IN_BRIEF]), *example_pictures(fit)]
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
    return "fitted on the first split" if fit.is_readable or fit.record.trees else "as fitted in the folds"


def _statements(fit: Fit, folds: Fit | None) -> Iterator[Statement]:
    record = fit.record
    # A cross-validation's final fit is the one that training makes, and knows how often the folds agreed with it.
    verdicts = (folds and folds.record.final_verdicts) or record.verdicts
    if counts := record.findings.get(FindingKind.TREES_BY_TARGET):
        yield _of_boosting(fit, counts.frame())
    elif not fit.is_readable:
        yield _of_forest(fit)
    elif rules := record.findings.get(FindingKind.RULES_IN_BRIEF):
        yield _of_rules(fit, rules.frame())
    elif record.trees and record.settings["kind"] != "smrf_tree":
        yield _of_tree(fit, next(iter(record.trees.values())))
    for verdict in islice(verdicts.values(), MOST_VERDICTS):
        yield Statement(verdict.sentence, verdict.details, fit.model, verdict.swatches)


def _of_rules(fit: Fit, table: pd.DataFrame) -> Statement:
    terms = table[table["term"] != BASE]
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
    ends = [node for node in root.descendants() if not node.children]
    is_cut = not all(node.detail for node in ends)  # a real leaf counts its rows
    groups = f"{'over ' if is_cut else ''}{len(ends):,} groups"
    share = f", which alone explains {root.explained} of the variance" if root.explained else ""
    details = [f"Its first question is “{root.text}”{share}."]
    if root.first_split:
        details += [f"If {side.answer} {side.detail}: {side.text}." for side in root.first_split.children]
    return Statement(f"The tree sorts the data into {groups}{_relying(fit)}.", details, fit.model)


def _of_boosting(fit: Fit, counts: pd.DataFrame) -> Statement:
    constant = counts["target"][counts["trees"] == 0]
    if len(constant) == len(counts):
        return Statement("No tree predicts better than none, so the model is a constant.", model=fit.model)
    details = []
    if len(constant):
        names = counted(len(constant), "target") if len(constant) > MOST_NAMED else listed_names(list(constant))
        details.append(f"No tree helped with {names}.")
    sentence = f"The model adds up small trees that each mend the errors of those before{_relying(fit)}."
    return Statement(sentence, details, fit.model)


def _of_forest(fit: Fit) -> Statement:
    settings = fit.record.settings
    if settings["kind"] == "smrf_forest":
        nature = "blends trees and kernel regressions on patterns of objects"
    elif settings["kind"] == "auto_forest":
        nature = "blends the styles of tree that did best in training"
    else:
        nature = f"averages {counted(max(settings['trees']), 'tree')}" if "trees" in settings else "averages its trees"
    each = " for each target" if settings.get("per_target") else ""
    return Statement(f"The forest {nature}{each}{_relying(fit)}.", model=fit.model)


def _relying(fit: Fit) -> str:
    names = fit.leading_features
    if len(names) < 2:
        return "".join(f", and relies on {quoted(name)} alone" for name in names)
    named = listed_names(names[:MOST_NAMED])
    return f", and relies {'most ' if len(names) > MOST_NAMED else ''}on {named}"


def _reliance_picture(fit: Fit) -> Picture:
    shares = pd.Series(fit.record.reliance, name="share").rename_axis("feature")
    note = "Its trees are too many to draw. These are the features that do the most, over all of them"
    note += "." if fit.fitted_on_all else " and all folds."
    note += " Deep trees also split on chance, so even a useless feature gets a share."
    draw = partial(_draw_reliance, shares.head(MOST_DRAWN), fit.color)
    return Picture(fit.finding_stem("reliance"), f"What {fit.model} relies on", draw, note, shares.reset_index())


def _draw_reliance(shares: pd.Series, color: str) -> Figure:
    figure, panel = named_bars(shares, color, list(map(percent, shares)))
    panel.set_xlabel("Share of all that the features explain")
    panel.set_xticks([])
    panel.spines["bottom"].set_visible(False)
    return figure
