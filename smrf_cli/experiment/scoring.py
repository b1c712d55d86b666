"""From one model's outcomes on one data set to its rows of `scores.csv`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from smrf_cli.experiment.dataset import Dataset, Predicted


def pool(folds: Sequence[Predicted]) -> Predicted:
    return Predicted(*map(np.concatenate, zip(*folds, strict=True)))


def score_rows(
    dataset: Dataset, names: Sequence[str], folds: Sequence[Predicted], statistics: Sequence[dict[str, float]]
) -> pd.DataFrame:
    """Columns fold, metric, value and sd: the headline figures, then each fold's."""
    by_fold = pd.DataFrame(
        [{**dataset.metrics(fold), **own} for fold, own in zip(folds, statistics, strict=True)],
        names,
        dtype=float,
    )
    headline = pd.DataFrame({"fold": "all", "value": by_fold.mean(), "sd": by_fold.std()})
    if len(folds) > 1:
        for metric, value in dataset.metrics(pool(folds)).items():
            # With one example a fold, no fold has an AUC of its own.
            if dataset.pools_folds or by_fold[metric].isna().all():
                headline.loc[metric, ["value", "sd"]] = value, np.nan
    each = by_fold.rename_axis("fold").reset_index().melt("fold", var_name="metric")
    return pd.concat([headline.rename_axis("metric").reset_index(), each])[["fold", "metric", "value", "sd"]]
