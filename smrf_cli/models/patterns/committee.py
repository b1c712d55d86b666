"""A forest and two kernel regressions on the columns of graphs, weighed by their predictions for unseen groups."""

from dataclasses import fields as dataclass_fields
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse
from scipy.optimize import nnls

from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.engine.patterns.similarity import Lesson, Overlap, Resemblance, Terms
from smrf_cli.engine.pct.projections import left_out_pools
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.engine.pct.shapley.exact import TreeShapley
from smrf_cli.engine.pct.training import weighted_means
from smrf_cli.engine.threads import Threads, serial_algebra
from smrf_cli.models.description import FindingKind
from smrf_cli.models.kinds.forest import RandomForestModel
from smrf_cli.models.kinds.forest_settings import RandomForestSettings
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require, require_columns, require_finite, stored_as
from smrf_cli.models.tables.model import Member, TableModel
from smrf_cli.models.tables.predictors import Means, Predictor
from smrf_cli.models.tables.problem import Problem
from smrf_cli.models.tables.reasons.contributions import Explainer
from smrf_cli.models.tables.rules.predictor import as_probabilities

MOST_RANKED = 500  # columns; the shares of the rest are tiny
SOURCES = 3  # the forest, the resemblance and the overlap
PRIOR_ROWS = 3  # the shares start equal, with the weight of so many rows


class StoredResemblance(Stored):
    columns: fields.Indices
    means: fields.Floats
    factors: fields.Floats
    centres: fields.FloatMatrix
    kernel: fields.Floats
    dual: fields.FloatMatrix

    @classmethod
    def of(cls, fitted: Resemblance) -> Self:
        return cls.model_construct(**{each.name: getattr(fitted, each.name) for each in dataclass_fields(fitted)})

    def restore(self) -> Resemblance:
        require(len(self.columns) == len(self.means) == len(self.factors), "sizes disagree")
        return Resemblance(**dict(self))


class StoredOverlap(Stored):
    columns: fields.Indices
    # The centres' counts, as the three arrays of a CSR matrix.
    counts: fields.ShortFloats
    count_columns: fields.ShortIndices
    centre_starts: fields.Indices
    shares: fields.Floats
    dual: fields.FloatMatrix

    @classmethod
    def of(cls, fitted: Overlap) -> Self:
        centres = fitted.centres
        return cls.model_construct(
            columns=fitted.columns,
            counts=centres.data,
            count_columns=centres.indices,
            centre_starts=centres.indptr,
            shares=fitted.shares,
            dual=fitted.dual,
        )

    def restore(self) -> Overlap:
        require((self.counts >= 0).all(), "a count is negative")
        shape = len(self.dual), len(self.columns)
        centres = sparse.csr_array((self.counts.astype(float), self.count_columns, self.centre_starts), shape)
        centres.check_format()
        return Overlap(self.columns, centres, self.shares, self.dual)


class Committee(Predictor):
    forest: Means
    resemblance: Annotated[Resemblance, stored_as(StoredResemblance)] | None  # over all columns but the counts
    overlap: Annotated[Overlap, stored_as(StoredOverlap)] | None  # over those
    means: fields.Floats  # by output
    shares: fields.Floats  # by source

    def opinions(self, values: Matrix, threads: Threads) -> np.ndarray:
        """(rows, outputs, sources): departures from the means."""
        by_forest = self.forest.predict(values, threads) - self.means
        with serial_algebra():
            by_kernels = [
                np.zeros(by_forest.shape) if each is None else each.predict(values, threads)
                for each in (self.resemblance, self.overlap)
            ]
        return np.stack([by_forest, *by_kernels], axis=2)

    def predict(self, values: Matrix, threads: Threads, trees: int | None = None) -> np.ndarray:
        return self.means + self.opinions(values, threads) @ self.shares

    @cached_property
    def _shapley(self) -> TreeShapley:
        count = self.forest.voter_count(None)
        return TreeShapley(self.forest.trees, count, 1 / count)

    def terms(self, row: Matrix, output: int) -> list[Terms]:
        """Of each source's opinion, with a term for each column. The forest's are exact Shapley values."""
        width = row.shape[1]
        shapley = self._shapley
        by_feature = shapley.contributions(row, np.array([output]), Threads())[0, :, 0]
        terms = [Terms(shapley.base[output] - self.means[output], np.bincount(shapley.features, by_feature, width))]
        for each in (self.resemblance, self.overlap):
            if each is None:
                terms.append(Terms(0.0, np.zeros(width)))
            else:
                base, by_column = each.terms(row, output)
                terms.append(Terms(base, np.bincount(each.columns, by_column, width)))
        return terms

    def gains(self, features: int) -> np.ndarray:
        """The kernels are taken to rely on what the forest does."""
        return self.forest.gains(features)

    def node_count(self, trees: int | None = None) -> int:
        return self.forest.node_count()

    def check(self, features: int, schema: TargetSchema) -> None:
        self.forest.check(features, schema)
        outputs = len(schema.owners)
        require(len(self.means) == outputs and len(self.shares) == SOURCES, "sizes disagree")
        for regression in filter(None, [self.resemblance, self.overlap]):
            require_columns(regression.columns, features)
        opinions = self.opinions(np.zeros((1, features)), Threads())
        require(opinions.shape == (1, outputs, SOURCES), "sizes disagree")
        require_finite(opinions, self.shares)


class Sitting(Member):
    predictor: Committee
    left_out: Any = Field(None, exclude=True)  # the opinions on each training row of fits without its group


class CommitteeExplainer(Explainer):
    method = (
        "The contributions add up the trees' exact TreeSHAP values and each column's term in the kernel regressions."
    )
    rows_per_thread = 1

    def __init__(self, model: TableModel, outputs: np.ndarray) -> None:
        super().__init__(model, outputs)
        self._committee: Committee = model.members[0].predictor
        self._name_features(np.arange(len(model.features.names)))
        anything = np.zeros((1, len(self.names)))
        bases = [[each.base for each in self._committee.terms(anything, output)] for output in outputs]
        self.base = self._committee.means[outputs] + bases @ self._committee.shares

    @property
    def has_limits(self) -> bool:
        return bool((self.outputs >= self.model.targets.numeric_count).any())

    def _values(self, values: Matrix, threads: Threads) -> np.ndarray:
        def of_row(row: int) -> np.ndarray:
            terms = [self._committee.terms(values[row : row + 1], output) for output in self.outputs]
            return (self._committee.shares @ [[each.by_column for each in own] for own in terms]).T

        return np.array(threads.map(of_row, range(values.shape[0])))


class CommitteeModel(TableModel):
    own_explainer = CommitteeExplainer
    takes_series = False

    settings: RandomForestSettings
    members: list[Sitting]

    @classmethod
    def learn_member(cls, settings: RandomForestSettings, problem: Problem) -> Sitting:
        training = problem.training
        random = np.random.default_rng(problem.seed)
        truth = problem.targets.dense()
        means = weighted_means(truth, training.weights)
        order = random.permutation(np.flatnonzero(training.weights))
        pools = left_out_pools(training.row_groups, order, random)
        lesson = Lesson(training.values, truth - means, training.weights, pools, order)

        ensemble = RandomForestModel.learn_member(settings, problem)
        left_out = np.zeros((*truth.shape, SOURCES))
        left_out[..., 0] = np.nan_to_num(ensemble.out_of_bag - means)
        are_counts = np.array([name in problem.features.counted for name in problem.features.names])
        resemblance = overlap = None
        with serial_algebra():
            if not are_counts.all():
                resemblance, left_out[..., 1] = Resemblance.fit(lesson, np.flatnonzero(~are_counts), problem.threads)
            if are_counts.any():
                overlap, left_out[..., 2] = Overlap.fit(lesson, np.flatnonzero(are_counts), problem.threads)

        shares = _shares(left_out, lesson, training.error_weights)
        committee = Committee.model_construct(
            forest=ensemble.predictor, resemblance=resemblance, overlap=overlap, means=means, shares=shares
        )
        member = Sitting.model_construct(predictor=committee, left_out=left_out)
        if problem.shared.data.dependence.bags_are_honest:
            member.held_out = lambda sample, _: means + left_out[sample.rows] @ shares
        return member

    def assemble(self, by_member: list[np.ndarray]) -> np.ndarray:
        return as_probabilities(super().assemble(by_member), self.targets)

    @property
    def ranking(self) -> pd.DataFrame:
        return ranking(self.reliance())

    def findings(self) -> dict[FindingKind, pd.DataFrame]:
        return {FindingKind.RANKING: self.ranking}


def ranking(shares: dict[str, float]) -> pd.DataFrame:
    """The leading columns, from each one's share of the evidence."""
    return pd.DataFrame(list(shares.items())[:MOST_RANKED], columns=["feature", "evidence"])


def _shares(left_out: np.ndarray, lesson: Lesson, error_weights: np.ndarray) -> np.ndarray:
    """Least squares, with none negative. They may add up to more than 1, since each source shrinks to the mean."""
    counts = np.outer(lesson.weights, error_weights) * ~np.isnan(lesson.departures)
    departures = np.nan_to_num(lesson.departures)
    gram = np.einsum("ro,ros,rot->st", counts, left_out, left_out)
    moments = np.einsum("ro,ros,ro->s", counts, left_out, departures)
    present = gram.diagonal() > 0
    prior = PRIOR_ROWS * (counts * departures**2).sum() / lesson.weights.sum() or 1.0
    root = np.linalg.cholesky(gram + prior * np.eye(SOURCES))
    return nnls(root.T, np.linalg.solve(root, moments + prior * present / max(present.sum(), 1)))[0]
