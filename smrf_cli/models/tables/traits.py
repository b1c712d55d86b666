"""What sets a leaf apart from all rows, in a few words and bars."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.data.typing.dates import MICROSECONDS, moment_text
from smrf_cli.models.description import Bar, Node
from smrf_cli.models.tables.profiles import ROUNDING, Indication, Profile, ratio
from smrf_cli.models.tables.thresholds import DAY

# Chosen by eye, on trees of the public data sets.
MOST_NAMED = 5  # in a leaf
MOST_INDICATORS = 3  # of those
LEAST_FIDELITY = 0.25  # of a named indicator, or a single find could pass for typical
SKEWED = 8  # times the middling named abundance; where the greatest is more, most bars would be too short to see
LEAST_RISE = 0.05  # of a class's share over that in all rows, for it to be named
CHILD_SHARE = 0.75  # of a class's rise, with which one of its children says enough about it
MOST_DEVIATIONS = 3.0  # that a bar shows
LEAST_DEVIATIONS = 0.1  # for a number to be called high or low
LIKELY = 0.5
LEAST_KNOWN = 0.5  # of a leaf's rows, for a value to speak for them all
SCARCE = "mostly missing"
LEAST_DAYS = 7  # of spread, from which a mean date has no time of day
LEAST_SPREAD = 1e-14  # relative to the mean; less is all that rounding leaves of a constant
MIDDLE = 0.5  # of a bar's track


class _Scale(NamedTuple):
    greatest: float
    by_roots: bool

    def place(self, abundance: float) -> float:
        share = abundance / self.greatest
        return float(np.sqrt(share)) if self.by_roots else share


@dataclass(frozen=True, eq=False)
class Traits:
    """Few targets are all named, in their order. Of many, each leaf names its own."""

    profile: Profile
    schema: TargetSchema

    def describe(self, place: int, predicted: np.ndarray) -> Node:
        columns = self._named_columns(place)
        bars = [self._bar(place, column) for column in columns]
        text = ", ".join(self._words(place, column, bar) for column, bar in zip(columns, bars, strict=True))
        for column, bar in zip(columns, bars, strict=True):
            if self._is_scarce[place, column]:
                bar.name += f" ({SCARCE})"
        if not text:
            text = "no label" if self._has_only_labels else "all 0" if self._ranks_abundances else "no values"
        return Node(role="leaf", text=text, bars=bars, remark=self._other_prediction(place, predicted))

    def selection_in_words(self) -> str:
        if self._has_few_targets or len(self.profile.means) == 1:
            return ""
        if self._ranks_abundances:
            return "Each leaf names up to three best indicators, and then what is most abundant in it."
        if self._has_only_labels:
            return "Each leaf names its most enriched labels, or else the most depleted, and its likeliest."
        return "Each leaf names the columns in which it differs most from all rows."

    def bars_in_words(self, spread: str) -> str:
        if self._ranks_abundances:
            scale = "square-root scale" if self._abundance_scale.by_roots else "scale"
            return f"Bars are means on one {scale}, and ticks the means of all rows."
        parts = []
        if self.schema.numeric_count:
            parts.append(f"Bars of numbers start at the mean of all rows; tracks span ±{self._reach:g} {spread}.")
        if self.schema.numeric_count < len(self.schema.names):
            parts.append("Bars of shares span 0 to 100%, and ticks are the shares in all rows.")
        return " ".join(parts)

    @property
    def _has_few_targets(self) -> bool:
        return len(self.schema.names) <= MOST_NAMED and not self.schema.hierarchy

    @cached_property
    def _has_only_labels(self) -> bool:
        return set(self.schema.kinds) == {"label"}

    @property
    def _ranks_labels(self) -> bool:
        return self._has_only_labels and not self._has_few_targets

    @property
    def _ranks_abundances(self) -> bool:
        return self.profile.frequencies is not None and not self._has_few_targets

    @cached_property
    def _rises(self) -> np.ndarray:
        rises = np.nan_to_num(self.profile.means - self.profile.overall)
        return np.where(np.abs(rises) > np.abs(np.spacing(self.profile.overall)), rises, 0)

    @cached_property
    def _spreads(self) -> np.ndarray:
        spreads = np.sqrt(self.profile.variances)
        return np.where(spreads > LEAST_SPREAD * np.abs(self.profile.overall), spreads, 0)

    @cached_property
    def _deviations(self) -> np.ndarray:
        """The rises in standard deviations."""
        return ratio(self._rises, self._spreads)

    @cached_property
    def _known_shares(self) -> np.ndarray:
        """Of each leaf's weight, for which its best known column stands."""
        known = np.broadcast_to(self.profile.known, self.profile.means.shape)
        return ratio(known, known.max(axis=1, keepdims=True))

    @cached_property
    def _is_scarce(self) -> np.ndarray:
        return self._known_shares < LEAST_KNOWN

    @cached_property
    def _reach(self) -> float:
        """The standard deviations from the middle of a track to its end."""
        furthest = np.abs(self._deviations[:, : self.schema.numeric_count]).max()
        return float(np.clip(np.ceil(furthest), 1, MOST_DEVIATIONS))

    @cached_property
    def _abundance_scale(self) -> _Scale:
        named = np.concatenate([means[self._typical_species(place)] for place, means in enumerate(self.profile.means)])
        return _Scale(named.max(), named.max() > SKEWED * np.median(named)) if len(named) else _Scale(1.0, False)

    @cached_property
    def _indication(self) -> Indication:
        indication = self.profile.indication(self.schema)
        assert indication
        return indication

    def _named_columns(self, place: int) -> list[int]:
        if self._ranks_abundances:
            return self._typical_species(place)
        if self._ranks_labels:
            return self._typical_labels(place)
        known = ~np.isnan(self.profile.means[place])
        spans = [span for span in self.schema.columns.values() if known[span.start]]
        if self._has_few_targets:
            most = MOST_NAMED // len(self.schema.names)
            return [column for span in spans for column in self._telling_levels(place, span, most)]
        # Of a nominal target, the level that has risen most.
        columns = np.array([span.start + self._rises[place, span].argmax() for span in spans], int)
        varying = columns[self._spreads[columns] > 0]
        # A few values are far from the mean by chance, and say little of the other rows.
        discounts = np.where(self._is_scarce[place], self._known_shares[place], 1)
        merits = np.abs(self._deviations[place]) * discounts
        return _best_first(varying if len(varying) else columns, merits)[:MOST_NAMED]

    def _telling_levels(self, place: int, span: slice, most: int) -> list[int]:
        """The likeliest, and then those that are commoner here than elsewhere. Any other target has one column."""
        columns = np.arange(span.start, span.stop)
        likeliest, *others = _best_first(columns, self.profile.means[place])
        return [likeliest, *(column for column in others if self._rises[place, column] >= LEAST_RISE)][:most]

    def _typical_species(self, place: int) -> list[int]:
        means = self.profile.means[place]
        abundant = _best_first(np.flatnonzero(means > 0), means)
        is_typical = (self._rises[place] > 0) & (self._indication.fidelity[place] >= LEAST_FIDELITY)
        indicators = _best_first(np.flatnonzero(is_typical), self._indication.value[place])
        return list(dict.fromkeys([*indicators[:MOST_INDICATORS], *abundant]))[:MOST_NAMED]

    def _typical_labels(self, place: int) -> list[int]:
        shares = np.nan_to_num(self.profile.means[place])
        rises = self._rises[place]
        enriched = _best_first(self._most_specific(np.flatnonzero(rises >= LEAST_RISE), rises), rises)
        likely = np.flatnonzero((shares >= min(LIKELY, shares.max())) & (shares > 0))
        implied = self._ancestors(enriched)
        common = [each for each in _best_first(self._most_specific(likely, shares), shares) if each not in implied]
        depleted = _best_first(self._most_specific(np.flatnonzero(rises <= -LEAST_RISE), -rises), -rises)
        # A leaf that has more of nothing is set apart by what it lacks.
        return list(dict.fromkeys([*enriched, *common] if enriched else [*common, *depleted]))[:MOST_NAMED]

    def _most_specific(self, labels: np.ndarray, merits: np.ndarray) -> np.ndarray:
        """Without those for which a descendant stands."""
        if not self.schema.hierarchy:
            return labels
        parents = self.schema.hierarchy.parents
        said = {each for label in labels for each in parents[label] if merits[label] >= CHILD_SHARE * merits[each]}
        return np.setdiff1d(labels, list(said))

    def _ancestors(self, labels: list[int]) -> set[int]:
        found: set[int] = set()
        while self.schema.hierarchy and labels:
            labels = list({parent for label in labels for parent in self.schema.hierarchy.parents[label]} - found)
            found.update(labels)
        return found

    def _bar(self, place: int, column: int) -> Bar:
        name = self._name(column)
        mean = self.profile.means[place, column]
        overall = self.profile.overall[column]
        if column >= self.schema.numeric_count:
            return Bar(name=name, value=share_text(mean), end=mean, mark=overall)
        if self._ranks_abundances:
            scale = self._abundance_scale
            return Bar(name=name, value=_rounded(mean, 2), end=scale.place(mean), mark=scale.place(overall))
        end = MIDDLE * (1 + np.clip(self._deviations[place, column] / self._reach, -1, 1))
        return Bar(name=name, value=self._number_text(column, mean), start=MIDDLE, end=end, mark=MIDDLE)

    def _name(self, column: int) -> str:
        name = self.schema.names[self.schema.owners[column]]
        if name not in self.schema.levels:
            return name
        return f"{name} = {self.schema.levels[name][column - self.schema.columns[name].start]}"

    def _number_text(self, column: int, value: float) -> str:
        name = self._name(column)
        spread = self._spreads[column]
        if name in self.schema.types:
            return _moment(value, self.schema.types[name], spread)
        return number_text(value, spread)

    def _words(self, place: int, column: int, bar: Bar) -> str:
        asides = [self._standing(place, column), SCARCE if self._is_scarce[place, column] else ""]
        aside = "; ".join(filter(None, asides))
        if column >= self.schema.numeric_count:
            return f"{bar.name} ({bar.value}; {aside})" if aside else f"{bar.name} ({bar.value})"
        return f"{bar.name} = {bar.value} ({aside})" if aside else f"{bar.name} = {bar.value}"

    def _standing(self, place: int, column: int) -> str:
        """High or low, where that is why the column is named."""
        if column >= self.schema.numeric_count:
            return "low" if self._ranks_labels and self._rises[place, column] <= -LEAST_RISE else ""
        deviation = self._deviations[place, column]
        if self._has_few_targets or self._ranks_abundances or abs(deviation) < LEAST_DEVIATIONS:
            return ""
        return "high" if deviation > 0 else "low"

    def _other_prediction(self, place: int, predicted: np.ndarray) -> str:
        """Where a reader would take the leaf's words for its prediction, and be wrong."""
        means = self.profile.means[place]
        if self.schema.kinds == ["numeric"]:
            text = self._number_text(0, predicted[0])
            is_mean = self.profile.equals(predicted, place) or text == self._number_text(0, np.nan_to_num(means[0]))
            return "" if is_mean else f"predicts {text}"
        if not self._has_few_targets:
            return ""
        spans = [self.schema.columns[name] for name in self.schema.levels]
        chosen = [span.start + predicted[span].argmax() for span in spans]
        others = [each for each, span in zip(chosen, spans, strict=True) if not means[each] >= means[span].max()]
        return f"predicts {', '.join(map(self._name, others))}" if others else ""


def _best_first(columns: np.ndarray, merits: np.ndarray) -> list[int]:
    return columns[np.argsort(-merits[columns], kind="stable")].tolist()


def number_text(value: float, spread: float) -> str:
    """With three digits, or as many more as tell values apart where their spread is small beside them."""
    further = int(np.log10(abs(value) / spread)) if 0 < spread < abs(value) else 0
    return _rounded(value, min(3 + further, 12))


def _rounded(value: float, digits: int) -> str:
    """Whole numbers keep all their digits, rather than take an exponent."""
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"


def _moment(value: float, kind: str, spread: float) -> str:
    """To the day, where the values spread over several."""
    days = MICROSECONDS[kind] / DAY
    return moment_text(np.floor(value * days) / days if spread * days > LEAST_DAYS else value, kind)


def share_text(share: float) -> str:
    """Never 0% for some, nor 100% for most."""
    text = f"{share:.0%}"
    if text == "0%" and share > ROUNDING:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 - ROUNDING else text
