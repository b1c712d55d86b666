"""The columns of a file of predictions. Their names depend on no row, so a file can be made in parts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from smrf_cli.data.containers.targets import Targets, TargetSchema
from smrf_cli.data.names import unused_names
from smrf_cli.models.decisions import Thresholds


@dataclass(frozen=True)
class PredictionOptions:
    """What is asked for beyond the scores."""

    decide: bool = False
    interval: float | None = None  # the share of true values that it should cover
    outside_range: bool = False  # a column that names the features in which a row leaves the training range

    @property
    def marks_range(self) -> bool:
        """No interval can be trusted outside it."""
        return self.outside_range or bool(self.interval)


PLAIN = PredictionOptions()


def beside(frame: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    """With more columns at the end. Those whose names are taken get underscores."""
    if more.columns.empty:
        return frame
    return pd.concat([frame, more.set_axis(unused_names(more.columns, frame.columns), axis=1)], axis=1)


def level_columns(target: str, levels: Iterable[object], probabilities: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(probabilities, columns=[f"{target}={level}" for level in levels])


def probability_frame(schema: TargetSchema, scores: np.ndarray) -> pd.DataFrame:
    """Each label's score, and each level's probability."""
    labels = schema.of_kind("label")
    frame = pd.DataFrame(scores[:, [schema.columns[name].start for name in labels]], columns=labels)
    return beside(frame, _levels(schema, scores))


def score_frame(schema: TargetSchema, scores: np.ndarray, thresholds: Thresholds | None = None) -> pd.DataFrame:
    """One column a target, decided if there are thresholds, and then each level's probability."""
    return beside(thresholds.frame(schema, scores) if thresholds else schema.frame(scores), _levels(schema, scores))


def _levels(schema: TargetSchema, scores: np.ndarray) -> pd.DataFrame:
    parts = [level_columns(name, levels, scores[:, schema.columns[name]]) for name, levels in schema.levels.items()]
    return pd.concat(parts, axis=1) if parts else pd.DataFrame()


def truth_frame(targets: Targets) -> pd.DataFrame:
    """`TARGET_true` for each target, spelt as its predictions are, and empty where it is not known."""
    schema = targets.schema
    if set(schema.kinds) == {"label"} and not (targets.unknown.nnz or targets.unclassed.any()):
        return pd.DataFrame(targets.classes.astype(np.int8).toarray(), columns=schema.names).add_suffix("_true")
    truth = targets.dense()
    frame = schema.frame(truth)
    for name in schema.levels:
        frame[name] = frame[name].astype(object).mask(np.isnan(truth[:, schema.columns[name].start]))
    return frame.add_suffix("_true")
