"""Numbers, lists and metrics in plain words."""

import math
from collections.abc import Sequence

from smrf_cli.evaluation.metrics import DIRECTIONS, METRICS, title_of

MOST_BARE_WORDS = 4
SCORE_DECIMALS = 3
_MEANINGS = {
    "auc": "the chance that a positive example scores above a negative one: 0.5 is guessing, and 1 is perfect",
    "rrmse": "the typical error over each target's own spread: 0 is perfect, and about 1 is no better than the mean",
    "relative_error": "the share of the targets' variance that is left unexplained: 0 is perfect",
    "r2": "the share of a target's variance that is explained: 1 is perfect, and 0 is no better than the mean",
    "distance": "how far a predicted series lies from the true one: 0 is perfect",
    "accuracy": "the share of answers that are right",
    "balanced_accuracy": "the share of right answers, with each class counting alike however rare: 1 is perfect",
    "pooled_ap": "the precision of all labels' scores in one ranking, so common labels count most: 1 is perfect",
    "pooled_auprc": "the area under one precision-recall curve of all labels, so common ones count most: 1 is perfect",
    "average_auprc": "the area under a label's precision-recall curve, with each label counting alike: 1 is perfect",
    "auprc": "the area under a label's precision-recall curve: 1 is perfect, and guessing gives the label's frequency",
    "macro_f1_decided": "the balance of precision and recall at the learned thresholds, with each label counting alike",
    "macro_f1": "the balance of precision and recall, with each label counting alike: 1 is perfect",
}
_TITLES = {
    "r2": "R²",
    "auprc": "AUPRC",
    "mae": "MAE",
    "f1": "F1",
    "f1_decided": "F1, decided",
    "interval_coverage": "Covered",
    "interval_width": "Interval width",
}


def metric_name(metric: str) -> str:
    """As it stands inside a sentence."""
    title = _TITLES.get(metric) or title_of(metric).replace("_", " ")
    is_word = title[1:2].islower() and metric != "brier"
    return title[0].lower() + title[1:] if is_word else title


def heading(metric: str) -> str:
    name = metric_name(metric)
    return name[0].upper() + name[1:]


def meaning(metric: str) -> str:
    if metric in _MEANINGS:
        return f"{heading(metric)} is {_MEANINGS[metric]}."
    return f"{'Higher' if DIRECTIONS.get(metric, 1) > 0 else 'Lower'} {metric_name(metric)} is better."


def figure_of(metric: str, value: float) -> str:
    return format(value, METRICS[metric].style if metric in METRICS else ".3f")


def score_text(score: float) -> str:
    return "" if math.isnan(score) else f"{score:z.{SCORE_DECIMALS}f}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quoted(name: str) -> str:
    """In quotation marks if it is a phrase, as a pattern of objects is, which would run into its sentence."""
    return f"“{name}”" if len(name.split()) > MOST_BARE_WORDS else name


def listed_names(names: Sequence[str]) -> str:
    """All in quotation marks, if one needs them."""
    are_phrases = any(quoted(name) != name for name in names)
    return listed([f"“{name}”" for name in names] if are_phrases else names)


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"
