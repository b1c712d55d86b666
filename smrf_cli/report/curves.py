"""Curves that compare models, one panel for each data set."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from smrf_cli.experiment.results import Curve, Run
from smrf_cli.report.figure import Picture, panels, series_style

# Title, x axis and y axis.
CURVES = {
    "roc": (
        "ROC curves: the mean over folds, and a band of one sd",
        "False positive rate",
        "True positive rate",
    )
}


def _collect(runs: Sequence[Run], kind: str) -> dict[str, dict[str, Curve]]:
    curves = {
        name: {model: record.curves[kind] for model, record in dataset.models.items() if kind in record.curves}
        for run in runs
        if run.command == "cv"
        for name, dataset in run.record.datasets.items()
    }
    return {name: by_model for name, by_model in curves.items() if by_model}


def curve_points(runs: Sequence[Run]) -> Iterator[tuple[str, pd.DataFrame]]:
    for kind in CURVES:
        frames = [
            pd.DataFrame({"dataset": dataset, "model": model, **curve.model_dump(exclude_defaults=True)})
            for dataset, by_model in _collect(runs, kind).items()
            for model, curve in by_model.items()
        ]
        if frames:
            yield kind, pd.concat(frames)


def curve_pictures(runs: Sequence[Run]) -> Iterator[Picture]:
    for kind, (title, x_label, y_label) in CURVES.items():
        if not (curves := _collect(runs, kind)):
            continue
        models = list(dict.fromkeys(model for by_model in curves.values() for model in by_model))
        figure, axes = panels(len(curves))
        lines = {}
        for panel, (dataset, by_model) in zip(axes, curves.items(), strict=True):
            for model, curve in by_model.items():
                style = series_style(models.index(model))
                rise = [0.0] if kind == "roc" else []
                (lines[model],) = panel.plot(rise + curve.x, rise + curve.y, **style)
                if curve.sd:
                    band = np.clip([np.subtract(curve.y, curve.sd), np.add(curve.y, curve.sd)], 0, 1)
                    panel.fill_between(curve.x, *band, color=style["color"], alpha=0.18, linewidth=0)
            if kind == "roc":
                panel.plot([0, 1], [0, 1], color="0.75", linewidth=0.7, zorder=0)
            panel.set(title=dataset, xlabel=x_label, ylabel=y_label, xlim=(-0.02, 1), ylim=(0, 1.02))
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=min(len(lines), 1 + len(axes), 4))
        yield Picture(kind, title, figure)
