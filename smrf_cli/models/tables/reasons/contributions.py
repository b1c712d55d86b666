"""Each row's scores, taken apart into a base and what each feature or rule adds to it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from smrf_cli.data.containers.table import Table
from smrf_cli.engine.boosting.shapley import BoostedShapley
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.shapley.exact import ROWS, TreeShapley
from smrf_cli.engine.pct.shapley.sampled import SampledShapley
from smrf_cli.engine.rules.terms import Columns, Linear, term_values
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.errors import InputError
from smrf_cli.models.tables.boosted import Boosted
from smrf_cli.models.tables.data import feature_values
from smrf_cli.models.tables.model import TableModel
from smrf_cli.models.tables.predictors import Means
from smrf_cli.models.tables.rules.predictor import SumOfTerms
from smrf_cli.models.tables.rules.words import TermTables

BLOCK_CELLS = 2**22  # contributions that are worked out together, unless one row has more
NO_FEATURE = -1
ROUNDING = 1e-12  # of a probability


class Contributions(NamedTuple):
    """A row's score is `base + values.sum(axis=1) + limits`."""

    values: np.ndarray  # (rows, names, outputs)
    base: np.ndarray  # (outputs,)
    # (rows, outputs): what keeps a probability within 0 to 1, or a class's under its parents'. Only rules,
    # boosted hierarchies and separate models of a hierarchy's classes need any.
    limits: np.ndarray
    names: list[str]  # the features; of rules, the terms
    outputs: list[str]  # the columns of the scores


def require_sums(model: TableModel) -> None:
    if model.targets.series:
        raise InputError(
            "This model predicts a series by picking a central one, which is no sum of contributions. Read its "
            "tree in `smrf report`, or train with the series' points as numeric `targets`."
        )


class Explainer(ABC):
    """For some distinct columns of a model's scores."""

    method: str  # what the contributions are, in a sentence
    names: list[str]  # of the features or terms that may contribute
    features: np.ndarray  # by name: its feature's position, or NO_FEATURE for a rule
    base: np.ndarray
    rows_per_thread = ROWS  # in a block
    needs_algebra = False  # holding BLAS to one thread takes longer than explaining a row by trees

    def __init__(self, model: TableModel, outputs: np.ndarray) -> None:
        self.model = model
        self.outputs = outputs

    @staticmethod
    def of(model: TableModel, outputs: Sequence[int] | np.ndarray | None = None) -> "Explainer":
        require_sums(model)
        chosen = np.arange(len(model.targets.owners)) if outputs is None else np.asarray(outputs, np.int64)
        if model.own_explainer:
            return model.own_explainer(model, chosen)
        if all(isinstance(member.predictor, Boosted) for member in model.members):
            return BoostedExplainer(model, chosen)
        match model.members[0].predictor:
            case Means():
                return TreeExplainer(model, chosen)
            case SumOfTerms():
                return TermExplainer(model, chosen)
        return SampledExplainer(model, chosen)

    @abstractmethod
    def _values(self, values: Matrix, threads: Threads) -> np.ndarray: ...

    @property
    def has_limits(self) -> bool:
        return self.model.caps_scores

    def blocks(self, values: Matrix, jobs: int = 1) -> Iterator[Contributions]:
        """Of consecutive rows, in bounded memory."""
        output_names = np.array(self.model.targets.output_names, object)[self.outputs].tolist()
        fitting = BLOCK_CELLS // max(len(self.names) * len(self.outputs), len(self.model.targets.owners))
        size = max(min(fitting, self.rows_per_thread * jobs), 1)
        with serial_algebra() if self.needs_algebra else nullcontext(), Threads(jobs) as threads:
            for first in range(0, values.shape[0], size):
                block = values[first : first + size]
                parts = self._values(block, threads)
                yield Contributions(parts, self.base, self._limits(block, parts), self.names, output_names)

    def _limits(self, values: Matrix, parts: np.ndarray) -> np.ndarray:
        if not self.has_limits:
            return np.zeros((len(parts), len(self.outputs)))
        rest = self.model.scores(values)[:, self.outputs] - self.base - parts.sum(axis=1)
        is_class = self.outputs >= self.model.targets.numeric_count
        return np.where(is_class & (np.abs(rest) > ROUNDING), rest, 0)

    def _members(self) -> Iterator["_Share"]:
        """Those that give any of the outputs."""
        schema = self.model.targets
        spans = schema.columns.values() if self.model.settings.per_target else [slice(0, len(schema.owners))]
        for member, span in enumerate(spans):
            places = np.flatnonzero((self.outputs >= span.start) & (self.outputs < span.stop))
            if len(places):
                yield _Share(member, places, self.outputs[places] - span.start)

    def _name_features(self, features: np.ndarray) -> None:
        self.features = features
        self.names = [self.model.features.names[feature] for feature in features]


class _Share(NamedTuple):
    member: int
    places: np.ndarray  # among the outputs that are explained
    outputs: np.ndarray  # the same, among the member's own


class TreeExplainer(Explainer):
    method = "The contributions are exact TreeSHAP values, and the base is the mean over each tree's training rows."
    rows_per_thread = 8 * ROWS

    def __init__(self, model: TableModel, outputs: np.ndarray) -> None:
        super().__init__(model, outputs)
        self.base = np.zeros(len(outputs))
        self._forests = []
        for share in self._members():
            shapley = self._shapley_of(model.members[share.member].predictor)
            self.base[share.places] = shapley.base[share.outputs]
            self._forests.append((share, shapley))
        self._name_features(np.unique(np.concatenate([shapley.features for _, shapley in self._forests])))

    def _shapley_of(self, predictor: Any) -> TreeShapley:
        count = predictor.voter_count(self.model.voters(None))
        return TreeShapley(predictor.trees, count, 1 / count)

    def _values(self, values: Matrix, threads: Threads) -> np.ndarray:
        out = np.zeros((values.shape[0], len(self.names), len(self.outputs)))
        for share, shapley in self._forests:
            tested = np.searchsorted(self.features, shapley.features)
            out[:, tested[:, None], share.places] = shapley.contributions(values, share.outputs, threads)
        return out


class BoostedExplainer(TreeExplainer):
    def __init__(self, model: TableModel, outputs: np.ndarray) -> None:
        super().__init__(model, outputs)
        if (outputs >= model.targets.numeric_count).any():
            self.method = (
                "The contributions are exact TreeSHAP values. For a class they are of its log odds, rescaled so that "
                "they sum to its probability, and the base is the probability at the training rows' mean log odds."
            )

    def _shapley_of(self, predictor: Boosted) -> TreeShapley:
        return BoostedShapley(predictor.boosted)


class TermExplainer(Explainer):
    method = "The contributions are the effects of the rules that hold, and of the linear terms."
    rows_per_thread = BLOCK_CELLS

    def __init__(self, model: TableModel, outputs: np.ndarray) -> None:
        super().__init__(model, outputs)
        predictors = {share.member: model.members[share.member].predictor for share in self._members()}
        self.terms = list(dict.fromkeys(term for predictor in predictors.values() for term in predictor.terms))
        places = {term: place for place, term in enumerate(self.terms)}
        self.base = np.zeros(len(outputs))
        self._effects = np.zeros((len(self.terms), len(outputs)))
        self.names = [""] * len(self.terms)
        for share in self._members():
            predictor = predictors[share.member]
            self.base[share.places] = predictor.base[share.outputs]
            words = TermTables(predictor, model.features, model.targets)
            for term, effects in zip(predictor.terms, predictor.effects, strict=True):
                self._effects[places[term], share.places] += effects[share.outputs]
                self.names[places[term]] = words.term_text(term)
        self.features = np.array([term.feature if isinstance(term, Linear) else NO_FEATURE for term in self.terms], int)

    @property
    def has_limits(self) -> bool:
        return bool((self.outputs >= self.model.targets.numeric_count).any())

    def _values(self, values: Matrix, threads: Threads) -> np.ndarray:
        return term_values(self.terms, Columns(values)).T[:, :, None] * self._effects


class SampledExplainer(Explainer):
    rows_per_thread = 1  # each is slow enough to move a progress bar
    needs_algebra = True

    def __init__(self, model: TableModel, outputs: np.ndarray) -> None:
        super().__init__(model, outputs)
        kind = model.settings.kind
        if (background := model.background) is None:
            raise InputError(
                f"This {kind} comes from an older release, and lacks the rows that contributions are measured "
                "against. Train it again."
            )
        self.method = (
            f"{kind} is no sum of trees on the features, so TreeSHAP does not apply. The contributions are Shapley "
            f"values estimated against {len(background)} training rows, whose mean prediction is the base. They sum "
            "to the score exactly, but each is an estimate."
        )
        self._name_features(np.array([model.features.positions[name] for name in model.used_features()], int))
        with serial_algebra():
            self._shapley = SampledShapley(model.scores, background, self.features)
        self.base = self._shapley.base[outputs]

    @property
    def has_limits(self) -> bool:
        return False  # the walks see the final scores

    def _values(self, values: Matrix, threads: Threads) -> np.ndarray:
        return self._shapley.contributions(values, self.outputs, threads)


def contributions(
    model: TableModel, examples: Table | Matrix, outputs: Sequence[int] | np.ndarray | None = None, jobs: int = 1
) -> Contributions:
    """All at once, and with every feature, even those that the model never uses. `Explainer.blocks` needs less room."""
    explainer = Explainer.of(model, outputs)
    values = feature_values(examples, model.features)
    names = explainer.names if isinstance(explainer, TermExplainer) else model.features.names
    places = slice(None) if isinstance(explainer, TermExplainer) else explainer.features
    whole = Contributions(
        values=np.zeros((values.shape[0], len(names), len(explainer.outputs))),
        base=explainer.base,
        limits=np.zeros((values.shape[0], len(explainer.outputs))),
        names=list(names),
        outputs=[model.targets.output_names[output] for output in explainer.outputs],
    )
    first = 0
    for block in explainer.blocks(values, jobs):
        rows = slice(first, first + len(block.values))
        whole.values[rows, places] = block.values
        whole.limits[rows] = block.limits
        first = rows.stop
    return whole
