"""Contributions as a long table: a line for each row, target and feature."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from smrf_cli.data.containers.table import Table
from smrf_cli.data.containers.targets import TargetSchema
from smrf_cli.data.names import select_names
from smrf_cli.data.typing.dates import MICROSECONDS, moment_text
from smrf_cli.engine.pct.ranks import Matrix
from smrf_cli.models.description import BASE, LIMITS, MISSING_VALUE, OTHERS
from smrf_cli.models.tables.reasons.contributions import NO_FEATURE, Contributions, Explainer, TermExplainer

MOST_LISTED_UNUSED = 100  # features of a table, past which those that the model never uses get no line of zeros


def chosen_outputs(schema: TargetSchema, patterns: Sequence[str], key: str) -> np.ndarray:
    """The columns of scores that names, patterns or ranges of targets or `TARGET=LEVEL` stand for; or else all."""
    if not patterns:
        return np.arange(len(schema.owners))
    columns = {name: [place] for place, name in enumerate(schema.output_names)}
    by_target = {name: list(range(schema.columns[name].start, schema.columns[name].stop)) for name in schema.names}
    known = by_target | columns
    names = select_names(patterns, list(known), "The model's targets", key)
    return pd.unique(np.concatenate([known[name] for name in names]))


def telling_outputs(schema: TargetSchema, scores: np.ndarray) -> np.ndarray:
    """One for each target, by a row's scores: the numbers, the likeliest levels, and the labels from the likeliest."""
    likeliest = {name: span.start + scores[span].argmax() for name, span in schema.columns.items()}
    labels = sorted((likeliest[name] for name in schema.of_kind("label")), key=lambda output: -scores[output])
    return np.array([*(likeliest[name] for name in schema.of_kind("numeric") + schema.of_kind("nominal")), *labels])


class Lines:
    """With `top`, only so many of the largest for each row and target, and one line for the others."""

    def __init__(self, explainer: Explainer, top: int | None = None) -> None:
        self._explainer = explainer
        self._are_terms = isinstance(explainer, TermExplainer)
        self._names = explainer.names
        self._features = explainer.features
        self._places = np.arange(len(self._names))  # of the explainer's names among these
        every = explainer.model.features.names
        if not self._are_terms and top is None and len(every) <= MOST_LISTED_UNUSED:
            self._names = every
            # An unused column may hold anything, and then is not read.
            self._features = np.full(len(every), NO_FEATURE)
            self._features[explainer.features] = explainer.features
            self._places = explainer.features
        self._top = top if top is not None and top < len(self._names) else None
        self._drops_zeros = self._are_terms or top is not None

    @property
    def most_per_row(self) -> int:
        listed = len(self._names) if self._top is None else self._top + 1
        return len(self._explainer.outputs) * (1 + listed + self._explainer.has_limits)

    def table(
        self, values: Matrix, numbers: np.ndarray, jobs: int = 1, progress: Callable[[int], object] = lambda _: None
    ) -> pd.DataFrame:
        """`numbers` name the rows. `progress` hears of each block's length."""
        parts = []
        first = 0
        for block in self._explainer.blocks(values, jobs):
            parts.append(self._coded(block, first))
            first += len(block.values)
            progress(len(block.values))
        rows, outputs, sources, contributions = map(np.concatenate, zip(*parts, strict=True))
        output_names = np.array(self._explainer.model.targets.output_names, object)[self._explainer.outputs]
        features = np.array([NO_FEATURE, *self._features, NO_FEATURE, NO_FEATURE], np.int32)[sources]
        columns = {
            "row": numbers[rows],
            "target": _categorical(output_names, outputs),
            "feature": _categorical(np.array([BASE, *self._names, OTHERS, LIMITS], object), sources),
            "contribution": contributions,
            "value": _value_texts(replace(self._explainer.model.features, values=values), rows, features),
        }
        return pd.DataFrame(columns, copy=False)

    def _coded(self, block: Contributions, first: int) -> tuple[np.ndarray, ...]:
        """Each line's row, output, source and contribution. The sources are the base, names, others and limits."""
        row_count, _, output_count = block.values.shape
        cells = np.zeros((row_count, output_count, len(self._names) + 3))
        named = cells[:, :, 1:-2]
        cells[:, :, 0] = block.base
        named[:, :, self._places] = block.values.transpose(0, 2, 1)
        cells[:, :, -1] = block.limits
        if self._top is not None:
            smaller = np.argsort(-np.abs(named), kind="stable")[:, :, self._top :]
            cells[:, :, -2] = np.take_along_axis(named, smaller, axis=2).sum(axis=2)
            np.put_along_axis(named, smaller, 0, axis=2)
        is_listed = cells != 0
        is_listed[:, :, 0] = True
        if not self._drops_zeros:
            is_listed[:, :, 1:-2] = True
        rows, outputs, sources = (each.astype(np.int32) for each in np.nonzero(is_listed))
        return first + rows, outputs, sources, cells[is_listed] + 0.0  # which turns -0 into 0


def _categorical(names: np.ndarray, places: np.ndarray) -> pd.Categorical:
    """The names may repeat."""
    codes, distinct = pd.factorize(names)
    return pd.Categorical.from_codes(codes[places], distinct).remove_unused_categories()


def _value_texts(table: Table, rows: np.ndarray, features: np.ndarray) -> pd.Categorical:
    """Each line's cell of the table, as the data spelt it. Cells repeat for each target, and are spelt once."""
    has_cell = features != NO_FEATURE
    places, cells = pd.factorize(rows[has_cell] * np.int64(len(table.names)) + features[has_cell])
    cell_rows, cell_features = np.divmod(cells, len(table.names))
    texts = np.full(len(cells) + 1, None, object)  # the last is for lines without a cell
    for feature, own in pd.Series(cell_features).groupby(cell_features).indices.items():
        name = table.names[feature]
        distinct, codes = np.unique(table.column(name)[cell_rows[own]], return_inverse=True)
        texts[own] = np.array([_value_text(table, name, value) for value in distinct.tolist()], object)[codes]
    by_line = np.full(len(rows), len(cells))
    by_line[has_cell] = places
    return _categorical(texts, by_line)


def _value_text(table: Table, name: str, value: float) -> str:
    if np.isnan(value):
        return MISSING_VALUE
    if name in table.levels:
        return table.levels[name][int(value)]
    kind = table.kind(name)
    return moment_text(value, kind) if kind in MICROSECONDS else repr(value).removesuffix(".0")
