"""What the training rows in each leaf of a tree are like. Under shrinkage, that is not what the leaves predict."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from smrf_cli.data.abundances import are_abundances
from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.engine.pct.lineage import Lineage
from smrf_cli.engine.pct.training import Training, weighted_variances
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require
from smrf_cli.models.tables.tree_view import TreeView

ROUNDING = 1e-6  # leaves predict in single precision


class Indication(NamedTuple):
    """By leaf and column (Dufrêne and Legendre 1997)."""

    specificity: np.ndarray  # the leaf's mean over the sum of all leaves' means
    fidelity: np.ndarray  # the share of the leaf's rows in which it occurs
    value: np.ndarray  # their product


class Profile(Stored):
    """Leaves are in the order in which the tree stores them, and columns in that of scores. Rows count by weight."""

    known: fields.FloatMatrix  # the weight of the rows that have a value; one column stands for all without gaps
    means: fields.FloatMatrix  # NaN where no row has a value
    variances: fields.Floats  # over all rows
    frequencies: fields.FloatMatrix | None = None  # of abundances: the share of rows above 0

    @classmethod
    def of(cls, targets: Targets, weights: np.ndarray, places: np.ndarray, leaves: int) -> Self:
        """`places` has each row's leaf."""
        used = np.flatnonzero(weights)
        membership = sparse.csr_array((weights[used], (places[used], used)), (leaves, len(weights)), np.float64)
        cells = targets.dense() if targets.class_gaps else targets.numbers
        gaps = np.isnan(cells)
        sums = membership @ np.where(gaps, 0, cells)
        known = membership.sum(axis=1)[:, None]
        if gaps[used].any():
            known = np.repeat(known, len(targets.schema.owners), axis=1)
            known[:, : cells.shape[1]] = membership @ ~gaps
        if not targets.class_gaps:
            sums = np.hstack([sums, (membership @ targets.classes).toarray()])
        shares = ratio(sums.sum(axis=0), known.sum(axis=0))[targets.schema.numeric_count :]
        return cls.model_construct(
            known=known,
            means=ratio(sums, known, np.nan),
            variances=np.concatenate([weighted_variances(targets.numbers, weights), shares * (1 - shares)]),
            frequencies=ratio(membership @ (cells > 0), known) if _are_abundances(targets, used) else None,
        )

    @classmethod
    def of_predictions(cls, view: TreeView) -> Self:
        """A stand-in where the rows are gone. It knows only the variance between the leaves."""
        covers = view.leaf_covers()
        values = view.leaf_values()
        variances = weighted_variances(values, covers)
        return cls.model_construct(known=covers[:, None], means=values, variances=variances)

    def pooled(self, lineage: Lineage, nodes: list[int]) -> "Profile":
        """As if these nodes were the leaves."""
        known = lineage.totals(self.known)[nodes]
        frequencies = None
        if self.frequencies is not None:
            frequencies = ratio(lineage.totals(self.frequencies * self.known)[nodes], known)
        means = ratio(lineage.totals(self._sums)[nodes], known, np.nan)
        return Profile.model_construct(known=known, means=means, variances=self.variances, frequencies=frequencies)

    def check(self, leaves: int, schema: TargetSchema) -> None:
        shape = (leaves, len(schema.owners))
        require(self.means.shape == shape == (leaves, len(self.variances)), "sizes disagree")
        require(self.known.shape in (shape, (leaves, 1)), "sizes disagree")
        require(self.frequencies is None or self.frequencies.shape == shape, "sizes disagree")

    @cached_property
    def _sums(self) -> np.ndarray:
        return np.nan_to_num(self.means) * self.known

    @cached_property
    def overall(self) -> np.ndarray:
        """Each column's mean over all rows."""
        return ratio(self._sums.sum(axis=0), self.known.sum(axis=0))

    @property
    def squares(self) -> np.ndarray:
        """Each column's sum of squares about that mean."""
        return self.variances * self.known.sum(axis=0)

    def equals(self, predictions: np.ndarray, places: int | slice = slice(None)) -> bool:
        """Whether these leaves predict just their means."""
        means = self.means[places]
        return not (np.abs(predictions - means) > ROUNDING * (np.abs(means) + np.sqrt(self.variances))).any()

    def explained_squares(self, lineage: Lineage) -> np.ndarray:
        """(nodes, columns): the fall in each sum of squares at each test, w₁ w₂ / (w₁ + w₂) (m₁ - m₂)²."""
        known = lineage.totals(self.known)
        means = ratio(lineage.totals(self._sums), known)
        falls = np.zeros(means.shape)
        for tests in lineage.tests_by_depth:
            left = lineage.nodes["child"][tests]
            right = left + 1
            falls[tests] = ratio(known[left] * known[right], known[tests]) * (means[left] - means[right]) ** 2
        return np.minimum(falls, self.squares)  # rounding leaves a constant column a little to explain

    def explained_shares(self, lineage: Lineage, column_weights: np.ndarray) -> np.ndarray:
        """By node: its test's share of the columns' weighted sums of squares."""
        return ratio(self.explained_squares(lineage) @ column_weights, self.squares @ column_weights)

    def indication(self, schema: TargetSchema) -> Indication | None:
        """Of abundances, or of labels, which are presences."""
        means = np.nan_to_num(self.means)
        fidelity = means if set(schema.kinds) == {"label"} else self.frequencies
        if fidelity is None:
            return None
        specificity = ratio(means, means.sum(axis=0))
        return Indication(specificity, fidelity, specificity * fidelity)


class Clusters(Stored):
    """What a tree that is meant to be read keeps of its training rows."""

    rows: fields.Indices  # how many are in each leaf, in the profile's order
    labelled: fields.Indices | None = None  # how many of those have a target, unless all do
    profile: Profile
    column_weights: fields.Floats  # what each column's squared error counts; none for series, which have a distance
    explained: fields.Floats  # by node: its test's share of all variance

    @classmethod
    def of(cls, view: TreeView, rows: np.ndarray, training: Training, targets: Targets) -> Self:
        places = view.reach(training.values)
        profile = Profile.of(targets, training.weights, places, view.leaf_count)
        labelled = np.flatnonzero(training.weights)
        measured = profile
        if targets.schema.series:  # their variance is that of the points which stand for their distances
            points = Targets.of_numbers(training.outputs.dense, [str(axis) for axis in range(training.width)])
            measured = Profile.of(points, training.weights, places, view.leaf_count)
        return cls.model_construct(
            rows=np.bincount(places[rows], minlength=view.leaf_count),
            labelled=np.bincount(places[labelled], minlength=view.leaf_count) if len(labelled) < len(rows) else None,
            profile=profile,
            column_weights=np.zeros(0) if targets.schema.series else training.error_weights,
            explained=measured.explained_shares(view.lineage, training.error_weights),
        )

    def check(self, nodes: int, leaves: int, schema: TargetSchema) -> None:
        self.profile.check(leaves, schema)
        require(len(self.column_weights) == (0 if schema.series else len(schema.owners)), "sizes disagree")
        require(len(self.explained) == nodes and len(self.rows) == leaves, "sizes disagree")
        require(self.labelled is None or len(self.labelled) == leaves, "sizes disagree")


def _are_abundances(targets: Targets, rows: np.ndarray) -> bool:
    schema = targets.schema
    if schema.series or schema.amounts != schema.names:
        return False
    return schema.transform == "hellinger" or are_abundances(targets.numbers[rows], least_species=2)


def ratio(numerator: np.ndarray, denominator: np.ndarray, undefined: float = 0.0) -> np.ndarray:
    out = np.full(np.broadcast(numerator, denominator).shape, undefined)
    return np.divide(numerator, denominator, out=out, where=denominator > 0)
