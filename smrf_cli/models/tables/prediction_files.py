"""What `smrf predict` reads and writes for a model of a table."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.names import unused_names
from smrf_cli.data.options import NewDataOptions
from smrf_cli.data.reading.ids import with_ids
from smrf_cli.data.reading.new_files import NewData, NewRows, Progress
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.errors import InputError
from smrf_cli.models.predictions import PLAIN, PredictionOptions, beside, score_frame
from smrf_cli.models.tables.data import feature_values
from smrf_cli.models.tables.training_range import EmptyFeatures, RowsOutside

if TYPE_CHECKING:
    from smrf_cli.models.tables.model import TableModel

# A batch's rows are a power of two. Up to this many, more of them make better use of each tree while it is cached.
MOST_BATCH_ROWS = 2**15
LEAST_BATCH_ROWS = 2**8  # BLAS rounds by the rows that it gets at once, and a blend gives it these
BATCH_FEATURE_CELLS = 2**21
BATCH_OUTPUT_CELLS = 2**19  # each takes several times its 8 bytes on the way to text


class Batch(NamedTuple):
    """Consecutive rows, with all that their predictions need but the model."""

    features: Table
    ids: pd.DataFrame
    notes: pd.DataFrame  # the columns that follow the predictions

    def take(self, rows: slice | np.ndarray) -> "Batch":
        return Batch(self.features.take(rows), self.ids.iloc[rows], self.notes.iloc[rows])

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        features, ids, notes = zip(*parts, strict=True)
        return cls(Table.join(features), pd.concat(ids, ignore_index=True), pd.concat(notes, ignore_index=True))


class NewTable:
    """A file or folder as a model reads it. A pass over its rows ends with the warnings about all of them."""

    def __init__(
        self,
        model: "TableModel",
        path: Path,
        edges: Path | None,
        given: NewDataOptions,
        options: PredictionOptions = PLAIN,
        progress: Progress = lambda _: None,
    ) -> None:
        if edges:
            raise InputError("--edges is for graphs, but this model reads tables. Leave it out.")
        self._model = model
        self._options = options
        needed = model.interval_features if options.interval else model.used_features
        self._data = NewData(model.reading, path, given, model.features, needed, progress)

    def __len__(self) -> int:
        return len(self._data)

    @property
    def batch_rows(self) -> int:
        """It depends on the model alone, so a batch holds the same rows however the data is stored or read."""
        targets = self._model.targets
        outputs = len(targets.owners) + (2 * targets.numeric_count if self._options.interval else 0)
        fitting = min(BATCH_FEATURE_CELLS // len(self._model.features.names), BATCH_OUTPUT_CELLS // outputs)
        rows = min(max(fitting, LEAST_BATCH_ROWS), MOST_BATCH_ROWS)
        return 1 << (rows.bit_length() - 1)

    def batches(self) -> Iterator[Batch]:
        size = self.batch_rows
        outside = RowsOutside(self._model.training_range)
        parts: list[Batch] = []
        room = size
        for block in self._blocks():
            notes = pd.DataFrame(index=block.ids.index)
            if self._options.marks_range:
                notes["outside_range"] = self._model.outside_range(block.as_written)
            else:
                outside.add(block.as_written, block.first + np.arange(len(notes)), block.file)
            whole = Batch(_by_rows(block.features), block.ids, notes)
            first = 0
            while first < len(notes):
                count = min(room, len(notes) - first)
                parts.append(whole.take(slice(first, first + count)))
                first += count
                room -= count
                if not room:
                    yield Batch.join(parts)
                    parts = []
                    room = size
        if parts:
            yield Batch.join(parts)
        outside.warn()

    def id_blocks(self) -> Iterator[pd.DataFrame]:
        return self._data.id_blocks()

    def take(self, rows: np.ndarray) -> tuple[Table, pd.DataFrame]:
        """The features and ids of some distinct rows, which are all that is kept."""
        ascending = np.sort(rows)
        outside = RowsOutside(self._model.training_range)
        parts = []
        first = 0
        for block in self._blocks():
            start, stop = np.searchsorted(ascending, [first, first + len(block.ids)])
            if len(own := ascending[start:stop] - first):
                outside.add(block.as_written.take(own), block.first + own, block.file)
                parts.append(Batch(block.features, block.ids, block.ids[[]]).take(own))
            first += len(block.ids)
        outside.warn()
        taken = Batch.join(parts).take(np.searchsorted(ascending, rows))
        return taken.features, taken.ids

    def _blocks(self) -> Iterator[NewRows]:
        empty = EmptyFeatures(self._model.features.names)
        for block in self._data:
            empty.add(block.as_written)
            yield block
        empty.warn(self._model.used_features)


def _by_rows(features: Table) -> Table:
    """In the order that routing needs, which spares each thread a copy of its batch."""
    values = features.values
    return replace(features, values=np.ascontiguousarray(values)) if isinstance(values, np.ndarray) else features


def predict_batch(model: "TableModel", batch: Batch, options: PredictionOptions, jobs: int = 1) -> pd.DataFrame:
    return beside(prediction_frame(model, batch.features, options, jobs, batch.ids), batch.notes)


def predict_file(
    model: "TableModel", path: Path, edges: Path | None, given: NewDataOptions, jobs: int, options: PredictionOptions
) -> pd.DataFrame:
    """All batches' predictions in one frame."""
    check_options(model, options)
    batches = NewTable(model, path, edges, given, options).batches()
    return pd.concat([predict_batch(model, batch, options, jobs) for batch in batches], ignore_index=True)


def check_options(model: "TableModel", options: PredictionOptions) -> None:
    """Refuse what the model cannot give, and say what a reader must know. Once for a file, before its rows."""
    if options.decide:
        model.check_deciding()
    if options.interval is not None:
        model.check_interval(options.interval)
    if transform := model.targets.transform:
        warnings.warn(f"The predictions are on the scale of `transform: {transform}`, as training was.", stacklevel=2)


def prediction_frame(
    model: "TableModel",
    examples: Table | Matrix,
    options: PredictionOptions = PLAIN,
    jobs: int = 1,
    ids: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """For these rows, which may be any part of a file."""
    scores = model.scores(examples, jobs=jobs)
    frame = score_frame(model.targets, scores, model.deciding_thresholds() if options.decide else None)
    frame = with_ids(frame, ids)
    if model.has_clusters and all(member.predictor.voter_count(model.voters(None)) == 1 for member in model.members):
        frame = pd.concat([frame, leaf_columns(model, examples, frame.columns)], axis=1)
    if options.interval:
        frame = beside(frame, model.bounds(examples, scores, options.interval, jobs).frame(model.targets))
    return frame


def leaf_columns(model: "TableModel", examples: Table | Matrix, taken: Iterable[str] = ()) -> pd.DataFrame:
    """Each row's leaf in each member's first tree, under names that are not taken."""
    values = feature_values(examples, model.features)
    names = ["leaf"] if len(model.members) == 1 else [f"{name}_leaf" for name in model.targets.columns]
    leaves = [member.predictor.views(model.features)[0].apply(values) for member in model.members]
    return pd.DataFrame(dict(zip(unused_names(names, taken), leaves, strict=True)))
