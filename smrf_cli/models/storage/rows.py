"""Rows of outputs as a model file holds them: outright, or as the training rows that they are the means of."""

from typing import Annotated, Any, Literal, Self

import numpy as np

from smrf_cli.engine.pct.forest import Forest
from smrf_cli.engine.pct.kernels.layout import Outputs
from smrf_cli.engine.pct.members.kernels.listing import Members
from smrf_cli.engine.pct.members.means import average_members, list_members
from smrf_cli.engine.pct.members.samples import MEMBER_BYTES, Population, stored_bytes
from smrf_cli.models.storage import fields
from smrf_cli.models.storage.fields import Stored, require, stored_as

EXCEPTION_BYTES = 10  # roughly: a number and its place
CELL_BYTES = 8  # in memory: a dense number, or a label's column and share


class StoredRows(Stored):
    """Rows of some dense columns, and then sparse ones."""

    form: Literal["rows"] = "rows"
    dense: fields.FloatMatrix
    counts: fields.Indices  # of each row's sparse cells
    columns: fields.Columns
    values: fields.ShortFloats

    @classmethod
    def of(cls, rows: Outputs) -> Self:
        counts = np.diff(rows.starts)
        return cls.model_construct(dense=rows.dense, counts=counts, columns=rows.columns, values=rows.values)

    def restore(self) -> Outputs:
        require(len(self.counts) == len(self.dense) and len(self.columns) == len(self.values), "sizes disagree")
        _require_counts(self.counts, len(self.columns))
        starts = np.zeros(len(self.counts) + 1, np.int64)
        if len(self.columns):
            np.cumsum(self.counts, out=starts[1:])
        return Outputs(self.dense, starts, self.columns, self.values)

    def leaves(self, width: int) -> Outputs:
        rows = self.restore()
        require_width(rows, width)
        return rows


Rows = Annotated[Outputs, stored_as(StoredRows)]


class StoredMembers(Stored):
    """Each leaf's training rows. Saving checks that their means are the leaves, to the last bit."""

    form: Literal["members"] = "members"
    outputs: Rows  # of the training rows that have weight
    weights: fields.Floats  # likewise
    counts: fields.ShortIndices  # of each leaf's members
    rows: fields.Columns  # by member
    draws: fields.Bytes  # likewise
    label_cells: int  # that the leaves hold in all
    # The dense cells that are no such mean, as where a leaf without a value has its parent's.
    exception_steps: fields.Indices  # from one's place among all cells to the next one's
    exceptions: fields.Floats

    @classmethod
    def of(cls, forest: Forest) -> Self | None:
        """None unless the forest knows its rows, and they take less room than its leaves."""
        if forest.population is None or len(forest.samples) != len(forest):
            return None
        leaves = forest.leaves
        member_count = sum(len(sample.rows) for sample in forest.samples)
        saved_bytes = stored_bytes(leaves) - stored_bytes(forest.population.outputs) - MEMBER_BYTES * member_count
        if saved_bytes <= 0:
            return None
        members, population = _among_weighted(list_members(forest), forest.population)
        means = average_members(members, population, len(leaves.columns))
        if means is None or means.dense.shape != leaves.dense.shape or not _have_same_labels(means, leaves):
            return None
        # A NaN's bits depend on the processor, so none is left to be worked out.
        places = np.flatnonzero((means.dense.view(np.int64) != leaves.dense.view(np.int64)) | np.isnan(means.dense))
        if EXCEPTION_BYTES * len(places) >= saved_bytes:
            return None
        return cls.model_construct(
            **population._asdict(),
            **members._asdict(),
            label_cells=len(leaves.columns),
            exception_steps=np.diff(places, prepend=0),
            exceptions=leaves.dense.ravel()[places],
        )

    def leaves(self, width: int) -> Outputs:
        require_width(self.outputs, width)
        require(len(self.weights) == len(self.outputs.dense) and len(self.rows) == len(self.draws), "sizes disagree")
        require(len(self.exception_steps) == len(self.exceptions), "sizes disagree")
        require(self.rows.max() < len(self.weights), "a leaf's row is out of range")
        require(0 <= self.label_cells <= len(self.rows) * np.diff(self.outputs.starts).max(), "sizes disagree")
        _require_counts(self.counts, len(self.rows))
        members = Members(self.counts, self.rows, self.draws)
        leaves = average_members(members, Population(self.outputs, self.weights), self.label_cells)
        if leaves is None:
            raise ValueError("sizes disagree")
        leaves.dense.ravel()[np.cumsum(self.exception_steps)] = self.exceptions
        return leaves


def averaged_bytes(document: Any) -> int:
    """What the leaves that it holds as members take, once worked out. A small file could ask for any amount."""
    if isinstance(document, list):
        return sum(map(averaged_bytes, document))
    if not isinstance(document, dict):
        return 0
    if document.keys() != StoredMembers.model_fields.keys():
        return sum(map(averaged_bytes, document.values()))
    (leaf_count,) = document["counts"].shape
    _, dense_width = document["outputs"]["dense"].shape
    return CELL_BYTES * (leaf_count * dense_width + max(int(document["label_cells"]), 0))


def _among_weighted(members: Members, population: Population) -> tuple[Members, Population]:
    """A row without weight leaves no trace in the file."""
    outputs, weights = population
    has_weight = weights > 0
    if has_weight.all():
        return members, population
    counts = np.diff(outputs.starts)
    cells = np.repeat(has_weight, counts)
    starts = np.append(0, np.cumsum(counts[has_weight]))
    kept = Outputs(outputs.dense[has_weight], starts, outputs.columns[cells], outputs.values[cells])
    places = (np.cumsum(has_weight) - 1).astype(np.uint32)
    return members._replace(rows=places[members.rows]), Population(kept, weights[has_weight])


def _have_same_labels(first: Outputs, second: Outputs) -> bool:
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in ("starts", "columns", "values"))


def require_width(rows: Outputs, width: int) -> None:
    dense_width = rows.dense.shape[1]
    require(dense_width <= width and (rows.columns < width - dense_width).all(), "a column is out of range")


def _require_counts(counts: np.ndarray, total: int) -> None:
    in_range = counts.min(initial=0) >= 0 and counts.max(initial=0) <= total
    require(in_range and counts.sum() == total, "sizes disagree")
